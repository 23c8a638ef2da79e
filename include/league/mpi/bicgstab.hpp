// BiCGStab on a matrix whose rows are divided among the ranks.
#pragma once

#include <league/bicgstab.hpp>
#include <league/mpi/detail/solve.hpp>

namespace league::mpi {

// league::bicgstab, for this rank's parts of b and x. Every rank gets the same result. `progress` may be set on some
// ranks alone, and stops all.
template <class T, class Index, class Offset, class B, class X, class Unit = detail::this_unit>
cg_result bicgstab(const spmv_plan<T, Index, Offset>& a, B&& b, X&& x, const bicgstab_options& options = {}) {
  return detail::net::solve_system<detail::bicgstab_method, Unit>("mpi::bicgstab", a, b, x, options);
}

// With a preconditioner, which gets this rank's parts of its vectors. It may call league::mpi itself.
template <class T, class Index, class Offset, class B, class X, class Preconditioner, class Unit = detail::this_unit,
          detail::if_not<Preconditioner, bicgstab_options> = 0>
cg_result bicgstab(const spmv_plan<T, Index, Offset>& a, B&& b, X&& x, Preconditioner&& preconditioner,
                   const bicgstab_options& options = {}) {
  return detail::net::solve_system<detail::bicgstab_method, Unit>("mpi::bicgstab", a, b, x, preconditioner, options);
}

}  // namespace league::mpi
