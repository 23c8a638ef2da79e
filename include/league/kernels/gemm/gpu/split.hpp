// Finishes a product whose depth was split: adds each element's parts in the order of their depth.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/gemm/gpu/place.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, class C, class Epilogue>
struct add_gemm_splits {
  using sum = accumulator_t<T>;
  using shared = no_shared;
  static constexpr int threads = 128;  // no tiling has fewer, so a team size that is refused is refused before any work

  uniform_batch<T, C> batch;
  Epilogue epilogue;
  const sum* partials;  // (split, item, tile, row, column)
  tile_size size;
  unsigned tiles;  // of each product
  int splits;

  index_t elements() const { return batch.count * tiles * size.rows * size.cols; }

  void operator()(team t, shared& /*none*/) const {
    const auto mine = static_cast<unsigned>(t.index() * threads + t.thread());
    const auto cols = static_cast<unsigned>(size.cols);
    const unsigned area = static_cast<unsigned>(size.rows) * cols;
    const index_t item = mine / area / tiles;
    const tile_place corner = place_tile(size, batch.shape.m, batch.shape.n, mine / area % tiles);
    const index_t row = corner.row + mine % area / cols;
    const index_t col = corner.col + mine % cols;
    if (row >= batch.shape.m || col >= batch.shape.n) return;
    sum total{};
    LEAGUE_UNROLL_BY(8)
    for (int split = 0; split < splits; ++split) total = total + t.global(partials)[split * elements() + mine];
    detail::store_sum(item_of(t, batch, item), epilogue, conjugate_if(batch.shape.conjugate_a, total), row, col, item);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
