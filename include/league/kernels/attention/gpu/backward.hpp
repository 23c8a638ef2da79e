// Attention's gradients, from scores that are computed again. One kernel holds queries and sums dq; the same, with the
// roles exchanged, holds keys and sums dk and dv. That is seven products where atomic sums of dq would need five, and
// in return every sum has one owner and a fixed order. hopper_backward.hpp makes five.
#pragma once

#include <league/kernels/attention/gpu/hidden.hpp>
#include <league/kernels/attention/gpu/items.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// What a query's weights and their gradients need. The queries' pass writes it for the keys'.
template <class Sum>
struct alignas(2 * sizeof(Sum)) query_totals {
  Sum log_sum_exp;
  Sum delta;  // the dot product of out and d_out, FlashAttention's D
};

// The held pair is q and d_out and the streamed one k and v, or the reverse. `gradients` is dq and, as an input, out;
// or it is dk and dv.
template <class T, class Named>
struct gradient_problem {
  attention_shape shape;
  accumulator_t<T> scale;
  head_rows<const T> held[2];
  head_rows<const T> streamed[2];
  head_rows<T> gradients[2];
  head_rows<const accumulator_t<T>> log_sum_exp;
  query_totals<accumulator_t<T>>* totals;  // by batch item, head and query
  Named adjust;
};

template <class Tiling, bool HoldsKeys, class Named, class Layout>
struct gradient_kernel {
  using engine = typename Tiling::engine;
  using T = typename engine::element;
  using sum = typename engine::sum;
  using tile = typename Tiling::tile;
  using operand = row_operand<engine, Tiling::dim>;
  using scores = row_scores<engine, Tiling::step>;
  using sums = row_sums<engine, Tiling::part>;
  using totals = vec<query_totals<sum>, HoldsKeys ? scores::cols : engine::rows>;
  using found = typename blocks_for<Layout, HoldsKeys>::found;
  using shared = attention_memory<Tiling, sums, item_memory<Tiling, found>>;
  static constexpr int threads = Tiling::threads;
  static constexpr unsigned runs_on = Tiling::runs_on;
  static constexpr int parts = Tiling::dim / Tiling::part;
  static constexpr bool adjusts = adjusts_scores<problem_of<Named>>;

  gradient_problem<T, Named> p;
  blocks_for<Layout, HoldsKeys> blocks;

  void operator()(team t, shared& s) const {
    if constexpr (is_padded<Layout>) {
      differentiate(t, s);
    } else if (blocks.template find<Tiling>(t, p.shape, static_cast<int>(t.index() / parts), s)) {
      differentiate(item_team<team_item>(t, &s), s);
    }
  }

  template <class Team>
  head_place place_of(Team t) const {
    return blocks.template locate<Tiling>(t, Team::arch::pinned(static_cast<int>(t.index() / parts)));
  }

  // Keys past the sequence's length are not read.
  template <class Team>
  head_place readable_place(Team t, int length) const {
    local<head_place> place = place_of(t);
    if (HoldsKeys) place.count = length;
    return place;
  }

  template <class Team>
  band band_of(Team t, int length) const {
    const attention_shape& shape = gpu::item_shape(t, p.shape);
    return HoldsKeys ? shape.queries_seeing(length) : shape.keys_seen(length);
  }

  template <class Team>
  void differentiate(Team t, shared& s) const {
    const int length = key_length(t, p.shape, place_of(t).batch);
    local<sums> first_gradient{};
    local<sums> second_gradient{};
    if (!HoldsKeys || place_of(t).first - t.warp() * engine::rows_of(Team::lanes) < length)
      sum_gradients(t, s, length, first_gradient, second_gradient);
    finish(t.afresh(), gpu::length_again(t, length), first_gradient, second_gradient);
  }

