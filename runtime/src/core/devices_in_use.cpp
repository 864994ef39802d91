#include "devices_in_use.h"

#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/version.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "gpu.h"

#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 210
#include <c10/core/CachingDeviceAllocator.h>
#define TORCHART_HAS_DEVICE_ALLOCATORS
#endif

namespace torchart {
namespace {

// It is read after every call, and so has no lock. An entry is never changed back.
struct DeviceInUse {
  static constexpr int kNone = 0, kIndexes = 256;

  std::atomic<int> code;
  // Its allocator has served a tensor, and so has finished starting. CUDA's says that earlier.
  std::atomic<bool> has_allocated;

  c10::Device device() const {
    return {static_cast<c10::DeviceType>(code / kIndexes),
            static_cast<c10::DeviceIndex>(code % kIndexes)};
  }
};

constexpr size_t kMostDevices = 256;
std::array<DeviceInUse, kMostDevices> devices_in_use;

template <class Visit>
void each_device(const Visit& visit) {
  for (const DeviceInUse& each : devices_in_use) {
    if (each.code == DeviceInUse::kNone) return;
    visit(each.device(), each.has_allocated.load());
  }
}

// The allocator of a device that a library has added, or of Intel's GPU.
namespace added {

#ifdef TORCHART_HAS_DEVICE_ALLOCATORS
c10::DeviceAllocator* allocator_of(c10::Device device) {
  const bool has_one = device.is_privateuseone() || device.is_xpu();
  return has_one ? dynamic_cast<c10::DeviceAllocator*>(c10::GetAllocator(device.type())) : nullptr;
}

void empty_cache(c10::Device device) {
  if (auto* allocator = allocator_of(device)) allocator->emptyCache();
}

int64_t bytes_in_use(c10::Device device) {
  auto* allocator = allocator_of(device);
  if (allocator == nullptr) return 0;
  return allocator->getDeviceStats(device.index()).allocated_bytes[0].current;
}

int64_t room(c10::Device device) {
  auto* allocator = allocator_of(device);
  if (allocator == nullptr) return kUnknownRoom;
  const auto counts = allocator->getDeviceStats(device.index());
  const int64_t kept = counts.reserved_bytes[0].current - counts.allocated_bytes[0].current;
  return static_cast<int64_t>(allocator->getMemoryInfo(device.index()).first) +
         std::max<int64_t>(kept, 0);
}
#else
void empty_cache(c10::Device) {}
int64_t bytes_in_use(c10::Device) { return 0; }
int64_t room(c10::Device) { return kUnknownRoom; }
#endif

}  // namespace added

// An allocator that keeps no count, as cudaMallocAsync's or a library's may not, throws.
template <class Ask>
int64_t answer_or(int64_t otherwise, const Ask& ask) {
  try {
    return ask();
  } catch (const c10::Error&) {
    return otherwise;
  }
}

}  // namespace

void note_other_device(const at::Tensor& value) {
  const c10::Device device = value.device();
  if (value.is_meta()) return;
  const int code =
      static_cast<int>(device.type()) * DeviceInUse::kIndexes + std::max<int>(device.index(), 0);
  for (DeviceInUse& each : devices_in_use) {
    int found = each.code;
    if (found == DeviceInUse::kNone && each.code.compare_exchange_strong(found, code)) found = code;
    if (found != code) continue;
    // A tensor over another library's memory has no allocator.
    if (!each.has_allocated && value.has_storage() && value.storage().allocator() != nullptr) {
      each.has_allocated = true;
    }
    return;
  }
}

void wait_for_devices() {
  each_device([](c10::Device device, bool) {
    if (mps::is_its(device)) return;
    c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
  });
  mps::synchronize();
}

void empty_device_caches() {
  each_device([](c10::Device device, bool has_allocated) {
    if (has_allocated) device.is_cuda() ? gpu::empty_cache() : added::empty_cache(device);
  });
  mps::empty_cache();
}

int64_t device_bytes_in_use() {
  int64_t bytes = mps::bytes_in_use();
  each_device([&](c10::Device device, bool has_allocated) {
    if (!has_allocated) return;
    bytes += answer_or(0, [&] {
      return device.is_cuda() ? gpu::bytes_in_use(device) : added::bytes_in_use(device);
    });
  });
  return bytes;
}

int64_t least_device_room() {
  int64_t least = mps::room();
  each_device([&](c10::Device device, bool has_allocated) {
    if (!has_allocated) return;
    const int64_t room = answer_or(
        kUnknownRoom, [&] { return device.is_cuda() ? gpu::room(device) : added::room(device); });
    if (room != kUnknownRoom && (least == kUnknownRoom || room < least)) least = room;
  });
  return least;
}

}  // namespace torchart
