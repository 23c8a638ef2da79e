// Sorts a part that fits in the cache, on one thread.
//
// The passes move 32-bit words, whatever the items' size, and sort by only as many leading bits as tell most keys
// apart. The items then move once, and the few runs that are tied and out of order are sorted again.
#pragma once

#include <league/kernels/sort/cpu/codes.hpp>
#include <league/kernels/sort/cpu/few.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

template <class Order>
void decode(ranking<Order> rank, const window by, const std::uint32_t* __restrict codes, index_t n,
            typename Order::bits* keys) {
  for (index_t i = 0; i < n; ++i) write(keys + i, rank.key_of(by.rank_of<typename ranking<Order>::rank>(codes[i])));
}

template <class T>
[[gnu::noinline]] void gather(const T* from, const std::uint32_t* words, std::uint32_t index_mask, index_t n, T* to) {
#pragma GCC unroll 4
  for (index_t i = 0; i < n; ++i) write(to + i, read(from + (words[i] & index_mask)));
}

template <class Order, class Items>
struct leaf_sorter {
  ranking<Order> rank;
  code_space space;
  const typename Order::bits* next;  // the keys that this thread will read after this part, or null

  // Of more than few_keys.
  [[gnu::noinline]] void sort_by_codes(const part<Items>& p) const {
    const Items from = p.source();
    if (is_in_order(rank, from.keys, p.n)) return p.home.assign(from, p.n);
    const survey seen = survey_of(rank, from.keys, p.n);
    const window by(seen, 32);
    const bool with_indices = !codes_suffice<Items>(rank, seen, by);
    encode(rank, by, from.keys, p.n, space.words);
    const digit_plan plan(space.words, p.n, by.width, with_indices);
    const Items to = p.vacant();
    const upcoming fetched[] = {upcoming_from(to.keys), upcoming_from(from.values), upcoming_from(next),
                                upcoming_from(to.values)};
    const std::uint32_t* const sorted = sort_codes(space, p.n, plan, fetched);
    if (!with_indices) {
      decode(rank, by, sorted, p.n, p.home.keys);
    } else {
      const auto index_mask = static_cast<std::uint32_t>(low_ones(plan.index_bits));
      p.spare.assign(from, p.n);
      gather(p.spare.keys, sorted, index_mask, p.n, p.home.keys);
      if constexpr (Items::has_values) gather(p.spare.values, sorted, index_mask, p.n, p.home.values);
    }
    if (plan.ignored > 0 || !by.is_complete) sort_ties(p, by, plan.ignored);
  }

 private:
  void sort_ties(const part<Items>& p, const window by, int ignored) const {
    const auto sorted_bits = [&](index_t i) { return by.code_of(rank(p.home.key(i))) >> ignored; };
    for (index_t last = 0, resume = 0; resume < p.n;) {
      descent_list list = next_descents(rank, p.home.keys, resume, p.n);
      for (; list.found != 0; list.found &= list.found - 1) {
        index_t first = list.first + __builtin_ctz(list.found);
        if (first < last) continue;
        const std::uint32_t tied = sorted_bits(first);
        last = first + 2;
        while (first > 0 && sorted_bits(first - 1) == tied) --first;
        while (last < p.n && sorted_bits(last) == tied) ++last;
        const part<Items> run = p.slice(first, last, true);
        if (run.n == 2) {
          const auto lesser = run.home.get(1);
          run.home.set(1, run.home.get(0));
          run.home.set(0, lesser);
        } else if (run.n <= tuning::few_keys) {
          sort_few(rank, run.home, run.home, static_cast<int>(run.n));
        } else {
          sort_by_codes(run);
        }
      }
      resume = max(last, list.first + descent_block);
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
