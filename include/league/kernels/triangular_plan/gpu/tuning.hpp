// Tuning of sparse triangular solves on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::gpu {

struct triangular_tuning {
  static constexpr int threads = 256;

  // The entries that a lane holds while it waits. A row of the mean length is one batch for each of its lanes.
  static constexpr int batch = 4;

  // A row of more batches than this for each lane gets the whole warp.
  static constexpr int most_batches = 4;

  static constexpr int width_bits(index_t entries, index_t rows, int lanes) {
    return ceil_log2(min<index_t>(ceil_div(entries, rows * batch), lanes));
  }
};

}  // namespace league::detail::gpu
