// Brings cg's forms of matrix and preconditioner to the solver, as operators on work vectors.
#pragma once

#include <league/kernels/cg/checks.hpp>
#include <league/kernels/cg/solver.hpp>
#include <league/kernels/sparse_assembly/diagonal.hpp>
#include <league/kernels/spmv/run.hpp>

namespace league::detail {

// to = f from, where f is a matrix that has been validated, or the user's callable.
template <class Unit, class F, class T>
void apply_operator(const site<Unit>& at, F& f, const view<const T, 1>& from, view<T, 1> to) {
  if constexpr (is_stored_matrix<plain_t<F>>) {
    detail::source_of(at.operation, f);  // a callable may have destroyed a plan's matrix
    if (f.nonzeros() == 0) return detail::set_all(at, detail::as_numbers(to.data()), to.size(), number_t<T>{});
    const auto column = [](const auto& v) { return transposed(detail::as_batch<2>(v)); };
    detail::run_spmv(at, f, column(from), column(to), convert<number_t<T>>(1), number_t<T>{}, true);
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
    const cg_vector<const number> diagonal{solver.spare_vector(), 1};
    has_own_diagonal ? solver.take_diagonal(diagonal, true) : solver.take_sizes(diagonal);
  }
  return solver.solve();
}

}  // namespace league::detail
