// The type behind a TorchScript module's handle.
#pragma once

#include <torch/csrc/jit/serialization/import.h>

struct torchart_module {
  torch::jit::Module value;
  torch::jit::ExtraFilesMap extra_files = {};
};
