// The list of the best k so far, for top_k and knn. As in Johnson, Douze and Jégou's k-selection, a limit turns most
// keys away, and the rest are ordered in bulk. Here that is a quickselect whenever the list has doubled.
#pragma once

#include <limits>

#include <league/cpu/simd_mask.hpp>
#include <league/kernels/top_k/cpu/tuning.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// A signed rank above a position, as one integer. No two entries of a list are equal.
template <class Rank>
using entry_t = std::conditional_t<sizeof(Rank) == 4, std::int64_t, __int128_t>;

template <class Rank>
inline entry_t<Rank> make_entry(Rank rank, index_t position) {
  return entry_t<Rank>{rank} * (entry_t<Rank>{1} << (8 * sizeof(Rank))) + static_cast<std::uint32_t>(position);
}

template <class Entry>
inline auto rank_in(Entry entry) {
  return static_cast<std::conditional_t<sizeof(Entry) == 8, std::int32_t, std::int64_t>>(entry >> (4 * sizeof(Entry)));
}

template <class Entry>
inline std::uint32_t position_in(Entry entry) {
  return static_cast<std::uint32_t>(entry);
}

// An entry's place is the number of those below it.
template <class Entry>
inline void sort_few_entries(Entry* entries, index_t count) {
  Entry copy[cpu_select_tuning::few_entries];
  for (index_t i = 0; i < cpu_select_tuning::few_entries; ++i) copy[i] = entries[min(i, count - 1)];
  const index_t repeats = cpu_select_tuning::few_entries - count;
  for (index_t i = 0; i < count; ++i) {
    index_t place = copy[count - 1] < copy[i] ? -repeats : 0;
    for (const Entry other : copy) place += other < copy[i] ? 1 : 0;
    entries[place] = copy[i];
  }
}

// Lomuto's partition without a branch, about the median of three entries. They are drawn at random, so that no
// pattern in the keys is slow. Returns the pivot's place.
template <class Entry>
inline index_t partition_entries(Entry* entries, index_t count, std::uint64_t& random) {
  const auto draw = [&] {
    random = random * 6364136223846793005U + 1442695040888963407U;
    return static_cast<index_t>(((random >> 32) * static_cast<std::uint64_t>(count)) >> 32);
  };
  const index_t a = draw();
  const index_t b = draw();
  const index_t c = draw();
  const bool rises = entries[a] < entries[b];
  const index_t outer = rises == (entries[a] < entries[c]) ? c : a;
  const index_t middle = rises == (entries[b] < entries[c]) ? b : outer;
  const Entry pivot = entries[middle];
  entries[middle] = entries[count - 1];
  index_t below = 0;
  for (index_t i = 0; i < count - 1; ++i) {
    const Entry entry = entries[i];
    entries[i] = entries[below];
    entries[below] = entry;
    below += entry < pivot ? 1 : 0;
  }
  entries[count - 1] = entries[below];
  entries[below] = pivot;
  return below;
}

// Puts into the places [first, last) what a sort would, with the lesser entries before them and the greater after.
template <class Entry>
[[gnu::noinline]] void order_entries(Entry* entries, index_t count, index_t first, index_t last) {
  auto random = static_cast<std::uint64_t>(count) + position_in(entries[0]);
  while (count > cpu_select_tuning::few_entries) {
    const index_t pivot = partition_entries(entries, count, random);
    if (last <= pivot + 1) {
      if (first >= pivot) return;
      count = pivot;
    } else {
      if (first < pivot && pivot > 1) order_entries(entries, pivot, first, pivot);
      entries += pivot + 1;
      count -= pivot + 1;
      first = max<index_t>(first - pivot - 1, 0);
      last -= pivot + 1;
    }
  }
  if (count > 1) sort_few_entries(entries, count);
}

// The limit turns away a tie with the k-th best, which is right for keys that come in the order of their positions.
// After a cut that entry is the k-th.
template <class Rank>
struct shortlist {
  entry_t<Rank>* entries;
  int k;
  int count = 0;
  Rank limit = std::numeric_limits<Rank>::max();  // no greater rank can be among the best
  bool is_final = false;                          // nothing can beat the k-th best

  static constexpr int capacity(int k) { return k + max(k, cpu_select_tuning::least_spare); }

  void add(Rank rank, index_t position) { entries[count++] = make_entry(rank, position); }

  bool is_full() const { return count >= capacity(k); }

  void cut() {
    order_entries(entries, count, k - 1, k);
    count = k;
    const Rank worst = rank_in(entries[k - 1]);
    is_final = worst == std::numeric_limits<Rank>::min();
    limit = is_final ? worst : worst - 1;
  }

  // For a list that saw only a share of the keys, though at least k.
  void copy_best(entry_t<Rank>* to) {
    cut();
    for (int i = 0; i < k; ++i) to[i] = entries[i];
  }
};

// Part `part` of `count` things, cut evenly.
inline index_t start_of_part(index_t count, index_t parts, index_t part) {
  return part * (count / parts) + min(part, count % parts);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
