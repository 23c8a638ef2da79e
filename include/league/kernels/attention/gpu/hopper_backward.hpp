// FlashAttention-3's backward pass (Shah and others, arXiv 2407.08608), in five products. A team keeps 128 keys and
// their values in shared memory, and their gradients in registers, while TMA streams q and d_out past them. So k, v, dk
// and dv cross memory once, and q, d_out and a float term of dq cross L2 once for each team. ordered_dq.hpp adds those
// terms in a fixed order.
//
// A lane's rows are keys and its columns are queries, so the weights and the scores' gradients are the left operands of
// dv and dk where they lie. Only dq's product reads the scores' gradients from shared memory.
#pragma once

#include <league/gpu/counters.hpp>
#include <league/gpu/task_queue.hpp>
#include <league/kernels/attention/gpu/hidden.hpp>
#include <league/kernels/attention/gpu/ordered_dq.hpp>
#include <league/kernels/attention/gpu/query_terms.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Tiling, class Layout>
struct hopper_gradients {
  using engine = typename Tiling::engine;
  using T = typename engine::element;
  using products = group_row_engine<T>;
  using tile = typename Tiling::tile;
  using scores = group_sums<Tiling::step>;
  using sums = group_sums<Tiling::dim>;
  static constexpr int threads = Tiling::threads;
  static constexpr int warps = threads / 32;
  static constexpr int keys = Tiling::rows_of(32);
  static constexpr unsigned runs_on = isa_wgmma;
  static_assert(query_terms::padding % Tiling::step == 0, "league: TMA copies whole tiles of the queries' terms");

  // The warpgroups share a step's dq by its queries, or else by its columns.
  static constexpr bool splits_queries = Tiling::step > group_block_rows;

  using key_tile = swizzled_tile<keys, Tiling::dim>;
  using step_terms = float[Tiling::step];

  struct stage {
    tile q;
    tile d_out;
    step_terms log_sum_exp;
    step_terms delta;
  };

  struct shared {
    key_tile k;
    key_tile v;
    swizzled_tile<keys, Tiling::step> d_scores[2];  // a warpgroup may write one while the other still reads the last
    union {
      stage ring[Tiling::stages];
      non_finite_notes<engine, sums, threads> notes;  // after the last product
    };
    ring_signals<Tiling::stages> signals;
    index_t task;
    int has_cleared;
    typename blocks_for<Layout, true>::found found;
  };

  attention_shape shape;
  float scale;
  head_rows<const T> k;
  head_rows<const T> v;
  head_rows<const T> d_out;
  head_rows<T> dq;
  head_rows<T> dk;
  head_rows<T> dv;
  query_terms terms;
  const tensor_map* maps;  // of q and d_out
  blocks_for<Layout, true> blocks;
  task_order order;
  std::uint64_t* claimed;
  ordered_dq dq_sums;
  divisor group;
  int line_steps;  // the most that a block has

  void operator()(team t, shared& s) const {
    if constexpr (is_padded<Layout>) {
      const auto task = static_cast<int>(gpu::claim(t, claimed, s.task, order.lines * order.blocks));
      differentiate(t.as(t.shuffle(order.block_of(task), 0)), s);
    } else {
      const auto task = static_cast<int>(gpu::claim(t, claimed, s.task, blocks.teams));
      if (blocks.template find<Tiling, true>(t, shape, task, s.found))
        differentiate(item_team<team_item>(t, &s.found), s);
    }
  }

  // Where the item's queries are, in the terms and in the sums of dq.
  struct scratch_place {
    int line;
    int first_query;
  };

  struct source {
    const tensor_map* maps;
    query_terms terms;
    divisor group;
    scratch_place kept;
    box_place corner;
    block_steps steps;
    int step = steps.end - 1;

    bool has_next() const { return step >= steps.first; }
    static int next_bytes() { return 2 * (bytes_of<tile> + bytes_of<step_terms>); }

    template <class Team>
    void request(Team t, stage& to, std::uint64_t* signal) const {
      const int item = steps.item(step);
      const int first = group.quotient(item) * tile::rows;
      const box_place from{0, corner.row + first, corner.inner * group.value() + group.remainder(item), corner.outer};
      const index_t at =
          index_t{kept.line * group.value() + group.remainder(item)} * terms.pitch + (kept.first_query + first);
      to.q.request(t, maps, from, signal);
      to.d_out.request(t, maps + 1, from, signal);
      Team::arch::copy_bytes(to.log_sum_exp, t.global(terms.log_sum_exp) + at, bytes_of<step_terms>, signal);
      Team::arch::copy_bytes(to.delta, t.global(terms.delta) + at, bytes_of<step_terms>, signal);
    }

