// Checks the dense solvers' arguments and brings them to the kernels' form.
#pragma once

#include <league/core/triangular_options.hpp>
#include <league/kernels/blas/checks.hpp>
#include <league/kernels/lu/problem.hpp>

namespace league::detail {

struct no_status {};

template <class T>
struct checked_lu {
  lu_problem<T> problem;
  device where;
  const char* a_name;
  const char* b_name;
};

template <class First, class... Others>
struct lu_element : blas_element<First, Others...> {
  static_assert(is_blas_number<batch_value_t<First>>,
                "league: the dense solvers take float, double or std::complex of either");
};

template <class... Arguments>
using lu_element_t = typename lu_element<Arguments...>::type;

template <class T>
matrix_batch<std::remove_const_t<T>> without_const(const matrix_batch<T>& m) {
  using plain = std::remove_const_t<T>;
  return {const_cast<plain*>(m.data),           m.row_stride, m.col_stride, m.batch_stride, m.conjugate,
          const_cast<plain* const*>(m.pointers)};
}

// `items` says how many there are, and where.
template <class T, class Items>
checked_lu<number_t<T>> check_square(const char* operation, lu_job job, const blas_operand<T, 2>& a,
                                     const Items& items) {
  const index_t n = a.batch.extent(1);
  if (a.batch.extent(2) != n) fail(operation, ": ", a.name, " is ", a.text(), ", but must be square");
  if (n > most_lu_rows) fail(operation, ": ", a.name, " is ", a.text(), ", but may have at most 2^29 rows");
  return {{job,
           false,
           static_cast<int>(n),
           items.batch.extent(0),
           0,
           detail::without_const(a.matrices()),
           {},
           {},
           nullptr,
           0},
          items.batch.where(),
          a.name,
          items.name};
}

template <class A, class I>
vector_batch<std::int32_t> check_pivots(const char* operation, const A& a, const blas_operand<I, 1>& pivots) {
  static_assert(std::is_same_v<const I, const std::int32_t>, "league: pivots are std::int32_t");
  detail::check_extents_match(operation, a, 0, pivots, 0);
  detail::check_extents_match(operation, a, 1, pivots, 1);
  if (pivots.pointers != nullptr) fail(operation, ": pivots must be a tensor or a view, not a pointer_batch");
  if (pivots.batch.size() > 0) check_same_device(operation, "pivots", pivots.batch.where(), a.name, a.batch.where());
  return {const_cast<std::int32_t*>(pivots.batch.data()), pivots.batch.stride(1),
          a.is_batch ? pivots.batch.stride(0) : 0, false};
}

// An output of one value for each item.
template <class T, class V, class... Others>
void check_per_item(const char* operation, const checked_lu<T>& call, const char* name, const V& v,
                    const Others&... others) {
  static_assert(V::rank() == 1, "league: a result for each item has rank 1, even for one matrix");
  if (v.size() != call.problem.count)
    fail(operation, ": ", name, " has ", v.size(), " elements but there are ", call.problem.count, " items");
  if (v.size() > 0) check_same_device(operation, name, v.where(), call.b_name, call.where);
  detail::check_distinct_elements(operation, name, v);
  ((others.pointers == nullptr ? detail::check_no_overlap(operation, name, v, others.name, others.batch) : void()),
   ...);
}

template <class T, class Status, class... Others>
checked_lu<T> with_status([[maybe_unused]] const char* operation, checked_lu<T> call, [[maybe_unused]] Status& status,
                          [[maybe_unused]] const Others&... others) {
  if constexpr (!std::is_same_v<plain_t<Status>, no_status>) {
    static_assert(std::is_same_v<value_of<Status>, std::int32_t>, "league: a status is a std::int32_t");
    const auto codes = detail::output_view(status);
    detail::check_per_item(operation, call, "status", codes, others...);
    call.problem.status = codes.data();
    call.problem.status_stride = codes.stride(0);
  }
  return call;
}

template <class A, class Pivots, class Status>
checked_lu<lu_element_t<A>> check_factor(A& matrix, Pivots& rows, Status& status) {
  const char* const operation = "lu_factor";
  const auto a = detail::blas_output<2>(operation, "a", matrix);
  const auto pivots = detail::blas_output<1>(operation, "pivots", rows);
  auto call = detail::check_square(operation, lu_job::factor, a, a);
  call.problem.pivots = detail::check_pivots(operation, a, pivots);
  detail::check_output(operation, a, pivots);
  detail::check_output(operation, pivots);
  return detail::with_status(operation, call, status, a, pivots);
}

template <class T>
blas_operand<T, 2> as_columns(const blas_operand<T, 1>& v) {
  const view<T, 2>& all = v.batch;
  return {v.name,
          {unchecked, all.where(), all.data(), {all.extent(0), all.extent(1), 1}, {all.stride(0), all.stride(1), 1}},
          v.is_batch,
          false};
}

// b as matrices of columns.
template <class B>
auto right_sides(const char* operation, B& b, [[maybe_unused]] bool a_is_batch) {
  if constexpr (!is_pointer_batch<plain_t<B>>) {
    if constexpr (rank_of<B> == 1) {
      return detail::as_columns(detail::blas_output<1>(operation, "b", b));
    } else if constexpr (rank_of<B> == 2) {
      return a_is_batch ? detail::as_columns(detail::blas_output<1>(operation, "b", b))
                        : detail::blas_output<2>(operation, "b", b);
    } else {
      return detail::blas_output<2>(operation, "b", b);
    }
  } else {
    return detail::blas_output<2>(operation, "b", b);
  }
}

template <class T>
checked_lu<number_t<T>> check_dense_system(const char* operation, lu_job job, const blas_operand<const T, 2>& a,
                                           const blas_operand<T, 2>& b) {
  auto call = detail::check_square(operation, job, a, b);
  detail::check_extents_match(operation, a, 1, b, 1);
  if (a.batch.size() > 0) check_same_device(operation, a.name, a.batch.where(), b.name, b.batch.where());
  call.problem.b = b.matrices();
  call.problem.rhs = b.batch.extent(2);
  return call;
}

template <class LU, class Pivots, class B, class Status>
checked_lu<lu_element_t<LU, B>> check_solve(LU& factors, Pivots& rows, B& sides, Status& status) {
  const char* const operation = "lu_solve";
  const auto lu = detail::blas_input<2>(operation, "lu", factors);
  const auto pivots = detail::blas_input<1>(operation, "pivots", rows);
  const auto b = detail::right_sides(operation, sides, lu.is_batch);
  auto call = detail::check_dense_system(operation, lu_job::solve, lu, b);
  call.problem.pivots = detail::check_pivots(operation, lu, pivots);
  detail::check_output(operation, b, lu);
  if (b.pointers == nullptr) detail::check_no_overlap(operation, "b", b.batch, "pivots", pivots.batch);
  return detail::with_status(operation, call, status, lu, pivots, b);
}

template <class A, class B, class Status>
checked_lu<lu_element_t<A, B>> check_triangular(A& matrix, B& sides, triangular_options options, Status& status) {
  const char* const operation = "solve_triangular";
  const auto a = detail::blas_input<2>(operation, "a", matrix);
  const auto b = detail::right_sides(operation, sides, a.is_batch);
  auto call = detail::check_dense_system(operation, options.upper ? lu_job::upper : lu_job::lower, a, b);
  call.problem.unit_diagonal = options.unit_diagonal;
  detail::check_output(operation, b, a);
  return detail::with_status(operation, call, status, a, b);
}

// The kernels solve a' x' = 1. So it is x a - 1 that is small, as it is for LAPACK's inverse.
template <class A, class Out, class Status>
checked_lu<lu_element_t<A, Out>> check_invert(A& matrix, Out& inverse, Status& status) {
  const char* const operation = "invert";
  const auto a = detail::blas_input<2>(operation, "a", matrix);
  const auto out = detail::blas_output<2>(operation, "out", inverse);
  auto call = detail::check_dense_system(operation, lu_job::invert, a, out);
  detail::check_extents_match(operation, a, 0, out, 0);
  detail::check_extents_match(operation, a, 2, out, 2);
  const bool is_in_place = a.batch.data() == out.batch.data() && a.batch.strides() == out.batch.strides();
  is_in_place ? detail::check_output(operation, out) : detail::check_output(operation, out, a);
  call.problem.a = call.problem.a.transposed();
  call.problem.b = call.problem.b.transposed();
  return detail::with_status(operation, call, status, a, out);
}

template <class LU, class Pivots, class Out, int Rank, class Status>
checked_lu<lu_element_t<LU>> check_determinant(LU& factors, Pivots& rows, const view<Out, Rank>& out, Status& status) {
  static_assert(is_blas_number<Out>, "league: log_determinant's out is float, double or std::complex of either");
  const char* const operation = "log_determinant";
  const auto lu = detail::blas_input<2>(operation, "lu", factors);
  const auto pivots = detail::blas_input<1>(operation, "pivots", rows);
  auto call = detail::check_square(operation, lu_job::determinant, lu, lu);
  call.problem.pivots = detail::check_pivots(operation, lu, pivots);
  detail::check_per_item(operation, call, "out", out, lu, pivots);
  return detail::with_status(operation, call, status, lu, pivots, detail::blas_operand_of<1>("out", out, false));
}

}  // namespace league::detail
