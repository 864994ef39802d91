// The per-backend convolution gradients, served by the general one. So they work on the CPU too.
#include "adapters.h"

namespace torchart {
namespace {

using Ints = std::vector<int64_t>;

// Stands in for an operand of which the gradient needs only the shape.
at::Tensor shaped_like(const at::Tensor& model, const Ints& shape) {
  return model.new_zeros({1}).expand(shape);
}

enum Gradient { kInput, kWeight, kBias };

at::Tensor convolution_gradient(const Arguments& a, Gradient wanted, const at::Tensor& input,
                                const at::Tensor& weight) {
  const Ints output_padding(a.ints("stride").size(), 0);
  const c10::List<bool> mask({wanted == kInput, wanted == kWeight, false});
  return invoke("convolution_backward",
                {a["grad_output"], input, weight, c10::IValue(), a["stride"], a["padding"],
                 a["dilation"], false, output_padding, a["groups"], mask})[wanted];
}

}  // namespace

namespace adapters {

Results convolution_backward_input(const Arguments& a) {
  const at::Tensor input = shaped_like(a.tensor("grad_output"), a.ints("self_size"));
  return convolution_gradient(a, kInput, input, a.tensor("weight"));
}

Results convolution_backward_weight(const Arguments& a) {
  const at::Tensor weight = shaped_like(a.tensor("grad_output"), a.ints("weight_size"));
  return convolution_gradient(a, kWeight, a.tensor("self"), weight);
}

Results convolution_backward_bias(const Arguments& a) {
  return sum_per_channel(a.tensor("grad_output"));
}

}  // namespace adapters
}  // namespace torchart
