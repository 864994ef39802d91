// Each backend's convolutions and their gradients, served by the general ones. So they work on
// every device.
#include <torch/csrc/autograd/autograd.h>

#include "adapters.h"

namespace torchart {
namespace {

// Stands in for an operand of which the gradient needs only the shape.
at::Tensor shaped_like(const at::Tensor& model, const Ints& shape) {
  return model.new_zeros({1}).expand(shape);
}

// Some backends had no stride, dilation or output padding.
Ints setting(const Arguments& a, const char* name, int64_t usual) {
  return a.has(name) ? a.ints(name) : Ints(a.ints("padding").size(), usual);
}

int64_t groups_of(const Arguments& a) { return a.has("groups") ? a.integer("groups") : 1; }

Results convolve(const Arguments& a, const char* input, bool transposed) {
  return invoke("convolution",
                {a[input], a["weight"], a.has("bias") ? a["bias"] : c10::IValue(), a["stride"],
                 a["padding"], a["dilation"], transposed, setting(a, "output_padding", 0),
                 groups_of(a)});
}

enum Operand { kInput, kWeight };

at::Tensor gradient(const Arguments& a, Operand wanted, const at::Tensor& grad_output,
                    const at::Tensor& input, const at::Tensor& weight, int64_t groups) {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR < 111
  // There is no general gradient operator yet, so autograd has to find the backend's.
  at::AutoGradMode recording(true);
  const std::vector<at::Tensor> operands{input.detach(), weight.detach()};
  operands[wanted].set_requires_grad(true);
  const at::Tensor output =
      invoke("convolution", {operands[kInput], operands[kWeight], c10::IValue(),
                             setting(a, "stride", 1), a["padding"], setting(a, "dilation", 1),
                             false, setting(a, "output_padding", 0), groups})[0];
  return torch::autograd::grad({output}, {operands[wanted]}, {grad_output})[0];
#else
  const c10::List<bool> mask({wanted == kInput, wanted == kWeight, false});
  return invoke("convolution_backward",
                {grad_output, input, weight, c10::IValue(), setting(a, "stride", 1), a["padding"],
                 setting(a, "dilation", 1), false, setting(a, "output_padding", 0), groups,
                 mask})[wanted];
#endif
}

Results all_gradients(const Arguments& a, int64_t groups) {
  const at::Tensor grad = a.tensor("grad_output"), self = a.tensor("self");
  Results results{gradient(a, kInput, grad, self, a.tensor("weight"), groups),
                  gradient(a, kWeight, grad, self, a.tensor("weight"), groups)};
  if (a.has("grad_bias")) results.tensors.push_back(sum_per_channel(grad));
  return results;
}

}  // namespace

namespace adapters {

Results convolution(const Arguments& a) { return convolve(a, "self", false); }

Results convolution_transpose(const Arguments& a) { return convolve(a, "self", true); }

Results convolution_nogroup(const Arguments& a) {
  return convolve(a, "input", a.flag("transposed"));
}

Results convolution_backward_input(const Arguments& a) {
  const at::Tensor grad = a.tensor("grad_output");
  const at::Tensor input = a.has("input") ? a.tensor("input") : shaped_like(grad, a.ints("self_size"));
  return gradient(a, kInput, grad, input, a.tensor("weight"), groups_of(a));
}

Results convolution_backward_weight(const Arguments& a) {
  const at::Tensor grad = a.tensor("grad_output");
  const bool is_nnpack = a.has("weightsize");
  const at::Tensor weight = shaped_like(grad, a.ints(is_nnpack ? "weightsize" : "weight_size"));
  return gradient(a, kWeight, grad, a.tensor(is_nnpack ? "input" : "self"), weight, groups_of(a));
}

Results convolution_backward_bias(const Arguments& a) {
  return sum_per_channel(a.tensor("grad_output"));
}

Results convolution_backward_weight_and_bias(const Arguments& a) {
  return {convolution_backward_weight(a)[0],
          a.flag("bias_defined") ? convolution_backward_bias(a)[0] : at::Tensor()};
}

// A transposed convolution is a plain one's gradient, with input and output trading places.
Results convolution_transpose_backward_input(const Arguments& a) {
  return convolve(a, "grad_output", false);
}

Results convolution_transpose_backward_weight(const Arguments& a) {
  const at::Tensor self = a.tensor("self"), weight = shaped_like(self, a.ints("weight_size"));
  return gradient(a, kWeight, self, a.tensor("grad_output"), weight, groups_of(a));
}

Results convolution_backward(const Arguments& a) { return all_gradients(a, 1); }

Results depthwise_convolution_backward(const Arguments& a) {
  return all_gradients(a, a.tensor("self").size(1));
}

}  // namespace adapters
}  // namespace torchart
