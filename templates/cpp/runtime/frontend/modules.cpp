// TorchScript modules.
#include <torch/csrc/jit/serialization/import.h>

#include "handles.h"
#include "shared.h"

struct torchart_module {
  torch::jit::Module value;
};

using namespace torchart;

void torchart::load_module(module* result, const char* path) {
  give(result, torch::jit::load(std::string(require(path, "path"))));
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
    const auto script = torch::jit::load(std::string(require(path, "path")));
    for (const auto& parameter : script.named_parameters()) {
      callback(parameter.name.c_str(), new torchart_tensor{parameter.value});
    }
  });
}
