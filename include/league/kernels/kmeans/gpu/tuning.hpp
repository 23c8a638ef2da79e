// The sizes of k-means on a GPU that kNN does not share (knn/gpu/tuning.hpp). All are chosen, not measured.
#pragma once

#include <league/kernels/knn/gpu/tuning.hpp>

namespace league::detail::gpu {

// For half and bfloat16: rows, columns, warpgroups and stages.
inline constexpr std::array<int, 4> hopper_assign_row = tuned<4>("kmeans.wgmma.half", {128, 128, 1, 3});

template <class T>
using hopper_assign_tiling =
    group_tiling<T, hopper_assign_row[0], hopper_assign_row[1], hopper_assign_row[2], hopper_assign_row[3]>;

// The assignment has the tiling that it shares with kNN, unless its columns, depth and stages are tuned.
template <isa Isa, class T>
struct assign_tuning {
  using given = nearest_tiling<Isa, T>;

  static constexpr std::array<int, 3> row() {
    constexpr std::array<int, 3> chosen{given::cols, given::depth, given::stages};
    if (Isa == isa_plain || sizeof(T) == 8) return chosen;
    if (Isa == isa_mma)
      return sizeof(T) == 2 ? tuned<3>("kmeans.mma.half", chosen) : tuned<3>("kmeans.mma.float", chosen);
    return sizeof(T) == 2 ? tuned<3>("kmeans.mfma.half", chosen) : tuned<3>("kmeans.mfma.float", chosen);
  }
};

template <isa Isa, class T, class Tuning = assign_tuning<Isa, T>, class Given = nearest_tiling<Isa, T>>
using assign_tiling =
    tiling<typename Given::engine, Given::rows, Tuning::row()[0], Tuning::row()[1], Given::groups, 1, Tuning::row()[2]>;

struct kmeans_thresholds {
  static constexpr int few_dimensions = 8;  // up to this many coordinates, a thread holds whole points in registers
  static constexpr int doubt_teams_per_processor = 8;
  static constexpr index_t least_piece = 1024;  // the sorted points that one team adds up

  // Up to so many points are listed in the launch of the doubtful ones, whose registers leave room for one team.
  static constexpr index_t most_listed_with_doubts = 1 << 20;
};

}  // namespace league::detail::gpu
