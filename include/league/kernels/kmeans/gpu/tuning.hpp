// The sizes of k-means on a GPU that kNN does not share (knn/gpu/tuning.hpp). All are chosen, not measured.
#pragma once

#include <league/kernels/knn/gpu/tuning.hpp>

namespace league::detail::gpu {

// For half and bfloat16: rows, columns, warpgroups and stages.
template <class T>
using hopper_assign_tiling = group_tiling<T, 128, 128, 1, 3>;

struct kmeans_thresholds {
  static constexpr int few_dimensions = 8;  // up to this many coordinates, a thread holds whole points in registers
  static constexpr int doubt_teams_per_processor = 8;
  static constexpr index_t least_piece = 1024;  // the sorted points that one team adds up

  // Up to so many points are listed in the launch of the doubtful ones, whose registers leave room for one team.
  static constexpr index_t most_listed_with_doubts = 1 << 20;
};

}  // namespace league::detail::gpu
