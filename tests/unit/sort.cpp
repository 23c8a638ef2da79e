#include <league/algorithm.hpp>
#include <league/sort.hpp>

#include <algorithm>
#include <numeric>

#include "support/devices.hpp"
#include "support/line.hpp"

namespace league::test {
namespace {

// Around a warp, one team's sort and Onesweep's tiles, for narrow and for wide keys.
const std::vector<index_t> edge_sizes{0, 1, 2, 48, 49, 257, 2304, 2305, 3584, 3585, 7167, 7168, 7169, 15013};

// Written with comparisons of values, so it shares nothing with the library's ranks.
template <class T>
bool is_less(T a, T b) {
  if constexpr (detail::is_float_key<T>) {
    const auto x = detail::convert<double>(a);
    const auto y = detail::convert<double>(b);
    return !std::isnan(x) && (std::isnan(y) || x < y);
  } else {
    return a < b;
  }
}

template <class T, class Less>
std::vector<int> stable_order(const std::vector<T>& items, bool descending, Less less) {
  std::vector<int> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int i, int j) {
    const bool is_smaller = less(items[i], items[j]);
    return is_smaller == less(items[j], items[i]) ? i < j : is_smaller != descending;
  });
  return order;
}

template <class T>
std::vector<T> in_order(const std::vector<T>& items, const std::vector<int>& order) {
  return generate(static_cast<index_t>(order.size()), [&](index_t i) { return items[order[i]]; });
}

// Any bits, with repeats, and with zeros, infinities and extremes of both signs.
template <class T>
std::vector<T> random_keys(index_t n) {
  using bits = detail::unsigned_of<sizeof(T)>;
  constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
  std::vector<bits> common{
      0, sign, static_cast<bits>(sign - 1), static_cast<bits>(~bits{0}), 1, static_cast<bits>(random_word())};
  if constexpr (detail::is_float_key<T>) {
    const auto infinity = detail::bit_cast<bits>(detail::convert<T>(std::numeric_limits<float>::infinity()));
    common.insert(common.end(), {infinity, static_cast<bits>(infinity | sign), static_cast<bits>(infinity + 1)});
  }
  return generate(n, [&](index_t) {
    const bits drawn =
        random_below(4) == 0 ? common[random_below(static_cast<int>(common.size()))] : static_cast<bits>(random_word());
    return detail::bit_cast<T>(drawn);
  });
}

std::vector<int> numbered(index_t n) {
  return generate(n, [](index_t i) { return static_cast<int>(i); });
}

template <class T>
void check_sort(const std::vector<T>& keys, bool descending, index_t stride = 1) {
  CAPTURE(keys.size(), descending, stride);
  line<T> sorted(keys, stride);
  sort(sorted.there(), {descending});
  REQUIRE(first_difference(sorted.result(), in_order(keys, stable_order(keys, descending, is_less<T>))) == -1);
}

template <class T, class Value, class Less>
void check_pairs(const std::vector<T>& keys, const std::vector<Value>& values, const sort_options& options, Less less,
                 index_t stride = 1) {
  CAPTURE(keys.size(), options.descending, stride);
  line<T> sorted(keys);
  line<Value> moved(values, stride);
  sort_pairs(sorted.there(), moved.there(), options);
  const std::vector<int> order = stable_order(keys, options.descending, less);
  REQUIRE(first_difference(sorted.result(), in_order(keys, order)) == -1);
  REQUIRE(first_difference(moved.result(), in_order(values, order)) == -1);
}

struct event {
  int material;
  float energy;
  int id[3];
};

std::vector<event> random_events(index_t n) {
  const std::vector<float> energies = random_keys<float>(n);
  return generate(n, [&](index_t i) {
    return event{random_below(7) - 2, energies[i], {static_cast<int>(i), -static_cast<int>(i), 7}};
  });
}

bool comes_first(const event& a, const event& b) {
  return a.material != b.material ? a.material < b.material : is_less(a.energy, b.energy);
}

#ifdef LEAGUE_TEST_FEW_KERNELS
using key_types = std::tuple<std::uint32_t, std::int32_t, double>;
#else
using key_types = std::tuple<std::int8_t, std::uint8_t, std::int16_t, std::uint32_t, std::int32_t, std::int64_t,
                             std::uint64_t, half, bfloat16, float, double>;
#endif

