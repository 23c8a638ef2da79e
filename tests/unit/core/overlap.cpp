// The test for shared elements, against a count of every byte.
#include <set>

#include <league/core/check.hpp>
#include <league/kernels/gemm/disjoint.hpp>

#include "support/line.hpp"

namespace league::test {
namespace {

alignas(8) char arena[1 << 16];

template <class T, int Rank>
view<T, Rank> random_view(int most_stride, int room = 200) {
  std::array<index_t, Rank> extents{};
  std::array<index_t, Rank> strides{};
  for (std::size_t d = 0; d < Rank; ++d) {
    extents[d] = 1 + random_below(4);
    strides[d] = random_below(most_stride);
  }
  return strided(device::host(), reinterpret_cast<T*>(arena) + random_below(room / int{sizeof(T)}), extents, strides);
}

template <class T, int Rank>
std::set<const char*> bytes_of(view<T, Rank> v) {
  std::set<const char*> bytes;
  for (index_t i = 0; i < v.size(); ++i) {
    index_t offset = 0;
    for (index_t rest = i, d = 0; d < Rank; rest /= v.extent(static_cast<int>(d++))) {
      offset += rest % v.extent(static_cast<int>(d)) * v.stride(static_cast<int>(d));
    }
    for (std::size_t b = 0; b < sizeof(T); ++b) bytes.insert(reinterpret_cast<const char*>(v.data() + offset) + b);
  }
  return bytes;
}

template <class A, class B>
bool share_by_count(const A& a, const B& b) {
  const std::set<const char*> mine = bytes_of(a);
  const std::set<const char*> other = bytes_of(b);
  return std::any_of(mine.begin(), mine.end(), [&](const char* byte) { return other.count(byte) > 0; });
}

TEST_CASE("views of any strides and element sizes overlap exactly when they share a byte") {
  int shared = 0;
  int interleaved = 0;
  for (int turn = 0; turn < 1500; ++turn) {
    const auto a = random_view<std::int16_t, 3>(60);
    const auto b = random_view<double, 2>(15);
    const bool shares = share_by_count(a, b);
    REQUIRE(detail::overlap(a, b) == shares);
    REQUIRE(detail::overlap(b, a) == shares);
    REQUIRE(detail::repeats_an_element(a) == (static_cast<index_t>(bytes_of(a).size()) < 2 * a.size()));
    shared += shares ? 1 : 0;
    interleaved += !shares && detail::ranges_meet(a, b) ? 1 : 0;
  }
  CHECK(shared > 100);
  CHECK(interleaved > 100);
}

TEST_CASE("three dimensions together can reach an element twice") {
  CHECK(detail::repeats_an_element(strided(device::host(), arena, {2, 2, 2}, {3, 5, 8})));
  CHECK_FALSE(detail::repeats_an_element(strided(device::host(), arena, {2, 2, 2}, {3, 5, 7})));
}

TEST_CASE("the blocks of a huge matrix are told apart") {
  constexpr index_t side = index_t{1} << 28;
  std::vector<char> never_read(1);
  char* volatile first = never_read.data();  // or g++ objects to the addresses beyond it
  const auto all = view_of(device::host(), first, side, side);
  const auto left = all.slice(1, 0, side / 2);
  CHECK_FALSE(detail::overlap(left, all.slice(1, side / 2, side)));
  CHECK_FALSE(detail::overlap(transposed(left.slice(0, 7, side)), all.slice(1, side / 2, side).slice(0, 0, 9)));
  CHECK(detail::overlap(left.slice(0, side - 1, side), all.slice(1, side / 2 - 1, side)));
}

TEST_CASE("among many matrices, an output is refused exactly when it shares an element") {
  int refused = 0;
  constexpr int turns = 400;
  for (int turn = 0; turn < turns; ++turn) {
    std::vector<view<float, 2>> views;
    std::vector<detail::placed_matrix> placed;
    bool shares = false;
    while (views.size() < (turn % 2 == 0 ? 3U : 14U)) {
      const auto next = random_view<float, 2>(turn % 2 == 0 ? 9 : 300, turn % 2 == 0 ? 200 : 3000);
      const bool is_output = views.size() % 3 == 1;
      if (is_output && detail::repeats_an_element(next)) continue;
      for (std::size_t i = 0; i < views.size(); ++i) {
        shares = shares || ((is_output || i % 3 == 1) && share_by_count(next, views[i]));
      }
      views.push_back(next);
      placed.push_back(detail::placed_matrix::of(next, is_output ? 'c' : 'a', 0));
    }
    if (shares) {
      REQUIRE_THROWS_AS(detail::check_disjoint("test", "item", placed), argument_error);
    } else {
      REQUIRE_NOTHROW(detail::check_disjoint("test", "item", placed));
    }
    refused += shares ? 1 : 0;
  }
  CHECK(refused > turns / 8);
  CHECK(refused < turns - turns / 8);
}

}  // namespace
}  // namespace league::test
