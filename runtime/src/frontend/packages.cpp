// Models that AOTInductor has compiled into a .pt2 package.
#include "interface.h"

#if TORCHART_HAS_PACKAGE_LOADER
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
using PackageLoader = torch::inductor::AOTIModelPackageLoader;
#define TORCHART_HAS_PACKAGES
#endif

#include <cstdlib>

#include "files.h"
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

struct torchart_aot_model {
  std::unique_ptr<PackageLoader> value;
};

namespace {

// Without this, the compiled code reads an input as the shape and dtype that it was compiled for.
void have_inputs_checked() {
  const char* name = "AOTI_RUNTIME_CHECK_INPUTS";
  if (std::getenv(name) != nullptr) return;
#if defined(_WIN32)
  _putenv_s(name, "1");
#else
  setenv(name, "1", 0);
#endif
}

// It takes only the strides that it was compiled for. Those are mostly the usual ones.
std::vector<at::Tensor> run_package(PackageLoader& loader, std::vector<at::Tensor> inputs) {
  std::vector<at::Tensor> usual;
  bool has_other_strides = false;
  for (const auto& input : inputs) {
    usual.push_back(input.contiguous());
    has_other_strides |= !input.is_contiguous();
  }
  try {
    return loader.run(usual);
  } catch (const std::exception& error) {
    if (has_other_strides) return loader.run(inputs);
    fail(c10::str("the model failed, and has printed why. It takes only the shapes, dtypes and "
                  "device that it was compiled for. ", error.what()));
  }
}

}  // namespace

int torchart_aot_model_load(aot_model* result, const char* path) {
  return guarded(__func__, [&] {
    require_kind(require(path, "path"), FileKind::kPackage);
    have_inputs_checked();
    give(result, std::make_unique<PackageLoader>(path));
  });
}

int torchart_aot_model_run(ivalue* result, aot_model self, const tensor* inputs, int count) {
  return guarded(__func__, [&] {
    PackageLoader& loader = *value_of(self, "self");
    give(result, run_package(loader, tensors_of(inputs, count, "inputs")));
  });
}

int torchart_aot_model_structure(char** result, aot_model self, int of_outputs) {
  return guarded(__func__, [&] {
    give_string(result, value_of(self, "self")->get_call_spec().at(of_outputs != 0));
  });
}

int torchart_aot_model_free(aot_model self) {
  return guarded(__func__, [&] { delete self; });
}
