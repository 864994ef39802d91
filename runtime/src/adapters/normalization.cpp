// Batch and layer normalization.
#include "adapters.h"
#include "shared.h"

namespace torchart {
namespace {

at::Tensor centered_input(const Arguments& a) {
  const at::Tensor input = a.tensor("input");
  return input.sub(along_channels(a.tensor("mean"), input));
}

// The first two results are sums over each channel, divided by `count`.
Results reduced_gradient(const Arguments& a, int64_t count) {
  const at::Tensor grad = a.tensor("grad_out"), none;
  const at::Tensor sum_dy = sum_per_channel(grad).to(a.tensor("mean").scalar_type());
  const at::Tensor sum_dy_xmu = sum_per_channel(grad.mul(centered_input(a)));
  return {a.flag("input_g") ? sum_dy.div(count) : none,
          a.flag("input_g") ? sum_dy_xmu.div(count) : none,
          a.flag("weight_g") ? sum_dy_xmu.mul(a.tensor("invstd")) : none,
          a.flag("bias_g") ? sum_dy : none};
}

at::Tensor input_gradient(const Arguments& a, const at::Tensor& mean_dy,
                          const at::Tensor& mean_dy_xmu) {
  const at::Tensor input = a.tensor("input"), invstd = a.tensor("invstd");
  const at::Tensor weight = a.tensor("weight");
  const at::Tensor scale = weight.defined() ? invstd.mul(weight) : invstd;
  const at::Tensor slope = mean_dy_xmu.mul(invstd).mul(invstd);
  return a.tensor("grad_out")
      .sub(along_channels(mean_dy, input))
      .sub(centered_input(a).mul(along_channels(slope, input)))
      .mul(along_channels(scale, input))
      .to(input.scalar_type());
}

}  // namespace

at::Tensor along_channels(const at::Tensor& per_channel, const at::Tensor& batch) {
  if (batch.dim() < 2) fail("expected a batch with a channel dimension");
  Ints shape(batch.dim(), 1);
  shape[1] = batch.size(1);
  return per_channel.reshape(shape);
}

at::Tensor sum_per_channel(const at::Tensor& batch) {
  if (batch.dim() < 2) fail("expected a batch with a channel dimension");
  Ints dims{0};
  for (int64_t dim = 2; dim < batch.dim(); ++dim) dims.push_back(dim);
  return batch.sum(c10::IntArrayRef(dims));
}

namespace adapters {

// The gradient in two steps. libtorch has them only for CUDA. 1.4 passed means between them, and
// 1.10 sums.
Results batch_norm_backward_reduce_to_means(const Arguments& a) {
  const at::Tensor grad = a.tensor("grad_out");
  const int64_t channels = grad.dim() < 2 ? 1 : std::max<int64_t>(grad.size(1), 1);
  return reduced_gradient(a, grad.numel() / channels);
}

Results batch_norm_backward_reduce_to_sums(const Arguments& a) { return reduced_gradient(a, 1); }

Results batch_norm_backward_elemt_from_means(const Arguments& a) {
  return input_gradient(a, a.tensor("mean_dy"), a.tensor("mean_dy_xmu"));
}

// Torch.jl still passes means, with counts of zero, which would make every element infinite.
Results batch_norm_backward_elemt_from_sums(const Arguments& a) {
  const at::Tensor count = a.tensor("count").sum().clamp_min(1);
  return input_gradient(a, a.tensor("mean_dy").div(count), a.tensor("mean_dy_xmu").div(count));
}

// The counts have become a tensor.
Results batch_norm_gather_stats_with_counts(const Arguments& a) {
  const at::Tensor means = a.tensor("mean");
  Ints given = a.ints("counts");
  const int64_t groups = given.size();
  const auto counts = view_of(given.data(), {groups, 1}, at::kLong).to(means.options());
  const at::Tensor total = counts.sum();
  const at::Tensor mean = means.mul(counts).sum(0).div(total);
  const at::Tensor within = a.tensor("invstd").pow(-2).sub(a.number("eps"));
  const at::Tensor squares = within.add(means.sub(mean).pow(2)).mul(counts).sum(0);
  const at::Tensor running_mean = a.tensor("running_mean"), running_var = a.tensor("running_var");
  if (running_mean.defined()) running_mean.lerp_(mean, a.number("momentum"));
  if (running_var.defined()) running_var.lerp_(squares.div(total.sub(1)), a.number("momentum"));
  return {mean, squares.div(total).add(a.number("eps")).rsqrt()};
}

// The old form saw the input as M rows of n.
Results native_layer_norm(const Arguments& a) {
  const auto flat = [&](const char* name) {
    return a[name].isNone() ? c10::IValue() : c10::IValue(a.tensor(name).reshape({-1}));
  };
  const at::Tensor input = a.tensor("input");
  const at::Tensor rows = input.reshape({a.integer("M"), a.integer("n")});
  const Results normal = invoke(
      "native_layer_norm", {rows, Ints{rows.size(1)}, flat("weight"), flat("bias"), a["eps"]});
  return {normal[0].view_as(input), normal[1].reshape({-1}), normal[2].reshape({-1})};
}

}  // namespace adapters
}  // namespace torchart