TEMPLATE_LIST_TEST_CASE("sort orders every type of key, both ways, and keeps the keys' bits", "[sort]", key_types) {
  for (const index_t n : {33, 1000, 8009}) check_sort(random_keys<TestType>(n), n == 1000);
  check_sort(random_keys<TestType>(4001), true, 3);
}

TEST_CASE("sort is right at the edges of its tiles", "[sort]") {
  for (const index_t n : edge_sizes) check_sort(random_keys<std::uint32_t>(n), n % 2 == 0);
  for (const index_t n : {2304, 2305, 3584, 3585}) check_sort(random_keys<double>(n), false);
}

TEST_CASE("sort is right whichever digits the keys agree on", "[sort]") {
  for (const std::uint32_t varying : {0U, 0x1U, 0xFF00U, 0x80FF00FFU, 0xFF0000FFU}) {
    for (const index_t n : {300, 9001}) {
      check_sort(
          generate(n, [&](index_t) { return (static_cast<std::uint32_t>(random_word()) & varying) ^ 0xFFA5FF3CU; }),
          false);
    }
  }
  const auto rising = generate(9001, [](index_t i) { return static_cast<std::uint32_t>(i * 37); });
  check_sort(rising, false);
  check_sort(rising, true);
}

TEST_CASE("the two zeros are equal and keep their bits", "[sort]") {
  for (const index_t n : {4, 12000}) {
    const auto zeros = generate(n, [](index_t i) { return i % 2 == 0 ? 0.0F : -0.0F; });
    line<float> keys(zeros);
    line<int> values(numbered(n));
    sort_pairs(keys.there(), values.there());
    REQUIRE(values.result() == numbered(n));
    REQUIRE(first_difference(keys.result(), zeros) == -1);
  }
}

TEST_CASE("NaNs of either sign are largest, and keep their order", "[sort]") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const double inf = std::numeric_limits<double>::infinity();
  for (const std::size_t padding : {0, 8000}) {
    const auto padded = [&](std::vector<double> keys, std::ptrdiff_t at) {
      keys.insert(keys.begin() + at, padding, 1.5);
      return keys;
    };
    line<double> keys(padded({2, -nan, -inf, nan, 1}, 2));
    sort(keys.there());
    REQUIRE(first_difference(keys.result(), padded({-inf, 1, 2, -nan, nan}, 2)) == -1);
    sort(keys.there(), {true});
    REQUIRE(first_difference(keys.result(), padded({-nan, nan, 2, 1, -inf}, 3)) == -1);
  }
}

TEST_CASE("sort_pairs is stable", "[sort]") {
  for (const index_t n : {3, 700, 4608, 4609, 11003}) {
    check_pairs(random_keys<float>(n), numbered(n), {n % 2 == 0}, is_less<float>, n == 4609 ? 2 : 1);
  }
}

TEST_CASE("only the bits in the range count", "[sort]") {
  for (const auto& range : {std::pair{0, 0}, {32, 32}, {3, 4}, {5, 18}, {20, 32}}) {
    const auto field = [&](std::int32_t key) {
      const auto biased = static_cast<std::uint64_t>(std::int64_t{key} + (std::int64_t{1} << 31));
      return biased % (std::uint64_t{1} << range.second) >> range.first;
    };
    CAPTURE(range.first, range.second);
    for (const index_t n : {40, 900, 6001}) {
      check_pairs(random_keys<std::int32_t>(n), numbered(n), {n == 900 || range.first == 5, range.first, range.second},
                  [&](int a, int b) { return field(a) < field(b); });
    }
  }
}

TEST_CASE("values of any size follow their keys", "[sort]") {
  for (const index_t n : {2, 1500, 6007}) {
    const auto keys = random_keys<std::int32_t>(n);
    check_pairs(keys, random_events(n), {}, std::less<>{}, n == 2 ? 1 : 2);
#ifndef LEAGUE_TEST_FEW_KERNELS
    // Eight bytes that are aligned to four, and cannot be assigned as bytes.
    check_pairs(keys, generate(n, [](index_t i) { return std::pair{static_cast<int>(i), 0.5F}; }), {true},
                std::less<>{});
    check_pairs(random_keys<std::uint8_t>(n), generate(n, [](index_t i) { return static_cast<std::int16_t>(i); }), {},
                std::less<>{});
#endif
  }
}

