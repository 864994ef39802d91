// The functions that only torch_c_api has, or whose signature or meaning is its own.
#include <ATen/Parallel.h>
#include <ATen/core/Formatting.h>
#include <ATen/core/grad_mode.h>

#include <sstream>

#include "autocast.h"
#include "shared.h"

namespace torchart {
namespace torch_c_api {

using c10::IValue;

namespace {

#if TORCHART_AUTOCAST_TAKES_DEVICES
bool autocast_is_on() { return at::autocast::is_autocast_enabled(at::kCUDA); }
void switch_autocast(bool on) { at::autocast::set_autocast_enabled(at::kCUDA, on); }
#else
bool autocast_is_on() { return at::autocast::is_enabled(); }
void switch_autocast(bool on) { at::autocast::set_enabled(on); }
#endif

template <class Element, class Given>
void give_list(ivalue* result, const Given* items, int count) {
  c10::List<Element> list;
  for (Given item : array_of(items, count, "items")) list.push_back(static_cast<Element>(item));
  give(result, list);
}

template <class Written, class List>
void copy_list(const List& list, Written* buffer, int count) {
  require_equal(count, list.size(), "the list's length");
  checked_length(buffer, count, "buffer");
  for (int i = 0; i < count; ++i) buffer[i] = list.get(i);
}

int64_t length_of(const IValue& value) {
  if (value.isTuple()) return value.toTuple()->elements().size();
  if (value.isList()) return value.toListRef().size();
  if (value.isString()) return value.toStringRef().size();
  if (value.isGenericDict()) return value.toGenericDict().size();
  fail("the ivalue holds " + value.tagKind() + ", which has no length");
}

}  // namespace

int at_grad_set_enabled(int* result, int enabled) {
  return guarded(__func__, [&] {
    output(result) = at::GradMode::is_enabled();
    at::GradMode::set_enabled(enabled != 0);
  });
}

int at_load(tensor* result, const char* path) {
  return guarded(__func__, [&] { load_tensor(result, path); });
}

int atm_load(module* result, const char* path) {
  return guarded(__func__, [&] { load_module(result, path); });
}

int ato_adam(optimizer* result, double learning_rate, double beta1, double beta2,
             double weight_decay, double epsilon) {
  return guarded(__func__, [&] {
    new_adam(result, learning_rate, beta1, beta2, weight_decay, epsilon);
  });
}

int at_is_sparse(int* result, tensor self) {
  return guarded(__func__, [&] { output(result) = value_of(self, "self").is_sparse(); });
}

int at_device(int* result, tensor self) {
  return guarded(__func__, [&] {
    const c10::Device device = value_of(self, "self").device();
    if (!device.is_cpu() && !device.is_cuda()) fail("the device " + device.str() + " has no number");
    output(result) = device.is_cpu() ? -1 : device.index();
  });
}

int at_stride(tensor self, int* buffer) {
  return guarded(__func__, [&] {
    write_int32s(buffer, value_of(self, "self").strides(), "the stride");
  });
}

int at_to_string(char** result, tensor self, int line_width) {
  return guarded(__func__, [&] {
    const at::Tensor& value = value_of(self, "self");
    // libtorch never finishes a line that has no room for a column.
    const int narrowest = 24;
    std::ostringstream text;
    at::print(text, value, std::max(line_width, narrowest));
    give_string(result, text.str());
  });
}

int at_get_num_threads(int* result) {
  return guarded(__func__, [&] { output(result) = at::get_num_threads(); });
}

int at_set_num_threads(int threads) {
  return guarded(__func__, [&] { set_thread_count(threads); });
}

int at_autocast_clear_cache(void) {
  return guarded(__func__, [] { at::autocast::clear_cache(); });
}

int at_autocast_increment_nesting(int* result) {
  return guarded(__func__, [&] {
    int& depth = output(result);
    depth = at::autocast::increment_nesting();
  });
}

int at_autocast_decrement_nesting(int* result) {
  return guarded(__func__, [&] {
    int& depth = output(result);
    depth = at::autocast::decrement_nesting();
  });
}

int at_autocast_is_enabled(int* result) {
  return guarded(__func__, [&] { output(result) = autocast_is_on(); });
}

int at_autocast_set_enabled(int* result, int enabled) {
  return guarded(__func__, [&] {
    output(result) = autocast_is_on();
    switch_autocast(enabled != 0);
  });
}

int ati_tag(int* result, ivalue self) {
  return guarded(__func__, [&] {
    const IValue& v = value_of(self, "self");
    const bool unused_tag = false;
    const bool is_tag[] = {v.isNone(),     v.isTensor(), v.isDouble(),     v.isInt(),
                           v.isBool(),     v.isTuple(),  v.isIntList(),    v.isDoubleList(),
                           v.isBoolList(), v.isString(), v.isTensorList(), unused_tag,
                           v.isList(),     v.isGenericDict()};
    output(result) = tag_of(v, is_tag);
  });
}

int ati_length(int* result, ivalue self) {
  return guarded(__func__, [&] {
    output(result) = int32_of(length_of(value_of(self, "self")), "the length");
  });
}

int ati_none(ivalue* result) {
  return guarded(__func__, [&] { give(result, IValue()); });
}

int ati_bool(ivalue* result, int value) {
  return guarded(__func__, [&] { give(result, value != 0); });
}

int ati_string(ivalue* result, const char* value) {
  return guarded(__func__, [&] { give(result, std::string(require(value, "value"))); });
}

int ati_bool_list(ivalue* result, const char* items, int count) {
  return guarded(__func__, [&] { give_list<bool>(result, items, count); });
}

int ati_int_list(ivalue* result, const int64_t* items, int count) {
  return guarded(__func__, [&] { give_list<int64_t>(result, items, count); });
}

int ati_double_list(ivalue* result, const double* items, int count) {
  return guarded(__func__, [&] { give_list<double>(result, items, count); });
}

int ati_string_list(ivalue* result, const char* const* items, int count) {
  return guarded(__func__, [&] {
    for (const char* item : array_of(items, count, "items")) require(item, "an item");
    give_list<std::string>(result, items, count);
  });
}

int ati_tensor_list(ivalue* result, const tensor* items, int count) {
  return guarded(__func__, [&] { give(result, tensors_of(items, count, "items")); });
}

int ati_generic_list(ivalue* result, const ivalue* items, int count) {
  return guarded(__func__, [&] {
    give(result, list_of(ivalues_of(items, count, "items")));
  });
}

int ati_generic_dict(ivalue* result, const ivalue* items, int pair_count) {
  return guarded(__func__, [&] {
    give(result, dict_of(ivalues_of(items, int64_t{2} * pair_count, "items")));
  });
}

int ati_to_bool(int* result, ivalue self) {
  return guarded(__func__, [&] {
    output(result) = holding(self, &IValue::isBool, "a bool").toBool();
  });
}

int ati_to_string(char** result, ivalue self) {
  return guarded(__func__, [&] {
    give_string(result, holding(self, &IValue::isString, "a string").toStringRef());
  });
}

int ati_to_bool_list(ivalue self, char* buffer, int count) {
  return guarded(__func__, [&] {
    copy_list(holding(self, &IValue::isBoolList, "a bool list").toBoolList(), buffer, count);
  });
}

int ati_to_int_list(ivalue self, int64_t* buffer, int count) {
  return guarded(__func__, [&] {
    copy_list(holding(self, &IValue::isIntList, "an int list").toIntList(), buffer, count);
  });
}

int ati_to_double_list(ivalue self, double* buffer, int count) {
  return guarded(__func__, [&] {
    copy_list(holding(self, &IValue::isDoubleList, "a double list").toDoubleList(), buffer, count);
  });
}

int ati_to_tensor_list(ivalue self, tensor* results, int count) {
  return guarded(__func__, [&] {
    const auto tensors = holding(self, &IValue::isTensorList, "a tensor list").toTensorVector();
    require_equal(count, tensors.size(), "the list's length");
    give_all(results, tensors);
  });
}

int ati_to_generic_list(ivalue self, ivalue* results, int count) {
  return guarded(__func__, [&] {
    const auto items = holding(self, &IValue::isList, "a list").toListRef();
    require_equal(count, items.size(), "the list's length");
    give_all(results, items);
  });
}

int ati_to_generic_dict(ivalue self, ivalue* results, int pair_count) {
  return guarded(__func__, [&] {
    const auto dict = holding(self, &IValue::isGenericDict, "a dict").toGenericDict();
    require_equal(pair_count, dict.size(), "the dict's length");
    std::vector<IValue> items;
    for (const auto& entry : dict) items.insert(items.end(), {entry.key(), entry.value()});
    give_all(results, items);
  });
}

}  // namespace torch_c_api
}  // namespace torchart
