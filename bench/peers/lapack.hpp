// LU, inverses and batched gemv in OpenBLAS, MKL, cuBLAS and cuSOLVER. Matrices are column-major with no gaps, which is
// those libraries' own order, and pivots count from 1.
#pragma once

#include "peers/cpu.hpp"
#include "peers/cuda.hpp"

namespace league::bench {

// `count` matrices of n by n, and the same as an array of pointers.
template <class T>
struct square_batch {
  int count;
  int n;
  T* data;
  T** pointers;

  T* operator[](index_t item) const { return data + item * n * n; }
};

template <class T>
std::string routine(const char* before, const char* after, bool capital = false) {
  return detail::join(
      before, (capital ? "SDCZ" : "sdcz")[(detail::is_complex<T> ? 2 : 0) + sizeof(detail::real_t<T>) / 8], after);
}

namespace lapack {

// One call for each item, from league's own threads; or for one item, the library's, which are otherwise turned off.
template <class Call>
contender loop(const library& peer, int count, const Call& call) {
  if (count == 1) return {peer.name(), [=] { call(0); }};
  const bool is_mkl = peer.name() == std::string("MKL");
  const auto set_threads = peer.get<void(int)>(is_mkl ? "MKL_Set_Num_Threads" : "openblas_set_num_threads");
  return {detail::join(peer.name(), " loop"), [=] {
            set_threads(1);
#pragma omp parallel for
            for (index_t item = 0; item < count; ++item) call(item);
            set_threads(omp_get_max_threads());
          }};
}

template <class T>
auto getrf(const library& peer, square_batch<T> a, int* pivots) {
  const auto function = peer.get<void(const int*, const int*, T*, const int*, int*, int*)>(routine<T>("", "getrf_"));
  return [=](index_t item) {
    int info = 0;
    function(&a.n, &a.n, a[item], &a.n, pivots + item * a.n, &info);
  };
}

template <class T>
contender getrf_batch(const library& mkl, square_batch<T> a, int* pivots, int* info) {
  using in = const int*;
  const auto function = mkl.get<void(in, in, T*, in, in, int*, in, in, int*)>(routine<T>("", "getrf_batch_strided"));
  return {"MKL batch",
          [=, stride = a.n * a.n] { function(&a.n, &a.n, a.data, &a.n, &stride, pivots, &a.n, &a.count, info); }};
}

// With one right-hand side.
inline contender getrs(const library& peer, square_batch<double> a, const int* pivots, double* b) {
  using in = const int*;
  const auto function =
      peer.get<void(const char*, in, in, const double*, in, in, double*, in, int*, std::size_t)>("dgetrs_");
  return loop(peer, a.count, [=](index_t item) {
    const int one = 1;
    int info = 0;
    function("N", &a.n, &one, a[item], &a.n, pivots + item * a.n, b + item * a.n, &a.n, &info, 1);
  });
}

// In place.
template <class T>
contender invert(const library& peer, square_batch<T> a, int* pivots) {
  const auto getri =
      peer.get<void(const int*, T*, const int*, const int*, T*, const int*, int*)>(routine<T>("", "getri_"));
  const int size = 256 * a.n;
  const auto work = std::make_shared<tensor<T, 2>>(device::host(), omp_get_max_threads(), size);
  return loop(peer, a.count, [=, factor = getrf(peer, a, pivots)](index_t item) {
    int info = 0;
    factor(item);
    getri(&a.n, a[item], &a.n, pivots + item * a.n, &(*work)(omp_get_thread_num(), 0), &size, &info);
  });
}

inline constexpr int column_major = 102;

inline contender gemv_batch(const library& mkl, square_batch<double> a, bool transposes, const double* x, double* y) {
  const auto function = mkl.get<void(int, int, int, int, double, const double*, int, int, const double*, int, int,
                                     double, double*, int, int, int)>("cblas_dgemv_batch_strided");
  return {"MKL batch", [=] {
            function(column_major, cblas::code_of(transposes), a.n, a.n, 1, a.data, a.n, a.n * a.n, x, 1, a.n, 0, y, 1,
                     a.n, a.count);
          }};
}

inline contender gemv_loop(const library& peer, square_batch<double> a, bool transposes, const double* x, double* y) {
  const auto function =
      peer.get<void(int, int, int, int, double, const double*, int, const double*, int, double, double*, int)>(
          "cblas_dgemv");
  return loop(peer, a.count, [=](index_t item) {
    function(column_major, cblas::code_of(transposes), a.n, a.n, 1, a[item], a.n, x + item * a.n, 1, 0, y + item * a.n,
             1);
  });
}

}  // namespace lapack

namespace cuda {

template <class T>
contender getrf_batched(const cuda_library& cublas, square_batch<T> a, int* pivots, int* info) {
  return cublas.waiting(routine<T>("cublas", "getrfBatched", true), a.n, a.pointers, a.n, pivots, info, a.count);
}

inline contender getrs_batched(const cuda_library& cublas, square_batch<double> a, const int* pivots, double** b) {
  const auto info = std::make_shared<int>();  // on the host
  const contender call = cublas.waiting("cublasDgetrsBatched", cuda_library::plain, a.n, 1, a.pointers, a.n, pivots, b,
                                        a.n, info.get(), a.count);
  return {call.name, [info, call] { call.run(); }};
}

// It leaves the factors in a.
template <class T>
contender invert_batched(const cuda_library& cublas, square_batch<T> a, square_batch<T> out, int* pivots, int* info) {
  const auto factor =
      cublas.queued(routine<T>("cublas", "getrfBatched", true), a.n, a.pointers, a.n, pivots, info, a.count);
  const contender finish = cublas.waiting(routine<T>("cublas", "getriBatched", true), a.n, a.pointers, a.n, pivots,
                                          out.pointers, a.n, info, a.count);
  return {finish.name, [=] {
            factor();
            finish.run();
          }};
}

// Of one matrix.
template <class T>
contender getrf(const cuda_library& cusolver, device where, square_batch<T> a, int* pivots, int* info) {
  int size = 0;
  cusolver.queued(routine<T>("cusolverDn", "getrf_bufferSize", true), a.n, a.n, a.data, a.n, &size)();
  const auto work = std::make_shared<tensor<T, 1>>(where, size + 1);
  const contender call =
      cusolver.waiting(routine<T>("cusolverDn", "getrf", true), a.n, a.n, a.data, a.n, work->data(), pivots, info);
  return {call.name, [work, call] { call.run(); }};
}

inline contender gemv_batched(const cuda_library& cublas, square_batch<double> a, bool transposes, double** x,
                              double** y) {
  return cublas.waiting("cublasDgemvBatched", transposes ? cuda_library::transposed : cuda_library::plain, a.n, a.n,
                        &cuda_one<double>, a.pointers, a.n, x, 1, &cuda_zero<double>, y, 1, a.count);
}

}  // namespace cuda
}  // namespace league::bench
