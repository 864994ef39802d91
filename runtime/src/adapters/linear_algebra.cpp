// The LAPACK-shaped operators that torch.linalg replaced, with their old results in their old order.
#include "adapters.h"

namespace torchart {
namespace {

at::Tensor no_vectors(const at::Tensor& matrix) { return matrix.new_empty({0}); }

// Solves R x = b, or with `adjoint` R^H x = b, for the R on top of a packed QR factorisation.
at::Tensor solve_upper(const at::Tensor& packed, const at::Tensor& b, bool adjoint) {
  const at::Tensor r = packed.narrow(0, 0, packed.size(1)).triu();
  return invoke("linalg_solve_triangular", {adjoint ? r.t().conj() : r, b, !adjoint})[0];
}

}  // namespace

namespace adapters {

Results solve(const Arguments& a) {
  const Results lu = invoke("linalg_lu_factor", {a["A"]});
  return {invoke("linalg_lu_solve", {lu[0], lu[1], a["self"]})[0], lu[0]};
}

// For a real matrix: values as rows of (real, imaginary), and the vectors of a conjugate pair as
// two columns, the real and the imaginary part of the first.
Results eig(const Arguments& a) {
  const at::Tensor self = a.tensor("self");
  if (self.dim() != 2) fail("expected one matrix");
  const Results found = invoke("linalg_eig", {self});
  at::Tensor values = found[0], vectors = found[1];
  if (!self.is_complex()) {
    values = invoke("view_as_real", {values})[0];
    const at::Tensor parts = invoke("view_as_real", {vectors})[0];
    vectors = parts.select(2, 0).where(values.select(1, 1).ge(0), parts.select(2, 1).neg());
  }
  return {values, a.flag("eigenvectors") ? vectors : no_vectors(self)};
}

Results symeig(const Arguments& a) {
  const Results found = invoke("linalg_eigh", {a["self"], a.flag("upper") ? "U" : "L"});
  return {found[0], a.flag("eigenvectors") ? found[1] : no_vectors(found[1])};
}

// As LAPACK's gels: with more rows than columns, the rows below the solution hold the residual.
Results lstsq(const Arguments& a) {
  const at::Tensor matrix = a.tensor("A"), given = a.tensor("self");
  const at::Tensor b = given.dim() == 1 ? given.unsqueeze(1) : given;
  if (matrix.dim() != 2 || b.dim() != 2) fail("expected two matrices");
  const int64_t rows = matrix.size(0), columns = matrix.size(1);
  if (rows >= columns) {
    const Results qr = invoke("geqrf", {matrix});
    const at::Tensor rotated = qr[0].ormqr(qr[1], b, /*left=*/true, /*transpose=*/true);
    const at::Tensor solution = solve_upper(qr[0], rotated.narrow(0, 0, columns), false);
    const std::vector<at::Tensor> parts{solution, rotated.narrow(0, columns, rows - columns)};
    return {invoke("cat", {parts})[0], qr[0]};
  }
  const Results qr = invoke("geqrf", {matrix.t().conj()});
  const std::vector<at::Tensor> parts{solve_upper(qr[0], b, true),
                                      b.new_zeros({columns - rows, b.size(1)})};
  return {qr[0].ormqr(qr[1], invoke("cat", {parts})[0]), qr[0].t().conj()};
}

Results qr(const Arguments& a) {
  return invoke("linalg_qr", {a["self"], a.flag("some") ? "reduced" : "complete"});
}

Results frobenius_norm(const Arguments& a) { return a.tensor("self").norm(2); }

}  // namespace adapters
}  // namespace torchart
