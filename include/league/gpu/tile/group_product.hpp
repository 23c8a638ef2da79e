// A team's tile of a matrix product on Hopper: warpgroups multiply the stages of a tma_pipeline with wgmma.
#pragma once

#include <league/gpu/tile/engine.hpp>
#include <league/gpu/tile/tma_pipeline.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A lane's part of a warpgroup's 64 rows. Warp w has rows from 16 w, in the layout of mma: lane 4 g + t holds rows g
// and g + 8, in columns 2 t and 2 t + 1 of every 8.
template <int Cols, class Sum = float>
using group_sums = lane_sums<Sum, 2, Cols / 4>;

// A tile of Rows by Cols, advancing by 128 bytes, whose rows are shared among Groups warpgroups.
template <class T, int Rows, int Cols, int Groups, int Stages>
struct group_tiling {
  using element = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = line_bytes / bytes_of<T>;
  static constexpr int groups = Groups;
  static constexpr int stages = Stages;
  static constexpr int threads = Groups * warpgroup_threads;
  static constexpr int row_blocks = Rows / Groups / group_block_rows;
  static_assert(row_blocks * Groups * group_block_rows == Rows, "league: a warpgroup has whole blocks of 64 rows");
  static_assert(Stages >= 3, "league: one stage is multiplied and the next is queued while a third arrives");

  using sum = gemm_sum_t<T>;
  using sums = vec<group_sums<Cols, sum>, row_blocks>;

  // In the tile: row r of block `block` of this thread, and its column c.
  static constexpr int row(int thread, int block, int r) {
    return (thread / warpgroup_threads * row_blocks + block) * group_block_rows + thread % warpgroup_threads / 32 * 16 +
           thread % 32 / 4 + 8 * r;
  }
  static constexpr int col(int thread, int c) { return c / 2 * 8 + thread % 4 * 2 + c % 2; }
};

// One step of an operand, in the order that it has in device memory.
template <int Outer>
union group_operand {
  swizzled_tile<Outer, box_cols> by_depth;
  swizzled_tile<box_cols, Outer> by_outer;

  template <class Team>
  void request(Team t, const tensor_map* map, contiguous order, int outer, int depth, int item, std::uint64_t* signal) {
    if (order == contiguous::depth) {
      by_depth.request(t, map, {depth, outer, item, 0}, signal);
    } else {
      by_outer.request(t, map, {outer, depth, item, 0}, signal);
    }
  }

  template <class Team>
  std::uint64_t operand(Team t, contiguous order, int outer, int depth) const {
    return order == contiguous::depth ? by_depth.operand(t, order, outer, depth)
                                      : by_outer.operand(t, order, outer, depth);
  }
};

template <class Tiling>
struct group_product {
  using sums = typename Tiling::sums;

  struct stage {
    group_operand<Tiling::rows> a;
    group_operand<Tiling::cols> b;
  };

  template <class Team, class Source>
  using pipeline = tma_pipeline<Team, stage, Tiling::stages, Tiling::threads, Source>;

  // The sums over the next `steps` stages, of which there is at least one. A stage's products are queued before those
  // of the one before are waited for, so the tensor cores do not idle. If `kept` is not null, step s takes its part of
  // a from kept[s].
  template <contiguous A, contiguous B, class Team, class Pipeline>
  static sums multiply(Team t, Pipeline& ring, int steps, const stage* kept = nullptr) {
    using arch = typename Team::arch;
    const int first_row = uniform_warp(t) / 4 * (Tiling::row_blocks * group_block_rows);
    local<sums> result{};
    int step = 0;
    LEAGUE_NO_UNROLL
    do {
      const stage& now = ring.acquire();
      const stage& left = kept != nullptr ? kept[step] : now;
      arch::begin_products();
      LEAGUE_UNROLL
      for (int i = 0; i < box_cols / group_block_depth * Tiling::row_blocks; ++i) {
        const int block = i % Tiling::row_blocks;
        const int depth = i / Tiling::row_blocks * group_block_depth;
        result.v[block] = arch::template wgmma < typename Tiling::element, A == contiguous::outer,
        B == contiguous::outer > (left.a.operand(t, A, first_row + block * group_block_rows, depth),
                                  now.b.operand(t, B, 0, depth), result.v[block], true);
      }
      arch::commit_products();
      arch::template wait_for_products<1>();
      if (step > 0) ring.release(t);
    } while (++step < steps);
    arch::template wait_for_products<0>();
    LEAGUE_UNROLL
    for (int block = 0; block < Tiling::row_blocks; ++block) result.v[block] = arch::settled(result.v[block]);
    ring.release(t);
    return result;
  }

  // The same for 8-bit floats, whose sums wgmma keeps to about 14 bits. So it sums only a stage, and that is added in
  // float while the other warpgroup's products run (DeepSeek-V3, arXiv 2412.19437).
  template <class Team, class Pipeline>
  static sums multiply_and_promote(Team t, Pipeline& ring, int steps) {
    using arch = typename Team::arch;
    using block_sums = group_sums<Tiling::cols>;
    static_assert((Tiling::row_blocks + 1) * Tiling::cols <= 384,
                  "league: the sums and one stage's must fit the registers");
    const int first_row = uniform_warp(t) / 4 * (Tiling::row_blocks * group_block_rows);
    local<sums> result{};
    local<block_sums> part{};
    LEAGUE_NO_UNROLL
    do {
      const stage& now = ring.acquire();
      LEAGUE_UNROLL
      for (int block = 0; block < Tiling::row_blocks; ++block) {
        arch::begin_products();
        LEAGUE_UNROLL
        for (int depth = 0; depth < box_cols; depth += group_block_depth) {
          part = arch::template wgmma<typename Tiling::element, false, false>(
              now.a.operand(t, contiguous::depth, first_row + block * group_block_rows, depth),
              now.b.operand(t, contiguous::depth, 0, depth), part, depth > 0);
        }
        arch::commit_products();
        arch::template wait_for_products<0>();
        part = arch::settled(part);
        result.v[block] = arch::settled(arch::sum_of(result.v[block], part));  // before the refill needs registers
      }
      ring.release(t);
    } while (--steps > 0);
    return result;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
