// The CPU's passes of k-means at the edges of their tiles and parts, where the expanded distance cancels, and at
// several thread counts.
#include <league/kernels/kmeans/cpu/lloyd.hpp>
#include <league/kernels/kmeans/cpu/trial.hpp>

#include "cpu/points.hpp"

namespace league::detail::cpu_test {
namespace {

struct pass_shape {
  index_t items;
  index_t points;
  index_t cols;
  index_t k;
};

template <class T>
struct pass_inputs {
  using sum = accumulator_t<T>;

  std::mt19937 random{4};
  pass_shape s;
  point_cloud<T> points;
  point_cloud<sum> centroids;
  std::vector<sum> plain_centroids = centroids.dense(false);
  std::vector<sum> weights;  // two apart

  pass_inputs(pass_shape shape, cloud kind, layout order, bool is_scaled, bool is_weighted)
      : s(shape),
        points(random, s.items, s.points, s.cols, order, kind, is_scaled),
        centroids(random, s.items, s.k, s.cols, layout::rows, kind, is_scaled) {
    for (index_t i = 0; i < 2 * s.items * s.points && is_weighted; ++i) weights.push_back(random() % 4 * sum{0.375});
  }

  point_set<sum> centroid_set() {
    return {plain_centroids.data(), s.k * s.cols, s.cols, 1, s.items, s.k, s.cols, centroids.set().scales};
  }
  strided_rows<const sum> weight_rows() const { return {weights.empty() ? nullptr : weights.data(), 2 * s.points, 2}; }
  long double weight(index_t i) const { return weights.empty() ? 1 : weights[2 * i]; }
};

template <class T>
int count_wrong_labels(pass_inputs<T>& in, cloud kind, const std::vector<std::int32_t>& labels, index_t i,
                       const accumulator_t<T>* x, const accumulator_t<T>* centroids) {
  using sum = accumulator_t<T>;
  const index_t cols = in.s.cols;
  const index_t label = labels[i];
  if (label < 0 || label >= in.s.k) return 1;
  const long double own = exact_distance(x, centroids + label * cols, cols);
  const long double slack = is_exact(kind) && own < exact_below ? 0 : 2 * direct_error<sum>(own, cols);
  for (index_t c = 0; c < in.s.k; ++c) {
    if (std::pair(exact_distance(x, centroids + c * cols, cols) + slack, c) < std::pair(own, label)) return 1;
  }
  return 0;
}

// Item 1 is not active. The sums start at one, and the counts of changes at five.
template <class T>
void check_lloyd(pass_shape s, cloud kind, layout order = layout::rows, bool is_scaled = false,
                 bool is_weighted = false) {
  CAPTURE(s.items, s.points, s.cols, s.k, kind, order, is_scaled, is_weighted);
  pass_inputs<T> in(s, kind, order, is_scaled, is_weighted);
  std::vector<std::uint8_t> active(static_cast<std::size_t>(s.items), 1);
  if (s.items > 1) active[1] = 0;
  std::vector<std::int32_t> labels(static_cast<std::size_t>(s.items * s.points));
  std::vector<index_t> changed(active.size());
  std::vector<double> sums(static_cast<std::size_t>(s.items * s.k * (s.cols + 1)), 1);
  std::vector<double> sums_alone = sums;
  lloyd_problem<T> p{in.points.set(), in.centroid_set(), in.weight_rows(), {labels.data(), s.points, 1},
                     active.data(),   changed.data(),    sums.data()};
  run_at_every_thread_count(sums, [&] {
    std::fill(labels.begin(), labels.end(), 0);
    std::fill(changed.begin(), changed.end(), 5);
    cpu::lloyd(host_site(), p);
  });
  p.changed = nullptr;
  p.sums = sums_alone.data();
  run_at_every_thread_count(sums_alone, [&] { cpu::lloyd(host_site(), p); });

  std::vector<std::int32_t> labels_alone(2 * labels.size());
  std::vector<index_t> changed_alone(active.size(), 5);
  p = {p.points, p.centroids,          p.weights, {labels_alone.data(), 2 * s.points, 2},
       p.active, changed_alone.data(), nullptr};
  cpu::lloyd(host_site(), p);

  const auto plain = in.points.dense(false);
  const auto x = in.points.dense(true);
  const auto centroids = in.centroids.dense(true);
  std::vector<index_t> changes(active.size(), 5);
  std::vector<long double> totals(sums.size(), 1);
  std::vector<long double> sizes(sums.size(), 1);
  int wrong_labels = 0;
  for (index_t i = 0; i < s.items * s.points; ++i) {
    const index_t item = i / s.points;
    changes[item] += labels[i] != 0 ? 1 : 0;
    wrong_labels += labels[i] != labels_alone[2 * i] || (active[item] == 0 && labels[i] != 0) ? 1 : 0;
    if (active[item] == 0) continue;
    wrong_labels += count_wrong_labels(in, kind, labels, i, &x[i * s.cols], &centroids[item * s.k * s.cols]);
    if (wrong_labels > 0) break;
    for (index_t col = 0; col <= s.cols; ++col) {
      const long double scale = is_scaled ? in.points.scales[i] : 1;
      const long double term = in.weight(i) * (col == s.cols ? 1 : scale * plain[i * s.cols + col]);
      totals[(item * s.k + labels[i]) * (s.cols + 1) + col] += term;
      sizes[(item * s.k + labels[i]) * (s.cols + 1) + col] += std::fabs(term);
    }
  }
  REQUIRE(wrong_labels == 0);
  CHECK((changed == changes && changed_alone == changes));
  int wrong_sums = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const long double bound = direct_error<double>(sizes[i], s.points);
    if (!(std::fabs(sums[i] - totals[i]) <= bound && std::fabs(sums_alone[i] - totals[i]) <= bound)) ++wrong_sums;
  }
  CHECK(wrong_sums == 0);
}

template <class T>
void check_trial(pass_shape s, layout order, bool is_scaled, bool is_weighted) {
  CAPTURE(s.items, s.points, s.cols, s.k, order, is_scaled, is_weighted);
  using sum = accumulator_t<T>;
  const cloud kind = is_scaled ? cloud::uniform : cloud::lattice;
  pass_inputs<T> in(s, kind, order, is_scaled, is_weighted);
  const auto x = in.points.dense(true);
  in.plain_centroids = in.centroids.dense(true);
  in.centroids.scales.clear();
  std::vector<sum> closest(static_cast<std::size_t>(s.items * s.points));
  for (sum& distance : closest) distance = in.random() % (is_scaled ? 4 : 8 * s.cols);
  std::vector<std::uint16_t> improves(closest.size(), 0xffff);
  const index_t blocks = ceil_div<index_t>(s.points, trial_block);
  std::vector<double> potentials(static_cast<std::size_t>(s.items * s.k * blocks), -1);
  const trial_problem<T> p{in.points.set(), in.centroid_set(), in.weight_rows(),
                           closest.data(),  improves.data(),   potentials.data()};
  run_at_every_thread_count(potentials, [&] { cpu::trial(host_site(), p); });

  std::vector<long double> totals(potentials.size());
  int wrong = 0;
  for (index_t i = 0; i < s.items * s.points; ++i) {
    wrong += improves[i] >> s.k != 0 ? 1 : 0;
    for (index_t c = 0; c < s.k; ++c) {
      const index_t candidate = i / s.points * s.k + c;
      const long double distance = exact_distance(&x[i * s.cols], &in.plain_centroids[candidate * s.cols], s.cols);
      const bool is_clear = !is_scaled || std::fabs(distance - closest[i]) > direct_error<sum>(distance, s.cols);
      wrong += is_clear && ((improves[i] >> c & 1) != 0) != (distance < closest[i]) ? 1 : 0;
      totals[candidate * blocks + i % s.points / trial_block] += in.weight(i) * min<long double>(distance, closest[i]);
    }
  }
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const long double bound = direct_error<sum>(totals[i], s.cols) + direct_error<double>(totals[i], trial_block);
    if (!(std::fabs(potentials[i] - totals[i]) <= (is_scaled ? bound : 0))) ++wrong;
  }
  CHECK(wrong == 0);
}

