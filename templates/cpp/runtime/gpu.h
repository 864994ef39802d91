// All that needs CUDA's headers. CMake's GPU option chooses gpu/cuda.cpp or gpu/none.cpp.
#pragma once

namespace torchart {
namespace gpu {

void synchronize();
void empty_cache();

}  // namespace gpu
}  // namespace torchart
