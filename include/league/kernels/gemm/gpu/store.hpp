// Stores a tile of sums that passes through a staging area: as c, or as one part of a split depth.
#pragma once

#include <league/kernels/gemm/gpu/place.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Tiling, class Staging, class T, class C, class Epilogue>
class tile_store {
  using sum = gemm_sum_t<T>;
  using value = gemm_sum_t<C>;
  using task = tile_task<T, C>;

 public:
  // The rows of one pass, as c if `node` has the whole depth and else as its part. The pass lies within `reach` of the
  // tile's corner.
  static void write(team t, const Staging& rows, int pass, const task& mine, const Epilogue& epilogue, sum* parts,
                    const split_node& node, tile_size reach = size_of<Tiling>()) {
    if (!node.is_root()) {
      store_partial(t, rows, pass, mine, t.global(parts) + node.part() * area);
    } else if (is_whole_and_aligned(mine, reach)) {
      store_chunks(t, rows, pass, mine, epilogue);
    } else {
      store_elements(t, rows, pass, mine, epilogue);
    }
  }

  // Split-K, after the team has written its own part. The sums of other teams' parts pass through the staging area too.
  static void add_splits(team t, Staging& rows, int& is_last, const task& mine, const Epilogue& epilogue,
                         const batch_tasks<sum>& tasks) {
    local<split_node> node = split_node(mine.leaf);
    while (!node.is_root() && node.climb(t, tasks.counters, is_last)) {
      LEAGUE_NO_UNROLL
      for (int pass = 0; pass < Staging::passes; ++pass) {
        t.barrier();
        add_children(t.afresh(), rows, pass, mine, t.global(tasks.parts), node);
        t.barrier();
        write(t.afresh(), rows, pass, mine, epilogue, tasks.parts, node);
      }
    }
  }

 private:
  static constexpr index_t area = Tiling::rows * Tiling::cols;
  static constexpr int width = per_chunk<sum>;
  static constexpr int row_chunks = Staging::cols / width;
  static constexpr int rows_at_once = Staging::lanes / row_chunks;
  static_assert(rows_at_once >= 1 && rows_at_once <= Staging::slots, "league: a group stores whole rows of a pass");

  static int chunk_slot(team t) { return t.thread() % Staging::lanes / row_chunks; }
  static int chunk_col(team t) { return t.thread() % row_chunks * width; }

  static bool is_whole_and_aligned(const task& mine, tile_size reach) {
    const product<T, C>& p = mine.p;
    return mine.row + reach.rows <= p.m && mine.col + reach.cols <= p.n && p.c.col_stride == 1 &&
           rows_aligned(p.c.data, p.c.row_stride, width * bytes_of<C>);
  }

  static void store_partial(team t, const Staging& rows, int pass, const task& mine, sum* tile) {
    LEAGUE_NO_UNROLL
    for (int slot = chunk_slot(t); slot < Staging::slots; slot += rows_at_once) {
      const int row = Staging::tile_row(t.thread(), pass, slot);
      if (mine.row + row >= mine.p.m) continue;
      store(tile + row * Tiling::cols + Staging::tile_col(t.thread(), pass) + chunk_col(t),
            load<width>(rows.at(t.thread(), slot, chunk_col(t))));
    }
  }

  // All children's chunks of a few rows are loaded together.
  static void add_children(team t, Staging& rows, int pass, const task& mine, const sum* parts,
                           const split_node& node) {
    constexpr int together = min(4, Staging::slots / rows_at_once);
    constexpr int children = 1 << split_node::child_bits;
    const sum* const column = parts + Staging::tile_col(t.thread(), pass) + chunk_col(t);
    LEAGUE_NO_UNROLL
    for (int slot = chunk_slot(t); slot < Staging::slots; slot += together * rows_at_once) {
      local<vec<vec<sum, width>, together * children>> terms{};
      LEAGUE_UNROLL
      for (int i = 0; i < together * children; ++i) {
        const int row = Staging::tile_row(t.thread(), pass, slot + i % together * rows_at_once);
        if (i / together < node.children() && mine.row + row < mine.p.m)
          terms.v[i] = load<width>(column + node.part_of(i / together) * area + row * Tiling::cols);
      }
      LEAGUE_UNROLL
      for (int i = together * width; i < together * children * width; ++i) {
        sum& total = terms.v[i / width % together].v[i % width];
        total = total + terms.v[i / width].v[i % width];
      }
      LEAGUE_UNROLL
      for (int i = 0; i < together; ++i)
        store(const_cast<sum*>(rows.at(t.thread(), slot + i * rows_at_once, chunk_col(t))), terms.v[i]);
    }
  }

