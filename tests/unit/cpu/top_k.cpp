// The CPU's selection at the edges of its chunks, steps and lists, and on the patterns that defeat a running limit.
#include <league/kernels/top_k/cpu/top_k.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {
namespace {

constexpr index_t chunk = cpu_select_tuning::chunk_keys;

enum class pattern { random, rising, falling, equal, few_values, lowest, highest, sawtooth };

template <class T>
T key_of(pattern kind, index_t i, std::mt19937& random) {
  switch (kind) {
    case pattern::rising:
      return static_cast<T>(i);
    case pattern::falling:
      return static_cast<T>(-i);
    case pattern::equal:
      return T{3};
    case pattern::few_values:
      return static_cast<T>(random() % 3);
    case pattern::lowest:
      return std::numeric_limits<T>::lowest();
    case pattern::highest:
      return std::numeric_limits<T>::max();
    case pattern::sawtooth:
      return static_cast<T>(i % 16 * 1000 - (i >> 4));
    default:  // any bits, so NaNs too
      return bit_cast<T>(static_cast<unsigned_of<sizeof(T)>>(std::uint64_t{random()} << 32 | random()));
  }
}

template <class T>
void check_top_k(index_t rows, index_t n, int k, pattern kind, bool largest, index_t stride = 1) {
  CAPTURE(rows, n, k, kind, largest, stride);
  using bits = unsigned_of<sizeof(T)>;
  std::mt19937 random(3);
  std::vector<bits> keys(static_cast<std::size_t>(rows * n * stride));
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = bit_cast<bits>(key_of<T>(kind, i, random));
  std::vector<bits> values(static_cast<std::size_t>(rows * k));
  std::vector<std::int32_t> indices(values.size(), -1);
  const top_k_problem<key_order_t<T>> p{{keys.data(), n * stride, stride},
                                        rows,
                                        n,
                                        order_of<T>(largest),
                                        {k, {values.data(), k, 1}, {indices.data(), k, 1}, false}};
  run_at_every_thread_count(indices, [&] { cpu::top_k(host_site(), p); });

  int wrong = 0;
  for (index_t row = 0; row < rows; ++row) {
    const auto key = [&](index_t i) { return keys[(row * n + i) * stride]; };
    std::vector<std::pair<std::uint64_t, index_t>> sorted(n);
    for (index_t i = 0; i < n; ++i) sorted[i] = {p.order.rank(key(i)), i};
    std::nth_element(sorted.begin(), sorted.begin() + k - 1, sorted.end());
    std::sort(sorted.begin(), sorted.begin() + k);
    for (int place = 0; place < k; ++place) {
      const index_t i = sorted[place].second;
      if (indices[row * k + place] != i || values[row * k + place] != key(i)) ++wrong;
    }
  }
  CHECK(wrong == 0);
}

using key_types = std::tuple<std::int8_t, float, double>;

TEMPLATE_LIST_TEST_CASE("the CPU's top_k is right around its steps and chunks", "[cpu][top_k]", key_types) {
  for (const index_t n : {index_t{1}, index_t{16}, index_t{17}, index_t{63}, index_t{64}, index_t{65}, index_t{1031},
                          chunk - 1, chunk, chunk + 1, 3 * chunk + 5}) {
    for (const int k : {1, 2, 16, 17, 63, 500, most_selected}) {
      if (k <= n) check_top_k<TestType>(2, n, k, pattern::random, k % 2 == 0, n % 2 + 1);
    }
  }
}

using patterned_types = std::tuple<std::int32_t, double>;

TEMPLATE_LIST_TEST_CASE("the CPU's top_k takes the earliest of equal keys in any pattern", "[cpu][top_k]",
                        patterned_types) {
  for (const pattern kind : {pattern::rising, pattern::falling, pattern::equal, pattern::few_values, pattern::lowest,
                             pattern::highest, pattern::sawtooth}) {
    for (const int k : {1, 10, most_selected}) {
      check_top_k<TestType>(1, 2 * chunk + 77, k, kind, false);
      check_top_k<TestType>(1, 2 * chunk + 77, k, kind, true);
    }
  }
}

TEST_CASE("the CPU's top_k is the same however threads share rows and pieces of rows", "[cpu][top_k]") {
  check_top_k<float>(3001, 40, 5, pattern::random, true);
  check_top_k<float>(1, 300007, most_selected, pattern::random, true);
  check_top_k<float>(5, 70001, 7, pattern::few_values, false);
  check_top_k<std::int32_t>(1, 120001, 3, pattern::lowest, false);
}

}  // namespace
}  // namespace league::detail::cpu_test
