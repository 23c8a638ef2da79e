// The fused assignment (gpu/assign_tiles.hpp) of 16-bit points on Hopper. A team is one warpgroup, and two share a
// processor, so one compares its scores while the other multiplies. Points of up to 64 coordinates for each stage of
// the ring are read once, and stay in shared memory. The centroids are read from L2 by every team.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/kmeans/gpu/assign_tiles.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// As score_layout.
template <class Tiling>
struct group_score_layout {
  using col_lanes = mma_lanes::col_lanes;
  static constexpr int rows = 2 * Tiling::row_blocks;
  static constexpr int cols = Tiling::cols / 4;

  using scores = lane_sums<float, rows, cols>;

  static constexpr int row(int thread, int r) { return Tiling::row(thread, r / 2, r % 2); }
  static constexpr int col(int thread, int c) { return Tiling::col(thread, c); }
};

template <class Tiling>
struct hopper_assign : assign_rules<typename Tiling::element, Tiling::rows, group_score_layout<Tiling>, hopper_math> {
  using layout = group_score_layout<Tiling>;
  using rules = assign_rules<typename Tiling::element, Tiling::rows, layout, hopper_math>;
  using products = group_product<Tiling>;
  using stage = typename products::stage;
  static constexpr unsigned runs_on = isa_wgmma;
  static constexpr int threads = Tiling::threads;

  struct shared {
    stage ring[Tiling::stages];
    typename rules::top_two found;
    ring_signals<Tiling::stages> signals;
  };

  const tensor_map* maps;  // of the points, and of the prepared centroids
  bool shares_points;      // among all items

  void operator()(team t, shared& s) const {
    const item_part mine{t, this->tiles};
    if (this->sink.skips(t, mine.item)) return;
    this->conclude(t, s.found, sweep(t, s, static_cast<int>(mine.item), static_cast<int>(mine.part) * Tiling::rows));
  }

  struct source {
    const tensor_map* maps;
    int points_item;
    int item;
    int row;
    int cols;
    int steps;
    int col = 0;
    int step = 0;

    bool has_next() const { return col < cols; }
    bool brings_points() const { return col == 0 || steps > Tiling::stages; }
    int next_bytes() const { return brings_points() ? bytes_of<stage> : bytes_of<decltype(stage::b)>; }

    template <class Team>
    void request(Team t, stage& to, std::uint64_t* signal) const {
      if (brings_points()) to.a.request(t, maps, contiguous::depth, row, step * Tiling::depth, points_item, signal);
      to.b.request(t, maps + 1, contiguous::depth, col, step * Tiling::depth, item, signal);
    }

    template <class Team>
    void advance(Team /*t*/) {
      step = step + 1 == steps ? 0 : step + 1;
      col += step == 0 ? Tiling::cols : 0;
    }
  };

  template <class Team>
  typename rules::lane_scores sweep(Team t, shared& s, int item, int first) const {
    const auto cols = static_cast<int>(this->centroids.rows);
    const int steps = ceil_div(static_cast<int>(this->points.cols), Tiling::depth);
    local<typename products::template pipeline<Team, source>> ring{
        t, s.ring, s.signals, source{maps, shares_points ? 0 : item, item, first, cols, steps}};
    const score_terms<float>* const terms = t.global(this->centroids.terms) + index_t{item} * cols;
    local<typename rules::lane_scores> found = rules::lane_scores::below(no_score<float>());
    LEAGUE_NO_UNROLL
    for (int top = 0; top < cols; top += Tiling::cols) {
      // Loaded first, to arrive during the products.
      local<vec<vec<score_terms<float>, 2>, layout::cols / 2>> mine{};
      LEAGUE_UNROLL
      for (int c = 0; c < layout::cols; c += 2) mine.v[c / 2] = load<2>(terms + top + layout::col(t.thread(), c));
      local<typename products::sums> sums = products::template multiply<contiguous::depth, contiguous::depth>(
          t, ring, steps, steps <= Tiling::stages ? s.ring : nullptr);
      local<typename layout::scores> scores{};
      LEAGUE_UNROLL
      for (int i = 0; i < layout::rows * layout::cols; ++i) {
        const int r = i / layout::cols;
        const int c = i % layout::cols;
        scores.v[r][c] =
            multiply_add(+sums.v[r / 2].v[r % 2][c], +mine.v[c / 2].v[c % 2].factor, +mine.v[c / 2].v[c % 2].bias);
      }
      found.take(scores, top);
    }
    return found;
  }
};

LEAGUE_END_INLINE

template <class Tiling, class T>
mapped_array map_points(const point_set<T>& points) {
  const index_t items = points.item_stride == 0 ? 1 : points.items;
  return {points.data, {points.cols, points.rows, items, 1}, {points.row_stride, points.item_stride, 0}, Tiling::rows};
}

template <class Tiling, class Unit>
void launch_on_hopper(const site<Unit>& at, const typename hopper_assign<Tiling>::rules& rules) {
  const auto& points = rules.points;
  const auto& centroids = rules.centroids;
  const mapped_array prepared{centroids.operand,
                              {points.cols, centroids.rows, points.items, 1},
                              {centroids.pitch, centroids.rows * centroids.pitch, 0},
                              Tiling::cols};
  const tensor_maps maps(at.operation, at.where, {gpu::map_points<Tiling>(points), prepared});
  gpu::launch(at, points.items * rules.tiles, hopper_assign<Tiling>{rules, maps.data(), points.item_stride == 0});
}

}  // namespace league::detail::gpu
