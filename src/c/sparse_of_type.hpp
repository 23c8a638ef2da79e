// The sparse operations for one type of value, and both widths of index.
#pragma once

#include <league/sparse.hpp>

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

// `diagonal` is used if the options ask for Jacobi.
template <class T>
cg_result solve_with(device where, index_t n, const vector_function<T>& a, view<const T, 1> diagonal, const void* b,
                     void* x, const league_cg_options& given) {
  if (given.jacobi != 0 && given.precondition != nullptr) refuse("options has both jacobi and precondition");
  cg_options options{given.tolerance, given.max_iterations};
  if (given.progress != nullptr) {
    options.progress = [&](const cg_progress& state) {
      return given.progress(given.context, state.iteration, state.relative_residual) != 0;
    };
  }
  if (given.global_sum != nullptr) {
    options.global_sum = [&](double* values, int count) { given.global_sum(given.context, values, count); };
  }
  const auto right = array_of<T>("b", where, b, n);
  const auto solution = array_of<T>("x", where, x, n);
  if (given.jacobi != 0) return cg(a, right, solution, jacobi(diagonal), options);
  if (given.precondition == nullptr) return cg(a, right, solution, options);
  return cg(a, right, solution, function_of<T>("precondition", given.precondition, given.context), options);
}

template <class T, class Visit>
void with_matrix(const league_csr& a, const Visit& visit) {
  with_type("index_type", a.index_type, type_list<std::int32_t, std::int64_t>{}, [&](auto tag) {
    using Index = typename decltype(tag)::type;
    const device where = device_of(a.device);
    if (a.base != 0 && a.base != 1) refuse("base is ", a.base, ", but must be 0 or 1");
    if (count_of("rows", a.rows) == std::numeric_limits<index_t>::max()) refuse("rows is too large");
    const index_t offsets = a.offsets == nullptr && a.nonzeros == 0 ? 0 : a.rows + 1;
    visit(csr_view<T, Index>(a.rows, a.cols, array_of<Index>("offsets", where, a.offsets, offsets),
                             array_of<Index>("columns", where, a.columns, a.nonzeros),
                             array_of<T>("values", where, a.values, a.nonzeros),
                             a.base == 1 ? index_base::one : index_base::zero));
  });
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

  cg_result solve(const void* b, void* x, const league_cg_options& options) const override {
    if (plan_.rows() != plan_.cols()) refuse("a is ", plan_.rows(), "x", plan_.cols(), ", but must be square");
    const auto product = [this](view<const T, 1> from, view<T, 1> to) { spmv(1, plan_, from, 0, to); };
    const tensor<T, 1> divisors = options.jacobi != 0 ? diagonal(plan_.view()) : tensor<T, 1>{};
    return solve_with<T>(plan_.where(), plan_.rows(), product, divisors, b, x, options);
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
cg_result sparse_operations<T>::solve(device where, index_t n, league_operator a, const void* b, void* x,
                                      const league_cg_options& options) {
  if (options.jacobi != 0) refuse("options.jacobi needs a matrix; with an operator, set options.precondition");
  return solve_with<T>(where, n, function_of<T>("a", a, options.context), {}, b, x, options);
}

}  // namespace league::c
