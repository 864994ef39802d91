// Handles as a host language with a garbage collector holds them.
#include <algorithm>
#include <utility>

#include "handles.h"
#include "shared.h"

using namespace torchart;

namespace {

struct Holder {
  void* handle;
  int (*free)(void*);
};

int64_t as_number(const void* address) { return reinterpret_cast<intptr_t>(address); }

// A resize that has run out of memory leaves the new sizes over the old storage.
bool fits_its_storage(const at::Tensor& value) {
  int64_t last = value.storage_offset();
  for (int64_t axis = 0; axis < value.dim(); ++axis) {
    last += (value.size(axis) - 1) * value.stride(axis);
  }
  return value.numel() == 0 || (last + 1) * value.itemsize() <= value.storage().nbytes();
}

// Converting or moving a model gives its tensors new memory, and their views keep the old.
bool has_lost_its_base(const at::Tensor& value) {
  return value.is_view() && value._base().has_storage() &&
         !value._base().storage().is_alias_of(value.storage());
}

}  // namespace

TORCHART_HOT int torchart_host_release(void* holder) {
  if (holder == nullptr) return kSuccess;
  auto* held = static_cast<Holder*>(holder);
  return held->free(std::exchange(held->handle, nullptr));
}

int torchart_host_describe(int64_t* facts, tensor self) {
  return guarded(__func__, [&] {
    const at::Tensor& value = value_of(self, "self");
    if (!value.defined()) fail("this tensor is undefined, and so has no size and no values");
    const bool is_dense = value.layout() == at::kStrided && value.has_storage();
    if (is_dense && value.is_cpu() && value.storage().data() != nullptr &&
        !fits_its_storage(value)) {
      fail("this tensor is larger than its memory, as after a resize that has failed");
    }
    if (is_dense && has_lost_its_base(value)) {
      fail("this is a view of a tensor that has since been moved or converted; take it again");
    }
    const bool is_plain = is_dense && value.is_cpu() && !value.is_conj() && !value.is_neg();
    const c10::StorageImpl* storage = is_dense ? value.storage().unsafeGetStorageImpl() : nullptr;
    const void* start = is_dense ? storage->data_ptr().get() : nullptr;
    const int64_t all[] = {
        value.dim(),
        as_number(value.sizes().data()),
        as_number(is_dense ? value.strides().data() : nullptr),
        static_cast<int64_t>(value.scalar_type()),
        static_cast<int64_t>(value.itemsize()),
        as_number(storage),
        as_number(start),
        is_dense ? static_cast<int64_t>(storage->nbytes()) : 0,
        is_dense ? value.storage_offset() : 0,
        value.is_inference() ? 0 : value._version(),
        static_cast<int64_t>(is_plain && start != nullptr),
        static_cast<int64_t>(value.is_meta()),
        static_cast<int64_t>(value.requires_grad() && records_gradients()),
    };
    std::copy(std::begin(all), std::end(all), require(facts, "facts"));
  });
}
