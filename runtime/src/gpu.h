// All that needs CUDA's headers. CMake's GPU option chooses gpu/cuda.cpp or gpu/none.cpp.
#pragma once

#include <c10/core/Device.h>

#include <cstdint>

namespace torchart {
namespace gpu {

// These need an allocator that has finished starting.
void empty_cache();
int64_t bytes_in_use(c10::Device device);
int64_t room(c10::Device device);

}  // namespace gpu

// The same for Apple's GPU, which needs no other headers.
namespace mps {

bool is_its(c10::Device device);
void synchronize();
void empty_cache();
int64_t bytes_in_use();
int64_t room();

}  // namespace mps
}  // namespace torchart
