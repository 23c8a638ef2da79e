// Checks an iterative solver's arguments.
#pragma once

#include <league/kernels/krylov/options.hpp>
#include <league/kernels/spmv/checks.hpp>

namespace league::detail {

template <class A>
inline constexpr bool is_stored_matrix = is_csr<A> || is_plan<A>;

template <class F, class T>
inline constexpr bool is_operator_on = std::is_invocable_v<F&, const view<const T, 1>&, view<T, 1>&>;

struct no_preconditioner {};
struct own_diagonal {};

template <class Unit, class A, class T, class Options>
void check_system(const site<Unit>& at, const A& a, const view<const T, 1>& b, const view<T, 1>& x,
                  const Options& options) {
  const char* const operation = at.operation;
  if (!is_finite(options.tolerance) || options.tolerance < 0) {
    fail(operation, ": tolerance is ", options.tolerance, ", but must be finite and not negative");
  }
  if (options.max_iterations < 0)
    fail(operation, ": max_iterations is ", options.max_iterations, ", but cannot be negative");
  if (b.size() != x.size()) fail(operation, ": b has ", b.size(), " elements but x has ", x.size());
  detail::check_distinct_elements(operation, "x", x);
  detail::check_beside(operation, "x", x, "b", b);
  if constexpr (is_stored_matrix<A>) {
    const auto matrix = detail::source_of(operation, a);
    if (a.rows() != a.cols()) fail(operation, ": a is ", a.rows(), "x", a.cols(), ", but must be square");
    if (a.rows() != x.size())
      fail(operation, ": a is ", a.rows(), "x", a.cols(), " but b and x have ", x.size(), " elements");
    if (x.size() == 0) return;
    if (matrix.offsets().size() > 0) check_same_device(operation, "a", a.where(), "x", x.where());
    detail::check_no_overlap(operation, "x", x, "the values of a", matrix.values());
    detail::check_no_overlap(operation, "x", x, "the columns of a", matrix.columns());
    detail::check_no_overlap(operation, "x", x, "the offsets of a", matrix.offsets());
    detail::validate_once(at, a);
  }
}

}  // namespace league::detail
