// Fourier transforms from before complex tensors: a last dimension of two holds the two parts.
#include "adapters.h"

namespace torchart {
namespace {

at::Tensor as_complex(const at::Tensor& pairs) {
  return invoke("view_as_complex", {pairs.clone(at::MemoryFormat::Contiguous)})[0];
}

Results as_pairs(const at::Tensor& numbers) {
  return invoke("view_as_real", {numbers.resolve_conj()});
}

at::Tensor transform(const char* target, const Arguments& a, const at::Tensor& signal,
                     const c10::IValue& sizes = c10::IValue()) {
  const int64_t rank = a.integer("signal_ndim");
  if (rank < 1 || rank > signal.dim()) fail("signal_ndim does not fit the tensor");
  Ints dims;
  for (int64_t dim = -rank; dim < 0; ++dim) dims.push_back(dim);
  return invoke(target, {signal, sizes, dims, a.flag("normalized") ? "ortho" : "backward"})[0];
}

}  // namespace

namespace adapters {

Results fft(const Arguments& a) {
  return as_pairs(transform("fft_fftn", a, as_complex(a.tensor("self"))));
}

Results ifft(const Arguments& a) {
  return as_pairs(transform("fft_ifftn", a, as_complex(a.tensor("self"))));
}

Results rfft(const Arguments& a) {
  return as_pairs(transform(a.flag("onesided") ? "fft_rfftn" : "fft_fftn", a, a.tensor("self")));
}

Results irfft(const Arguments& a) {
  const at::Tensor spectrum = as_complex(a.tensor("self"));
  if (!a.flag("onesided")) return invoke("real", {transform("fft_ifftn", a, spectrum)});
  const bool has_sizes = !a.ints("signal_sizes").empty();
  return transform("fft_irfftn", a, spectrum, has_sizes ? a["signal_sizes"] : c10::IValue());
}

Results stft(const Arguments& a) {
  return as_pairs(invoke("stft", {a["self"], a["n_fft"], a["hop_length"], a["win_length"],
                                  a["window"], a["normalized"], a["onesided"],
                                  /*return_complex=*/true})[0]);
}

Results istft(const Arguments& a) {
  const at::Tensor self = a.tensor("self");
  return invoke("istft", {self.is_complex() ? self : as_complex(self), a["n_fft"], a["hop_length"],
                          a["win_length"], a["window"], a["center"], a["normalized"],
                          a["onesided"], a["length"], a["return_complex"]});
}

}  // namespace adapters
}  // namespace torchart
