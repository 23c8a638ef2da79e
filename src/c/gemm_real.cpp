// Products of float and double.
#include "gemm.hpp"

using namespace league::c;

namespace {

template <class T>
league_status run(const char* function, const blas_product& p, T alpha, T beta) {
  return call(function, [&] { multiply<T, T>(p, alpha, beta); });
}

}  // namespace

league_status league_sgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha,
                           const float* a, int64_t lda, const float* b, int64_t ldb, float beta, float* c,
                           int64_t ldc) {
  return run<float>(__func__, {device, transa, transb, m, n, k, {a, lda, 0}, {b, ldb, 0}, {c, ldc, 0}, 1}, alpha, beta);
}

league_status league_sgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha,
                                   const float* a, int64_t lda, int64_t stride_a, const float* b, int64_t ldb,
                                   int64_t stride_b, float beta, float* c, int64_t ldc, int64_t stride_c,
                                   int64_t count) {
  return run<float>(
      __func__, {device, transa, transb, m, n, k, {a, lda, stride_a}, {b, ldb, stride_b}, {c, ldc, stride_c}, count},
      alpha, beta);
}

league_status league_dgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha,
                           const double* a, int64_t lda, const double* b, int64_t ldb, double beta, double* c,
                           int64_t ldc) {
  return run<double>(__func__, {device, transa, transb, m, n, k, {a, lda, 0}, {b, ldb, 0}, {c, ldc, 0}, 1}, alpha,
                     beta);
}

league_status league_dgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha,
                                   const double* a, int64_t lda, int64_t stride_a, const double* b, int64_t ldb,
                                   int64_t stride_b, double beta, double* c, int64_t ldc, int64_t stride_c,
                                   int64_t count) {
  return run<double>(
      __func__, {device, transa, transb, m, n, k, {a, lda, stride_a}, {b, ldb, stride_b}, {c, ldc, stride_c}, count},
      alpha, beta);
}

league_status league_batch_gemm(int device, league_type type, char transa, char transb, int64_t m, int64_t n, int64_t k,
                                const league_scalars* alpha, const league_batch* a, const league_batch* b,
                                const league_scalars* beta, const league_batch* c, int64_t count) {
  return call(__func__, [&] {
    const batch_product p{device, transa, transb, m, n, k, alpha, a, b, beta, c, count};
    with_type("type", type, blas_types{}, [&](auto tag) {
      if constexpr (league::detail::is_complex<typename decltype(tag)::type>) {
        multiply_complex(type, p);
      } else {
        multiply<typename decltype(tag)::type>(p);
      }
    });
  });
}
