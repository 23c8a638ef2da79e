// Warps of several teams use one piece of device memory in a fixed order, so that a sum of floats there has the same
// bits in every run. A turn's team must be running before the next turn's waits: number them as claimed tasks are
// (gpu/task_queue.hpp).
#pragma once

#include <league/gpu/atomic.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The whole warp makes each call. The first turn need not wait, and the others have numbers above zero.
struct turn_counter {
  std::uint64_t* word;  // one of zeroed_words

  // The warp then sees all that the earlier turns wrote.
  template <class Team>
  void await(Team t, int turn) const {
    while (atomic_ref(t.global(word)).load_acquire() != static_cast<std::uint64_t>(turn)) Team::arch::pause();
    t.sync_warp();
  }

  // The fence waits for the warp's stores, so this costs least some time after them.
  template <class Team>
  void pass_to(Team t, int turn) const {
    t.sync_warp();  // orders: the warp's stores before its release
    if (t.lane() == 0) {
      fence();  // orders: release
      atomic_ref(t.global(word)).store_relaxed(static_cast<std::uint64_t>(turn));
    }
    t.sync_warp();
  }

  // In the last turn, once it has begun. It leaves the word zero.
  template <class Team>
  void close(Team t) const {
    if (t.lane() == 0) atomic_ref(t.global(word)).store_relaxed(0);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
