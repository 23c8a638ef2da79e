// The Jacobi preconditioner, for every iterative solver.
#pragma once

#include <league/core/adapt.hpp>
#include <league/core/owning.hpp>
#include <league/kernels/krylov/options.hpp>

namespace league {

// The preconditioner that divides by a given diagonal, which it borrows, or owns if it is a temporary.
template <class Diagonal, detail::if_any_operand<Diagonal> = 0>
jacobi_preconditioner<detail::value_of<Diagonal>> jacobi(Diagonal&& diagonal) {
  static_assert(detail::rank_of<Diagonal> == 1, "league: jacobi's diagonal has rank 1");
  return {detail::stored_view(diagonal), detail::owner_of<Diagonal>(diagonal)};
}

}  // namespace league