  template <class Team>
  void sum_gradients(Team t, shared& s, int length, sums& first_gradient, sums& second_gradient) const {
    const head_place& place = readable_place(t, length);
    const seen_cols& computed = seen_cols::of<Tiling>(t, place, band_of(t, length));
    const seen_cols& seen = gpu::keep_seen_cols<Tiling, found>(t, s, computed);
    const col_range& cols = seen.by_team;
    const int first_head = HoldsKeys ? place.key_head * p.shape.group : place.key_head;
    const int end_head = cols.first < cols.end ? first_head + (HoldsKeys ? p.shape.group : 1) : first_head;
    const int part = static_cast<int>(t.index() % parts) * Tiling::part;

    local<row_ring<Team, tile, threads>> ring{s.stages};
    if constexpr (HoldsKeys && adjusts) s.notes.clear(t);
    if (first_head < end_head) request(t, ring, place.streamed_start, first_head, cols.first, cols.end);
    const operand& dx = load_rows<engine, Tiling::dim>(t, p.held[1], place, p.shape.value_dim);
    local<totals> known{};
    if constexpr (!HoldsKeys) known = find_totals(t, place, dx);
    // After the totals, which need registers for the rows of `out`.
    const operand& x = load_rows<engine, Tiling::dim>(t, p.held[0], place, p.shape.dim);
    bool has_cleared = false;

    LEAGUE_NO_UNROLL
    for (int head = first_head, first = cols.first; head < end_head;) {
      const bool wraps = first + tile::rows >= cols.end;
      const int next_head = wraps ? head + 1 : head;
      const int next = wraps ? cols.first : first + tile::rows;
      // Found again where there are no registers to keep it in.
      const seen_cols& now = Tiling::warps_skip || stores_seen_cols<Tiling, found>
                                 ? seen
                                 : seen_cols::of<Tiling>(t, readable_place(t, length), band_of(t, length));
      const bool may_hide = adjusts || now.is_team_edge(first, min(first + tile::rows, cols.end));
      const auto& arrived = ring.template arrive<0, HoldsKeys ? 1 : 0>(t.afresh(), may_hide);
      tile* const pair = arrived.pair;
      if (next_head < end_head)
        request(t.afresh(), ring, is_padded<Layout> ? place.batch : place_of(t).streamed_start, next_head, next,
                cols.end);
      has_cleared |= arrived.has_non_finite;
      LEAGUE_NO_UNROLL
      for (int at = 0; at < tile::rows; at += Tiling::step) {
        if (Tiling::warps_skip && !arrived.has_non_finite && seen.skips(first + at, Tiling::step)) continue;
        if constexpr (HoldsKeys) known = read_totals(t.afresh(), place.batch, head, first + at);
        local<scores> weights = engine::template dots<Tiling::step>(t, x, pair[0].from(at, 0));
        local<scores> d_scores = engine::template dots<Tiling::step>(t, dx, pair[1].from(at, 0));
        if (adjusts || seen.is_edge(first + at, Tiling::step)) {
          weigh_edge(t.afresh(), weights, d_scores, known, head, first + at, gpu::length_again(t, length));
        } else {
          weigh(t, weights, d_scores, known);
        }
        if (__builtin_expect(arrived.has_non_finite, false)) {
          if constexpr (HoldsKeys && adjusts)
            note_by_scores<Tiling>(t.afresh(), weights, hidden_weight(), pair[1], at, part, s.notes);
          clear_non_finite<Tiling>(t.afresh(), pair, pair + (HoldsKeys ? 1 : 0), at);
        }
        engine::add_weighted(t, d_scores, pair[0].from(at, part), first_gradient);
        // Pinned, or the FMA engine would keep both tiles' rows in registers since their first use.
        [[maybe_unused]] const int again = Tiling::uses_fma ? Team::arch::pinned(at) : at;
        if constexpr (HoldsKeys) engine::add_weighted(t, weights, pair[1].from(again, part), second_gradient);
      }
      head = next_head;
      first = next;
    }
    if (HoldsKeys && has_cleared) add_cleared(t.afresh(), s, gpu::length_again(t, length), second_gradient);
  }

  // Of d_out, to dv. What is not finite in q or k has reached the others through the d_scores of those that see it.
  template <class Team>
  void add_cleared(Team t, shared& s, int length, sums& dv) const {
    if constexpr (!adjusts) {
      const head_place& place = readable_place(t, length);
      const seen_cols& seen = seen_cols::of<Tiling>(t, place, band_of(t, length));
      const int part = static_cast<int>(t.index() % parts) * Tiling::part;
      s.notes.clear(t);
      LEAGUE_NO_UNROLL
      for (int head = place.key_head * p.shape.group; head < (place.key_head + 1) * p.shape.group; ++head) {
        note_edges<Tiling>(t, place, band_of(t, length), seen.by_team, seen.by_whole_team,
                           row_source<T>{p.streamed[1].at(place.streamed_start, head, 0) + part,
                                         p.streamed[1].row_stride, p.shape.value_dim - part},
                           s.notes);
      }
    }
    s.notes.add_to(t, dv);
  }

