// The tilings of products with quantised weights. All are chosen from the hardware's limits, not measured.
#pragma once

#include <league/kernels/gemm/gpu/schedule.hpp>
#include <league/kernels/quantized/gpu/hopper.hpp>

namespace league::detail::gpu {

// FMA is bound by its arithmetic from two or three rows, so one tile serves.
template <isa Isa, class Format, class T, bool = is_16_bit_float<T>>
struct weight_tuning {
  using few = weight_tiling<fma_weight_engine<Format, T>, 16, 64, Isa == isa_mma ? 4 : 2, 2>;
  using many = few;
};

// `few` is bound by the weights' bytes. Its turn takes 64 bytes of each row of codes, so a team has 16 KiB in flight,
// and an H100's processor holds four teams.
template <class Format, class T>
struct weight_tuning<isa_mma, Format, T, true> {
  using few = weight_tiling<mma_weight_engine<Format, T>, 16, 64 * codes_per_byte<Format>, 3, 4>;
  using many = weight_tiling<mma_weight_engine<Format, T>, 64, 64, 3, 3>;
  using hopper = weight_group_tiling<Format, T, 8>;
};

template <class Format, class T>
struct weight_tuning<isa_mfma, Format, T, true> {
  using few = weight_tiling<mfma_weight_engine<Format, T>, 16, 128, 2, Format::bits == 4 ? 2 : 1>;
  using many = weight_tiling<mfma_weight_engine<Format, T>, 64, 64, 2, Format::bits == 4 ? 2 : 1>;
};

struct weight_thresholds {
  // Rows of x up to which the smaller tile wastes less than the larger gains.
  static constexpr index_t few_rows = 16;
  static constexpr index_t mma_rows = 64;

  // A long split of the depth is at least this deep, so that the sums of a few rows are small beside its
  // codes. Joining it takes about half as long.
  static constexpr index_t least_split_depth = 512;
};

}  // namespace league::detail::gpu
