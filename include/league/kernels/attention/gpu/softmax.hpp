// What the forward kernels share: a team's queries and keys, the online softmax of their scores, and the result.
#pragma once

#include <league/kernels/attention/gpu/hidden.hpp>
#include <league/kernels/attention/gpu/split.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Tiling, class Named>
struct forward_rows {
  using math = typename Tiling::math;
  using engine = typename Tiling::engine;
  using T = typename engine::element;
  using sum = typename engine::sum;
  using scores = row_scores<engine, Tiling::step>;
  using sums = row_sums<engine, Tiling::dim>;
  using states = vec<softmax_state<sum>, engine::rows>;
  static constexpr bool adjusts = adjusts_scores<problem_of<Named>>;

  attention_problem<T, Named> p;
  head_blocks blocks;
  score_units<sum> units;
  divisor teams;  // of one split
  split_rows<sum> splits;

  template <class Team>
  head_place place_of(Team t) const {
    return blocks.locate<Tiling>(t, teams.remainder(Team::arch::pinned(static_cast<int>(t.index()))));
  }

  // This team's part: whole tiles, but for the last.
  template <class Team>
  col_range split_of(Team t, col_range all) const {
    constexpr int tile_rows = Tiling::tile::rows;
    const int split = teams.quotient(static_cast<int>(t.index()));
    const int each = ceil_div(max(all.end - all.first, 0), splits.count * tile_rows) * tile_rows;
    return {all.first + split * each, min(all.first + (split + 1) * each, all.end)};
  }

  states first_states() const {
    local<states> rows{};
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) rows.v[r].peak = units.first_peak();
    return rows;
  }

  // Scales, adjusts and hides the scores of the keys from `first`. Those before `least` are hidden too.
  template <class Team>
  void mask(Team t, scores& x, int first, int length, int least) const {
    const head_place& place = place_of(t);
    const band visible = p.shape.keys_seen(length);
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int row = engine::row(t.lane(), r);
      const int base = first + engine::score_col(t.lane(), 0);
      const int low = max(visible.first(place.position(row)), least) - base;
      const int end = visible.end(place.position(row)) - base;
      LEAGUE_UNROLL
      for (int c = 0; c < scores::cols; ++c) {
        const int col = engine::score_col(0, c);
        sum score = x.v[r][c] * units.factor;
        bool is_hidden = col < low || col >= end;
        if constexpr (adjusts) {
          score = p.adjust.value.apply(score, place.batch, place.head(row), place.position(row),
                                       min(base + col, length - 1));
          is_hidden |= score <= hiding_score<sum>();
        }
        x.v[r][c] = is_hidden ? units.hidden() : score;
      }
    }
  }

  // Turns scores into weights. The difference comes before the product, which is exact for the largest score however
  // large that is.
  template <class Team, class Sums>
  void softmax(Team t, scores& x, states& rows, Sums& out) const {
    local<vec<sum, engine::rows>> peaks{};
    bool outgrows = false;
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      peaks.v[r] = x.v[r][0];
      LEAGUE_UNROLL
      for (int c = 1; c < scores::cols; ++c) peaks.v[r] = larger{}(peaks.v[r], x.v[r][c]);
      outgrows |= (peaks.v[r] - rows.v[r].peak) * units.slope > attention_thresholds::lag;
    }
    if (t.ballot(outgrows) != 0) {
      LEAGUE_UNROLL
      for (int r = 0; r < engine::rows; ++r) {
        const sum peak = larger{}(rows.v[r].peak, across_row<engine, 4>(t, peaks.v[r], larger{}));
        const sum factor = gpu::power_of_two(t, (rows.v[r].peak - peak) * units.slope);
        rows.v[r] = {peak, rows.v[r].total * factor};
        LEAGUE_UNROLL
        for (int c = 0; c < Sums::cols; ++c) out.v[r][c] *= factor;
      }
    }
    LEAGUE_UNROLL
    for (int i = 0; i < engine::rows * scores::cols; ++i) {
      sum& score = x.v[i % engine::rows][i / engine::rows];
      score = gpu::power_of_two(t, (score - rows.v[i % engine::rows].peak) * units.slope);
      rows.v[i % engine::rows].total += score;
    }
  }

  struct larger {
    sum operator()(sum a, sum b) const {
      if constexpr (std::is_same_v<sum, float>) {
        return __builtin_fmaxf(a, b);
      } else {
        return __builtin_fmax(a, b);
      }
    }
  };

  template <class Team>
  void finish(Team t, const states& rows, const sums& out) const {
    const head_place& place = place_of(t);
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int row = engine::row(t.lane(), r);
      const softmax_state<sum>& state{rows.v[r].peak, across_row<engine, 4>(t, rows.v[r].total, plus{})};
      const int cols = place.has(row) ? p.shape.value_dim : 0;
      const bool leads = place.has(row) && leads_rows<engine>(t);
      if (splits.count > 1) {
        const int number = (place.batch * p.shape.key_heads + place.key_head) * place.count + place.first + row;
        const index_t slot = splits.row_of(teams.quotient(static_cast<int>(t.index())), number);
        store_row<engine>(t, splits.sums + slot * p.shape.value_dim, cols, out, r, 1);
        if (leads) t.global(splits.states)[slot] = state;
        continue;
      }
      store_row<engine>(t, place.in(p.out, row), cols, out, r, state.total == 0 ? 0 : math::reciprocal(t, state.total));
      if (leads && p.log_sum_exp.data != nullptr)
        units.template store_log_sum_exp<math>(t, t.global(place.in(p.log_sum_exp, row)), state, p.scale);
    }
  }
};

