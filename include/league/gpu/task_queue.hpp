// Tasks that teams claim in order from one counter. A task waits only for earlier ones, so it cannot deadlock: whatever
// it waits for was claimed by a team that is running, in whatever order teams start and however few are resident.
#pragma once

#include <league/gpu/atomic.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The next number from a counter, for the whole team. The claim of number `claims` - 1 leaves the counter zero. It ends
// in a barrier, and another must come before the next use of `slot`.
template <class Team>
index_t claim(Team t, std::uint64_t* counter, index_t& slot, index_t claims = 0) {
  if (t.thread() == 0) {
    const auto number = static_cast<index_t>(atomic_ref(t.global(counter)).fetch_add(1));
    if (number == claims - 1) atomic_ref(t.global(counter)).store_relaxed(0);
    slot = number;
  }
  t.barrier();
  return slot;
}

// Tasks are numbered phase by phase, so a count of finished ones says whether a phase has ended.
struct task_queue {
  static constexpr int line = 16;  // each counter has a cache line to itself
  static constexpr int word_count = 2 * line;

  std::uint64_t* words;  // zeroed_words

  std::uint64_t* claimed() const { return words; }
  std::uint64_t* finished() const { return words + line; }

  // Counts tasks as finished. In thread 0 it returns how many then are.
  template <class Team>
  index_t finish(Team t, int tasks) const {
    t.barrier();  // orders: the team's stores before its release
    if (t.thread() > 0 || tasks == 0) return 0;
    fence();  // orders: release
    return static_cast<index_t>(atomic_ref(t.global(finished())).fetch_add(static_cast<std::uint64_t>(tasks))) + tasks;
  }

  // Waits until so many tasks have finished. The team then sees all that they wrote.
  template <class Team>
  void await(Team t, index_t tasks) const {
    if (t.thread() == 0 && tasks > 0) {
      while (static_cast<index_t>(atomic_ref(t.global(finished())).load_relaxed()) < tasks) Team::arch::pause();
      fence();  // orders: acquire
    }
    t.barrier();  // orders: the acquire before the team's loads
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
