// Conjugate gradients, for a x = b where a is symmetric or Hermitian, and positive definite.
#pragma once

#include <league/kernels/cg/setup.hpp>
#include <league/spmv.hpp>

namespace league {

// The preconditioner that divides by a given diagonal, which it borrows, or owns if it is a temporary.
template <class Diagonal, detail::if_any_operand<Diagonal> = 0>
jacobi_preconditioner<detail::value_of<Diagonal>> jacobi(Diagonal&& diagonal) {
  static_assert(detail::rank_of<Diagonal> == 1, "league: jacobi's diagonal has rank 1");
  return {detail::stored_view(diagonal), detail::owner_of<Diagonal>(diagonal)};
}

// Solves a x = b, starting from the x given. a is a csr_view, a csr_matrix, an spmv_plan, or a host callable
// a(view<const T, 1> x, view<T, 1> y) that has set y = a x when it returns; its views are contiguous and on x's device.
// b and x are float, double or their std::complex, with any stride, and share no element.
//
// Failing to converge is not an error: the result says why it stopped, and x is the last iterate. b = 0 gives x = 0.
template <class A, class B, class X, class Unit = detail::this_unit, detail::if_any_operand<B, X> = 0>
cg_result cg(A&& a, B&& b, X&& x, const cg_options& options = {}) {
  if (!options.jacobi) return detail::run_cg<Unit>(a, b, x, detail::no_preconditioner{}, options);
  if constexpr (detail::is_stored_matrix<detail::plain_t<A>>) {
    return detail::run_cg<Unit>(a, b, x, detail::own_diagonal{}, options);
  } else {
    detail::fail("cg: options.jacobi needs a matrix, but a is a callable; use cg(a, b, x, jacobi(diagonal), options)");
  }
}

// With a preconditioner: jacobi(diagonal), or a host callable m(r, z), called as a is, that applies a positive definite
// approximation of a's inverse.
template <class A, class B, class X, class Preconditioner, class Unit = detail::this_unit,
          detail::if_not<Preconditioner, cg_options> = 0>
cg_result cg(A&& a, B&& b, X&& x, Preconditioner&& preconditioner, const cg_options& options = {}) {
  if (options.jacobi) detail::fail("cg: options.jacobi is set, but another preconditioner is given");
  return detail::run_cg<Unit>(a, b, x, preconditioner, options);
}

}  // namespace league
