// Checks cg's arguments.
#pragma once

#include <league/kernels/cg/options.hpp>
#include <league/kernels/spmv/checks.hpp>

namespace league::detail {

template <class A>
inline constexpr bool is_stored_matrix = is_csr<A> || is_plan<A>;

template <class F, class T>
inline constexpr bool is_operator_on = std::is_invocable_v<F&, const view<const T, 1>&, view<T, 1>&>;

struct no_preconditioner {};
struct own_diagonal {};

template <class Unit, class A, class T>
void check_cg_arguments(const site<Unit>& at, const A& a, const view<const T, 1>& b, const view<T, 1>& x,
                        const cg_options& options) {
  if (!is_finite(options.tolerance) || options.tolerance < 0) {
    fail("cg: tolerance is ", options.tolerance, ", but must be finite and not negative");
  }
  if (options.max_iterations < 0) fail("cg: max_iterations is ", options.max_iterations, ", but cannot be negative");
  if (b.size() != x.size()) fail("cg: b has ", b.size(), " elements but x has ", x.size());
  detail::check_distinct_elements("cg", "x", x);
  detail::check_beside("cg", "x", x, "b", b);
  if constexpr (is_stored_matrix<A>) {
    const auto matrix = detail::source_of("cg", a);
    if (a.rows() != a.cols()) fail("cg: a is ", a.rows(), "x", a.cols(), ", but must be square");
    if (a.rows() != x.size()) fail("cg: a is ", a.rows(), "x", a.cols(), " but b and x have ", x.size(), " elements");
    if (x.size() == 0) return;
    if (matrix.offsets().size() > 0) check_same_device("cg", "a", a.where(), "x", x.where());
    detail::check_no_overlap("cg", "x", x, "the values of a", matrix.values());
    detail::check_no_overlap("cg", "x", x, "the columns of a", matrix.columns());
    detail::check_no_overlap("cg", "x", x, "the offsets of a", matrix.offsets());
    detail::validate_once(at, a);
  }
}

}  // namespace league::detail
