// One stable counting sort of a team's digits. The digits are in order warp by warp, then call by call, then lane by
// lane.
//
//   clear; barrier; count each digit; barrier; total, then start; barrier; place each digit, in the same order
#pragma once

#include <league/gpu/atomic.hpp>
#include <league/kernels/sort/gpu/tuning.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct digit_ranker {
  static constexpr int radix = sort_tuning::threads;
  static constexpr unsigned last_digit = radix - 1;  // also that of padding, which must come after all keys

  std::uint32_t counters[radix / fewest_lanes][radix];  // for each warp and digit
  warp_totals<int, radix> totals;

  template <class Team>
  void clear(Team t) {
    LEAGUE_UNROLL
    for (int w = 0; w < radix / Team::lanes; ++w) counters[w][t.thread()] = 0;
  }

  template <class Team>
  void count(Team t, unsigned digit) {
    atomic_ref(&counters[t.warp()][digit]).fetch_add(1);
  }

  // How many there are of the digit that has this thread's number.
  template <class Team>
  int total(Team t) const {
    std::uint32_t sum = 0;
    LEAGUE_UNROLL
    for (int w = 0; w < radix / Team::lanes; ++w) sum += counters[w][t.thread()];
    return static_cast<int>(sum);
  }

  // Where that digit starts.
  template <class Team>
  int start(Team t, int total) {
    const int first = t.exclusive_scan(total, 0, plus{}, totals).before;
    auto next = static_cast<std::uint32_t>(first);
    LEAGUE_UNROLL
    for (int w = 0; w < radix / Team::lanes; ++w) {
      const std::uint32_t here = counters[w][t.thread()];
      counters[w][t.thread()] = next;
      next += here;
    }
    return first;
  }

  // The last lane with each digit takes places for them all.
  template <class Team>
  int place(Team t, unsigned digit) {
    const std::uint64_t peers = t.match_byte(digit);
    const int before = t.count_before(peers);
    const int last = t.last_lane(peers);
    std::uint32_t first = 0;
    if (t.lane() == last)
      first = atomic_ref(&counters[t.warp()][digit]).fetch_add(static_cast<std::uint32_t>(before + 1));
    return static_cast<int>(t.shuffle(first, last)) + before;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