    template <class Team>
    void advance(Team /*t*/) {
      --step;
    }
  };

  template <class Team>
  head_place place_of(Team t) const {
    return blocks.template locate<Tiling>(t, Team::arch::pinned(static_cast<int>(t.index())));
  }

  // Keys past the sequence's length are not read.
  template <class Team>
  head_place readable_place(Team t, int length) const {
    local<head_place> place = place_of(t);
    place.count = length;
    return place;
  }

  template <class Team>
  block_steps steps_of(Team t, int length) const {
    if constexpr (is_padded<Layout>) {
      const auto number = static_cast<int>(t.index());
      return block_steps::of<Tiling>(shape, length, order, blocks.blocks.quotient(number),
                                     blocks.blocks.remainder(number));
    } else {
      const team_item& x = t.found();
      return block_steps::of<Tiling>(shape.with_queries(t.shuffle(x.item.queries, 0)), length,
                                     task_order{order.lines, t.shuffle(x.blocks, 0), order.bundled},
                                     t.shuffle(x.item.batch, 0) * shape.key_heads, t.shuffle(x.block, 0));
    }
  }

  template <class Team>
  scratch_place scratch_place_of(Team t) const {
    if constexpr (is_padded<Layout>) {
      return {blocks.blocks.quotient(static_cast<int>(t.index())), 0};
    } else {
      const int slot = blocks.template first_query_slot<query_terms::padding>(t.found().item);
      return {t.shuffle(t.found().key_head, 0), t.shuffle(slot, 0) * query_terms::padding};
    }
  }

  template <class Team>
  box_place corner_of([[maybe_unused]] Team t, const head_place& place) const {
    const box_place& corner = blocks.streamed_corner(place);
    if constexpr (is_padded<Layout>) return corner;
    return {0, t.shuffle(corner.row, 0), t.shuffle(corner.inner, 0), t.shuffle(corner.outer, 0)};
  }

  template <class Team>
  band queries_seeing(Team t, int length) const {
    return gpu::item_shape(t, shape).queries_seeing(length);
  }

  template <class Team>
  void differentiate(Team t, shared& s) const {
    const int length = t.shuffle(key_length(t, shape, place_of(t).batch), 0);
    const block_steps& steps = steps_of(t, length);
    local<sums> key_sums{};
    local<sums> value_sums{};
    if (steps.first < steps.end) {
      sum_gradients(t, s, length, steps, key_sums, value_sums);
      if (s.has_cleared != 0) add_cleared(t.afresh(), s, length, value_sums);
    }
    finish(t.afresh(), length, key_sums, value_sums);
  }

