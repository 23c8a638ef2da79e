// What the forward kernels share: a team's queries and keys, the online softmax of their scores, and the result.
#pragma once

#include <league/gpu/split_tree.hpp>
#include <league/kernels/attention/gpu/hidden.hpp>
#include <league/kernels/attention/gpu/pages.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Of each row's keys so far: the weights are 2^((score - maximum) slope), and `total` is the sum of this lane's.
template <class Sum, int Rows>
struct softmax_state {
  row_values<Sum, Rows> maximum;
  row_values<Sum, Rows> total;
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
  static constexpr Sum initial_max() { return static_cast<Sum>(-1e37); }
};

template <class Tiling, class Named, class Layout>
struct forward_rows {
  using math = typename Tiling::math;
  using engine = typename Tiling::engine;
  using T = typename engine::element;
  using sum = typename engine::sum;
  using scores = row_scores<engine, Tiling::step>;
  using sums = row_sums<engine, Tiling::dim>;
  using per_row = row_values<sum, engine::rows>;
  using states = softmax_state<sum, engine::rows>;
  using found = typename forward_blocks<T, Layout>::found;
  static constexpr int width = per_chunk<sum>;
  static constexpr int part_cols = sums::cols + width;  // a row's sums, and then its state
  static constexpr int part_size = Tiling::threads * engine::rows * part_cols;
  static constexpr bool adjusts = adjusts_scores<problem_of<Named>>;

  attention_problem<T, Named> p;
  forward_blocks<T, Layout> blocks;
  score_units<sum> units;
  divisor teams;  // of one split
  int splits;     // of the keys
  sum* parts;
  std::uint64_t* counters;

  // Every warp checks them all, so that no team writes if one is bad.
  template <class Team>
  bool has_bad_length(Team t) const {
    if (p.has_bad_length == nullptr) return false;
    bool is_bad = false;
    for (int batch = t.lane(); batch < p.shape.batches; batch += Team::lanes)
      is_bad |= static_cast<unsigned>(t.global(p.shape.key_lengths)[batch]) > static_cast<unsigned>(p.shape.keys);
    if (is_bad) *t.global(p.has_bad_length) = 1;
    return t.ballot(is_bad) != 0;
  }

  // Unless the layout is padded. Returns whether this team has rows.
  template <class Team>
  bool find_item(Team t, found& to) const {
    const int number = teams.remainder(Team::arch::pinned(static_cast<int>(t.index())));
    if constexpr (has_pages<Layout>) {
      return blocks.template find_pages<Tiling>(t, p, number, to);
    } else {
      return blocks.template find<Tiling>(t, p.shape, number, to);
    }
  }

  template <class Team>
  head_place place_of(Team t) const {
    return blocks.template locate<Tiling>(t, teams.remainder(Team::arch::pinned(static_cast<int>(t.index()))));
  }

  template <class Team>
  band keys_seen(Team t, int length) const {
    return gpu::item_shape(t, p.shape).keys_seen(length);
  }

  template <class Team>
  decltype(auto) values_of([[maybe_unused]] Team t, [[maybe_unused]] const head_place& place) const {
    if constexpr (has_pages<Layout>) {
      return t.found().operands[1];
    } else {
      return row_source<T>{p.v.at(place.streamed_start, place.key_head, 0), p.v.row_stride, p.shape.value_dim};
    }
  }

  // This team's part: whole tiles, but for the last.
  template <class Team>
  col_range split_of(Team t, col_range all) const {
    constexpr int tile_rows = Tiling::tile::rows;
    const int split = teams.quotient(static_cast<int>(t.index()));
    const int each = ceil_div(max(all.end - all.first, 0), splits * tile_rows) * tile_rows;
    return {all.first + split * each, min(all.first + (split + 1) * each, all.end)};
  }

