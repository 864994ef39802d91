// One reader for each kind of C parameter.
#include <ATen/core/List.h>

#include "marshalling.h"

namespace torchart {
namespace readers {

using c10::IValue;
using Text = const char*;

// c10::MemoryFormat does not count its members in every release.
enum class MemoryFormats { NumOptions = static_cast<int>(c10::MemoryFormat::ChannelsLast3d) + 1 };

#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR < 202
using OptionalTensor = c10::optional<at::Tensor>;
#else
using OptionalTensor = std::optional<at::Tensor>;
#endif

template <class Handle>
TORCHART_HOT IValue handle(Cursor& cursor, const char* name) {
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

IValue storage(Cursor& cursor, const char* name) {
  return value_of(cursor.next<tensor>(), name).storage();
}

template <class Enum>
TORCHART_APART IValue from_enum(int number, const char* name) {
  if (number < 0 || number >= static_cast<int>(Enum::NumOptions)) {
    fail(std::string(name) + " has the unknown number " + std::to_string(number));
  }
  return static_cast<int64_t>(number);
}

IValue from_int(int64_t value, const char*) { return value; }
IValue from_double(double value, const char*) { return value; }
IValue from_bool(int value, const char*) { return value != 0; }
TORCHART_APART IValue from_dtype(int number, const char*) { return dtype_of(number); }
TORCHART_APART IValue from_device(int index, const char*) { return device_of(index); }
TORCHART_APART IValue from_text(Text text, const char* name) { return std::string(require(text, name)); }
TORCHART_APART IValue from_device_name(Text text, const char* name) { return device_named(text, name); }

// A boxed dimension name is its symbol's qualified name.
TORCHART_APART IValue from_dimname(Text text, const char* name) {
  return std::string("dimname::") + require(text, name);
}

template <class T, IValue (*convert)(T, const char*)>
TORCHART_HOT IValue value(Cursor& cursor, const char* name) {
  return convert(cursor.next<T>(), name);
}

template <class T, IValue (*convert)(T, const char*)>
TORCHART_HOT IValue optional_value(Cursor& cursor, const char* name) {
  const T* given = cursor.next<const T*>();
  return given == nullptr ? IValue() : convert(*given, name);
}

template <IValue (*convert)(Text, const char*)>
IValue optional_text(Cursor& cursor, const char* name) {
  const Text given = cursor.next<Text>();
  return given == nullptr ? IValue() : convert(given, name);
}

IValue from_ints(c10::ArrayRef<int64_t> items, const char*) { return items; }
IValue from_doubles(c10::ArrayRef<double> items, const char*) { return items; }

IValue from_bools(c10::ArrayRef<int> items, const char*) {
  c10::List<bool> list;
  for (int item : items) list.push_back(item != 0);
  return list;
}

IValue from_tensors(c10::ArrayRef<tensor> items, const char* name) {
  return tensors_of(items.data(), items.size(), name);
}

IValue from_some_tensors(c10::ArrayRef<tensor> items, const char* name) {
  if (items.empty()) fail(std::string(name) + " is empty");
  return from_tensors(items, name);
}

IValue from_optional_tensors(c10::ArrayRef<tensor> items, const char*) {
  c10::List<OptionalTensor> list;
  for (tensor item : items) {
    list.push_back(item == nullptr ? OptionalTensor() : OptionalTensor(item->value));
  }
  return list;
}

// No handle may be null, although the operator's list has optional elements.
IValue from_indices(c10::ArrayRef<tensor> items, const char* name) {
  tensors_of(items.data(), items.size(), name);
  return from_optional_tensors(items, name);
}

IValue from_scalars(c10::ArrayRef<scalar> items, const char* name) {
  c10::impl::GenericList list(c10::NumberType::get());
  for (scalar item : items) list.push_back(value_of(item, name));
  return list;
}

template <IValue (*convert)(Text, const char*)>
IValue from_texts(c10::ArrayRef<Text> items, const char* name) {
  c10::impl::GenericList list(c10::StringType::get());
  for (Text item : items) list.push_back(convert(item, name));
  return list;
}

template <class T, IValue (*convert)(c10::ArrayRef<T>, const char*), bool may_be_none = false>
IValue list(Cursor& cursor, const char* name) {
  const T* items = cursor.next<const T*>();
  const int length = cursor.next<int>();
  if (may_be_none && length == TORCHART_NONE) return IValue();
  return convert(array_of(items, length, name), name);
}

const std::pair<const char*, ParameterReader> kByKind[] = {
    {"tensor", handle<tensor>},
    {"optional_tensor", optional_handle<tensor>},
    {"tensor_or_undefined", tensor_or_undefined},
    {"storage", storage},
    {"scalar", handle<scalar>},
    {"optional_scalar", optional_handle<scalar>},
    {"optional_generator", optional_handle<generator>},
    {"int", value<int64_t, from_int>},
    {"optional_int", optional_value<int64_t, from_int>},
    {"double", value<double, from_double>},
    {"optional_double", optional_value<double, from_double>},
    {"bool", value<int, from_bool>},
    {"optional_bool", optional_value<int, from_bool>},
    {"dtype", value<int, from_dtype>},
    {"optional_dtype", optional_value<int, from_dtype>},
    {"layout", value<int, from_enum<c10::Layout>>},
    {"optional_layout", optional_value<int, from_enum<c10::Layout>>},
    {"memory_format", value<int, from_enum<MemoryFormats>>},
    {"optional_memory_format", optional_value<int, from_enum<MemoryFormats>>},
    {"device", value<int, from_device>},
    {"device_name", value<Text, from_device_name>},
    {"optional_device_name", optional_text<from_device_name>},
    {"string", value<Text, from_text>},
    {"optional_string", optional_text<from_text>},
    {"dimname", value<Text, from_dimname>},
    {"int_list", list<int64_t, from_ints>},
    {"int_list_or_none", list<int64_t, from_ints, true>},
    {"double_list", list<double, from_doubles>},
    {"double_list_or_none", list<double, from_doubles, true>},
    {"bool_list", list<int, from_bools>},
    {"tensor_list", list<tensor, from_tensors>},
    {"nonempty_tensor_list", list<tensor, from_some_tensors>},
    {"optional_tensor_list", list<tensor, from_optional_tensors>},
    {"index_list", list<tensor, from_indices>},
    {"scalar_list", list<scalar, from_scalars>},
    {"string_list", list<Text, from_texts<from_text>>},
    {"dimname_list", list<Text, from_texts<from_dimname>>},
    {"dimname_list_or_none", list<Text, from_texts<from_dimname>, true>},
};

}  // namespace readers

ParameterReader parameter_reader(const std::string& kind) {
  for (const auto& entry : readers::kByKind) {
    if (kind == entry.first) return entry.second;
  }
  fail("unknown parameter kind " + kind);
}

}  // namespace torchart
