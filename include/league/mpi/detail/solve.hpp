// Runs an iterative solver on a matrix whose rows are divided among the ranks.
#pragma once

#include <league/jacobi.hpp>
#include <league/kernels/krylov/setup.hpp>
#include <league/mpi/spmv.hpp>

namespace league::detail::net {

// Calls solve(operator, options), with the options that a solver needs for its sums.
template <class Unit, class Plan, class B, class X, class Options, class Solve>
cg_result solve_on_ranks(const char* operation, const Plan& a, B& b, X& x, const Options& given, const Solve& solve) {
  using V = value_of<X>;
  return net::collective(a.ranks(), operation, [&](const call& c) {
    Options options = given;  // the copy may allocate, so it is made where a failure reaches all
    if (options.global_sum) fail(c.operation, ": options.global_sum is set, but the plan's ranks make the sums");
    if (a.local_rows() != a.local_cols()) {
      fail(c.operation, ": this rank has ", a.local_rows(), " rows, and must have as many columns, not ",
           a.local_cols());
    }
    check_vectors(c, a, "b", detail::stored_view(b), "x", detail::output_view(x));
    check_agreed(c, {{"the type of x", type_code<V>},
                     {"tolerance", options.tolerance},
                     {"max_iterations", options.max_iterations},
                     {"jacobi", options.jacobi}});
    if constexpr (std::is_same_v<Options, gmres_options>) check_agreed(c, {{"restart", options.restart}});
    options.global_sum = [&](double* values, int count) { sum(c, values, count); };
    const auto product = [&](view<const V, 1> from, view<V, 1> to) {
      access::state(a).template multiply<Unit>(c, 1, from, 0, to);
    };
    return solve(product, options);
  });
}

// As detail::solve_system.
template <template <class> class Method, class Unit, class Plan, class B, class X, class Options>
cg_result solve_system(const char* operation, const Plan& a, B& b, X& x, const Options& options) {
  return net::solve_on_ranks<Unit>(operation, a, b, x, options, [&](const auto& product, const Options& summed) {
    if (!summed.jacobi) return detail::run_solver<Method, Unit>(operation, product, b, x, no_preconditioner{}, summed);
    const site<Unit> at(operation, a.ranks().where());
    tensor<value_of<X>, 1> divisors(at.where, a.local_rows());
    detail::find_diagonal(at, access::state(a).near.view(), detail::as_numbers(divisors.data()));
    return detail::run_solver<Method, Unit>(operation, product, b, x, jacobi(divisors), summed);
  });
}

template <template <class> class Method, class Unit, class Plan, class B, class X, class M, class Options>
cg_result solve_system(const char* operation, const Plan& a, B& b, X& x, M& preconditioner, const Options& options) {
  return net::solve_on_ranks<Unit>(operation, a, b, x, options, [&](const auto& product, const Options& summed) {
    return detail::solve_system<Method, Unit>(operation, product, b, x, preconditioner, summed);
  });
}

}  // namespace league::detail::net
