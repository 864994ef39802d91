// Models that AOTInductor has compiled into a .pt2 package.
#include "interface.h"

#if TORCHART_HAS_PACKAGE_LOADER
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
using PackageLoader = torch::inductor::AOTIModelPackageLoader;
#define TORCHART_HAS_PACKAGES
#endif

#include <ATen/core/grad_mode.h>

#include "files.h"
#include "package_inputs.h"
#include "shared.h"

using namespace torchart;

#if !defined(TORCHART_HAS_PACKAGES)
struct PackageLoader {
  explicit PackageLoader(const std::string& path) {
    fail(path + " is an AOTInductor package, and this libtorch has no loader for those. "
                "Use a newer release, or TorchScript.");
  }
  std::vector<at::Tensor> run(const std::vector<at::Tensor>&) { return {}; }
  std::vector<std::string> get_call_spec() { return {}; }
};
#endif

struct Package {
  std::unique_ptr<PackageLoader> loader;
  PackageInputs inputs;
};

struct torchart_aot_model {
  Package value;
};

namespace {

std::vector<at::Tensor> run_package(Package& package, const std::vector<at::Tensor>& given) {
  const at::NoGradGuard no_grad;
  const auto inputs = package.inputs.fitted(given);
  const auto outputs = package.loader->run(inputs);
  // The model may have written into a copy, and compiled code leaves no sign of that.
  for (size_t i = 0; i < given.size(); ++i) {
    const bool is_copy = !inputs[i].is_alias_of(given[i]);
    if (is_copy && inputs[i].ne(given[i]).logical_and_(inputs[i].eq(inputs[i])).any().is_nonzero()) {
      given[i].copy_(inputs[i]);
    }
  }
  return outputs;
}

}  // namespace

int torchart_aot_model_load(aot_model* result, const char* path) {
  return guarded(__func__, [&] {
    require_kind(require(path, "path"), FileKind::kPackage);
    give(result, Package{std::make_unique<PackageLoader>(path), PackageInputs(path)});
  });
}

int torchart_aot_model_run(ivalue* result, aot_model self, const tensor* inputs, int count) {
  return guarded(__func__, [&] {
    Package& package = value_of(self, "self");
    give(result, run_package(package, tensors_of(inputs, count, "inputs")));
  });
}

int torchart_aot_model_structure(char** result, aot_model self, int of_outputs) {
  return guarded(__func__, [&] {
    give_string(result, value_of(self, "self").loader->get_call_spec().at(of_outputs != 0));
  });
}

int torchart_aot_model_inputs(ivalue* result, aot_model self) {
  return guarded(__func__, [&] {
    const PackageInputs& inputs = value_of(self, "self").inputs;
    std::vector<c10::IValue> descriptions;
    for (size_t i = 0; i < inputs.count(); ++i) descriptions.emplace_back(inputs.describe(i));
    give(result, list_of(descriptions));
  });
}

int torchart_aot_model_free(aot_model self) {
  return guarded(__func__, [&] { delete self; });
}
