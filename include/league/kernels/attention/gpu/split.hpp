// A row's softmax in parts: its running state, and the kernel that joins the parts of keys that were split over teams.
#pragma once

#include <league/kernels/attention/gpu/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Of one row's keys so far: the weights are 2^((score - peak) slope), and `total` is their sum.
template <class Sum>
struct softmax_state {
  Sum peak;
  Sum total;
};

// Where a split of the keys leaves its rows: by split, batch item, key head and row.
template <class Sum>
struct split_rows {
  softmax_state<Sum>* states;
  Sum* sums;  // value_dim for each row
  int count;  // of splits
  int rows;   // in each

  index_t row_of(int split, int number) const { return index_t{split} * rows + number; }
};

// Scores stay as the product gives them, and the slope holds the scale. A scale that is not well above zero, and scores
// that are adjusted, are scaled first.
template <class Sum>
struct score_units {
  Sum factor;  // applied first
  Sum slope;
  bool scales_first;

  // Far apart, and far below any score that is seen.
  static constexpr Sum hidden() { return static_cast<Sum>(-2e37); }
  static constexpr Sum first_peak() { return static_cast<Sum>(-1e37); }

  template <class Math, class Team>
  void store_log_sum_exp(Team t, Sum* to, const softmax_state<Sum>& state, Sum scale) const {
    if (state.total == 0) return store_minus_infinity(to);
    *to = state.peak * (scales_first ? 1 : scale) + Math::log(t, state.total) + (state.total - state.total);  // or NaN
  }
};

// Joins the splits of a row, in order, a column to each thread.
template <class T>
struct join_splits_kernel {
  using sum = accumulator_t<T>;
  using shared = no_shared;
  static constexpr int threads = 64;

  head_rows<T> out;
  head_rows<sum> log_sum_exp;
  int cols;
  sum scale;
  head_blocks rows;  // of one row each
  score_units<sum> units;
  split_rows<sum> splits;

  void operator()(team t, shared& /*none*/) const {
    const auto number = static_cast<int>(t.index() / (most_head_dim / threads));
    const int col = static_cast<int>(t.index() % (most_head_dim / threads)) * threads + t.thread();
    if (col < cols) join(t, number, col);
  }

  template <class Team>
  void join(Team t, int number, int col) const {
    const softmax_state<sum>* const states = t.global(splits.states);
    local<softmax_state<sum>> all{units.first_peak(), 0};
    LEAGUE_UNROLL_BY(8)
    for (int i = 0; i < splits.count; ++i) all.peak = max(all.peak, states[splits.row_of(i, number)].peak);
    sum result = 0;
    LEAGUE_UNROLL_BY(8)
    for (int i = 0; i < splits.count; ++i) {
      const index_t slot = splits.row_of(i, number);
      const sum weight = gpu::power_of_two(t, (states[slot].peak - all.peak) * units.slope);
      all.total += weight * states[slot].total;
      result += weight * t.global(splits.sums)[slot * cols + col];
    }
    const int line = rows.blocks.quotient(number);
    const head_place& place{rows.key_heads.quotient(line), rows.key_heads.remainder(line),
                            rows.blocks.remainder(number), rows.count, rows.heads};
    t.global(place.in(out, 0))[col] = convert<T>(all.total == 0 ? 0 : result / all.total);
    if (col == 0 && log_sum_exp.data != nullptr)
      units.template store_log_sum_exp<rounded_math>(t, t.global(place.in(log_sum_exp, 0)), all, scale);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
