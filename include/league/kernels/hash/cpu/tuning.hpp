// The hash tables' sizes on a CPU. "Measured" is on Zen 3 with AVX2.
#pragma once

namespace league::detail::hash_tuning {

inline constexpr int cpu_ahead = 32;             // measured: probe sequences in flight
inline constexpr int cpu_piece = 4096;           // chosen: keys between two drains of their queue
inline constexpr int cpu_eager_share = 4;        // chosen: lookups turn eager if one in so many needs an overflow bit
inline constexpr int cpu_batch = 4 * 4096;       // chosen: keys that a thread partitions between two barriers
inline constexpr int cpu_most_scanners = 4;      // chosen: more threads partition the keys, or each would read them all
inline constexpr double cpu_thread_keys = 4096;  // chosen: the fewest that pay for a thread

}  // namespace league::detail::hash_tuning
