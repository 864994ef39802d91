// The `mps` device. Every libtorch has these hooks, and only that for Apple silicon fills them in.
#include <torch/version.h>

#include "devices_in_use.h"
#include "gpu.h"

#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 201
#include <ATen/detail/MPSHooksInterface.h>

namespace {

const at::MPSHooksInterface* mps_hooks() {
  static const bool kIsThere = at::detail::getMPSHooks().hasMPS();
  return kIsThere ? &at::detail::getMPSHooks() : nullptr;
}

}  // namespace

void torchart::mps::synchronize() {
  if (const auto* hooks = mps_hooks()) hooks->deviceSynchronize();
}

void torchart::mps::empty_cache() {
  if (const auto* hooks = mps_hooks()) hooks->emptyCache();
}

int64_t torchart::mps::bytes_in_use() {
  const auto* hooks = mps_hooks();
  return hooks != nullptr ? static_cast<int64_t>(hooks->getCurrentAllocatedMemory()) : 0;
}

bool torchart::mps::is_its(c10::Device device) { return device.is_mps(); }

int64_t torchart::mps::room() {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 205
  if (const int64_t used = bytes_in_use()) {
    const auto most = static_cast<int64_t>(mps_hooks()->getRecommendedMaxMemory());
    return most > used ? most - used : 0;
  }
#endif
  return kUnknownRoom;
}
#else
bool torchart::mps::is_its(c10::Device) { return false; }
int64_t torchart::mps::room() { return kUnknownRoom; }
void torchart::mps::synchronize() {}
void torchart::mps::empty_cache() {}
int64_t torchart::mps::bytes_in_use() { return 0; }
#endif
