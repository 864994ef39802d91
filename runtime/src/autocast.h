// From ATen/autocast_mode.h, which includes every operator and would double the time to compile.
#pragma once

#include "handles.h"

#define TORCHART_AUTOCAST_TAKES_DEVICES (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 204)

namespace at {
namespace autocast {
TORCH_API void clear_cache();
TORCH_API int increment_nesting();
TORCH_API int decrement_nesting();
#if TORCHART_AUTOCAST_TAKES_DEVICES
TORCH_API bool is_autocast_cache_enabled();
TORCH_API void set_autocast_cache_enabled(bool);
TORCH_API bool is_autocast_enabled(at::DeviceType);
TORCH_API void set_autocast_enabled(at::DeviceType, bool);
TORCH_API at::ScalarType get_autocast_dtype(at::DeviceType);
TORCH_API void set_autocast_dtype(at::DeviceType, at::ScalarType);
#else
TORCH_API bool is_enabled();
TORCH_API void set_enabled(bool);
#endif
}  // namespace autocast
}  // namespace at

#if TORCHART_AUTOCAST_TAKES_DEVICES
namespace torchart {

// What `torch.autocast` sets for this thread. Without a dtype, the device keeps the one it has.
class AutocastRegion {
 public:
  AutocastRegion(at::DeviceType device, c10::optional<at::ScalarType> dtype, bool is_on)
      : device_(device),
        was_on_(at::autocast::is_autocast_enabled(device)),
        dtype_before_(at::autocast::get_autocast_dtype(device)) {
    if (dtype) at::autocast::set_autocast_dtype(device, *dtype);
    at::autocast::set_autocast_enabled(device, is_on);
    at::autocast::increment_nesting();
  }

  ~AutocastRegion() {
    if (at::autocast::decrement_nesting() == 0) at::autocast::clear_cache();
    at::autocast::set_autocast_enabled(device_, was_on_);
    at::autocast::set_autocast_dtype(device_, dtype_before_);
  }

 private:
  at::DeviceType device_;
  bool was_on_;
  at::ScalarType dtype_before_;
};

}  // namespace torchart
#endif
