// Turns exceptions into the C interface's status and message.
#pragma once

#include <cstdint>
#include <string>

// For the few functions on the path of every call, as the rest is hardly optimised.
// A hot function takes in a copy of all that it calls, except what is kept apart.
#if defined(__GNUC__) && !defined(__clang__)
#define TORCHART_HOT __attribute__((flatten, optimize("O2")))
#define TORCHART_APART __attribute__((noinline))
#else
#define TORCHART_HOT
#define TORCHART_APART
#endif

namespace torchart {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;

// Records the exception being handled. Only for use inside a catch block.
TORCHART_APART int report_exception(const char* symbol) noexcept;

template <class Body>
int guarded(const char* symbol, const Body& body) noexcept {
  try {
    body();
    return kSuccess;
  } catch (...) {
    return report_exception(symbol);
  }
}

// Says whose operator it is, and how to add it.
std::string no_such_operator(const std::string& name);

[[noreturn]] TORCHART_APART void fail(const std::string& message);
[[noreturn]] TORCHART_APART void fail_null(const char* name);

}  // namespace torchart
