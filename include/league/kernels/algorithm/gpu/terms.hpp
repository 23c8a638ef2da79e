// A fold's terms in shared memory: loaded a lane apart, for coalescing, and then read a run to each thread, in order.
#pragma once

#include <league/gpu/access.hpp>
#include <league/kernels/algorithm/gpu/tuning.hpp>
#include <league/kernels/algorithm/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Word by word. A choice between two structs is a choice between two addresses, which on AMD puts them on the stack.
template <class T>
T choose(bool first, const T& a, const T& b) {
  using word = unsigned_of<min<std::size_t>(alignof(T), 4)>;
  using words = vec<word, bytes_of<T> / bytes_of<word>>;
  local<words> chosen = bit_cast<words>(a);
  local<words> other = bit_cast<words>(b);
  LEAGUE_UNROLL
  for (int i = 0; i < bytes_of<T> / bytes_of<word>; ++i) chosen.v[i] = first ? +chosen.v[i] : +other.v[i];
  return bit_cast<T>(chosen);
}

template <class Fold>
struct combiner {
  using value = typename Fold::value;

  const Fold& terms;

  value operator()(const value& left, const value& right) const { return terms.combine(left, right); }
};

// Each warp uses its own part, so there is no barrier.
template <class Fold>
struct term_tile {
  using value = typename Fold::value;
  static constexpr int threads = algorithm_tuning::threads / (sizeof(value) <= 96 ? 1 : 2);
  // Odd, which puts the threads' runs in different banks.
  static constexpr int items = (algorithm_tuning::tile_items<value, typename Fold::loaded> - 1) | 1;
  static constexpr int size = threads * items;

  value slots[size];

  template <class Team>
  static constexpr int warp_size(Team /*t*/) {
    return Team::lanes * items;
  }

  // This lane's first slot in the order of loading, and in the order of folding.
  template <class Team>
  value* spaced(Team t) {
    return slots + t.warp() * warp_size(t) + t.lane();
  }

  template <class Team>
  value* run(Team t) {
    return slots + t.thread() * items;
  }

  // Takes the warp's terms from `first`, as far as `left` remain, and returns the length of this thread's run.
  template <class Team>
  int load(Team t, const Fold& terms, index_t first, index_t left) {
    const auto count = static_cast<int>(min<index_t>(left, warp_size(t)));
    if (count == warp_size(t)) {  // with no test for each term
      fill(t, terms, first + t.lane(), warp_size(t));
    } else {
      fill(t, terms, first + t.lane(), count - t.lane());
    }
    t.sync_warp();
    return max(0, min(count - t.lane() * items, items));
  }

  template <class Team>
  void fill(Team t, const Fold& terms, index_t mine, int left) {
    const auto& batch = gpu::load_spaced<items, Team::lanes>(terms.in, mine, left);
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      if (k * Team::lanes < left)
        spaced(t)[k * Team::lanes] = terms.term(device_access{}, mine + k * Team::lanes, batch.v[k]);
    }
  }

  // It has no meaning if the run is empty.
  template <class Team>
  value fold_run(Team t, const Fold& terms, int length) {
    local<value> total{};
    if (length > 0) total = run(t)[0];
    if (length == items) {
      LEAGUE_UNROLL
      for (int k = 1; k < items; ++k) total = terms.combine(total, run(t)[k]);
    } else {
      LEAGUE_NO_UNROLL
      for (int k = 1; k < length; ++k) total = terms.combine(total, run(t)[k]);
    }
    return total;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
