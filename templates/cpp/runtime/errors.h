// Turns exceptions into the C interface's status and message.
#pragma once

#include <cstdint>
#include <string>

namespace torchart {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;

// Records the exception being handled. Only for use inside a catch block.
int report_exception(const char* symbol) noexcept;

template <class Body>
int guarded(const char* symbol, const Body& body) noexcept {
  try {
    body();
    return kSuccess;
  } catch (...) {
    return report_exception(symbol);
  }
}

[[noreturn]] void fail(const std::string& message);
[[noreturn]] void fail_null(const char* name);

}  // namespace torchart
