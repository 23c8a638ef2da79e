// A thread's place in its team, and the collectives of a warp and of a team. Every thread of the warp or team must
// make the call. Operands are combined in thread order, in a fixed tree, so operators need not commute.
#pragma once

#include <type_traits>

#include <league/core/config.hpp>
#include <league/gpu/arch/current.hpp>
#include <league/gpu/vec.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

inline constexpr int fewest_lanes = 32;
inline constexpr int most_threads = 1024;

struct plus {
  template <class T>
  T operator()(T a, T b) const {
    return a + b;
  }
};

struct bitwise_or {
  template <class T>
  T operator()(T a, T b) const {
    return a | b;
  }
};

// Shared memory for one team collective. Put a barrier between two uses.
template <class T, int Threads>
struct warp_totals {
  T of[Threads / fewest_lanes];
};

template <class T>
struct scan_result {
  T before;  // init and every earlier thread's value
  T total;   // init and every thread's value
};

template <class Arch>
class basic_team {
 public:
  using arch = Arch;
  static constexpr int lanes = Arch::lanes;

  explicit basic_team(index_t number) : index_(number), thread_(Arch::thread_id()) {}

  // The same team, for the body of a long loop. The compiler would otherwise compute everything that follows from the
  // thread's number before the loop, and hold it all in registers.
  basic_team afresh() const {
    local<basic_team> same = basic_team(*this);
    same.thread_ = Arch::pinned(thread_) & (most_threads - 1);
    return same;
  }

  // The same threads under another number, for a kernel that runs inside another.
  basic_team as(index_t number) const {
    local<basic_team> other = basic_team(*this);
    other.index_ = number;
    return other;
  }

  index_t index() const { return index_; }  // among all teams of the launch
  int thread() const { return thread_; }
  int lane() const { return thread() % lanes; }
  int warp() const { return Arch::uniform(thread() / lanes); }
  void barrier() const { Arch::barrier(); }
  void sync_warp() const { Arch::sync_warp(); }

  // Every pointer to device memory goes through this before it is used.
  template <class T>
  T* global(T* pointer) const {
    return Arch::global(pointer);
  }

  // Bit l is lane l's vote.
  std::uint64_t ballot(bool vote) const { return Arch::ballot(vote); }

  // Of the lanes in a ballot: how many there are, how many come before this one, and the last, if there is one.
  static int count(std::uint64_t votes) {
    return lanes == 32 ? __builtin_popcount(static_cast<std::uint32_t>(votes)) : __builtin_popcountll(votes);
  }
  int count_before(std::uint64_t votes) const { return count(votes & ((lane_mask{1} << lane()) - 1)); }

  static int last_lane(std::uint64_t votes) { return Arch::last_lane(votes); }

  // The lanes that bring the same byte, from a ballot for each bit. NVIDIA's own instruction takes a step for each
  // distinct value.
  std::uint64_t match_byte(unsigned byte) const { return Arch::match_byte(byte); }

  // The value of lane `source`, taken modulo the number of lanes.
  template <class T>
  T shuffle(T value, int source) const {
    struct alignas(max<std::size_t>(4, alignof(T))) padded {
      T value;
    };
    using word_vec = vec<std::uint32_t, sizeof(padded) / 4>;
    local<word_vec> words = bit_cast<word_vec>(padded{value});
    LEAGUE_UNROLL
    for (std::size_t i = 0; i < sizeof(padded) / 4; ++i) words.v[i] = Arch::shuffle(words.v[i], source & (lanes - 1));
    return bit_cast<padded>(words).value;
  }

  // Over each aligned group of Width lanes, all of which get the result.
  template <int Width = lanes, class T, class Op>
  T warp_reduce(T value, Op op) const {
    LEAGUE_UNROLL
    for (int step = 1; step < Width; step *= 2) {
      const T other = shuffle(value, lane() ^ step);
      value = (lane() & step) != 0 ? op(other, value) : op(value, other);
    }
    return value;
  }

  // Over the first `active` lanes. The operator does not see the others' values.
  template <class T, class Op>
  T warp_inclusive_scan(T value, Op op, int active = lanes) const {
    LEAGUE_UNROLL
    for (int step = 1; step < lanes; step *= 2) {
      const T earlier = shuffle(value, lane() - step);
      if (lane() >= step && lane() < active) value = op(earlier, value);
    }
    return value;
  }

  // Every thread gets the result.
  template <class T, int Threads, class Op>
  T reduce(T value, Op op, warp_totals<T, Threads>& totals) const {
    value = warp_reduce(value, op);
    if (lane() == 0) totals.of[warp()] = value;
    barrier();
    T total = totals.of[0];
    LEAGUE_UNROLL
    for (int w = 1; w < Threads / lanes; ++w) total = op(total, totals.of[w]);
    return total;
  }

  template <class T, int Threads, class Op>
  scan_result<T> exclusive_scan(T value, T init, Op op, warp_totals<T, Threads>& totals) const {
    const T through_me = warp_inclusive_scan(value, op);
    const T within_warp = shuffle(through_me, lane() - 1);
    if (lane() == lanes - 1) totals.of[warp()] = through_me;
    barrier();
    scan_result<T> result{init, init};
    LEAGUE_UNROLL
    for (int w = 0; w < Threads / lanes; ++w) {
      if (w == warp()) result.before = result.total;
      result.total = op(result.total, totals.of[w]);
    }
    if (lane() > 0) result.before = op(result.before, within_warp);
    return result;
  }

  // For an operator with no identity, over the first `active` threads, of which there is at least one. `before` has a
  // meaning in those alone, and not in the first.
  template <class T, int Threads, class Op>
  scan_result<T> partial_scan(T value, int active, Op op, warp_totals<T, Threads>& totals) const {
    const int in_warp = min(active - warp() * lanes, lanes);
    const T through_me = warp_inclusive_scan(value, op, in_warp);
    const T within_warp = shuffle(through_me, lane() - 1);
    if (lane() == in_warp - 1) totals.of[warp()] = through_me;
    barrier();
    local<scan_result<T>> result{within_warp, totals.of[0]};
    LEAGUE_UNROLL
    for (int w = 1; w < Threads / lanes; ++w) {
      if (w == warp()) result.before = result.total;
      if (w * lanes < active) result.total = op(result.total, totals.of[w]);
    }
    if (warp() > 0 && lane() > 0 && lane() < in_warp) result.before = op(result.before, within_warp);
    return result;
  }

 private:
  using lane_mask = std::conditional_t<lanes == 32, std::uint32_t, std::uint64_t>;

  index_t index_;
  int thread_;
};

using team = basic_team<current_arch>;

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
