// Where a team's work is: an item of a batch, and a tile of a product.
#pragma once

#include <league/gpu/split_tree.hpp>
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

// How a batch is cut into tasks. Each is one split of the depth of one tile.
template <class Sum>
struct batch_tasks {
  Sum* parts;  // of a split_node, a whole tile each; null if the depth is not split
  std::uint64_t* counters;
  index_t split_depth;
  unsigned tiles;  // of each product
  int splits;
};

// The tasks of a batch are numbered by split, item and tile.
struct task_number {
  unsigned split;
  unsigned item;
  unsigned tile;
  unsigned result;  // among the tiles of all items

  task_number(unsigned number, unsigned tiles, index_t items)
      : split(number / tiles / static_cast<unsigned>(items)),
        item(number / tiles % static_cast<unsigned>(items)),
        tile(number % tiles),
        result(item * tiles + tile) {}

  split_node leaf(int splits) const { return {static_cast<int>(result), splits, static_cast<int>(split)}; }
};

template <class T, class C>
struct tile_task {
  product<T, C> p;
  index_t item;
  index_t row;  // the tile's corner
  index_t col;
  split_node leaf;
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
