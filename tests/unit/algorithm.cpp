#include <league/algorithm.hpp>

#include <algorithm>
#include <numeric>

#include "support/line.hpp"

namespace league::test {
namespace {

const std::vector<index_t> edge_sizes{0, 1, 255, 1025, 2047, 2048, 2049, 70'001};

std::vector<int> random_ints(index_t n, int least, int limit) {
  return generate(n, [&](index_t) { return least + random_below(limit - least); });
}

TEST_CASE("transform converts to the output's type, in place too", "[algorithm]") {
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    const std::vector<int> xs = random_ints(n, -1000, 1000);
    line<int> x(xs, n % 2 + 1);
    line<double> y(n, n % 3 + 1);
    transform(x.there(), y.there(), [](int v) { return 3 * v; });
    transform(x.there(), y.there(), y.there(), [](int a, double b) { return b - a / 2.0; });
    REQUIRE(first_difference(y.result(), generate(n, [&](index_t i) { return 2.5 * xs[i]; })) == -1);
    x.require_untouched();
  }
}

TEST_CASE("a callable may return references to its arguments, and a tuple may be stored as a pair", "[algorithm]") {
  line<int> a({5, 2});
  line<int> b({1, 7});
  const auto both = zipped(a.there(), b.there());
  transform(both, both, [](const int& x, const int& y) { return std::minmax(x, y); });
  line<int> indices({1, 0});
  line<std::pair<int, int>> pairs(2);
  gather(indices.there(), both, pairs.there());
  REQUIRE(pairs.result() == std::vector<std::pair<int, int>>{{2, 7}, {1, 5}});
}

TEST_CASE("for_each visits each element once, by reference", "[algorithm]") {
  for (const index_t n : edge_sizes) {
    line<int> x(n, 2);
    iota(x.there(), 5, -2);
    for_each(zipped(x.there(), counting(device::preferred(), n)), [](int& v, index_t i) { v += static_cast<int>(i); });
    for_each(x.there(), [](int& v) { ++v; });
    REQUIRE(first_difference(x.result(), generate(n, [](index_t i) { return static_cast<int>(6 - i); })) == -1);
  }
}

TEST_CASE("for_each passes a contiguous element itself by reference, beside arguments that it reads early",
          "[algorithm]") {
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    line<int> x(generate(n, [](index_t i) { return static_cast<int>(3 * i); }));
    const int* const first = x.there().data();
    for_each(zipped(x.there(), x.there(), x.there()), [first](int copy, const int& same, int& v) {
      v = copy + 1;
      v = same + static_cast<int>(&v - first);
    });
    REQUIRE(first_difference(x.result(), generate(n, [](index_t i) { return static_cast<int>(4 * i + 1); })) == -1);
  }
}

TEST_CASE("iota of floats does not drift, and a tensor of any rank is one line", "[algorithm]") {
  tensor<float, 3> cube(device::preferred(), 7, 11, 40);
  iota(cube, 1, 0.25);
  REQUIRE(to_vector(cube) == generate(cube.size(), [](index_t i) { return 1 + 0.25F * static_cast<float>(i); }));
}

TEST_CASE("scatter undoes gather", "[algorithm]") {
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    std::vector<int> places(static_cast<std::size_t>(n));
    std::iota(places.begin(), places.end(), 0);
    std::shuffle(places.begin(), places.end(), random_bits());
    const auto values = generate(n, [](index_t) { return random_number<double>(); });
    line<int> indices(places);
    line<double> from(values, n % 2 + 1);
    line<double> moved(n);
    line<double> back(n, n % 3 + 1);
    gather(indices.there(), from.there(), moved.there());
    REQUIRE(first_difference(moved.result(), generate(n, [&](index_t i) { return values[places[i]]; })) == -1);
    scatter(moved.there(), indices.there(), back.there(), {false});
    REQUIRE(first_difference(back.result(), values) == -1);
  }
}

TEST_CASE("a bad index is named, and nothing is touched", "[algorithm]") {
  for (const int bad : {-1, 9, std::numeric_limits<int>::min()}) {
    std::vector<int> places(5000, 8);
    places[4321] = places[4500] = bad;
    line<int> indices(places);
    line<double> few(9);
    line<double> many(5000);
    const std::string cause = ": indices(4321), which is " + std::to_string(bad) + ", is outside the 9 elements of ";
    REQUIRE_THROWS_WITH(gather(indices.there(), few.there(), many.there()), "gather" + cause + "from");
    REQUIRE_THROWS_WITH(scatter(many.there(), indices.there(), few.there()), "scatter" + cause + "to");
    REQUIRE_THROWS_WITH(gather(indices.there(), few.there().slice(0, 0, 0), many.there()), contains("indices(0)"));
    REQUIRE_THROWS_WITH(gather(indices.there(), many.there(), many.there()), "gather: to overlaps from");
    few.require_untouched();
    many.require_untouched();
  }
}

