// One reader for each kind of C parameter.
#include <ATen/core/List.h>

#include "marshalling.h"

namespace torchart {
namespace readers {

using c10::IValue;

#if TORCH_VERSION_MAJOR == 1 || TORCH_VERSION_MINOR < 2
using OptionalTensor = c10::optional<at::Tensor>;
#else
using OptionalTensor = std::optional<at::Tensor>;
#endif

template <class Handle>
IValue handle(Cursor& cursor, const char* name) {
  return value_of(cursor.next<Handle>(), name);
}

template <class Handle>
IValue optional_handle(Cursor& cursor, const char*) {
  const Handle given = cursor.next<Handle>();
  return given == nullptr ? IValue() : IValue(given->value);
}

IValue tensor_or_undefined(Cursor& cursor, const char*) {
  const tensor given = cursor.next<tensor>();
  return given == nullptr ? at::Tensor() : given->value;
}

IValue from_int(int64_t value) { return value; }
IValue from_double(double value) { return value; }
IValue from_bool(int value) { return value != 0; }
IValue from_dtype(int number) { return dtype_of(number); }
IValue from_device(int index) { return device_of(index); }

template <class T, IValue (*convert)(T)>
IValue value(Cursor& cursor, const char*) {
  return convert(cursor.next<T>());
}

IValue string(Cursor& cursor, const char* name) {
  return std::string(require(cursor.next<const char*>(), name));
}

template <class T>
c10::ArrayRef<T> next_array(Cursor& cursor, const char* name) {
  const T* items = cursor.next<const T*>();
  return array_of(items, cursor.next<int>(), name);
}

IValue int_list(Cursor& cursor, const char* name) { return next_array<int64_t>(cursor, name); }

IValue tensor_list(Cursor& cursor, const char* name) {
  const auto handles = next_array<tensor>(cursor, name);
  return tensors_of(handles.data(), handles.size(), name);
}

IValue optional_tensor_list(Cursor& cursor, const char* name) {
  c10::List<OptionalTensor> items;
  for (tensor given : next_array<tensor>(cursor, name)) {
    items.push_back(given == nullptr ? OptionalTensor() : OptionalTensor(given->value));
  }
  return items;
}

// No handle may be null, although the operator's list has optional elements.
IValue index_list(Cursor& cursor, const char* name) {
  const auto handles = next_array<tensor>(cursor, name);
  c10::List<OptionalTensor> items;
  for (const auto& item : tensors_of(handles.data(), handles.size(), name)) items.push_back(item);
  return items;
}

const std::pair<const char*, ParameterReader> kByKind[] = {
    {"tensor", handle<tensor>},
    {"optional_tensor", optional_handle<tensor>},
    {"tensor_or_undefined", tensor_or_undefined},
    {"scalar", handle<scalar>},
    {"int", value<int64_t, from_int>},
    {"double", value<double, from_double>},
    {"bool", value<int, from_bool>},
    {"dtype", value<int, from_dtype>},
    {"device", value<int, from_device>},
    {"string", string},
    {"int_list", int_list},
    {"tensor_list", tensor_list},
    {"optional_tensor_list", optional_tensor_list},
    {"index_list", index_list},
};

}  // namespace readers

ParameterReader parameter_reader(const std::string& kind) {
  for (const auto& entry : readers::kByKind) {
    if (kind == entry.first) return entry.second;
  }
  fail("unknown parameter kind " + kind);
}

}  // namespace torchart
