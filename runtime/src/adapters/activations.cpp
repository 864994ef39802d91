// Activation gradients that were dropped, or gained or lost a parameter.
#include "adapters.h"

namespace torchart {
namespace {

Results softmax_gradient(const char* target, const Arguments& a) {
  return invoke(target, {a["grad_output"], a["output"], a["dim"], a.tensor("self").scalar_type()});
}

}  // namespace

namespace adapters {

Results leaky_relu_backward(const Arguments& a) {
  return invoke("leaky_relu_backward",
                {a["grad_output"], a["self"], a["negative_slope"], /*self_is_result=*/false});
}

Results rrelu_with_noise_backward(const Arguments& a) {
  return invoke("rrelu_with_noise_backward", {a["grad_output"], a["self"], a["noise"], a["lower"],
                                              a["upper"], a["training"], /*self_is_result=*/false});
}

Results elu_backward(const Arguments& a) {
  return invoke("elu_backward", {a["grad_output"], a["alpha"], a["scale"], a["input_scale"],
                                 /*is_result=*/true, a["output"]});
}

Results softplus_backward(const Arguments& a) {
  return invoke("softplus_backward", {a["grad_output"], a["self"], a["beta"], a["threshold"]});
}

Results prelu_backward(const Arguments& a) {
  const at::Tensor grad = a.tensor("grad_output"), self = a.tensor("self");
  const at::Tensor weight = a.tensor("weight"), is_positive = self.gt(0);
  const bool is_shared = weight.numel() == 1;
  const at::Tensor slope = is_shared ? weight.reshape(Ints{}) : along_channels(weight, self);
  const at::Tensor by_weight = grad.mul(self).masked_fill(is_positive, 0);
  return {grad.where(is_positive, grad.mul(slope)),
          (is_shared ? by_weight.sum() : sum_per_channel(by_weight)).view_as(weight)};
}

Results softmax_backward_data(const Arguments& a) {
  return softmax_gradient("_softmax_backward_data", a);
}

Results log_softmax_backward_data(const Arguments& a) {
  return softmax_gradient("_log_softmax_backward_data", a);
}

Results fake_quantize_per_tensor_affine_backward(const Arguments& a) {
  const Results forward =
      invoke("fake_quantize_per_tensor_affine_cachemask",
             {a["self"], a["scale"], a["zero_point"], a["quant_min"], a["quant_max"]});
  return a.tensor("grad").mul(forward[1]);
}

// Zero points were 64-bit.
Results fake_quantize_per_channel_affine_backward(const Arguments& a) {
  const Results forward = invoke("fake_quantize_per_channel_affine_cachemask",
                                 {a["self"], a["scale"], a.tensor("zero_point").to(at::kInt),
                                  a["axis"], a["quant_min"], a["quant_max"]});
  return a.tensor("grad").mul(forward[1]);
}

}  // namespace adapters
}  // namespace torchart
