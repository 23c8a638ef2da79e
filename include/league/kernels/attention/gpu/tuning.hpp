// Tuning of attention on a GPU. All are chosen, not measured: each is the largest that fits the registers without
// spilling, since a warp reads all of a shared tile for however many rows it has.
#pragma once

#include <league/core/tuned.hpp>
#include <league/gpu/launch.hpp>
#include <league/gpu/math.hpp>
#include <league/gpu/tile/fma_row_engine.hpp>
#include <league/gpu/tile/group_row_engine.hpp>
#include <league/gpu/tile/mfma_row_engine.hpp>
#include <league/gpu/tile/mma_row_engine.hpp>

namespace league::detail::gpu {

// The rows that stay in registers are queries in the first two, and keys in the last.
enum class attention_pass { forward, queries, keys };

// The plain forward pass on matrix instructions: a warp's blocks of 16 rows, and the keys of a step.
template <int Dim>
struct forward_shape;

template <const std::array<int, 2>& Row>
struct warp_shape {
  static constexpr int blocks = Row[0];
  static constexpr int step = Row[1];
};

namespace forward_table {
inline constexpr std::array<int, 2> warps_64 = tuned<2>("attention.warps.d64", {2, 64});
inline constexpr std::array<int, 2> warps_128 = tuned<2>("attention.warps.d128", {2, 16});
inline constexpr std::array<int, 2> warps_256{1, 16};

// On Hopper: keys, warpgroups and stages.
inline constexpr std::array<int, 3> groups_64 = tuned<3>("attention.wgmma.d64", {128, 2, 6});
inline constexpr std::array<int, 3> groups_128 =
    tuned<3>("attention.wgmma.d128", {128, 2, runtime_lifts_limit ? 6 : 5});
inline constexpr std::array<int, 3> groups_256{64, 2, runtime_lifts_limit ? 5 : 4};
}  // namespace forward_table

// clang-format off
template <> struct forward_shape<64>  : warp_shape<forward_table::warps_64> {};
template <> struct forward_shape<128> : warp_shape<forward_table::warps_128> {};
template <> struct forward_shape<256> : warp_shape<forward_table::warps_256> {};
// clang-format on

// Dim is 64, 128 or 256. Isa is isa_mma or isa_mfma for matrix instructions, and any other set for FMA. A mask or a
// score function takes registers of its own.
template <unsigned Isa, class T, int Dim, attention_pass Pass, bool Adjusts>
struct attention_tiling {
  static constexpr bool is_forward = Pass == attention_pass::forward;
  static constexpr bool is_plain_forward = is_forward && !Adjusts;
  static constexpr bool uses_fma = Isa != isa_mma && Isa != isa_mfma;
  static constexpr int dim = Dim;
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = Isa == isa_mma ? 128 : 256;
  using math = rounded_math;

  // Two pairs of 8 KiB tiles fit every GPU, and leave room for two teams on a processor of 100 KiB.
  using tile = row_tile<T, 8192 / (Dim * bytes_of<T>), Dim>;

  static constexpr int other_blocks =
      Dim == 64 && (is_forward || (Pass == attention_pass::queries && !Adjusts)) ? 2 : 1;
  static constexpr int blocks = is_plain_forward ? forward_shape<Dim>::blocks : other_blocks;
  static constexpr int fma_rows = is_forward ? 4 : (Pass == attention_pass::keys && sizeof(T) == 8 ? 1 : 2);
  using engine =
      std::conditional_t<uses_fma, fma_row_engine<T, Dim, fma_rows>,
                         std::conditional_t<Isa == isa_mma, mma_row_engine<T, blocks>, mfma_row_engine<T, blocks>>>;

  // The tile rows of one round of product, softmax and product.
  static constexpr int other_step = Dim == 64 || (Dim == 128 && Pass == attention_pass::queries) ? 32 : 16;
  static constexpr int step = uses_fma ? 4 : (is_plain_forward ? forward_shape<Dim>::step : other_step);
  static_assert(8192 / (Dim * bytes_of<T>) % step == 0, "league: a tile is whole steps");

