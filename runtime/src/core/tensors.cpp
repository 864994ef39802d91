// Making, reading and writing tensors.
#include "interface.h"

#include <ATen/core/Formatting.h>
#include <ATen/core/grad_mode.h>

#if TORCHART_HAS_OPERATOR_HEADERS
#include <ATen/ops/from_blob.h>
#else
#include <ATen/Functions.h>
#endif

#include <iostream>

#include "handles.h"
#include "shared.h"

using namespace torchart;

namespace {

template <class T>
void give_vector(tensor* result, const T* values, int count, int dtype) {
  const int64_t length = checked_length(values, count, "values");
  const auto view = view_of(values, {length}, c10::CppTypeToScalarType<T>::value);
  give(result, view.to(dtype_of(dtype), /*non_blocking=*/false, /*copy=*/true));
}

at::Tensor selection(tensor self, const int* indexes, int count) {
  at::Tensor selected = value_of(self, "self");
  for (int index : array_of(indexes, count, "indexes")) selected = selected.select(0, index);
  return selected;
}

}  // namespace

c10::IntArrayRef torchart::shape_of(const int64_t* sizes, int rank, const void* data) {
  const auto shape = array_of(sizes, rank, "sizes");
  bool is_empty = false;
  for (int64_t size : shape) {
    if (size < 0) fail("sizes holds the negative size " + std::to_string(size));
    is_empty |= size == 0;
  }
  if (!is_empty) require(data, "data");
  return shape;
}

at::Tensor torchart::view_of(const void* data, c10::IntArrayRef shape, c10::ScalarType dtype) {
  return at::from_blob(const_cast<void*>(data), shape, at::TensorOptions(dtype));
}

void torchart::write_int32s(int* buffer, c10::IntArrayRef numbers, const char* what) {
  checked_length(buffer, numbers.size(), "buffer");
  for (int64_t number : numbers) int32_of(number, what);
  for (int64_t number : numbers) *buffer++ = static_cast<int>(number);
}

int at_new_tensor(tensor* result) {
  return guarded(__func__, [&] { give(result, at::Tensor()); });
}

TORCHART_HOT int at_free(tensor self) {
  delete self;
  return kSuccess;
}

int at_tensor_of_data(tensor* result, const void* data, const int64_t* sizes, int rank,
                      int element_size, int dtype) {
  return guarded(__func__, [&] {
    const auto type = dtype_of(dtype);
    require_equal(element_size, c10::elementSize(type), "the dtype's element size");
    give(result, view_of(data, shape_of(sizes, rank, data), type).clone());
  });
}

int at_copy_data(tensor self, void* buffer, int64_t count, int element_size) {
  return guarded(__func__, [&] {
    at::NoGradGuard no_grad;
    const at::Tensor& given = value_of(self, "self");
    if (!given.defined()) fail("self is an undefined tensor");
    const at::Tensor source = given.is_quantized() ? given.int_repr() : given;
    require_equal(count, source.numel(), "the tensor's element count");
    require_equal(element_size, source.element_size(), "the tensor's element size");
    if (checked_length(buffer, count, "buffer") == 0) return;
    view_of(buffer, source.sizes(), source.scalar_type()).copy_(source);
  });
}

int at_float_vec(tensor* result, const double* values, int count, int dtype) {
  return guarded(__func__, [&] { give_vector(result, values, count, dtype); });
}

int at_int_vec(tensor* result, const int64_t* values, int count, int dtype) {
  return guarded(__func__, [&] { give_vector(result, values, count, dtype); });
}

int at_defined(int* result, tensor self) {
  return guarded(__func__, [&] { output(result) = value_of(self, "self").defined(); });
}

int at_dim(int* result, tensor self) {
  return guarded(__func__, [&] { output(result) = value_of(self, "self").dim(); });
}

int at_scalar_type(int* result, tensor self) {
  return guarded(__func__, [&] {
    output(result) = static_cast<int>(value_of(self, "self").scalar_type());
  });
}

int at_requires_grad(int* result, tensor self) {
  return guarded(__func__, [&] { output(result) = value_of(self, "self").requires_grad(); });
}

int at_shape(tensor self, int* buffer) {
  return guarded(__func__, [&] {
    write_int32s(buffer, value_of(self, "self").sizes(), "the size");
  });
}

int at_get(tensor* result, tensor self, int index) {
  return guarded(__func__, [&] { give(result, selection(self, &index, 1)); });
}

int at_double_value_at_indexes(double* result, tensor self, const int* indexes, int count) {
  return guarded(__func__, [&] {
    output(result) = selection(self, indexes, count).item().toDouble();
  });
}

int at_int64_value_at_indexes(int64_t* result, tensor self, const int* indexes, int count) {
  return guarded(__func__, [&] {
    output(result) = selection(self, indexes, count).item().toLong();
  });
}

int at_set_double_value_at_indexes(tensor self, const int* indexes, int count, double value) {
  return guarded(__func__, [&] { selection(self, indexes, count).fill_(value); });
}

int at_set_int64_value_at_indexes(tensor self, const int* indexes, int count, int64_t value) {
  return guarded(__func__, [&] { selection(self, indexes, count).fill_(value); });
}

int at_fill_double(tensor self, double value) {
  return guarded(__func__, [&] { value_of(self, "self").fill_(value); });
}

int at_fill_int64(tensor self, int64_t value) {
  return guarded(__func__, [&] { value_of(self, "self").fill_(value); });
}

int at_copy_(tensor self, tensor source) {
  return guarded(__func__, [&] { value_of(self, "self").copy_(value_of(source, "source")); });
}

int at_print(tensor self) {
  return guarded(__func__, [&] { at::print(std::cout, value_of(self, "self"), 80) << std::endl; });
}
