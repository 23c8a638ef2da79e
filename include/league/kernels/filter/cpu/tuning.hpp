// The filters' sizes on a CPU. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::filter_tuning {

inline constexpr int cpu_piece = 1024;             // measured: keys that go through the rounds together
inline constexpr int cpu_ahead = 128;              // measured on Zen 5: how many keys early a block is prefetched
inline constexpr int cpu_victims_ahead = 4;        // chosen: residents whose other buckets an eviction prefetches
inline constexpr double cpu_thread_keys = 4096;    // chosen: the fewest that pay for a thread
inline constexpr index_t cpu_batches = 16 * 1024;  // measured: probes that a thread sends to all others at once
inline constexpr index_t cpu_least_batch = 256;    // chosen: and to one other

// The frequent keys whose copies a CPU thread adds up by itself, and how many of each.
inline constexpr std::size_t cpu_held_keys = 4096;     // chosen: in the second-level cache
inline constexpr std::uint64_t cpu_held_copies = 256;  // chosen: far below what a count has to spare

}  // namespace league::detail::filter_tuning
