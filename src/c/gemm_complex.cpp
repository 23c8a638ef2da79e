// Products of complex numbers.
#include "gemm.hpp"

using namespace league::c;

namespace {

template <class Real>
league_status run(const char* function, const blas_product& p, const void* alpha, const void* beta) {
  using T = std::complex<Real>;
  return call(function,
              [&] { multiply<T, T>(p, *elements_at<T>("alpha", alpha, false), *elements_at<T>("beta", beta, false)); });
}

}  // namespace

void league::c::multiply_complex(league_type type, const batch_product& p) {
  type == LEAGUE_COMPLEX_FLOAT ? multiply<std::complex<float>>(p) : multiply<std::complex<double>>(p);
}

league_status league_cgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                           const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta, void* c,
                           int64_t ldc) {
  return run<float>(__func__, {device, transa, transb, m, n, k, {a, lda, 0}, {b, ldb, 0}, {c, ldc, 0}, 1}, alpha, beta);
}

league_status league_cgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k,
                                   const void* alpha, const void* a, int64_t lda, int64_t stride_a, const void* b,
                                   int64_t ldb, int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                   int64_t stride_c, int64_t count) {
  return run<float>(
      __func__, {device, transa, transb, m, n, k, {a, lda, stride_a}, {b, ldb, stride_b}, {c, ldc, stride_c}, count},
      alpha, beta);
}

league_status league_zgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                           const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta, void* c,
                           int64_t ldc) {
  return run<double>(__func__, {device, transa, transb, m, n, k, {a, lda, 0}, {b, ldb, 0}, {c, ldc, 0}, 1}, alpha,
                     beta);
}

league_status league_zgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k,
                                   const void* alpha, const void* a, int64_t lda, int64_t stride_a, const void* b,
                                   int64_t ldb, int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                   int64_t stride_c, int64_t count) {
  return run<double>(
      __func__, {device, transa, transb, m, n, k, {a, lda, stride_a}, {b, ldb, stride_b}, {c, ldc, stride_c}, count},
      alpha, beta);
}
