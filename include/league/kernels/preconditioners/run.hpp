// What an ILU(0) preconditioner holds, and the factorisation that makes it, on its device.
#pragma once

#include <league/kernels/preconditioners/cpu/ilu0.hpp>
#include <league/kernels/preconditioners/gpu/ilu0.hpp>
#include <league/kernels/sorted_rows/pattern.hpp>
#include <league/kernels/triangular_plan/run.hpp>

namespace league::detail {

template <class T, class Index, class Offset>
struct incomplete_factors {
  using word = unsigned_of<sizeof(Offset)>;
  using triangle = ordered_triangle<number_t<T>, Offset>;

  borrowed_square<T, Index, Offset> a;
  sorted_pattern<Index, Offset> sorted;  // without `order` and `runs` if a's columns rise
  tensor<T, 1> values;
  csr_view<T, Index, Offset> factors;
  triangle lower;
  triangle upper;
  bool has_failed = false;

  incomplete_factors() = default;

  template <class Unit, class Matrix>
  incomplete_factors(const site<Unit>& at, const Matrix& matrix) : a(at, matrix) {
    check_matrix(at);
    const sparse_pattern<Index, Offset> pattern = detail::sparse_rows_of(a.matrix);
    if (detail::has_rising_columns(at, pattern)) {
      sorted.offsets = {at.where, a.matrix.offsets().size()};
      sorted.columns = {at.where, pattern.entries};
      copy_all(at, pattern.offsets, sorted.offsets);
      copy_all(at, pattern.columns, sorted.columns);
    } else {
      sorted = {at, pattern};
    }
    values = {at.where, sorted.columns.size()};
    factors = {pattern.rows, pattern.rows, sorted.offsets, sorted.columns, values, a.matrix.base()};
    lower = {at, detail::sparse_rows_of(factors), {false, true}, true};
    upper = {at, detail::sparse_rows_of(factors), {true, false}, true};
    factorise(at);
  }

  template <class Unit>
  void check_matrix(const site<Unit>& at) const {
    detail::check_values(at, detail::sparse_rows_of(a.matrix), {true, true, diagonal_need::present});
  }

  // A bad pivot spoils only later rows, so the first bad row is the cause.
  template <class Unit>
  void factorise(const site<Unit>& at) {
    const index_t n = factors.rows();
    if (n == 0) return;
    const scratch<word> diagonals(at, n);
    const scratch<std::uint64_t> flags(at, at.is_gpu() ? n : 0);
    const ilu_problem<number_t<T>, Index, Offset> p{detail::sparse_rows_of(factors), detail::as_numbers(values.data()),
                                                    lower.packed().rows, diagonals.data()};
    has_failed = true;
    sorted.runs.size() > 0 ? sorted.take_values(at, detail::as_numbers(a.matrix.values().data()), p.values)
                           : copy_all(at, a.matrix.values().data(), values);
    detail::for_each_row(
        at, 1, n, 1, find_diagonal_entries<sparse_pattern<Index, Offset>, word>{p.pattern, p.diagonals, flags.data()});
    at.is_gpu() ? gpu::factorise_incompletely(at, p, flags.data())
                : detail::cpu_factorise_incompletely(at, p, lower.tasks());
    detail::check_values(at, detail::sparse_rows_of(factors), {true, true, diagonal_need::invertible}, true);
    lower.take_values(at);
    upper.take_values(at);
    has_failed = false;
  }

  void check_factors(const char* operation) const {
    if (has_failed) fail(operation, ": the last update_values failed, so there are no factors");
  }

  index_t bytes() const {
    return lower.bytes() + upper.bytes() +
           triangle::bytes_in(sorted.offsets, sorted.columns, sorted.order, sorted.runs, values);
  }

  template <class Unit, class E>
  static void copy_all(const site<Unit>& at, const E* from, tensor<E, 1>& to) {
    transfer(at.operation, at.where, from, at.where, to.data(), static_cast<std::size_t>(to.size()) * sizeof(E));
  }
};

}  // namespace league::detail
