// Counting libtorch's memory, for a client whose garbage collector cannot see it.
#include <c10/core/CPUAllocator.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "fork_safety.h"
#include "shared.h"

using namespace torchart;

namespace {

// A collector frees many blocks at once. The system would take their pages back, and faulting
// those in again takes longer than most operators do. So large blocks are kept for reuse.
constexpr size_t kSmallestKept = size_t{1} << 16;
constexpr size_t kMostKept = size_t{1} << 28;
constexpr size_t kPeakPerSlack = 4;
// Smaller blocks are less than the tensor that holds them, and counting would slow small operators.
constexpr size_t kSmallestCounted = 256;

class CountingAllocator : public c10::Allocator {
 public:
  // Never destroyed: tensors may outlive everything else.
  static CountingAllocator& only() {
    static auto* allocator = new CountingAllocator;
    return *allocator;
  }

  // Which of these override a method depends on the release.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif
  c10::DataPtr allocate(size_t size) { return take(size); }
  c10::DataPtr allocate(size_t size) const { return only().take(size); }
  void copy_data(void* to, const void* from, size_t size) const { std::memcpy(to, from, size); }
  c10::DeleterFnPtr raw_deleter() const override { return give_back; }

  void drop_kept() {
    std::lock_guard<std::mutex> lock(mutex_);
    drop(kept_bytes_);
  }

  static std::mutex& mutex() { return only().mutex_; }

  static std::atomic<int64_t> bytes_in_use;
  static std::atomic<bool> is_installed;

 private:
  c10::DataPtr take(size_t size) {
    if (size < kSmallestCounted) return inner_->allocate(size);
    void* block = size < kSmallestKept ? nullptr : reuse(size);
    if (block == nullptr) block = inner_->raw_allocate(size);
    if (block != nullptr) {
      std::lock_guard<std::mutex> lock(mutex_);
      sizes_[block] = size;
      bytes_in_use += size;
    }
    return {block, block, give_back, c10::Device(c10::kCPU)};
  }

  void* reuse(size_t size) {
    std::lock_guard<std::mutex> lock(mutex_);
    const auto found = kept_.find(size);
    if (found == kept_.end()) {
      // What is kept may raise the peak only a little. With no slack at all, a training step,
      // whose sizes come in phases, would allocate them all anew and fragment the heap.
      const size_t needed = static_cast<size_t>(bytes_in_use) + size;
      most_needed_ = std::max(most_needed_, needed);
      const size_t room = most_needed_ + most_needed_ / kPeakPerSlack - needed;
      drop(kept_bytes_ - std::min(kept_bytes_, room));
      return nullptr;
    }
    void* block = found->second;
    kept_.erase(found);
    kept_bytes_ -= size;
    return block;
  }

  // The caller holds the mutex.
  void drop(size_t bytes) {
    for (size_t dropped = 0; dropped < bytes && !kept_.empty(); kept_.erase(kept_.begin())) {
      dropped += kept_.begin()->first;
      kept_bytes_ -= kept_.begin()->first;
      inner_->raw_deallocate(kept_.begin()->second);
    }
  }

  static void give_back(void* block) {
    CountingAllocator& self = only();
    std::unique_lock<std::mutex> lock(self.mutex_);
    // oneDNN frees through the current allocator what it may have had from the one before.
    const auto found = self.sizes_.find(block);
    const size_t size = found == self.sizes_.end() ? 0 : found->second;
    if (size != 0) self.sizes_.erase(found);
    bytes_in_use -= size;
    if (size >= kSmallestKept && self.kept_bytes_ + size <= kMostKept) {
      self.kept_.emplace(size, block);
      self.kept_bytes_ += size;
      return;
    }
    lock.unlock();
    self.inner_->raw_deallocate(block);
  }

  c10::Allocator* const inner_ = c10::GetCPUAllocator();
  std::mutex mutex_;
  std::unordered_map<void*, size_t> sizes_;
  std::unordered_multimap<size_t, void*> kept_;
  size_t kept_bytes_ = 0, most_needed_ = 0;
};

std::atomic<int64_t> CountingAllocator::bytes_in_use{0};
std::atomic<bool> CountingAllocator::is_installed{false};

}  // namespace

void torchart::release_kept_memory() {
  if (CountingAllocator::is_installed) CountingAllocator::only().drop_kept();
}

TORCHART_HOT int64_t torchart::cpu_bytes_in_use() { return CountingAllocator::bytes_in_use; }

int torchart_track_memory(void) {
  return guarded(__func__, [] {
    if (c10::GetCPUAllocator()->raw_deleter() == nullptr) fail("another allocator is in use");
    if (CountingAllocator::is_installed.exchange(true)) return;
    c10::SetCPUAllocator(&CountingAllocator::only());
    hold_during_fork<CountingAllocator::mutex>();
  });
}

int torchart_memory_in_use(int64_t* result, int on_gpu) {
  return guarded(__func__, [&] {
    output(result) = on_gpu != 0 ? device_bytes_in_use() : cpu_bytes_in_use();
  });
}

int torchart_device_room(int64_t* result) {
  return guarded(__func__, [&] { output(result) = least_device_room(); });
}
