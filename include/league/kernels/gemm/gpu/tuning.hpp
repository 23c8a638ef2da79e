// GEMM's tilings for each instruction set and type. All are chosen from the hardware's limits, not measured.
//
// `large` is the biggest whose accumulators and fragments stay in registers. `small` serves products that would leave
// processors idle or much of a large tile empty, and GPUs whose teams cannot hold two large stages. A GPU with too
// little memory for a whole ring gets fewer stages.
#pragma once

#include <league/core/tuned.hpp>
#include <league/gpu/team_memory.hpp>
#include <league/gpu/tile/byte_mfma_engine.hpp>
#include <league/gpu/tile/byte_mma_engine.hpp>
#include <league/gpu/tile/fma_engine.hpp>
#include <league/gpu/tile/group_product.hpp>
#include <league/gpu/tile/mfma_engine.hpp>
#include <league/gpu/tile/mma_engine.hpp>
#include <league/gpu/tile/product.hpp>
#include <league/gpu/tile/tf32_product.hpp>

namespace league::detail::gpu {

// In place of float, for products that may round their inputs.
struct tf32;

template <isa Isa, class Large, class Small, class Hopper = void>
struct tilings {
  static constexpr isa instructions = Isa;
  using large = Large;
  using small = Small;
  using hopper = Hopper;  // void if wgmma has no such type
};

template <isa Isa, class T>
struct gemm_tuning;

// Rows, columns, depth, the grid of groups, and stages.
using tiling_row = std::array<int, 6>;

template <class Engine, const tiling_row& Row>
using tiling_of = tiling<Engine, Row[0], Row[1], Row[2], Row[3], Row[4], Row[5]>;

namespace large_gemm {
// clang-format off
inline constexpr tiling_row mma_int8            = tuned<6>("gemm.mma.int8",            {128, 128, 64, 2, 2, 5});
inline constexpr tiling_row mma_float8          = tuned<6>("gemm.mma.float8",          {128, 128, 64, 2, 4, 5});
inline constexpr tiling_row mma_half            = tuned<6>("gemm.mma.half",            {128, 128, 32, 2, 2, 5});
inline constexpr tiling_row mma_tf32            = tuned<6>("gemm.mma.tf32",            {128, 128, 16, 2, 2, 5});
inline constexpr tiling_row mma_float           = tuned<6>("gemm.mma.float",           {128, 128,  8, 2, 2, 4});
inline constexpr tiling_row mma_double          = tuned<6>("gemm.mma.double",          {128, 128, 16, 2, 4, 4});
inline constexpr tiling_row mma_complex_float   = tuned<6>("gemm.mma.complex_float",   {128,  64,  4, 2, 2, 6});
inline constexpr tiling_row mma_complex_double  = tuned<6>("gemm.mma.complex_double",  { 64,  64,  8, 1, 4, 4});
inline constexpr tiling_row mfma_byte           = tuned<6>("gemm.mfma.byte",           {128, 128, 64, 2, 2, 2});
inline constexpr tiling_row mfma_half           = tuned<6>("gemm.mfma.half",           {128, 128, 32, 2, 2, 2});
inline constexpr tiling_row mfma_float          = tuned<6>("gemm.mfma.float",          {128, 128, 16, 2, 2, 2});
inline constexpr tiling_row mfma_double         = tuned<6>("gemm.mfma.double",         {128, 128,  8, 2, 2, 2});
inline constexpr tiling_row mfma_complex_float  = tuned<6>("gemm.mfma.complex_float",  {128,  64,  8, 2, 2, 2});
inline constexpr tiling_row mfma_complex_double = tuned<6>("gemm.mfma.complex_double", { 64,  64,  8, 2, 2, 2});

// Rows, columns, warpgroups, and the stages that are wanted.
inline constexpr std::array<int, 4> wgmma_half = tuned<4>("gemm.wgmma.half", {128, 256, 2, 4});
inline constexpr std::array<int, 4> wgmma_int8 = tuned<4>("gemm.wgmma.int8", {128, 256, 2, 4});
inline constexpr std::array<int, 4> wgmma_float8 = tuned<4>("gemm.wgmma.float8", {256, 128, 2, 4});
}  // namespace large_gemm

// A stage has a line for each row and column. Each warpgroup also has 8 KiB for its stores.
constexpr int hopper_stages(int wanted, int rows, int cols, int groups) {
  return stages_within_limit(wanted, (rows + cols) * line_bytes, (8 * groups + 1) * 1024);
}

template <class T, const std::array<int, 4>& Row = large_gemm::wgmma_half>
using hopper_gemm_tiling = group_tiling<T, Row[0], Row[1], Row[2], hopper_stages(Row[3], Row[0], Row[1], Row[2])>;

template <class T> struct gemm_tuning<isa_mma, T> : tilings<isa_mma,  // half and bfloat16
    tiling_of<ldmatrix_mma_engine<T>, large_gemm::mma_half>,
    tiling<ldmatrix_mma_engine<T>, 64, 64, 32, 2, 2, 4>,
    hopper_gemm_tiling<T>> {};
template <> struct gemm_tuning<isa_mma, tf32> : tilings<isa_mma,
    tiling_of<mma_engine<float>, large_gemm::mma_tf32>,
    tiling<mma_engine<float>, 64, 64, 16, 2, 2, 4>,
    tf32_tiling<hopper_stages(4, 256, 128, 2)>> {};
template <> struct gemm_tuning<isa_mma, float> : tilings<isa_mma,
    tiling_of<fma_engine<float>, large_gemm::mma_float>,
    tiling<fma_engine<float>, 64, 64, 8, 2, 2, 4>> {};
template <> struct gemm_tuning<isa_mma, double> : tilings<isa_mma,
    tiling_of<mma_engine<double>, large_gemm::mma_double>,
    tiling<mma_engine<double, 16>, 64, 64, 16, 2, 2, 3>> {};
template <> struct gemm_tuning<isa_mma, complex<float>> : tilings<isa_mma,
    tiling_of<fma_engine<complex<float>>, large_gemm::mma_complex_float>,
    tiling<fma_engine<complex<float>>, 32, 32, 8, 2, 2, 4>> {};
template <> struct gemm_tuning<isa_mma, complex<double>> : tilings<isa_mma,
    tiling_of<mma_engine<complex<double>>, large_gemm::mma_complex_double>,
    tiling<mma_engine<complex<double>>, 32, 32, 8, 2, 2, 4>> {};

template <class T> struct gemm_tuning<isa_mfma, T> : tilings<isa_mfma,  // half and bfloat16
    tiling_of<mfma_engine<T, 4>, large_gemm::mfma_half>,
    tiling<mfma_engine<T, 2>, 64, 64, 32, 2, 2, 2>> {};
template <> struct gemm_tuning<isa_mfma, float> : tilings<isa_mfma,
    tiling_of<mfma_engine<float, 4>, large_gemm::mfma_float>,
    tiling<mfma_engine<float, 2>, 64, 64, 16, 2, 2, 2>> {};
template <> struct gemm_tuning<isa_mfma, double> : tilings<isa_mfma,
    tiling_of<mfma_engine<double, 2>, large_gemm::mfma_double>,
    tiling<mfma_engine<double, 2>, 64, 64, 8, 2, 2, 2>> {};
template <> struct gemm_tuning<isa_mfma, complex<float>> : tilings<isa_mfma,
    tiling_of<mfma_engine<complex<float>, 2>, large_gemm::mfma_complex_float>,
    tiling<mfma_engine<complex<float>, 1>, 32, 32, 16, 2, 2, 2>> {};
template <> struct gemm_tuning<isa_mfma, complex<double>> : tilings<isa_mfma,
    tiling_of<mfma_engine<complex<double>, 1>, large_gemm::mfma_complex_double>,
    tiling<mfma_engine<complex<double>, 1>, 32, 32, 8, 2, 2, 2>> {};

template <class T, const tiling_row& Large, const std::array<int, 4>& Hopper> using byte_mma_tilings = tilings<isa_mma,
    tiling_of<byte_mma_engine<T>, Large>,
    tiling<byte_mma_engine<T>, 64, 64, 64, 2, 2, 4>,
    hopper_gemm_tiling<T, Hopper>>;
template <class T> using byte_mfma_tilings = tilings<isa_mfma,
    tiling_of<byte_mfma_engine<T, 4>, large_gemm::mfma_byte>,
    tiling<byte_mfma_engine<T, 2>, 64, 64, 64, 2, 2, 2>>;
// clang-format on

template <isa Isa, class T>
auto tuning_of() {
  if constexpr (sizeof(T) > 1 || Isa == isa_plain) {
    return gemm_tuning<Isa, T>{};
  } else if constexpr (Isa == isa_mfma) {
    return byte_mfma_tilings<T>{};
  } else if constexpr (is_8_bit_float<T>) {
    return byte_mma_tilings<T, large_gemm::mma_float8, large_gemm::wgmma_float8>{};
  } else {
    return byte_mma_tilings<T, large_gemm::mma_int8, large_gemm::wgmma_int8>{};
  }
}

template <isa Isa, class T>
using gemm_tuning_of = decltype(gpu::tuning_of<Isa, T>());

// One tiling, which fits the registers of any GPU: 32 to 64 words of accumulators a thread.
template <class T>
using plain_tiling = std::conditional_t<sizeof(T) <= 4, tiling<fma_engine<T>, 128, 128, 32 / bytes_of<T>, 4, 2, 2>,
                                        tiling<fma_engine<T>, 64, 512 / bytes_of<T>, 8, 4, 2, 2>>;

template <class T>
struct gemm_tuning<isa_plain, T> : tilings<isa_plain, plain_tiling<T>, plain_tiling<T>> {};

struct gemm_thresholds {
  // A small tile does its arithmetic at about this share of a large one's rate.
  static constexpr double small_efficiency = 0.7;

  // And a large tile on mma at this share of Hopper's own.
  static constexpr double mma_efficiency = 0.65;

  // A long split of the depth keeps this many steps. Joining it to the others takes about as long as join_steps, and
  // the depth is split only if the time then falls to most_split_time of what it was.
  static constexpr int least_split_steps = 16;
  static constexpr int join_steps = 8;
  static constexpr double most_split_time = 0.95;
  static constexpr int most_short_splits = 4;  // each takes a tile of scratch

  // A team that has a processor to itself, where two would fit, takes this share of the time.
  static constexpr double lone_team_time = 0.6;

  // Tiles run down bands of this many rows of tiles, so that those in flight share their operands in L2. Tiles that
  // are wider than tall have bands of twice as many.
  static constexpr int band = 8;

  // Results up to tiny_side go to the kernel for tiny matrices if they are this shallow. Up to half that side, depth
  // does not matter once there is a team for each processor.
  static constexpr int tiny_side = 32;
  static constexpr int tiny_depth = 64;
};

}  // namespace league::detail::gpu
