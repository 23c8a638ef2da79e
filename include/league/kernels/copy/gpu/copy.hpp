// Strided copies and fills on a GPU. Each element is read once and written once, both coalesced.
#pragma once

#include <league/gpu/box.hpp>
#include <league/gpu/pointer_check.hpp>
#include <league/kernels/copy/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Whether an item's pointers can be followed. Reports them if not.
template <class Team, class Source, class Target>
bool has_item([[maybe_unused]] Team t, [[maybe_unused]] const Source& from, [[maybe_unused]] const Target& to,
              [[maybe_unused]] index_t item) {
  if constexpr (!std::is_pointer_v<Target>) {
    if (!is_usable(from.in(t, item).data) || !is_usable(to.in(t, item).data)) {
      *t.global(to.bad_pointer) = 1;
      return false;
    }
  }
  return true;
}

template <class Source, class Target, int Dimensions>
struct copy_elements {
  using E = copied_t<Target>;

  Source from;
  Target to;
  copy_plan<Dimensions> plan;

  template <class Team>
  E load(Team t, index_t item, index_t row, index_t col) const {
    return from.in(t, item)[plan.offsets(item, row, col).from];
  }

  template <class Team>
  void store(Team t, index_t item, index_t row, index_t col, E value) const {
    t.global(to)[plan.offsets(item, row, col).to] = value;
  }
};

// For items that pointers place. 2^lane_bits threads take a tile of one item, so a thread follows its pointers once.
template <class Source, class Target>
struct item_copy {
  using E = copied_t<Target>;
  using shared = no_shared;
  static constexpr int threads = 256;
  static constexpr int per_thread = loads_in_flight<E>;

  Source from;
  Target to;
  copy_plan<3> plan;
  index_t row_tiles;
  index_t col_tiles;
  int lane_bits;
  int col_bits;  // of a tile's elements

  index_t tile_rows() const { return (per_thread << lane_bits) >> col_bits; }

  void operator()(team t, shared& /*none*/) const {
    const index_t tile = (t.index() * threads + t.thread()) >> lane_bits;
    const index_t above = col_tiles == 1 ? tile : tile / col_tiles;
    const index_t item = row_tiles == 1 ? above : above / row_tiles;
    if (item >= plan.items() || !gpu::has_item(t, from, to, item)) return;
    const index_t row = (above - item * row_tiles) * tile_rows();
    const index_t col = (tile - above * col_tiles) << col_bits;
    const auto rows = static_cast<int>(min(plan.rows().extent - row, tile_rows()));
    const auto cols = static_cast<int>(min(plan.cols().extent - col, index_t{1} << col_bits));
    const offset_pair corner = plan.offsets(item, row, col);
    const E* const in = from.in(t, item).data + corner.from;
    E* const out = to.in(t, item).data + corner.to;
    local<vec<E, per_thread>> values{};
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const int r = slot(t, i) >> col_bits;
      const int c = slot(t, i) - (r << col_bits);
      if (r < rows && c < cols) values.v[i] = in[r * plan.rows().from + c * plan.cols().from];
    }
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const int r = slot(t, i) >> col_bits;
      const int c = slot(t, i) - (r << col_bits);
      if (r < rows && c < cols)
        out[r * plan.rows().to + c * plan.cols().to] = conjugate_if(from.conjugate, values.v[i]);
    }
  }

  int slot(team t, int i) const { return (i << lane_bits) + (t.thread() & ((1 << lane_bits) - 1)); }
};

template <class Unit, class Source, class Target>
void copy_items(const site<Unit>& at, Source from, Target to, const copy_plan<3>& plan) {
  using kernel = item_copy<Source, Target>;
  constexpr int least_lane_bits = 3;  // a sector of floats
  constexpr int thread_bits = log2_of<kernel::threads>;
  constexpr int each_bits = log2_of<kernel::per_thread>;
  const int width_bits = ceil_log2(plan.cols().extent);
  const int lane_bits = min(max(width_bits + ceil_log2(plan.rows().extent) - each_bits, least_lane_bits), thread_bits);
  kernel k{from, to, plan, 0, 0, lane_bits, min(width_bits, lane_bits + each_bits)};
  k.row_tiles = ceil_div(plan.rows().extent, k.tile_rows());
  k.col_tiles = ceil_div(plan.cols().extent, index_t{1} << k.col_bits);
  gpu::launch(at, ceil_div<index_t>(plan.items() * k.row_tiles * k.col_tiles, kernel::threads >> lane_bits), k);
}

// Turns a square through shared memory, so that each side is accessed along its own fastest dimension.
template <class Source, class Target, int Dimensions>
struct transposing_copy {
  using E = copied_t<Target>;
  static constexpr int threads = 256;
  static constexpr int side = sizeof(E) <= 4 ? 64 : 32;
  static constexpr int lines = threads / side;

  struct shared {
    E square[side][side + 1];
  };

  Source from;
  Target to;
  copy_plan<Dimensions> plan;

  index_t row_tiles() const { return ceil_div<index_t>(plan.rows().extent, side); }
  index_t col_tiles() const { return ceil_div<index_t>(plan.cols().extent, side); }

  void operator()(team t, shared& s) const {
    const index_t above = t.index() / col_tiles();
    const index_t row = above % row_tiles() * side;
    const index_t col = t.index() % col_tiles() * side;
    const index_t item = above / row_tiles();
    if (!gpu::has_item(t, from, to, item)) return;
    const offset_pair corner = plan.offsets(item, row, col);
    local<Source> source = from.in(t, item);
    E* const target = detail::origin_of(t, to, item);
    const auto rows = static_cast<int>(min<index_t>(side, plan.rows().extent - row));
    const auto cols = static_cast<int>(min<index_t>(side, plan.cols().extent - col));
    const int along = t.thread() % side;
    LEAGUE_UNROLL
    for (int i = 0; i < side; i += lines) {
      const int c = i + t.thread() / side;
      if (along < rows && c < cols) {
        s.square[c][along] = source[corner.from + along * plan.rows().from + c * plan.cols().from];
      }
    }
    t.barrier();
    LEAGUE_UNROLL
    for (int i = 0; i < side; i += lines) {
      const int r = i + t.thread() / side;
      if (r < rows && along < cols) {
        target[corner.to + r * plan.rows().to + along * plan.cols().to] = s.square[along][r];
      }
    }
  }
};

// A narrower matrix would leave most of a square idle, and the caches turn it well enough. So it is with an element
// that fills a sector.
inline constexpr index_t narrowest_transpose = 8;
inline constexpr std::size_t widest_transposed_element = 16;

template <class Unit, class Source, class Target, int Dimensions>
void copy(const site<Unit>& at, Source from, Target to, const copy_plan<Dimensions>& plan) {
  using E = copied_t<Target>;
  const box size{plan.items(), plan.rows().extent, plan.cols().extent};
  if constexpr (sizeof(E) <= widest_transposed_element && !std::is_same_v<Source, constant_source<E>>) {
    if (plan.transposes && min(size.rows, size.cols) >= narrowest_transpose) {
      const transposing_copy<Source, Target, Dimensions> kernel{from, to, plan};
      return launch(at, size.items * kernel.row_tiles() * kernel.col_tiles(), kernel);
    }
  }
  if constexpr (std::is_pointer_v<Target>) {
    for_each_in(at, size, copy_elements<Source, Target, Dimensions>{from, to, plan});
  } else {
    gpu::copy_items(at, from, to, plan);
  }
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
