// Tuning of sparse triangular solves on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::gpu {

struct triangular_tuning {
  // A team keeps its registers until its last row is done, so it is small.
  static constexpr int threads = 128;

  // The entries that a lane holds while it waits. A row of the mean length is one batch for each of its lanes.
  template <class T>
  static constexpr int batch = sizeof(T) <= 8 ? 4 : 2;

  // A row of more entries than this for each lane gets the whole warp.
  static constexpr int most_lane_entries = 16;

  template <class T>
  static constexpr int width_bits(index_t entries, index_t rows, int lanes) {
    return ceil_log2(min<index_t>(ceil_div(entries, rows * batch<T>), lanes));
  }
};

}  // namespace league::detail::gpu
