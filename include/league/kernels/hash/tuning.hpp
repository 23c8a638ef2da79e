// The hash tables' sizes and thresholds. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::hash_tuning {

inline constexpr double default_load = 0.8;  // chosen: a ref then reads under three buckets for an absent key
inline constexpr double highest_load = 0.95;

inline constexpr int counters = 32;      // chosen: of a ref's inserts, so that they seldom meet at one
inline constexpr int counter_pitch = 8;  // words: a cache line

inline constexpr int short_walk = 8;  // chosen: buckets that a ref reads before it looks at trails or counters
inline constexpr int walk_between_counts = 64;  // chosen: buckets, which cost twice what the counters do

inline constexpr index_t growth_piece = 1
                                        << 20;  // chosen: keys that an insert makes room for, though they may be copies
inline constexpr double sample_pairs = 128;     // chosen: equal pairs in a sample of distinct keys, give or take 11

inline constexpr int gpu_threads = 256;             // chosen
inline constexpr int gpu_teams_per_processor = 24;  // chosen: whole waves, whether 3, 4, 6 or 8 teams fit
inline constexpr index_t gpu_piece = 1 << 24;       // chosen: pairs stored at once, which bounds the scratch

inline constexpr int cpu_ahead = 32;             // measured: walks in flight
inline constexpr int cpu_piece = 4096;           // chosen: keys between two drains of the walks
inline constexpr int cpu_letter = 4 * 4096;      // chosen: keys that a thread posts between two barriers
inline constexpr int cpu_most_sifters = 4;       // chosen: more threads post keys, as each would else read them all
inline constexpr double cpu_thread_keys = 4096;  // chosen: the fewest that pay for a thread

}  // namespace league::detail::hash_tuning