TEST_CASE("lower_bound and upper_bound agree with the standard's, across types", "[algorithm]") {
  for (const index_t size : {0, 1, 2, 7, 8, 5000}) {
    CAPTURE(size);
    std::vector<int> list = random_ints(size, -300, 300);
    std::sort(list.begin(), list.end());
    line<int> sorted(list, size % 2 + 1);
    const int n = 1280;  // a whole number of warps, which ends inside a tile
    line<int> out(n);
    lower_bound(sorted.there(), counting(device::preferred(), index_t{-550}, n - 550), out.there());
    REQUIRE(out.result() == generate(n, [&](index_t i) {
              return static_cast<int>(std::lower_bound(list.begin(), list.end(), i - 550) - list.begin());
            }));
    iota(out.there(), -550);
    upper_bound(sorted.there(), out.there(), out.there());
    REQUIRE(out.result() == generate(n, [&](index_t i) {
              return static_cast<int>(std::upper_bound(list.begin(), list.end(), i - 550) - list.begin());
            }));
  }
}

TEST_CASE("the default order is the sort's, for NaNs, mixed signs and tuples", "[algorithm]") {
  const detail::key_less less;
  const auto nan = not_a_number<float>();
  REQUIRE(less(std::numeric_limits<float>::infinity(), -nan));
  REQUIRE((!less(nan, -nan) && !less(-nan, nan) && !less(-0.0F, 0.0F)));
  REQUIRE((less(-1, 0U) && !less(0U, -1) && less(1, ~std::uint64_t{0})));
  REQUIRE((less(half(-1.0F), 0) && less(0.1, 0.1F)));
  REQUIRE((less(std::pair{1, 2.0F}, std::pair{1, nan}) && !less(std::pair{2, 0.0F}, std::pair{1, nan})));
}

