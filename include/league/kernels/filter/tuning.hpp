// The filters' sizes and thresholds that hold on every device. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::filter_tuning {

inline constexpr double saving_worth_a_block = 1.3;  // chosen: a Bloom key then has one block down to a rate of 1e-4

// A cuckoo filter's counters of removals. More of them make a ref's lookups repeat less often.
inline constexpr index_t buckets_per_counter = 32;  // chosen: under 1% of the memory
inline constexpr index_t fewest_counters = 64;      // chosen
inline constexpr index_t most_counters = 1 << 16;   // one for each 16-bit fingerprint

inline constexpr std::uint32_t spare_counts = 32;  // chosen: words of the stash, since a small filter's need is uneven
inline constexpr int many_copies = 5;  // measured: in a bucket, from which an insert prefers the stash to two moves

}  // namespace league::detail::filter_tuning
