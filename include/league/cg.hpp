// Conjugate gradients, for a x = b where a is symmetric or Hermitian, and positive definite.
#pragma once

#include <league/kernels/cg/solver.hpp>
#include <league/kernels/sparse_assembly/diagonal.hpp>
#include <league/spmv.hpp>

namespace league {

template <class T>
struct jacobi_preconditioner {
  view<const T, 1> diagonal;
  std::shared_ptr<const void> owner = nullptr;  // of a diagonal that was a temporary
  detail::loan loan{diagonal};
};

// The preconditioner that divides by a given diagonal, which it borrows, or owns if it is a temporary.
template <class Diagonal, detail::if_any_operand<Diagonal> = 0>
jacobi_preconditioner<detail::value_of<Diagonal>> jacobi(Diagonal&& diagonal) {
  static_assert(detail::rank_of<Diagonal> == 1, "league: jacobi's diagonal has rank 1");
  return {detail::stored_view(diagonal), detail::owner_of<Diagonal>(diagonal)};
}

namespace detail {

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

// to = f from, where f is a matrix that has been validated, or the user's callable.
template <class Unit, class F, class T>
void apply_operator(const site<Unit>& at, F& f, const view<const T, 1>& from, view<T, 1> to) {
  if constexpr (is_csr<plain_t<F>>) {
    if (f.nonzeros() == 0) return detail::set_all(at, detail::as_numbers(to.data()), to.size(), number_t<T>{});
    const auto column = [](const auto& v) { return transposed(detail::as_batch<2>(v)); };
    detail::spmv_by_path(
        at,
        detail::product_of(detail::csr_view_of(f), column(from), column(to), convert<number_t<T>>(1), number_t<T>{}),
        true);
  } else if constexpr (is_plan<plain_t<F>>) {
    league::spmv(1, f, from, 0, to);
  } else if constexpr (is_operator_on<F, T>) {
    f(from, to);
  }
}

template <class Unit, class A, class B, class X, class M>
cg_result run_cg(A& a, B& b_given, X& x_given, M&& preconditioner, const cg_options& options) {
  using T = value_of<X>;
  using number = number_t<T>;
  static_assert(is_blas_number<T> && std::is_same_v<value_of<B>, T>,
                "league: cg's b and x are both float, double, or std::complex of either");
  static_assert(rank_of<B> == 1 && rank_of<X> == 1, "league: cg's b and x have rank 1");
  static_assert(!is_conjugated<plain_t<B>>, "league: cg's b cannot be conjugated");
  if constexpr (is_stored_matrix<plain_t<A>>) {
    static_assert(multiplies_vectors_of<typename A::value_type, T>,
                  "league: the matrix's values have the type of cg's b and x, or half its width");
  } else {
    static_assert(is_operator_on<A, T>,
                  "league: cg's a is a csr_view, a csr_matrix, an spmv_plan, or a callable a(view<const T, 1> x, "
                  "view<T, 1> y)");
  }
  constexpr bool has_own_diagonal = std::is_same_v<plain_t<M>, own_diagonal>;
  constexpr bool has_given_diagonal = std::is_same_v<plain_t<M>, jacobi_preconditioner<T>>;
  constexpr bool has_none = std::is_same_v<plain_t<M>, no_preconditioner>;
  static_assert(has_own_diagonal || has_given_diagonal || has_none || is_operator_on<M, T>,
                "league: cg's preconditioner is jacobi(diagonal), of x's type, or a callable m(view<const T, 1> r, "
                "view<T, 1> z)");
  constexpr preconditioning kind = has_own_diagonal || has_given_diagonal
                                       ? preconditioning::jacobi
                                       : (has_none ? preconditioning::none : preconditioning::custom);

  const view<const T, 1> b = detail::stored_view(b_given);
  const view<T, 1> x = detail::output_view(x_given);
  const index_t n = x.size();
  const site<Unit> at("cg", x.where());
  detail::check_cg_arguments(at, a, b, x, options);
  if constexpr (has_given_diagonal) {
    const view<const T, 1> diagonal = preconditioner.diagonal;
    if (preconditioner.loan.has_expired())
      fail("cg: the tensor of jacobi's diagonal has been destroyed or assigned to");
    if (diagonal.size() != n) fail("cg: the diagonal has ", diagonal.size(), " elements but x has ", n);
    if (n > 0) check_same_device("cg", "the diagonal", diagonal.where(), "x", x.where());
  }

  const auto on_vectors = [&](auto& f) {
    return [&at, &f, n](const number* from, number* to) {
      detail::apply_operator(at, f, view_of(at.where, reinterpret_cast<const T*>(from), n),
                             view_of(at.where, reinterpret_cast<T*>(to), n));
    };
  };
  const auto multiply = on_vectors(a);
  const auto precondition = on_vectors(preconditioner);
  cg_solver<Unit, number, kind, decltype(multiply), decltype(precondition)> solver(
      at, n, {detail::as_numbers(b.data()), b.stride(0)}, {detail::as_numbers(x.data()), x.stride(0)}, multiply,
      precondition, options);
  if constexpr (has_given_diagonal) {
    solver.take_diagonal({detail::as_numbers(preconditioner.diagonal.data()), preconditioner.diagonal.stride(0)});
  }
  if constexpr (is_stored_matrix<plain_t<A>>) {
    detail::find_diagonal(at, current_matrix<plain_t<A>>(at, a).view(), solver.spare_vector());
    solver.take_sizes({solver.spare_vector(), 1});
    if constexpr (has_own_diagonal) solver.take_diagonal({solver.spare_vector(), 1});
  }
  return solver.solve();
}

}  // namespace detail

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
