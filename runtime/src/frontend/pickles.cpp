// Values as bytes, for a client that has to serialize a handle.
#include <torch/csrc/jit/serialization/pickle.h>

#include "shared.h"

using namespace torchart;

int torchart_value_pickle(tensor* result, ivalue self) {
  return guarded(__func__, [&] {
    const std::vector<char> bytes = torch::jit::pickle_save(value_of(self, "self"));
    give(result, view_of(bytes.data(), {static_cast<int64_t>(bytes.size())}, at::kByte).clone());
  });
}

int torchart_value_unpickle(ivalue* result, tensor bytes) {
  return guarded(__func__, [&] {
    const at::Tensor dense = value_of(bytes, "bytes").cpu().contiguous();
    const uint8_t* start = dense.data_ptr<uint8_t>();
    give(result, torch::jit::pickle_load(std::vector<char>(start, start + dense.numel())));
  });
}
