// Brings the forms of matrix and preconditioner to an iterative solver, as operators on work vectors.
#pragma once

#include <league/kernels/krylov/checks.hpp>
#include <league/kernels/krylov/restarts.hpp>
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

// Method is as in restarts.hpp.
template <template <class> class Method, class Unit, class A, class B, class X, class M, class Options>
cg_result run_solver(const char* operation, A& a, B& b_given, X& x_given, M&& preconditioner, const Options& options) {
  using T = value_of<X>;
  using number = number_t<T>;
  static_assert(is_blas_number<T> && std::is_same_v<value_of<B>, T>,
                "league: a solver's b and x are both float, double, or std::complex of either");
  static_assert(rank_of<B> == 1 && rank_of<X> == 1, "league: a solver's b and x have rank 1");
  static_assert(!is_conjugated<plain_t<B>>, "league: a solver's b cannot be conjugated");
  if constexpr (is_stored_matrix<plain_t<A>>) {
    static_assert(multiplies_vectors_of<typename A::value_type, T>,
                  "league: the matrix's values have the type of the solver's b and x, or half its width");
  } else {
    static_assert(is_operator_on<A, T>,
                  "league: a solver's a is a csr_view, a csr_matrix, an spmv_plan, or a callable a(view<const T, 1> x, "
                  "view<T, 1> y)");
  }
  constexpr bool has_own_diagonal = std::is_same_v<plain_t<M>, own_diagonal>;
  constexpr bool has_given_diagonal = std::is_same_v<plain_t<M>, jacobi_preconditioner<T>>;
  constexpr bool has_none = std::is_same_v<plain_t<M>, no_preconditioner>;
  static_assert(
      has_own_diagonal || has_given_diagonal || has_none || is_operator_on<M, T>,
      "league: a solver's preconditioner is jacobi(diagonal), of x's type, or a callable m(view<const T, 1> r, "
      "view<T, 1> z)");
  constexpr preconditioning kind = has_own_diagonal || has_given_diagonal
                                       ? preconditioning::jacobi
                                       : (has_none ? preconditioning::none : preconditioning::custom);

  const view<const T, 1> b = detail::stored_view(b_given);
  const view<T, 1> x = detail::output_view(x_given);
  const index_t n = x.size();
  const site<Unit> at(operation, x.where());
  detail::check_system(at, a, b, x, options);
  if constexpr (has_given_diagonal) {
    const view<const T, 1> diagonal = preconditioner.diagonal;
    if (preconditioner.loan.has_expired())
      fail(operation, ": the tensor of jacobi's diagonal has been destroyed or assigned to");
    if (diagonal.size() != n) fail(operation, ": the diagonal has ", diagonal.size(), " elements but x has ", n);
    if (n > 0) check_same_device(operation, "the diagonal", diagonal.where(), "x", x.where());
  }

  const auto on_vectors = [&](auto& f) {
    return [&at, &f, n](const number* from, number* to) {
      detail::apply_operator(at, f, view_of(at.where, reinterpret_cast<const T*>(from), n),
                             view_of(at.where, reinterpret_cast<T*>(to), n));
    };
  };
  const auto multiply = on_vectors(a);
  const auto precondition = on_vectors(preconditioner);
  using system_type = linear_system<Unit, number, kind, decltype(multiply), decltype(precondition), Options>;
  system_type system(at, n, {detail::as_numbers(b.data()), b.stride(0)}, {detail::as_numbers(x.data()), x.stride(0)},
                     multiply, precondition, options, Method<system_type>::vectors(n, options));
  Method<system_type> method(system);
  if constexpr (has_given_diagonal) {
    method.take_diagonal({detail::as_numbers(preconditioner.diagonal.data()), preconditioner.diagonal.stride(0)});
  }
  if constexpr (is_stored_matrix<plain_t<A>> && (has_own_diagonal || Method<system_type>::diagonal_gives_sizes)) {
    detail::find_diagonal(at, current_matrix<plain_t<A>>(at, a).view(), system.vector(1));
    const strided_vector<const number> diagonal{system.vector(1), 1};
    if constexpr (Method<system_type>::diagonal_gives_sizes) {
      method.take_sizes(diagonal, has_own_diagonal);
    } else {
      method.take_diagonal(diagonal);
    }
  }
  return detail::solve_with_restarts(system, method);
}

// With no preconditioner, or the one that options.jacobi asks for.
template <template <class> class Method, class Unit, class A, class B, class X, class Options>
cg_result solve_system(const char* operation, A& a, B& b, X& x, const Options& options) {
  if (!options.jacobi) return detail::run_solver<Method, Unit>(operation, a, b, x, no_preconditioner{}, options);
  if constexpr (is_stored_matrix<plain_t<A>>) {
    return detail::run_solver<Method, Unit>(operation, a, b, x, own_diagonal{}, options);
  } else {
    fail(operation, ": options.jacobi needs a matrix, but a is a callable; use ", operation,
         "(a, b, x, jacobi(diagonal), options)");
  }
}

template <template <class> class Method, class Unit, class A, class B, class X, class M, class Options>
cg_result solve_system(const char* operation, A& a, B& b, X& x, M& preconditioner, const Options& options) {
  if (options.jacobi) fail(operation, ": options.jacobi is set, but another preconditioner is given");
  return detail::run_solver<Method, Unit>(operation, a, b, x, preconditioner, options);
}

}  // namespace league::detail
