// Sorts a few dozen keys with no branch on their values: an item's place is the number of those that precede it.
#pragma once

#include <league/cpu/simd_integer.hpp>
#include <league/kernels/sort/cpu/items.hpp>
#include <league/kernels/sort/cpu/tuning.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

// From 1 to Most items, in registers. The missing ones repeat the last, and are written first so that they do no harm.
template <int Most, class Order, class Items>
void sort_in_registers(ranking<Order> rank, Items from, Items to, int n) {
  using rank_t = typename ranking<Order>::rank;
  typename Items::item held[Most];
  rank_t ranks[Most];
  int places[Most];
  LEAGUE_EACH_REGISTER
  for (int i = 0; i < Most; ++i) {
    held[i] = from.get(min(i, n - 1));
    ranks[i] = rank(held[i].key) | -rank_t{i >= n};
    places[i] = i;
    LEAGUE_EACH_REGISTER
    for (int j = 0; j < Most; ++j) {
      const int passes = j < i && ranks[i] < ranks[j] ? 1 : 0;
      places[i] -= passes;
      if (j < i) places[j] += passes;
    }
  }
  LEAGUE_EACH_REGISTER
  for (int i = Most - 1; i >= 0; --i) to.set(min(places[i], n - 1), held[i]);
}

// Both arrays have whole vectors. The lanes are signed, since x86 compares no others.
template <class Lane>
[[gnu::noinline]] void count_places(const Lane* ranks, int n, Lane* places) {
  constexpr int lanes = cpu::integer_vector_bytes / sizeof(Lane);
  using vector = typename cpu::vector_of<Lane, lanes>::type;
  vector lane_numbers{};
  for (int lane = 0; lane < lanes; ++lane) lane_numbers[lane] = lane;
  for (int first = 0; first < n; first += lanes) {
    vector mine;
    __builtin_memcpy(&mine, ranks + first, sizeof mine);
    vector place = lane_numbers + first;  // a true comparison is -1
    int j = 0;
    for (; j < first; ++j) place += ranks[j] > mine;
    for (Lane lane = 0; lane < lanes && j < n; ++lane, ++j) {
      place += ((ranks[j] > mine) & (lane < lane_numbers)) - ((ranks[j] < mine) & (lane > lane_numbers));
    }
    for (; j < n; ++j) place -= ranks[j] < mine;
    __builtin_memcpy(places + first, &place, sizeof place);
  }
}

template <class Order, class Items>
[[gnu::noinline]] void sort_in_vectors(ranking<Order> rank, Items from, Items to, int n) {
  using unsigned_lane = typename ranking<Order>::rank;
  using lane = std::make_signed_t<unsigned_lane>;
  constexpr int lanes = cpu::integer_vector_bytes / sizeof(lane);
  constexpr int room = cpu_sort_tuning::few_keys + lanes;
  constexpr unsigned_lane sign = ~(~unsigned_lane{0} >> 1);
  lane ranks[room];
  lane places[room];
  typename Items::item held[cpu_sort_tuning::few_keys];
  for (int i = 0; i < n; ++i) {
    held[i] = from.get(i);
    ranks[i] = static_cast<lane>(rank(held[i].key) ^ sign);
  }
  for (int i = 0; i < lanes; ++i) ranks[n + i] = 0;
  count_places(ranks, n, places);
  for (int i = 0; i < n; ++i) to.set(places[i], held[i]);
}

// At most few_keys. `to` may be `from`.
template <class Order, class Items>
void sort_few(ranking<Order> rank, Items from, Items to, int n) {
  if (n > cpu_sort_tuning::register_keys) return sort_in_vectors(rank, from, to, n);
  if (n > 0) sort_in_registers<cpu_sort_tuning::register_keys>(rank, from, to, n);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
