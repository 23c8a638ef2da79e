// Matrix-vector and vector operations.
//
// Types are gemm's: float, double, their std::complex, half and bfloat16. 16-bit floats are summed in float, and alpha
// and beta convert to the type of the sum. Arguments may have any strides, and inputs may be conjugated. alpha = 0
// reads no input, and beta = 0 does not read y.
//
// A batch has one more leading dimension, or is a pointer_batch. Its alpha and beta may be views of rank 1 on its
// device, with a value for each item in the type of the sum. A null pointer throws; pointers are not checked for
// overlap.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/blas/run.hpp>

namespace league {

// y = alpha a x + beta y. With y of rank 2 (item, row) it is a batch, and a and x have a leading item dimension too, or
// serve every item. y has the type of a and x, or float if they are 16-bit, and shares no element with them.
template <class Alpha, class A, class X, class Beta, class Y, class Unit = detail::this_unit,
          detail::if_any_operand<A, X, Y> = 0>
void gemv(const Alpha& alpha, A&& a, X&& x, const Beta& beta, Y&& y) {
  using T = detail::blas_element_t<A, X>;
  using sum = detail::accumulator_t<T>;
  using out = detail::number_t<detail::batch_value_t<Y>>;
  static_assert(std::is_same_v<out, T> || std::is_same_v<out, sum>,
                "league: gemv's y has the element type of a and x, or float when they are half or bfloat16");
  detail::run_gemv<Unit, detail::any_pointer_batch<A, X, Y>>(alpha, detail::blas_input<2>("gemv", "a", a),
                                                             detail::blas_input<1>("gemv", "x", x), beta,
                                                             detail::blas_output<1>("gemv", "y", y));
}

// a += alpha x y', where y' is the plain transpose: pass conjugated(y) for BLAS's gerc. With a of rank 3 it is a batch,
// as for gemv. a shares no element with x or y.
template <class Alpha, class X, class Y, class A, class Unit = detail::this_unit, detail::if_any_operand<X, Y, A> = 0>
void ger(const Alpha& alpha, X&& x, Y&& y, A&& a) {
  detail::run_ger<Unit, detail::blas_element_t<A, X, Y>, detail::any_pointer_batch<X, Y, A>>(
      alpha, detail::blas_input<1>("ger", "x", x), detail::blas_input<1>("ger", "y", y),
      detail::blas_output<2>("ger", "a", a));
}

// y += alpha x. x may be y itself, but shares no element with it otherwise.
template <class Alpha, class X, class Y, class Unit = detail::this_unit, detail::if_any_operand<X, Y> = 0>
void axpy(Alpha alpha, X&& x, Y&& y) {
  using T = detail::blas_element_t<X, Y>;
  static_assert(detail::rank_of<X> == 1 && detail::rank_of<Y> == 1, "league: axpy takes vectors of rank 1");
  detail::run_axpy<Unit>(detail::convert<detail::accumulator_t<T>>(alpha), detail::blas_input<1>("axpy", "x", x),
                         detail::blas_output<1>("axpy", "y", y));
}

// y = alpha x + beta y. x may be y itself, but shares no element with it otherwise.
template <class Alpha, class X, class Beta, class Y, class Unit = detail::this_unit, detail::if_any_operand<X, Y> = 0>
void axpby(Alpha alpha, X&& x, Beta beta, Y&& y) {
  using sum = detail::accumulator_t<detail::blas_element_t<X, Y>>;
  static_assert(detail::rank_of<X> == 1 && detail::rank_of<Y> == 1, "league: axpby takes vectors of rank 1");
  detail::run_axpby<Unit>(detail::convert<sum>(alpha), detail::blas_input<1>("axpby", "x", x),
                          detail::convert<sum>(beta), detail::blas_output<1>("axpby", "y", y));
}

// The sum of x(i) y(i), in their type or in float if that is 16-bit. It does not conjugate: the inner product is
// dot(conjugated(x), y).
template <class X, class Y, class Unit = detail::this_unit, detail::if_any_operand<X, Y> = 0>
auto dot(X&& x, Y&& y) {
  using result = detail::accumulator_t<detail::value_of<X>>;
  static_assert(detail::rank_of<X> == 1 && detail::rank_of<Y> == 1, "league: dot takes vectors of rank 1");
  return detail::convert<result>(detail::run_dot<Unit, detail::blas_element_t<X, Y>>(
      detail::blas_input<1>("dot", "x", x), detail::blas_input<1>("dot", "y", y)));
}

// The Euclidean norm. It overflows or underflows only if the result does.
template <class X, class Unit = detail::this_unit, detail::if_any_operand<X> = 0>
detail::real_t<detail::accumulator_t<detail::value_of<X>>> norm2(X&& x) {
  static_assert(detail::rank_of<X> == 1, "league: norm2 takes a vector of rank 1");
  return detail::run_norm2<Unit, detail::blas_element_t<X>>(detail::blas_input<1>("norm2", "x", x));
}

}  // namespace league
