// Checks a vector operation's operands, and sends it to its device's kernel.
#pragma once

#include <league/gpu/pointer_check.hpp>
#include <league/kernels/blas/checks.hpp>
#include <league/kernels/blas/cpu/gemv.hpp>
#include <league/kernels/blas/cpu/reduce.hpp>
#include <league/kernels/blas/cpu/update.hpp>
#include <league/kernels/blas/gpu/blas.hpp>

namespace league::detail {

// HasPointers: some operand is a pointer_batch.
template <class Unit, bool HasPointers, class Alpha, class T, class Beta, class Y>
inline void run_gemv(const Alpha& alpha, const blas_operand<const T, 2>& a, const blas_operand<const T, 1>& x,
                     const Beta& beta, const blas_operand<Y, 1>& y) {
  using sum = accumulator_t<number_t<T>>;
  detail::check_extents_match("gemv", a, 2, x, 1);
  detail::check_extents_match("gemv", a, 1, y, 1);
  detail::check_output("gemv", y, a, x);
  gemv_problem<number_t<T>, number_t<Y>> p{y.batch.extent(0),
                                           a.batch.extent(1),
                                           a.batch.extent(2),
                                           a.matrices(),
                                           x.vectors(),
                                           y.vectors(),
                                           detail::item_scalars_of<sum>("gemv", "alpha", alpha, "y", y.batch),
                                           detail::item_scalars_of<sum>("gemv", "beta", beta, "y", y.batch)};
  if (y.batch.size() == 0) return;
  if (p.alpha.is_always_zero() || p.n == 0) p = {p.count, p.m, 0, {}, {}, p.y, {}, p.beta};
  const site<Unit> at("gemv", y.batch.where());
  if (p.n == 0 && p.beta.is_always_one()) return;
  const auto run = [&](int* bad_pointer) { at.is_gpu() ? gpu::gemv(at, p, bad_pointer) : detail::cpu_gemv(at, p); };
  if constexpr (HasPointers) {
    gpu::with_checked_pointers(at, p.count, {{"a", p.a.pointers}, {"x", p.x.pointers}, {"y", p.y.pointers}}, run);
  } else {
    run(nullptr);
  }
}

template <class Unit, class Number, bool HasPointers, class Alpha, class T>
inline void run_ger(const Alpha& alpha, const blas_operand<const T, 1>& x, const blas_operand<const T, 1>& y,
                    const blas_operand<T, 2>& a) {
  detail::check_extents_match("ger", a, 1, x, 1);
  detail::check_extents_match("ger", a, 2, y, 1);
  detail::check_output("ger", a, x, y);
  ger_problem<Number> p{a.batch.extent(0),
                        a.batch.extent(1),
                        a.batch.extent(2),
                        x.vectors(),
                        y.vectors(),
                        a.matrices(),
                        detail::item_scalars_of<accumulator_t<Number>>("ger", "alpha", alpha, "a", a.batch)};
  if (a.batch.size() == 0 || p.alpha.is_always_zero()) return;
  if (p.a.row_stride < p.a.col_stride) p = {p.count, p.n, p.m, p.y, p.x, p.a.transposed(), p.alpha};
  const site<Unit> at("ger", a.batch.where());
  if constexpr (HasPointers || is_per_item<Alpha>) {
    gpu::with_checked_pointers(
        at, p.count, {{"x", x.pointers}, {"y", y.pointers}, {"a", a.pointers}},
        [&](int* bad_pointer) { at.is_gpu() ? gpu::ger_items(at, p, bad_pointer) : detail::cpu_ger(at, p); });
  } else {
    at.is_gpu() ? gpu::ger(at, p) : detail::cpu_ger(at, p);
  }
}

template <class Sum, class T>
inline axpy_problem<number_t<T>> check_axpy(const char* operation, Sum alpha, const blas_operand<const T, 1>& x,
                                            const blas_operand<T, 1>& y) {
  const axpy_problem<number_t<T>> p{y.batch.size(), x.vectors(), y.vectors(), alpha};
  detail::check_extents_match(operation, x, 1, y, 1);
  const bool is_in_place = p.x.data == p.y.data && p.x.stride == p.y.stride && x.batch.where() == y.batch.where();
  is_in_place ? detail::check_output(operation, y) : detail::check_output(operation, y, x);
  return p;
}

template <class Unit, class Sum, class T>
inline void run_axpy(Sum alpha, const blas_operand<const T, 1>& x, const blas_operand<T, 1>& y) {
  const auto p = detail::check_axpy("axpy", alpha, x, y);
  if (p.n == 0 || is_zero(alpha)) return;
  const site<Unit> at("axpy", y.batch.where());
  at.is_gpu() ? gpu::axpy(at, p) : detail::cpu_axpy(at, p);
}

template <class Unit, class Sum, class T>
inline void run_axpby(Sum alpha, const blas_operand<const T, 1>& x, Sum beta, const blas_operand<T, 1>& y) {
  const axpby_problem<number_t<T>> p{detail::check_axpy("axpby", alpha, x, y), beta};
  if (p.n == 0 || (is_zero(alpha) && is_one(beta))) return;
  const site<Unit> at("axpby", y.batch.where());
  at.is_gpu() ? gpu::axpby(at, p) : detail::cpu_axpby(at, p);
}

template <class Unit, class T, class X, class Y>
inline accumulator_t<T> run_dot(const X& x, const Y& y) {
  detail::check_extents_match("dot", x, 1, y, 1);
  const dot_problem<T> p{x.batch.size(), x.vectors(), y.vectors()};
  if (p.n == 0) return {};
  check_same_device("dot", "x", x.batch.where(), "y", y.batch.where());
  const site<Unit> at("dot", x.batch.where());
  return at.is_gpu() ? gpu::dot(at, p) : detail::cpu_dot(at, p);
}

template <class Unit, class T, class X>
inline real_t<accumulator_t<T>> run_norm2(const X& x) {
  const norm_problem<T> p{x.batch.size(), x.vectors()};
  if (p.n == 0) return 0;
  const site<Unit> at("norm2", x.batch.where());
  return at.is_gpu() ? gpu::norm2(at, p) : detail::cpu_norm2(at, p);
}

}  // namespace league::detail
