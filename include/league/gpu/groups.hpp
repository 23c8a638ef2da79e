// Gives each row of a batch to a group of lanes, as wide as the row is worth. cpu/groups.hpp has the same interface,
// so an operation on rows is written once:
//
//   template <class Group> void operator()(Group g, index_t item, index_t row) const
//
// Groups share warps, so an operation makes the same calls of `reduce` and `sum` whatever its row. A group past the
// last row gets that row again, with no elements and no leader.
#pragma once

#include <limits>

#include <league/core/row_pass.hpp>
#include <league/gpu/phases.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Team>
struct lane_group {
  Team t;
  index_t first;  // a lane's elements are first, first + step, ...
  int step;

  bool leads() const { return first == 0; }

  template <class T>
  T* global(T* pointer) const {
    return t.global(pointer);
  }

  // The operator commutes. Every lane gets the result.
  template <class T, class Op>
  T reduce(T value, Op op) const {
    LEAGUE_NO_UNROLL
    for (int distance = 1; distance < step; distance *= 2) value = op(value, t.shuffle(value, t.lane() ^ distance));
    return value;
  }

  template <class Term>
  auto sum(index_t count, Term term) const {
    decltype(term(0)) total = 0;
    LEAGUE_UNROLL_BY(4)
    for (index_t i = first; i < count; i += step) total += term(i);
    return reduce(total, plus{});
  }

  // Atomic.
  void add(index_t* counter, index_t count) const { atomic_ref(t.global(counter)).fetch_add(count); }

  void raise(index_t* word, index_t value) const { atomic_ref(t.global(word)).raise_to(value); }
};

template <class Operation, int Threads>
struct group_kernel {
  using shared = no_shared;
  static constexpr int threads = Threads;

  Operation operation;
  index_t rows;
  index_t all_rows;
  int width_bits;

  void operator()(team t, shared& /*none*/) const {
    const index_t wanted = (t.index() * threads + t.thread()) >> width_bits;
    const index_t mine = min(wanted, all_rows - 1);
    const index_t item = rows == all_rows ? 0 : mine / rows;
    const int width = 1 << width_bits;
    const index_t first = wanted == mine ? t.thread() & (width - 1) : std::numeric_limits<index_t>::max() / 2;
    operation(lane_group<team>{t, first, width}, item, mine - item * rows);
  }
};

LEAGUE_END_INLINE

// A lane gets about four of a row's `length` elements, so that as many loads are in flight. Once a group is a sector
// wide it gets sixteen, or finding the row would cost more than reading it.
template <int Threads = 256, class Unit, class Operation>
phase<group_kernel<Operation, Threads>> each_row(const site<Unit>& at, index_t items, index_t rows, index_t length,
                                                 const Operation& operation) {
  const index_t width = max(min<index_t>(ceil_div<index_t>(length, 4), 8), ceil_div<index_t>(length, 16));
  const int width_bits = ceil_log2(min<index_t>(width, at.facts.lanes));
  return {ceil_div<index_t>((items * rows) << width_bits, Threads), {operation, rows, items * rows, width_bits}};
}

template <int Threads = 256, class Unit, class Operation>
phase<group_kernel<Operation, Threads>> each_row(const site<Unit>& at, const row_pass<Operation>& p) {
  return gpu::each_row<Threads>(at, p.items, p.rows, p.length, p.operation);
}

// Each group is a whole warp, so the operation may use the warp's collectives as its row demands.
template <int Threads = 256, class Unit, class Operation>
phase<group_kernel<Operation, Threads>> each_row_by_warp(const site<Unit>& at, index_t rows,
                                                         const Operation& operation) {
  return {ceil_div<index_t>(rows * at.facts.lanes, Threads), {operation, rows, rows, ceil_log2(at.facts.lanes)}};
}

}  // namespace league::detail::gpu
