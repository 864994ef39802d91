// TorchScript modules.
#include <torch/cuda.h>

#include <cctype>
#include <sstream>

#include "archives.h"
#include "files.h"
#include "modules.h"
#include "shared.h"

using namespace torchart;
using c10::IValue;

namespace {

void note_devices(const torch::jit::Module& script) {
  for (const at::Tensor& each : script.parameters()) note_device(each);
  for (const at::Tensor& each : script.buffers()) note_device(each);
}

torchart_module read_module(const char* path, const char* device = nullptr) {
  require_kind(require(path, "path"), FileKind::kScript);
  // libtorch reads only the extra files that it is asked for.
  torch::jit::ExtraFilesMap extra_files;
  const std::string folder = "extra/";
  const Archive archive(path);
  for (const auto& member : archive.members()) {
    if (member.name.rfind(folder, 0) == 0) extra_files[member.name.substr(folder.size())];
  }
  // What was saved from a GPU would otherwise not load where there is none.
  if (device == nullptr && !torch::cuda::is_available()) device = "cpu";
  c10::optional<c10::Device> place;
  if (device != nullptr) place = device_named(device, "device");
  auto file = open_to_read(path);
  const auto script = torch::jit::load(file, place, extra_files);
  note_devices(script);
  return {script, extra_files};
}

// TorchScript checks a container's declared type, which a client cannot tell from its items.
// A value that does not fit is left as it is, for TorchScript to refuse.
IValue conformed(const IValue& value, const c10::TypePtr& type) {
  const auto inner = type->containedTypes();
  const auto fitting = [](const IValue& item, const c10::TypePtr& wanted) {
    const IValue made = conformed(item, wanted);
    if (made.type()->isSubtypeOf(wanted)) return made;
    fail("a list or a dict holds " + made.tagKind() + " where the model wants " + wanted->str());
  };
  if (type->kind() == c10::TypeKind::FloatType && value.isInt()) return static_cast<double>(value.toInt());
  if (type->kind() == c10::TypeKind::OptionalType && !value.isNone()) return conformed(value, inner[0]);
  if (type->kind() == c10::TypeKind::ListType && value.isList()) {
    c10::impl::GenericList list(inner[0]);
    for (const auto& item : value.toListRef()) list.push_back(fitting(item, inner[0]));
    return list;
  }
  if (type->kind() == c10::TypeKind::DictType && value.isGenericDict()) {
    c10::impl::GenericDict dict(inner[0], inner[1]);
    for (const auto& entry : value.toGenericDict()) {
      dict.insert(fitting(entry.key(), inner[0]), fitting(entry.value(), inner[1]));
    }
    return dict;
  }
  const auto tuple = type->cast<c10::TupleType>();
  if (!tuple || !value.isTuple() || value.toTuple()->elements().size() != inner.size()) return value;
  std::vector<IValue> items;
  for (const auto& item : value.toTuple()->elements()) items.push_back(conformed(item, inner[items.size()]));
  return tuple->name() ? c10::ivalue::Tuple::createNamed(items, tuple) : c10::ivalue::Tuple::create(items);
}

IValue call_method(const torch::jit::Method& method, std::vector<IValue> inputs, const IValue& keywords) {
  // The first is the module itself.
  const auto& declared = method.function().getSchema().arguments();
  for (size_t i = 0; i < inputs.size() && i + 1 < declared.size(); ++i) {
    inputs[i] = conformed(inputs[i], declared[i + 1].type());
  }
  torch::jit::Kwargs named;
  for (const auto& entry : keywords.toGenericDict()) named[entry.key().toStringRef()] = entry.value();
  for (const auto& argument : declared) {
    const auto given = named.find(argument.name());
    if (given != named.end()) given->second = conformed(given->second, argument.type());
  }
  return method(std::move(inputs), named);
}

// Tracing turns the flag of each dropout and normalization into a constant.
bool is_fixed_otherwise(const torch::jit::Node& node, bool training) {
  const auto* schema = node.maybeSchema();
  if (schema == nullptr) return false;
  bool differs = false, matters = true;
  for (size_t i = 0; i < node.inputs().size() && i < schema->arguments().size(); ++i) {
    const std::string& name = schema->arguments()[i].name();
    const auto value = torch::jit::toIValue(node.inputs()[i]);
    if (!value) continue;
    if (name == "train" || name == "training") differs = value->isBool() && value->toBool() != training;
    if (name == "p" || name == "dropout") matters = !value->isDouble() || value->toDouble() != 0;
    if (name == "running_mean") matters = !value->isNone();
  }
  return differs && matters;
}

void require_mode_not_fixed(const torch::jit::Module& script, bool training) {
  for (const auto& part : script.modules()) {
    for (const auto& method : part.get_methods()) {
      for (const auto* node : method.graph()->nodes()) {
        if (!is_fixed_otherwise(*node, training)) continue;
        fail(c10::str("tracing has fixed this model's dropout and normalization in the other mode. In Python, call model.",
                      training ? "train" : "eval", "() and trace it again. Gradients flow in either mode."));
      }
    }
  }
}

}  // namespace

