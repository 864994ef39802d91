// Ivalues of every kind that a model takes or gives, in the same way for both interfaces.
#include <cstring>

#include "shared.h"

using namespace torchart;
using c10::IValue;

namespace {

// TorchScript checks a list's or a dict's element type, so it is that of the elements if they agree.
c10::TypePtr common_type(const std::vector<IValue>& values, size_t first, size_t step,
                         c10::TypePtr if_none) {
  if (values.empty()) return if_none;
  const c10::TypePtr type = c10::unshapedType(values[first].type());
  for (size_t i = first; i < values.size(); i += step) {
    if (*c10::unshapedType(values[i].type()) != *type) return c10::AnyType::get();
  }
  return type;
}

std::vector<IValue> items_of(const IValue& value) {
  if (value.isList()) return value.toListRef().vec();
  if (!value.isGenericDict()) fail("the ivalue holds " + value.tagKind() + ", not a list or a dict");
  std::vector<IValue> items;
  for (const auto& entry : value.toGenericDict()) items.insert(items.end(), {entry.key(), entry.value()});
  return items;
}

}  // namespace

void torchart::give_string(char** result, const std::string& text) {
  char*& slot = output(result);
  slot = allocate<char>(text.size()).release();
  std::memcpy(slot, text.data(), text.size());
}

IValue torchart::list_of(const std::vector<IValue>& items) {
  c10::impl::GenericList list(common_type(items, 0, 1, c10::AnyType::get()));
  for (const auto& item : items) list.push_back(item);
  return list;
}

IValue torchart::dict_of(const std::vector<IValue>& items) {
  c10::impl::GenericDict dict(common_type(items, 0, 2, c10::StringType::get()),
                              common_type(items, 1, 2, c10::AnyType::get()));
  for (size_t i = 0; i < items.size(); i += 2) dict.insert_or_assign(items[i], items[i + 1]);
  return dict;
}

int torchart_value_none(ivalue* result) {
  return guarded(__func__, [&] { give(result, IValue()); });
}

int torchart_value_bool(ivalue* result, int value) {
  return guarded(__func__, [&] { give(result, value != 0); });
}

int torchart_value_text(ivalue* result, const char* items, int count) {
  return guarded(__func__, [&] {
    const auto bytes = array_of(items, count, "items");
    give(result, std::string(bytes.begin(), bytes.end()));
  });
}

int torchart_value_complex(ivalue* result, double real, double imaginary) {
  return guarded(__func__, [&] { give(result, c10::complex<double>(real, imaginary)); });
}

int torchart_value_list(ivalue* result, const ivalue* items, int count) {
  return guarded(__func__, [&] { give(result, list_of(ivalues_of(items, count, "items"))); });
}

int torchart_value_dict(ivalue* result, const ivalue* items, int pair_count) {
  return guarded(__func__, [&] {
    give(result, dict_of(ivalues_of(items, int64_t{2} * pair_count, "items")));
  });
}

int torchart_value_kind(int* result, ivalue self) {
  return guarded(__func__, [&] {
    const IValue& v = value_of(self, "self");
    const bool is_tag[] = {v.isNone(),  v.isTensor(), v.isDouble(), v.isInt(),        v.isBool(),
                           v.isTuple(), v.isString(), v.isList(),   v.isGenericDict()};
    output(result) = tag_of(v, is_tag);
  });
}

int torchart_value_to_bool(int* result, ivalue self) {
  return guarded(__func__, [&] { output(result) = holding(self, &IValue::isBool, "a bool").toBool(); });
}

int torchart_value_text_data(void** result, ivalue self) {
  return guarded(__func__, [&] {
    output(result) = const_cast<char*>(holding(self, &IValue::isString, "a string").toStringRef().data());
  });
}

int torchart_value_text_size(int64_t* result, ivalue self) {
  return guarded(__func__, [&] { output(result) = holding(self, &IValue::isString, "a string").toStringRef().size(); });
}

int torchart_value_items(ivalue* result, ivalue self) {
  return guarded(__func__, [&] {
    give(result, c10::ivalue::Tuple::create(items_of(value_of(self, "self"))));
  });
}

int torchart_value_copy(ivalue* result, ivalue self) {
  return guarded(__func__, [&] { give(result, value_of(self, "self").deepcopy()); });
}
