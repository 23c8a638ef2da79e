// Sizes and thresholds of the CPU's k-means. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_kmeans_tuning {

// Direct distances serve up to so many dimensions or centroids.
inline constexpr index_t direct_cols = 8;       // chosen
inline constexpr index_t direct_centroids = 8;  // chosen

inline constexpr index_t block_points = 192;  // chosen: labelled and summed together; whole panels at every width

// Points are prefetched while the centroids pass.
inline constexpr index_t panels_ahead = 3;  // chosen: one more than packing looks ahead
inline constexpr int lines_per_tile = 2;    // chosen: 200 centroids then cover a panel of 64 floats

// A part has its own table of sums, so these decide the order of the additions and may not depend on the threads.
inline constexpr index_t most_parts = 256;              // chosen: of all items together
inline constexpr index_t part_work = 256 * 1024;        // chosen: the least multiply-adds in a part
inline constexpr index_t part_points_per_centroid = 8;  // chosen: to pay for clearing and adding its table
inline constexpr index_t table_sums = 32 * 1024;        // chosen: a larger table would leave the second-level cache
inline constexpr index_t table_centroids = 64;          // chosen: with so few, a second read of the points costs more

inline constexpr index_t tasks_per_thread = 16;  // chosen

}  // namespace league::detail::cpu_kmeans_tuning
