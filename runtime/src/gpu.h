// All that needs CUDA's headers. CMake's GPU option chooses gpu/cuda.cpp or gpu/none.cpp.
#pragma once

#include <cstdint>

namespace torchart {
namespace gpu {

void synchronize();
void empty_cache();
// What tensors hold on all GPUs. It starts no GPU that is not in use.
int64_t bytes_in_use();

}  // namespace gpu

// The same for Apple's GPU, which needs no other headers.
namespace mps {

void synchronize();
void empty_cache();
int64_t bytes_in_use();

}  // namespace mps
}  // namespace torchart
