// Turns a warpgroup's sums into plain rows, as row_staging does, but 8 rows by 64 columns of each warp at a time: the
// ring, which is busy with the next tile, leaves room for no more.
#pragma once

#include <league/gpu/tile/group_product.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Tiling>
class group_staging {
  using sum = typename Tiling::sum;

 public:
  static constexpr int lanes = 32;
  static constexpr int slots = 8;
  static constexpr int cols = 64;
  static constexpr int passes = Tiling::row_blocks * 2 * (Tiling::cols / cols);

  // Only the warp reads what it wrote: put sync_warp before and after. Registers cannot be indexed, so each pass has a
  // branch of its own.
  void write(int thread, int pass, const typename Tiling::sums& sums) {
    LEAGUE_UNROLL
    for (int p = 0; p < passes; ++p) {
      if (p != pass) continue;
      const sum* const from = sums.v[p / across / 2].v[p / across % 2] + p % across * (cols / 4);
      LEAGUE_UNROLL
      for (int c = 0; c < cols / 4; c += 2) {
        store(elements_ + offset(thread, thread % lanes / 4, Tiling::col(thread, c)),
              vec<sum, 2>{{from[c], from[c + 1]}});
      }
    }
  }

  const sum* at(int thread, int slot, int col) const { return elements_ + offset(thread, slot, col); }

  static constexpr int tile_row(int thread, int pass, int slot) {
    return Tiling::row(thread / lanes * lanes, pass / across / 2, pass / across % 2) + slot;
  }
  static constexpr int tile_col(int /*thread*/, int pass) { return pass % across * cols; }

 private:
  static constexpr int across = Tiling::cols / cols;

  // The four rows that are written together take different banks.
  static constexpr int offset(int thread, int slot, int col) {
    return (thread / lanes * slots + slot) * cols + (col ^ (slot % 4 * 8));
  }

  alignas(line_bytes) sum elements_[Tiling::threads / lanes * slots * cols];
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
