// Checks the arguments of a sparse product, and does those that need no matrix.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/current_matrix.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class Out>
struct scale_elements {
  strided_rows<Out> y;
  accumulator_t<Out> beta;

  template <class Group>
  void operator()(Group g, index_t row, index_t col) const {
    Out* const place = g.global(y.data) + y.offset(row, col);
    using sum = accumulator_t<Out>;
    if (g.leads()) *place = convert<Out>(is_zero(beta) ? sum{} : scaled(beta, convert<sum>(*place)));
  }
};

LEAGUE_END_INLINE

// Whether a matrix of Value multiplies vectors of T: they are the same, or T is the next wider of its kind.
template <class Value, class T>
inline constexpr bool multiplies_vectors_of =
    is_blas_number<T> && is_complex<Value> == is_complex<T> &&
    (std::is_same_v<Value, T> || ((is_blas_number<Value> || is_16_bit_float<Value>) && sizeof(T) == 2 * sizeof(Value)));

struct product_names {
  const char* operation;
  const char* x;
  const char* y;
};

// x and y have a column for each vector, and their rows are known to match the matrix. Returns whether that is all: y
// is empty, or was scaled.
template <class Unit, class Matrix, class In, class Out, class Sum>
bool settles_without_matrix(product_names names, const Matrix& given, const view<const In, 2>& x, const view<Out, 2>& y,
                            Sum alpha, Sum beta) {
  const auto a = detail::source_of(names.operation, given);
  if (y.size() == 0) return true;
  if (x.size() > 0) check_same_device(names.operation, names.x, x.where(), names.y, y.where());
  if (a.nonzeros() > 0) check_same_device(names.operation, "a", a.where(), names.y, y.where());
  detail::check_distinct_elements(names.operation, names.y, y);
  detail::check_no_overlap(names.operation, names.y, y, names.x, x);
  detail::check_no_overlap(names.operation, names.y, y, "the values of a", a.values());
  detail::check_no_overlap(names.operation, names.y, y, "the columns of a", a.columns());
  detail::check_no_overlap(names.operation, names.y, y, "the offsets of a", a.offsets());
  if (!is_zero(alpha) && a.nonzeros() > 0) return false;
  if (!is_zero(alpha) && a.offsets().size() > 0) detail::validate_once(site<Unit>(names.operation, a.where()), given);
  detail::for_each_row(site<Unit>(names.operation, y.where()), y.extent(0), y.extent(1), 1,
                       scale_elements<number_t<Out>>{{detail::as_numbers(y.data()), y.stride(0), y.stride(1)}, beta});
  return true;
}

template <class Matrix, class In, class Out, class Sum>
auto product_of(const Matrix& a, const view<const In, 2>& x, const view<Out, 2>& y, Sum alpha, Sum beta) {
  const auto rows = detail::sparse_rows_of(a);
  return sparse_product<plain_t<decltype(rows)>, number_t<In>, number_t<Out>>{rows,        detail::as_numbers(x.data()),
                                                                              x.stride(0), detail::as_numbers(y.data()),
                                                                              y.stride(0), alpha,
                                                                              beta,        y.extent(1),
                                                                              y.stride(1), a.cols()};
}

}  // namespace league::detail
