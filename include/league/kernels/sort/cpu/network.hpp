// Sorts some hundreds of words with Batcher's bitonic network ("Sorting networks and their applications", 1968).
//
// A merge starts by comparing places that mirror each other, so every comparison sends the lesser word to the earlier
// place. Those with a place past the end would change nothing, and are left out.
#pragma once

#include <league/cpu/simd_integer.hpp>
#include <league/cpu/simd_mask.hpp>
#include <league/kernels/sort/cpu/tuning.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

inline constexpr int network_lanes = cpu::integer_vector_bytes / 4;
using network_vector = cpu::vector_of<std::uint32_t, network_lanes>::type;

// With four lanes, counting passes are faster at every size.
inline constexpr int network_keys = network_lanes * (network_lanes > 4 ? cpu_sort_tuning::network_vectors : 0);

// Lane l meets lane l ^ Partner, and the one that has the bit Upper takes the greater.
template <int Partner, int Upper, int... L>
[[gnu::always_inline]] inline network_vector compare_lanes(network_vector v,
                                                           std::integer_sequence<int, L...> /*lanes*/) {
  const network_vector other = cpu::swap_lanes<Partner>(v);
  return __builtin_shufflevector(cpu::lesser(v, other), cpu::greater(v, other),
                                 ((L & Upper) == 0 ? L : network_lanes + L)...);
}

// Sorts each run of Run lanes, which is bitonic.
template <int Run>
[[gnu::always_inline]] inline network_vector finish_runs(network_vector v) {
  if constexpr (Run == 1) {
    return v;
  } else {
    return finish_runs<Run / 2>(compare_lanes<Run / 2, Run / 2>(v, cpu::lane_numbers<network_vector>{}));
  }
}

template <int Run>
[[gnu::always_inline]] inline network_vector sort_runs(network_vector v) {
  if constexpr (Run == 1) {
    return v;
  } else {
    return finish_runs<Run / 2>(
        compare_lanes<Run - 1, Run / 2>(sort_runs<Run / 2>(v), cpu::lane_numbers<network_vector>{}));
  }
}

// Merges `count` vectors, of which the first `half` and the rest are each in order.
[[gnu::always_inline]] inline void merge_vectors(network_vector* v, int half, int count) {
  // The greater words are left mirrored within their vector. All of that half's are, so it stays bitonic lane by lane.
  for (int i = half; i < count; ++i) {
    const network_vector early = v[2 * half - 1 - i];
    const network_vector late = cpu::swap_lanes<network_lanes - 1>(v[i]);
    v[2 * half - 1 - i] = cpu::lesser(early, late);
    v[i] = cpu::greater(early, late);
  }
  for (int apart = half / 2; apart > 0; apart /= 2) {
    for (int i = apart; i < count; i = (i + 1) | apart) {
      const network_vector early = v[i - apart];
      const network_vector late = v[i];
      v[i - apart] = cpu::lesser(early, late);
      v[i] = cpu::greater(early, late);
    }
  }
  for (int i = 0; i < count; ++i) v[i] = finish_runs<network_lanes>(v[i]);
}

// The words start on a cache line, and have room up to the end of one.
[[gnu::noinline]] inline void sort_by_network(std::uint32_t* words, int n) {
  auto* const v = reinterpret_cast<network_vector*>(words);
  const int count = ceil_div(n, network_lanes);
  network_vector numbers{};
  for (int lane = 0; lane < network_lanes; ++lane) numbers[lane] = lane;
  v[count - 1] |= bit_cast<network_vector>(numbers > static_cast<std::uint32_t>(n - 1) % network_lanes);
  for (int i = 0; i < count; ++i) v[i] = sort_runs<network_lanes>(v[i]);
  for (int half = 1; half < count; half *= 2) {
    for (int first = 0; first + half < count; first += 2 * half)
      merge_vectors(v + first, half, min(2 * half, count - first));
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
