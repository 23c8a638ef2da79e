// BiCGStab, for a x = b where a is any square matrix.
#pragma once

#include <league/jacobi.hpp>
#include <league/kernels/bicgstab/solver.hpp>
#include <league/kernels/krylov/setup.hpp>
#include <league/spmv.hpp>

namespace league {

// Solves a x = b, starting from the x given. The arguments and the result are cg's, but a need not be symmetric or
// definite. An iteration is two products. It keeps fewer vectors than gmres, but its residual may rise.
template <class A, class B, class X, class Unit = detail::this_unit, detail::if_any_operand<B, X> = 0>
cg_result bicgstab(A&& a, B&& b, X&& x, const bicgstab_options& options = {}) {
  return detail::solve_system<detail::bicgstab_method, Unit>("bicgstab", a, b, x, options);
}

// With jacobi(diagonal), or a host callable m(r, z) that applies a fixed, linear approximation of a's inverse. It is
// applied on the right, so the residual that the method watches is that of a x = b.
template <class A, class B, class X, class Preconditioner, class Unit = detail::this_unit,
          detail::if_not<Preconditioner, bicgstab_options> = 0>
cg_result bicgstab(A&& a, B&& b, X&& x, Preconditioner&& preconditioner, const bicgstab_options& options = {}) {
  return detail::solve_system<detail::bicgstab_method, Unit>("bicgstab", a, b, x, preconditioner, options);
}

}  // namespace league
