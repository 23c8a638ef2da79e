// Sparse matrix-vector products.
#pragma once

#include <league/kernels/spmv/checks.hpp>
#include <league/kernels/spmv/run.hpp>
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

  const detail::site<Unit> at("spmv", out.where());
  const detail::current_matrix<Matrix> matrix(at, a);
  const auto p = detail::product_of(matrix.view(), in, out, scale, keep);
  if constexpr (detail::is_plan<Matrix>) {
    const auto& plan = detail::plan_access::state(a);
    if (plan.kernel == spmv_kernel::blocked) return detail::spmv_by_blocks(at, p, plan.blocks.view());
    if (plan.kernel != spmv_kernel::merge_path) return detail::spmv_by_rows(at, p, plan.repeats.data());
  }
  const bool is_known_valid = detail::is_known_valid(a);
  if (!detail::spmv_by_path(at, p, is_known_valid)) detail::name_fault(at, matrix.view());
  if (!is_known_valid) detail::csr_access::mark_valid(a);
}

}  // namespace league
