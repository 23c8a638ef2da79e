// The two chained products of a row engine (row_engine.hpp) on wgmma. A warp's rows lie as they do for mma, but four
// warps multiply together, and a product only starts: the caller waits for it. Rows that registers have no room
// for are read from a tile.
#pragma once

#include <league/gpu/tile/group_product.hpp>
#include <league/gpu/tile/mma_row_engine.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct group_row_engine {
  using layout = mma_row_engine<T, 1>;

  // A left operand in registers: a fragment for each 16 of its depth.
  template <int Depth>
  using fragments = vec<vec<std::uint32_t, 4>, Depth / group_block_depth>;

  template <class Team, int Cols>
  static fragments<Cols> fragments_of(Team /*t*/, const row_operand<layout, Cols>& x) {
    local<fragments<Cols>> all{};
    LEAGUE_UNROLL
    for (int i = 0; i < Cols / 4; ++i) all.v[i / 4].v[i % 4] = Team::arch::pinned(+x.v[i % 2][i / 2].v[0]);
    return all;
  }

  template <class Team, int Count>
  static fragments<4 * Count> fragments_of(Team /*t*/, const lane_sums<float, 2, Count>& x) {
    local<fragments<4 * Count>> all{};
    LEAGUE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const float* const pair = &x.v[i % 2][i / 2 * 2];
      all.v[i / 4].v[i % 4] = Team::arch::pinned(Team::arch::template narrow_pair<T>(pair[0], pair[1]));
    }
    return all;
  }

  // A team's rows of Cols columns, of which the first Held are in registers and the rest in a tile.
  template <int Rows, int Cols, int Held>
  struct held_rows {
    struct nothing {};
    using tile = std::conditional_t<(Held < Cols), swizzled_tile<Rows, Cols - Held>, nothing>;

    fragments<Held> near;
    const tile* rest;
    int first;  // this warpgroup's row there

    // The whole team calls it.
    template <class Team>
    static held_rows of(Team t, const fragments<Cols>& x, tile& room) {
      local<held_rows> rows{{}, &room, 0};
      LEAGUE_UNROLL
      for (int i = 0; i < Held / group_block_depth; ++i) rows.near.v[i] = x.v[i];
      if constexpr (Held < Cols) {
        local<fragments<Cols - Held>> far{};
        LEAGUE_UNROLL
        for (int i = 0; i < (Cols - Held) / group_block_depth; ++i) far.v[i] = x.v[Held / group_block_depth + i];
        store(t, far, room);
        rows.first = uniform_warp(t) / 4 * group_block_rows;
        t.barrier();
      }
      return rows;
    }
  };

  template <class Team, int TeamRows, int Held, int Rows, int Cols>
  static group_sums<Rows> start_dots(Team t, const held_rows<TeamRows, Cols, Held>& x,
                                     const swizzled_tile<Rows, Cols>& tile) {
    local<group_sums<Rows>> scores{};
    Team::arch::begin_products();
    LEAGUE_UNROLL
    for (int i = 0; i < Held / group_block_depth; ++i) {
      scores = Team::arch::template wgmma<T, false>(
          x.near.v[i], tile.operand(t, contiguous::depth, 0, i * group_block_depth), scores, i > 0);
    }
    if constexpr (Held < Cols) {
      const auto& left = x.rest->template strip_from<contiguous::depth>(t, x.first);
      LEAGUE_UNROLL
      for (int depth = Held; depth < Cols; depth += group_block_depth) {
        scores = Team::arch::template wgmma<T, false, false>(
            left.at(depth - Held), tile.operand(t, contiguous::depth, 0, depth), scores, true);
      }
    }
    Team::arch::commit_products();
    return scores;
  }

  // Of the 64 rows of `x` from `first`.
  template <class Team, int Held, int Rows, int Cols>
  static group_sums<Rows> start_dots(Team t, const swizzled_tile<Held, Cols>& x, int first,
                                     const swizzled_tile<Rows, Cols>& tile) {
    // Settled, or under clang 22 two products in a row share their zeros, and ptxas puts a wait between them.
    local<group_sums<Rows>> scores = Team::arch::settled(group_sums<Rows>{});
    const auto& left = x.template strip_from<contiguous::depth>(t, first);
    const auto& right = tile.template strip_from<contiguous::depth>(t, 0);
    Team::arch::begin_products();
    LEAGUE_UNROLL
    for (int depth = 0; depth < Cols; depth += group_block_depth)
      scores = Team::arch::template wgmma<T, false, false>(left.at(depth), right.at(depth), scores, depth > 0);
    Team::arch::commit_products();
    return scores;
  }

  // A block of 64 by 64 of the product of a's transpose and b: that of their columns from `a_col` and `b_col`.
  template <class Team, int Rows, int ACols, int BCols>
  static group_sums<box_cols> start_transposed(Team t, const swizzled_tile<Rows, ACols>& a, int a_col,
                                               const swizzled_tile<Rows, BCols>& b, int b_col) {
    local<group_sums<box_cols>> sums{};
    const auto& left = a.template strip_from<contiguous::outer>(t, a_col);
    const auto& right = b.template strip_from<contiguous::outer>(t, b_col);
    Team::arch::begin_products();
    LEAGUE_UNROLL
    for (int depth = 0; depth < Rows; depth += group_block_depth)
      sums = Team::arch::template wgmma<T, true, true>(left.at(depth), right.at(depth), sums, depth > 0);
    Team::arch::commit_products();
    return sums;
  }

  // Puts each warp's 16 rows in the tile, in the order of the warps. A barrier must come before a product reads them.
  template <class Team, int Rows, int Cols>
  static void store(Team t, const fragments<Cols>& x, swizzled_tile<Rows, Cols>& tile) {
    const int row = t.warp() * 16 + t.lane() % 16;
    LEAGUE_UNROLL
    for (int i = 0; i < Cols / group_block_depth; ++i)
      Team::arch::store_matrices(tile.chunk_at(row, i * group_block_depth + t.lane() / 16 * 8), x.v[i]);
    Team::arch::fence_for_async();
  }

  template <class Team, int Rows, int Cols>
  static group_sums<Cols> start_weighted(Team t, const fragments<Rows>& weights, const swizzled_tile<Rows, Cols>& tile,
                                         const group_sums<Cols>& before) {
    local<group_sums<Cols>> sums = Team::arch::settled(before);
    Team::arch::begin_products();
    LEAGUE_UNROLL
    for (int i = 0; i < Rows / group_block_depth; ++i) {
      sums = Team::arch::template wgmma<T, true>(
          weights.v[i], tile.operand(t, contiguous::outer, 0, i * group_block_depth), sums, true);
    }
    Team::arch::commit_products();
    return sums;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
