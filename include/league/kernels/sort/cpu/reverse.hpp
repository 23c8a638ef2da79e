// Sorts keys that are in reverse order, in one pass. Runs of equal keys move whole, so they keep their order.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/sort/cpu/survey.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

// Of `n` items, moves the runs that start in `share`.
template <class Order, class Items>
[[gnu::noinline]] void reverse_runs(ranking<Order> rank, Items from, Items to, index_t n, cpu::range share) {
  const auto continues_run = [=](index_t i) { return rank(from.key(i)) == rank(from.key(i - 1)); };
  index_t first = share.first;
  while (first > 0 && first < share.last && continues_run(first)) ++first;
  while (first < share.last) {
    const index_t block_end = min(first + descent_block, share.last);
    if (block_end == first + descent_block && descents(rank, from.keys + first, n - first) == ~0U) {
      for (; first < block_end; ++first) to.set(n - 1 - first, from.get(first));
    }
    while (first < block_end) {
      index_t last = first + 1;
      while (last < n && continues_run(last)) ++last;
      for (const index_t moved = n - last - first; first < last; ++first) to.set(first + moved, from.get(first));
    }
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
