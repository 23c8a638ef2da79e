// Sorts a part of any size, on a team or on one thread: a stable partition by the leading bits, then each bucket.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/sort/cpu/leaf.hpp>
#include <league/kernels/sort/cpu/reverse.hpp>
#include <league/kernels/sort/cpu/space.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

// One for each thread.
template <class Order, class Value>
class sorter {
  using bits = typename Order::bits;
  using Items = items<bits, Value>;
  using Part = part<Items>;

 public:
  // The threads' spaces are consecutive, and `space` is this one's.
  sorter(ranking<Order> rank, const space_sizes& sizes, cpu::arena space, index_t team_keys)
      : rank_(rank), sizes_(sizes), mine_(space, sizes), space_bytes_(space.used), team_keys_(team_keys) {}

  bool needs_team(cpu::team t, index_t n) const { return t.threads > 1 && n > team_keys_; }

  [[gnu::always_inline]] void sort_alone(const Part& p, int depth, const bits* next = nullptr) const {
    if (p.n <= tuning::few_keys) return sort_few(rank_, p.source(), p.home, static_cast<int>(p.n));
    if (p.n > sizes_.leaf_keys) return sort_together({0, 1, nullptr}, p, depth);
    leaf_sorter<Order, Items>{rank_, mine_.codes, next}.sort_by_codes(p);
  }

  // The whole team calls this, with a part that is larger than a leaf. A thread may return before the others are done.
  [[gnu::noinline]] void sort_together(cpu::team t, const Part& p, int depth) const {
    const cpu::range mine = t.share(p.n);
    const bits* const keys = p.source().keys + mine.first;
    const index_t count = mine.last - mine.first;
    const index_t with_next = min(count + 1, p.n - mine.first);
    // On random keys, each of these three readings ends within its first block.
    if (confer(t, {is_in_order(rank_, keys, with_next), {}}).is_in_order) {
      return (p.home + mine.first).assign(p.source() + mine.first, count);
    }
    if (confer(t, {is_in_order(rank_.reversed(), keys, with_next), {}}).is_in_order) return reverse(t, p);
    const survey seen = confer(t, {false, survey_until_saturated(keys, count)}).seen;
    index_t* const bounds = mine_.bounds + depth * (sizes_.buckets + 1);
    const int buckets = partition(t, p, seen, bounds);
    const auto bucket = [&](index_t b) { return p.slice(bounds[b], bounds[b + 1], !p.is_home); };
    const cpu::team claims{t.thread, t.threads, of_thread(t, 0, mine_.claimed)};
    // A thread claims one bucket ahead, so that it can prefetch it.
    for (index_t b = t.thread; b < buckets;) {
      const index_t next = t.threads == 1 ? b + 1 : claims.next_task();
      const bits* const next_keys = next < buckets ? bucket(next).source().keys : nullptr;
      if (!needs_team(t, bucket(b).n)) sort_alone(bucket(b), depth + 1, next_keys);
      b = next;
    }
    for (index_t b = 0; b < buckets; ++b) {
      if (needs_team(t, bucket(b).n)) sort_together(t, bucket(b), depth + 1);
    }
  }

