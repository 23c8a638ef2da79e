// Sends a product of sparse matrices to its device's kernels, and allocates its result between their two passes.
#pragma once

#include <league/kernels/sorted_rows/pattern.hpp>
#include <league/kernels/spgemm/checks.hpp>
#include <league/kernels/spgemm/cpu/spgemm.hpp>
#include <league/kernels/spgemm/gpu/spgemm.hpp>

namespace league::detail {

template <class Passes, class Unit, class T, class Index, class Offset>
void multiply_in_passes(const site<Unit>& at, spgemm_problem<number_t<T>, Index, Offset> p, tensor<Index, 1>& columns,
                        tensor<T, 1>& values) {
  Passes passes(at, p.a.rows);
  const index_t entries = passes.count(at, p);
  detail::check_product_size(at, p, entries);
  detail::prefix_sums<true>(at, p.offsets, p.a.rows + 1);
  if (entries == 0) return;
  columns = {at.where, entries};
  values = {at.where, entries};
  p.columns = reinterpret_cast<decltype(p.columns)>(columns.data());
  p.values = detail::as_numbers(values.data());
  passes.fill(at, p);
}

// Of operands that have been checked.
template <class Unit, class T, class Index, class Offset>
csr_matrix<T, Index, Offset> run_spgemm(const site<Unit>& at, const csr_view<T, Index, Offset>& a,
                                        const csr_view<T, Index, Offset>& b) {
  using number = number_t<T>;
  using word = unsigned_of<sizeof(Offset)>;
  tensor<Offset, 1> offsets(at.where, a.rows() + 1);
  tensor<Index, 1> columns(at.where, 0);
  tensor<T, 1> values(at.where, 0);
  const sparse_rows<number, Index, Offset> left = detail::sparse_rows_of(a);
  sparse_rows<number, Index, Offset> right = detail::sparse_rows_of(b);
  if (left.entries == 0 || right.entries == 0) {
    detail::upload(at, std::vector(static_cast<std::size_t>(offsets.size()), static_cast<Offset>(right.base)),
                   offsets.data());
  } else {
    sorted_pattern<Index, Offset> sorted;
    if (!detail::has_rising_columns(at, right)) sorted = {at, right};
    const scratch<number> sorted_values(at, sorted.columns.size());
    if (sorted.columns.size() > 0) {
      sorted.take_values(at, right.values, sorted_values.data());
      right = {{right.rows, sorted.columns.size(), sorted.offsets.data(), sorted.columns.data(), right.base},
               sorted_values.data()};
    }
    const spgemm_problem<number, Index, Offset> p{
        {left, right, b.cols(), reinterpret_cast<word*>(offsets.data()), nullptr}, left.values, right.values, nullptr};
    at.is_gpu() ? detail::multiply_in_passes<gpu::spgemm_passes<number, Index, Offset>>(at, p, columns, values)
                : detail::multiply_in_passes<cpu_spgemm_passes<number, Index, Offset>>(at, p, columns, values);
  }
  csr_matrix<T, Index, Offset> product(a.rows(), b.cols(), std::move(offsets), std::move(columns), std::move(values),
                                       b.base());
  csr_access::mark_valid(product);
  return product;
}

}  // namespace league::detail
