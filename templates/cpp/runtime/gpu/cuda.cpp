#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include "gpu.h"

// Through c10::Stream, so that the wrapper itself calls nothing in the CUDA runtime.
void torchart::gpu::synchronize() { c10::cuda::getCurrentCUDAStream().unwrap().synchronize(); }

void torchart::gpu::empty_cache() { c10::cuda::CUDACachingAllocator::emptyCache(); }
