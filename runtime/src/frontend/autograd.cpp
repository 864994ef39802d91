#include <torch/csrc/autograd/autograd.h>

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
