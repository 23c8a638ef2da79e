// A sparse matrix times a dense one.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/spmm/run.hpp>
#include <league/spmv_plan.hpp>

namespace league {

// c = alpha a b + beta c, where a is a csr_view, a csr_matrix or an spmv_plan. b and c are matrices with any strides,
// and share no element. Their types are those of spmv; or a and b are both half or both bfloat16, and c is that or
// float. beta = 0 never reads c, and alpha = 0 never reads a or b. A bad offset or column throws before c is touched.
//
// A 16-bit plan whose kernel is `blocked` runs on a GPU's matrix instructions. Unless b's rows are contiguous, and for
// those instructions whole aligned runs of 16 bytes, it is first copied to scratch.
template <class Alpha, class Matrix, class B, class Beta, class C, class Unit = detail::this_unit,
          detail::if_sparse<Matrix> = 0>
void spmm(Alpha alpha, const Matrix& a, B&& b, Beta beta, C&& c) {
  using Value = typename Matrix::value_type;
  using In = detail::value_of<B>;
  using Out = detail::value_of<C>;
  using sum = detail::accumulator_t<detail::number_t<In>>;
  constexpr bool is_16_bit = detail::is_16_bit_float<In>;
  static_assert(is_16_bit ? std::is_same_v<Value, In> && (std::is_same_v<Out, In> || std::is_same_v<Out, float>)
                          : std::is_same_v<Out, In> && detail::multiplies_vectors_of<Value, In>,
                "league: spmm's b and c have one type, and a's values that type or half its width; or a and b have one "
                "16-bit type, and c that type or float");
  static_assert(detail::rank_of<B> == 2 && detail::rank_of<C> == 2, "league: spmm's b and c have rank 2");
  static_assert(!detail::is_conjugated<detail::plain_t<B>>, "league: spmm's b cannot be conjugated");
  const view<const In, 2> in = detail::stored_view(b);
  const view<Out, 2> out = detail::output_view(c);
  const index_t width = out.extent(1);
  if (in.extent(0) != a.cols() || out.extent(0) != a.rows() || in.extent(1) != width) {
    detail::fail("spmm: a is ", a.rows(), "x", a.cols(), " but b is ", detail::shape_text(in), " and c is ",
                 detail::shape_text(out));
  }
  const auto scale = detail::convert<sum>(alpha);
  const auto keep = detail::convert<sum>(beta);
  if (detail::settles_without_matrix<Unit>({"spmm", "b", "c"}, a, in, out, scale, keep)) return;
  detail::run_spmm(detail::site<Unit>("spmm", out.where()), a, in, out, scale, keep);
}

}  // namespace league
