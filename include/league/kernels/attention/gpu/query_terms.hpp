// The pass before Hopper's backward kernel. It reads out and d_out once, and writes two floats for each query, in
// arrays from which TMA can copy whole tiles. It also gives a query that sees no key its dq, of zeros.
#pragma once

#include <league/kernels/attention/gpu/items.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Each is by batch item, head and query, with zeros after a head's last query. If the layout is packed it is by head,
// and an item starts at its first slot of `padding` queries (items.hpp).
struct query_terms {
  static constexpr int padding = 128;

  float* log_sum_exp;  // plus infinity in place of minus infinity, which makes such a query's weights zero
  float* delta;        // the dot product of out and d_out, FlashAttention's D
  int pitch;           // of the heads
};

template <class T, class Layout>
struct query_terms_kernel {
  using shared = no_shared;
  static constexpr int threads = 256;
  static constexpr unsigned runs_on = isa_wgmma;
  static constexpr int row_lanes = 8;
  static constexpr int rows = threads / row_lanes;
  static constexpr int run = per_chunk<T>;
  static constexpr int most_dim = 128;
  static constexpr int parts = query_terms::padding / rows;

  attention_shape shape;
  head_rows<const T> out;
  head_rows<const T> d_out;
  head_rows<const float> log_sum_exp;
  head_rows<T> dq;
  query_terms terms;
  blocks_for<Layout, false> slots;  // with every head as a key head; if packed, each is `parts` teams

  void operator()(team t, shared& /*none*/) const {
    const int row = t.thread() / row_lanes;
    if constexpr (is_padded<Layout>) {
      const auto number = static_cast<int>(t.index());
      const int batch = slots.key_heads.quotient(slots.blocks.quotient(number));
      const int head = slots.key_heads.remainder(slots.blocks.quotient(number));
      find_terms(t, shape, batch, head, slots.blocks.remainder(number) * rows + row, 0, t.index() * rows + row);
    } else {
      const auto number = static_cast<int>(t.index() / parts);
      if (t.thread() == 0) slots.check(t, shape, number);
      const team_item& x = slots.template search<query_terms::padding>(t, shape, number);
      if (x.block < 0) return;
      const int place = x.block * query_terms::padding + static_cast<int>(t.index() % parts) * rows + row;
      const int first = slots.template first_query_slot<query_terms::padding>(x.item) * query_terms::padding;
      find_terms(t, shape.with_queries(x.item.queries), x.item.query_start, x.key_head, place, x.item.length,
                 index_t{x.key_head} * terms.pitch + first + place);
    }
  }

  // TMA follows a packed item's last query with the next item's. A log-sum-exp of infinity there makes the backward
  // kernel clear what is not finite in them. A padded item's length is read only when it is needed.
  template <class Team>
  void find_terms(Team t, const attention_shape& item, int batch, int head, int place, int length, index_t at) const {
    constexpr std::uint32_t after_last = is_padded<Layout> ? 0 : 0x7f800000U;
    const int query = min(place, item.queries - 1);
    const auto bits = *reinterpret_cast<const std::uint32_t*>(t.global(log_sum_exp.at(batch, head, query)));
    const float delta = dot(t, t.global(out.at(batch, head, query)), t.global(d_out.at(batch, head, query)));
    if (t.thread() % row_lanes == 0) {
      const std::uint32_t kept = bits == 0xff800000U ? 0x7f800000U : bits;
      t.global(terms.log_sum_exp)[at] = bit_cast<float>(place == query ? kept : after_last);
      t.global(terms.delta)[at] = place == query ? delta : 0;
    }
    const band visible = item.keys_seen(is_padded<Layout> ? key_length(t, shape, batch) : length);
    if (place != query || visible.first(query) < visible.end(query)) return;
    LEAGUE_NO_UNROLL
    for (int col = t.thread() % row_lanes * run; col < shape.dim; col += row_lanes * run)
      store(t.global(dq.at(batch, head, query)) + col, vec<T, run>{});
  }

  // By the lanes of one row. There is no branch, so that the loads are in flight together.
  template <class Team>
  float dot(Team t, const T* x, const T* y) const {
    float total = 0;
    LEAGUE_UNROLL
    for (int first = 0; first < most_dim; first += row_lanes * run) {
      const int col = first + t.thread() % row_lanes * run;
      const auto& a = load<run>(x + min(col, shape.value_dim - run));
      const auto& b = load<run>(y + min(col, shape.value_dim - run));
      float part = 0;
      LEAGUE_UNROLL
      for (int e = 0; e < run; ++e) part = multiply_add(convert<float>(a.v[e]), convert<float>(b.v[e]), part);
      total += col < shape.value_dim ? part : 0;
    }
    return t.template warp_reduce<row_lanes>(total, plus{});
  }
};

LEAGUE_END_INLINE

// Of the terms of one head of one stored item.
template <class Layout>
index_t query_pitch(const attention_shape& shape, [[maybe_unused]] const Layout& layout) {
  constexpr index_t padding = query_terms::padding;
  const index_t whole = round_up<index_t>(shape.queries, padding);
  if constexpr (is_padded<Layout>) {
    return whole;
  } else {
    return layout.query_offsets != nullptr ? (shape.queries / padding + shape.batches) * padding
                                           : whole * shape.batches;
  }
}

template <class Unit, class T, class Layout>
void find_query_terms(const site<Unit>& at, const attention_backward_problem<T, plain_scores>& p,
                      [[maybe_unused]] const Layout& layout, const query_terms& terms) {
  using kernel = query_terms_kernel<T, Layout>;
  const int heads = p.shape.key_heads * p.shape.group;
  const auto slots = [&] {
    if constexpr (is_padded<Layout>) {
      return head_blocks{divisor(terms.pitch / kernel::rows), divisor(heads), divisor(1), 0, false};
    } else {
      return gpu::item_blocks_of<false>(at, p.shape, layout, query_terms::padding, 1, heads);
    }
  }();
  const index_t teams = index_t{is_padded<Layout> ? p.shape.batches : 1} * heads * (terms.pitch / kernel::rows);
  gpu::launch(at, gpu::checked_teams(at, teams), kernel{p.shape, p.out, p.d_out, p.log_sum_exp, p.dq, terms, slots});
}

}  // namespace league::detail::gpu