  template <class Team>
  void sum_gradients(Team t, shared& s, int length, const block_steps& steps, sums& key_sums, sums& value_sums) const {
    using arch = typename Team::arch;
    const head_place& place = readable_place(t, length);
    const scratch_place& kept = scratch_place_of(t);
    const index_t first_step = index_t{kept.line} * line_steps + kept.first_query / tile::rows * group.value();
    local<tma_pipeline<Team, stage, Tiling::stages, threads, source>> ring{
        t, s.ring, s.signals, source{maps, terms, group, kept, corner_of(t, place), steps}};
    const unsigned silent = load_keys(t, s, place);
    const col_range seen_by_all = seen_cols::of<Tiling>(t, place, queries_seeing(t, length)).by_whole_team;
    const col_range interior{t.shuffle(seen_by_all.first, 0), t.shuffle(seen_by_all.end - tile::rows, 0)};
    const int warp = uniform_warp(t);
    const int own_keys = warp / 4 * group_block_rows;

    LEAGUE_NO_UNROLL
    for (int step = steps.end - 1; step >= steps.first; --step) {
      const int first = group.quotient(steps.item(step)) * tile::rows;
      const bool may_hide = first < interior.first || first > interior.end;
      stage& now = ring.acquire();
      if (may_hide) clear_queries(t.afresh(), s, now);

      local<scores> weights = products::start_dots(t, s.k, own_keys, now.q);
      local<scores> d_scores = products::start_dots(t, s.v, own_keys, now.d_out);
      arch::template wait_for_products<1>();
      weights = arch::settled(weights);
      // A score is rounded by itself, as it was in the log-sum-exp.
      weights = gpu::weight_of(t, weights * scale - of_queries(t.afresh(), now.log_sum_exp));
      // Narrowed before the branch, or CUDA 13's ptxas mixes that with the product, and splits it by a second fence.
      auto&& left = products::fragments_of(t, weights);
      if (may_hide || silent != 0) {
        weights *= audible(t.afresh(), silent);
        hide(t.afresh(), weights, first, length);
        left = products::fragments_of(t, weights);
      }
      value_sums = products::start_weighted(t, left, now.d_out, value_sums);

      arch::template wait_for_products<1>();
      d_scores = arch::settled(d_scores);
      d_scores = weights * (d_scores - of_queries(t.afresh(), now.delta));
      if (may_hide) hide(t.afresh(), d_scores, first, length);
      const auto& narrowed = products::fragments_of(t, d_scores);
      products::store(t.afresh(), narrowed, s.d_scores[step & 1]);
      t.barrier();
      local<ordered_dq::term> term = products::start_transposed(t, s.d_scores[step & 1], splits_queries ? own_keys : 0,
                                                                s.k, splits_queries ? 0 : own_keys);
      key_sums = products::start_weighted(t, narrowed, now.q, key_sums);

      // The previous step's turn ends only here, where the warp would wait for its products anyway.
      const index_t part = (first_step + step) * warps + warp;
      if (step + 1 < steps.end && !steps.closes(step + 1)) dq_sums.counter(part + warps).pass_to(t, steps.turn + 1);
      if (!steps.opens(step)) dq_sums.counter(part).await(t, steps.turn);
      arch::template wait_for_products<1>();
      term = arch::settled(term);
      if (!steps.closes(step)) {
        dq_sums.add(t.afresh(), part, term, steps.opens(step));
      } else if (!steps.opens(step)) {
        dq_sums.close(t.afresh(), part, term);
      }
      arch::template wait_for_products<0>();
      key_sums = arch::settled(key_sums);
      value_sums = arch::settled(value_sums);
      ring.release(t);
      if (steps.closes(step)) store_dq(t.afresh(), term, steps.item(step));
    }
    if (!steps.closes(steps.first))
      dq_sums.counter((first_step + steps.first) * warps + warp).pass_to(t, steps.turn + 1);
  }

