// GMRES on a matrix whose rows are divided among the ranks.
#pragma once

#include <league/gmres.hpp>
#include <league/mpi/detail/solve.hpp>

namespace league::mpi {

// league::gmres, for this rank's parts of b and x. Every rank gets the same result. `progress` may be set on some ranks
// alone, and stops all.
template <class T, class Index, class Offset, class B, class X, class Unit = detail::this_unit>
cg_result gmres(const spmv_plan<T, Index, Offset>& a, B&& b, X&& x, const gmres_options& options = {}) {
  return detail::net::solve_system<detail::gmres_method, Unit>("mpi::gmres", a, b, x, options);
}

// With a preconditioner, which gets this rank's parts of its vectors. It may call league::mpi itself.
template <class T, class Index, class Offset, class B, class X, class Preconditioner, class Unit = detail::this_unit,
          detail::if_not<Preconditioner, gmres_options> = 0>
cg_result gmres(const spmv_plan<T, Index, Offset>& a, B&& b, X&& x, Preconditioner&& preconditioner,
                const gmres_options& options = {}) {
  return detail::net::solve_system<detail::gmres_method, Unit>("mpi::gmres", a, b, x, preconditioner, options);
}

}  // namespace league::mpi
