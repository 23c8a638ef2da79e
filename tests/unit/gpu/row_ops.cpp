// The row operations on tiles in registers, against loops on the host.
#include <league/gpu/launch.hpp>
#include <league/gpu/tile/row_ops.hpp>

#include "support/devices.hpp"
#include "support/line.hpp"

namespace league::test {
namespace {

namespace gpu = detail::gpu;

constexpr int team_size = 64;
constexpr int rows = 2;
constexpr int cols = 4;
constexpr int row_lanes = 4;

// Small whole numbers, so that all arithmetic is exact. Each lane's are distinct, and some lanes' are equal.
LEAGUE_BEGIN_INLINE
inline float element(int thread, int r, int c) { return static_cast<float>(1 + (thread / 2 * 5 + r * 3 + c * 4) % 11); }

struct adjacent_lanes {
  static constexpr int peer(int lane, int step) { return lane ^ step; }
};

enum result { highest, lowest, total, best_place, second_best, is_first, warp_winner, is_above, results };

// Each thread writes what it finds for its last row.
template <class T = float>
struct rows_kernel {
  using shared = gpu::no_shared;
  using tile = gpu::lane_sums<T, rows, cols>;
  static constexpr int threads = team_size;

  T* found;

  static tile tile_from(int thread, int first) {
    detail::local<tile> x{};
    LEAGUE_UNROLL
    for (int i = 0; i < rows * cols; ++i) x.v[i / cols][i % cols] = element(thread, i / cols, first + i % cols);
    return x;
  }

  void operator()(gpu::team t, shared& /*none*/) const {
    T* const mine = t.global(found) + t.thread() * results;
    const tile& x = tile_from(t.thread(), 0);
    const auto& least = gpu::row_min(x);
    mine[highest] = gpu::across_row<adjacent_lanes, row_lanes>(t, gpu::row_max(x), gpu::greatest_of{}).v[1][0];
    mine[lowest] = least.v[1][0];
    detail::local<tile> y = (x - least) * gpu::lane_sums<T, 1, cols>{{{1, 2, 3, 4}}} * T{2};
    y *= least;
    mine[total] = gpu::row_sum(least, y).v[1][0];

    detail::local<gpu::two_least<T, rows>> two = gpu::two_least<T, rows>::below(100);
    two.take(x, 0);
    two.take(tile_from(t.thread(), cols), cols);
    mine[best_place] = static_cast<T>(two.tile[1] + two.template column<cols>(1));
    mine[second_best] = static_cast<T>(static_cast<int>(two.second[1]));
    mine[is_first] = gpu::is_first_least<row_lanes>(t, +least.v[1][0]) ? 1 : 0;
    mine[warp_winner] = static_cast<T>(gpu::warp_arg_min(t, +least.v[1][0], t.lane()).index);
    mine[is_above] = (gpu::any_above(t, least, T{2}) ? 1 : 0) + (gpu::any_above(t, least, T{3}) ? 2 : 0);
  }
};
LEAGUE_END_INLINE

// The first i below n with the least value.
template <class Value>
int arg_min(int n, const Value& value) {
  int best = 0;
  for (int i = 1; i < n; ++i) best = value(i) < value(best) ? i : best;
  return best;
}

float lowest_of(int thread, int r = 1) {
  return element(thread, r, arg_min(cols, [&](int c) { return element(thread, r, c); }));
}

TEST_CASE("row operations broadcast, reduce and find the least as plain loops do", "[gpu]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  line<float> found(index_t{team_size} * results);
  gpu::launch(at, 1, rows_kernel<>{found.there().data()});
  const std::vector<float> got = found.result();
  for (int thread = 0; thread < team_size; ++thread) {
    CAPTURE(thread);
    const int group = thread / row_lanes * row_lanes;
    const int warp = thread / at.facts.lanes * at.facts.lanes;
    const auto own = [&](int c) { return element(thread, 1, c); };
    std::vector<float> want(results);
    for (int i = 0; i < row_lanes * cols; ++i)
      want[highest] = std::max(want[highest], element(group + i / cols, 1, i % cols));
    want[lowest] = want[total] = lowest_of(thread);
    for (int c = 0; c < cols; ++c) want[total] += (own(c) - want[lowest]) * (c + 1) * 2 * want[lowest];
    const int best = arg_min(2 * cols, own);
    want[best_place] = best;
    want[second_best] = own(arg_min(2 * cols, [&](int c) { return c == best ? 100 : own(c); }));
    want[is_first] = group + arg_min(row_lanes, [&](int l) { return lowest_of(group + l); }) == thread ? 1 : 0;
    want[warp_winner] = arg_min(at.facts.lanes, [&](int l) { return lowest_of(warp + l); });
    float most = 0;
    for (int i = 0; i < at.facts.lanes * rows; ++i) most = std::max(most, lowest_of(warp + i / rows, i % rows));
    want[is_above] = (most > 2 ? 1 : 0) + (most > 3 ? 2 : 0);
    REQUIRE(std::vector<float>(got.begin() + thread * results, got.begin() + (thread + 1) * results) == want);
  }
}

}  // namespace
}  // namespace league::test