  // The columns of the gradients that one team sums. Each part computes the scores again.
  static constexpr int part = uses_fma || is_forward || Dim < 256 ? Dim : 64;

  // Whether a warp skips the steps that only other warps' rows see. Two sums of 128 columns leave no registers for
  // that, and nor does one of 256 beside a mask.
  static constexpr bool warps_skip = Pass == attention_pass::keys ? Dim == 64 : !(is_forward && Adjusts && Dim == 256);

  static constexpr int rows_of(int lanes) { return threads / lanes * engine::rows_of(lanes); }
};

// The forward pass on Hopper: warpgroups of 64 queries, and a ring whose stages hold Keys keys or values.
template <class T, int Dim, int Keys, int Groups, int Stages>
struct group_attention_tiling {
  static constexpr int dim = Dim;
  static constexpr int step = Keys;
  static constexpr int groups = Groups;
  static constexpr int stages = Stages;
  static constexpr int threads = Groups * warpgroup_threads;

  // The columns of q that stay in registers. Beside 256 columns of sums there is no room for all.
  static constexpr int held_cols = min(Dim, 128);

  using engine = typename group_row_engine<T>::layout;
  using tile = swizzled_tile<Keys, Dim>;
  using math = hopper_math;

  static constexpr int rows_of(int /*lanes*/) { return Groups * group_block_rows; }
};

template <class T, int Dim>
struct hopper_attention_tuning;

template <class T, int Dim, const std::array<int, 3>& Row>
using group_attention_row = type_tag<group_attention_tiling<T, Dim, Row[0], Row[1], Row[2]>>;

// clang-format off
template <class T> struct hopper_attention_tuning<T, 64>  : group_attention_row<T,  64, forward_table::groups_64> {};
template <class T> struct hopper_attention_tuning<T, 128> : group_attention_row<T, 128, forward_table::groups_128> {};
template <class T> struct hopper_attention_tuning<T, 256> : group_attention_row<T, 256, forward_table::groups_256> {};
// clang-format on

// The backward pass on Hopper: two warpgroups of 64 keys, and a ring whose stages hold Queries rows of q and of d_out.
template <class T, int Dim, int Queries, int Stages>
struct group_gradient_tiling : group_attention_tiling<T, Dim, Queries, 2, Stages> {
  static_assert(Queries * Dim == 2 * group_block_rows * box_cols, "league: each warpgroup has 64 by 64 of a step's dq");
};

inline constexpr int gradient_stages = runtime_lifts_limit ? 3 : 2;

template <class T, int Dim>
struct hopper_gradient_tuning;

// clang-format off
//                                                                                         dim queries stages
template <class T> struct hopper_gradient_tuning<T, 64>  : type_tag<group_gradient_tiling<T,  64, 128, gradient_stages>> {};
template <class T> struct hopper_gradient_tuning<T, 128> : type_tag<group_gradient_tiling<T, 128,  64, gradient_stages>> {};
// clang-format on

struct attention_thresholds {
  // A row's running maximum may lag by this many powers of two, which makes rescaling its sums rare.
  static constexpr int lag = 4;

  // With fewer teams than this for each processor, the keys are split, into parts of at least so many.
  static constexpr int teams_per_processor = 2;
  static constexpr int least_split_keys = 256;
  static constexpr int most_splits = 128;

  // Every warp of the forward pass reads all the key lengths, so a larger batch is checked on the host.
  static constexpr int most_checked_lengths = 256;

  // Fewer keys than this would leave much of a Hopper tile empty.
  static constexpr int least_hopper_keys = 128;
  static constexpr int least_hopper_queries = 32;  // of the backward pass

  // TMA copies a page in pieces. The swizzle repeats after 8 rows, and an item's last piece is read whole.
  static constexpr int least_piece_rows = 8;
  static constexpr int most_piece_rows = 32;

  // In Hopper's backward pass a block of keys runs at most so many steps behind the one whose dq it adds to.
  static constexpr int turn_steps = 2;
};

}  // namespace league::detail::gpu
