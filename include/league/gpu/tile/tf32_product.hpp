// A team's tile of a TF32 product on Hopper, and its way back to rows.
//
// For this type wgmma reads shared memory in the depth order alone, but it may take its left operand from registers. So
// it makes the tile's transpose: b goes through registers, from either order, and a must be contiguous in depth. TMA
// rounds both to TF32 as it copies them.
#pragma once

#include <league/gpu/tile/group_product.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Each warp has 16 columns of all the rows.
template <int Stages>
struct tf32_tiling {
  using element = float;
  static constexpr int rows = 256;
  static constexpr int cols = 128;
  static constexpr int depth = line_bytes / bytes_of<float>;
  static constexpr int stages = Stages;
  static constexpr int threads = 2 * warpgroup_threads;
  static constexpr int warp_cols = 16;

  using sums = group_sums<rows>;
};

// One step of an operand. A line of a swizzled_tile holds 32 floats.
template <int Outer>
union tf32_operand {
  static constexpr int line = line_bytes / bytes_of<float>;

  swizzled_tile<Outer, box_cols> by_depth;
  swizzled_tile<line, box_cols> by_outer[Outer / line];

  template <class Team>
  void request(Team t, const tensor_map* map, contiguous order, int outer, int depth, int item, std::uint64_t* signal) {
    if (order == contiguous::depth) return by_depth.request(t, map, {depth, outer, item, 0}, signal);
    LEAGUE_UNROLL
    for (int panel = 0; panel < Outer / line; ++panel)
      by_outer[panel].request(t, map, {outer + panel * line, depth, item, 0}, signal);
  }

  // In bytes. That of two places with no bit in common is the XOR of theirs.
  static constexpr int offset(contiguous order, int outer, int depth) {
    const int row = order == contiguous::depth ? outer : outer / line * line + depth;
    const int col = order == contiguous::depth ? depth : outer % line;
    return row * line_bytes + ((col * bytes_of<float>)^(row % 8 * chunk_bytes));
  }

  std::uint32_t word_at(int offset) const {
    return load<1>(reinterpret_cast<const std::uint32_t*>(reinterpret_cast<const char*>(this) + offset)).v[0];
  }
};

template <class Tiling>
struct tf32_product {
  using sums = typename Tiling::sums;

  struct stage {
    tf32_operand<Tiling::rows> a;
    tf32_operand<Tiling::cols> b;
  };

  template <class Team, class Source>
  using pipeline = tma_pipeline<Team, stage, Tiling::stages, Tiling::threads, Source>;

  // The sums over the next `steps` stages, of which there is at least one. A stage's part of b is read while the
  // products of the one before run, and the other warpgroup's cover the wait for these.
  template <class Team, class Pipeline>
  static sums multiply(Team t, Pipeline& ring, int steps, contiguous b_order) {
    using arch = typename Team::arch;
    // Across lines, odd lanes read their two depths the other way round, so that the warp's reads take every bank.
    const bool swaps = b_order == contiguous::outer && t.thread() % 2 == 1;
    const int mine =
        b_tile::offset(b_order, t.warp() * Tiling::warp_cols + t.lane() / 4, t.lane() % 4 + (swaps ? 4 : 0));
    const stage* now = &ring.acquire();
    local<fragments> read = read_b(now->b, b_order, mine);
    local<sums> result{};
    LEAGUE_NO_UNROLL
    do {
      local<fragments> b{};
      LEAGUE_UNROLL
      for (int e = 0; e < 4 * blocks; ++e)
        b.v[e / 4].v[e % 4] = arch::pinned(swaps ? +read.v[e / 4].v[(e % 4) ^ 2] : +read.v[e / 4].v[e % 4]);
      arch::begin_products();
      LEAGUE_UNROLL
      for (int i = 0; i < blocks; ++i)
        result =
            arch::wgmma_tf32(b.v[i], now->a.by_depth.operand(t, contiguous::depth, 0, i * group_block_depth), result);
      arch::commit_products();
      if (steps > 1) {
        now = &ring.acquire();
        read = read_b(now->b, b_order, mine);
      }
      arch::template wait_for_products<0>();
      result = arch::settled(result);
      t.sync_warp();
      ring.release(t);
    } while (--steps > 0);
    return result;
  }

 private:
  static constexpr int blocks = Tiling::depth / 8;
  using b_tile = tf32_operand<Tiling::cols>;
  using fragments = vec<vec<std::uint32_t, 4>, blocks>;

  static fragments read_b(const b_tile& tile, contiguous order, int mine) {
    local<fragments> b{};
    LEAGUE_UNROLL
    for (int e = 0; e < 4 * blocks; ++e)
      b.v[e / 4].v[e % 4] = tile.word_at(mine ^ b_tile::offset(order, e % 2 * 8, e / 2 * 4));
    return b;
  }
};

// As group_staging, but 32 rows by the warp's 16 columns at a time.
template <class Tiling>
class tf32_staging {
 public:
  static constexpr int lanes = 32;
  static constexpr int slots = 32;
  static constexpr int cols = Tiling::warp_cols;
  static constexpr int passes = Tiling::rows / slots;

  void write(int thread, int pass, const typename Tiling::sums& sums) {
    LEAGUE_UNROLL
    for (int p = 0; p < passes; ++p) {
      if (p != pass) continue;
      LEAGUE_UNROLL
      for (int e = 0; e < slots / 2; ++e) {
        const int r = e / 2;
        elements_[offset(thread, r / 2 * 8 + thread % 4 * 2 + r % 2, thread % lanes / 4 + e % 2 * 8)] =
            sums.v[e % 2][p * slots / 4 + r];
      }
    }
  }

  const float* at(int thread, int slot, int col) const { return elements_ + offset(thread, slot, col); }

  static constexpr int tile_row(int /*thread*/, int pass, int slot) { return pass * slots + slot; }
  static constexpr int tile_col(int thread, int /*pass*/) { return thread / lanes * cols; }

 private:
  // The four rows that are written together take different banks.
  static constexpr int offset(int thread, int slot, int col) {
    return thread / lanes * slots * cols + ((slot * cols + col) ^ (slot / 2 % 4 * 8));
  }

  alignas(line_bytes) float elements_[Tiling::threads / lanes * slots * cols];
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
