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

  static constexpr int threads = 256;
  static constexpr int block_cols = 64;          // exchanged and solved by one task
  static constexpr int panel_bytes = 30 * 1024;  // a panel this small stays in team memory
  static constexpr int teams_per_processor = 2;
};

// gemm's engines, for lu_tuning's threads and a depth of one panel.
template <isa Isa, class T>
struct lu_update : type_tag<tiling<fma_engine<T>, 64, 64, 16, 2, 4, 2>> {};

// clang-format off
template <isa Isa> struct lu_update<Isa, float> : type_tag<tiling<fma_engine<float>, 128, 64, 16, 4, 2, 2>> {};
template <isa Isa> struct lu_update<Isa, complex<double>> : type_tag<plain_tiling<complex<double>>> {};
template <> struct lu_update<isa_mma, double> : type_tag<tiling<mma_engine<double>, 64, 64, 16, 2, 4, 2>> {};
template <> struct lu_update<isa_mma, complex<double>> : type_tag<tiling<mma_engine<complex<double>>, 64, 32, 8, 4, 2, 2>> {};
// clang-format on

template <isa Isa, class T>
using lu_tiling =
    std::conditional_t<Isa == isa_mfma, typename gemm_tuning<isa_mfma, T>::small, typename lu_update<Isa, T>::type>;

}  // namespace league::detail::gpu
