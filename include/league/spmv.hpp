// Sparse matrix-vector products.
#pragma once

#include <league/spmv_plan.hpp>

namespace league {

// y = alpha a x + beta y, where a is a csr_view, a csr_matrix or an spmv_plan. x and y are float, double or their
// std::complex, with any stride, and share no element. The matrix's values have their type, or half its width. beta = 0
// never reads y, and alpha = 0 never reads a or x.
//
// Without a plan the work is divided evenly whatever the rows' lengths, and the kernel checks each offset and column. A
// bad one throws, and y may then be partly written.
template <class Alpha, class Matrix, class X, class Beta, class Y, class Unit = detail::this_unit,
          detail::if_sparse<Matrix> = 0>
void spmv(Alpha alpha, const Matrix& a, X&& x, Beta beta, Y&& y) {
  using T = detail::value_of<Y>;
  static_assert(
      std::is_same_v<detail::value_of<X>, T> && detail::multiplies_vectors_of<typename Matrix::value_type, T>,
      "league: spmv's x and y are both float, double, or std::complex of either, and the matrix's values have "
      "that type or half its width");
  static_assert(detail::rank_of<X> == 1 && detail::rank_of<Y> == 1, "league: spmv's x and y have rank 1");
  static_assert(!detail::is_conjugated<detail::plain_t<X>>, "league: spmv's x cannot be conjugated");
  const view<const T, 2> in = transposed(detail::as_batch<2>(detail::stored_view(x)));
  const view<T, 2> out = transposed(detail::as_batch<2>(detail::output_view(y)));
  if (in.size() != a.cols())
    detail::fail("spmv: a is ", a.rows(), "x", a.cols(), " but x has ", in.size(), " elements");
  if (out.size() != a.rows())
    detail::fail("spmv: a is ", a.rows(), "x", a.cols(), " but y has ", out.size(), " elements");
  const auto scale = detail::convert<detail::number_t<T>>(alpha);
  const auto keep = detail::convert<detail::number_t<T>>(beta);
  if (detail::settles_without_matrix<Unit>({"spmv", "x", "y"}, a, in, out, scale, keep)) return;
  detail::run_spmv(detail::site<Unit>("spmv", out.where()), a, in, out, scale, keep, detail::is_known_valid(a));
}

}  // namespace league
