// The files that hold models and tensors.
#pragma once

#include <fstream>
#include <functional>
#include <ostream>
#include <string>

#include "handles.h"

namespace torchart {

// As torchart_file_kind numbers them.
enum class FileKind { kScript, kPackage, kWeights, kExported, kSafetensors, kPickles, kIndex };

// A path is UTF-8 everywhere, which Windows takes only once it is converted.
#if defined(_WIN32)
std::wstring native_path(const std::string& path);
#else
inline const std::string& native_path(const std::string& path) { return path; }
#endif

inline std::ifstream open_to_read(const std::string& path) {
  return std::ifstream(native_path(path).c_str(), std::ios::binary);
}

// For a file of any other kind, the error says what it is and what to do.
FileKind kind_of_file(const std::string& path);
// It also fails if a checksum shows damage.
void require_kind(const std::string& path, FileKind wanted);

// Writes a file whole or, if anything fails, leaves the earlier one as it is.
void write_whole(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace torchart
