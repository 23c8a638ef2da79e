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
inline constexpr index_t most_steps = index_t{1} << 30;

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

struct task_number {
  unsigned item;
  unsigned tile;
  split_node leaf;
};

// A tile_schedule of a batch. Its tasks are the whole tiles, and then the others' splits, numbered by split and tile.
template <class Sum>
struct batch_tasks {
  Sum* parts;  // of a split_node, a whole tile each
  std::uint64_t* counters;
  index_t long_depth;
  index_t short_depth;
  unsigned tiles;  // of each product
  unsigned whole;
  unsigned cut;
  int splits;
  int long_splits;

  task_number operator[](unsigned task) const {
    if (task < whole) return {task / tiles, task % tiles, {0, 1, 0}};
    const unsigned among_cut = (task - whole) % max(cut, 1U);
    const unsigned split = (task - whole) / max(cut, 1U);
    return {(whole + among_cut) / tiles,
            (whole + among_cut) % tiles,
            {static_cast<int>(among_cut), splits, static_cast<int>(split)}};
  }

  index_t first_depth(const split_node& leaf) const {
    return min(leaf.first, long_splits) * long_depth + max(leaf.first - long_splits, 0) * short_depth;
  }

  index_t depth_of(const split_node& leaf, index_t all) const {
    return leaf.splits == 1 ? all : min(all - first_depth(leaf), leaf.first < long_splits ? long_depth : short_depth);
  }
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
