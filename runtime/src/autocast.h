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
