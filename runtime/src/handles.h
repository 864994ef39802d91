// The types behind the opaque handles, and the checks on everything that a client passes in.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <torch/version.h>

#include <cstdlib>
#include <memory>
#include <vector>

#include "devices_in_use.h"
#include "errors.h"
#include "interface.h"

struct torchart_tensor {
  explicit torchart_tensor(at::Tensor held = {}) : value(std::move(held)) {
    torchart::note_device(value);
  }

  at::Tensor value;
};

struct torchart_scalar {
  c10::Scalar value;
};

struct torchart_ivalue {
  c10::IValue value;
};

struct torchart_generator {
  at::Generator value;
};

namespace torchart {

template <class T>
T* require(T* pointer, const char* name) {
  if (pointer == nullptr) fail_null(name);
  return pointer;
}

// Where a result goes. C++17 evaluates `output(p) = x` from the right, so code that makes a
// handle uses `give`, which checks first.
template <class T>
T& output(T* result) {
  return *require(result, "result");
}

template <class Handle, class Value>
void give(Handle** result, Value&& value) {
  Handle*& slot = output(result);
  slot = new Handle{std::forward<Value>(value)};
}

// All the handles or, on failure, none.
template <class Handle, class Values>
void give_all(Handle** results, const Values& values) {
  if (values.size() != 0) require(results, "results");
  std::vector<std::unique_ptr<Handle>> handles;
  handles.reserve(values.size());
  for (const auto& value : values) handles.emplace_back(new Handle{value});
  for (auto& handle : handles) *results++ = handle.release();
}

template <class Handle>
auto& value_of(Handle* handle, const char* name) {
  return require(handle, name)->value;
}

// Memory that the client frees. Never null, even for no items.
template <class T>
std::unique_ptr<T[], void (*)(void*)> allocate(size_t count) {
  void* memory = std::calloc(count + 1, sizeof(T));
  if (memory == nullptr) throw std::bad_alloc();
  return {static_cast<T*>(memory), std::free};
}

size_t checked_length(const void* items, int64_t length, const char* name);

template <class T>
c10::ArrayRef<T> array_of(const T* items, int64_t length, const char* name) {
  const size_t size = checked_length(items, length, name);
  return size == 0 ? c10::ArrayRef<T>() : c10::ArrayRef<T>(items, size);
}

std::vector<at::Tensor> tensors_of(const tensor* handles, int64_t length, const char* name);
std::vector<c10::IValue> ivalues_of(const ivalue* handles, int64_t length, const char* name);
const c10::IValue& holding(ivalue self, bool (c10::IValue::*is_kind)() const, const char* kind);
c10::ScalarType dtype_of(int number);
// Both refuse a GPU in a CPU build.
c10::Device device_of(int index);
c10::Device device_named(const char* text, const char* name);
int int32_of(int64_t number, const char* what);
void require_equal(int64_t actual, int64_t expected, const char* what);

}  // namespace torchart
