// Each thread's working memory. Its size follows the problem's, up to about 1.5 MiB.
#pragma once

#include <league/cpu/arena.hpp>
#include <league/kernels/sort/cpu/buckets.hpp>
#include <league/kernels/sort/cpu/scatter.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

// What a thread tells the rest of its team.
struct report {
  bool is_in_order;
  survey seen;
};

// The host works these out, and the threads find their arrays from them.
struct space_sizes {
  index_t leaf_keys;
  index_t buckets;  // none if no part can be larger than a leaf
  index_t depths;
  index_t words;  // in each of a leaf's two arrays

  template <class Bits, class Value>
  static space_sizes of(index_t n, index_t leaf_keys) {
    // A bucket's ranks span least_bucket_bits fewer bits than its part's window, and its own window at most one more.
    constexpr index_t depths = ceil_div<index_t>(8 * sizeof(Bits), tuning::least_bucket_bits - 1);
    const index_t buckets = n > leaf_keys ? most_buckets_for(n) : 0;
    // A thread is in a leaf or in a partition, so the buckets' buffers lie over the two arrays of words.
    const index_t buffers = buckets * scatterer<Bits, Value>::slots * items<Bits, Value>::bytes;
    return {leaf_keys, buckets, depths, max(leaf_keys, ceil_div<index_t>(buffers, 2 * sizeof(std::uint32_t)))};
  }
};

struct thread_space {
  report* told;
  index_t* claimed;  // the first thread's counts the team's tasks
  index_t* counts;   // of this thread's keys in each bucket
  index_t* bounds;   // of the buckets, at each depth
  std::uint32_t* table;
  code_space codes;
  scatter_space scatter;

  thread_space(cpu::arena& memory, const space_sizes& size)
      : told(memory.take<report>(1)),
        claimed(memory.take<index_t>(1)),
        counts(memory.take<index_t>(size.buckets)),
        bounds(memory.take<index_t>(size.depths * (size.buckets + 1))),
        table(memory.take<std::uint32_t>(size.buckets > 0 ? cell_count : 0)),
        codes{memory.take<std::uint32_t>(size.words), memory.take<std::uint32_t>(size.words),
              memory.take<std::uint32_t>(min<index_t>(2 * size.leaf_keys, 1 << tuning::widest_digit))},
        scatter{codes.words, memory.take<std::uint32_t>(size.buckets), memory.take<index_t>(size.buckets)} {}
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
