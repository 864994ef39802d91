// Symbols that stand for methods of the C++ tensor class, which have no schema, and
// operators that have lost their out form.
#include "adapters.h"

namespace torchart {
namespace adapters {

Results grad(const Arguments& a) { return a.tensor("self").grad(); }

Results set_requires_grad(const Arguments& a) {
  const at::Tensor self = a.tensor("self");
  if (!self.defined()) fail("self is an undefined tensor");
  self.set_requires_grad(a.flag("r"));
  return self;
}

Results to_type(const Arguments& a) {
  return a.tensor("self").toType(a["scalar_type"].toScalarType());
}

Results conjugate(const Arguments& a) { return a.tensor("self").conj(); }

Results real_part(const Arguments& a) {
  const at::Tensor self = a.tensor("self");
  return self.is_complex() ? invoke("real", {self}) : self;
}

Results imaginary_part(const Arguments& a) {
  const at::Tensor self = a.tensor("self");
  return self.is_complex() ? invoke("imag", {self}) : invoke("zeros_like", {self});
}

}  // namespace adapters
}  // namespace torchart
