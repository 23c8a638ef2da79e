// Tuning of the algorithms on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::gpu {

struct algorithm_tuning {
  static constexpr int threads = 256;
  static constexpr int teams_per_processor = 8;

  // The elements of a thread, if the largest of the types that it keeps for each may fill `budget` bytes.
  template <class... Kept>
  static constexpr int items(int budget, int most) {
    int widest = 1;
    ((widest = max(widest, static_cast<int>(sizeof(Kept)))), ...);
    return max(1, min(most, budget / widest));
  }

  // Kernels whose teams do not wait: 64 KiB in flight on a full processor.
  template <class... Kept>
  static constexpr int streamed_items = items<Kept...>(64, 8);

  // Kernels with a look-back: tiles of 24 KiB, so that one's wait is covered by the loads of four or five others.
  static constexpr int tile_words = tuned("algorithm.tile_words", 24);  // for each thread
  template <class... Kept>
  static constexpr int tile_items = items<Kept...>(4 * tile_words, tile_words);

  // reduce_by_key loads two keys with each value, but keeps only the value.
  static constexpr int keyed_load_words = 48;

  // A merge's tile has 15 KiB, so that other teams' loads cover the time that one spends in shared memory.
  static constexpr int merge_words = 15;

  static constexpr int searches_per_thread = 4;

  // Up to this many bins are counted in shared memory, with a copy for each lane if there is room.
  static constexpr int shared_counts = 8192;
  static constexpr int histogram_teams_per_processor = 6;
};

}  // namespace league::detail::gpu
