// The engine of plain fused multiply-adds: each lane keeps a register tile. Its groups are 32 lanes on every GPU,
// because its lanes never talk to each other.
#pragma once

#include <league/gpu/tile/engine.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// One depth at a time, which keeps the fragments small beside the accumulators. Selects would take issue slots from
// the products here, so an operand that is contiguous in depth is turned on its way into the tile.
template <class T, class Lanes, int Stack>
struct outer_reader : block_reader<T, Lanes, lane_axis<1, 1>, per_chunk<gemm_sum_t<T>>, 1, Stack> {
  using base = block_reader<T, Lanes, lane_axis<1, 1>, per_chunk<gemm_sum_t<T>>, 1, Stack>;
  static constexpr bool either_order = false;

  template <class Team, class Tile>
  static typename base::fragment read(Team /*t*/, const Tile& tile, read_place place, int first_outer, int depth) {
    return base::template read_lines<contiguous::outer>(tile, place.offset, first_outer, depth);
  }
};

template <class T>
struct fma_engine {
  using element = T;
  using sum = gemm_sum_t<T>;
  static constexpr int lanes = 32;
  static constexpr bool has_matrix_unit = false;
  static constexpr int run = per_chunk<sum>;
  using row_lanes = lane_axis<4, 8>;
  using col_lanes = lane_axis<8, 1>;
  using a_reader = outer_reader<T, row_lanes, 2>;
  using b_reader = outer_reader<T, col_lanes, 1>;
  using sums = lane_sums<sum, 2 * run, run>;

  static constexpr int row(int place, int r) { return a_reader::outer_index(place, r); }
  static constexpr int col(int place, int c) { return b_reader::outer_index(place, c); }

  template <class Team>
  static void multiply(Team /*t*/, const typename a_reader::fragment& a, const typename b_reader::fragment& b,
                       sums& d) {
    LEAGUE_UNROLL
    for (int r = 0; r < sums::rows; ++r) {
      LEAGUE_UNROLL
      for (int c = 0; c < run; ++c) {
        sum& total = d.v[r][c];
        total = multiply_add(convert<sum>(a.v[r][0]), convert<sum>(b.v[c][0]), total);
        // Or LLVM sinks a whole tile's complex products below the barrier, and keeps all their fragments alive.
        if constexpr (is_complex<sum>) total = {Team::arch::pinned(total.re), Team::arch::pinned(total.im)};
      }
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
