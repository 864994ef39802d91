// What a TorchScript module holds, by name.
#include "modules.h"
#include "shared.h"

using namespace torchart;
using c10::IValue;

namespace {

void add_entry(std::vector<IValue>& items, const std::string& key, IValue value) {
  items.emplace_back(key);
  items.push_back(std::move(value));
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
    if (of_buffers != 0) {
      for (const auto& each : script.named_buffers()) add_entry(items, each.name, each.value);
    } else {
      for (const auto& each : script.named_parameters()) add_entry(items, each.name, each.value);
    }
    give(result, dict_of(items));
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
