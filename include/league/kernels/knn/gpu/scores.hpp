// A team's rows against tile after tile of columns, as scores (gpu/frame.hpp) that never leave the registers.
#pragma once

#include <league/kernels/knn/gpu/direct.hpp>
#include <league/kernels/knn/gpu/frame.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Where a lane's scores are in the team's tile.
template <class Tiling>
struct score_layout {
  using engine = typename Tiling::engine;
  using sum = typename engine::sum;
  using block = typename engine::sums;
  using col_lanes = typename engine::col_lanes;  // adjacent lanes, which share their rows
  static_assert(Tiling::group_cols == Tiling::cols, "league: a group of lanes has whole rows of a tile of scores");

  static constexpr int rows = Tiling::row_blocks * block::rows;
  static constexpr int cols = Tiling::col_blocks * block::cols;

  using scores = lane_sums<sum, rows, cols>;

  static constexpr int row(int thread, int r) {
    return Tiling::first_row(thread) + r / block::rows * engine::a_reader::outer +
           engine::row(engine::row_lanes::of(Tiling::lane(thread)), r % block::rows);
  }

  static constexpr int col(int thread, int c) {
    return c / block::cols * engine::b_reader::outer +
           engine::col(col_lanes::of(Tiling::lane(thread)), c % block::cols);
  }
};

// The tiles come in their own order, or in a scattered_order.
template <class Team, class Tiling, bool IsScattered = false>
class score_sweep {
  using pipeline = tile_product<Tiling>;
  using layout = score_layout<Tiling>;
  using T = typename Tiling::engine::element;
  using sum = typename layout::sum;
  using block = typename layout::block;

 public:
  // The rows of one tile, and `count` columns.
  struct operands {
    operand_strip<T> rows;
    const T* columns;
    index_t column_stride;
    index_t coordinate_stride;
    index_t count;
    index_t depth;
    unsigned tile = IsScattered ? order().last : 0;

    scattered_order order() const { return {static_cast<unsigned>((count - 1) / Tiling::cols)}; }
    bool has_next() const { return IsScattered ? order().after(tile) != scattered_order::end : count > Tiling::cols; }

    typename pipeline::operands first() const {
      const index_t skipped = IsScattered ? index_t{tile} * Tiling::cols : 0;
      const auto here = static_cast<int>(min<index_t>(count - skipped, Tiling::cols));
      return {rows, {columns + skipped * column_stride, column_stride, coordinate_stride, here}, depth, false};
    }

    typename pipeline::operands next() {
      if constexpr (IsScattered) {
        tile = order().after(tile);
      } else {
        columns += Tiling::cols * column_stride;
        count -= Tiling::cols;
      }
      return first();
    }
  };

  score_sweep(Team t, typename pipeline::stage* ring, int stages, const operands& in, const score_terms<sum>* terms)
      : products_(t, ring, stages, in.first(), in), terms_(t.global(terms) + layout::col(t.thread(), 0)) {}

  // Of the next tile, which starts at column `first`.
  typename layout::scores next(Team t, index_t first) {
    local<typename pipeline::sums> products = products_.next(t);
    local<typename layout::scores> found{};
    LEAGUE_UNROLL
    for (int c = 0; c < layout::cols; c += together) {
      local<vec<score_terms<sum>, together>> terms = load<together>(terms_ + first + layout::col(0, c));
      LEAGUE_UNROLL
      for (int i = 0; i < together * layout::rows; ++i) {
        const int r = i / together;
        const int j = c + i % together;
        const sum product = products.blocks[r / block::rows][j / block::cols].v[r % block::rows][j % block::cols];
        found.v[r][j] = multiply_add(product, +terms.v[i % together].factor, +terms.v[i % together].bias);
      }
    }
    return found;
  }

 private:
  static constexpr int together = min(Tiling::engine::run, per_chunk<score_terms<sum>>);

  typename pipeline::template series<Team, operands> products_;
  const score_terms<sum>* terms_;
};

LEAGUE_END_INLINE

// Gives a kernel as many stages as fit after the rest of its shared memory, which ends in the ring.
template <class Tiling, class Unit, class Kernel>
void launch_sweeps(const site<Unit>& at, index_t teams, Kernel kernel) {
  constexpr int stage_bytes = bytes_of<typename tile_product<Tiling>::stage>;
  constexpr int other_bytes = bytes_of<typename Kernel::shared> - Tiling::stages * stage_bytes;
  static_assert(other_bytes + 2 * stage_bytes <=
                    (isa_of<Kernel> == isa_mfma ? 64 * 1024 - most_runtime_bytes : sure_shared_bytes),
                "league: two stages must always fit");
  kernel.stages = gpu::stages_that_fit<typename tile_product<Tiling>::stage>(at, kernel, Tiling::stages, Tiling::teams);
  gpu::launch(at, teams, kernel, other_bytes + kernel.stages * stage_bytes);
}

}  // namespace league::detail::gpu
