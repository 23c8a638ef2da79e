// The filters' sizes and thresholds. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::filter_tuning {

inline constexpr double saving_worth_a_block = 1.3;  // chosen: a Bloom key then has one block down to a rate of 1e-4

// A cuckoo filter's counters of removals. More of them make a ref's lookups repeat less often.
inline constexpr index_t buckets_per_counter = 32;  // chosen: under 1% of the memory
inline constexpr index_t fewest_counters = 64;      // chosen
inline constexpr index_t most_counters = 1 << 16;   // one for each 16-bit fingerprint

inline constexpr std::uint32_t spare_counts =
    32;                                // chosen: words of the stash, because a small filter's need is uneven
inline constexpr int many_copies = 5;  // measured: in a bucket, from which an insert prefers the stash to two moves

inline constexpr int gpu_threads = 256;             // chosen
inline constexpr int gpu_keys_in_flight = 4;        // chosen: for each thread, whose blocks then take 32 registers
inline constexpr int gpu_teams_per_processor = 24;  // chosen: whole waves, whether 3, 4, 6 or 8 teams fit

inline constexpr int cpu_piece = 1024;            // measured: keys that go through the rounds together
inline constexpr int cpu_ahead = 32;              // measured: how many keys early a block is prefetched
inline constexpr int cpu_victims_ahead = 4;       // chosen: residents whose other buckets an eviction prefetches
inline constexpr double cpu_thread_keys = 4096;   // chosen: the fewest that pay for a thread
inline constexpr index_t cpu_mail = 16 * 1024;    // measured: probes that a thread sends to all others at once
inline constexpr index_t cpu_least_letter = 256;  // chosen: and to one other

// The frequent keys whose copies a CPU thread adds up by itself, and how many of each.
inline constexpr std::size_t cpu_held_keys = 4096;     // chosen: in the second-level cache
inline constexpr std::uint64_t cpu_held_copies = 256;  // chosen: far below what a count has to spare

}  // namespace league::detail::filter_tuning