  template <class Team, class Ring>
  void request(Team t, Ring& ring, int start, int head, int first, int end) const {
    ring.request(t, {p.streamed[0].at(start, head, first), p.streamed[0].row_stride, p.shape.dim},
                 {p.streamed[1].at(start, head, first), p.streamed[1].row_stride, p.shape.value_dim}, end - first);
  }

  template <class Team>
  query_totals<sum>* totals_of([[maybe_unused]] Team t, [[maybe_unused]] int batch, int head) const {
    const int heads = p.shape.key_heads * p.shape.group;
    if constexpr (is_padded<Layout>) {
      return p.totals + (index_t{batch} * heads + head) * p.shape.queries;
    } else {
      return p.totals + blocks.queries_before(t.found().item) * heads + index_t{head} * t.found().item.queries;
    }
  }

  template <class Team>
  totals find_totals(Team t, const head_place& place, const operand& d_out) const {
    const head_rows<T>& rows = p.gradients[1];
    const operand& out = load_rows<engine, Tiling::dim>(
        t, {rows.data, rows.batch_stride, rows.head_stride, rows.row_stride}, place, p.shape.value_dim);
    local<totals> known{};
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int row = engine::row(t.lane(), r);
      sum delta = 0;
      LEAGUE_UNROLL
      for (int i = 0; i < operand::pieces * engine::run; ++i) {
        delta = multiply_add(convert<sum>(out.elements(r, i / engine::run).v[i % engine::run]),
                             convert<sum>(d_out.elements(r, i / engine::run).v[i % engine::run]), delta);
      }
      known.v[r] = {*t.global(place.in(p.log_sum_exp, row)), across_row<engine, engine::spread>(t, delta, plus{})};
      if (t.index() % parts == 0 && place.has(row) && leads_rows<engine>(t))
        t.global(totals_of(t, place.batch, place.head(row)))[place.position(row)] = known.v[r];
    }
    return known;
  }

  template <class Team>
  totals read_totals(Team t, int batch, int head, int first) const {
    const query_totals<sum>* const row = t.global(totals_of(t, batch, head));
    const int last = gpu::item_shape(t, p.shape).queries - 1;
    local<totals> known{};
    LEAGUE_UNROLL
    for (int c = 0; c < scores::cols; ++c) {
      const auto& pair = load<2>(&row[min(first + engine::score_col(t.lane(), c), last)].log_sum_exp);
      known.v[c] = {pair.v[0], pair.v[1]};
    }
    return known;
  }

  // Rounded by itself, as it was in the log-sum-exp. Fused with the difference, a very large score would miss that by
  // far.
  sum scaled(sum product) const { return product * p.scale; }

  // Minus zero, unlike the weight of a key that is seen and has underflowed.
  static sum hidden_weight() { return bit_cast<sum>(unsigned_of<sizeof(sum)>{1} << (8 * sizeof(sum) - 1)); }

  // From scores and the gradients of their weights, to the weights and the gradients of the scores.
  template <class Team>
  void weigh(Team t, scores& weights, scores& d_scores, const totals& known) const {
    LEAGUE_UNROLL
    for (int i = 0; i < engine::rows * scores::cols; ++i) {
      const int r = i / scores::cols;
      const int c = i % scores::cols;
      const query_totals<sum>& query = known.v[HoldsKeys ? c : r];
      weights.v[r][c] = weight_of(t, scaled(weights.v[r][c]) - query.log_sum_exp);
      d_scores.v[r][c] = weights.v[r][c] * (d_scores.v[r][c] - query.delta);
    }
  }

  template <class Team>
  void weigh_edge(Team t, scores& weights, scores& d_scores, const totals& known, int head, int first,
                  int length) const {
    const head_place& place = readable_place(t, length);
    const band visible = band_of(t, length);
    const int base = first + engine::score_col(t.lane(), 0);
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int row = engine::row(t.lane(), r);
      const int position = place.position(row);
      LEAGUE_UNROLL
      for (int c = 0; c < scores::cols; ++c) {
        const int col = base + engine::score_col(0, c);
        const query_totals<sum>& query = known.v[HoldsKeys ? c : r];
        bool is_hidden = col < visible.first(position) || col >= visible.end(position);
        const sum plain = scaled(weights.v[r][c]);
        sum excess = plain - query.log_sum_exp;
        sum d_score = d_scores.v[r][c] - query.delta;
        if constexpr (adjusts) {
          const int other = min(col, visible.count - 1);
          const int its_head = HoldsKeys ? head : place.head(row);

          const sum score = p.adjust.value.apply(plain, place.batch, its_head, HoldsKeys ? other : position,
                                                 HoldsKeys ? position : other);
          d_score *= p.adjust.value.slope(plain, place.batch, its_head, HoldsKeys ? other : position,
                                          HoldsKeys ? position : other);
          is_hidden |= score <= hiding_score<sum>();
          excess = score - query.log_sum_exp;
        }
        const sum weight = weight_of(t, excess);
        weights.v[r][c] = is_hidden ? hidden_weight() : weight;
        d_scores.v[r][c] = is_hidden ? 0 : weight * d_score;
      }
    }
  }

  template <class Team>
  void finish(Team t, int length, const sums& first_gradient, const sums& second_gradient) const {
    const head_place& place = place_of(t);
    const int part = static_cast<int>(t.index() % parts) * Tiling::part;
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int row = engine::row(t.lane(), r);
      const bool has_row = place.has(row);
      const sum exists = HoldsKeys && place.position(row) >= length ? 0 : 1;  // such a row has repeated the last key
      store_row<engine>(t, place.in(p.gradients[0], row) + part, has_row ? p.shape.dim - part : 0, first_gradient, r,
                        exists * p.scale);
      if (HoldsKeys)
        store_row<engine>(t, place.in(p.gradients[1], row) + part, has_row ? p.shape.value_dim - part : 0,
                          second_gradient, r, exists);
    }
  }
};