  states first_states() const {
    local<states> rows{};
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) rows.maximum.v[r][0] = units.initial_max();
    return rows;
  }

  // Scales, adjusts and hides the scores of the keys from `first`. Those before `least` are hidden too.
  template <class Team>
  void mask(Team t, scores& x, int first, int length, int least) const {
    const head_place& place = place_of(t);
    const band visible = keys_seen(t, length);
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
    const per_row& highest = row_max(x);
    if (any_above(t, (highest - rows.maximum) * units.slope, sum{attention_thresholds::lag})) {
      const per_row& maximum = row_max(rows.maximum, across_row<engine, 4>(t, highest, greatest_of{}));
      const per_row& shrink = gpu::power_of_two(t, (rows.maximum - maximum) * units.slope);
      rows = {maximum, rows.total * shrink};
      out *= shrink;
    }
    x = gpu::power_of_two(t, (x - rows.maximum) * units.slope);
    rows.total = row_sum(rows.total, x);
  }

  template <class Team>
  void finish(Team t, states& rows, sums& out, int& is_last) const {
    const head_place& place = place_of(t);
    const auto task = static_cast<int>(t.index());
    for (local<split_node> node{teams.remainder(task), splits, teams.quotient(task)}; !node.is_root();) {
      store_part(t, place, node.part(), rows, out);
      if (!node.climb(t, counters, is_last)) return;
      rows = first_states();
      out = {};
      LEAGUE_NO_UNROLL
      for (int child = 0; child < node.children(); ++child) merge_part(t, place, node.part_of(child), rows, out);
    }
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int row = engine::row(t.lane(), r);
      const sum total = across_row<engine, 4>(t, rows.total.v[r][0], plus{});
      store_row<engine>(t, place.in(p.out, row), place.has(row) ? p.shape.value_dim : 0, out, r,
                        total == 0 ? 0 : math::reciprocal(t, total));
      if (place.has(row) && leads_rows<engine>(t) && p.log_sum_exp.data != nullptr)
        store_log_sum_exp(t, t.global(place.in(p.log_sum_exp, row)), rows.maximum.v[r][0], total);
    }
  }

  template <class Team>
  void store_log_sum_exp(Team t, sum* to, sum maximum, sum total) const {
    if (total == 0) return store_minus_infinity(to);
    *to = maximum * (units.scales_first ? 1 : p.scale) + math::log(t, total) + (total - total);  // or NaN
  }

  // A part holds each thread's registers as they lie, with the threads side by side.
  template <class Team>
  sum* in_part(Team t, int part, int r, int c) const {
    return t.global(parts) + (index_t{part} * part_size + t.thread() * width) + (r * part_cols + c) * Tiling::threads;
  }

  // Only the rows that exist, which in decoding are few.
  template <class Team>
  void store_part(Team t, const head_place& place, int part, const states& rows, const sums& out) const {
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      if (!place.has(engine::row(t.lane(), r))) continue;
      store(in_part(t, part, r, sums::cols), vec<sum, 2>{{rows.maximum.v[r][0], rows.total.v[r][0]}});
      LEAGUE_UNROLL
      for (int c = 0; c < sums::cols; c += width) {
        local<vec<sum, width>> chunk{};
        LEAGUE_UNROLL
        for (int e = 0; e < width; ++e) chunk.v[e] = out.v[r][c + e];
        store(in_part(t, part, r, c), chunk);
      }
    }
  }

  // A step of the online softmax, with a part in place of a tile of keys.
  template <class Team>
  void merge_part(Team t, const head_place& place, int part, states& rows, sums& out) const {
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      if (!place.has(engine::row(t.lane(), r))) continue;
      const auto& state = load<2>(in_part(t, part, r, sums::cols));
      const sum maximum = greatest(rows.maximum.v[r][0], state.v[0]);
      const sum factor = gpu::power_of_two(t, (rows.maximum.v[r][0] - maximum) * units.slope);
      const sum weight = gpu::power_of_two(t, (state.v[0] - maximum) * units.slope);
      rows.maximum.v[r][0] = maximum;
      rows.total.v[r][0] = rows.total.v[r][0] * factor + state.v[1] * weight;
      LEAGUE_UNROLL
      for (int c = 0; c < sums::cols; c += width) {
        const auto& chunk = load<width>(in_part(t, part, r, c));
        LEAGUE_UNROLL
        for (int e = 0; e < width; ++e) out.v[r][c + e] = out.v[r][c + e] * factor + chunk.v[e] * weight;
      }
    }
  }
};

LEAGUE_END_INLINE

// The most keys that so many consecutive rows see.
inline int most_keys_seen(const attention_shape& shape, int rows) {
  return min(shape.keys, shape.left + shape.right + rows);
}

// Kernel is the forward_rows of `adjust`, and then `more`.
template <class Kernel, class Tiling, class Unit, class T, class Adjust, class Layout, class Named, class... More>
void launch_forward(const site<Unit>& at, const attention_problem<T, Adjust>& p, const Layout& layout,
                    const Named& adjust, int teams_per_processor, int shared_bytes, const More&... more) {
  using sum = accumulator_t<T>;
  const auto blocks = gpu::forward_blocks_of<Tiling, T>(at, p.shape, layout);
  const int teams = gpu::count_teams(at, p.shape, blocks, 1);
  const bool scales_first = adjusts_scores<Adjust> || !(p.scale > 1e-6);
  const score_units<sum> units{scales_first ? p.scale : 1, static_cast<sum>((scales_first ? 1 : p.scale) * log2_e()),
                               scales_first};
  const int wanted = min(at.facts.processors * teams_per_processor / teams, attention_thresholds::most_splits);
  const int keys = most_keys_seen(p.shape, Tiling::rows_of(at.facts.lanes));
  const int splits = max(1, min(wanted, keys / attention_thresholds::least_split_keys));
  const index_t part_count = splits > 1 ? splits * teams : 0;
  const scratch<sum> parts(at, part_count * Kernel::part_size);
  const zeroed_words counters(at, part_count);
  const attention_problem<T, Named> named{p.shape, p.scale,         p.q, p.k, p.v, p.out, p.log_sum_exp,
                                          adjust,  p.has_bad_length};
  gpu::launch(at, index_t{teams} * splits,
              Kernel{{named, blocks, units, divisor(teams), splits, parts.data(), counters.data()}, more...},
              shared_bytes);
}

}  // namespace league::detail::gpu
