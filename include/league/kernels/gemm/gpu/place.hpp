// Where a team's work is: an item of a batch, and a tile of a product.
#pragma once

#include <league/gpu/team.hpp>
#include <league/kernels/gemm/gpu/tuning.hpp>
#include <league/kernels/gemm/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// batch[item], with its pointers known to be in device memory.
template <class Team, class T, class C>
product<T, C> item_of(Team t, const uniform_batch<T, C>& batch, index_t item) {
  product<T, C> p = batch[item];
  p.a.data = t.global(p.a.data);
  p.b.data = t.global(p.b.data);
  p.c.data = t.global(p.c.data);
  return p;
}

struct tile_size {
  int rows;
  int cols;

  index_t count(index_t m, index_t n) const { return ceil_div<index_t>(m, rows) * ceil_div<index_t>(n, cols); }
};

template <class Tiling>
constexpr tile_size size_of() {
  return {Tiling::rows, Tiling::cols};
}

struct tile_place {
  index_t row;
  index_t col;
};

// So that tiles are found in 32 bits. A 64-bit division is a call, after which ptxas no longer knows that a warp's
// values are uniform, and keeps them out of the scalar registers.
inline constexpr index_t most_tiles = index_t{1} << 28;

// Down each column of a band, and band after band.
inline tile_place place_tile(tile_size size, index_t m, index_t n, unsigned tile) {
  const unsigned band = gemm_thresholds::band * (size.cols > size.rows ? 2 : 1);
  const auto row_tiles = static_cast<unsigned>(ceil_div<index_t>(m, size.rows));
  const auto band_tiles = band * static_cast<unsigned>(ceil_div<index_t>(n, size.cols));
  const unsigned top = tile / band_tiles * band;
  const unsigned height = min(band, row_tiles - top);
  const unsigned within = tile % band_tiles;
  return {index_t{top + within % height} * size.rows, index_t{within / height} * size.cols};
}

// A uniform batch, or a table of `batch.count` products. One kernel serves both, which halves what a program compiles.
template <class T, class C>
struct tiled_work {
  uniform_batch<T, C> batch;
  const group_entry<T, C>* group;
  unsigned tiles;  // of each product of a batch
  index_t split_depth;
  accumulator_t<T>* partials;  // a whole tile for each task, or null if the depth is not split
  int stages;
};

// The tasks of a batch are numbered by split, item and tile.
struct task_number {
  unsigned split;
  unsigned item;
  unsigned tile;

  task_number(unsigned number, unsigned tiles, index_t items)
      : split(number / tiles / static_cast<unsigned>(items)),
        item(number / tiles % static_cast<unsigned>(items)),
        tile(number % tiles) {}
};

template <class T, class C>
struct tile_task {
  product<T, C> p;
  index_t item;
  index_t row;  // the tile's corner
  index_t col;
  index_t split;
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
