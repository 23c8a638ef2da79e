// A batch of products, from BLAS's arguments.
#pragma once

#include <league/gemm.hpp>

#include "batch.hpp"

namespace league::c {

template <class Untyped>
struct blas_matrices {
  Untyped* data;
  index_t ld;
  index_t stride;

  // As (item, row, column), after `trans`.
  template <class T>
  auto as_batch(const char* name, device where, char trans, index_t count, index_t rows, index_t cols) const {
    const index_t stored_rows = trans == 'N' ? rows : cols;
    if (ld < stored_rows) refuse("ld", name, " is ", ld, ", less than the ", stored_rows, " rows of ", name);
    if (stride < 0) refuse("stride_", name, " is ", stride, ", but cannot be negative");
    return strided(where, elements_at<T>(name, data, count == 0 || rows == 0 || cols == 0), {count, rows, cols},
                   {stride, trans == 'N' ? 1 : ld, trans == 'N' ? ld : 1});
  }
};

struct blas_product {
  int device;
  char transa;
  char transb;
  index_t m;
  index_t n;
  index_t k;
  blas_matrices<const void> a;
  blas_matrices<const void> b;
  blas_matrices<void> c;
  index_t count;
};

template <class T, class C, class Scalar>
void multiply(const blas_product& p, Scalar alpha, Scalar beta) {
  const device where = device_of(p.device);
  const char transa = trans_of("transa", p.transa);
  const char transb = trans_of("transb", p.transb);
  const index_t count = count_of("count", p.count);
  const index_t m = count_of("m", p.m);
  const index_t n = count_of("n", p.n);
  const index_t k = count_of("k", p.k);
  const auto a = p.a.as_batch<T>("a", where, transa, count, m, k);
  const auto b = p.b.as_batch<T>("b", where, transb, count, k, n);
  const auto c = p.c.as_batch<C>("c", where, 'N', count, m, n);
  const auto with_a = [&](const auto& left) {
    transb == 'C' ? gemm(alpha, left, conjugated(b), beta, c) : gemm(alpha, left, b, beta, c);
  };
  transa == 'C' ? with_a(conjugated(a)) : with_a(a);
}

struct batch_product {
  int device;
  char transa;
  char transb;
  index_t m;
  index_t n;
  index_t k;
  const league_scalars* alpha;
  const league_batch* a;
  const league_batch* b;
  const league_scalars* beta;
  const league_batch* c;
  index_t count;
};

template <class T>
void multiply(const batch_product& p) {
  with_form<T>(p.device, p.count, "c", p.c, [&](auto read) {
    const char transa = trans_of("transa", p.transa);
    const char transb = trans_of("transb", p.transb);
    const auto c = read.matrices("c", p.c, count_of("m", p.m), count_of("n", p.n));
    with_conjugation(transa, read.matrices("a", p.a, p.m, count_of("k", p.k), transa), [&](const auto& a) {
      with_conjugation(transb, read.matrices("b", p.b, p.k, p.n, transb), [&](const auto& b) {
        read.with_scalars("alpha", p.alpha, [&](auto alpha) {
          read.with_scalars("beta", p.beta, [&](auto beta) { gemm(alpha, a, b, beta, c); });
        });
      });
    });
  });
}

// It is compiled beside the other complex products, whose kernels it shares.
void multiply_complex(league_type type, const batch_product& p);

}  // namespace league::c
