// Loss gradients that were dropped, or gained a parameter.
#include <ATen/core/Reduction.h>

#include "adapters.h"

namespace torchart {
namespace {

at::Tensor loss_gradient(const Arguments& a, const at::Tensor& slope) {
  const at::Tensor gradient = slope.mul(a.tensor("grad_output"));
  const bool is_mean = a.integer("reduction") == at::Reduction::Mean;
  return is_mean ? gradient.div(a.tensor("self").numel()) : gradient;
}

}  // namespace

namespace adapters {

Results l1_loss(const Arguments& a) {
  return invoke("l1_loss", {a["self"], a["target"], a["reduction"]});
}

Results l1_loss_backward(const Arguments& a) {
  return loss_gradient(a, a.tensor("self").sub(a.tensor("target")).sgn());
}

Results smooth_l1_loss_backward(const Arguments& a) {
  return invoke("smooth_l1_loss_backward",
                {a["grad_output"], a["self"], a["target"], a["reduction"], /*beta=*/1.0});
}

Results kl_div_backward(const Arguments& a) {
  const at::Tensor target = a.tensor("target").expand_as(a.tensor("self"));
  const bool is_log = a.has("log_target") && a.flag("log_target");
  return loss_gradient(a, (is_log ? target.exp() : target.clamp_min(0)).neg());
}

Results binary_cross_entropy_with_logits_backward(const Arguments& a) {
  const at::Tensor target = a.tensor("target"), weight = a.tensor("weight");
  const at::Tensor pos_weight = a.tensor("pos_weight");
  const at::Tensor positive = pos_weight.defined() ? target.mul(pos_weight) : target;
  const at::Tensor slope = positive.add(1).sub(target).mul(a.tensor("self").sigmoid()).sub(positive);
  return loss_gradient(a, weight.defined() ? slope.mul(weight) : slope);
}

}  // namespace adapters
}  // namespace torchart
