// Conjugate gradients on a matrix whose rows are divided among the ranks.
#pragma once

#include <league/cg.hpp>
#include <league/mpi/detail/solve.hpp>

namespace league::mpi {

// league::cg, for this rank's parts of b and x. Every rank gets the same result. `progress` may be set on some ranks
// alone, and stops all.
template <class T, class Index, class Offset, class B, class X, class Unit = detail::this_unit>
cg_result cg(const spmv_plan<T, Index, Offset>& a, B&& b, X&& x, const cg_options& options = {}) {
  return detail::net::solve_system<detail::cg_method, Unit>("mpi::cg", a, b, x, options);
}

// With a preconditioner, which gets this rank's parts of its vectors. It may call league::mpi itself.
template <class T, class Index, class Offset, class B, class X, class Preconditioner, class Unit = detail::this_unit,
          detail::if_not<Preconditioner, cg_options> = 0>
cg_result cg(const spmv_plan<T, Index, Offset>& a, B&& b, X&& x, Preconditioner&& preconditioner,
             const cg_options& options = {}) {
  return detail::net::solve_system<detail::cg_method, Unit>("mpi::cg", a, b, x, preconditioner, options);
}

}  // namespace league::mpi
