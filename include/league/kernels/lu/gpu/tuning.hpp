// Tuning of the dense solvers on a GPU. All are chosen, not measured.
#pragma once

#include <league/kernels/gemm/gpu/tuning.hpp>

namespace league::detail::gpu {

template <class T>
struct lu_tuning {
  // The largest small item, and the width of a large one's panels. A row of either takes at most 64 registers.
  static constexpr int side = sizeof(T) <= 8 ? 32 : 16;
  static constexpr int run = 4;  // elements of such a row between two tests for its end

  static constexpr int small_threads = 64;
  static constexpr int most_small_rhs = 256;  // a small item's lanes take its columns in turn

  // A panel keeps few threads busy, and a thread takes about 170 registers. So teams are small, for three to fit.
  static constexpr int threads = 128;
  static constexpr int teams_per_processor = 3;
  static constexpr int block_cols = 32;  // exchanged and solved by one task
  static constexpr int tall_rows = 4;    // that a thread takes at a time in a tall panel, to have more loads in flight
};

// gemm's engines, in tiles whose registers are no more than a panel's.
template <isa Isa, class T>
struct lu_update : type_tag<tiling<fma_engine<T>, sizeof(T) <= 8 ? 64 : 32, sizeof(T) <= 4 ? 64 : 32, 8, 2, 2, 2>> {};

template <>
struct lu_update<isa_mma, double> : type_tag<tiling<mma_engine<double>, 64, 32, 16, 2, 2, 2>> {};

template <>
struct lu_update<isa_mma, complex<double>> : type_tag<tiling<mma_engine<complex<double>>, 32, 32, 8, 2, 2, 2>> {};

template <class T>
struct lu_update<isa_mfma, T> {
  using small = typename gemm_tuning<isa_mfma, T>::small;
  using type = tiling<typename small::engine, small::rows, small::cols / 2, small::depth, 2, 1, 2>;
};

}  // namespace league::detail::gpu