LEAGUE_END_INLINE

template <class Tiling, bool HoldsKeys, class Unit, class T, class Named, class Layout>
void launch_gradients(const site<Unit>& at, const gradient_problem<T, Named>& p, const Layout& layout) {
  using kernel = gradient_kernel<Tiling, HoldsKeys, Named, Layout>;
  const int positions = HoldsKeys ? p.shape.keys : p.shape.queries;
  if (positions == 0 || gpu::has_fault(layout)) return;
  const auto blocks = gpu::blocks_of<Tiling, HoldsKeys>(at, p.shape, layout);
  gpu::launch(at, gpu::count_teams(at, p.shape, blocks, kernel::parts), kernel{p, blocks},
              kernel::shared::bytes_on(at.facts.instructions));
}

template <unsigned Isa, int Dim, class Unit, class T, class Adjust, class Layout>
void attend(const site<Unit>& at, const attention_backward_problem<T, Adjust>& p, const Layout& layout) {
  using problem = gradient_problem<T, named_t<Unit, Adjust>>;
  const attention_shape& shape = p.shape;
  const scratch<query_totals<accumulator_t<T>>> totals(
      at, index_t{gpu::stored_batches<false>(shape, layout)} * shape.key_heads * shape.group * shape.queries);
  const head_rows<T> out{const_cast<T*>(p.out.data), p.out.batch_stride, p.out.head_stride, p.out.row_stride};
  const auto adjust = gpu::name_problem(at, p.adjust);
  gpu::launch_gradients<attention_tiling<Isa, T, Dim, attention_pass::queries, adjusts_scores<Adjust>>, false>(
      at, problem{shape, p.scale, {p.q, p.d_out}, {p.k, p.v}, {p.dq, out}, p.log_sum_exp, totals.data(), adjust},
      layout);
  gpu::launch_gradients<attention_tiling<Isa, T, Dim, attention_pass::keys, adjusts_scores<Adjust>>, true>(
      at, problem{shape, p.scale, {p.k, p.v}, {p.q, p.d_out}, {p.dk, p.dv}, p.log_sum_exp, totals.data(), adjust},
      layout);
}

}  // namespace league::detail::gpu
