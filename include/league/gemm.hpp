// Matrix products: c = alpha a b + beta c.
//
// Types: float, double and their std::complex; or half or bfloat16 in a and b, with that type or float in c. 16-bit
// products are summed in float. alpha and beta convert to the type of the sum.
//
// float8_e4m3, float8_e5m2 or std::int8_t in a and b go into float, half or bfloat16, and int8 also into std::int32_t.
// int8 products are summed exactly, in int32, so the inner dimension is below 2^17. For a c of floats that sum then
// becomes a float; for int32 the limit is divided by alpha, and adding beta c wraps.
//
// a, b and c are matrices, or batches of rank 3 (item, row, column) or pointer_batch, with any strides. With a batch
// in c, a matrix in a or b serves every item. a and b may be conjugated, and may alias each other; c shares no element
// with them or with itself. As in BLAS, beta = 0 never reads c, alpha = 0 never reads a or b, and an empty inner
// dimension still scales c.
//
// In a batch, alpha and beta may be views of rank 1 on its device, with a value for each item in the type of the sum.
// An item whose alpha is 0 ignores the values of a and b, but they are still read.
//
// An epilogue is a function of (value, row, column), or of (value, row, column, item). It is called once for each
// element with alpha a b + beta c in the type of the sum, and its result is stored. Until then that element of c keeps
// its old value, which the epilogue may read.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/gemm/run.hpp>

namespace league {

struct gemm_options {
  // Lets NVIDIA's tensor cores round float inputs to 11 bits. Other devices and types ignore it.
  bool tf32 = false;

  // Reads a pointer_batch's pointers on the host first, so that a null one or an overlap throws.
  bool check_pointers = true;

  // For 8-bit a and b, and a c of floats: what each row of a, and each column of b, is multiplied by. One value serves
  // the whole operand. They are on c's device, and serve every item of a batch.
  view<const float, 1> a_scales = {};
  view<const float, 1> b_scales = {};
};

// One product of gemm_grouped.
template <class T, class C = T>
struct gemm_problem {
  detail::gemm_sum_t<C> alpha;
  view<const T, 2> a;
  view<const T, 2> b;
  detail::gemm_sum_t<C> beta;
  view<C, 2> c;
  bool conjugate_a = false;
  bool conjugate_b = false;
};

namespace detail {

template <class Element>
inline constexpr bool is_gemm_problem = false;
template <class T, class C>
inline constexpr bool is_gemm_problem<gemm_problem<T, C>> = true;

template <class Problems, class List = decltype(league::view_of(std::declval<const Problems&>()))>
using if_problems = std::enable_if_t<is_gemm_problem<typename List::value_type>, int>;

}  // namespace detail

template <class Alpha, class A, class B, class Beta, class C, class Unit = detail::this_unit,
          detail::if_any_operand<A, B, C> = 0>
void gemm(const Alpha& alpha, A&& a, B&& b, const Beta& beta, C&& c) {
  detail::run_gemm<Unit>(alpha, a, b, beta, c);
}

template <class Alpha, class A, class B, class Beta, class C, class Unit = detail::this_unit,
          detail::if_any_operand<A, B, C> = 0>
void gemm(const Alpha& alpha, A&& a, B&& b, const Beta& beta, C&& c, const gemm_options& options) {
  detail::run_gemm<Unit>(alpha, a, b, beta, c, detail::no_epilogue{}, options);
}

template <class Alpha, class A, class B, class Beta, class C, class F, detail::if_not<F, gemm_options> = 0,
          class Unit = detail::this_unit, detail::if_any_operand<A, B, C> = 0>
void gemm(const Alpha& alpha, A&& a, B&& b, const Beta& beta, C&& c, F epilogue) {
  detail::run_gemm<Unit>(alpha, a, b, beta, c, epilogue);
}

template <class Alpha, class A, class B, class Beta, class C, class F, class Unit = detail::this_unit,
          detail::if_any_operand<A, B, C> = 0>
void gemm(const Alpha& alpha, A&& a, B&& b, const Beta& beta, C&& c, F epilogue, const gemm_options& options) {
  detail::run_gemm<Unit>(alpha, a, b, beta, c, epilogue, options);
}

// c = a b.
template <class A, class B, class C, class Unit = detail::this_unit, detail::if_any_operand<A, B, C> = 0>
void gemm(A&& a, B&& b, C&& c) {
  detail::run_gemm<Unit>(1, a, b, 0, c);
}

template <class A, class B, class C, class Unit = detail::this_unit, detail::if_any_operand<A, B, C> = 0>
void gemm(A&& a, B&& b, C&& c, const gemm_options& options) {
  detail::run_gemm<Unit>(1, a, b, 0, c, detail::no_epilogue{}, options);
}

// Products of different sizes in one launch. `problems` is a contiguous host container of gemm_problem, whose
// matrices are all on one device. Any may be empty. No c shares an element with another problem's matrices.
template <class Problems, class Unit = detail::this_unit, detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems) {
  detail::run_gemm_grouped<Unit>(league::view_of(problems));
}

template <class Problems, class Unit = detail::this_unit, detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems, const gemm_options& options) {
  detail::run_gemm_grouped<Unit>(league::view_of(problems), detail::no_epilogue{}, options);
}

template <class Problems, class F, detail::if_not<F, gemm_options> = 0, class Unit = detail::this_unit,
          detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems, F epilogue) {
  detail::run_gemm_grouped<Unit>(league::view_of(problems), epilogue);
}

template <class Problems, class F, class Unit = detail::this_unit, detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems, F epilogue, const gemm_options& options) {
  detail::run_gemm_grouped<Unit>(league::view_of(problems), epilogue, options);
}

}  // namespace league