TEST_CASE("sort_by orders events by material and then energy", "[sort]") {
  for (const index_t n : {0, 1, 30, 2304, 2305, 9001}) {
    CAPTURE(n);
    const std::vector<event> events = random_events(n);
    const bool descending = n == 30 || n == 2305;
    line<event> queue(events, n == 2304 ? 2 : 1);
    sort_by(queue.there(), [](const event& e) { return std::tie(e.material, e.energy); }, {descending});
    REQUIRE(first_difference(queue.result(), in_order(events, stable_order(events, descending, comes_first))) == -1);
  }
}

TEST_CASE("argsort gives the stable order, and leaves the keys", "[sort]") {
  for (const index_t n : {0, 1, 45, 3000, 6007}) {
    CAPTURE(n);
    const std::vector<float> original = random_keys<float>(n);
    line<float> keys(original, 2);
    line<int> order(n, n % 2 + 1);
    argsort(keys.there(), order.there(), {true});
    REQUIRE(order.result() == stable_order(original, true, is_less<float>));
    keys.require_untouched();
  }
}

TEST_CASE("segmented sorts keep each key in its segment", "[sort]") {
  const std::vector<int> offsets = mixed_offsets(5);
  const index_t n = offsets.back() + 9;
  const bool descending = GENERATE(false, true);
  const auto keys = descending ? random_keys<std::int32_t>(n) : generate(n, [](index_t) { return random_below(200); });
  std::vector<int> order = numbered(n);
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    std::sort(order.begin() + offsets[s], order.begin() + offsets[s + 1],
              [&](int i, int j) { return keys[i] == keys[j] ? i < j : (keys[i] < keys[j]) != descending; });
  }
  line<int> bounds(offsets);
  line<std::int32_t> sorted(keys);
  line<int> values(numbered(n));
  segmented_sort_pairs(sorted.there(), values.there(), bounds.there(), {descending});
  REQUIRE(first_difference(values.result(), order) == -1);
  REQUIRE(first_difference(sorted.result(), in_order(keys, order)) == -1);

  if (descending) return;
  line<std::int32_t> alone(keys);
  segmented_sort(alone.there(), bounds.there());
  REQUIRE(first_difference(alone.result(), in_order(keys, order)) == -1);
  const std::vector<event> events = random_events(n);
  line<std::int32_t> again(keys);
  line<event> wide(events);
  segmented_sort_pairs(again.there(), wide.there(), bounds.there());
  REQUIRE(first_difference(wide.result(), in_order(events, order)) == -1);
}

#ifndef LEAGUE_TEST_FEW_KERNELS

TEST_CASE("a tuple key may be longer than a word, and its parts may straddle two", "[sort]") {
  for (const index_t n : {40, 1200, 4001}) {
    CAPTURE(n);
    const auto items = generate(n, [](index_t) { return static_cast<std::uint32_t>(random_word()); });
    const auto key = [](std::uint32_t x) {
      return std::tuple{static_cast<std::int16_t>(x % 3 - 1), (static_cast<int>(x % 5) - 2) * 1e200 + x % 7 * 1e185,
                        static_cast<char>(x % 11), x % 2 == 0};
    };
    line<std::uint32_t> sorted(items);
    sort_by(sorted.there(), key);
    const auto order = stable_order(items, false, [&](auto a, auto b) { return key(a) < key(b); });
    REQUIRE(first_difference(sorted.result(), in_order(items, order)) == -1);
  }
}

TEST_CASE("items of a word are sorted by a key that is a number", "[sort]") {
  for (const index_t n : {100, 6001}) {
    line<int> items(numbered(n), 2);
    sort_by(items.there(), [](int i) { return -static_cast<float>(i % 100); });
    REQUIRE(items.result() == stable_order(numbered(n), true, [](int i, int j) { return i % 100 < j % 100; }));
  }
}

TEST_CASE("zipped views are sorted together", "[sort]") {
  for (const index_t n : {50, 5003}) {
    const auto rows = generate(n, [](index_t) { return random_below(40); });
    const auto cols = generate(n, [](index_t) { return random_below(40); });
    line<int> first(rows);
    line<int> second(cols, 2);
    line<int> values(numbered(n));
    sort_pairs(zipped(first.there(), second.there()), values.there());
    const auto order = stable_order(
        numbered(n), false, [&](int i, int j) { return std::tie(rows[i], cols[i]) < std::tie(rows[j], cols[j]); });
    REQUIRE(values.result() == order);
    REQUIRE(first.result() == in_order(rows, order));
    REQUIRE(second.result() == in_order(cols, order));
  }
}

