// What a TorchScript module holds, by name.
#include <unordered_map>

#include "modules.h"
#include "shared.h"

using namespace torchart;
using c10::IValue;

namespace {

void add_entry(std::vector<IValue>& items, const std::string& key, IValue value) {
  items.emplace_back(key);
  items.push_back(std::move(value));
}

using Replacements = std::unordered_map<const c10::TensorImpl*, IValue>;

// It looks into containers too, as a recurrent layer reads its weights from a list.
IValue replaced(const IValue& value, const Replacements& replacements) {
  if (value.isTensor()) {
    const auto found = replacements.find(value.toTensor().unsafeGetTensorImpl());
    return found == replacements.end() ? value : found->second;
  }
  if (value.isModule()) {
    const auto object = value.toObject()->copy();
    for (size_t i = 0; i < object->slots().size(); ++i) {
      object->setSlot(i, replaced(object->getSlot(i), replacements));
    }
    return object;
  }
  if (value.isList()) {
    const auto list = value.toList().copy();
    for (size_t i = 0; i < list.size(); ++i) list.set(i, replaced(list.get(i), replacements));
    return list;
  }
  if (value.isGenericDict()) {
    const auto dict = value.toGenericDict().copy();
    for (const auto& entry : dict) entry.setValue(replaced(entry.value(), replacements));
    return dict;
  }
  if (!value.isTuple()) return value;
  std::vector<IValue> items;
  for (const auto& item : value.toTuple()->elements()) {
    items.push_back(replaced(item, replacements));
  }
  return c10::ivalue::Tuple::createNamed(items, value.toTuple()->type());
}

}  // namespace

int torchart_module_class(char** result, module self) {
  return guarded(__func__, [&] { give_string(result, value_of(self, "self").type()->str()); });
}

int torchart_module_members(ivalue* result, module self) {
  return guarded(__func__, [&] {
    const auto& script = value_of(self, "self");
    std::vector<IValue> items;
    for (const auto& method : script.get_methods()) add_entry(items, method.name(), "method");
    for (const auto& attribute : script.named_attributes(/*recurse=*/false)) {
      add_entry(items, attribute.name, attribute.value.isModule() ? "module" : "value");
    }
    for (const auto& name : script.type()->constantNames()) add_entry(items, name, "value");
    give(result, dict_of(items));
  });
}

int torchart_module_attribute(ivalue* result, module self, const char* name) {
  return guarded(__func__,
                 [&] { give(result, value_of(self, "self").attr(require(name, "name"))); });
}

int torchart_module_child(module* result, module self, const char* name) {
  return guarded(__func__, [&] {
    give(result, value_of(self, "self").attr(require(name, "name")).toModule());
  });
}

int torchart_module_tensors(ivalue* result, module self, int of_buffers) {
  return guarded(__func__, [&] {
    const auto& script = value_of(self, "self");
    std::vector<IValue> items;
    if (of_buffers == 2) {
      for (const auto& part : script.named_modules()) {
        const std::string prefix = part.name.empty() ? "" : part.name + ".";
        for (const auto& each : part.value.named_parameters(/*recurse=*/false))
          add_entry(items, prefix + each.name, each.value);
        for (const auto& each : part.value.named_buffers(/*recurse=*/false))
          add_entry(items, prefix + each.name, each.value);
      }
    } else if (of_buffers != 0) {
      for (const auto& each : script.named_buffers()) add_entry(items, each.name, each.value);
    } else {
      for (const auto& each : script.named_parameters()) add_entry(items, each.name, each.value);
    }
    give(result, dict_of(items));
  });
}

int torchart_module_with(module* result, module self, ivalue tensors) {
  return guarded(__func__, [&] {
    const auto& script = value_of(self, "self");
    const auto given = holding(tensors, &IValue::isGenericDict, "a dict").toGenericDict();
    Replacements replacements;
    size_t count = 0;
    for (const auto& each : script.named_attributes()) {
      if (!each.value.isTensor() || !given.contains(each.name)) continue;
      replacements[each.value.toTensor().unsafeGetTensorImpl()] = given.at(each.name).toTensor();
      ++count;
    }
    if (count != given.size()) fail("the model has no tensor of one of these names");
    const IValue object = replaced(script._ivalue(), replacements);
    give(result, torchart_module{object.toModule(), self->extra_files});
  });
}

int torchart_module_extra_files(ivalue* result, module self) {
  return guarded(__func__, [&] {
    std::vector<IValue> items;
    for (const auto& file : require(self, "self")->extra_files) {
      add_entry(items, file.first, file.second);
    }
    give(result, dict_of(items));
  });
}