  // Each warp brings its own 16 keys and values. Returns a bit for each of them that is silent: past the length, or
  // with a NaN or an infinity in k. The tile holds zeros for those, since dq's product takes every key for every query.
  template <class Team>
  unsigned load_keys(Team t, shared& s, const head_place& place) const {
    using test = non_finite<T>;
    constexpr int row_chunks = Tiling::dim / per_chunk<T>;
    constexpr int together = Team::lanes / row_chunks;
    constexpr int passes = engine::rows_of(Team::lanes) / together;
    const int col = t.lane() % row_chunks * per_chunk<T>;
    local<vec<typename test::chunk, passes>> of_k{};
    local<vec<typename test::chunk, passes>> of_v{};
    LEAGUE_UNROLL
    for (int i = 0; i < passes; ++i) {
      const int row = i * together + t.lane() / row_chunks;
      of_k.v[i] = test::read(t.global(place.in(k, row)) + min(col, shape.dim - per_chunk<T>));
      of_v.v[i] = test::read(t.global(place.in(v, row)) + min(col, shape.value_dim - per_chunk<T>));
    }
    unsigned silent = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < passes; ++i) {
      const int row = i * together + t.lane() / row_chunks;
      const bool is_heard = place.has(row) && test::marks(of_k.v[i]) == 0;
      silent |= is_heard ? 0U : 1U << row;
      put(s.k.chunk_at(t.warp() * 16 + row, col), of_k.v[i], is_heard && col < shape.dim);
      put(s.v.chunk_at(t.warp() * 16 + row, col), of_v.v[i], place.has(row) && col < shape.value_dim);
    }
    if (t.thread() == 0) s.has_cleared = 0;
    Team::arch::fence_for_async();
    t.barrier();
    return t.shuffle(t.warp_reduce(silent, bitwise_or{}), 0);
  }

  static void put(void* to, const vec<std::uint32_t, 4>& x, bool is_kept) {
    const std::uint32_t kept = is_kept ? ~0U : 0U;
    store(static_cast<std::uint32_t*>(to),
          vec<std::uint32_t, 4>{{x.v[0] & kept, x.v[1] & kept, x.v[2] & kept, x.v[3] & kept}});
  }

  // Keeps the NaNs and infinities of q and d_out from the keys that do not see them. One in q shows in the query's
  // log-sum-exp and one in d_out in its delta, and through those they still reach dq and dk.
  template <class Team>
  static void clear_queries(Team t, shared& s, stage& now) {
    std::uint32_t marks = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < tile::rows; i += Team::lanes) {
      marks |= non_finite<float>::marks(bit_cast<std::uint32_t>(now.log_sum_exp[i + t.lane()])) |
               non_finite<float>::marks(bit_cast<std::uint32_t>(now.delta[i + t.lane()]));
    }
    if (t.ballot(marks != 0) == 0) return;
    LEAGUE_NO_UNROLL
    for (int i = t.thread(); i < tile::chunks; i += threads) {
      non_finite<T>::clear(static_cast<T*>(now.q.chunk(i)));
      if (non_finite<T>::clear(static_cast<T*>(now.d_out.chunk(i)))) atomic_ref(&s.has_cleared).fetch_or(1);
    }
    Team::arch::fence_for_async();
    t.barrier();
  }

  // Gives what was cleared from d_out to the dv of the keys that see it.
  template <class Team>
  void add_cleared(Team t, shared& s, int length, sums& value_sums) const {
    const head_place& place = readable_place(t, length);
    const seen_cols& seen = seen_cols::of<Tiling>(t, place, queries_seeing(t, length));
    t.barrier();
    s.notes.clear(t);
    LEAGUE_NO_UNROLL
    for (int head = place.key_head * shape.group; head < (place.key_head + 1) * shape.group; ++head) {
      note_edges<Tiling>(t, place, queries_seeing(t, length), seen.by_team, seen.by_whole_team,
                         row_source<T>{d_out.at(place.streamed_start, head, 0), d_out.row_stride, shape.value_dim},
                         s.notes);
    }
    s.notes.add_to(t, value_sums);
  }

  // This lane's columns of the terms.
  template <class Team>
  static lane_sums<float, 1, scores::cols> of_queries(Team t, const step_terms& all) {
    local<lane_sums<float, 1, scores::cols>> mine{};
    LEAGUE_UNROLL
    for (int c = 0; c < scores::cols; c += 2) {
      const auto& pair = load<2>(all + engine::score_col(t.lane(), 0) + engine::score_col(0, c));
      mine.v[0][c] = pair.v[0];
      mine.v[0][c + 1] = pair.v[1];
    }
    return mine;
  }

  // 0 for a silent key, and 1 for another. A silent key's true score was minus infinity, or else it made the query's
  // log-sum-exp NaN. So its weight becomes zero, or stays NaN.
  template <class Team>
  static row_values<float, scores::rows> audible(Team t, unsigned silent) {
    local<row_values<float, scores::rows>> factors{};
    LEAGUE_UNROLL
    for (int r = 0; r < scores::rows; ++r) factors.v[r][0] = (silent >> engine::row(t.lane(), r) & 1) != 0 ? 0 : 1;
    return factors;
  }

  // Zeros for the queries from `first` that do not see a key.
  template <class Team>
  void hide(Team t, scores& x, int first, int length) const {
    const head_place& place = readable_place(t, length);
    const band visible = queries_seeing(t, length);
    const int base = first + engine::score_col(t.lane(), 0);
    LEAGUE_UNROLL
    for (int r = 0; r < scores::rows; ++r) {
      const int key = min(place.first + engine::row(t.lane(), r), length - 1);
      const int low = visible.first(key) - base;
      const int end = visible.end(key) - base;
      LEAGUE_UNROLL
      for (int c = 0; c < scores::cols; ++c) {
        const int col = engine::score_col(0, c);
        x.v[r][c] = col < low || col >= end ? 0 : +x.v[r][c];
      }
    }
  }

  template <class Team>
  void store_dq(Team t, const ordered_dq::term& term, int item) const {
    const head_place& place = place_of(t);
    const int head = place.key_head * group.value() + group.remainder(item);
    const int col = splits_queries ? 0 : t.warp() / 4 * box_cols;
    const int top = group.quotient(item) * tile::rows + t.warp() * 16 % tile::rows;
    const int queries = gpu::item_shape(t, shape).queries;
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int query = top + engine::row(t.lane(), r);
      store_row<engine>(t, dq.at(place.streamed_start, head, min(query, queries - 1)) + col,
                        query < queries ? shape.dim - col : 0, term, r, scale);
    }
  }

  template <class Team>
  void finish(Team t, int length, const sums& key_sums, const sums& value_sums) const {
    const head_place& place = place_of(t);
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int row = engine::row(t.lane(), r);
      const float exists = place.position(row) < length ? 1 : 0;
      store_row<engine>(t, place.in(dk, row), place.has(row) ? shape.dim : 0, key_sums, r, exists * scale);
      store_row<engine>(t, place.in(dv, row), place.has(row) ? shape.value_dim : 0, value_sums, r, exists);
    }
  }
};

