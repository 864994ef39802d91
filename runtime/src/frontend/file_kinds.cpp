// Telling what a file is, as libtorch calls any that it cannot read corrupt.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "archives.h"
#include "files.h"

using namespace torchart;

namespace {

FileKind kind_of_zip(const std::string& path) {
  const Archive archive(path);
  const auto has = [&](const std::string& start) {
    const auto& members = archive.members();
    return std::any_of(members.begin(), members.end(), [&](const auto& each) { return each.name.rfind(start, 0) == 0; });
  };
  if (has("constants.pkl")) return FileKind::kScript;
  if (has("data.pkl")) return FileKind::kWeights;
  if (has("data/aotinductor/") || has("aotinductor/")) return FileKind::kPackage;
  if (has("models/") || has("serialized_exported_program.json")) return FileKind::kExported;
  fail(path + " is a zip, but holds neither a PyTorch model nor its weights.");
}

FileKind kind_of_other_file(const std::string& path, const std::string& start) {
  if (start.empty()) fail(path + " is empty.");
  if (start.size() > 9 && start.compare(5, 4, std::string("\0\0\0{", 4)) == 0) return FileKind::kSafetensors;
  if (start.rfind("PK", 0) == 0) return kind_of_zip(path);
  if (start[0] == '\x80') return FileKind::kPickles;
  if (start.size() == 262 && start.compare(257, 5, "ustar") == 0) {
    fail(path + " is a tar file. If it is from the first releases of PyTorch, load it in Python with weights_only=False, and save it again. Otherwise unpack it.");
  }
  // An editor may have put a byte order mark in front.
  const size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (first != std::string::npos && start[first] == '{') return FileKind::kIndex;
  if (start.rfind("\xFF\xFE{", 0) == 0) fail(path + " is JSON in UTF-16. Save it as UTF-8.");
  if (start.rfind("version https://git-lfs", 0) == 0) {
    fail(path + " only points to a file in Git LFS. Get that with `git lfs pull`.");
  }
  fail(path + " is not a file of PyTorch's. Make one with torch.export.save or torch.save.");
}

}  // namespace

FileKind torchart::kind_of_file(const std::string& path) {
  auto file = open_to_read(path);
  if (file) file.peek();
  if (!file) fail("cannot read " + path + ": " + std::strerror(errno));
  file.clear();
  std::string start(262, '\0');
  start.resize(file.read(&start[0], start.size()).gcount());
  return kind_of_other_file(path, start);
}

void torchart::require_kind(const std::string& path, FileKind wanted) {
  const FileKind kind = kind_of_file(path);
  if (kind == wanted) return Archive(path).verify();
  if (kind == FileKind::kScript) fail(path + " is a TorchScript model. Use load_model, and then parameters.");
  if (kind == FileKind::kPackage) fail(path + " is an AOTInductor package. Use load_model.");
  if (kind == FileKind::kExported) fail(path + " is a torch.export archive. Use load_model.");
  if (kind == FileKind::kSafetensors) fail(path + " is a safetensors file, and has no code. Use load_weights.");
  if (kind == FileKind::kIndex) fail(path + " is JSON. If it lists the shards of weights, use load_weights.");
  if (kind == FileKind::kPickles) fail(path + " is a plain pickle, as torch.save wrote before PyTorch 1.6. Use load_weights.");
  fail(path + " is from torch.save, and has no code, even if it holds a whole model. Read its values "
              "with load_weights, or save the model in Python with torch.export.save.");
}

int torchart_file_kind(int* result, const char* path) {
  return guarded(__func__, [&] { output(result) = static_cast<int>(kind_of_file(require(path, "path"))); });
}
