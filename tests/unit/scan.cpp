#include <league/scan.hpp>

#include <algorithm>
#include <numeric>

#include "support/line.hpp"
#include "support/spans.hpp"

namespace league::test {
namespace {

// Around a warp, a warp's part of a tile, and tiles of 4-byte and 8-byte elements; then past a group of 32 tiles.
const std::vector<index_t> edge_sizes{0,    1,    2,    11,   12,   33,   352,  353,   736,
                                      2815, 2816, 2817, 5888, 5889, 6144, 6145, 100003};

std::vector<int> random_ints(index_t n, int limit) {
  return generate(n, [&](index_t) { return random_below(limit); });
}

TEST_CASE("scans of integers are exact at every length, in place too", "[scan]") {
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    const std::vector<int> terms = generate(n, [](index_t) { return random_below(2001) - 1000; });
    std::vector<int> sums(terms.size());
    std::partial_sum(terms.begin(), terms.end(), sums.begin());
    line<int> in(terms, n % 2 + 1);
    line<int> out(n, n % 3 + 1);
    inclusive_scan(in.there(), out.there());
    REQUIRE(first_difference(out.result(), sums) == -1);
    in.require_untouched();
    exclusive_scan(in.there(), in.there(), 7);
    REQUIRE(first_difference(in.result(), generate(n, [&](index_t i) { return 7 + sums[i] - terms[i]; })) == -1);
  }
}

TEST_CASE("a scan accumulates in the output's type", "[scan]") {
  for (const index_t n : {3, 9000}) {
    line<std::int64_t> in(generate(n, [](index_t i) { return i == 0 ? std::int64_t{5'000'000'000} : 1; }));
    line<std::int64_t> out(n);
    exclusive_scan(in.there(), out.there());
    REQUIRE(out.result().front() == 0);
    exclusive_scan(in.there(), out.there(), 0);
    REQUIRE(out.result() == generate(n, [](index_t i) { return i == 0 ? 0 : 4'999'999'999 + i; }));
  }
#ifndef LEAGUE_TEST_FEW_KERNELS
  line<std::uint8_t> flags(std::vector<std::uint8_t>(7000, 200));
  line<int> sums(7000);
  inclusive_scan(flags.there(), sums.there());
  REQUIRE(sums.result() == generate(7000, [](index_t i) { return static_cast<int>(200 * (i + 1)); }));

  // A sum kept in half would stop at 2048.
  line<half> ones(std::vector<half>(7000, half(1.0F)));
  inclusive_scan(ones.there(), ones.there());
  REQUIRE(first_difference(ones.result(), generate(7000, [](index_t i) { return half(static_cast<float>(i + 1)); })) ==
          -1);
#endif
}

TEST_CASE("a scan's operands keep their order", "[scan]") {
  for (const index_t n : {3, 20000}) {
    const auto terms = generate(n, [](index_t i) { return static_cast<int>(4 + i); });
    line<int> in(terms);
    line<int> out(n);
    inclusive_scan(in.there(), out.there(), [](int /*a*/, int b) { return b; });
    REQUIRE(out.result() == terms);
  }
}

TEST_CASE("a scan's operator sees neighbouring elements and never padding", "[scan]") {
  line<int> misused(std::vector{0});
  const join_spans join{misused.there().data()};
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    const auto in = transformed(counting(device::preferred(), static_cast<int>(n)), unit_span{});
    line<span> out(n);
    exclusive_scan(in, out.there(), span{-1, 0}, join);
    REQUIRE(first_difference(out.result(), generate(n, [](index_t i) { return span{-1, static_cast<int>(i)}; })) == -1);
    inclusive_scan(in, out.there(), join);
    REQUIRE(first_difference(out.result(), generate(n, [](index_t i) { return span{0, static_cast<int>(i + 1)}; })) ==
            -1);
    misused.require_untouched();
  }
}

void check_float_scan(index_t n) {
  const auto terms = generate(n, [](index_t) { return random_number<float>() + 0.5F; });
  line<float> in(terms);
  line<float> out(n);
  inclusive_scan(in.there(), out.there());
  const std::vector<float> sums = out.result();
  long double sum = 0;
  long double magnitudes = 0;
  index_t inexact = 0;
  for (index_t i = 0; i < n; ++i) {
    sum += terms[i];
    magnitudes += std::fabs(terms[i]);
    // Far tighter than the bound of a running sum, which grows with i.
    if (!(std::fabs(sums[i] - sum) <= 256 * unit_roundoff<float>() * magnitudes)) ++inexact;
  }
  REQUIRE(inexact == 0);
  inclusive_scan(in.there(), in.there());
  REQUIRE(first_difference(in.result(), sums) == -1);
}

TEST_CASE("a scan of floats is accurate, and gives the same bits each time", "[scan]") { check_float_scan(220'003); }
TEST_CASE("a scan accumulates in a type that holds its input", "[scan]") {
  const index_t n = GENERATE(4, 9001);
  line<float> halves(std::vector<float>(static_cast<std::size_t>(n), 0.5));
  line<int> out(n);
  inclusive_scan(halves.there(), out.there());
  CHECK(out.result() == generate(n, [](index_t i) { return static_cast<int>((i + 1) / 2); }));

  line<double> small(generate(n, [&](index_t i) { return i == 0 ? 0x1p30 : (i == n - 1 ? -0x1p30 : 1.0); }));
  line<float> rounded(n);
  inclusive_scan(small.there(), rounded.there());
  CHECK(rounded.result().back() == static_cast<float>(n - 2));

  line<float> huge({2e9F, 2e9F, -9e9F, not_a_number<float>()});
  line<int> saturated(4);
  inclusive_scan(huge.there(), saturated.there(), std::plus<float>{});  // NOLINT(modernize-use-transparent-functors)
  CHECK(saturated.result() == std::vector{2'000'000'000, INT32_MAX, INT32_MIN, 0});

  CHECK_THROWS_WITH(exclusive_scan(out.there(), out.there(), 5'000'000'000),
                    "exclusive_scan: init is 5000000000, which an integer of 32 bits cannot hold");
}

TEST_CASE("a scan fills a GPU", "[scan][.large]") { check_float_scan(20'000'003); }

struct is_below {
  int limit;

  bool operator()(int x) const { return x < limit; }
};

TEST_CASE("copy_if keeps none, some or all in order, in place too", "[scan]") {
  for (const index_t n : edge_sizes) {
    const is_below wanted{n < 20000 ? 500 * static_cast<int>(n % 3) : 900};
    CAPTURE(n, wanted.limit);
    const std::vector<int> items = random_ints(n, 1000);
    std::vector<int> kept;
    std::copy_if(items.begin(), items.end(), std::back_inserter(kept), wanted);
    const auto count = static_cast<index_t>(kept.size());
    line<int> in(items, n % 2 + 1);
    line<int> out(n % 4 == 0 ? count : n);
    REQUIRE(copy_if(in.there(), out.there(), wanted) == count);
    REQUIRE(first_difference(out.result(count), kept) == -1);
    REQUIRE(copy_if(in.there(), in.there(), wanted) == count);
    REQUIRE(first_difference(in.result(count), kept) == -1);
  }
}

TEST_CASE("copy_if by a stencil compacts zipped views and lazy inputs", "[scan]") {
  const int n = 9001;
  const std::vector<int> marks = random_ints(n, 10);
  const auto weights = generate(n, [](index_t) { return random_number<double>(); });
  line<int> stencil(marks);
  line<double> in(weights);
  line<int> places(n);
  const index_t count = copy_if(zipped(counting(device::preferred(), n), in.there()), stencil.there(),
                                zipped(places.there(), in.there()), is_below{3});
  std::vector<int> wanted;
  for (int i = 0; i < n; ++i) {
    if (marks[i] < 3) wanted.push_back(i);
  }
  REQUIRE(places.result(count) == wanted);
  REQUIRE(in.result(count) == generate(count, [&](index_t i) { return weights[wanted[i]]; }));
}

TEST_CASE("partition is stable on both sides, in place too", "[scan]") {
  for (const index_t n : {0, 1, 70, 6144, 20011}) {
    CAPTURE(n);
    std::vector<int> items = random_ints(n, 1000);
    line<int> in(items, n % 2 + 1);
    line<int> out(n);
    std::vector<int> others;
    std::remove_copy_if(items.begin(), items.end(), std::back_inserter(others), is_below{300});
    const index_t count = n - static_cast<index_t>(others.size());
    std::copy(others.begin(), others.end(), std::remove_if(items.begin(), items.end(), std::not_fn(is_below{300})));
    REQUIRE(partition(in.there(), out.there(), is_below{300}) == count);
    REQUIRE(first_difference(out.result(), items) == -1);
    REQUIRE(partition(in.there(), in.there(), is_below{300}) == count);
    REQUIRE(first_difference(in.result(), items) == -1);
  }
}

TEST_CASE("unique keeps the first of each run, in place too", "[scan]") {
  for (const index_t n : {0, 1, 70, 3072, 3073, 40009}) {
    for (const int run : {1, 3, 5000}) {
      CAPTURE(n, run);
      float next = 0;
      std::vector<float> items = generate(n, [&](index_t) { return next += random_below(run) == 0 ? 1.0F : 0.0F; });
      line<float> in(items);
      items.erase(std::unique(items.begin(), items.end()), items.end());
      const index_t count = unique(in.there(), in.there());
      REQUIRE(first_difference(in.result(count), items) == -1);
    }
  }
  const auto nan = not_a_number<float>();
  line<float> special({-0.0F, 0.0F, 1.0F, -nan, nan});
  line<float> out(3);
  REQUIRE(unique(special.there(), out.there()) == 3);
  REQUIRE(first_difference(out.result(), {-0.0F, 1.0F, -nan}) == -1);
}

TEST_CASE("scans and selections refuse bad arguments, and touch nothing", "[scan]") {
  line<int> in({1, 2, 3, 4, 5, 6});
  line<int> out(2);
  const view<int, 1> all = in.there();
  REQUIRE_THROWS_WITH(inclusive_scan(all, out.there()), "inclusive_scan: in has 6 elements but out has 2");
  REQUIRE_THROWS_WITH(exclusive_scan(all.slice(0, 0, 5), all.slice(0, 1, 6), 0), "exclusive_scan: out overlaps in");
  REQUIRE_THROWS_WITH(copy_if(all, out.there(), is_below{4}),
                      "copy_if: the result has 3 elements, but out has room for 2");
  REQUIRE_THROWS_WITH(partition(all, out.there(), is_below{4}), "partition: in has 6 elements but out has 2");
  if (!all.where().is_host()) {
    std::vector<int> on_host(6);
    REQUIRE_THROWS_WITH(inclusive_scan(all, view_of(on_host)), contains("but out is on the host"));
  }
#ifndef LEAGUE_TEST_FEW_KERNELS
  REQUIRE_THROWS_WITH(unique(transformed(all, std::negate<>{}), all), "unique: out is under in, but is not in itself");
#endif
  in.require_untouched();
  out.require_untouched();
}

#ifndef LEAGUE_TEST_FEW_KERNELS
TEST_CASE("more than 2^31 elements are reduced and scanned", "[scan][reduce][.large][huge]") {
  constexpr index_t n = (index_t{1} << 31) + 1'000'003;
  tensor<std::uint8_t, 1> x(device::preferred(), n);
  fill(x, 3);
  fill(x.slice(0, n - 2, n - 1), 200);
  REQUIRE(reduce(x, index_t{0}) == 3 * n + 197);
  inclusive_scan(x, x);
  const auto is_wrong = [](index_t i, std::uint8_t sum) { return sum != (3 * (i + 1) + (i >= n - 2 ? 197 : 0)) % 256; };
  REQUIRE(count_if(zipped(counting(x.where(), n), x), is_wrong) == 0);
}
#endif

}  // namespace
}  // namespace league::test
