#include <algorithm>

#include <league/top_k.hpp>

#include "support/devices.hpp"
#include "support/line.hpp"
#include "support/operand.hpp"

namespace league::test {
namespace {

template <class T>
bool is_below(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return a < b;
  } else {
    const auto x = detail::convert<double>(a);
    const auto y = detail::convert<double>(b);
    return !std::isnan(x) && (std::isnan(y) || x < y);
  }
}

// `keys` holds the rows end to end.
template <class Index = std::int32_t, class T>
void check_top_k(const std::vector<T>& keys, index_t rows, index_t k, bool largest, index_t stride = 1) {
  const index_t n = static_cast<index_t>(keys.size()) / rows;
  CAPTURE(rows, n, k, largest, stride);
  line<T> in(keys, stride);
  line<T> values(rows * k, stride);
  line<Index> indices(rows * k);
  const auto matrix = [&](auto v, index_t cols) {
    return strided(v.where(), v.data(), std::array{rows, cols}, std::array{cols * v.stride(0), v.stride(0)});
  };
  top_k(matrix(in.there(), n), matrix(values.there(), k), matrix(indices.there(), k), {largest});

  std::vector<T> right_values;
  std::vector<Index> right_indices;
  for (index_t row = 0; row < rows; ++row) {
    const T* const mine = &keys[row * n];
    std::vector<Index> order = generate(n, [](index_t i) { return static_cast<Index>(i); });
    const auto is_better = [&](Index a, Index b) { return is_below(mine[largest ? b : a], mine[largest ? a : b]); };
    std::sort(order.begin(), order.end(),
              [&](Index a, Index b) { return is_better(a, b) || (!is_better(b, a) && a < b); });
    for (index_t i = 0; i < k; ++i) {
      right_indices.push_back(order[i]);
      right_values.push_back(mine[order[i]]);
    }
  }
  CHECK(first_difference(indices.result(), right_indices) == -1);
  CHECK(first_difference(values.result(), right_values) == -1);
  in.require_untouched();
}

// Any bits, so floats include NaN, infinities and subnormal numbers.
template <class T>
std::vector<T> random_keys(index_t count) {
  return generate(
      count, [](index_t) { return detail::bit_cast<T>(static_cast<detail::unsigned_of<sizeof(T)>>(random_word())); });
}

using key_types = std::tuple<std::int8_t, half, std::uint32_t, float, double>;

TEMPLATE_LIST_TEST_CASE("top_k is the start of a stable sort of each row", "[top_k]", key_types) {
  const std::array<index_t, 3> shapes[] = {{1, 1, 1},    {5, 33, 33},   {3, 65, 1},      {9, 257, 64},
                                           {2, 700, 65}, {2, 3001, 10}, {1, 1024, 1024}, {1, 4000, 1023}};
  for (const auto& [rows, n, k] : shapes) {
    check_top_k(random_keys<TestType>(rows * n), rows, k, true);
    check_top_k<std::int64_t>(random_keys<TestType>(rows * n), rows, k, false, 3);
  }
}

TEST_CASE("top_k of a long row is right in any order of its keys", "[top_k]") {
  constexpr index_t n = 20011;
  for (const index_t k : {7, 600}) {
    check_top_k(random_keys<float>(n), 1, k, true);
    check_top_k(generate(n, [](index_t i) { return static_cast<float>(i); }), 1, k, true);
    check_top_k(generate(n, [](index_t i) { return static_cast<float>(i); }), 1, k, false);
    check_top_k(generate(n, [](index_t i) { return i % 3 == 0 ? 0.0F : -0.0F; }), 1, k, true);
  }
  check_top_k(std::vector<std::uint32_t>(n, 0xffffffff), 1, 40, false);
}

// On a GPU a row has 16 spans and then 2, or with room for them 136, 17 and 2.
TEST_CASE("top_k is right when the lists of a split row are split again", "[top_k]") {
  check_top_k(random_keys<float>(2 * index_t{8192} * (is_slow ? 16 : 136)), 2, 1024, true);
}

TEST_CASE("top_k takes one row, and empty outputs", "[top_k]") {
  line<float> keys{3, 9, 4, 9, 1};
  line<float> values(3);
  line<std::int32_t> indices(3);
  top_k(keys.there(), values.there().slice(0, 0, 0), indices.there().slice(0, 0, 0));
  values.require_untouched();
  top_k(keys.there(), values.there(), indices.there());
  CHECK(values.result() == std::vector<float>{9, 9, 4});
  CHECK(indices.result() == std::vector<std::int32_t>{1, 3, 2});
}

TEST_CASE("top_k refuses bad arguments before it writes", "[top_k]") {
  line<float> keys(2000);
  line<float> values(1025);
  line<std::int32_t> indices(1025);
  const auto first = [](auto& whole, index_t count) { return whole.there().slice(0, 0, count); };
  CHECK_THROWS_WITH(top_k(keys.there(), values.there(), indices.there()), contains("is 1025, but at most 1024"));
  CHECK_THROWS_WITH(top_k(first(keys, 3), first(values, 4), first(indices, 4)), contains("there are 3 keys in a row"));
  CHECK_THROWS_WITH(top_k(keys.there(), first(values, 4), first(indices, 5)), contains("1x4 but indices is 1x5"));
  CHECK_THROWS_WITH(top_k(keys.there(), first(keys, 4), first(indices, 4)), contains("values overlaps keys"));
  const auto endless = strided(keys.there().where(), keys.there().data(), std::array{index_t{1} << 32}, {0});
  CHECK_THROWS_WITH(top_k(endless, first(values, 4), first(indices, 4)), contains("at most 2147483648"));
  values.require_untouched();
  indices.require_untouched();
}

}  // namespace
}  // namespace league::test
