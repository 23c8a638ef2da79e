// Conjugate gradients, for a x = b where a is symmetric or Hermitian, and positive definite.
#pragma once

#include <league/jacobi.hpp>
#include <league/kernels/cg/solver.hpp>
#include <league/kernels/krylov/setup.hpp>
#include <league/spmv.hpp>

namespace league {

// Solves a x = b, starting from the x given. a is a csr_view, a csr_matrix, an spmv_plan, or a host callable
// a(view<const T, 1> x, view<T, 1> y) that has set y = a x when it returns; its views are contiguous and on x's device.
// b and x are float, double or their std::complex, with any stride, and share no element.
//
// Failing to converge is not an error: the result says why it stopped, and x is the last iterate. b = 0 gives x = 0.
template <class A, class B, class X, class Unit = detail::this_unit, detail::if_any_operand<B, X> = 0>
cg_result cg(A&& a, B&& b, X&& x, const cg_options& options = {}) {
  return detail::solve_system<detail::cg_method, Unit>("cg", a, b, x, options);
}

// With a preconditioner: jacobi(diagonal), or a host callable m(r, z), called as a is, that applies a positive definite
// approximation of a's inverse.
template <class A, class B, class X, class Preconditioner, class Unit = detail::this_unit,
          detail::if_not<Preconditioner, cg_options> = 0>
cg_result cg(A&& a, B&& b, X&& x, Preconditioner&& preconditioner, const cg_options& options = {}) {
  return detail::solve_system<detail::cg_method, Unit>("cg", a, b, x, preconditioner, options);
}

}  // namespace league
