// Telling what a file is, as libtorch calls any that it cannot read corrupt.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "files.h"

using namespace torchart;

namespace {

// A zip's list of names is at its end, and PyTorch's are far shorter than this.
constexpr std::streamoff kLongestList = 1 << 24;

std::string read_part(std::ifstream& file, std::streamoff start, std::streamoff size) {
  std::string bytes(size, '\0');
  file.seekg(start).read(&bytes[0], size);
  return bytes;
}

// One name per line. It is empty if the zip has lost its end.
std::string names_in_zip(std::ifstream& file, std::streamoff size) {
  const std::streamoff length = std::min(size, kLongestList);
  const std::string tail = read_part(file, size - length, length);
  const size_t end = tail.rfind("PK\5\6"), header = 46;
  std::string names;
  if (end == std::string::npos) return names;
  for (size_t at = 0; (at = tail.find("PK\1\2", at)) < end && at + header < end; at += 4) {
    const size_t name_size = uint8_t(tail[at + 28]) + 256 * uint8_t(tail[at + 29]);
    names += tail.substr(at + header, name_size) + "\n";
  }
  return names;
}

FileKind kind_of_zip(const std::string& path, const std::string& names) {
  const auto has = [&](const char* part) { return names.find(part) != std::string::npos; };
  if (names.empty()) fail(path + " is damaged: it is a zip that has lost its end. Get a whole copy.");
  if (has("aotinductor/")) return FileKind::kPackage;
  if (has("models/model.json") || has("serialized_exported_program.json")) {
    fail(path + " is an uncompiled torch.export archive, which only Python can run. Compile it "
                "there with torch._inductor.aoti_compile_and_package.");
  }
  if (has("/constants.pkl\n")) return FileKind::kScript;
  if (has("/data.pkl\n")) return FileKind::kWeights;
  fail(path + " is a zip, but holds neither a PyTorch model nor its weights.");
}

[[noreturn]] void refuse_other_file(const std::string& path, const std::string& start) {
  if (start.empty()) fail(path + " is empty.");
  if (start.size() > 9 && start.compare(5, 4, std::string("\0\0\0{", 4)) == 0) {
    fail(path + " is a safetensors file, which libtorch has no reader for. In Python, convert it "
                "with torch.save(safetensors.torch.load_file(path), new_path).");
  }
  if (start[0] == '\x80') {
    fail(path + " is a plain pickle, as torch.save wrote before PyTorch 1.6. In Python, load it "
                "and save it again with torch.save.");
  }
  if (start.rfind("version https://git-lfs", 0) == 0) {
    fail(path + " only points to a file in Git LFS. Get that with `git lfs pull`.");
  }
  fail(path + " is not a file of PyTorch's. Make one with torch.jit.save, "
              "torch._inductor.aoti_compile_and_package or torch.save.");
}

}  // namespace

FileKind torchart::kind_of_file(const std::string& path) {
  auto file = open_to_read(path);
  if (file) file.peek();
  if (!file) fail("cannot read " + path + ": " + std::strerror(errno));
  file.clear();
  const std::streamoff size = file.seekg(0, std::ios::end).tellg();
  const std::string start = read_part(file, 0, std::min<std::streamoff>(std::max<std::streamoff>(size, 0), 32));
  if (start.rfind("PK", 0) != 0) refuse_other_file(path, start);
  return kind_of_zip(path, names_in_zip(file, size));
}

void torchart::require_kind(const std::string& path, FileKind wanted) {
  const FileKind kind = kind_of_file(path);
  if (kind == wanted) return;
  if (kind == FileKind::kScript) fail(path + " is a TorchScript model. Use load_model, and then parameters.");
  if (kind == FileKind::kPackage) fail(path + " is an AOTInductor package. Use load_model.");
  read_saved(path);
  fail(path + " holds values from torch.save, such as a state_dict, and no code. Read it with "
              "load_weights, or save the model in Python with torch.jit.save.");
}

int torchart_file_kind(int* result, const char* path) {
  return guarded(__func__, [&] { output(result) = static_cast<int>(kind_of_file(require(path, "path"))); });
}
