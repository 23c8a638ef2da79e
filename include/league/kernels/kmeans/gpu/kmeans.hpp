// The passes of k-means on a GPU: the choice of kernel, scratch and launches.
//
// An iteration of up to a million points has at most five: the centroids' preparation, the sweep, the doubtful points
// and the list of members, the sort, and the sums with the means. The sweep and the sort run alone, since they need all
// their registers.
#pragma once

#include <league/kernels/kmeans/gpu/assign_hopper.hpp>
#include <league/kernels/kmeans/gpu/assign_tiles.hpp>
#include <league/kernels/kmeans/gpu/direct.hpp>
#include <league/kernels/kmeans/gpu/update.hpp>

namespace league::detail::gpu {

struct member_lists {
  scratch<std::uint32_t> rows;      // first of the doubtful points, and then of all
  scratch<std::uint32_t> clusters;  // of the same, if the pass has sums
  scratch<index_t> doubts;

  template <class Unit, class T>
  member_lists(const site<Unit>& at, const lloyd_problem<T>& p)
      : rows(at, p.points.items * p.points.rows),
        clusters(at, p.sums != nullptr ? p.points.items * p.points.rows : 0),
        doubts(at, p.points.items) {}

  // The phase that lists the members, which has no teams unless the pass has sums.
  template <class T>
  auto fill(const lloyd_problem<T>& p) const {
    const box size{p.points.items, p.centroids.rows, p.points.rows};
    return gpu::each_in_rows({p.sums != nullptr ? 1 : 0, size.items, size.cols},
                             list_members{p.labels, p.active, size, clusters.data(), rows.data()});
  }
};

template <class Kernel, class Unit, class T>
void assign_directly(const site<Unit>& at, const lloyd_problem<T>& p, const member_lists& lists) {
  const auto tiles = ceil_div<index_t>(p.points.rows, Kernel::tile);
  gpu::launch(at, p.points.items * tiles,
              Kernel{p.points, p.centroids, {p.labels, p.active, p.changed}, static_cast<unsigned>(tiles)});
  gpu::launch(at, lists.fill(p));
}

// The launch that shifts the centroids also empties the lists of doubtful points.
template <class Kernel, class Tiling, class Unit, class T>
void assign_by_scores(const site<Unit>& at, const lloyd_problem<T>& p, const member_lists& lists) {
  const scratch<accumulator_t<T>> origin(at, p.points.items * p.points.cols);
  const prepared_side<T> centroids(at, p.centroids, Tiling::cols, true, true);
  const typename Kernel::rules rules{p.points,
                                     p.centroids.data,
                                     p.centroids.scales,
                                     origin.data(),
                                     centroids.arrays,
                                     {p.labels, p.active, p.changed},
                                     {lists.rows.data(), lists.doubts.data()},
                                     static_cast<int>(p.centroids.rows),
                                     static_cast<unsigned>(ceil_div<index_t>(p.points.rows, Tiling::rows)),
                                     p.points.scales == nullptr};
  gpu::launch_phases(at, gpu::find_origin<T>(at, p.centroids, rules.is_euclidean, origin.data()),
                     centroids.fill(at, p.centroids, origin.data(), rules.is_euclidean),
                     gpu::each_row(at, 1, p.points.items, 1, set_elements<index_t>{{lists.doubts.data(), 0, 1}, 0}));
  if constexpr (Kernel::runs_on == isa_wgmma) {
    gpu::launch_on_hopper<Tiling>(at, rules);
  } else {
    gpu::launch_sweeps<Tiling>(at, p.points.items * rules.tiles, Kernel{rules, 0});
  }
  using limits = kmeans_thresholds;
  const index_t teams = min(ceil_div<index_t>(p.points.rows, nearest_thresholds::few_points),
                            ceil_div<index_t>(at.facts.processors * limits::doubt_teams_per_processor, p.points.items));
  const assign_doubtful<T> settle{p.points, p.centroids, rules.sink, rules.doubtful, static_cast<unsigned>(teams)};
  auto shared = lists.fill(p);
  auto apart = shared;
  (p.points.items * p.points.rows <= limits::most_listed_with_doubts ? apart : shared).teams = 0;
  gpu::launch_phases(at, phase{p.points.items * teams, settle}, shared);
  gpu::launch(at, apart);
}

// Labels the points, and fills the lists.
template <class Unit, class T>
void assign(const site<Unit>& at, const lloyd_problem<T>& p, const member_lists& lists) {
  constexpr int few = kmeans_thresholds::few_dimensions;
  if (p.points.cols <= 2) return gpu::assign_directly<assign_few_dimensions<T, 2>>(at, p, lists);
  if (p.points.cols == 3) return gpu::assign_directly<assign_few_dimensions<T, 3>>(at, p, lists);
  if (p.points.cols == 4) return gpu::assign_directly<assign_few_dimensions<T, 4>>(at, p, lists);
  if (p.points.cols <= few) return gpu::assign_directly<assign_few_dimensions<T, few>>(at, p, lists);
  if (p.centroids.rows <= nearest_thresholds::few_points)
    return gpu::assign_directly<assign_few_centroids<T>>(at, p, lists);
  if constexpr (is_16_bit_float<T>) {
    using tiling = hopper_assign_tiling<T>;
    if (gpu::uses_hopper(at) && p.points.col_stride == 1 && gpu::map_points<tiling>(p.points).suits_tma())
      return gpu::assign_by_scores<hopper_assign<tiling>, tiling>(at, p, lists);
  }
  gpu::with_isa(at, [&](auto set) {
    using tiling = assign_tiling<set(), T>;
    gpu::assign_by_scores<assign_tiles<set(), tiling>, tiling>(at, p, lists);
  });
}

// If its sums are the last, the `later` passes follow them in their launch.
template <class Unit, class T, class... Later>
void lloyd_pass(const site<Unit>& at, const lloyd_problem<T>& p, bool is_last, const row_pass<Later>&... later) {
  const member_lists lists(at, p);
  p.changed != nullptr ? gpu::assign(at, p, lists) : gpu::launch(at, lists.fill(p));
  gpu::add_clusters(at, p, lists.clusters.data(), lists.rows.data(),
                    gpu::each_row(at, is_last ? later.items : 0, later.rows, later.length, later.operation)...);
}

template <class Unit, class Draw, class T>
void trial(const site<Unit>& at, const row_pass<Draw>& draw, const trial_problem<T>& p) {
  gpu::launch_phases(at, gpu::each_row(at, draw), phase{p.points.items * p.blocks(), trial_kernel<T>{p}});
}

}  // namespace league::detail::gpu
