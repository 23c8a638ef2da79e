// gemv on a GPU. A team is a rectangle of rows by column lanes, laid so that neighbouring threads follow the matrix's
// fastest dimension. Rows are numbered through the whole batch, so small matrices share a team. Few, long rows are
// split between teams, and the last of those adds the parts in a fixed order.
#pragma once

#include <league/gpu/last_team.hpp>
#include <league/gpu/launch.hpp>
#include <league/gpu/pointer_check.hpp>
#include <league/kernels/blas/gpu/tuning.hpp>
#include <league/kernels/blas/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// What an element that was loaded from a vector or matrix stands for.
template <class Operand, class T>
accumulator_t<T> value_in(const Operand& operand, T stored) {
  return conjugate_if(operand.conjugate, convert<accumulator_t<T>>(stored));
}

template <class T, class Y>
struct gemv_kernel {
  using sum = accumulator_t<T>;
  static constexpr int threads = blas_tuning::threads;
  static constexpr int thread_bits = ceil_log2(threads);
  static constexpr int in_flight = loads_in_flight<T>;

  struct shared {
    sum of[threads];
    int is_last;
  };

  gemv_problem<T, Y> p;
  index_t row_tiles;
  index_t split_length;
  sum* partials;            // (split, row)
  std::uint64_t* counters;  // for each tile of rows
  int* bad_pointer;
  int splits;
  int lane_bits;  // 2^lane_bits threads share a row
  bool row_major;

  void operator()(team t, shared& s) const {
    const int row_bits = thread_bits - lane_bits;
    const int lane = row_major ? t.thread() & ((1 << lane_bits) - 1) : t.thread() >> row_bits;
    const int place = row_major ? t.thread() >> lane_bits : t.thread() & ((1 << row_bits) - 1);
    const index_t split = t.index() / row_tiles;
    const index_t tile = t.index() - split * row_tiles;
    const index_t row = (tile << row_bits) + place;
    const bool live = row < p.count * p.m;

    const index_t item = p.count == 1 || !live ? 0 : row / p.m;
    const T* const a = p.a.start(item, t);
    const T* const x = p.x.start(item, t);
    const bool has_terms = live && can_follow(a, x) && !is_zero(p.alpha.of(t, item));
    local<sum> total = add_lanes(t, s, lane, has_terms ? partial_row(t, a, x, row - item * p.m, split, lane) : sum{});
    if (splits > 1) {
      sum* const parts = t.global(partials) + row;
      if (live && lane == 0) parts[split * p.count * p.m] = total;
      if (!gpu::is_last_team(t, counters + tile, splits, s.is_last)) return;
      total = {};
      LEAGUE_UNROLL_BY(8)
      for (int i = live ? lane : splits; i < splits; i += 1 << lane_bits) total = total + parts[i * p.count * p.m];
      total = add_lanes(t, s, lane, total);
    }
    if (!live || lane != 0) return;
    store(t.afresh(), row, total);
  }

  bool can_follow(const T* a, const T* x) const {
    return bad_pointer == nullptr || p.n == 0 || (is_usable(a) && is_usable(x));
  }

  // It finds the item again: holding it through the loop would cost registers.
  template <class Team>
  void store(Team t, index_t held_row, sum total) const {
    const index_t row = Team::arch::pinned(held_row);
    const index_t item = p.count == 1 ? 0 : row / p.m;
    Y* const y = p.y.start(item, t);
    if (bad_pointer == nullptr || (is_usable(y) && can_follow(p.a.start(item, t), p.x.start(item, t)))) {
      Y* const out = t.global(y) + (row - item * p.m) * p.y.stride;
      *out = convert<Y>(scale_and_add(p.alpha.of(t, item), total, p.beta.of(t, item), out));
    } else {
      *t.global(bad_pointer) = 1;
    }
  }

  // A row's first lane gets the sum of all.
  sum add_lanes(team t, shared& s, int lane, sum mine) const {
    const int row_bits = thread_bits - lane_bits;
    local<sum> total = sum(mine);
    for (int bit = lane_bits - 1; bit >= 0; --bit) {
      const int apart = 1 << (row_major ? bit : bit + row_bits);
      if (apart < fewest_lanes) {
        total = total + t.shuffle(total, t.lane() ^ apart);
      } else {
        if (lane >> bit == 1) s.of[t.thread()] = total;
        t.barrier();
        if (lane >> bit == 0) total = total + s.of[t.thread() + apart];
      }
    }
    return total;
  }

  sum partial_row(team t, const T* matrix, const T* vector, index_t row, index_t split, int lane) const {
    const index_t col = split * split_length + lane;
    index_t terms = (min(p.n, (split + 1) * split_length) - col + (1 << lane_bits) - 1) >> lane_bits;
    if (terms <= 0) return {};
    const T* a = t.global(matrix) + row * p.a.row_stride + col * p.a.col_stride;
    const T* x = t.global(vector) + col * p.x.stride;
    const index_t a_step = p.a.col_stride << lane_bits;
    const index_t x_step = p.x.stride << lane_bits;
    local<sum> total{};
    for (; terms >= in_flight; terms -= in_flight) {
      local<vec<vec<T, 2>, in_flight>> in{};
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i, a += a_step, x += x_step) in.v[i] = {{*a, *x}};
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i)
        total = multiply_add(value_in(p.a, in.v[i].v[0]), value_in(p.x, in.v[i].v[1]), total);
    }
    LEAGUE_UNROLL_BY(2)
    for (; terms > 0; --terms, a += a_step, x += x_step)
      total = multiply_add(value_in(p.a, *a), value_in(p.x, *x), total);
    return total;
  }
};

template <class Unit, class T, class Y>
void gemv(const site<Unit>& at, const gemv_problem<T, Y>& p, int* bad_pointer) {
  using kernel = gemv_kernel<T, Y>;
  const index_t rows = p.count * p.m;
  const index_t wanted_teams = index_t{at.facts.processors} * blas_tuning::teams_per_processor;
  const bool row_major = p.a.col_stride <= p.a.row_stride;
  // More threads for a row while each has enough terms, and past a warp only if the device needs them.
  const int wanted_bits = max(log2_of<fewest_lanes>, ceil_log2(ceil_div(wanted_teams * kernel::threads, rows)));
  const int worthwhile = min(wanted_bits, ceil_log2(ceil_div<index_t>(p.n, blas_tuning::least_terms)));
  const int lane_bits =
      row_major
          ? min(kernel::thread_bits, max(worthwhile, ceil_log2(min<index_t>(p.n, blas_tuning::least_row_threads))))
          : min(worthwhile, kernel::thread_bits - ceil_log2(min<index_t>(p.m, blas_tuning::least_column_threads)));
  const index_t row_tiles = ceil_div(rows, index_t{kernel::threads} >> lane_bits);

  const index_t grain = index_t{blas_tuning::least_terms} << lane_bits;
  const index_t wanted_splits = min<index_t>(max<index_t>(1, wanted_teams / row_tiles), blas_tuning::most_splits);
  const index_t split_length = round_up(max<index_t>(1, ceil_div(p.n, wanted_splits)), grain);
  const index_t splits = max<index_t>(1, ceil_div(p.n, split_length));
  const scratch<accumulator_t<T>> partials(at, splits > 1 ? splits * rows : 0);
  const zeroed_words counters(at, splits > 1 ? row_tiles : 0);
  launch(at, row_tiles * splits,
         kernel{p, row_tiles, split_length, partials.data(), counters.data(), bad_pointer, static_cast<int>(splits),
                lane_bits, row_major});
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
