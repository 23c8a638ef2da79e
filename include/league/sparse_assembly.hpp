// Builds, checks and rearranges sparse matrices, on the device where their arrays are.
//
// Values are half, bfloat16, float, double, or std::complex of the last two. A matrix is a csr_view or a csr_matrix.
#pragma once

#include <league/kernels/sparse_assembly/diagonal.hpp>
#include <league/kernels/sparse_assembly/triplets.hpp>
#include <league/kernels/spmv/validate.hpp>

namespace league {
namespace detail {

template <class Unit, class T, class Index, class Offset>
auto transpose_matrix(const char* operation, const csr_view<T, Index, Offset>& a, bool conjugates) {
  using value = std::remove_cv_t<T>;
  using index = std::remove_cv_t<Index>;
  using offset = std::remove_cv_t<Offset>;
  check_sparse_value<value>();
  const site<Unit> at(operation, a.where());
  detail::validate_pattern(at, a);
  transposed_pattern<index, offset> turned(at, detail::sparse_rows_of(a), a.cols());
  tensor<value, 1> values(at.where, a.nonzeros());
  detail::take(at, detail::as_numbers(a.values().data()), turned.sources.data(), a.nonzeros(),
               detail::as_numbers(values.data()), conjugates);
  return csr_matrix<value, index, offset>(a.cols(), a.rows(), std::move(turned.offsets), std::move(turned.columns),
                                          std::move(values), a.base());
}

}  // namespace detail

// The matrix with values(i) at row_indices(i) and column_indices(i), which are in any order and may have any stride.
// Values at one place are added in input order, and zeros stay. Each row's columns rise. The result has the base, the
// device and the type of the indices; its offsets have that type too, unless Offset names another. Throws
// argument_error at the first index that is out of range.
template <class Offset = void, class Rows, class Columns, class Values, class Unit = detail::this_unit,
          detail::if_any_operand<Rows, Columns, Values> = 0>
auto csr_from_triplets(index_t rows, index_t cols, Rows&& row_indices, Columns&& column_indices, Values&& values,
                       index_base base = index_base::zero) {
  using T = detail::value_of<Values>;
  using index = detail::value_of<Rows>;
  using offset = std::conditional_t<std::is_void_v<Offset>, index, Offset>;
  detail::check_sparse_value<T>();
  static_assert(std::is_same_v<detail::value_of<Columns>, index>, "league: row and column indices have one type");
  static_assert(detail::rank_of<Rows> == 1 && detail::rank_of<Columns> == 1 && detail::rank_of<Values> == 1,
                "league: triplets are three lists of rank 1");
  static_assert(!detail::is_conjugated<detail::plain_t<Values>>, "league: triplets' values cannot be conjugated");
  constexpr const char* operation = "csr_from_triplets";
  const view<const index, 1> i = detail::stored_view(row_indices);
  const view<const index, 1> j = detail::stored_view(column_indices);
  const view<const T, 1> v = detail::stored_view(values);
  const index_t first = base == index_base::one ? 1 : 0;
  if (rows < 0 || cols < 0) detail::fail(operation, ": the size ", rows, "x", cols, " is negative");
  if (rows == std::numeric_limits<index_t>::max()) detail::fail(operation, ": ", rows, " rows are too many");
  if (i.size() != v.size() || j.size() != v.size()) {
    detail::fail(operation, ": there are ", i.size(), " row indices, ", j.size(), " column indices and ", v.size(),
                 " values");
  }
  if (static_cast<std::uint64_t>(v.size() + first) > static_cast<std::uint64_t>(std::numeric_limits<offset>::max())) {
    detail::fail(operation, ": ", v.size(), " triplets are too many for offsets of at most ",
                 std::numeric_limits<offset>::max(), "; use csr_from_triplets<std::int64_t>");
  }

  const detail::site<Unit> at(operation, v.where());
  if (v.size() == 0) {
    tensor<offset, 1> offsets(at.where, rows + 1);
    detail::set_all(at, offsets.data(), rows + 1, static_cast<offset>(first));
    return csr_matrix<T, index, offset>(rows, cols, std::move(offsets), {at.where, 0}, {at.where, 0}, base);
  }
  if (rows == 0 || cols == 0) {
    detail::fail(operation, ": a matrix of ", rows, "x", cols, " cannot hold ", v.size(), " values");
  }
  detail::check_same_device(operation, "row_indices", i.where(), "values", at.where);
  detail::check_same_device(operation, "column_indices", j.where(), "values", at.where);
  return detail::compress_triplets<offset>(at, detail::index_list<index>{i.data(), i.stride(0), first, rows},
                                           detail::index_list<index>{j.data(), j.stride(0), first, cols}, v);
}

// Throws argument_error, naming the first offset that is out of order or range, or else the first such column.
template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
void validate(const Matrix& a) {
  detail::validate_pattern(detail::site<Unit>("validate", a.where()), detail::csr_view_of(a));
}

// A new csr_matrix, in the same base. Each row's columns rise, and repeated ones stay, in their order. It validates a.
template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
auto transpose(const Matrix& a) {
  return detail::transpose_matrix<Unit>("transpose", detail::csr_view_of(a), false);
}

template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
auto conjugate_transpose(const Matrix& a) {
  return detail::transpose_matrix<Unit>("conjugate_transpose", detail::csr_view_of(a), true);
}

// As long as the lesser of the rows and columns. A missing entry is zero, and repeated ones add up. It validates a.
template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
tensor<typename Matrix::value_type, 1> diagonal(const Matrix& a) {
  detail::check_sparse_value<typename Matrix::value_type>();
  const detail::site<Unit> at("diagonal", a.where());
  detail::validate_pattern(at, detail::csr_view_of(a));
  tensor<typename Matrix::value_type, 1> result(at.where, detail::min(a.rows(), a.cols()));
  detail::find_diagonal(at, detail::csr_view_of(a), detail::as_numbers(result.data()));
  return result;
}

}  // namespace league
