// What a host language does around each call. Its tasks share threads, and libtorch keeps the
// gradient mode, autocast, the thread count and the handler of warnings for each thread.
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <c10/util/Exception.h>

#include <atomic>
#include <utility>

#include "autocast.h"
#include "shared.h"

using namespace torchart;

namespace {

#if TORCH_VERSION_MAJOR >= 2
namespace warnings = c10::WarningUtils;
#else
namespace warnings = c10::Warning;
#endif

#if TORCHART_AUTOCAST_TAKES_DEVICES
struct AutocastEverywhere {
  at::ScalarType dtype;
  AutocastRegion cpu{at::kCPU, dtype, true};
  AutocastRegion cuda{at::kCUDA, dtype, true};
  AutocastRegion xpu{at::kXPU, dtype, true};
  AutocastRegion added{at::kPrivateUse1, dtype, true};
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 205
  AutocastRegion mps{at::kMPS, dtype, true};
#endif
};
#else
struct AutocastEverywhere {
  explicit AutocastEverywhere(at::ScalarType) { fail("autocast needs libtorch 2.4 or later"); }
};
#endif

// Plain data, as a call may come after the thread's objects have been destroyed.
struct HostCall {
  c10::WarningHandler* handler_before;
  std::string* warnings;
  AutocastEverywhere* autocast;
  int thread_count;
  c10::impl::PODLocalDispatchKeySet keys_before;
  bool is_open, had_gradients, has_suspended_gradients;
};

thread_local HostCall host_call;
std::atomic<int> wanted_thread_count{0};

struct WarningCollector : c10::WarningHandler {
#if TORCH_VERSION_MAJOR >= 2
  void process(const c10::Warning& warning) override { collect(warning.msg()); }
#else
  void process(const c10::SourceLocation&, const std::string& text, bool) override {
    collect(text);
  }
#endif

  static void collect(const std::string& text) {
    // libtorch would go on, and leave out the gradients of all that comes before the operator.
    const size_t end_of_name = text.find(": an autograd kernel was not registered");
    if (end_of_name != std::string::npos) {
      fail("gradients cannot flow through " + text.substr(0, end_of_name) +
           ", as its library has no derivative for it. Its package may have one only in Python. "
           "Give the operator detached inputs, or register a kernel for Autograd in C++.");
    }
    if (host_call.warnings == nullptr) host_call.warnings = new std::string;
    // A model may warn in a loop.
    const std::string entry = text + '\f';
    if (host_call.warnings->find(entry) == std::string::npos) *host_call.warnings += entry;
  }
};

// Never destroyed, like all that a finalizer may need.
WarningCollector* const warning_collector = new (std::nothrow) WarningCollector;

TORCHART_APART void adopt_thread_count(int count) noexcept {
  host_call.thread_count = count;
  guarded("at_set_num_threads", [&] { at::set_num_threads(count); });
}

// A forced interrupt jumps out of a call, past every destructor that would have restored a mode.
TORCHART_APART void undo_abandoned_call(HostCall& call) noexcept {
  delete std::exchange(call.autocast, nullptr);
  c10::impl::_force_tls_local_dispatch_key_set(call.keys_before);
  at::GradMode::set_enabled(call.had_gradients);
  warnings::set_warning_handler(call.handler_before);
}

}  // namespace

bool torchart::records_gradients() {
  return host_call.is_open ? host_call.had_gradients : at::GradMode::is_enabled();
}

void torchart::set_thread_count(int count) {
  at::set_num_threads(count);
  wanted_thread_count = host_call.thread_count = count;
}

TORCHART_HOT int torchart_host_enter(int without_gradients) {
  HostCall& call = host_call;
  if (std::exchange(call.is_open, true)) undo_abandoned_call(call);
  const auto keys = c10::impl::tls_local_dispatch_key_set();
  call.keys_before.set_included(keys.included_);
  call.keys_before.set_excluded(keys.excluded_);
  call.had_gradients = at::GradMode::is_enabled();
  call.handler_before = warnings::get_warning_handler();
  warnings::set_warning_handler(warning_collector);
  const int count = wanted_thread_count.load(std::memory_order_relaxed);
  if (count != call.thread_count) adopt_thread_count(count);
  call.has_suspended_gradients = without_gradients != 0 && call.had_gradients;
  if (call.has_suspended_gradients) at::GradMode::set_enabled(false);
  return kSuccess;
}

int torchart_host_autocast(int dtype) {
  return guarded(__func__, [&] {
    const auto type = static_cast<at::ScalarType>(dtype);
    if (type != at::kHalf && type != at::kBFloat16) fail("dtype has to be Half or BFloat16");
    if (host_call.autocast != nullptr) fail("this call has autocast already");
    host_call.autocast = new AutocastEverywhere{type};
  });
}

TORCHART_HOT int torchart_host_leave(int64_t* state) {
  HostCall& call = host_call;
  call.is_open = false;
  delete std::exchange(call.autocast, nullptr);
  if (std::exchange(call.has_suspended_gradients, false)) at::GradMode::set_enabled(true);
  if (call.handler_before != nullptr) warnings::set_warning_handler(call.handler_before);
  return guarded(__func__, [&] {
    require(state, "state")[0] = static_cast<int64_t>(call.warnings != nullptr);
    state[1] = cpu_bytes_in_use();
    state[2] = device_bytes_in_use();
  });
}

int torchart_host_warnings(char** result) {
  return guarded(__func__, [&] {
    const std::unique_ptr<std::string> taken(std::exchange(host_call.warnings, nullptr));
    give_string(result, taken ? *taken : "");
  });
}