LEAGUE_END_INLINE

template <class Tiling, class T, class Layout>
tensor_maps::arrays map_queries(const attention_backward_problem<T, plain_scores>& p, const Layout& layout) {
  const attention_shape& shape = p.shape;
  const int heads = shape.key_heads * shape.group;
  const int batches = gpu::stored_batches<false>(shape, layout);
  return {gpu::map_rows<Tiling>(p.q, {shape.dim, shape.queries, heads, batches}),
          gpu::map_rows<Tiling>(p.d_out, {shape.value_dim, shape.queries, heads, batches})};
}

template <class Tiling, class T, class Layout>
bool suits_hopper(const attention_backward_problem<T, plain_scores>& p, const Layout& layout) {
  const tensor_maps::arrays arrays = gpu::map_queries<Tiling>(p, layout);
  const attention_shape mean = gpu::mean_shape(p.shape, layout);
  return mean.keys >= attention_thresholds::least_hopper_keys &&
         mean.queries >= attention_thresholds::least_hopper_queries &&
         gpu::query_pitch(p.shape, layout) * p.shape.group <= 2 * most_attention_length && arrays[0].suits_tma() &&
         arrays[1].suits_tma();
}

// A team ends about every steps / processors steps, and a line can start one every turn_steps. More lines in a
// bundle than that needs would only crowd L2.
template <class Tiling, class Unit>
task_order order_tasks(const site<Unit>& at, const attention_shape& shape, int blocks) {
  const int lines = shape.batches * shape.key_heads;
  int steps = 1;
  for (const int block : {0, blocks / 2, blocks - 1}) {
    const col_range items = block_steps::items<Tiling>(shape, shape.keys, block);
    steps = max(steps, items.end - items.first);
  }
  return {lines, blocks, min(lines, ceil_div(attention_thresholds::turn_steps * at.facts.processors, steps))};
}

template <class Tiling, class Unit, class T, class Layout>
void attend_on_hopper(const site<Unit>& at, const attention_backward_problem<T, plain_scores>& p,
                      const Layout& layout) {
  using kernel = hopper_gradients<Tiling, Layout>;
  const attention_shape& shape = p.shape;
  const auto blocks = gpu::blocks_of<Tiling, true>(at, shape, layout);
  const int teams = gpu::count_teams(at, shape, blocks, 1);
  const task_order order = is_padded<Layout>
                               ? gpu::order_tasks<Tiling>(at, shape, blocks.blocks.value())
                               : task_order{shape.batches * shape.key_heads, blocks.blocks.value(), shape.key_heads};
  const auto pitch = static_cast<int>(gpu::query_pitch(shape, layout));
  const index_t lines = is_padded<Layout> ? order.lines : shape.key_heads;  // in scratch
  const index_t padded_queries = lines * shape.group * pitch;
  const int line_steps = ceil_div(is_padded<Layout> ? shape.queries : pitch, Tiling::step) * shape.group;
  const index_t parts = order.blocks > 1 ? lines * line_steps * kernel::warps : 0;

  const scratch<float> floats(at, 2 * padded_queries + parts * ordered_dq::part_size);
  const zeroed_words counters(at, task_queue::line + parts);
  const tensor_maps maps(at.operation, at.where, gpu::map_queries<Tiling>(p, layout));
  const query_terms terms{floats.data(), floats.data() + padded_queries, pitch};
  const ordered_dq dq_sums{floats.data() + 2 * padded_queries, counters.data() + task_queue::line};
  gpu::find_query_terms(at, p, layout, terms);
  if (gpu::has_fault(layout)) return;  // items that overlap would wait for each other's turns
  gpu::launch(at, teams,
              kernel{shape, p.scale, p.k, p.v, p.d_out, p.dq, p.dk, p.dv, terms, maps.data(), blocks, order,
                     counters.data(), dq_sums, divisor(shape.group), line_steps});
}

}  // namespace league::detail::gpu
