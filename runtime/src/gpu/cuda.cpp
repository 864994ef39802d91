#include <c10/core/DeviceGuard.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <torch/version.h>

#include <algorithm>

#include "devices_in_use.h"
#include "gpu.h"

namespace caching = c10::cuda::CUDACachingAllocator;

void torchart::gpu::empty_cache() { caching::emptyCache(); }

int64_t torchart::gpu::bytes_in_use(c10::Device device) {
  return caching::getDeviceStats(device.index()).allocated_bytes[0].current;
}

int64_t torchart::gpu::room(c10::Device device) {
#if TORCH_VERSION_MAJOR >= 2
  // Through the allocator, so that the wrapper itself calls nothing in the CUDA runtime.
  // It gives the card's free memory or the largest block that it keeps, whichever is more.
  const c10::DeviceGuard current(device);
  size_t largest = 0;
  caching::cacheInfo(device.index(), &largest);
  const auto counts = caching::getDeviceStats(device.index());
  const int64_t kept = counts.reserved_bytes[0].current - counts.allocated_bytes[0].current;
  return std::max(static_cast<int64_t>(largest), kept);
#else
  static_cast<void>(device);
  return kUnknownRoom;
#endif
}
