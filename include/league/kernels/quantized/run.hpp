// Runs the operations on quantised weights on their device. quantized.hpp has the contracts.
#pragma once

#include <league/kernels/quantized/checks.hpp>
#include <league/kernels/quantized/cpu/convert.hpp>
#include <league/kernels/quantized/cpu/gemm.hpp>
#include <league/kernels/quantized/gpu/convert.hpp>
#include <league/kernels/quantized/gpu/gemm.hpp>

namespace league::detail {

template <class Unit, class T, class Format>
void run_quantize(view<const T, 2> w, const new_weights<Format>& q) {
  static_assert(is_weight_number<T>, "league: quantize takes weights of half, bfloat16 or float");
  if (w.size() == 0) return;
  const site<Unit> at("quantize", w.where());
  const strided_rows<const T> from{w.data(), w.stride(0), w.stride(1)};
  weight_report report{};
  if (at.is_gpu()) {
    report = gpu::quantize_weights(at, from, q);
  } else {
    cpu::each_block(at, q, cpu::quantize_block<T, Format>{from, q, &report});
  }
  if (report.not_finite == 0) return;
  const index_t place = w.size() - report.not_finite;
  fail(at.operation, ": w(", place / q.cols, ", ", place % q.cols, ") is not finite");
}

template <class Unit, class Q, class Out>
void run_dequantize(const Q& q, Out& out_argument) {
  static_assert(rank_of<Out> == 2, "league: dequantize writes a matrix of rank 2");
  const auto out = detail::output_view(out_argument);
  using T = typename decltype(out)::element_type;
  static_assert(is_weight_number<T>, "league: dequantize writes half, bfloat16 or float");
  if (out.extent(0) != q.extent(0) || out.extent(1) != q.extent(1))
    fail("dequantize: q is ", detail::weights_text(q), " but out is ", detail::shape_text(out));
  detail::check_beside_weights("dequantize", "out", out, q);
  if (out.size() == 0) return;
  const site<Unit> at("dequantize", out.where());
  const auto w = detail::weights_of(q);
  const strided_rows<T> to{out.data(), out.stride(0), out.stride(1)};
  if (at.is_gpu()) return gpu::dequantize_weights(at, w, to);
  cpu::each_block(at, w, cpu::dequantize_block<plain_t<decltype(w)>, T>{w, to});
}

template <class Unit, class Alpha, class X, class Q, class Beta, class Y, class F = no_epilogue>
void run_weight_product(const Alpha& alpha, X& x, const Q& q, const Beta& beta, Y& y, const F& function = {}) {
  static_assert(rank_of<X> == 2 && rank_of<Y> == 2, "league: with quantised weights, x and y are matrices of rank 2");
  const view<const value_of<X>, 2> input = detail::stored_view(x);
  const auto output = detail::output_view(y);
  const auto problem = detail::check_weight_product("gemm", detail::convert<float>(alpha), input, q,
                                                    detail::convert<float>(beta), output);
  if (output.size() == 0 || (!has_epilogue<F> && problem.shape.k == 0 && is_one(problem.shape.beta))) return;
  const site<Unit> at("gemm", output.where());
  const auto epilogue = detail::epilogue_of<Unit, float>(function);
  if (!at.is_gpu()) return cpu::multiply_weights(at, problem, epilogue);
  if constexpr (has_epilogue<F>) named_t<Unit, F>::check_unique(at.operation);
  gpu::multiply_weights(at, problem, epilogue);
}

}  // namespace league::detail
