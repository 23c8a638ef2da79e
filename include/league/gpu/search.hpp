// A search is a chain of dependent loads. A warp that makes one together probes a place for each lane, so its chain is
// a fifth as long.
#pragma once

#include <league/core/search.hpp>
#include <league/gpu/team.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// As first_not. Every lane calls it, with the same arguments.
template <class Team, class IsBefore>
index_t warp_first_not(Team t, index_t low, index_t high, IsBefore is_before) {
  while (low < high) {
    const index_t gap = ceil_div<index_t>(high - low, Team::lanes);
    const index_t probe = low + (t.lane() + 1) * gap - 1;
    low += gap * t.count(t.ballot(probe < high && is_before(probe)));
    high = min(high, low + gap - 1);
  }
  return low;
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