LEAGUE_END_INLINE

// The most keys that so many consecutive rows see.
inline int keys_in_reach(const attention_shape& shape, int rows) {
  return min(shape.keys, shape.left + shape.right + rows);
}

// The teams of a forward pass, and the scratch of its splits.
template <class Tiling>
class forward_plan {
  using T = typename Tiling::engine::element;
  using sum = accumulator_t<T>;

 public:
  template <class Unit, class Adjust>
  forward_plan(const site<Unit>& at, const attention_problem<T, Adjust>& p, int teams_per_processor)
      : blocks_(gpu::blocks_of<Tiling>(at, p.shape, p.shape.group, p.shape.queries, true)),
        teams_(gpu::count_teams(at, p.shape, blocks_, 1)),
        units_(units_of(p.scale, adjusts_scores<Adjust>)),
        count_(count_splits(at.facts.processors * teams_per_processor / teams_,
                            keys_in_reach(p.shape, Tiling::rows_of(at.facts.lanes)))),
        rows_(count_ > 1 ? p.shape.batches * p.shape.key_heads * blocks_.count : 0),
        states_(at, index_t{count_} * rows_),
        sums_(at, index_t{count_} * rows_ * p.shape.value_dim) {}

  index_t tasks() const { return index_t{teams_} * count_; }

  template <class Adjust, class Named>
  forward_rows<Tiling, Named> rows(const attention_problem<T, Adjust>& p, const Named& adjust) const {
    return {
        {p.shape, p.scale, p.q, p.k, p.v, p.out, p.log_sum_exp, adjust}, blocks_, units_, divisor(teams_), splits()};
  }

  // After the tasks have run.
  template <class Unit, class Adjust>
  void join(const site<Unit>& at, const attention_problem<T, Adjust>& p) const {
    if (count_ == 1) return;
    const head_blocks single{divisor(blocks_.count), blocks_.key_heads, blocks_.heads, blocks_.count, false};
    gpu::launch(at, index_t{rows_} * (most_head_dim / join_splits_kernel<T>::threads),
                join_splits_kernel<T>{p.out, p.log_sum_exp, p.shape.value_dim, p.scale, single, units_, splits()});
  }

 private:
  static score_units<sum> units_of(sum scale, bool adjusts) {
    const bool scales_first = adjusts || !(scale > 1e-6);
    return {scales_first ? scale : 1, static_cast<sum>((scales_first ? 1 : scale) * log2_e()), scales_first};
  }

  static int count_splits(int wanted, int keys) {
    return max(1, min(min(wanted, keys / attention_thresholds::least_split_keys), attention_thresholds::most_splits));
  }

  split_rows<sum> splits() const { return {states_.data(), sums_.data(), count_, rows_}; }

  head_blocks blocks_;
  int teams_;
  score_units<sum> units_;
  int count_;
  int rows_;
  scratch<softmax_state<sum>> states_;
  scratch<sum> sums_;
};

}  // namespace league::detail::gpu
