// merge, scatter_if, the scans by key and reversed: the calls that sparse set-up phases are built from.
#include <algorithm>
#include <numeric>

#include <league/algorithm.hpp>
#include <league/sort.hpp>

#include "support/line.hpp"

namespace league::test {
namespace {

std::vector<int> sorted_ints(index_t n, int least, int spread) {
  std::vector<int> values = generate(n, [&](index_t) { return least + random_below(spread); });
  std::sort(values.begin(), values.end());
  return values;
}

template <class T>
std::vector<T> backwards(std::vector<T> values) {
  std::reverse(values.begin(), values.end());
  return values;
}

TEST_CASE("merge agrees with the standard's, however its inputs interleave", "[merge]") {
  const std::pair<index_t, index_t> sizes[] = {{0, 0},    {0, 1},       {1, 0},       {14, 17},   {3840, 0},
                                               {1, 3840}, {1920, 1919}, {9001, 8000}, {30011, 50}};
  for (const auto& [m, n] : sizes) {
    for (const int offset : {0, -100'000, 100'000}) {
      CAPTURE(m, n, offset);
      const std::vector<int> first = sorted_ints(m, 0, 20'000);
      const std::vector<int> second = sorted_ints(n, offset, 20'000);
      std::vector<int> expected(first.size() + second.size());
      std::merge(first.begin(), first.end(), second.begin(), second.end(), expected.begin());
      line<int> a(first, m % 2 + 1);
      line<int> b(second);
      line<int> out(m + n, n % 2 + 1);
      merge(a.there(), b.there(), out.there());
      REQUIRE(first_difference(out.result(), expected) == -1);
    }
  }
}

TEST_CASE("merge keeps equal keys in order, with a's first, and carries their values", "[merge][ordering]") {
  constexpr index_t m = 2500;
  constexpr index_t n = 1700;
  std::vector<int> keys = backwards(sorted_ints(m, 0, 9));
  const std::vector<int> others = backwards(sorted_ints(n, 0, 9));
  line<int> a(keys);
  line<int> b(others);
  line<int> out(m + n);
  line<index_t> origins(m + n);
  const device where = device::preferred();
  merge(zipped(a.there(), counting(where, m)), zipped(b.there(), counting(where, m, m + n)),
        zipped(out.there(), origins.there()),
        [](const auto& x, const auto& y) { return std::get<0>(x) > std::get<0>(y); });
  keys.insert(keys.end(), others.begin(), others.end());
  std::vector<index_t> order = generate(m + n, [](index_t i) { return i; });
  std::sort(order.begin(), order.end(),
            [&](index_t i, index_t j) { return std::pair(-keys[i], i) < std::pair(-keys[j], j); });
  CHECK(origins.result() == order);
  CHECK(out.result() == generate(m + n, [&](index_t i) { return keys[order[i]]; }));
}

TEST_CASE("merge names an element that is out of order, wherever it is", "[merge]") {
  constexpr index_t n = 9000;
  const std::vector<int> rising = generate(n, [](index_t i) { return static_cast<int>(2 * i); });
  line<int> good(rising);
  line<int> out(2 * n);
  for (const index_t at : {1, 15, 1919, 1920, 1921, 4500, 8999}) {
    for (const int fall : {3, 1'000'000}) {
      std::vector<int> values = rising;
      values[at] -= fall;
      line<int> bad(values);
      const std::string message = detail::join("(", at, ") is less than the element before it");
      CHECK_THROWS_WITH(merge(bad.there(), good.there(), out.there()), "merge: a" + message);
      CHECK_THROWS_WITH(merge(good.there(), bad.there(), out.there()), "merge: b" + message);
    }
  }
  line<int> shuffled(generate(n, [](index_t i) { return i == 0 ? 100 : random_below(100); }));
  CHECK_THROWS_WITH(merge(shuffled.there(), shuffled.there(), out.there()), contains("a(1) is less"));
  out.result();
  CHECK_THROWS_WITH(merge(good.there(), good.there(), shuffled.there()),
                    "merge: a has 9000 elements and b has 9000, but out has 9000");
  CHECK_THROWS_WITH(merge(good.there(), out.there().slice(0, 0, n), out.there()), "merge: out overlaps b");
}

TEST_CASE("scatter_if moves the wanted elements, and ignores the others' indices", "[merge]") {
  constexpr int n = 5003;
  const auto is_wanted = [](index_t i) { return i % 3 != 1; };
  line<double> from(generate(n, [](index_t i) { return 0.5 * static_cast<double>(i); }), 2);
  std::vector<int> places = generate(n, [&](index_t i) { return is_wanted(i) ? static_cast<int>(i * 7 % n) : -1; });
  std::vector<double> expected(n, -1);
  for (int i = 0; i < n; ++i) {
    if (is_wanted(i)) expected[places[i]] = 0.5 * i;
  }
  line<int> indices(places);
  line<double> to(std::vector<double>(n, -1), 3);
  const auto is_place = [](int index) { return index >= 0; };
  scatter_if(from.there(), indices.there(), indices.there(), to.there(), is_place);
  CHECK(to.result() == expected);

  line<double> untouched(n);
  places[3000] = n;
  line<int> bad(places);
  CHECK_THROWS_WITH(scatter_if(from.there(), bad.there(), bad.there(), untouched.there(), is_place),
                    "scatter_if: indices(3000), which is 5003, is outside the 5003 elements of to");
  CHECK_THROWS_WITH(scatter_if(from.there(), bad.there(), bad.there().slice(0, 0, 5), untouched.there(), is_place),
                    "scatter_if: from has 5003 elements but stencil has 5");
  untouched.require_untouched();
#ifndef LEAGUE_TEST_FEW_KERNELS
  line<std::uint8_t> flags(generate(n, [&](index_t i) { return static_cast<std::uint8_t>(is_wanted(i) ? 2 : 0); }));
  line<double> again(std::vector<double>(n, -1));
  scatter_if(from.there(), indices.there(), flags.there(), again.there(), index_options{false});
  CHECK(again.result() == expected);
#endif
}

#ifndef LEAGUE_TEST_FEW_KERNELS
TEST_CASE("scatter_if names a wanted index that comes twice", "[merge][racy]") {
  line<int> from{1, 2, 3, 4};
  line<int> indices{0, 0, 1, 1};
  line<int> to(2);
  scatter_if(from.there(), indices.there(), line<int>{0, 1, 1, 0}.there(), to.there());
  CHECK(to.result() == std::vector{2, 3});
  CHECK_THROWS_WITH(scatter_if(from.there(), indices.there(), line<int>{0, 1, 1, 1}.there(), to.there()),
                    contains("which is 1, occurs again"));
}
#endif

// Runs of 1 to `longest` elements, whose keys recur.
std::vector<int> run_keys(index_t n, int longest) {
  return generate(n, [&, key = 0, left = 0](index_t) mutable {
    if (left == 0) {
      key ^= 1;
      left = 1 + random_below(longest);
    }
    --left;
    return key;
  });
}

TEST_CASE("a scan by key starts afresh in each run, in place too", "[merge]") {
  for (const index_t n : {0, 1, 8, 1791, 1792, 1793, 60'001}) {
    for (const int longest : {3, 5000}) {
      CAPTURE(n, longest);
      const std::vector<int> labels = run_keys(n, longest);
      const std::vector<int> terms = generate(n, [](index_t) { return random_below(201) - 100; });
      std::vector<int> sums = terms;
      for (index_t i = 1; i < n; ++i) sums[i] += labels[i] == labels[i - 1] ? sums[i - 1] : 0;
      line<int> keys(labels, n % 2 + 1);
      line<int> values(terms);
      line<int> out(n, n % 3 + 1);
      inclusive_scan_by_key(keys.there(), values.there(), out.there());
      REQUIRE(first_difference(out.result(), sums) == -1);
      exclusive_scan_by_key(keys.there(), values.there(), values.there(), 7);
      REQUIRE(first_difference(values.result(), generate(n, [&](index_t i) { return 7 + sums[i] - terms[i]; })) == -1);
    }
  }
  line<int> keys{1, 1};
  CHECK_THROWS_WITH(inclusive_scan_by_key(keys.there(), keys.there(), keys.there()),
                    "inclusive_scan_by_key: out overlaps keys");
}

TEST_CASE("a scan by key keeps its operands' order, and takes the caller's equality", "[merge]") {
  constexpr index_t n = 7001;
  line<double> out(n);
  const auto places = counting(device::preferred(), n);
  exclusive_scan_by_key(
      places, places, out.there(), -1, [](double /*left*/, double right) { return right; },
      [](index_t x, index_t y) { return x / 1000 == y / 1000; });
  CHECK(out.result() == generate(n, [](index_t i) { return i % 1000 == 0 ? -1 : static_cast<double>(i - 1); }));
}

TEST_CASE("reversed views are inputs and outputs, in place too", "[merge]") {
  for (const index_t n : {0, 1, 2, 7001}) {
    const std::vector<int> terms = sorted_ints(n, -50, 100);
    std::vector<int> sums = backwards(terms);
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    line<int> in(terms, n % 2 + 1);
    line<int> out(n);
    inclusive_scan(reversed(in.there()), out.there());
    CHECK(out.result() == sums);
    inclusive_scan(reversed(in.there()), reversed(in.there()));
    CHECK(in.result() == backwards(sums));
    inclusive_scan(reversed(reversed(line<int>(backwards(terms)).there())), reversed(out.there()));
    CHECK(out.result() == backwards(sums));
  }
}

TEST_CASE("a reversed view overlaps what its view does, and is not that view in place", "[merge]") {
  line<int> all(10);
  const auto part = [&](index_t first, index_t last) { return all.there().slice(0, first, last); };
  CHECK_THROWS_WITH(inclusive_scan(reversed(all.there()), all.there()), "inclusive_scan: out overlaps in");
  CHECK_THROWS_WITH(inclusive_scan(part(0, 5), reversed(part(4, 9))), "inclusive_scan: out overlaps in");
  CHECK_THROWS_WITH(inclusive_scan(reversed(part(0, 5)), part(4, 9)), "inclusive_scan: out overlaps in");
  all.require_untouched();
  CHECK_NOTHROW(inclusive_scan(reversed(part(0, 5)), reversed(part(5, 10))));
}

#ifndef LEAGUE_TEST_FEW_KERNELS
TEST_CASE("reversed nests with the other lazy inputs, owns a temporary, and serves every algorithm", "[merge]") {
  const device where = device::preferred();
  const std::vector<int> values{5, 1, 4, 1, 3};
  const auto kept = reversed(to_device(where, view_of(values)));
  line<int> out(5);
  const auto both = transformed(zipped(reversed(kept), counting(where, 2U, 7U)),
                                [](int x, unsigned i) { return 10 * x + static_cast<int>(i); });
  inclusive_scan(reversed(both), out.there());
  CHECK(out.result() == std::vector{36, 51, 95, 108, 160});
  CHECK(min_element(kept) == 1);

  line<int> x(values);
  CHECK(copy_if(reversed(x.there()), reversed(x.there()), [](int v) { return v > 1; }) == 3);
  CHECK(x.result() == std::vector{5, 1, 5, 4, 3});
  sort(reversed(x.there()));
  CHECK(x.result() == std::vector{5, 5, 4, 3, 1});
}
#endif

}  // namespace
}  // namespace league::test
