#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include "gpu.h"

void torchart::gpu::synchronize() { c10::cuda::getCurrentCUDAStream().synchronize(); }

void torchart::gpu::empty_cache() { c10::cuda::CUDACachingAllocator::emptyCache(); }