#endif

TEST_CASE("Onesweep's wide look-back words, which serve 2^30 keys and more, sort alike", "[sort]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  std::vector<std::uint32_t> keys = random_keys<std::uint32_t>(30000);
  line<std::uint32_t> sorted(keys);
  const detail::sort_problem<detail::key_order_t<std::uint32_t>, detail::no_value> p{
      sorted.there().data(), nullptr, 30000, {}, ~0U, {}};
  detail::gpu::sweep_plan plan = detail::gpu::plan_whole(p);
  plan.has_wide_status = true;
  detail::gpu::onesweep(at, p, plan);
  std::sort(keys.begin(), keys.end());
  REQUIRE(first_difference(sorted.result(), keys) == -1);
}

TEST_CASE("a sort refuses bad arguments, and touches nothing", "[sort]") {
  line<std::int32_t> keys({5, 4, 3, 2, 1, 0});
  line<int> values(5);
  line<double> reals({2.0, 1.0});
  REQUIRE_THROWS_WITH(sort_pairs(keys.there(), values.there()), "sort_pairs: keys has 6 elements but values has 5");
  REQUIRE_THROWS_WITH(sort_pairs(keys.there(), keys.there()), "sort_pairs: values overlaps keys");
  REQUIRE_THROWS_WITH(sort(keys.there(), {false, 4, 33}),
                      "sort: the bit range [4, 33) is not within the 32 bits of a key");
  REQUIRE_THROWS_AS(sort(keys.there(), {false, -1}), argument_error);
  REQUIRE_THROWS_AS(sort(keys.there(), {false, 9, 8}), argument_error);
  REQUIRE_THROWS_WITH(sort(reals.there(), {false, 0, 8}), contains("is for integer keys"));
  REQUIRE_THROWS_WITH(sort(strided(keys.there().where(), keys.there().data(), {3}, {0})),
                      contains("some element twice"));
  for (const std::vector<int>& offsets : {std::vector{0, 4, 3, 6}, {0, 2, 7}, {0, 0, -1}}) {
    line<int> bounds(offsets);
    REQUIRE_THROWS_WITH(segmented_sort(keys.there(), bounds.there()),
                        contains("offsets(2), which is " + std::to_string(offsets[2])));
  }
  keys.require_untouched();
  reals.require_untouched();
}

TEST_CASE("sort fills a GPU", "[sort][.large]") {
  check_sort(random_keys<std::uint32_t>(5'000'011), false);
  check_pairs(random_keys<float>(3'000'017), numbered(3'000'017), {true}, is_less<float>);
}

#ifndef LEAGUE_TEST_FEW_KERNELS

TEST_CASE("more than 2^31 keys are sorted", "[sort][.large][huge]") {
  const index_t n = (index_t{1} << 31) + 1'000'003;
  tensor<std::int16_t, 1> keys(device::preferred(), n);
  transform(counting(keys.where(), n), keys,
            [](index_t i) { return static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15U >> 48; });
  tensor<index_t, 1> counts(keys.where(), 1 << 16);
  histogram(keys, counts, -(1 << 15), 1 << 15);
  const std::vector<index_t> before = to_vector(counts);
  sort(keys);
  histogram(keys, counts, -(1 << 15), 1 << 15);
  REQUIRE(first_difference(to_vector(counts), before) == -1);
  REQUIRE(count_if(zipped(keys.slice(0, 0, n - 1), keys.slice(0, 1, n)), std::greater<>{}) == 0);
  release_scratch(keys.where());
}

#endif

// With OMP_NUM_TEAMS=1, one team counts them all.
TEST_CASE("a sort counts more keys of one digit than 16 bits hold", "[.one_team]") {
  auto keys =
      generate(600'001, [](index_t i) { return static_cast<std::uint64_t>(i % 1000 == 7 ? 1 + i % 3 : 0) << 8; });
  line<std::uint64_t> sorted(keys);
  sort(sorted.there());
  std::sort(keys.begin(), keys.end());
  CHECK(first_difference(sorted.result(), keys) == -1);
}

}  // namespace
}  // namespace league::test
