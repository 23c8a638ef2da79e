// The steps of k-means, its rules for stopping, and its starts.
#include <fstream>
#include <set>

#include <league/kmeans.hpp>

#include "support/devices.hpp"
#include "support/points.hpp"
#include "support/public_data.hpp"

namespace league::test {
namespace {

struct problem_shape {
  index_t items;
  index_t n;
  index_t cols;
  index_t k;
};

// No other centroid is certain to be nearer than a point's own, or as near and earlier.
template <class T, class Centroid>
void require_nearest(problem_shape s, metric measure, const std::vector<T>& x, const std::vector<Centroid>& centroids,
                     const std::vector<std::int32_t>& labels) {
  for (index_t i = 0; i < s.items * s.n; ++i) {
    const auto cost = [&](index_t j) {
      return cost_of(measure, &x[i * s.cols], &centroids[(i / s.n * s.k + j) * s.cols], s.cols);
    };
    if (labels[i] < 0 || labels[i] >= s.k) FAIL("point " << i << " has the label " << labels[i]);
    const bounded_cost own = cost(labels[i]);
    for (std::int32_t j = 0; j < s.k; ++j) {
      const bounded_cost other = cost(j);
      if (std::pair(other.cost + other.error, j) < std::pair(own.cost - own.error, labels[i])) {
        FAIL("point " << i << " has the label " << labels[i] << ", but " << j << " is nearer");
      }
    }
  }
}

template <class T, class Centroid = detail::accumulator_t<T>>
void check_assign(problem_shape s, metric measure, cloud kind, layout order = rows_aligned) {
  CAPTURE(s.items, s.n, s.cols, s.k, measure, kind, order.last_is_fastest, order.aligned);
  const std::vector<T> x = draw_points<T>(s.items * s.n, s.cols, kind);
  const std::vector<T> drawn = draw_points<T>(s.items * s.k, s.cols, kind);
  // Uniform centroids have bits that 16-bit operands lose.
  const std::vector<Centroid> y = generate(s.items * s.k * s.cols, [&](index_t i) {
    return kind == cloud::uniform ? random_number<Centroid>() : detail::convert<Centroid>(drawn[i]);
  });
  auto points = holding<3>(x, {s.items, s.n, s.cols}, order);
  auto centroids = holding<3>(y, {s.items, s.k, s.cols}, order);
  line<std::int32_t> labels(s.items * s.n);
  kmeans_options options;
  options.metric = measure;
  kmeans_assign(points.there(), centroids.there(), reshaped(labels.there(), s.items, s.n), options);
  require_nearest(s, measure, x, y, labels.result());
}

#ifdef LEAGUE_TEST_FEW_KERNELS
using point_types = std::tuple<half, float, double>;
#else
using point_types = std::tuple<half, bfloat16, float, double>;
#endif

TEMPLATE_LIST_TEST_CASE("kmeans_assign is right around its tiles", "[kmeans]", point_types) {
  const problem_shape shapes[] = {{1, 1, 1, 1},      {2, 1025, 2, 5},   {1, 70, 3, 257}, {1, 300, 4, 16},
                                  {1, 99, 7, 20},    {2, 257, 131, 16}, {1, 1, 9, 17},   {3, 129, 32, 33},
                                  {1, 128, 67, 129}, {1, 50, 16, 300}};
  const layout orders[] = {rows_aligned, cols_odd, rows_odd, cols_aligned, rows_spread, rows_aligned, rows_aligned};
  int turn = 0;
  for (const metric measure : {metric::squared_euclidean, metric::cosine}) {
    for (const problem_shape s : shapes) check_assign<TestType>(s, measure, cloud::uniform, orders[turn++ % 7]);
  }
}

TEMPLATE_LIST_TEST_CASE("labels are exact far from the origin, and ties go to the lowest", "[kmeans]", point_types) {
  for (const cloud kind : {cloud::lattice, cloud::far, cloud::two_scales, cloud::outlier}) {
    for (const problem_shape s : {problem_shape{1, 100, 2, 40}, {1, 100, 9, 9}, {2, 70, 9, 270}}) {
      check_assign<TestType>(s, metric::squared_euclidean, kind);
    }
  }
}

// Hopper's kernel keeps points of up to 192 coordinates in its ring, and reads longer ones again for each tile.
TEST_CASE("kmeans_assign of 16-bit points is right for short and long points", "[kmeans][hopper]") {
  for (const problem_shape s :
       {problem_shape{2, 129, 24, 520}, {1, 200, 128, 260}, {1, 70, 190, 257}, {1, 9, 256, 140}, {2, 9, 270, 140}}) {
    check_assign<half>(s, s.items == 1 ? metric::squared_euclidean : metric::cosine, cloud::uniform);
  }
  check_assign<half>({1, 130, 72, 270}, metric::squared_euclidean, cloud::two_scales);
}

TEST_CASE("centroids that differ by less than 16 bits can hold are told apart", "[kmeans]") {
  constexpr problem_shape s{1, 100, 16, 40};
  const std::vector<half> x = draw_points<half>(s.n, s.cols, cloud::uniform);
  const std::vector<float> y = generate(
      s.k * s.cols, [](index_t i) { return (i / s.cols % 2 == 0 ? 0.7F : -0.7F) + 3e-4F * random_number<float>(); });
  line<std::int32_t> labels(s.n);
  kmeans_assign(holding<2>(x, {s.n, s.cols}).there(), holding<2>(y, {s.k, s.cols}).there(), labels.there());
  require_nearest(s, metric::squared_euclidean, x, y, labels.result());
}

TEST_CASE("labels are right for points that are subnormal in half", "[kmeans]") {
  for (const metric measure : {metric::squared_euclidean, metric::cosine})
    check_assign<half>({1, 100, 24, 40}, measure, cloud::tiny);
}

TEST_CASE("4000006 is nearer to 4000010 than to 4000000", "[kmeans]") {
  for (const auto& [n, cols, k] : {std::array<index_t, 3>{1, 1, 2}, {300, 33, 2}, {300, 33, 140}}) {
    const auto centre = [cols = cols](index_t i) {
      const index_t row = i / cols;
      return i % cols != 0 ? 0 : 4e6F + 10 * static_cast<float>(row);
    };
    const auto point = [cols = cols](index_t i) { return i % cols != 0 ? 0 : 4000006.0F; };
    line<std::int32_t> labels(n);
    kmeans_assign(holding<2>(generate(n * cols, point), {n, cols}).there(),
                  holding<2>(generate(k * cols, centre), {k, cols}).there(), labels.there());
    CHECK(labels.result() == std::vector<std::int32_t>(static_cast<std::size_t>(n), 1));
  }
}

kmeans_options from_given(int max_iterations = 300, double tolerance = 0) {
  return {kmeans_init::given, max_iterations, tolerance};
}

// From the first k points of each item, which therefore has no empty cluster.
template <class T, class Centroid = detail::accumulator_t<T>>
void check_iteration(problem_shape s, metric measure, layout order) {
  CAPTURE(s.items, s.n, s.cols, s.k, measure, order.last_is_fastest);
  using sum = detail::accumulator_t<T>;
  const std::vector<T> x = draw_points<T>(s.items * s.n, s.cols, cloud::uniform);
  const std::vector<sum> w =
      generate(s.items * s.n, [&](index_t i) { return sum((i % s.n < s.k ? 1 : 0) + random_below(4)) / 2; });
  auto points = holding<3>(x, {s.items, s.n, s.cols}, order);
  auto weights = holding<2>(w, {s.items, s.n}, order);
  const auto start = [&](index_t i) {
    return detail::convert<Centroid>(x[i / (s.k * s.cols) * s.n * s.cols + i % (s.k * s.cols)]);
  };
  auto centroids = holding<3>(generate(s.items * s.k * s.cols, start), {s.items, s.k, s.cols}, order);
  line<std::int32_t> labels(s.items * s.n, 2);
  const auto label_rows =
      strided(labels.there().where(), labels.there().data(), std::array{s.items, s.n}, {2 * s.n, 2});
  kmeans_options options = from_given(0);
  options.metric = measure;
  kmeans(points.there(), centroids.there(), label_rows, weights.there(), options);
  const std::vector<std::int32_t> first = labels.result();
  options.max_iterations = 1;
  const std::vector<kmeans_result> results =
      kmeans(points.there(), centroids.there(), label_rows, weights.there(), options);
  const std::vector<Centroid> y = centroids.result();
  const std::vector<std::int32_t> last = labels.result();
  require_nearest(s, measure, x, y, last);

  const auto length_of = [&](const auto* v) {
    long double square = 0;
    for (index_t c = 0; c < s.cols; ++c) square += widen(v[c]).re * widen(v[c]).re;
    return measure == metric::cosine ? std::sqrt(square) : 1;
  };
  std::vector<long double> totals(y.size());
  std::vector<long double> masses(static_cast<std::size_t>(s.items * s.k));
  std::vector<bounded_cost> inertias(static_cast<std::size_t>(s.items), {0, 0});
  for (index_t i = 0; i < s.items * s.n; ++i) {
    const index_t cluster = i / s.n * s.k + first[i];
    const long double factor = w[i] / length_of(&x[i * s.cols]);
    for (index_t c = 0; c < s.cols; ++c) totals[cluster * s.cols + c] += factor * widen(x[i * s.cols + c]).re;
    masses[cluster] += w[i];
    const bounded_cost own = cost_of(measure, &x[i * s.cols], &y[(i / s.n * s.k + last[i]) * s.cols], s.cols);
    inertias[i / s.n].cost += w[i] * own.cost;
    inertias[i / s.n].error += w[i] * (own.error + 32 * unit_roundoff<double>() * own.cost);
  }
  for (std::size_t i = 0; i < y.size(); ++i) {
    const std::size_t cluster = i / static_cast<std::size_t>(s.cols);
    const long double divisor = measure == metric::cosine ? length_of(&totals[cluster * s.cols]) : masses[cluster];
    // Every term is at most its weight. It is added in double, after a scale that has the error of a length.
    const long double term_error =
        static_cast<long double>(s.n) * unit_roundoff<double>() +
        (measure == metric::cosine ? static_cast<long double>(s.cols + 4) * unit_roundoff<sum>() : 0);
    require_close(y[i], {totals[i] / divisor, 0},
                  unit_roundoff<Centroid>() + 2 * term_error * masses[cluster] / divisor, i);
  }
  REQUIRE(results.size() == inertias.size());
  for (std::size_t item = 0; item < results.size(); ++item) {
    require_close(results[item].inertia, {inertias[item].cost, 0}, inertias[item].error, item);
    CHECK(results[item].iterations == 1);
  }
}

TEMPLATE_LIST_TEST_CASE("an iteration moves each centroid to its points' weighted mean", "[kmeans]", point_types) {
  for (const metric measure : {metric::squared_euclidean, metric::cosine}) {
    check_iteration<TestType>({1, 2100, 3, 1}, measure, rows_odd);
    check_iteration<TestType>({3, 130, 18, 19}, measure, rows_aligned);
    check_iteration<TestType, TestType>({2, 90, 9, 4}, measure, cols_odd);
  }
}

TEST_CASE("an iteration is right for long points, and for more than one team can sort", "[kmeans]") {
  check_iteration<float>({1, 5, 1031, 2}, metric::squared_euclidean, rows_odd);
  check_iteration<float>({1, 9001, 2, 7}, metric::squared_euclidean, rows_aligned);
}

TEST_CASE("k-means is right when it fills a GPU", "[kmeans][.large]") {
  check_iteration<half>({1, 40'000, 64, 300}, metric::squared_euclidean, rows_aligned);
  check_iteration<float>({50, 20'000, 3, 40}, metric::cosine, cols_aligned);
  check_assign<double>({1, 100'000, 12, 200}, metric::squared_euclidean, cloud::two_scales);
}

template <class T>
struct clustering {
  kmeans_result result;
  std::vector<T> centroids;
  std::vector<std::int32_t> labels;
};

template <class T, class... Weights>
clustering<T> cluster(const std::vector<T>& x, index_t cols, const std::vector<T>& starts,
                      const kmeans_options& options, const Weights&... weights) {
  const index_t n = static_cast<index_t>(x.size()) / cols;
  auto centroids = holding<2>(starts, {static_cast<index_t>(starts.size()) / cols, cols});
  line<std::int32_t> labels(n);
  const kmeans_result result =
      kmeans(holding<2>(x, {n, cols}).there(), centroids.there(), labels.there(), line<T>(weights).there()..., options);
  return {result, centroids.result(), labels.result()};
}

struct public_set {
  const char* name;
  index_t spacing;  // of the rows that are the starts
  double mean_plus_plus_inertia;

  std::vector<double> points;
  index_t cols = 0;
  index_t k = 0;
  double inertia = 0;
  int iterations = 0;
  std::vector<std::int32_t> labels;
};

std::vector<public_set> public_sets() {
  const std::optional<std::string> folder = public_data("kmeans");
  if (!folder) return {};
  std::vector<public_set> sets{{"digits", 1, 1178526.2583066053, {}, 0, 0, 0, 0, {}},
                               {"iris", 50, 78.853976066044751, {}, 0, 0, 0, 0, {}}};
  for (public_set& set : sets) {
    std::ifstream points(*folder + "/" + set.name + ".txt");
    std::ifstream expected(*folder + "/" + set.name + ".expected.txt");
    index_t rows = 0;
    points >> rows >> set.cols;
    expected >> set.k >> set.inertia >> set.iterations;
    set.points.assign(std::istream_iterator<double>(points), {});
    set.labels.assign(std::istream_iterator<std::int32_t>(expected), {});
    REQUIRE(rows > 0);
    REQUIRE(static_cast<index_t>(set.points.size()) == rows * set.cols);
  }
  return sets;
}

using wide_types = std::tuple<float, double>;

TEMPLATE_LIST_TEST_CASE("k-means gives scikit-learn's labels, inertia and iterations", "[kmeans]", wide_types) {
  for (const public_set& set : public_sets()) {
    CAPTURE(set.name);
    const std::vector<TestType> x(set.points.begin(), set.points.end());
    const auto start = [&](index_t i) { return x[i / set.cols * set.spacing * set.cols + i % set.cols]; };
    const auto found = cluster(x, set.cols, generate(set.k * set.cols, start), from_given());
    CHECK(first_difference(found.labels, set.labels) == -1);
    CHECK(found.result.iterations == set.iterations);
    CHECK(found.result.converged);
    CHECK(found.result.clusters_used == set.k);
    require_close(found.result.inertia, {set.inertia, 0}, 64 * unit_roundoff<TestType>() * set.inertia, 0);
  }
}

// The emulator would take minutes over digits.
TEST_CASE("k-means++ is within 1% of scikit-learn's mean inertia", "[kmeans]") {
  for (const public_set& set : public_sets()) {
#ifdef LEAGUE_GPU_EMULATOR
    if (set.k > 3) continue;
#endif
    const std::vector<float> x(set.points.begin(), set.points.end());
    double mean = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const std::vector<float> none(static_cast<std::size_t>(set.k * set.cols), not_a_number<float>());
      mean += cluster(x, set.cols, none, {kmeans_init::plus_plus, 300, 1e-4, seed}).result.inertia / 20;
    }
    CAPTURE(set.name, mean);
    CHECK(mean <= 1.01 * set.mean_plus_plus_inertia);
  }
}

TEST_CASE("every device draws the host's starts", "[kmeans]") {
  constexpr problem_shape s{2, 700, 10, 9};
  const std::vector<float> x = draw_points<float>(s.items * s.n, s.cols, cloud::lattice);
  const std::vector<float> w = generate(s.items * s.n, [](index_t) { return static_cast<float>(random_below(3)); });
  for (const kmeans_init init : {kmeans_init::plus_plus, kmeans_init::random}) {
    const auto starts_on = [&](device where, index_t first, index_t end, std::uint64_t seed) {
      const auto points = to_device(where, reshaped(view_of(x), s.items, s.n, s.cols).slice(0, first, end));
      const auto weights = to_device(where, reshaped(view_of(w), s.items, s.n).slice(0, first, end));
      tensor<float, 3> centroids(where, end - first, s.k, s.cols);
      kmeans(points, centroids, tensor<std::int32_t, 2>(where, end - first, s.n), weights, {init, 0, 0, seed});
      return to_vector(centroids.view().slice(0, end - first - 1, end - first));
    };
    const std::vector<float> alone = starts_on(device::host(), 1, 2, 7);
    CHECK(starts_on(device::preferred(), 0, 2, 7) == alone);
    CHECK(starts_on(device::host(), 1, 2, 8) != alone);
  }
}

TEST_CASE("starts are distinct points, drawn by their weights", "[kmeans]") {
  // Three points have weight, in different blocks of a tree of two levels.
  constexpr index_t n = 600;
  const std::vector<float> x = generate(n, [](index_t i) { return static_cast<float>(i); });
  std::vector<float> w(n);
  w[3] = 1;
  w[300] = 2;
  w[599] = 5;
  for (const kmeans_init init : {kmeans_init::plus_plus, kmeans_init::random}) {
    const std::vector<float> all = cluster(x, 1, std::vector<float>(3), {init, 0, 0}, w).centroids;
    CHECK(std::set<float>(all.begin(), all.end()) == std::set<float>{3, 300, 599});
    const std::vector<float> nine =
        cluster(std::vector(x.begin(), x.begin() + 9), 1, std::vector<float>(9), {init, 0, 0}).centroids;
    CHECK(std::set<float>(nine.begin(), nine.end()).size() == 9);

    constexpr int draws = 800;
    std::vector<int> counts(n);
    std::vector<std::int32_t> labels(n);
    for (std::uint64_t seed = 0; seed < draws; ++seed) {
      float start = 0;
      kmeans(reshaped(view_of(x), n, 1), view_of(device::host(), &start, 1, 1), view_of(labels), view_of(w),
             {init, 0, 0, seed});
      ++counts[static_cast<std::size_t>(start)];
    }
    for (index_t i = 0; i < n; ++i) {
      const double share = w[i] / 8;
      require_close(static_cast<double>(counts[i]), {draws * share, 0}, 4 * std::sqrt(draws * share * (1 - share)), i);
    }
  }
}

TEST_CASE("k-means++ draws from every group of blocks", "[kmeans]") {
  constexpr index_t n = 256 * 256 + 300;
  const std::vector<float> x = generate(n, [](index_t i) { return static_cast<float>(i); });
  std::vector<float> w(n);
  w[700] = w[n - 1] = 1;
  const std::vector<float> both = cluster(x, 1, std::vector<float>(2), {kmeans_init::plus_plus, 0, 0}, w).centroids;
  CHECK(std::set<float>(both.begin(), both.end()) == std::set<float>{700, n - 1});
}

TEST_CASE("points opposite their centroid add exactly 2 each to a cosine inertia", "[kmeans]") {
  for (const index_t n : {1, 300}) {
    auto points = holding<2>(generate(2 * n, [](index_t i) { return i % 2 == 0 ? 1.0F : 4.0F; }), {n, 2});
    auto centroid = holding<2>(std::vector{-1.0F, -4.0F}, {1, 2});
    line<std::int32_t> labels(n);
    kmeans_options options = from_given(0);
    options.metric = metric::cosine;
    CHECK(kmeans(points.there(), centroid.there(), labels.there(), options).inertia == 2.0 * n);
  }
}

TEST_CASE("an empty cluster moves to the farthest point that has weight", "[kmeans]") {
  const std::vector<float> x{0, 1, 2, 10, 11, 17, 40};
  const auto found = cluster<float>(x, 1, {1, 100, 11, 200}, from_given(1), std::vector<float>{1, 1, 2, 1, 1, 1, 0});
  // 17 is the farthest, and 0 the first of three that come next.
  CHECK(found.centroids == std::vector<float>{5.0F / 3, 17, 10.5, 0});
  CHECK(found.labels == std::vector<std::int32_t>{3, 0, 0, 2, 2, 1, 1});
  CHECK(found.result.clusters_used == 4);
  CHECK_FALSE(found.result.converged);
}

TEST_CASE("fewer distinct points than clusters give finite centroids and no inertia", "[kmeans]") {
  for (const auto& [n, cols, k] : {std::array<index_t, 3>{4, 1, 3}, {300, 9, 17}}) {
    const auto x = generate(n * cols, [all = n * cols](index_t i) { return i < all / 2 ? 1.0F : 5.0F; });
    for (const kmeans_init init : {kmeans_init::plus_plus, kmeans_init::random, kmeans_init::given}) {
      const auto found = cluster(x, cols, std::vector<float>(static_cast<std::size_t>(k * cols), 2), {init});
      CHECK(std::all_of(found.centroids.begin(), found.centroids.end(), [](float c) { return c >= 1 && c <= 5; }));
      CHECK(found.result.inertia == 0);
      CHECK(found.result.clusters_used == 2);
      CHECK(found.result.converged);
    }
  }
}

TEST_CASE("equal points whose mean is rounded do not pass from cluster to cluster", "[kmeans]") {
  const std::vector<double> x = generate(100, [](index_t i) { return i < 30 ? 0.1 : 0.7; });
  for (const index_t cols : {1, 2}) {
    const auto found = cluster(x, cols, std::vector<double>(static_cast<std::size_t>(3 * cols), 0.1), from_given(20));
    CHECK(found.result.converged);
    CHECK(found.result.clusters_used == 2);
  }
}

TEST_CASE("a run ends at the first shift within the tolerance times the variance", "[kmeans]") {
  constexpr problem_shape s{1, 400, 2, 5};
  const std::vector<double> x =
      generate(s.n * s.cols, [](index_t i) { return 500 + (i % 2 == 0 ? 30 : 10) * random_number<double>(); });
  const std::vector<double> starts(x.begin(), x.begin() + s.k * s.cols);
  double variance = 0;
  for (index_t c = 0; c < s.cols; ++c) {
    double mean = 0;
    for (index_t i = 0; i < s.n; ++i) mean += x[i * s.cols + c] / s.n;
    for (index_t i = 0; i < s.n; ++i) variance += std::pow(x[i * s.cols + c] - mean, 2) / (s.n * s.cols);
  }
  std::vector<kmeans_progress> steps;
  kmeans_options options = from_given();
  options.progress = [&](const kmeans_progress& step) {
    steps.push_back(step);
    return step.iteration < 3;
  };
  const auto stopped = cluster(x, s.cols, starts, options);
  REQUIRE(steps.size() == 3);
  CHECK(steps[0].labels_changed == s.n);
  CHECK(stopped.result.iterations == 3);
  CHECK_FALSE(stopped.result.converged);
  require_nearest(s, metric::squared_euclidean, x, stopped.centroids, stopped.labels);

  REQUIRE(steps[2].shift < 0.99 * std::min(steps[0].shift, steps[1].shift));
  const auto within = cluster(x, s.cols, starts, from_given(4, 1.000001 * steps[2].shift / variance));
  CHECK(within.result.iterations == 3);
  CHECK(within.result.converged);
  CHECK(within.centroids == stopped.centroids);
  CHECK(cluster(x, s.cols, starts, from_given(4, 0.999999 * steps[2].shift / variance)).result.iterations == 4);
}

TEST_CASE("each item of a batch keeps its own best restart, and stops by itself", "[kmeans]") {
  constexpr problem_shape s{3, 60, 2, 6};
  const std::vector<float> x = draw_points<float>(s.items * s.n, s.cols, cloud::uniform);
  auto points = holding<3>(x, {s.items, s.n, s.cols});
  operand<float, 3> centroids({s.items, s.k, s.cols}, rows_odd);
  line<std::int32_t> labels(s.items * s.n);
  const kmeans_options options{kmeans_init::random, 300, 0, 1, 4};
  const auto results = kmeans(points.there(), centroids.there(), reshaped(labels.there(), s.items, s.n), options);
  require_nearest(s, metric::squared_euclidean, x, centroids.result(), labels.result());
  int improved = 0;
  for (index_t item = 0; item < s.items; ++item) {
    std::vector<float> alone(s.k * s.cols);
    std::vector<std::int32_t> own(s.n);
    const auto run = [&](int restarts) {
      return kmeans(view_of(device::host(), &x[item * s.n * s.cols], s.n, s.cols),
                    reshaped(view_of(alone), s.k, s.cols), view_of(own), {kmeans_init::random, 300, 0, 1, restarts});
    };
    const double once = run(1).inertia;
    const kmeans_result best = run(4);
    CHECK(best.inertia <= once);
    improved += best.inertia < once ? 1 : 0;
    CHECK(results[item].iterations == best.iterations);
    CHECK(std::equal(own.begin(), own.end(), labels.result().begin() + item * s.n));
    require_close(results[item].inertia, {best.inertia, 0}, 16 * unit_roundoff<float>() * best.inertia, 0);
  }
  CHECK(improved > 0);
}

TEST_CASE("streamed points give the clusters of resident ones", "[kmeans]") {
  static constexpr problem_shape s{1, 301, 10, 18};
  const std::vector<float> x = generate(
      s.n * s.cols, [](index_t i) { return static_cast<float>(i / s.cols % 7 * (i % 3)) + random_number<float>(); });
  const std::vector<float> w = generate(s.n, [](index_t) { return static_cast<float>(1 + random_below(3)); });
  std::vector<float> starts(x.begin(), x.begin() + s.k * s.cols);
  std::copy_n(starts.begin(), s.cols, starts.end() - s.cols);  // so a cluster is empty
  auto points = holding<2>(x, {s.n, s.cols}, cols_odd);
  const auto streamed = [&](kmeans_options options, index_t chunk, const auto&... weights) {
    options.chunk_bytes = chunk * (s.cols * index_t{sizeof(float)} + 32);
    auto centroids = holding<2>(starts, {s.k, s.cols});
    std::vector<std::int32_t> labels(s.n);
    const kmeans_result result =
        kmeans_streamed(points.here(), centroids.there(), view_of(labels), view_of(weights)..., options);
    return clustering<float>{result, centroids.result(), labels};
  };
  for (const metric measure : {metric::squared_euclidean, metric::cosine}) {
    kmeans_options options = from_given(3, 1e-4);
    options.metric = measure;
    const auto whole = cluster(x, s.cols, starts, options, w);
    const auto parts = streamed(options, 100, w);
    CHECK(parts.labels == whole.labels);
    CHECK(parts.result.iterations == whole.result.iterations);
    require_close(parts.result.inertia, {whole.result.inertia, 0}, 16 * unit_roundoff<float>() * whole.result.inertia,
                  0);
  }
  const kmeans_options seeded{kmeans_init::plus_plus, 1, 0};
  CHECK(streamed(seeded, 1000).centroids == cluster(x, s.cols, starts, seeded).centroids);
  const auto sampled = streamed(seeded, 160);
  CHECK(sampled.result.clusters_used == s.k);
  require_nearest(s, metric::squared_euclidean, x, sampled.centroids, sampled.labels);

  // Only k points have weight, in stretches of their own.
  const std::vector<float> few = generate(s.n, [](index_t i) { return i % 17 == 0 ? 1.0F : 0.0F; });
  CHECK(streamed({kmeans_init::plus_plus, 0, 0}, 60, few).result.inertia == 0);
}

// In float, the sum of the coordinates would be wrong in its first digit.
TEST_CASE("2^25 points keep their means and inertia", "[kmeans]") {
  if (is_slow) return;
  const device where = device::preferred();
  constexpr index_t n = index_t{1} << 25;
  const std::vector<float> four{1000.25F, 1000.75F, 3000.5F, 3001.5F};
  const auto pattern = to_device(where, view_of(four));
  tensor<float, 2> points(where, n, 1);
  copy(strided(where, pattern.data(), std::array<index_t, 2>{n / 4, 4}, {0, 1}), reshaped(points, n / 4, 4));
  auto centroids = to_device(where, reshaped(view_of(four).slice(0, 1, 3), 2, 1));
  const kmeans_result result = kmeans(points, centroids, tensor<std::int32_t, 1>(where, n), from_given());
  CHECK(to_vector(centroids) == std::vector<float>{1000.5F, 3001});
  CHECK(result.inertia == (0.0625 + 0.25) * n / 2);
}

TEST_CASE("k-means refuses bad arguments before it writes", "[kmeans]") {
  std::vector<float> x = draw_points<float>(300, 4, cloud::uniform);
  auto good = holding<2>(x, {300, 4});
  operand<float, 2> centroids({5, 4}, rows_odd);
  const std::vector<float> before = centroids.result();
  line<std::int32_t> labels(300);
  const auto fit = [&](auto points, const kmeans_options& options = {}, const auto&... weights) {
    kmeans(points, centroids.there(), labels.there().slice(0, 0, points.extent(0)), weights..., options);
  };
  CHECK_THROWS_WITH(kmeans(good.there(), centroids.there().slice(0, 0, 0), labels.there()),
                    contains("centroids, is 0"));
  CHECK_THROWS_WITH(fit(good.there().slice(0, 0, 4)), contains("is 5, but there are only 4 points"));
  CHECK_THROWS_WITH(fit(good.there().slice(1, 0, 3)), contains("points is 300x3 but centroids is 5x4"));
  CHECK_THROWS_WITH(kmeans(good.there(), centroids.there(), labels.there().slice(0, 0, 7)),
                    contains("but labels is 7"));
  CHECK_THROWS_WITH(kmeans(good.there(), good.there().slice(0, 0, 5), labels.there()), contains("overlaps points"));
  CHECK_THROWS_WITH(fit(good.there(), {kmeans_init::random, -1}), contains("max_iterations is -1"));
  CHECK_THROWS_WITH(fit(good.there(), {kmeans_init::random, 1, not_a_number<double>()}), contains("tolerance is nan"));
  CHECK_THROWS_WITH(fit(good.there(), {kmeans_init::random, 1, 0, 0, 0}), contains("restarts is 0"));
  CHECK_THROWS_WITH(fit(good.there(), {kmeans_init::random, 1, 0, 0, 1, metric::inner_product}), contains("metric"));

  std::vector<float> w(300);
  CHECK_THROWS_WITH(fit(good.there(), {}, line<float>(w).there()), contains("the weights are all zero"));
  w[299] = -1;
  CHECK_THROWS_WITH(fit(good.there(), {}, line<float>(w).there()), contains("the weight of row 299"));
  std::vector<std::int32_t> host_labels(300, 9);
  for (const float bad : {not_a_number<float>(), std::numeric_limits<float>::infinity()}) {
    x[4 * 271 + 1] = bad;
    auto spoiled = holding<2>(x, {300, 4});
    CHECK_THROWS_WITH(fit(spoiled.there()), contains("kmeans: row 271 of points is not finite"));
    CHECK_THROWS_WITH(kmeans_assign(good.there(), spoiled.there(), labels.there()), contains("row 271 of centroids"));
    kmeans_options options;
    options.chunk_bytes = 1000;
    CHECK_THROWS_WITH(kmeans_streamed(spoiled.here(), centroids.there(), view_of(host_labels), options),
                      contains("row 271 of points"));
  }
  CHECK(host_labels == std::vector<std::int32_t>(300, 9));
  CHECK(centroids.result() == before);
  labels.require_untouched();
}

}  // namespace
}  // namespace league::test
