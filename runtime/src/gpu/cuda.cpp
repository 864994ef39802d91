#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/version.h>

#include "gpu.h"

// Through c10::Stream, so that the wrapper itself calls nothing in the CUDA runtime.
void torchart::gpu::synchronize() { c10::cuda::getCurrentCUDAStream().unwrap().synchronize(); }

void torchart::gpu::empty_cache() { c10::cuda::CUDACachingAllocator::emptyCache(); }

int64_t torchart::gpu::bytes_in_use() {
  namespace caching = c10::cuda::CUDACachingAllocator;
#if TORCH_VERSION_MAJOR >= 2
  if (!caching::get()->initialized()) return 0;
#endif
  int64_t bytes = 0;
  for (c10::DeviceIndex device = 0; device < c10::cuda::device_count(); ++device) {
#if TORCH_VERSION_MAJOR < 2
    if (!at::detail::getCUDAHooks().hasPrimaryContext(device)) continue;
#endif
    try {
      bytes += caching::getDeviceStats(device).allocated_bytes[0].current;
    } catch (const c10::Error&) {
      // Another library has started the GPU, and libtorch has not, or its allocator keeps no count.
    }
  }
  return bytes;
}
