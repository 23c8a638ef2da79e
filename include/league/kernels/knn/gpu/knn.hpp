// kNN on a GPU: direct distances for a few queries, and tiles of scores for more. top_k's kernel finishes both.
#pragma once

#include <league/kernels/knn/gpu/knn_tiles.hpp>
#include <league/kernels/top_k/gpu/top_k.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Reads the points once, and writes a row of distances for each query.
template <class T>
struct measure_few_queries {
  using sum = accumulator_t<T>;
  using shared = direct_tile<sum>;
  static constexpr int threads = shared::threads;

  point_set<T> points;
  point_set<T> queries;
  metric measure;
  sum* distances;

  void operator()(team t, shared& s) const {
    const index_t row = t.index() * threads + t.thread();
    const point<T> x = point_of(t, points, 0, min(row, points.rows - 1));
    const few_rows all{0, nullptr, static_cast<int>(queries.rows)};
    local<typename shared::distances> found = measure == metric::inner_product
                                                  ? s.template measure<true>(t, x, queries, all)
                                                  : s.template measure<false>(t, x, queries, all);
    if (row >= points.rows) return;
    LEAGUE_UNROLL
    for (int j = 0; j < shared::few; ++j) {
      if (j < all.count) t.global(distances)[j * points.rows + row] = reported(measure, +found.v[j]);
    }
  }
};

LEAGUE_END_INLINE

// The selection of p's neighbours for `queries` queries from the first, out of n entries each.
template <class T, class Sum = accumulator_t<T>, class Bits = unsigned_of<sizeof(Sum)>>
top_k_problem<key_order_t<Sum>> final_selection(const knn_problem<T>& p, index_t first, index_t queries, index_t n) {
  const strided_rows<Sum>& values = p.out.values;
  strided_rows<void> indices = p.out.indices;
  indices.data = static_cast<char*>(indices.data) + indices.offset(first, 0) * (p.out.has_wide_indices ? 8 : 4);
  const strided_rows<Bits> words{reinterpret_cast<Bits*>(values.data) + values.offset(first, 0), values.row_stride,
                                 values.col_stride};
  return {{}, queries, n, nearest_first<Sum>(p.measure), {p.out.k, words, indices, p.out.has_wide_indices}};
}

template <class Unit, class T>
void knn_of_few(const site<Unit>& at, const knn_problem<T>& p) {
  using kernel = measure_few_queries<T>;
  using bits = unsigned_of<sizeof(accumulator_t<T>)>;
  const index_t n = p.points.rows;
  const scratch<accumulator_t<T>> distances(at, p.queries.rows * n);
  gpu::launch(at, ceil_div<index_t>(n, kernel::threads), kernel{p.points, p.queries, p.measure, distances.data()});
  auto selection = gpu::final_selection(p, 0, p.queries.rows, n);
  selection.keys = {reinterpret_cast<const bits*>(distances.data()), n, 1};
  gpu::top_k(at, selection);
}

template <isa Isa, class Unit, class T>
void knn_by_tiles(const site<Unit>& at, const knn_problem<T>& p) {
  using tiling = knn_tiling<Isa, T>;
  using kernel = knn_tiles<Isa, tiling>;
  using key = typename kernel::key;
  using limits = nearest_thresholds;
  const int k = p.out.k;
  const bool is_euclidean = p.measure == metric::squared_euclidean;
  const scratch<accumulator_t<T>> origin(at, p.points.cols);
  const prepared_side<T> point_side(at, p.points, tiling::cols, false, true);
  auto origin_phase = gpu::find_origin<T>(at, p.queries, is_euclidean, origin.data());
  auto points_phase = point_side.fill(at, p.points, origin.data(), is_euclidean);

  const int full = k + max(limits::least_pending, k / 2);
  const index_t capacity = full + tiling::cols;
  const index_t wave = index_t{at.facts.processors} * limits::teams_per_processor;
  const index_t wave_bytes = wave * tiling::rows * capacity * (2 * bytes_of<key> + 4);
  const index_t slab = max<index_t>(1, limits::list_bytes / wave_bytes) * wave * tiling::rows;
  const index_t most_splits = p.points.rows / max(limits::least_split, limits::least_split_per_k * k);
  for (index_t first = 0; first < p.queries.rows; first += slab) {
    point_set<T> queries = p.queries;
    queries.data = p.queries.row(0, first);
    queries.rows = min(slab, p.queries.rows - first);
    if (queries.scales != nullptr) queries.scales += first;
    const auto tiles = ceil_div<index_t>(queries.rows, tiling::rows);
    const index_t splits = max<index_t>(1, min(most_splits, wave / tiles));
    const index_t lists = queries.rows * splits;
    const prepared_side<T> query_side(at, queries, tiling::rows, true, false);
    gpu::launch_phases(at, origin_phase, points_phase, query_side.fill(at, queries, origin.data(), is_euclidean));
    origin_phase.teams = points_phase.teams = 0;  // they serve every slab
    const scratch<key> keys(at, lists * (2 * capacity + k));
    const scratch<std::uint32_t> indices(at, lists * (capacity + k));
    const shortlist<key> found{keys.data() + 2 * lists * capacity, indices.data() + lists * capacity};
    gpu::launch_sweeps<tiling>(at, tiles * splits,
                               kernel{p.points,
                                      queries,
                                      origin.data(),
                                      point_side.arrays,
                                      query_side.arrays,
                                      {keys.data(), indices.data()},
                                      keys.data() + lists * capacity,
                                      found,
                                      p.measure,
                                      k,
                                      full,
                                      static_cast<unsigned>(splits),
                                      0});
    gpu::top_k(at, gpu::final_selection(p, first, queries.rows, splits * k), found);
  }
}

template <class Unit, class T>
void knn(const site<Unit>& at, const knn_problem<T>& p) {
  if (p.queries.rows <= nearest_thresholds::few_points) return gpu::knn_of_few(at, p);
  gpu::with_isa(at, [&](auto instructions) { gpu::knn_by_tiles<instructions()>(at, p); });
}

}  // namespace league::detail::gpu