 private:
  // Another thread's copy of one of this thread's arrays.
  template <class T>
  T* of_thread(cpu::team t, int other, T* array) const {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(array) + (other - t.thread) * space_bytes_);
  }

  survey survey_until_saturated(const bits* keys, index_t n) const {
    survey seen;
    for (index_t i = 0; i < n; i += tuning::survey_keys) {
      seen = seen.with(survey_of(rank_, keys + i, min(tuning::survey_keys, n - i)));
      if (seen.is_saturated(rank_.mask)) return {0, rank_.mask, 0, rank_.mask, Order::is_float};
    }
    return seen;
  }

  report confer(cpu::team t, report all) const {
    if (t.threads == 1) return all;
    *mine_.told = all;
    t.barrier();
    for (int other = 0; other < t.threads; ++other) {
      const report& theirs = *of_thread(t, other, mine_.told);
      all.seen = all.seen.with(theirs.seen);
      all.is_in_order &= theirs.is_in_order;
    }
    if (t.thread == 0) *mine_.claimed = 0;
    t.barrier();
    return all;
  }

  void reverse(cpu::team t, const Part& p) const {
    const cpu::range mine = t.share(p.n);
    reverse_runs(rank_, p.source(), p.vacant(), p.n, mine);
    t.barrier();
    (p.home + mine.first).assign(p.vacant() + mine.first, mine.last - mine.first);
  }

  // Returns the number of buckets that are left to sort, which are in the vacant place.
  [[gnu::noinline]] int partition(cpu::team t, const Part& p, const survey& seen, index_t* bounds) const {
    const Items from = p.source();
    const window by(seen, bucket_map::code_bits);
    const bucket_map map = map_from_sample(p, by);
    const cpu::range mine = t.share(p.n);
    std::uint32_t buckets[tuning::block_keys];
    const auto classify = [&](index_t first) {
      const index_t count = min<index_t>(tuning::block_keys, mine.last - first);
      encode(rank_, by, from.keys + first, count, buckets);
      map.to_buckets(buckets, count);
      return count;
    };

    std::memset(mine_.counts, 0, static_cast<std::size_t>(map.buckets()) * sizeof(index_t));
    for (index_t first = mine.first; first < mine.last; first += tuning::block_keys) {
      tally(buckets, classify(first), mine_.counts, upcoming_from(from.keys, first + tuning::lookahead_keys));
    }
    t.barrier();
    find_places(t, map.buckets(), bounds);

    const bool counts_suffice = map.is_exact() && codes_suffice<Items>(rank_, seen, by);
    if (counts_suffice) {
      write_from_counts(p.home.keys, mine, by, bounds);
    } else {
      const scatterer<bits, Value> out(mine_.scatter, map.buckets(), p.vacant(), p.n);
      for (index_t first = mine.first; first < mine.last; first += tuning::block_keys) {
        out.add(from + first, buckets, classify(first));
      }
      out.finish();
    }
    t.barrier();
    return counts_suffice ? 0 : map.buckets();
  }

  void write_from_counts(bits* keys, cpu::range mine, const window& by, const index_t* bounds) const {
    for (std::uint32_t code = 0; bounds[code] < mine.last; ++code) {
      const bits key = rank_.key_of(by.rank_of<typename ranking<Order>::rank>(code));
      const index_t last = min(bounds[code + 1], mine.last);
      for (index_t i = max(bounds[code], mine.first); i < last; ++i) write(keys + i, key);
    }
  }

  // Every thread draws the same sample: a key from each stretch, at a place that no period of the input can follow.
  bucket_map map_from_sample(const Part& p, const window& by) const {
    const int samples = tuning::samples_per_bucket << bucket_bits_for(p.n);
    const index_t stretch = p.n / samples;
    std::uint32_t* const sample = mine_.codes.words;
    std::uint64_t state = 1;
    for (int i = 0; i < samples; ++i) {
      state = state * 6364136223846793005U + 1;  // Knuth's multiplier
      const index_t at = i * stretch + static_cast<index_t>(state >> 33) % stretch;
      sample[i] = by.code_of(rank_(p.source().key(at)));
    }
    return {p.n, by.width, sample, samples, mine_.table};
  }

  // Within a bucket the threads' items follow each other in the threads' order, which keeps the sort stable.
  void find_places(cpu::team t, int buckets, index_t* bounds) const {
    index_t start = 0;
    for (int b = 0; b < buckets; ++b) {
      bounds[b] = start;
      for (int other = 0; other < t.threads; ++other) {
        if (other == t.thread) mine_.scatter.next[b] = start;
        start += of_thread(t, other, mine_.counts)[b];
      }
    }
    bounds[buckets] = start;
  }

  ranking<Order> rank_;
  space_sizes sizes_;
  thread_space mine_;
  index_t space_bytes_;
  index_t team_keys_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
