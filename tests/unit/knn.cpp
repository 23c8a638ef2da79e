#include <league/knn.hpp>

#include "support/points.hpp"

namespace league::test {
namespace {

struct search_shape {
  index_t points;
  index_t queries;
  index_t cols;
  index_t k;
};

// Each listed point has its own distance, the list rises, and no other point is certain to belong in it.
template <class T>
void check_knn(search_shape s, metric measure, cloud kind = cloud::uniform, layout order = rows_aligned) {
  CAPTURE(s.points, s.queries, s.cols, s.k, measure, kind, order.last_is_fastest, order.aligned);
  using sum = detail::accumulator_t<T>;
  const std::vector<T> x = draw_points<T>(s.points, s.cols, kind);
  const std::vector<T> y = draw_points<T>(s.queries, s.cols, kind);
  auto points = holding<2>(x, {s.points, s.cols}, order);
  auto queries = holding<2>(y, {s.queries, s.cols}, order);
  operand<sum, 2> distances({s.queries, s.k}, order);
  line<std::int64_t> indices(s.queries * s.k);
  distances.poison();
  knn(points.there(), queries.there(), distances.there(), reshaped(indices.there(), s.queries, s.k), {measure});

  const std::vector<sum> values = distances.result();
  const std::vector<std::int64_t> places = indices.result();
  for (index_t q = 0; q < s.queries; ++q) {
    const auto exact_cost = [&](index_t i) { return cost_of(measure, &x[i * s.cols], &y[q * s.cols], s.cols); };
    std::vector<bool> is_listed(static_cast<std::size_t>(s.points));
    std::pair<long double, index_t> last{std::numeric_limits<double>::lowest(), 0};
    for (index_t i = q * s.k; i < (q + 1) * s.k; ++i) {
      const std::pair<long double, index_t> now{measure == metric::inner_product ? -values[i] : values[i], places[i]};
      if (now.second < 0 || now.second >= s.points || !(last < now)) FAIL("query " << q << " lists " << now.second);
      const bounded_cost right = exact_cost(now.second);
      require_close(now.first, {right.cost, 0}, right.error, static_cast<std::size_t>(i));
      is_listed[now.second] = true;
      last = now;
    }
    for (index_t i = 0; i < s.points; ++i) {
      const bounded_cost other = exact_cost(i);
      if (!is_listed[i] && std::pair(other.cost + other.error, i) < last) FAIL("query " << q << " misses " << i);
    }
  }
}

#ifdef LEAGUE_TEST_FEW_KERNELS
using point_types = std::tuple<half, float, double>;
#else
using point_types = std::tuple<half, bfloat16, float, double>;
#endif

TEMPLATE_LIST_TEST_CASE("knn is right around its tiles, for every metric and layout", "[knn]", point_types) {
  const search_shape shapes[] = {{1, 1, 1, 1},      {257, 16, 131, 9}, {7, 17, 3, 7},
                                 {128, 128, 32, 1}, {300, 129, 9, 5},  {385, 20, 67, 40}};
  const layout orders[] = {rows_aligned, cols_odd, rows_odd, cols_aligned, rows_spread};
  int turn = 0;
  for (const metric measure : {metric::squared_euclidean, metric::cosine, metric::inner_product}) {
    for (const search_shape s : shapes) check_knn<TestType>(s, measure, cloud::uniform, orders[turn++ % 5]);
  }
}

TEMPLATE_LIST_TEST_CASE("knn keeps exact distances and the earliest of ties far from the origin", "[knn]",
                        point_types) {
  for (const cloud kind : {cloud::lattice, cloud::far, cloud::two_scales, cloud::outlier}) {
    check_knn<TestType>({400, 18, 3, 12}, metric::squared_euclidean, kind);
    check_knn<TestType>({260, 18, 33, 3}, metric::squared_euclidean, kind);
    check_knn<TestType>({260, 18, 5, 3}, metric::inner_product, kind);
    check_knn<TestType>({400, 2, 3, 12}, metric::squared_euclidean, kind);
  }
}

TEST_CASE("knn joins the lists of points that were searched apart", "[knn]") {
  check_knn<half>({4300, 17, 8, 10}, metric::squared_euclidean);
  check_knn<float>({2100, 17, 2, 4}, metric::squared_euclidean, cloud::lattice);
  check_knn<half>({1900, 17, 4, 1024}, metric::inner_product);
  check_knn<float>({9000, 2, 4, 100}, metric::cosine);
}

TEST_CASE("knn finds the neighbours of drifting points and of subnormal half", "[knn]") {
  check_knn<float>({1700, 18, 3, 12}, metric::squared_euclidean, cloud::drifting);
  check_knn<float>({13000, 2, 3, 12}, metric::squared_euclidean, cloud::drifting);
  for (const metric measure : {metric::squared_euclidean, metric::cosine, metric::inner_product})
    check_knn<half>({200, 18, 24, 3}, measure, cloud::tiny);
}

TEST_CASE("opposite points are at a cosine distance of exactly 2, and tie", "[knn]") {
  for (const auto& [points, queries] : {std::pair<index_t, index_t>{1, 1}, {300, 2}, {300, 20}}) {
    CAPTURE(points, queries);
    // Powers of two, so that every point is scaled to the same bits.
    const auto x =
        generate(2 * points, [](index_t i) { return static_cast<float>((i % 2 == 0 ? 1 : 4) << i / 2 % 5); });
    const auto y = generate(2 * queries, [](index_t i) { return i % 2 == 0 ? -1.0F : -4.0F; });
    const index_t k = std::min<index_t>(points, 5);
    line<float> distances(queries * k);
    line<std::int64_t> indices(queries * k);
    knn(holding<2>(x, {points, 2}).there(), holding<2>(y, {queries, 2}).there(),
        reshaped(distances.there(), queries, k), reshaped(indices.there(), queries, k), {metric::cosine});
    REQUIRE(distances.result() == std::vector<float>(queries * k, 2));
    REQUIRE(indices.result() == generate(queries * k, [&](index_t i) { return std::int64_t{i % k}; }));
  }
}

TEST_CASE("knn is right when it fills a GPU", "[knn][.large]") {
  check_knn<half>({200'000, 300, 32, 100}, metric::squared_euclidean);
  check_knn<float>({1000, 70'000, 16, 10}, metric::cosine);
  check_knn<double>({50'000, 200, 3, 1024}, metric::squared_euclidean, cloud::far);
}

TEST_CASE("knn refuses bad arguments before it writes", "[knn]") {
  std::vector<float> x = draw_points<float>(300, 4, cloud::uniform);
  auto good = holding<2>(x, {300, 4});
  line<float> distances(600);
  line<std::int32_t> indices(600);
  const auto search = [&](auto points, auto queries, metric measure = metric::squared_euclidean) {
    knn(points, queries, reshaped(distances.there(), 300, 2), reshaped(indices.there(), 300, 2), {measure});
  };
  CHECK_THROWS_WITH(search(good.there().slice(0, 0, 1), good.there()), contains("is 2, but there are 1 points"));
  CHECK_THROWS_WITH(search(good.there().slice(1, 0, 3), good.there()),
                    contains("points is 300x3 but queries is 300x4"));
  CHECK_THROWS_WITH(search(good.there(), good.there().slice(0, 0, 5)), contains("5x4 but distances is 300x2"));
  for (const float bad : {not_a_number<float>(), -std::numeric_limits<float>::infinity(), 1e19F}) {
    x[4 * 271 + 3] = x[4 * 290] = bad;
    auto spoiled = holding<2>(x, {300, 4});
    CHECK_THROWS_WITH(search(spoiled.there(), good.there()), contains("knn: row 271 of points is not finite"));
    CHECK_THROWS_WITH(search(good.there(), spoiled.there()), contains("row 271 of queries is not finite"));
  }
  auto zeros = holding<2>(std::vector<float>(8), {2, 4});
  CHECK_THROWS_WITH(search(zeros.there(), good.there(), metric::cosine), contains("row 0 of points has no direction"));
  distances.require_untouched();
  indices.require_untouched();
}

}  // namespace
}  // namespace league::test