using point_types = std::tuple<bfloat16, float, double>;

TEMPLATE_LIST_TEST_CASE("the CPU's passes of k-means are right around their tiles, in every layout", "[cpu][kmeans]",
                        point_types) {
  constexpr index_t lanes = cpu::tile_cols<accumulator_t<TestType>>;
  constexpr index_t block = cpu_kmeans_tuning::block_points;
  int variant = 0;
  for (const layout order : {layout::rows, layout::columns, layout::spread}) {
    for (const pass_shape s : {pass_shape{1, 1, 1, 1},
                               {3, lanes - 1, 2, 5},
                               {1, lanes + 1, 3, 4},
                               {1, 300, 4, 13},
                               {1, 70, 8, 16},
                               {3, block + 1, 9, 25},
                               {1, block, 16, 24},
                               {1, 257, 39, 3},
                               {1, 90, 35, 47}}) {
      const bool is_scaled = variant % 2 == 1;
      const bool is_weighted = variant++ % 4 >= 2;
      check_lloyd<TestType>(s, cloud::uniform, order, is_scaled, is_weighted);
      if (s.k <= most_candidates) check_trial<TestType>(s, order, is_scaled, is_weighted);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("the CPU's passes of k-means are right for few dimensions with no gaps", "[cpu][kmeans]",
                        point_types) {
  constexpr index_t lanes = cpu::tile_cols<accumulator_t<TestType>>;
  for (index_t cols = 1; cols <= cpu_nearest_tuning::narrow_cols + 1; ++cols) {
    for (const index_t points : {2 * lanes, 3 * lanes - 1}) {
      check_lloyd<TestType>({3, points, cols, 6}, cloud::uniform, layout::packed);
      check_lloyd<TestType>({1, points, cols, 6}, cloud::uniform, layout::packed, true, false);
      check_lloyd<TestType>({1, points, cols, 6}, cloud::uniform, layout::packed, false, true);
      check_trial<TestType>({3, points, cols, 6}, layout::packed, false, false);
    }
  }
}

TEST_CASE("the CPU's labels are exact, and the earliest of ties, where the expansion cancels", "[cpu][kmeans]") {
  for (const cloud kind : {cloud::minute, cloud::lattice, cloud::far, cloud::two_scales, cloud::outlier}) {
    for (const index_t cols : {1, 4, 9, 70}) check_lloyd<float>({1, 500, cols, 41}, kind);
  }
}

TEST_CASE("the CPU's passes of k-means have the same bits however threads share the parts", "[cpu][kmeans]") {
  check_lloyd<double>({1, 50001, 3, 7}, cloud::uniform, layout::rows, false, true);
  check_lloyd<float>({3, 2500, 20, 30}, cloud::uniform, layout::rows, true, true);
  check_lloyd<float>({2100, 20, 10, 9}, cloud::lattice);
  check_trial<float>({3, 9001, 12, 7}, layout::rows, true, true);
}

TEST_CASE("the CPU's pass over many centroids takes them in blocks, and sums by cluster", "[cpu][kmeans]") {
  constexpr index_t cols = 40;
  constexpr index_t k = max(cpu_kmeans_tuning::table_sums / cols, cpu_nearest_tuning::most_rows) + 1;
  check_lloyd<double>({3, 250, cols, k}, cloud::uniform, layout::rows, true, true);
  check_lloyd<float>({1, 1000, cols, k}, cloud::two_scales);
}

}  // namespace
}  // namespace league::detail::cpu_test
