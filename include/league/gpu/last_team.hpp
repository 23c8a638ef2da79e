// A kernel's last step, such as adding partial sums, done in the same launch by the team that finishes last. No team
// waits for another, so they need not be resident together.
#pragma once

#include <league/gpu/atomic.hpp>
#include <league/gpu/counters.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// True in the last of `teams` teams to call it, which then sees all that they wrote before their calls. The counter is
// one of zeroed_words, and is not used if there is one team. A barrier must come before the next use of `slot`.
template <class Team>
bool is_last_team(Team t, std::uint64_t* counter, index_t teams, int& slot) {
  t.barrier();  // orders: the team's stores before its release
  if (teams == 1) return true;
  if (t.thread() == 0) {
    fence();  // orders: release
    const bool is_last = static_cast<index_t>(atomic_ref(t.global(counter)).fetch_add(1)) == teams - 1;
    if (is_last) {
      fence();  // orders: acquire
      atomic_ref(t.global(counter)).store_relaxed(0);
    }
    slot = is_last ? 1 : 0;
  }
  t.barrier();  // orders: the acquire before the team's loads
  return Team::arch::uniform(slot) != 0;
}

// Partial results, from all teams, that the last one combines in a fixed order. T is trivial.
template <class T>
struct partial_totals {
  template <int Threads>
  struct shared {
    warp_totals<T, Threads> totals;
    int is_last;
  };

  T* parts;
  std::uint64_t* counter;
  int count;
  int teams;

  template <class Team>
  void store(Team t, index_t place, const T& part) const {
    t.global(parts)[place] = part;
  }

  // Every team calls it after its stores. In the last it is true, and every thread's `total` becomes all the parts
  // combined in order. The operator need not commute or have an identity.
  template <class Team, int Threads, class Op>
  bool combine(Team t, shared<Threads>& s, const Op& op, T& total) const {
    if (!gpu::is_last_team(t, counter, teams, s.is_last)) return false;
    const int each = ceil_div(count, Threads);
    const int first = t.thread() * each;
    if (first < count) total = t.global(parts)[first];
    LEAGUE_NO_UNROLL
    for (int i = first + 1; i < min(first + each, count); ++i) total = op(total, t.global(parts)[i]);
    total = t.partial_scan(total, ceil_div(count, each), op, s.totals).total;
    return true;
  }
};

LEAGUE_END_INLINE

// The memory of partial_totals.
template <class T>
class partial_space {
 public:
  template <class Unit>
  partial_space(const site<Unit>& at, index_t count, index_t teams)
      : parts_(at, count),
        counter_(at, teams > 1 ? 1 : 0),
        totals_{parts_.data(), counter_.data(), static_cast<int>(count), static_cast<int>(teams)} {}

  const partial_totals<T>& totals() const { return totals_; }

 private:
  scratch<T> parts_;
  zeroed_words counter_;
  partial_totals<T> totals_;
};

}  // namespace league::detail::gpu
