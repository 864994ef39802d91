#include "handles.h"

#include <ATen/detail/CUDAHooksInterface.h>

#include <limits>

namespace torchart {
namespace {

template <class Handle>
auto values_of(Handle* const* handles, int64_t length, const char* name) {
  std::vector<decltype(Handle::value)> values;
  values.reserve(checked_length(handles, length, name));
  for (int64_t i = 0; i < length; ++i) {
    if (handles[i] == nullptr) fail(std::string(name) + "[" + std::to_string(i) + "] is null");
    values.push_back(handles[i]->value);
  }
  return values;
}

c10::Device usable(c10::Device device) {
  if (device.is_cuda() && !at::detail::getCUDAHooks().hasCUDART()) {
    fail("there is no " + device.str() + ", as this is a CPU build of libtorch, without CUDA. "
         "For a GPU, install a CUDA variant.");
  }
  return device;
}

}  // namespace

size_t checked_length(const void* items, int64_t length, const char* name) {
  if (length < 0) fail(std::string(name) + " has the negative length " + std::to_string(length));
  if (length > 0) require(items, name);
  return static_cast<size_t>(length);
}

std::vector<at::Tensor> tensors_of(const tensor* handles, int64_t length, const char* name) {
  return values_of(handles, length, name);
}

std::vector<c10::IValue> ivalues_of(const ivalue* handles, int64_t length, const char* name) {
  return values_of(handles, length, name);
}

const c10::IValue& holding(ivalue self, bool (c10::IValue::*is_kind)() const, const char* kind) {
  const c10::IValue& value = value_of(self, "self");
  if (!(value.*is_kind)()) fail("the ivalue holds " + value.tagKind() + ", not " + kind);
  return value;
}

c10::ScalarType dtype_of(int number) {
  // Undefined follows the last real type.
  if (number < 0 || number >= static_cast<int>(c10::ScalarType::Undefined)) {
    fail("unknown dtype number " + std::to_string(number));
  }
  return static_cast<c10::ScalarType>(number);
}

c10::Device device_of(int index) {
  if (index < 0) return c10::Device(c10::kCPU);
  if (index > std::numeric_limits<c10::DeviceIndex>::max()) {
    fail("there is no device " + std::to_string(index));
  }
  return usable(c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(index)));
}

c10::Device device_named(const char* text, const char* name) {
  return usable(c10::Device(require(text, name)));
}

int int32_of(int64_t number, const char* what) {
  if (number != static_cast<int32_t>(number)) {
    fail(std::string(what) + " " + std::to_string(number) + " does not fit 32 bits");
  }
  return static_cast<int>(number);
}

void require_equal(int64_t actual, int64_t expected, const char* what) {
  if (actual != expected) {
    fail(std::string(what) + " is " + std::to_string(expected) + ", not " + std::to_string(actual));
  }
}

}  // namespace torchart
