// The sizes of top_k on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::gpu {

struct select_tuning {
  static constexpr int in_flight = 8;  // loads of each lane
  static constexpr int room = 512;     // of a list beyond k: what the widest warp loads at once
  static constexpr int most_sorted_whole = 64;
  static constexpr int warps_per_processor = tuned("top_k.warps_per_processor", 32);

  // A level has at most an eighth of the spans of the one before, so a sixth level has one.
  static constexpr int least_span = 4096;
  static constexpr int least_span_per_k = 8;
  static constexpr index_t most_splits = 65535;
};

}  // namespace league::detail::gpu
