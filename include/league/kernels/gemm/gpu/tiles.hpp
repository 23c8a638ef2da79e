// The tiled GEMM kernel. A team computes one tile of one product, over the whole depth or one part of it. It reads
// (rows + cols) depth elements and writes its tile once.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/gpu/tile/staging.hpp>
#include <league/kernels/gemm/gpu/store.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <isa Isa, class Tiling, class C, class Epilogue>
struct gemm_tiles {
  using T = typename Tiling::engine::element;
  using task = tile_task<T, C>;
  using pipeline = tile_product<Tiling>;
  using staging = row_staging<Tiling>;
  using result = tile_store<Tiling, staging, T, C, Epilogue>;
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = Tiling::threads;

  union shared {
    typename pipeline::stage ring[Tiling::stages];
    staging rows;
    int is_last;
  };

  // A uniform batch, or a table of `batch.count` products. One kernel serves both, which halves what a program
  // compiles.
  uniform_batch<T, C> batch;
  const group_entry<T, C>* group;
  batch_tasks<gemm_sum_t<T>> tasks;
  int stages;
  Epilogue epilogue;

  void operator()(team t, shared& s) const {
    local<typename pipeline::sums> sums =
        pipeline::multiply(t, s.ring, is_measured<gemm_tiles> ? stages : Tiling::stages, operands(find_task(t)));
    write(t.afresh(), s, sums);
  }

  void write(team t, shared& s, typename pipeline::sums& sums) const {
    local<task> mine = find_task(t);  // again: holding it through the loop would cost registers
    LEAGUE_NO_UNROLL
    for (int pass = 0; pass < staging::passes; ++pass) {
      t.barrier();
      s.rows.write_next(t.thread(), sums);
      t.barrier();
      result::write(t, s.rows, pass, mine, epilogue, tasks.parts, mine.leaf);
    }
    if (mine.leaf.splits > 1) result::add_splits(t.afresh(), s.rows, s.is_last, find_task(t.afresh()), epilogue, tasks);
  }

  task find_task(team t) const {
    local<task> found{};
    index_t tile = 0;
    if (group != nullptr) {
      const group_entry<T, C>& entry = *find_entry(t.global(group), t.index());
      found.p = entry.shape;
      found.item = entry.item;
      found.leaf.splits = 1;
      tile = t.index() - entry.first_task;
    } else {
      const task_number& number = tasks[static_cast<unsigned>(t.index())];
      tile = number.tile;
      found.leaf = number.leaf;
      found.item = number.item;
      found.p = item_of(t, batch, found.item);
    }
    const tile_place place = place_tile(size_of<Tiling>(), found.p.m, found.p.n, static_cast<unsigned>(tile));
    found.row = place.row;
    found.col = place.col;
    found.p.c.data = t.global(found.p.c.data);
    return found;
  }

  const group_entry<T, C>* find_entry(const group_entry<T, C>* first, index_t wanted) const {
    for (index_t count = batch.count; count > 1;) {
      const index_t half = count / 2;
      if (first[half].first_task <= wanted) first += half;
      count -= half;
    }
    return first;
  }

  // conj(a) b is conj(a conj(b)), so only b is ever conjugated in the loop.
  typename pipeline::operands operands(const task& mine) const {
    const product<T, C>& p = mine.p;
    const index_t first = tasks.first_depth(mine.leaf);
    return {{p.a.at(mine.row, first), p.a.row_stride, p.a.col_stride,
             static_cast<int>(min<index_t>(p.m - mine.row, Tiling::rows))},
            {p.b.at(first, mine.col), p.b.col_stride, p.b.row_stride,
             static_cast<int>(min<index_t>(p.n - mine.col, Tiling::cols))},
            tasks.depth_of(mine.leaf, p.k),
            p.conjugate_a != p.conjugate_b};
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