TEST_CASE("a histogram counts each bin number, with few bins or many", "[algorithm]") {
  for (const int bins : {0, 1, 256, 3000, 8192, 8193}) {
    for (const index_t n : {0, 100, 60'001}) {
      CAPTURE(bins, n);
      std::vector<int> values = random_ints(n, -2, bins + 2);
      std::sort(values.begin() + n / 2, values.end());
      std::fill(values.begin(), values.begin() + n / 10, bins - 1);
      std::vector<int> wanted(static_cast<std::size_t>(bins));
      for (const int v : values) {
        if (v >= 0 && v < bins) ++wanted[v];
      }
      line<int> in(values);
      line<int> counts(bins, bins % 2 + 1);
      histogram(in.there(), counts.there());
      REQUIRE(first_difference(counts.result(), wanted) == -1);
    }
  }
}

TEST_CASE("a float on the edge between two bins is in the upper one", "[algorithm]") {
  // 49 * (1 / 49.0) is below 1, and likewise for several multiples.
  auto values = generate(49 * 49 + 2, [](index_t i) { return static_cast<float>(i - 1); });
  values.insert(values.end(),
                {not_a_number<float>(), -not_a_number<float>(), std::numeric_limits<float>::infinity(), -0.0F});
  line<float> in(values);
  line<std::int64_t> counts(49);
  histogram(in.there(), counts.there(), 0, 49 * 49);
  REQUIRE(counts.result() == generate(49, [](index_t b) { return b == 0 ? std::int64_t{50} : 49; }));

  line<double> edges({-1.0, 0.5, 0.5, 2.0, 2401.0});
  line<std::int64_t> uneven(4);
  histogram(in.there(), uneven.there(), edges.there());
  REQUIRE(uneven.result() == std::vector<std::int64_t>{3, 0, 1, 2399});
}

TEST_CASE("integers are binned exactly over the whole 64-bit range", "[algorithm]") {
  using limits = std::numeric_limits<std::int64_t>;
  const std::int64_t third = 0x5555555555555555;  // of 2^64 - 1
  line<std::int64_t> in({limits::min(), limits::min() + third - 1, limits::min() + third, limits::max() - third - 1,
                         limits::max() - third, limits::max() - 1, limits::max()});
  line<std::int64_t> counts(3);
  histogram(in.there(), counts.there(), limits::min(), limits::max());
  REQUIRE(counts.result() == std::vector<std::int64_t>{2, 2, 2});
}

TEST_CASE("a histogram refuses bad bins, and touches nothing", "[algorithm]") {
  line<float> reals({1.0F, 2.0F});
  line<std::int64_t> integers({1, 2});
  line<std::int64_t> counts(2);
  line<double> edges({0.0, 2.0, 1.0});
  REQUIRE_THROWS_WITH(histogram(reals.there(), counts.there(), 3, 3), contains("low is 3 and high is 3"));
  REQUIRE_THROWS_WITH(histogram(reals.there(), counts.there(), 0.0, not_a_number<double>()), contains("high is nan"));
  REQUIRE_THROWS_WITH(histogram(integers.there(), counts.there(), index_t{4}, index_t{3}),
                      contains("low is 4 and high is 3"));
  REQUIRE_THROWS_WITH(histogram(reals.there(), counts.there(), edges.there()),
                      "histogram: edges(2) is less than the element before it");
  REQUIRE_THROWS_WITH(histogram(reals.there(), counts.there(), edges.there().slice(0, 0, 2)),
                      contains("edges needs 3"));
  counts.require_untouched();

  line<int> narrow(2);
  const auto too_many = strided(narrow.there().where(), narrow.there().data(), {index_t{1} << 31}, {0});
  REQUIRE_THROWS_WITH(histogram(too_many, narrow.there().slice(0, 1, 2)),
                      "histogram: counts may have to hold 2147483648, but its type ends at 2147483647");
}

TEST_CASE("a gather whose arguments fill a launch still checks its indices first", "[algorithm]") {
  std::array<int, 80> table{};
  table[1] = 2;
  table[2] = 3;
  const auto look_up = [table](int i) { return (i == 1 ? +table[1] : 0) + (i == 2 ? +table[2] : 0); };
  line<int> from({10, 20, 30});
  line<int> good({1, 0});
  line<int> bad({1, 2});
  line<int> to(2);
  REQUIRE_THROWS_WITH(gather(transformed(bad.there(), look_up), from.there(), to.there()),
                      "gather: indices(1) is outside the 3 elements of from");
  to.require_untouched();
  gather(transformed(good.there(), look_up), from.there(), to.there());
  CHECK(to.result() == std::vector{30, 10});
}

TEST_CASE("scatter names an index that comes twice with different elements", "[algorithm][racy]") {
  const int n = GENERATE(2, 5000);
  std::vector<int> places = generate(n, [](index_t i) { return static_cast<int>(i); });
  places.back() = 0;
  line<int> indices(places);
  line<int> to(n);
  scatter(indices.there(), indices.there(), to.there());
  CHECK(to.result(n - 1) == std::vector(places.begin(), places.end() - 1));
  line<int> from(generate(n, [](index_t i) { return static_cast<int>(i); }));
  CHECK_THROWS_WITH(scatter(from.there(), indices.there(), to.there()), contains("which is 0, occurs again"));
}

TEST_CASE("for_each refuses a view that it writes and that overlaps another", "[algorithm]") {
  line<int> all({1, 2, 3, 0, 0});
  const auto part = [&](index_t first) { return all.there().slice(0, first, first + 2); };
  const auto add = [](int a, const int& b, int& sum) { sum = a + b; };
  CHECK_THROWS_WITH(for_each(zipped(part(0), part(1), part(2)), add),
                    "for_each: a view that is written overlaps another");
  for_each(zipped(part(0), part(1), part(3)), add);
  for_each(zipped(part(3), part(3), part(3)), add);
  CHECK(all.result() == std::vector{1, 2, 3, 6, 10});
}

TEST_CASE("a search names an element that is out of order", "[algorithm]") {
  line<int> unsorted({1, 5, 3});
  line<int> out(3);
  CHECK_THROWS_WITH(lower_bound(unsorted.there(), unsorted.there(), out.there()),
                    "lower_bound: sorted(2) is less than the element before it");
  out.require_untouched();
}

TEST_CASE("a scalar or a count that the output's integers cannot hold is refused", "[algorithm]") {
  line<int> out(3);
  line<int> places({0, 1, 2});
  CHECK_THROWS_WITH(fill(out.there(), 0.5), "fill: the value is 0.5, which an integer of 32 bits cannot hold");
  CHECK_THROWS_AS(fill(out.there(), 3e9), argument_error);
  CHECK_THROWS_AS(fill(out.there(), not_a_number<double>()), argument_error);
  CHECK_THROWS_AS(fill(out.there(), -3'000'000'000), argument_error);
  CHECK_THROWS_AS(iota(out.there(), 5e9), argument_error);
  CHECK_THROWS_WITH(iota(out.there(), 5'000'000'000), contains("iota: first is 5000000000"));
  CHECK_THROWS_WITH(gather(places.there(), counting(device::preferred(), 2'147'483'646L, 2'147'483'649L), out.there()),
                    "gather: to may have to hold 2147483648, but its type cannot");
  out.require_untouched();
  fill(out.there(), 0xffffffffL);
  CHECK(out.result() == std::vector{-1, -1, -1});
  fill(out.there(), 2.0);
  CHECK(out.result() == std::vector{2, 2, 2});
}

}  // namespace
}  // namespace league::test
