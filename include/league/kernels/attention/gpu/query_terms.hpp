// The pass before Hopper's backward kernel. It reads out and d_out once, and writes two floats for each query, in
// arrays from which TMA can copy whole tiles. It also gives a query that sees no key its dq, of zeros.
#pragma once

#include <league/kernels/attention/gpu/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Each is by batch item, head and query, with zeros after a head's last query.
struct query_terms {
  static constexpr int padding = 128;

  float* log_sum_exp;  // plus infinity in place of minus infinity, which makes such a query's weights zero
  float* delta;        // the dot product of out and d_out, FlashAttention's D
  int pitch;           // the queries, rounded up to the padding
};

template <class T>
struct query_terms_kernel {
  using shared = no_shared;
  static constexpr int threads = 256;
  static constexpr unsigned runs_on = isa_wgmma;
  static constexpr int row_lanes = 8;
  static constexpr int rows = threads / row_lanes;
  static constexpr int run = per_chunk<T>;
  static constexpr int most_dim = 128;

  attention_shape shape;
  head_rows<const T> out;
  head_rows<const T> d_out;
  head_rows<const float> log_sum_exp;
  head_rows<T> dq;
  query_terms terms;
  divisor blocks;  // of one head
  divisor heads;

  void operator()(team t, shared& /*none*/) const { find_terms(t); }

  template <class Team>
  void find_terms(Team t) const {
    const auto number = static_cast<int>(t.index());
    const int batch = heads.quotient(blocks.quotient(number));
    const int head = heads.remainder(blocks.quotient(number));
    const int place = blocks.remainder(number) * rows + t.thread() / row_lanes;
    const int query = min(place, shape.queries - 1);
    const auto bits = *reinterpret_cast<const std::uint32_t*>(t.global(log_sum_exp.at(batch, head, query)));
    const float delta = dot(t, t.global(out.at(batch, head, query)), t.global(d_out.at(batch, head, query)));
    if (t.thread() % row_lanes == 0) {
      const index_t at = t.index() * rows + t.thread() / row_lanes;
      const std::uint32_t kept = bits == 0xff800000U ? 0x7f800000U : bits;
      t.global(terms.log_sum_exp)[at] = bit_cast<float>(place == query ? kept : 0U);
      t.global(terms.delta)[at] = place == query ? delta : 0;
    }
    const band visible = shape.keys_seen(key_length(t, shape, batch));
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

template <class Unit, class T>
void find_query_terms(const site<Unit>& at, const attention_backward_problem<T, plain_scores>& p,
                      const query_terms& terms) {
  using kernel = query_terms_kernel<T>;
  const int heads = p.shape.key_heads * p.shape.group;
  const int blocks = terms.pitch / kernel::rows;
  gpu::launch(at, gpu::checked_teams(at, index_t{p.shape.batches} * heads * blocks),
              kernel{p.shape, p.out, p.d_out, p.log_sum_exp, p.dq, terms, divisor(blocks), divisor(heads)});
}

}  // namespace league::detail::gpu