void torchart::load_module(module* result, const char* path) {
  give(result, read_module(path));
}

int torchart_module_load(module* result, const char* path, const char* device) {
  return guarded(__func__, [&] { give(result, read_module(path, device)); });
}

int torchart_module_call(ivalue* result, module self, const char* method, const ivalue* inputs,
                         int count, ivalue keywords) {
  return guarded(__func__, [&] {
    const auto& script = value_of(self, "self");
    const auto found = script.find_method(require(method, "method"));
    if (!found) {
      std::string names;
      for (const auto& each : script.get_methods()) names += " " + each.name();
      fail(c10::str("the model has no method ", method, ". Its methods are:", names));
    }
    const IValue named = keywords == nullptr ? dict_of({}) : holding(keywords, &IValue::isGenericDict, "a dict");
    give(result, call_method(*found, ivalues_of(inputs, count, "inputs"), named));
  });
}

int torchart_module_set_attribute(module self, const char* name, ivalue value) {
  return guarded(__func__, [&] {
    auto& script = value_of(self, "self");
    if (!script.hasattr(require(name, "name"))) fail(c10::str("the model has no attribute ", name));
    script.setattr(name, conformed(value_of(value, "value"), script.type()->getAttribute(name)));
  });
}

int torchart_set_quantized_engine(const char* name) {
  return guarded(__func__, [&] {
    std::string names;
    for (const auto engine : at::globalContext().supportedQEngines()) {
      std::string own = c10::toString(engine);
      for (char& letter : own) letter = static_cast<char>(std::tolower(letter));
      if (own == require(name, "name")) return at::globalContext().setQEngine(engine);
      names += " " + own;
    }
    fail(c10::str("this libtorch has no engine ", name, ". It has:", names));
  });
}

int torchart_module_train(module self, int training) {
  return guarded(__func__, [&] {
    auto& script = value_of(self, "self");
    // Freezing has removed the flag.
    if (!script.hasattr("training") && training != 0) fail("a frozen model cannot be trained");
    require_mode_not_fixed(script, training != 0);
    if (script.hasattr("training")) script.train(training != 0);
  });
}

int torchart_module_to(module self, const char* device) {
  return guarded(__func__, [&] {
    value_of(self, "self").to(device_named(device, "device"));
    note_devices(self->value);
  });
}

int torchart_module_save(module self, const char* path) {
  return guarded(__func__, [&] {
    const auto& script = value_of(self, "self");
    write_whole(require(path, "path"), [&](std::ostream& stream) { script.save(stream, self->extra_files); });
  });
}

int torchart_module_copy(module* result, module self) {
  return guarded(__func__, [&] {
    // Through its file format, as libtorch's own deep copy makes the parameters results of the old ones.
    std::stringstream stream;
    value_of(self, "self").save(stream);
    give(result, torchart_module{torch::jit::load(stream), self->extra_files});
  });
}

int atm_forward(tensor* result, module self, const tensor* inputs, int count) {
  return guarded(__func__, [&] {
    auto& script = value_of(self, "self");
    const auto tensors = tensors_of(inputs, count, "inputs");
    const c10::IValue returned = script.forward({tensors.begin(), tensors.end()});
    if (!returned.isTensor()) fail("the module returned " + returned.tagKind() + ", not a tensor");
    give(result, returned.toTensor());
  });
}

int atm_forward_(ivalue* result, module self, const ivalue* inputs, int count) {
  return guarded(__func__, [&] {
    auto& script = value_of(self, "self");
    give(result, script.forward(ivalues_of(inputs, count, "inputs")));
  });
}

int atm_free(module self) {
  return guarded(__func__, [&] { delete self; });
}

int at_load_callback(const char* path, torchart_parameter_callback callback) {
  return guarded(__func__, [&] {
    require(callback, "callback");
    const auto script = read_module(path).value;
    for (const auto& parameter : script.named_parameters()) {
      callback(parameter.name.c_str(), new torchart_tensor{parameter.value});
    }
  });
}
