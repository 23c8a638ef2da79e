// OpenBLAS and MKL, each with as many threads as league has. Matrices are row-major, and integers have 32 bits.
#pragma once

#include <omp.h>

#include <memory>
#include <type_traits>
#include <vector>

#include <league/core/csr.hpp>

#include "peers/library.hpp"
#include "support/product_shape.hpp"

namespace league::bench {

inline std::optional<library> open_openblas() {
  auto openblas = library::open("OpenBLAS", {"libopenblas.so.0"});
  if (openblas) {
    openblas->get<void(int)>("openblas_set_num_threads")(omp_get_max_threads());
    note("OpenBLAS", openblas->get<const char*()>("openblas_get_config")());
  }
  return openblas;
}

inline std::optional<library> open_mkl() {
  auto mkl = library::open("MKL", {"libmkl_rt.so.2", "libmkl_rt.so"});
  if (mkl) {
#ifndef __clang__  // by default MKL speaks to LLVM's OpenMP runtime
    constexpr int gnu_threading = 3;
    mkl->get<int(int)>("MKL_Set_Threading_Layer")(gnu_threading);
#endif
    mkl->get<void(int)>("MKL_Set_Dynamic")(0);
    mkl->get<void(int)>("MKL_Set_Num_Threads")(omp_get_max_threads());
    char version[200] = {};
    mkl->get<void(char*, int)>("MKL_Get_Version_String")(version, sizeof version - 1);
    const std::string text = version;
    note("MKL", text.substr(0, text.find(" Build")));
  }
  return mkl;
}

struct cpu_peers {
  std::optional<library> openblas;  // opened first, so that it binds to its own BLAS symbols
  std::optional<library> mkl;

  explicit cpu_peers(const settings& run) {
    if (!run.peers || !run.where.is_host()) return;
    openblas = open_openblas();
    mkl = open_mkl();
  }

  std::vector<library> all() const {
    std::vector<library> found;
    for (const auto& peer : {openblas, mkl}) {
      if (peer) found.push_back(*peer);
    }
    return found;
  }
};

namespace cblas {

inline constexpr int row_major = 101;

inline int code_of(bool transposes) { return transposes ? 112 : 111; }

template <class T>
std::string symbol(const char* routine) {
  return detail::join("cblas_", std::is_same_v<T, float> ? "s" : "d", routine);
}

template <class T>
auto gemm(const library& blas, product_shape s) {
  const auto function =
      blas.get<void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int)>(symbol<T>("gemm"));
  return [=](const T* a, const T* b, T* c) {
    function(row_major, code_of(s.transposes_a), code_of(s.transposes_b), s.m, s.n, s.k, 1, a,
             s.transposes_a ? s.m : s.k, b, s.transposes_b ? s.k : s.n, 0, c, s.n);
  };
}

// One call for each product, from league's own threads. OpenBLAS's pool would start inside each, so it is turned off.
template <class T>
contender gemm_loop(const library& blas, int count, int n, const T* a, const T* b, T* c) {
  const auto one = gemm<T>(blas, {n, n, n});
  const bool has_pool = blas.name() == std::string("OpenBLAS");
  const auto set_threads = has_pool ? blas.get<void(int)>("openblas_set_num_threads") : [](int /*threads*/) {};
  return {detail::join(blas.name(), " loop"), [=] {
            set_threads(1);
#pragma omp parallel for
            for (index_t i = 0; i < count; ++i) one(a + i * n * n, b + i * n * n, c + i * n * n);
            set_threads(omp_get_max_threads());
          }};
}

template <class T>
contender gemm_batch(const library& mkl, int count, int n, const T* a, const T* b, T* c) {
  const auto function =
      mkl.get<void(int, int, int, int, int, int, T, const T*, int, int, const T*, int, int, T, T*, int, int, int)>(
          symbol<T>("gemm_batch_strided"));
  const int plain = code_of(false);
  return {"MKL batch",
          [=] { function(row_major, plain, plain, n, n, n, 1, a, n, n * n, b, n, n * n, 0, c, n, n * n, count); }};
}

template <class T>
contender gemv(const library& blas, product_shape s, const T* a, const T* x, T* y) {
  const auto function =
      blas.get<void(int, int, int, int, T, const T*, int, const T*, int, T, T*, int)>(symbol<T>("gemv"));
  const int rows = s.transposes_a ? s.k : s.m;
  const int cols = s.transposes_a ? s.m : s.k;
  return {blas.name(), [=] { function(row_major, code_of(s.transposes_a), rows, cols, 1, a, cols, x, 1, 0, y, 1); }};
}

template <class T>
contender axpy(const library& blas, int n, T alpha, const T* x, T* y) {
  const auto function = blas.get<void(int, T, const T*, int, T*, int)>(symbol<T>("axpy"));
  return {blas.name(), [=] { function(n, alpha, x, 1, y, 1); }};
}

template <class T>
contender dot(const library& blas, int n, const T* x, const T* y, T* result) {
  const auto function = blas.get<T(int, const T*, int, const T*, int)>(symbol<T>("dot"));
  return {blas.name(), [=] { *result = function(n, x, 1, y, 1); }};
}

}  // namespace cblas

// y = a x, for double or complex double, and `width` vectors in row-major order. MKL may first analyse the matrix and
// copy it to another format; that is not timed.
template <class T>
contender mkl_spmv(const library& mkl, csr_view<T> a, const T* x, T* y, int width = 1) {
  struct description {
    int type = 20;  // general
    int mode = 0;
    int diagonal = 0;
  };
  constexpr int zero_based = 0;
  constexpr int not_transposed = 10;
  constexpr int expected_calls = 1000;
  const std::string prefix = detail::is_complex<T> ? "mkl_sparse_z_" : "mkl_sparse_d_";
  void* handle = nullptr;
  mkl.call(prefix + "create_csr", &handle, zero_based, static_cast<int>(a.rows()), static_cast<int>(a.cols()),
           a.offsets().data(), a.offsets().data() + 1, a.columns().data(), a.values().data());
  const std::shared_ptr<void> owner(handle, mkl.get<int(void*)>("mkl_sparse_destroy"));
  const auto one = detail::convert<detail::number_t<T>>(1.0);
  const auto zero = detail::convert<detail::number_t<T>>(0.0);
  std::function<void()> product;
  if (width == 1) {
    mkl.call("mkl_sparse_set_mv_hint", handle, not_transposed, description{}, expected_calls);
    product = mkl.bind(prefix + "mv", not_transposed, one, handle, description{}, x, zero, y);
  } else {
    constexpr int by_rows = 101;
    mkl.call("mkl_sparse_set_mm_hint", handle, not_transposed, description{}, by_rows, width, expected_calls);
    product =
        mkl.bind(prefix + "mm", not_transposed, one, handle, description{}, by_rows, x, width, width, zero, y, width);
  }
  mkl.call("mkl_sparse_optimize", handle);
  return {"MKL", [owner, product] { product(); }};
}

}  // namespace league::bench
