// Checks a vector operation's operands, and sends it to its device's kernel.
#pragma once

#include <league/kernels/blas/checks.hpp>
#include <league/kernels/blas/cpu/gemv.hpp>
#include <league/kernels/blas/cpu/reduce.hpp>
#include <league/kernels/blas/cpu/update.hpp>
#include <league/kernels/blas/gpu/blas.hpp>

namespace league::detail {

template <class Unit, class Sum, class T, class Y>
inline void run_gemv(Sum alpha, const blas_operand<const T, 2>& a, const blas_operand<const T, 1>& x, Sum beta,
                     const blas_operand<Y, 1>& y) {
  detail::check_extents_match("gemv", a, 2, x, 1);
  detail::check_extents_match("gemv", a, 1, y, 1);
  detail::check_output("gemv", y, a, x);
  if (y.batch.size() == 0) return;
  gemv_problem<number_t<T>, number_t<Y>> p{
      y.batch.extent(0), a.batch.extent(1), a.batch.extent(2), a.matrices(), x.vectors(), y.vectors(), alpha, beta};
  if (is_zero(alpha) || p.n == 0) p = {p.count, p.m, 0, {}, {}, p.y, {}, beta};
  const site<Unit> at("gemv", y.batch.where());
  if (p.n == 0 && is_one(beta)) return;
  at.is_gpu() ? gpu::gemv(at, p) : detail::cpu_gemv(at, p);
}

template <class Unit, class Sum, class T>
inline void run_ger(Sum alpha, const blas_operand<const T, 1>& x, const blas_operand<const T, 1>& y,
                    const blas_operand<T, 2>& a) {
  detail::check_extents_match("ger", a, 1, x, 1);
  detail::check_extents_match("ger", a, 2, y, 1);
  detail::check_output("ger", a, x, y);
  if (a.batch.size() == 0 || is_zero(alpha)) return;
  ger_problem<number_t<T>> p{
      a.batch.extent(0), a.batch.extent(1), a.batch.extent(2), x.vectors(), y.vectors(), a.matrices(), alpha};
  if (p.a.row_stride < p.a.col_stride) {
    std::swap(p.m, p.n);
    std::swap(p.x, p.y);
    std::swap(p.a.row_stride, p.a.col_stride);
  }
  const site<Unit> at("ger", a.batch.where());
  at.is_gpu() ? gpu::ger(at, p) : detail::cpu_ger(at, p);
}

template <class Unit, class Sum, class T>
inline void run_axpy(Sum alpha, const blas_operand<const T, 1>& x, const blas_operand<T, 1>& y) {
  const axpy_problem<number_t<T>> p{y.batch.size(), x.vectors(), y.vectors(), alpha};
  detail::check_extents_match("axpy", x, 1, y, 1);
  const bool is_in_place = p.x.data == p.y.data && p.x.stride == p.y.stride && x.batch.where() == y.batch.where();
  is_in_place ? detail::check_output("axpy", y) : detail::check_output("axpy", y, x);
  if (p.n == 0 || is_zero(alpha)) return;
  const site<Unit> at("axpy", y.batch.where());
  at.is_gpu() ? gpu::axpy(at, p) : detail::cpu_axpy(at, p);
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
