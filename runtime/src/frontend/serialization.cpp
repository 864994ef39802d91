// Tensors in the format of the C++ torch::save: a TorchScript module that has them as parameters.
#include <torch/csrc/jit/serialization/import.h>

#include "files.h"
#include "shared.h"

using namespace torchart;

namespace {

// What torch::save calls its one tensor.
const char* const kOnlyName = "0";

void save_named(const std::vector<at::Tensor>& tensors, const char* const* names, const char* path) {
  torch::jit::Module archive("__torch__.Module", std::make_shared<torch::jit::CompilationUnit>());
  checked_length(names, tensors.size(), "names");
  for (size_t i = 0; i < tensors.size(); ++i) {
    archive.register_parameter(require(names[i], "a name"), tensors[i], /*is_buffer=*/false);
  }
  write_whole(require(path, "path"), [&](std::ostream& stream) { archive.save(stream); });
}

std::vector<at::Tensor> load_named(const char* const* names, int count, const char* path,
                                   bool onto_cpu = false) {
  const auto keys = array_of(names, count, "names");
  const std::string file = require(path, "path");
  require_kind(file, FileKind::kScript);
  auto stream = open_to_read(file);
  const auto archive = onto_cpu ? torch::jit::load(stream, c10::Device(c10::kCPU)) : torch::jit::load(stream);
  std::vector<at::Tensor> tensors;
  for (const char* name : keys) {
    if (!archive.hasattr(require(name, "a name")) || !archive.attr(name).isTensor()) {
      fail(file + " has no tensor named '" + name + "'");
    }
    tensors.push_back(archive.attr(name).toTensor());
  }
  return tensors;
}

}  // namespace

void torchart::load_tensor(tensor* result, const char* path) {
  give(result, load_named(&kOnlyName, 1, path)[0]);
}

int at_save(tensor self, const char* path) {
  return guarded(__func__, [&] { save_named({value_of(self, "self")}, &kOnlyName, path); });
}

int at_save_multi(const tensor* tensors, const char* const* names, int count, const char* path) {
  return guarded(__func__, [&] { save_named(tensors_of(tensors, count, "tensors"), names, path); });
}

int at_load_multi(tensor* results, const char* const* names, int count, const char* path) {
  return guarded(__func__, [&] { give_all(results, load_named(names, count, path)); });
}

int at_load_multi_(const tensor* tensors, const char* const* names, int count, const char* path) {
  return guarded(__func__, [&] {
    const auto targets = tensors_of(tensors, count, "tensors");
    const auto loaded = load_named(names, count, path, /*onto_cpu=*/true);
    for (int i = 0; i < count; ++i) {
      if (!targets[i].defined() || targets[i].sizes() != loaded[i].sizes()) {
        fail(c10::str(names[i], " was saved with the shape ", loaded[i].sizes(), ", not ",
                      targets[i].sizes()));
      }
    }
    at::NoGradGuard no_grad;
    for (int i = 0; i < count; ++i) targets[i].copy_(loaded[i]);
  });
}
