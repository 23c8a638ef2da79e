// Matrix-vector and vector operations.
//
// Types are gemm's: float, double, their std::complex, half and bfloat16. 16-bit floats are summed in float, and alpha
// and beta convert to the type of the sum. Arguments may have any strides, and inputs may be conjugated. alpha = 0
// reads no input, and beta = 0 does not read y.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/blas/checks.hpp>
#include <league/kernels/blas/cpu/blas.hpp>
#include <league/kernels/blas/gpu/blas.hpp>

namespace league {

// y = alpha a x + beta y. With y of rank 2 (item, row) it is a batch, and a and x have a leading item dimension too, or
// serve every item. y has the type of a and x, or float if they are 16-bit, and shares no element with them.
template <class Alpha, class A, class X, class Beta, class Y, class Unit = detail::this_unit,
          detail::if_any_operand<A, X, Y> = 0>
void gemv(Alpha alpha, A&& a, X&& x, Beta beta, Y&& y) {
  using T = detail::blas_element_t<A, X>;
  using sum = detail::accumulator_t<T>;
  using out = detail::number_t<detail::value_of<Y>>;
  static_assert(std::is_same_v<out, T> || std::is_same_v<out, sum>,
                "league: gemv's y has the element type of a and x, or float when they are half or bfloat16");
  const auto matrices = detail::blas_input<2>("a", a);
  const auto inputs = detail::blas_input<1>("x", x);
  const auto outputs = detail::blas_output<1>("y", y);
  detail::check_extents_match("gemv", matrices, 2, inputs, 1);
  detail::check_extents_match("gemv", matrices, 1, outputs, 1);
  detail::check_output("gemv", outputs, matrices, inputs);
  if (outputs.batch.size() == 0) return;

  detail::gemv_problem<T, out> p{outputs.batch.extent(0),     matrices.batch.extent(1),  matrices.batch.extent(2),
                                 matrices.matrices(),         inputs.vectors(),          outputs.vectors(),
                                 detail::convert<sum>(alpha), detail::convert<sum>(beta)};
  if (detail::is_zero(p.alpha) || p.n == 0) p = {p.count, p.m, 0, {}, {}, p.y, {}, p.beta};
  const detail::site<Unit> at("gemv", outputs.batch.where());
  if (p.n == 0 && detail::is_one(p.beta)) return;
  at.is_gpu() ? detail::gpu::gemv(at, p) : detail::cpu_gemv(at, p);
}

// a += alpha x y', where y' is the plain transpose: pass conjugated(y) for BLAS's gerc. With a of rank 3 it is a batch,
// as for gemv. a shares no element with x or y.
template <class Alpha, class X, class Y, class A, class Unit = detail::this_unit, detail::if_any_operand<X, Y, A> = 0>
void ger(Alpha alpha, X&& x, Y&& y, A&& a) {
  using T = detail::blas_element_t<A, X, Y>;
  const auto left = detail::blas_input<1>("x", x);
  const auto right = detail::blas_input<1>("y", y);
  const auto outputs = detail::blas_output<2>("a", a);
  detail::check_extents_match("ger", outputs, 1, left, 1);
  detail::check_extents_match("ger", outputs, 2, right, 1);
  detail::check_output("ger", outputs, left, right);

  detail::ger_problem<T> p{outputs.batch.extent(0),
                           outputs.batch.extent(1),
                           outputs.batch.extent(2),
                           left.vectors(),
                           right.vectors(),
                           outputs.matrices(),
                           detail::convert<detail::accumulator_t<T>>(alpha)};
  if (outputs.batch.size() == 0 || detail::is_zero(p.alpha)) return;
  if (p.a.row_stride < p.a.col_stride) {
    std::swap(p.m, p.n);
    std::swap(p.x, p.y);
    std::swap(p.a.row_stride, p.a.col_stride);
  }
  const detail::site<Unit> at("ger", outputs.batch.where());
  at.is_gpu() ? detail::gpu::ger(at, p) : detail::cpu_ger(at, p);
}

// y += alpha x. x may be y itself, but shares no element with it otherwise.
template <class Alpha, class X, class Y, class Unit = detail::this_unit, detail::if_any_operand<X, Y> = 0>
void axpy(Alpha alpha, X&& x, Y&& y) {
  using T = detail::blas_element_t<X, Y>;
  static_assert(detail::rank_of<X> == 1 && detail::rank_of<Y> == 1, "league: axpy takes vectors of rank 1");
  const auto input = detail::blas_input<1>("x", x);
  const auto output = detail::blas_output<1>("y", y);
  const detail::axpy_problem<T> p{output.batch.size(), input.vectors(), output.vectors(),
                                  detail::convert<detail::accumulator_t<T>>(alpha)};
  detail::check_extents_match("axpy", input, 1, output, 1);
  if (p.x.data == p.y.data && p.x.stride == p.y.stride && input.batch.where() == output.batch.where()) {
    detail::check_output("axpy", output);
  } else {
    detail::check_output("axpy", output, input);
  }
  if (p.n == 0 || detail::is_zero(p.alpha)) return;
  const detail::site<Unit> at("axpy", output.batch.where());
  at.is_gpu() ? detail::gpu::axpy(at, p) : detail::cpu_axpy(at, p);
}

// The sum of x(i) y(i), in their type or in float if that is 16-bit. It does not conjugate: the inner product is
// dot(conjugated(x), y).
template <class X, class Y, class Unit = detail::this_unit, detail::if_any_operand<X, Y> = 0>
auto dot(X&& x, Y&& y) {
  using result = detail::accumulator_t<detail::value_of<X>>;
  static_assert(detail::rank_of<X> == 1 && detail::rank_of<Y> == 1, "league: dot takes vectors of rank 1");
  const auto left = detail::blas_input<1>("x", x);
  const auto right = detail::blas_input<1>("y", y);
  detail::check_extents_match("dot", left, 1, right, 1);
  const detail::dot_problem<detail::blas_element_t<X, Y>> p{left.batch.size(), left.vectors(), right.vectors()};
  if (p.n == 0) return result{};
  detail::check_same_device("dot", "x", left.batch.where(), "y", right.batch.where());
  const detail::site<Unit> at("dot", left.batch.where());
  return detail::convert<result>(at.is_gpu() ? detail::gpu::dot(at, p) : detail::cpu_dot(at, p));
}

// The Euclidean norm. It overflows or underflows only if the result does.
template <class X, class Unit = detail::this_unit, detail::if_any_operand<X> = 0>
detail::real_t<detail::accumulator_t<detail::value_of<X>>> norm2(X&& x) {
  static_assert(detail::rank_of<X> == 1, "league: norm2 takes a vector of rank 1");
  const auto input = detail::blas_input<1>("x", x);
  const detail::norm_problem<detail::blas_element_t<X>> p{input.batch.size(), input.vectors()};
  if (p.n == 0) return 0;
  const detail::site<Unit> at("norm2", input.batch.where());
  return at.is_gpu() ? detail::gpu::norm2(at, p) : detail::cpu_norm2(at, p);
}

}  // namespace league
