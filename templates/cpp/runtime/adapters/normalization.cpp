// Batch normalization's gradient in two steps. libtorch has them only for CUDA, and now passes
// sums between them where 1.4 passed means.
#include "adapters.h"

namespace torchart {
namespace {

at::Tensor along_channels(const at::Tensor& per_channel, const at::Tensor& input) {
  std::vector<int64_t> shape(input.dim(), 1);
  shape.at(1) = input.size(1);
  return per_channel.reshape(shape);
}

at::Tensor centered_input(const Arguments& a) {
  const at::Tensor input = a.tensor("input");
  return input.sub(along_channels(a.tensor("mean"), input));
}

}  // namespace

at::Tensor sum_per_channel(const at::Tensor& batch) {
  if (batch.dim() < 2) fail("expected a batch with a channel dimension");
  std::vector<int64_t> dims{0};
  for (int64_t dim = 2; dim < batch.dim(); ++dim) dims.push_back(dim);
  return batch.sum(c10::IntArrayRef(dims));
}

namespace adapters {

Results batch_norm_backward_reduce_to_means(const Arguments& a) {
  const at::Tensor grad = a.tensor("grad_out"), none;
  const at::Tensor sum_dy = sum_per_channel(grad).to(a.tensor("mean").scalar_type());
  const at::Tensor sum_dy_xmu = sum_per_channel(grad.mul(centered_input(a)));
  const int64_t count = grad.numel() / std::max<int64_t>(grad.size(1), 1);
  return {a.flag("input_g") ? sum_dy.div(count) : none,
          a.flag("input_g") ? sum_dy_xmu.div(count) : none,
          a.flag("weight_g") ? sum_dy_xmu.mul(a.tensor("invstd")) : none,
          a.flag("bias_g") ? sum_dy : none};
}

Results batch_norm_backward_elemt_from_means(const Arguments& a) {
  const at::Tensor input = a.tensor("input"), invstd = a.tensor("invstd");
  if (input.dim() < 2) fail("expected a batch with a channel dimension");
  const at::Tensor weight = a.tensor("weight");
  const at::Tensor scale = weight.defined() ? invstd.mul(weight) : invstd;
  const at::Tensor slope = a.tensor("mean_dy_xmu").mul(invstd).mul(invstd);
  return a.tensor("grad_out")
      .sub(along_channels(a.tensor("mean_dy"), input))
      .sub(centered_input(a).mul(along_channels(slope, input)))
      .mul(along_channels(scale, input))
      .to(input.scalar_type());
}

}  // namespace adapters
}  // namespace torchart
