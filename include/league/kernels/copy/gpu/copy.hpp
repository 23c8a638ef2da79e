// Strided copies and fills on a GPU. Each element is read once and written once, both coalesced.
#pragma once

#include <league/gpu/box.hpp>
#include <league/kernels/copy/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Source, class E, int Dimensions>
struct copy_elements {
  Source from;
  E* to;
  copy_plan<Dimensions> plan;

  template <class Team>
  E load(Team t, index_t item, index_t row, index_t col) const {
    return from.in(t)[plan.offsets(item, row, col).from];
  }

  template <class Team>
  void store(Team t, index_t item, index_t row, index_t col, E value) const {
    t.global(to)[plan.offsets(item, row, col).to] = value;
  }
};

// Turns a square through shared memory, so that each side is accessed along its own fastest dimension.
template <class Source, class E, int Dimensions>
struct transposing_copy {
  static constexpr int threads = 256;
  static constexpr int side = sizeof(E) <= 4 ? 64 : 32;
  static constexpr int lines = threads / side;

  struct shared {
    E square[side][side + 1];
  };

  Source from;
  E* to;
  copy_plan<Dimensions> plan;

  index_t row_tiles() const { return ceil_div<index_t>(plan.rows().extent, side); }
  index_t col_tiles() const { return ceil_div<index_t>(plan.cols().extent, side); }

  void operator()(team t, shared& s) const {
    const index_t above = t.index() / col_tiles();
    const index_t row = above % row_tiles() * side;
    const index_t col = t.index() % col_tiles() * side;
    const offset_pair corner = plan.offsets(above / row_tiles(), row, col);
    const auto rows = static_cast<int>(min<index_t>(side, plan.rows().extent - row));
    const auto cols = static_cast<int>(min<index_t>(side, plan.cols().extent - col));
    const int along = t.thread() % side;
    LEAGUE_UNROLL
    for (int i = 0; i < side; i += lines) {
      const int c = i + t.thread() / side;
      if (along < rows && c < cols) {
        s.square[c][along] = from.in(t)[corner.from + along * plan.rows().from + c * plan.cols().from];
      }
    }
    t.barrier();
    LEAGUE_UNROLL
    for (int i = 0; i < side; i += lines) {
      const int r = i + t.thread() / side;
      if (r < rows && along < cols) {
        t.global(to)[corner.to + r * plan.rows().to + along * plan.cols().to] = s.square[along][r];
      }
    }
  }
};

// A narrower matrix would leave most of a square idle, and the caches turn it well enough. So it is with an element
// that fills a sector.
inline constexpr index_t narrowest_transpose = 8;
inline constexpr std::size_t widest_transposed_element = 16;

template <class Unit, class Source, class E, int Dimensions>
void copy(const site<Unit>& at, Source from, E* to, const copy_plan<Dimensions>& plan) {
  const box size{plan.items(), plan.rows().extent, plan.cols().extent};
  if constexpr (sizeof(E) <= widest_transposed_element && !std::is_same_v<Source, constant_source<E>>) {
    if (plan.transposes && min(size.rows, size.cols) >= narrowest_transpose) {
      const transposing_copy<Source, E, Dimensions> kernel{from, to, plan};
      return launch(at, size.items * kernel.row_tiles() * kernel.col_tiles(), kernel);
    }
  }
  for_each_in(at, size, copy_elements<Source, E, Dimensions>{from, to, plan});
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
