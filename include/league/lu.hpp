// Dense solvers: LU with partial pivoting, solves, inverses and log-determinants.
//
// Types are float, double and their std::complex. A matrix is square, and may be a batch of rank 3 (item, row, column)
// or a pointer_batch, with any strides. Inputs may be conjugated. Pivots are int32, of rank 1 for a matrix and (item,
// row) for a batch: step k exchanged rows k and pivots(k), counting from 0.
//
// An item whose diagonal holds a zero, an infinity or a NaN throws argument_error, which names the first such item,
// after all items have been computed. A last argument `status`, of rank 1 with an int32 for each item, prevents that.
// It gets 0, or k + 1 if element k is the first such and is zero, or -(k + 1) if it is not finite. That item's solution
// or inverse has no meaning. A null pointer, or a pivot that lu_factor cannot have made, always throws.
#pragma once

#include <league/copy.hpp>
#include <league/core/triangular_options.hpp>
#include <league/kernels/lu/run.hpp>

namespace league {

// P a = L U, in place. U takes the upper triangle, and L, whose diagonal is all ones, the rest.
template <class A, class Pivots, class Status = detail::no_status, class Unit = detail::this_unit,
          detail::if_any_operand<A, Pivots> = 0>
void lu_factor(A&& a, Pivots&& pivots, Status&& status = {}) {
  detail::run_lu<Unit>("lu_factor", detail::check_factor(a, pivots, status));
}

// Solves a x = b from lu_factor's results, and stores x in b. Beside a matrix, b is a vector or a matrix of columns, or
// a batch of rank 3 or pointer_batch whose items share it. Beside a batch, a b of rank 2 has a vector for each item.
template <class LU, class Pivots, class B, class Status = detail::no_status, class Unit = detail::this_unit,
          detail::if_any_operand<LU, Pivots, B> = 0>
void lu_solve(LU&& lu, Pivots&& pivots, B&& b, Status&& status = {}) {
  detail::run_lu<Unit>("lu_solve", detail::check_solve(lu, pivots, b, status));
}

// The same for a triangular a, whose other triangle is ignored. So is its diagonal, with unit_diagonal.
template <class A, class B, class Status = detail::no_status, class Unit = detail::this_unit,
          detail::if_any_operand<A, B> = 0>
void solve_triangular(A&& a, B&& b, const triangular_options& options = {}, Status&& status = {}) {
  detail::run_lu<Unit>("solve_triangular", detail::check_triangular(a, b, options, status));
}

// out = the inverse of a, which is the matrix itself and not its factors. out may be a, but shares no element with it
// otherwise.
template <class A, class Out, class Status = detail::no_status, class Unit = detail::this_unit,
          detail::if_any_operand<A, Out> = 0>
void invert(A&& a, Out&& out, Status&& status = {}) {
  detail::run_lu<Unit>("invert", detail::check_invert(a, out, status));
}

// From lu_factor's results, out(item) = log |det a| + i arg det a, with the argument in [-pi, pi]: 0 or pi for a real
// matrix. out has rank 1 and either precision. If its type is real it gets the first term alone. A singular item's is
// minus infinity.
template <class LU, class Pivots, class Out, class Status = detail::no_status, class Unit = detail::this_unit,
          detail::if_any_operand<LU, Pivots, Out> = 0>
void log_determinant(LU&& lu, Pivots&& pivots, Out&& out, Status&& status = {}) {
  const auto logarithms = detail::output_view(out);
  detail::run_log_determinant<Unit>(detail::check_determinant(lu, pivots, logarithms, status), logarithms);
}

}  // namespace league
