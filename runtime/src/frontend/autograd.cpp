#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>

#include <unordered_set>

#include "handles.h"

using namespace torchart;

int at_no_grad(int enabled) {
  return guarded(__func__, [&] { at::GradMode::set_enabled(enabled != 0); });
}

int torchart_tensor_set_grad(tensor self, tensor gradient) {
  return guarded(__func__, [&] {
    const at::Tensor& value = value_of(self, "self");
    if (gradient != nullptr && (gradient->value.sizes() != value.sizes() || gradient->value.dtype() != value.dtype() ||
                                gradient->value.device() != value.device())) {
      fail("a gradient needs its tensor's shape, dtype and device");
    }
    value.mutable_grad() = gradient == nullptr ? at::Tensor() : gradient->value;
  });
}

int at_backward(tensor self, int keep_graph, int create_graph) {
  return guarded(__func__, [&] {
    value_of(self, "self").backward({}, keep_graph != 0, create_graph != 0);
  });
}

int at_run_backward(const tensor* roots, int root_count, const tensor* inputs, int input_count,
                    tensor* results, int keep_graph, int create_graph) {
  return guarded(__func__, [&] {
    const auto outputs = tensors_of(roots, root_count, "roots");
    const auto variables = tensors_of(inputs, input_count, "inputs");
    checked_length(results, input_count, "results");
    // With no inputs the engine would accumulate into every leaf instead.
    if (variables.empty()) return;
    std::vector<at::Tensor> seeds;
    for (const auto& root : outputs) seeds.push_back(root.new_empty(root.sizes()).fill_(1));
    give_all(results, torch::autograd::grad(outputs, variables, seeds, keep_graph != 0,
                                            create_graph != 0, /*allow_unused=*/true));
  });
}

int torchart_gradients(const tensor* roots, int root_count, const tensor* seeds, int seed_count,
                       const tensor* inputs, int input_count, tensor* results, int create_graph) {
  return guarded(__func__, [&] {
    const auto outputs = tensors_of(roots, root_count, "roots");
    const auto weights = tensors_of(seeds, seed_count, "seeds");
    const auto variables = tensors_of(inputs, input_count, "inputs");
    checked_length(results, input_count, "results");
    if (weights.size() != outputs.size()) fail("each root needs one seed");
    if (variables.empty()) return;
    give_all(results, torch::autograd::grad(outputs, variables, weights, /*retain_graph=*/true,
                                            create_graph != 0, /*allow_unused=*/true));
  });
}

int torchart_reaches_others(int* result, const tensor* roots, int root_count, const tensor* inputs,
                            int input_count) {
  return guarded(__func__, [&] {
    // A leaf's node lives only as long as an edge does.
    std::vector<torch::autograd::Edge> edges;
    std::unordered_set<const torch::autograd::Node*> seen{nullptr};
    std::vector<const torch::autograd::Node*> waiting;
    for (const auto& input : tensors_of(inputs, input_count, "inputs")) {
      edges.push_back(torch::autograd::impl::gradient_edge(input));
      seen.insert(edges.back().function.get());
    }
    for (const auto& root : tensors_of(roots, root_count, "roots")) {
      edges.push_back(torch::autograd::impl::gradient_edge(root));
      waiting.push_back(edges.back().function.get());
    }
    *require(result, "result") = 0;
    while (!waiting.empty() && *result == 0) {
      const auto* node = waiting.back();
      waiting.pop_back();
      if (!seen.insert(node).second) continue;
      *result = static_cast<int>(node->next_edges().empty());
      for (const auto& edge : node->next_edges()) waiting.push_back(edge.function.get());
    }
  });
}
