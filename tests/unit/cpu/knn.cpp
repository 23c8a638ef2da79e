// The CPU's knn at the edges of its tiles and blocks, where the expanded distance cancels, and at several thread
// counts.
#include <league/kernels/knn/cpu/knn.hpp>

#include "cpu/points.hpp"

namespace league::detail::cpu_test {
namespace {

struct search_shape {
  index_t points;
  index_t queries;
  index_t cols;
  int k;
};

// A cost is a distance or a negated product.
struct bounded_cost {
  long double cost;
  long double error;
};

template <class Sum>
bounded_cost cost_of(metric measure, cloud kind, const Sum* x, const Sum* y, index_t cols) {
  long double cost = 0;
  long double size = 0;
  if (measure == metric::inner_product) {
    for (index_t col = 0; col < cols; ++col) {
      cost -= static_cast<long double>(x[col]) * y[col];
      size += std::fabs(static_cast<long double>(x[col]) * y[col]);
    }
  } else {
    cost = size = exact_distance(x, y, cols) / (measure == metric::cosine ? 2 : 1);
  }
  return {cost, is_exact(kind) && size < exact_below ? 0 : direct_error<Sum>(size, cols)};
}

template <class T>
void check_knn(search_shape s, metric measure, cloud kind, layout order = layout::rows) {
  CAPTURE(s.points, s.queries, s.cols, s.k, measure, kind, order);
  using sum = accumulator_t<T>;
  std::mt19937 random(5);
  point_cloud<T> points(random, 1, s.points, s.cols, order, kind, measure == metric::cosine);
  point_cloud<T> queries(random, 1, s.queries, s.cols, order, kind, measure == metric::cosine);
  struct found {
    sum value;
    unsigned_of<sizeof(sum)> index;
  };
  std::vector<found> out(static_cast<std::size_t>(s.queries * s.k), found{-1, 0xffffffff});
  const knn_problem<T> p{points.set(),
                         queries.set(),
                         measure,
                         {s.k, {&out[0].value, 2 * s.k, 2}, {&out[0].index, 2 * s.k, 2}, sizeof(sum) == 8}};
  run_at_every_thread_count(out, [&] { cpu::knn(host_site(), p); });

  const std::vector<sum> x = points.dense(true);
  const std::vector<sum> y = queries.dense(true);
  int wrong = 0;
  for (index_t q = 0; q < s.queries; ++q) {
    const auto exact_cost = [&](index_t i) { return cost_of(measure, kind, &x[i * s.cols], &y[q * s.cols], s.cols); };
    std::vector<bool> is_listed(static_cast<std::size_t>(s.points));
    std::pair<long double, index_t> last{std::numeric_limits<double>::lowest(), 0};
    for (int place = 0; place < s.k; ++place) {
      const found f = out[q * s.k + place];
      const std::pair<long double, index_t> now{measure == metric::inner_product ? -f.value : f.value, f.index};
      const bool is_point = now.second >= 0 && now.second < s.points;
      const bounded_cost right = exact_cost(is_point ? now.second : 0);
      if (!is_point || !(last < now) || !(std::fabs(now.first - right.cost) <= right.error)) ++wrong;
      if (is_point) is_listed[now.second] = true;
      last = now;
    }
    for (index_t i = 0; i < s.points; ++i) {
      const bounded_cost other = exact_cost(i);
      if (!is_listed[i] && std::pair(other.cost + other.error, i) < last) ++wrong;
    }
  }
  CHECK(wrong == 0);
}

using point_types = std::tuple<half, float, double>;

TEMPLATE_LIST_TEST_CASE("the CPU's knn is right around its tiles, for every metric and layout", "[cpu][knn]",
                        point_types) {
  constexpr index_t lanes = cpu::tile_cols<accumulator_t<TestType>>;
  constexpr index_t few = cpu_nearest_tuning::few_queries;
  for (const metric measure : {metric::squared_euclidean, metric::cosine, metric::inner_product}) {
    for (const layout order : {layout::rows, layout::columns, layout::spread}) {
      for (const search_shape s : {search_shape{1, 1, 1, 1},
                                   {7, few + 1, 3, 7},
                                   {101, few, 17, 9},
                                   {47, lanes, 16, 1},
                                   {cpu_nearest_tuning::most_rows + 1, lanes + 1, 2, 30},
                                   {131, 2 * lanes - 1, 37, 4}}) {
        check_knn<TestType>(s, measure, cloud::uniform, order);
      }
    }
  }
}

TEST_CASE("the CPU's knn keeps exact distances and the earliest of ties where the expansion cancels", "[cpu][knn]") {
  for (const cloud kind : {cloud::minute, cloud::lattice, cloud::far, cloud::two_scales, cloud::outlier}) {
    for (const index_t cols : {1, 3, 33}) {
      for (const metric measure : {metric::squared_euclidean, metric::inner_product}) {
        check_knn<float>({1000, 19, cols, 12}, measure, kind);
        check_knn<float>({1000, 2, cols, 12}, measure, kind);
      }
    }
  }
}

TEST_CASE("the CPU's knn is the same however threads share queries and points", "[cpu][knn]") {
  check_knn<float>({60001, 1, 20, 10}, metric::squared_euclidean, cloud::lattice);
  check_knn<float>({40000, 9, 9, most_selected}, metric::squared_euclidean, cloud::uniform);
  check_knn<float>({300, cpu_nearest_tuning::most_queries + 1, 10, 3}, metric::inner_product, cloud::uniform);
  check_knn<double>({150, 110, 600, 2}, metric::cosine, cloud::uniform);
}

}  // namespace
}  // namespace league::detail::cpu_test
