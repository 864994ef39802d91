// The files that hold models and tensors.
#pragma once

#include <functional>
#include <ostream>
#include <string>

#include "handles.h"

namespace torchart {

// As torchart_file_kind numbers them.
enum class FileKind { kScript, kPackage, kWeights };

// For a file of any other kind, the error says what it is and what to do.
FileKind kind_of_file(const std::string& path);
void require_kind(const std::string& path, FileKind wanted);

// What torch.save wrote. It fails, and names the class, if that is a whole model.
c10::IValue read_saved(const std::string& path);

// Writes a file whole or, if anything fails, leaves the earlier one as it is.
void write_whole(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace torchart