  // A few rows at a time, so that the loads of c overlap. An epilogue takes registers for each element.
  static void store_chunks(team t, const Staging& rows, int pass, const task& mine, const Epilogue& epilogue) {
    constexpr int together = min(has_epilogue<Epilogue> ? 2 : 4, Staging::slots / rows_at_once);
    const product<T, C>& p = mine.p;
    const index_t col = mine.col + Staging::tile_col(t.thread(), pass) + chunk_col(t);
    C* const column = p.c.data + col;
    local<vec<float, width>> col_scales{};
    if constexpr (takes_scales<T, C>) {
      LEAGUE_UNROLL
      for (int e = 0; e < width; ++e) col_scales.v[e] = p.scales.cols.of(t, col + e);
    }
    LEAGUE_NO_UNROLL
    for (int slot = chunk_slot(t); slot < Staging::slots; slot += together * rows_at_once) {
      local<vec<vec<C, width>, together>> values{};
      local<vec<float, together>> row_scales{};
      LEAGUE_UNROLL
      for (int i = 0; i < together; ++i) {
        const index_t row = mine.row + Staging::tile_row(t.thread(), pass, slot + i * rows_at_once);
        if (!is_zero(p.beta)) values.v[i] = load<width>(column + row * p.c.row_stride);
        if constexpr (takes_scales<T, C>) row_scales.v[i] = p.scales.rows.of(t, row);
      }
      LEAGUE_UNROLL
      for (int i = 0; i < together; ++i) {
        const index_t row = mine.row + Staging::tile_row(t.thread(), pass, slot + i * rows_at_once);
        local<vec<sum, width>> sums = load<width>(rows.at(t.thread(), slot + i * rows_at_once, chunk_col(t)));
        local<vec<value, width>> results{};
        LEAGUE_UNROLL
        for (int e = 0; e < width; ++e) {
          local<value> term = convert<value>(conjugate_if(p.conjugate_a, sums.v[e]));
          if constexpr (takes_scales<T, C>) term = term * row_scales.v[i] * col_scales.v[e];
          const value total = scaled_plus(p.beta, convert<value>(values.v[i].v[e]), scaled(p.alpha, term));
          results.v[e] = detail::finish(p, epilogue, total, row, col + e, mine.item);
        }
        store(column + row * p.c.row_stride, narrowed(t, results));
      }
    }
  }

  // In software a bfloat16 takes eight instructions, which would be most of the store.
  template <class Team>
  static vec<C, width> narrowed(Team /*t*/, const vec<value, width>& sums) {
    if constexpr (is_16_bit_float<C> && (Team::arch::instructions & isa_mma) != 0) {
      local<vec<std::uint32_t, width / 2>> pairs{};
      LEAGUE_UNROLL
      for (int e = 0; e < width; e += 2) pairs.v[e / 2] = Team::arch::template narrow_pair<C>(sums.v[e], sums.v[e + 1]);
      return bit_cast<vec<C, width>>(pairs);
    } else {
      local<vec<C, width>> values{};
      LEAGUE_UNROLL
      for (int e = 0; e < width; ++e) values.v[e] = convert<C>(sums.v[e]);
      return values;
    }
  }

  static void store_elements(team t, const Staging& rows, int pass, const task& mine, const Epilogue& epilogue) {
    LEAGUE_NO_UNROLL
    for (int i = t.thread() % Staging::lanes; i < Staging::slots * Staging::cols; i += Staging::lanes) {
      const index_t row = mine.row + Staging::tile_row(t.thread(), pass, i / Staging::cols);
      const index_t col = mine.col + Staging::tile_col(t.thread(), pass) + i % Staging::cols;
      if (row >= mine.p.m || col >= mine.p.n) continue;
      const sum total = *rows.at(t.thread(), i / Staging::cols, i % Staging::cols);
      detail::store_sum(mine.p, epilogue, conjugate_if(mine.p.conjugate_a, total), row, col, mine.item);
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
