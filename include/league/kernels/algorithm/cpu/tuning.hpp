// Block sizes and thresholds of the CPU's parallel algorithms. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_algorithm_tuning {

inline constexpr index_t piece_bytes = 2048;  // measured: evaluated at once, into the first-level cache
inline constexpr index_t least_piece = 8;     // chosen: in elements, however large they are

inline constexpr double thread_bytes = 128 * 1024;         // chosen: the least input that pays for a thread
inline constexpr index_t stream_bytes = 32 * 1024 * 1024;  // chosen: an output this large would not stay in cache

// Element-wise work. A callable may be costly, so threads start sooner.
inline constexpr index_t map_piece = 128;     // measured: short, so that its reads and writes overlap
inline constexpr index_t map_ahead = 512;     // chosen: how far the input is prefetched, in elements
inline constexpr double thread_calls = 2048;  // chosen

// Reductions. A round is read as several streams, which take turns.
inline constexpr int streams = 4;             // measured
inline constexpr index_t turn_bytes = 512;    // measured
inline constexpr index_t round_turns = 256;   // measured
inline constexpr index_t most_parts = 1024;   // chosen: partial results, so also the most threads that can help
inline constexpr int vector_chains = 4;       // chosen: independent sums, which hide the latency of one
inline constexpr int most_chains = 8;         // chosen: likewise for any other operator
inline constexpr int chain_bytes = 64;        // chosen: the most for all those chains, which should fit registers
inline constexpr index_t short_segment = 16;  // chosen: the most that a segment's own loop combines

// Scan and select.
inline constexpr index_t block_pieces = 64;  // measured: a block waits in the second-level cache for its prefix
inline constexpr int scan_chains = 4;        // chosen: for an operator on floats or small structs
inline constexpr int spins = 256;            // chosen: before a waiting thread offers its core to others

// Histogram. Neighbouring elements use different copies of the counts, so that equal ones do not wait for each other.
inline constexpr index_t count_copies = 4;          // chosen
inline constexpr index_t copied_bytes = 32 * 1024;  // chosen: the most, for all copies

// Merge. A step waits for the comparison before it, so a thread merges several parts side by side.
inline constexpr int merge_chains = 4;             // chosen
inline constexpr index_t merge_bytes = 64 * 1024;  // chosen: of results, whose inputs stay in cache after their check

inline constexpr index_t searches = 32;  // chosen: in step with each other, so that their cache misses overlap

}  // namespace league::detail::cpu_algorithm_tuning
