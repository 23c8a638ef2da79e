// Sizes and thresholds of the CPU's sort. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_sort_tuning {

// The most keys for each method, from the smallest.
inline constexpr int register_keys = 4;           // measured
inline constexpr int few_keys = 40;               // measured
inline constexpr int network_vectors = 32;        // measured on Zen 4
inline constexpr index_t leaf_keys = 128 * 1024;  // measured

inline constexpr int stack_keys = 256;  // chosen: a whole sort this small takes no scratch

// Keys alone are sorted by counting, if a sample and then all of them have few distinct values.
inline constexpr int tallied_keys = 256;              // chosen: the most, for which one in 30 misses its own slot
inline constexpr int tally_samples = 1024;            // chosen
inline constexpr int tally_probes = 8;                // chosen: the most slots that a key passes
inline constexpr index_t least_tallied = 256 * 1024;  // chosen: the sample then costs about 1%

// A leaf is sorted by this many more bits than its size has, which leaves one key in 32 tied.
inline constexpr int surplus_bits = 5;       // measured
inline constexpr int widest_digit = 11;      // measured
inline constexpr int cheap_digit = 9;        // measured: a narrower digit is no faster
inline constexpr int leaf_sample_keys = 32;  // chosen

// A partition aims at buckets of this size, within the limits on their number.
inline constexpr index_t bucket_keys = 8 * 1024;  // measured
inline constexpr int least_bucket_bits = 5;       // chosen: it bounds the depth of the recursion
inline constexpr int most_bucket_bits = 11;       // measured
inline constexpr int samples_per_bucket = 8;      // chosen
inline constexpr int uneven_samples = 32;         // chosen: random keys put so many in one bucket in 10^10
inline constexpr int cell_bits = 12;              // chosen: a double's sign and exponent

inline constexpr int combined_bytes = 512;          // measured: a bucket's write-combining buffer
inline constexpr index_t streamed_bytes = 2 << 20;  // measured: the least data that is written past the caches
inline constexpr int lookahead_keys = 1024;         // chosen: between a prefetch and its use
inline constexpr index_t move_lookahead = 32;       // chosen: the same for elements that are gathered
inline constexpr index_t survey_keys = 2048;        // chosen: read between checks of whether the rest can tell more
inline constexpr int block_keys = 256;              // chosen: their bucket numbers are computed together

inline constexpr index_t thread_keys = 8 * 1024;  // measured: the least that pays for a thread
inline constexpr index_t parts_per_thread = 2;    // chosen: a part above half of a thread's share goes to the team
inline constexpr index_t tasks_per_thread = 64;   // chosen: runs of short segments
inline constexpr index_t task_steps = 4 * 1024;   // chosen: the least keys and segments in a run

}  // namespace league::detail::cpu_sort_tuning
