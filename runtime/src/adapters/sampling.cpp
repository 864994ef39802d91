// Gradients of the operators that move values about.
#include "adapters.h"

namespace torchart {
namespace {

Results grid_sampler_gradient(const char* target, const Arguments& a) {
  return invoke(target, {a["grad_output"], a["input"], a["grid"], a["interpolation_mode"],
                         a["padding_mode"], a["align_corners"], c10::List<bool>({true, true})});
}

}  // namespace

namespace adapters {

Results grid_sampler_2d_backward(const Arguments& a) {
  return grid_sampler_gradient("grid_sampler_2d_backward", a);
}

Results grid_sampler_3d_backward(const Arguments& a) {
  return grid_sampler_gradient("grid_sampler_3d_backward", a);
}

Results max_unpool_backward(const Arguments& a) {
  const int64_t first_pooled = -static_cast<int64_t>(a.ints("output_size").size());
  const at::Tensor places = a.tensor("indices").flatten(first_pooled);
  return a.tensor("grad_output").flatten(first_pooled).gather(-1, places).view_as(a.tensor("self"));
}

Results diag_backward(const Arguments& a) {
  const at::Tensor grad = a.tensor("grad");
  if (a.ints("input_sizes").size() == 1) return grad.diag(a.integer("diagonal"));
  const at::Tensor matrix = grad.new_zeros(a.ints("input_sizes"));
  matrix.diagonal(a.integer("diagonal")).copy_(grad);
  return matrix;
}

}  // namespace adapters
}  // namespace torchart
