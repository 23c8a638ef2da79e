// Direct distances on a GPU: each thread streams one point past a few that its team holds in shared memory.
#pragma once

#include <league/gpu/tile/row_ops.hpp>
#include <league/kernels/knn/gpu/tuning.hpp>
#include <league/kernels/knn/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Coordinates first to first + Count - 1 with no scale, and zeros from `cols` on. `first` is a multiple of Count.
template <int Count, class Team, class T>
vec<T, Count> load_run(Team /*t*/, point<T> x, index_t first, index_t cols) {
  constexpr int width = min(Count, per_chunk<T>);
  local<vec<T, Count>> run{};
  if constexpr ((Count & (Count - 1)) == 0) {
    if (x.stride == 1 && first + Count <= cols && rows_aligned(x.data, 0, width * bytes_of<T>)) {
      local<vec<vec<T, width>, Count / width>> chunks{};
      LEAGUE_UNROLL
      for (int i = 0; i < Count / width; ++i) chunks.v[i] = load<width>(x.data + first + i * width);
      return bit_cast<vec<T, Count>>(chunks);
    }
  }
  // Pinned, or LLVM shares the first load with the path above, whose chunk then takes three or four.
  using word = unsigned_of<sizeof(T)>;
  local<vec<unsigned_of<max<std::size_t>(sizeof(T), 4)>, Count>> words{};
  LEAGUE_UNROLL
  for (int i = 0; i < Count; ++i) words.v[i] = bit_cast<word>(x.data[min(first + i, cols - 1) * x.stride]);
  LEAGUE_UNROLL
  for (int i = 0; i < Count; ++i) {
    const auto value = static_cast<word>(Team::arch::pinned(+words.v[i]));
    run.v[i] = bit_cast<T>(first + i < cols ? value : word{0});
  }
  return run;
}

// The product is rounded by itself, so that equal points are at no distance whatever the compiler fuses.
template <int Count, class Team, class T>
vec<accumulator_t<T>, Count> scaled(Team /*t*/, point<T> x, const vec<T, Count>& run) {
  local<vec<accumulator_t<T>, Count>> values{};
  LEAGUE_UNROLL
  for (int i = 0; i < Count; ++i) values.v[i] = Team::arch::pinned(x.scale * convert<accumulator_t<T>>(run.v[i]));
  return values;
}

template <bool IsProduct, class Sum>
Sum add_term(Sum total, Sum x, Sum y) {
  return IsProduct ? multiply_add(x, y, total) : multiply_add(x - y, x - y, total);
}

// Whole sectors of float, at each step of a thread along its point.
inline constexpr int direct_run = 8;

// By one thread alone.
template <bool IsProduct, class Team, class T, class U>
accumulator_t<T> measure_pair(Team t, index_t cols, point<T> x, point<U> y) {
  accumulator_t<T> total = 0;
  LEAGUE_NO_UNROLL
  for (index_t first = 0; first < cols; first += direct_run) {
    local<vec<T, direct_run>> x_run = load_run<direct_run>(t, x, first, cols);
    local<vec<U, direct_run>> y_run = load_run<direct_run>(t, y, first, cols);
    local<vec<accumulator_t<T>, direct_run>> xs = scaled(t, x, x_run);
    local<vec<accumulator_t<T>, direct_run>> ys = scaled(t, y, y_run);
    LEAGUE_UNROLL
    for (int i = 0; i < direct_run; ++i) total = add_term<IsProduct>(total, xs.v[i], ys.v[i]);
  }
  return total;
}

// Rows list[0] to list[count - 1] of an item, or with no list its first rows.
struct few_rows {
  index_t item;
  const std::uint32_t* list;
  int count;
};

template <class Sum>
class direct_tile {
 public:
  static constexpr int threads = 256;
  static constexpr int few = nearest_thresholds::few_points;
  using distances = vec<Sum, few>;

  // From this thread's x to each of the few; past their count the results mean nothing. The whole team calls it.
  template <bool IsProduct = false, class Team, class T, class U>
  distances measure(Team t, point<T> x, const point_set<U>& set, few_rows rows) {
    local<distances> totals{};
    LEAGUE_NO_UNROLL
    for (index_t top = 0; top < set.cols; top += depth) {
      const auto here = static_cast<int>(min<index_t>(set.cols - top, depth));
      t.barrier();
      stage(t, set, rows, top, here);
      t.barrier();
      LEAGUE_NO_UNROLL
      for (int first = 0; first < here; first += direct_run) {
        local<vec<Sum, direct_run>> xs = scaled(t, x, load_run<direct_run>(t, x, top + first, set.cols));
        LEAGUE_UNROLL
        for (int j = 0; j < few; j += width) {
          if (j >= rows.count) continue;
          LEAGUE_UNROLL
          for (int i = 0; i < direct_run; ++i) {
            local<vec<Sum, width>> ys = load<width>(&coordinates_[first + i][j]);
            LEAGUE_UNROLL
            for (int e = 0; e < width; ++e) totals.v[j + e] = add_term<IsProduct>(totals.v[j + e], xs.v[i], ys.v[e]);
          }
        }
      }
    }
    return totals;
  }

 private:
  static constexpr int depth = 128;
  static constexpr int width = per_chunk<Sum>;

  template <class Team, class U>
  void stage(Team t, const point_set<U>& set, few_rows rows, index_t top, int here) {
    const int j = t.thread() % few;
    const int taken = min(j, rows.count - 1);
    const point<U> y = point_of(t, set, rows.item, rows.list != nullptr ? index_t{t.global(rows.list)[taken]} : taken);
    for (int c = t.thread() / few; c < round_up(here, direct_run); c += threads / few) {
      coordinates_[c][j] = c < here ? y(top + c) : 0;
    }
  }

  alignas(chunk_bytes) Sum coordinates_[depth][few];
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
