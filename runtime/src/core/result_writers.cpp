// One writer for each kind of C result.
#include "marshalling.h"

namespace torchart {
namespace writers {

TORCHART_HOT void one_tensor(const Destination& to, const Call& call, size_t index) {
  c10::IValue& value = call.returned[index];
  give(static_cast<tensor*>(to.place), value.isNone() ? at::Tensor() : std::move(value).toTensor());
}

// Every result, each a tensor, into one buffer.
void tensors(const Destination& to, const Call& call, size_t) {
  auto* results = static_cast<tensor*>(to.place);
  if (call.returned.size() == 1) return one_tensor(to, call, 0);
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

void one_scalar(const Destination& to, const Call& call, size_t index) {
  give(static_cast<scalar*>(to.place), call.returned[index].toScalar());
}

template <class Written, class Boxed>
void number(const Destination& to, const Call& call, size_t index) {
  *static_cast<Written*>(to.place) = static_cast<Written>(call.returned[index].to<Boxed>());
}

// The wrapper allocates a list whose length the client cannot know, so none is ever too short.
void tensor_list(const Destination& to, const Call& call, size_t index) {
  const auto values = call.returned[index].toTensorVector();
  auto items = allocate<tensor>(values.size());
  give_all(items.get(), values);
  *static_cast<tensor**>(to.place) = items.release();
  *to.length = values.size();
}

void int_list(const Destination& to, const Call& call, size_t index) {
  const auto values = call.returned[index].toIntVector();
  auto items = allocate<int64_t>(values.size());
  std::copy(values.begin(), values.end(), items.get());
  *static_cast<int64_t**>(to.place) = items.release();
  *to.length = values.size();
}

const std::pair<const char*, ResultWriter> kByKind[] = {
    {"tensor", {false, one_tensor}},
    {"scalar", {false, one_scalar}},
    {"int", {false, number<int64_t, int64_t>}},
    {"double", {false, number<double, double>}},
    {"bool", {false, number<int, bool>}},
    {"dtype", {false, number<int, int64_t>}},
    {"qscheme", {false, number<int, int64_t>}},
    {"tensor_list", {true, tensor_list}},
    {"int_list", {true, int_list}},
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
