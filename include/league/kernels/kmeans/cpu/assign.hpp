// Finds the nearest centroid of each point of a panel, with a running argmin on the register tile, after
// flash-kmeans. No distance is ever stored.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/kmeans/cpu/tuning.hpp>
#include <league/kernels/knn/cpu/tiles.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

inline constexpr std::int32_t in_doubt = -1;

template <class Sum>
inline void store_labels(std::int32_t* to, vec<signed_of<Sum>> labels) {
  const auto narrow = __builtin_convertvector(labels, typename vector_of<std::int32_t, width<Sum>>::type);
  __builtin_memcpy(to, &narrow, sizeof narrow);
}

// By direct distances to k centroids with no gaps.
template <class Sum>
[[gnu::noinline]] void label_directly(const Sum* centroids, index_t k, const Sum* panel, index_t cols,
                                      std::int32_t* labels) {
  using label = signed_of<Sum>;
  vec<Sum> best[tile_vectors];
  vec<label> nearest[tile_vectors] = {};
  LEAGUE_EACH_REGISTER
  for (int v = 0; v < tile_vectors; ++v) best[v] = broadcast(std::numeric_limits<Sum>::max());
  vec<label> centroid{};
  for (index_t first = 0; first < k; first += direct_tile<Sum>::rows) {
    const direct_tile<Sum> tile(centroids, first, k, panel, cols);
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < direct_tile<Sum>::rows; ++r, centroid += 1) {
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) {
        nearest[v] = best[v] > tile.distances[r][v] ? centroid : nearest[v];
        best[v] = lesser(best[v], tile.distances[r][v]);
      }
    }
  }
  LEAGUE_EACH_REGISTER
  for (int v = 0; v < tile_vectors; ++v) store_labels<Sum>(labels + v * width<Sum>, nearest[v]);
}

// The two least scores so far of a panel's points. Each score is at the low end of its error bound, so the best is
// surely the nearest if the second is beyond the high end of the best's.
template <class Sum>
struct top_two {
  using label = signed_of<Sum>;

  vec<Sum> best[tile_vectors];
  vec<Sum> second[tile_vectors];
  vec<label> nearest[tile_vectors];
  vec<Sum> squares[tile_vectors];  // of the points' lengths

  // Moves the panel's points to the centroids' origin.
  void begin(Sum* panel, const Sum* origin, index_t cols) {
    vec<Sum> sums[tile_vectors] = {};
    for (index_t col = 0; col < cols; ++col, panel += tile_cols<Sum>) {
      const vec<Sum> shift = broadcast(origin[col]);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) {
        const vec<Sum> x = load(panel + v * width<Sum>) - shift;
        store(panel + v * width<Sum>, x);
        sums[v] += x * x;
      }
    }
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < tile_vectors; ++v) {
      best[v] = second[v] = broadcast(std::numeric_limits<Sum>::max());
      nearest[v] = vec<label>{};
      squares[v] = sums[v];
    }
  }

  // Meanwhile it prefetches the bytes `wanted` from `base`, a few lines for each tile. All at once they would stall.
  [[gnu::noinline]] void update(scored_rows<Sum> centroids, index_t first, index_t last, const Sum* panel, index_t cols,
                                const char* base, range wanted) {
    for (; first < last; first += tile_rows<Sum>) {
      for (int i = 0; i < cpu_kmeans_tuning::lines_per_tile && wanted.first < wanted.last; ++i) {
        prefetch(base, wanted.first);
        wanted.first += cache_line;
      }
      const score_tile<Sum> tile(centroids, first, panel, cols);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) {
        vec<Sum> low = best[v];
        vec<Sum> next = second[v];
        vec<label> place = nearest[v] - static_cast<label>(first);
        LEAGUE_EACH_REGISTER
        for (int r = 0; r < tile_rows<Sum>; ++r) {
          const vec<Sum> score = tile.scores[r][v];
          place = score < low ? broadcast<label>(r) : place;
          next = lesser(next, greater(score, low));
          low = lesser(low, score);
        }
        best[v] = low;
        second[v] = next;
        nearest[v] = place + static_cast<label>(first);
      }
    }
  }

  void decide(const Sum* biases, score_error<Sum> error, std::int32_t* labels) const {
    const Sum per_bias = 1 / error.least_half(1);
    for (int v = 0; v < tile_vectors; ++v) {
      vec<Sum> bias{};
      LEAGUE_EACH_REGISTER
      for (int l = 0; l < width<Sum>; ++l) bias[l] = biases[nearest[v][l]];
      const vec<Sum> slack = 2 * error.share * (squares[v] + per_bias * bias) + 2 * error.floor;
      store_labels<Sum>(labels + v * width<Sum>, second[v] > best[v] + slack ? nearest[v] : broadcast<label>(in_doubt));
    }
  }
};

// For a pass that compares every point with `rows` others, in so many tasks.
template <class T>
int kmeans_threads(const point_set<T>& points, index_t rows, index_t tasks) {
  constexpr double grain = cpu_nearest_tuning::thread_work;
  // Reading and packing a point takes about as long as comparing it with a vector's width of rows.
  constexpr int lanes = width<T>;
  const double work = static_cast<double>(points.items * points.rows) * (points.cols + 4) * (rows + lanes) / lanes;
  return threads_for(min(work, static_cast<double>(tasks) * grain), grain);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
