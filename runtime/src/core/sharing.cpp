// Tensors over the client's memory, the client's view of a tensor's, and DLPack.
#include "interface.h"

#include <ATen/dlpack.h>

#if TORCHART_HAS_OPERATOR_HEADERS
#include <ATen/ops/from_blob.h>
#else
#include <ATen/Functions.h>
#endif

#include <atomic>

#include "shared.h"

// From ATen/DLConvertor.h, which would bring in every operator.
namespace at {
TORCH_API ScalarType toScalarType(const DLDataType& dtype);
TORCH_API DLManagedTensor* toDLPack(const Tensor& src);
}  // namespace at

using namespace torchart;

namespace {

c10::IntArrayRef steps_of(const int64_t* strides, int count, int rank) {
  const auto steps = array_of(strides, count, "strides");
  require_equal(count, rank, "the number of strides for this rank");
  for (int64_t step : steps) {
    if (step < 0) fail("strides holds the negative stride " + std::to_string(step));
  }
  return steps;
}

// Its memory holds its values just as they are.
const at::Tensor& plain(tensor self) {
  const at::Tensor& value = value_of(self, "self");
  if (!value.defined()) fail("self is an undefined tensor");
  if (value.layout() != at::kStrided || value.is_quantized()) {
    fail("a sparse or quantized tensor has no plain memory to share");
  }
  if (value.is_conj() || value.is_neg()) {
    fail("its values are negated or conjugated only when read; call resolve_conj and resolve_neg");
  }
  return value;
}

}  // namespace

int at_from_blob(tensor* result, void* data, const int64_t* sizes, int rank,
                 const int64_t* strides, int stride_count, int device) {
  return guarded(__func__, [&] {
    const auto shape = shape_of(sizes, rank, data);
    const auto steps = steps_of(strides, stride_count, rank);
    const auto options = at::TensorOptions(at::kFloat).device(device_of(device));
    give(result, at::from_blob(data, shape, steps, options));
  });
}

int torchart_tensor_over(tensor* result, void* data, const int64_t* sizes, int rank,
                         const int64_t* strides, int stride_count, int dtype, int* released) {
  return guarded(__func__, [&] {
    require(result, "result");
    const auto shape = shape_of(sizes, rank, data);
    const auto steps = steps_of(strides, stride_count, rank);
    // Any thread may drop the last reference, so the client is told by a flag and not by a call.
    const auto release = [released](void*) {
      std::atomic_thread_fence(std::memory_order_release);
      if (released != nullptr) *static_cast<volatile int*>(released) = 1;
    };
    give(result, at::from_blob(data, shape, steps, release, at::TensorOptions(dtype_of(dtype))));
  });
}

int torchart_tensor_data(void** result, tensor self, int pins) {
  return guarded(__func__, [&] {
    const at::Tensor& value = plain(self);
    void*& slot = output(result);
    if (!value.is_cpu()) fail("the tensor is on " + value.device().str() + ", not on the CPU");
    if (value.numel() != 0 && value.data_ptr() == nullptr) fail("the tensor has no memory");
    if (pins != 0) value.storage().unsafeGetStorageImpl()->set_resizable(false);
    slot = value.data_ptr();
  });
}

int torchart_tensor_device(char** result, tensor self) {
  return guarded(__func__, [&] { give_string(result, value_of(self, "self").device().str()); });
}

int torchart_to_dlpack(void** result, tensor self) {
  return guarded(__func__, [&] {
    void*& slot = output(result);
    slot = at::toDLPack(plain(self).detach());
  });
}

int torchart_from_dlpack(tensor* result, void* managed) {
  return guarded(__func__, [&] {
    require(result, "result");
    auto* owner = static_cast<DLManagedTensor*>(require(managed, "managed"));
    const DLTensor& given = owner->dl_tensor;
    const int cpu = 1, cuda = 2, type = given.device.device_type;
    if (type != cpu && type != cuda) fail("DLPack's device type " + std::to_string(type) + " is unknown");
    const auto device = device_of(type == cpu ? -1 : given.device.device_id);
    const auto options = at::TensorOptions(at::toScalarType(given.dtype)).device(device);
    const auto shape = shape_of(given.shape, given.ndim, given.data);
    void* data = static_cast<char*>(given.data) + given.byte_offset;
    const auto release = [owner](void*) {
      if (owner->deleter != nullptr) owner->deleter(owner);
    };
    if (given.strides == nullptr) return give(result, at::from_blob(data, shape, release, options));
    const auto steps = steps_of(given.strides, given.ndim, given.ndim);
    give(result, at::from_blob(data, shape, steps, release, options));
  });
}
