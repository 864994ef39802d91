// Tensors in the archive format of the C++ torch::save.
#include <torch/serialize.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "handles.h"
#include "shared.h"

using namespace torchart;

namespace {

std::vector<std::string> names_of(const char* const* names, int count) {
  std::vector<std::string> strings;
  for (const char* name : array_of(names, count, "names")) {
    strings.emplace_back(require(name, "a name"));
  }
  return strings;
}

// Given a path, libtorch reports a failed write from a destructor, which ends the process.
void save_archive(torch::serialize::OutputArchive& archive, const char* path) {
  std::ofstream file(require(path, "path"), std::ios::binary);
  if (file) {
    archive.save_to([&](const void* bytes, size_t size) {
      if (bytes != nullptr) file.write(static_cast<const char*>(bytes), size);
      return size;
    });
    file.close();
  }
  if (!file) fail(std::string("cannot write ") + path + ": " + std::strerror(errno));
}

std::vector<at::Tensor> read_named(torch::serialize::InputArchive& archive,
                                   const std::vector<std::string>& names) {
  std::vector<at::Tensor> tensors(names.size());
  for (size_t i = 0; i < names.size(); ++i) archive.read(names[i], tensors[i]);
  return tensors;
}

}  // namespace

void torchart::load_tensor(tensor* result, const char* path) {
  at::Tensor loaded;
  torch::load(loaded, std::string(require(path, "path")));
  give(result, loaded);
}

int at_save(tensor self, const char* path) {
  return guarded(__func__, [&] {
    torch::serialize::OutputArchive archive(std::make_shared<torch::jit::CompilationUnit>());
    torch::operator<<(archive, value_of(self, "self"));
    save_archive(archive, path);
  });
}

int at_save_multi(const tensor* tensors, const char* const* names, int count, const char* path) {
  return guarded(__func__, [&] {
    const auto values = tensors_of(tensors, count, "tensors");
    const auto keys = names_of(names, count);
    torch::serialize::OutputArchive archive;
    for (int i = 0; i < count; ++i) archive.write(keys[i], values[i]);
    save_archive(archive, path);
  });
}

int at_load_multi(tensor* results, const char* const* names, int count, const char* path) {
  return guarded(__func__, [&] {
    const auto keys = names_of(names, count);
    torch::serialize::InputArchive archive;
    archive.load_from(std::string(require(path, "path")));
    give_all(results, read_named(archive, keys));
  });
}

int at_load_multi_(const tensor* tensors, const char* const* names, int count, const char* path) {
  return guarded(__func__, [&] {
    const auto targets = tensors_of(tensors, count, "tensors");
    const auto keys = names_of(names, count);
    torch::serialize::InputArchive archive;
    archive.load_from(std::string(require(path, "path")), c10::Device(c10::kCPU));
    const auto loaded = read_named(archive, keys);
    for (int i = 0; i < count; ++i) {
      if (!targets[i].defined() || targets[i].sizes() != loaded[i].sizes()) {
        fail(c10::str(keys[i], " was saved with the shape ", loaded[i].sizes(), ", not ",
                      targets[i].sizes()));
      }
    }
    at::NoGradGuard no_grad;
    for (int i = 0; i < count; ++i) targets[i].copy_(loaded[i]);
  });
}
