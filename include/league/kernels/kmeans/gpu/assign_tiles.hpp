// The fused assignment of flash-kmeans, on the tile layer. A team takes a tile of points past every centroid, and
// gpu/assign_rules.hpp turns their scores into labels. It writes at most four bytes for each point.
#pragma once

#include <league/kernels/kmeans/gpu/assign_rules.hpp>
#include <league/kernels/knn/gpu/scores.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <isa Isa, class Tiling>
struct assign_tiles : assign_rules<typename Tiling::engine::element, Tiling::rows, score_layout<Tiling>> {
  using layout = score_layout<Tiling>;
  using rules = assign_rules<typename Tiling::engine::element, Tiling::rows, layout>;
  using stage = typename tile_product<Tiling>::stage;
  using rules::centroids;
  using rules::points;
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = Tiling::threads;
  static constexpr int most_stages = Tiling::stages;

  union shared {
    stage ring[most_stages];
    typename rules::top_two found;
  };

  int stages;

  void operator()(team t, shared& s) const {
    const item_part mine{t, this->tiles};
    if (this->sink.skips(t, mine.item)) return;
    this->conclude(t, s.found, sweep(t, s, mine.item, mine.part * Tiling::rows));
  }

  template <class Team>
  typename rules::lane_scores sweep(Team t, shared& s, index_t item, index_t first) const {
    const auto rows = static_cast<int>(min<index_t>(points.rows - first, Tiling::rows));
    local<score_sweep<Team, Tiling>> tiles_of{t,
                                              s.ring,
                                              sizeof(shared) > sure_shared_bytes ? stages : most_stages,
                                              {{points.row(item, first), points.row_stride, points.col_stride, rows},
                                               centroids.operand + item * centroids.rows * centroids.pitch,
                                               centroids.pitch,
                                               1,
                                               centroids.rows,
                                               points.cols},
                                              centroids.terms + item * centroids.rows};
    local<typename rules::lane_scores> found = rules::none_yet();
    LEAGUE_NO_UNROLL
    for (int top = 0; top < centroids.rows; top += Tiling::cols) {
      local<typename layout::scores> scores = tiles_of.next(t, top);
      rules::keep_best(found, scores, top);
    }
    return found;
  }
};

LEAGUE_END_INLINE

template <isa Isa, class Tiling, class Unit, class T>
void assign_by_tiles(const site<Unit>& at, const lloyd_problem<T>& p, doubtful_points doubtful) {
  using kernel = assign_tiles<Isa, Tiling>;
  const assign_plan<typename kernel::rules, T> plan(at, p, doubtful, Tiling::cols);
  gpu::launch_sweeps<Tiling>(at, p.points.items * plan.rules.tiles, kernel{plan.rules, 0});
}

}  // namespace league::detail::gpu
