// One writer for each kind of C result.
#include "marshalling.h"

namespace torchart {
namespace writers {

// Every result, each a tensor, into one buffer.
void tensors(const Destination& to, const Call& call, size_t) {
  auto* results = static_cast<tensor*>(to.place);
  if (call.returned.size() == 1) return give(results, tensor_of(call.returned[0]));
  std::vector<at::Tensor> values;
  for (const auto& value : call.returned) values.push_back(tensor_of(value));
  give_all(results, values);
}

void list(const Destination& to, const Call& call, size_t index) {
  auto* results = static_cast<tensor*>(to.place);
  const auto values = call.returned[index].toTensorVector();
  give_all(results, values);
  results[values.size()] = nullptr;
}

// Torch.jl's buffer has exactly `chunks` slots, so a full one has no room for the null.
void chunks(const Destination& to, const Call& call, size_t index) {
  auto* results = static_cast<tensor*>(to.place);
  const auto values = call.returned[index].toTensorVector();
  give_all(results, values);
  if (static_cast<int64_t>(values.size()) < call.chunks) results[values.size()] = nullptr;
}

const std::pair<const char*, ResultWriter> kByKind[] = {
    {"tensors", {false, tensors}},
    {"list", {false, list}},
    {"chunks", {false, chunks}},
};

}  // namespace writers

const ResultWriter& result_writer(const std::string& kind) {
  for (const auto& entry : writers::kByKind) {
    if (kind == entry.first) return entry.second;
  }
  fail("unknown result kind " + kind);
}

}  // namespace torchart
