// The sparse operations for one type of value, and both widths of index.
#pragma once

#include <league/sparse.hpp>

#include "csr.hpp"
#include "sparse.hpp"

namespace league::c {

// Every solver is given its operators in this form, so that it is compiled once for each type.
template <class T>
using vector_function = std::function<void(view<const T, 1>, view<T, 1>)>;

template <class T>
vector_function<T> function_of(const char* name, league_operator callback, void* context) {
  return [=](view<const T, 1> x, view<T, 1> y) {
    const int answer = callback(context, x.data(), y.data());
    if (answer != 0) detail::fail<error>(name, " returned ", answer);
  };
}

template <class T>
vector_function<T> preconditioner_of(device where, index_t n, const league_cg_options& given) {
  const league_preconditioner* const m = given.preconditioner;
  if (m == nullptr) return function_of<T>("precondition", given.precondition, given.context);
  if (m->of.value_type != constant_of<T>(all_types{}) || m->of.rows != n) {
    refuse("the preconditioner has ", m->of.rows, " rows of ", type_name(m->of.value_type), ", but x has ", n, " of ",
           type_name(constant_of<T>(all_types{})));
  }
  detail::check_same_device("", "the preconditioner", device_of(m->of.device), "x", where);
  return [m](view<const T, 1> r, view<T, 1> z) { m->apply(r.data(), z.data()); };
}

// `diagonal` is used if the options ask for Jacobi.
template <class T>
cg_result solve_with(const solver_call& call, device where, index_t n, const vector_function<T>& a,
                     view<const T, 1> diagonal) {
  const league_cg_options& given = call.options;
  const bool has_own = given.precondition != nullptr || given.preconditioner != nullptr;
  if (given.jacobi != 0 && given.precondition != nullptr) refuse("options has both jacobi and precondition");
  if (given.preconditioner != nullptr && (given.jacobi != 0 || given.precondition != nullptr)) {
    refuse("options has a preconditioner, and also jacobi or precondition");
  }
  cg_options o{given.tolerance, given.max_iterations};
  if (given.progress != nullptr) {
    o.progress = [&](const cg_progress& state) {
      return given.progress(given.context, state.iteration, state.relative_residual) != 0;
    };
  }
  if (given.global_sum != nullptr) {
    o.global_sum = [&](double* values, int count) { given.global_sum(given.context, values, count); };
  }
  const auto b = array_of<T>("b", where, call.b, n);
  const auto x = array_of<T>("x", where, call.x, n);
  const auto solve = [&](const auto&... m) {
    if (call.method == solver::cg) return cg(a, b, x, m..., o);
    if (call.method == solver::gmres) {
      return gmres(a, b, x, m...,
                   gmres_options{o.tolerance, o.max_iterations, false, o.progress, o.global_sum, given.restart});
    }
    return bicgstab(a, b, x, m..., bicgstab_options{o.tolerance, o.max_iterations, false, o.progress, o.global_sum});
  };
  if (given.jacobi != 0) return solve(jacobi(diagonal));
  return has_own ? solve(preconditioner_of<T>(where, n, given)) : solve();
}

template <class T, class Matrix>
void multiply_by(double alpha, const Matrix& a, const void* x, double beta, void* y) {
  spmv(alpha, a, array_of<T>("x", a.where(), x, a.cols()), beta, array_of<T>("y", a.where(), y, a.rows()));
}

template <class T, class Index>
class typed_plan final : public league_spmv_plan {
 public:
  typed_plan(const csr_view<T, Index>& a, const spmv_plan_options& options) : plan_(a, options) {}

  void multiply(double alpha, const void* x, double beta, void* y) const override {
    multiply_by<T>(alpha, plan_, x, beta, y);
  }

  void update_values() override { plan_.update_values(); }

  cg_result solve(const solver_call& call) const override {
    if (plan_.rows() != plan_.cols()) refuse("a is ", plan_.rows(), "x", plan_.cols(), ", but must be square");
    const auto product = [this](view<const T, 1> from, view<T, 1> to) { spmv(1, plan_, from, 0, to); };
    const tensor<T, 1> divisors = call.options.jacobi != 0 ? diagonal(plan_.view()) : tensor<T, 1>{};
    return solve_with<T>(call, plan_.where(), plan_.rows(), product, divisors);
  }

 private:
  spmv_plan<T, Index> plan_;
};

template <class T>
void sparse_operations<T>::multiply(double alpha, const league_csr& a, const void* x, double beta, void* y) {
  with_matrix<T>(a, [&](const auto& matrix) { multiply_by<T>(alpha, matrix, x, beta, y); });
}

template <class T>
std::unique_ptr<league_spmv_plan> sparse_operations<T>::plan(char trans, bool copies, const league_csr& a) {
  std::unique_ptr<league_spmv_plan> made;
  const spmv_plan_options options{spmv_kernel::automatic, trans != 'N', trans == 'C', copies};
  with_matrix<T>(a, [&](auto matrix) {
    made = std::make_unique<typed_plan<T, typename decltype(matrix)::index_type>>(matrix, options);
  });
  return made;
}

template <class T>
cg_result sparse_operations<T>::solve(const solver_call& call, device where, index_t n, league_operator a) {
  if (call.options.jacobi != 0) refuse("options.jacobi needs a matrix; with an operator, set options.precondition");
  return solve_with<T>(call, where, n, function_of<T>("a", a, call.options.context), {});
}

}  // namespace league::c
