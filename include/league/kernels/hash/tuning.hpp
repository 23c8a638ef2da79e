// The hash tables' sizes and thresholds that hold on every device.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::hash_tuning {

inline constexpr double default_load = 0.8;  // chosen: a ref then reads under three buckets for an absent key

inline constexpr int counters = 32;      // chosen: of a ref's inserts, so that they seldom meet at one
inline constexpr int counter_pitch = 8;  // words: a cache line

inline constexpr int short_probe = 8;             // chosen: buckets that a ref reads before overflow bits or counters
inline constexpr int probes_between_counts = 64;  // chosen: buckets, which cost twice what the counters do

// Chosen: keys that an insert makes room for, though they may be copies.
inline constexpr index_t growth_piece = 1 << 20;
inline constexpr double sample_pairs = 128;  // chosen: equal pairs in a sample of distinct keys, give or take 11

}  // namespace league::detail::hash_tuning
