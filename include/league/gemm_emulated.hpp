// Products of float, double and their std::complex, made of int8 products: for GPUs with few units for double.
//
// Each row of a and each column of b is scaled to integers, whose product is exact. So by default every element of a b
// is correctly rounded, and is the same on every device. alpha and beta are then applied as gemm applies them. If a row
// or column spans more than 125 bits, or holds a NaN or an infinity, gemm's own kernel makes the product, on the same
// device.
//
// a, b and c are as gemm's, but not a pointer_batch. A batch's items are multiplied in turn.
#pragma once

#include <league/gemm.hpp>
#include <league/kernels/gemm_emulated/run.hpp>

namespace league {

// c = alpha a b + beta c.
template <class Alpha, class A, class B, class Beta, class C, class Unit = detail::this_unit,
          detail::if_any_operand<A, B, C> = 0>
emulation_result gemm_emulated(const Alpha& alpha, A&& a, B&& b, const Beta& beta, C&& c,
                               const emulation_options& options = {}) {
  return detail::run_gemm_emulated<Unit>(alpha, a, b, beta, c, options);
}

// c = a b.
template <class A, class B, class C, class Unit = detail::this_unit, detail::if_any_operand<A, B, C> = 0>
emulation_result gemm_emulated(A&& a, B&& b, C&& c, const emulation_options& options = {}) {
  return detail::run_gemm_emulated<Unit>(1, a, b, 0, c, options);
}

}  // namespace league
