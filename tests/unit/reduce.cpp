#include <league/reduce.hpp>

#include <algorithm>
#include <numeric>
#include <thread>

#include "support/devices.hpp"
#include "support/line.hpp"
#include "support/spans.hpp"

namespace league::test {
namespace {

const std::vector<index_t> edge_sizes{0, 1, 2, 33, 352, 353, 2047, 2048, 2049, 2816, 2817, 200'003};

TEST_CASE("reduce sums integers exactly, in the common type of the elements and init", "[reduce]") {
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    const auto terms = generate(n, [](index_t) { return random_below(2'000'000'000) - 1000; });
    line<int> in(terms, n % 3 + 1);
    REQUIRE(reduce(in.there(), std::int64_t{5}) == std::accumulate(terms.begin(), terms.end(), std::int64_t{5}));
  }
  line<double> halves({0.5, 0.25});
  REQUIRE(reduce(halves.there(), 1) == 1.75);
  REQUIRE(reduce(halves.there()) == 0.75);
}

TEST_CASE("a sum of floats is accurate, and gives the same bits each time", "[reduce]") {
  const auto terms = generate(300'007, [](index_t) { return random_number<float>() + 1; });
  line<float> in(terms);
  const float sum = reduce(in.there(), 0.0F);
  const long double wanted = std::accumulate(terms.begin(), terms.end(), 0.0L);
  REQUIRE(std::fabs(sum - wanted) <= 64 * unit_roundoff<float>() * wanted);
  REQUIRE(reduce(in.there(), 0.0F) == sum);
}

TEST_CASE("reduce keeps its operands in order, and never runs on padding", "[reduce]") {
  line<int> misused(std::vector{0});
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    const auto in = counting(device::preferred(), static_cast<int>(n));
    const span all = transform_reduce(in, span{-1, 0}, join_spans{misused.there().data()}, unit_span{});
    REQUIRE(all == span{-1, static_cast<int>(n)});
    misused.require_untouched();
  }
}

TEST_CASE("eight host threads reduce at once", "[reduce]") {
  line<float> ones(std::vector<float>(100, 1));
  const view<float, 1> in = ones.there();
  std::vector<float> sums(8);
  std::vector<std::thread> threads;
  threads.reserve(sums.size());
  for (float& sum : sums) threads.emplace_back([&sum, in] { sum = reduce(in, 0.0F); });
  for (std::thread& thread : threads) thread.join();
  REQUIRE(sums == std::vector<float>(8, 100));
}

TEST_CASE("a lazy input is not evaluated past its end", "[reduce]") {
  for (const int n : {1, 70, 2048, 3000}) {
    line<int> misused(std::vector{0});
    const auto ones = transformed(counting(device::preferred(), n), [n, flag = misused.there()](int i) {
      if (i >= n) flag(0) = 1;
      return 1;
    });
    REQUIRE(reduce(ones, 0) == n);
    REQUIRE(reduce(ones, 0, [](int /*earlier*/, int later) { return later; }) == 1);
    misused.require_untouched();
  }
}

TEST_CASE("lazy inputs nest, and a callable takes a tuple whole or in parts", "[reduce]") {
  const int n = 5003;
  const auto xs = generate(n, [](index_t) { return random_below(100); });
  line<int> x(xs, 2);
  const auto pairs = zipped(x.there(), counting(device::preferred(), 10, 10 + n));
  std::int64_t wanted = 0;
  index_t larger = 0;
  for (int i = 0; i < n; ++i) {
    wanted += 2 * xs[i] * (10 + i);
    larger += 50 * xs[i] > 10 + i ? 1 : 0;
  }
  const auto products = transformed(pairs, [](int a, int b) { return a * b; });
  REQUIRE(transform_reduce(products, products, std::int64_t{0}, plus, plus) == wanted);
  REQUIRE(count_if(pairs, [](auto pair) { return 50 * std::get<0>(pair) > std::get<1>(pair); }) == larger);
}

TEST_CASE("min_element and max_element find the first, and a NaN is largest", "[reduce]") {
  for (const index_t n : edge_sizes) {
    CAPTURE(n);
    const auto values =
        generate(n, [&](index_t) { return static_cast<float>(random_below(static_cast<int>(n / 8 + 1)) - 9); });
    line<float> in(values, n % 2 + 1);
    REQUIRE(min_element(in.there()) == std::min_element(values.begin(), values.end()) - values.begin());
    REQUIRE(max_element(in.there()) == std::max_element(values.begin(), values.end()) - values.begin());
    const auto nearer = [](float a, float b) { return a * a < b * b; };
    REQUIRE(min_element(in.there(), nearer) == std::min_element(values.begin(), values.end(), nearer) - values.begin());
  }
  line<float> special({-not_a_number<float>(), 0.0F, -0.0F, not_a_number<float>()});
  REQUIRE(min_element(special.there()) == 1);
  REQUIRE(max_element(special.there()) == 0);
  line<float> all_nan(std::vector<float>(5000, not_a_number<float>()));
  REQUIRE(min_element(all_nan.there()) == 0);
}

// The init {-2, -2} may precede any span, and marks it by reflecting its start.
struct join_after_init {
  join_spans join;

  span operator()(span a, span b) const {
    return a == span{-2, -2} ? span{-2 - b.first, b.last}
                             : (a.first < -1 ? span{a.first, join({-2 - a.first, a.last}, b).last} : join(a, b));
  }
};

TEST_CASE("segmented_reduce folds each segment in order, however their lengths are mixed", "[reduce]") {
  line<int> misused(std::vector{0});
  for (const std::vector<int>& offsets : {mixed_offsets(3), {0, 100'000}, {0, 0, 0}, {4}, {0, 2816, 2817, 5632}}) {
    const auto segments = static_cast<index_t>(offsets.size()) - 1;
    CAPTURE(segments);
    line<int> bounds(offsets);
    line<span> out(segments, 2);
    const auto in = transformed(counting(device::preferred(), offsets.back() + offsets.front()), unit_span{});
    segmented_reduce(in, bounds.there(), out.there(), span{-2, -2}, join_after_init{{misused.there().data()}});
    const auto wanted = generate(segments, [&](index_t s) {
      return offsets[s] == offsets[s + 1] ? span{-2, -2} : span{-2 - offsets[s], offsets[s + 1]};
    });
    REQUIRE(first_difference(out.result(), wanted) == -1);
    misused.require_untouched();
  }
}

TEST_CASE("segmented_reduce sums rows by lazy offsets, in the output's type", "[reduce]") {
  tensor<std::uint8_t, 2> matrix(device::preferred(), 700, 37);
  const auto values = generate(matrix.size(), [](index_t) { return static_cast<std::uint8_t>(random_word()); });
  copy(view_of(device::host(), values.data(), 700, 37), matrix);
  line<int> sums(700);
  segmented_reduce(matrix, transformed(counting(matrix.where(), 701), [](int row) { return row * 37; }), sums.there());
  REQUIRE(sums.result() ==
          generate(700, [&](index_t row) { return std::accumulate(&values[row * 37], &values[row * 37] + 37, 0); }));
}

TEST_CASE("reduce_by_key folds each run in order, and keeps its first key", "[reduce]") {
  line<int> misused(std::vector{0});
  for (const index_t n : {0, 1, 2, 2816, 2817, 50'021}) {
    for (const int run : {1, 4, 3000}) {
      CAPTURE(n, run);
      std::vector<int> first_keys;
      std::vector<span> runs;
      const auto keys = generate(n, [&](index_t i) {
        if (i == 0 || random_below(run) == 0) {
          first_keys.push_back(static_cast<int>(runs.size() % 3) * 10 + random_below(10));
          runs.push_back({static_cast<int>(i), static_cast<int>(i)});
        }
        return runs.back().last++ == runs.back().first ? first_keys.back()
                                                       : first_keys.back() / 10 * 10 + random_below(10);
      });
      const auto count = static_cast<index_t>(runs.size());
      line<int> in(keys, run == 4 ? 2 : 1);
      line<int> keys_out(run == 4 ? count : n);
      line<span> values_out(n);
      const auto values = transformed(counting(device::preferred(), static_cast<int>(n)), unit_span{});
      REQUIRE(reduce_by_key(in.there(), values, keys_out.there(), values_out.there(),
                            join_spans{misused.there().data()},
                            [](int a, int b) { return a / 10 == b / 10; }) == count);
      REQUIRE(first_difference(keys_out.result(count), first_keys) == -1);
      REQUIRE(first_difference(values_out.result(count), runs) == -1);
      misused.require_untouched();
    }
  }
}

#ifndef LEAGUE_TEST_FEW_KERNELS

TEST_CASE("16-bit floats are summed in float, bytes in int, and complex numbers as they are", "[reduce]") {
  line<half> ones(std::vector<half>(5001, half(1.0F)));
  REQUIRE(reduce(ones.there(), half(2.0F)) == 5003.0F);
  line<std::uint8_t> bytes(std::vector<std::uint8_t>(300, 2));
  REQUIRE(reduce(bytes.there()) == 600);
  line<complex_double> points(std::vector<complex_double>(5001, {1, 2}));
  REQUIRE(reduce(conjugated(points.there()), 1.0) == complex_double(5002, -10002));
}

struct alignas(16) aligned_pair {
  int low;
  int high;
};

TEST_CASE("an accumulator may be a std::pair, aligned to 16 bytes, or as large as the limit", "[reduce]") {
  const auto numbers = counting(device::preferred(), -7, 4000);
  const auto both = [](auto a, auto b) { return std::pair{std::min(a.first, b.first), std::max(a.second, b.second)}; };
  REQUIRE(transform_reduce(numbers, std::pair{0, 0}, both, [](int i) { return std::pair{i, i}; }) ==
          std::pair{-7, 3999});

  const auto unit = [](int i) { return aligned_pair{i, 1}; };
  const auto sum = [](aligned_pair a, aligned_pair b) { return aligned_pair{a.low, a.high + b.high}; };
  REQUIRE(transform_reduce(numbers, aligned_pair{}, sum, unit).high == 4007);

  using tally = std::array<int, 64>;
  const auto one = [](int i) {
    tally counts{};
    counts[i % 64] = 1;
    return counts;
  };
  const auto add = [](tally a, const tally& b) {
    for (int i = 0; i < 64; ++i) a[i] += b[i];
    return a;
  };
  tally wanted;
  wanted.fill(10);
  REQUIRE(transform_reduce(counting(device::preferred(), 640), tally{}, add, one) == wanted);
}

TEST_CASE("reduce_by_key sums the duplicates of zipped keys", "[reduce]") {
  line<int> rows({0, 0, 0, 1, 1});
  line<int> cols({2, 2, 3, 3, 3});
  line<float> values({1, 2, 4, 8, 16});
  line<int> rows_out(5);
  line<int> cols_out(5);
  line<float> sums(5);
  line<int> again(5);
  const auto keys = zipped(rows.there(), cols.there(), rows.there());
  const auto keys_out = zipped(rows_out.there(), cols_out.there(), again.there());
  REQUIRE(reduce_by_key(keys, values.there(), keys_out, sums.there()) == 3);
  REQUIRE(rows_out.result(3) == std::vector{0, 0, 1});
  REQUIRE(cols_out.result(3) == std::vector{2, 3, 3});
  REQUIRE(sums.result(3) == std::vector<float>{3, 4, 24});
  REQUIRE_THROWS_WITH(reduce_by_key(keys, values.there(), keys_out, sums.there().slice(0, 0, 2)),
                      "reduce_by_key: the result has 3 elements, but values_out has room for 2");
}

#endif

TEST_CASE("reductions refuse bad arguments, and touch nothing", "[reduce]") {
  const device where = device::preferred();
  line<int> misused(std::vector{0});
  const auto in = transformed(counting(where, 6), unit_span{});
  const join_after_init join{{misused.there().data()}};
  line<int> offsets({0, 5, 4});
  line<span> out(2);
  REQUIRE_THROWS_WITH(segmented_reduce(in, offsets.there(), out.there(), span{}, join),
                      "segmented_reduce: offsets(2), which is 4, is less than the offset before it, or outside 0 to "
                      "the 6 elements of in");
  REQUIRE_THROWS_WITH(segmented_reduce(in, offsets.there().slice(0, 0, 2), out.there(), span{}, join),
                      "segmented_reduce: out has 2 elements, so offsets needs 3, but it has 2");
  out.require_untouched();

  tensor<float, 2> matrix(where, 3, 4);
  REQUIRE_THROWS_WITH(reduce(transposed(matrix), 0.0F),
                      contains("in is 4x3 with strides 1x4, but its elements must be evenly"));
  REQUIRE_THROWS_WITH(zipped(offsets.there(), in), "zipped: the first input has 3 elements but another has 6");
  REQUIRE_THROWS_WITH(counting(where, 5, 4), "counting: cannot count from 5 up to 4");
}

TEST_CASE("a sum of integers has 64 bits, whatever the elements and init have", "[reduce]") {
  const auto repeated = [](auto& one, index_t count) {
    return strided(device::preferred(), one.there().data(), {count}, {0});
  };
  line<std::uint8_t> byte({200});
  line<int> large({-2'000'000'000});
  if (!is_slow) CHECK(reduce(repeated(byte, 24'883'200)) == 4'976'640'000);
  CHECK(reduce(repeated(byte, 3000), std::numeric_limits<int>::max()) == 2'148'083'647);
  CHECK(reduce(repeated(large, 3000)) == -6'000'000'000'000);
  CHECK(reduce(repeated(large, 3000), 0U, std::plus<int>{}) ==
        -6'000'000'000'000);  // NOLINT(modernize-use-transparent-functors)
  CHECK(reduce(repeated(large, 3000), 0, [](std::int64_t a, std::int64_t b) { return a + b; }) == -6'000'000'000'000);
}

TEST_CASE("a signed init keeps its sign beside unsigned elements", "[reduce]") {
  line<std::uint32_t> words({3, 7, 5});
  CHECK(reduce(words.there(), std::int64_t{-20}) == -5);
  CHECK(reduce(words.there(), -20) == -5);
  line<int> offsets({0, 2, 3, 3});
  line<std::int16_t> out(3);
  segmented_reduce(words.there(), offsets.there(), out.there(), -1, [](auto a, auto b) { return a < b ? b : a; });
  CHECK(out.result() == std::vector<std::int16_t>{7, 5, -1});
}

TEST_CASE("a reduction takes captures that nearly fill a launch's parameters", "[reduce]") {
  struct {
    index_t of[52];
  } table{};
  table.of[51] = 7;
  line<int> places(std::vector<int>(5000, 51));
  CHECK(transform_reduce(places.there(), index_t{0}, plus, [table](int i) { return table.of[i]; }) == 5000 * 7);
}

TEST_CASE("segments and runs of floats are summed before they become integers", "[reduce]") {
  line<float> halves(std::vector<float>(5000, 0.5));
  line<int> offsets({0, 3, 5000});
  line<int> keys(generate(5000, [](index_t i) { return i < 3 ? 0 : 1; }));
  line<int> run_keys(2);
  line<int> out(2);
  segmented_reduce(halves.there(), offsets.there(), out.there());
  CHECK(out.result() == std::vector{1, 2498});
  line<int> totals(2);
  reduce_by_key(keys.there(), halves.there(), run_keys.there(), totals.there());
  CHECK(totals.result() == std::vector{1, 2498});
}

}  // namespace
}  // namespace league::test
