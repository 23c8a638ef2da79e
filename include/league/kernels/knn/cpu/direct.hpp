// The values that knn reports, from one query and rows of points: direct distances, or inner products.
#pragma once

#include <league/kernels/knn/cpu/points.hpp>
#include <league/kernels/top_k/cpu/list.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// A finite number as an integer in the same order, with one rank for both zeros.
template <class Sum>
inline signed_of<Sum> rank_of_value(Sum value) {
  const auto bits = bit_cast<signed_of<Sum>>(value);
  return bits < 0 ? std::numeric_limits<signed_of<Sum>>::min() - bits : bits;
}

template <class Sum>
inline Sum value_of_rank(signed_of<Sum> rank) {
  return bit_cast<Sum>(rank < 0 ? std::numeric_limits<signed_of<Sum>>::min() - rank : rank);
}

// Each vector becomes the terms of one row's cost: its distance, or its product negated. The query is padded.
template <bool Product, class Sum, int Rows>
[[gnu::always_inline]] inline void sum_terms(const Sum* query, const Sum* const (&rows)[Rows], index_t cols,
                                             index_t ahead, vec<Sum> (&sums)[Rows]) {
  LEAGUE_EACH_REGISTER
  for (int r = 0; r < Rows; ++r) sums[r] = vec<Sum>{};
  const auto add = [&](index_t col, auto read) __attribute__((always_inline)) {
    const vec<Sum> q = load(query + col);
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows; ++r) {
      if constexpr (Rows > 1) prefetch(rows[r], ahead + col);
      const vec<Sum> x = read(rows[r] + col);
      sums[r] = Product ? sums[r] - q * x : sums[r] + (q - x) * (q - x);
    }
  };
  index_t col = 0;
#pragma GCC unroll 1
  for (; col + width<Sum> <= cols; col += width<Sum>) add(col, [](const Sum* x) { return load(x); });
  const auto rest = static_cast<int>(cols - col);
  if (rest > 0) add(col, [rest](const Sum* x) { return load_first(x, rest); });
}

template <class Sum>
[[gnu::noinline]] Sum cost_of_row(bool is_product, const Sum* query, const Sum* row, index_t cols) {
  const Sum* const rows[1] = {row};
  vec<Sum> sums[1];
  is_product ? sum_terms<true>(query, rows, cols, 0, sums) : sum_terms<false>(query, rows, cols, 0, sums);
  return sum_of<Sum>(sums[0]);
}

// The greatest cost that a list may still take. Costs above `ceiling` count as that.
template <class Sum>
inline Sum cost_limit(const shortlist<signed_of<Sum>>& list, Sum ceiling) {
  // One rank above the list's limit, which is subnormal below a cost of zero and might be flushed.
  constexpr Sum unlimited = std::numeric_limits<Sum>::max() / 4;
  return list.limit >= rank_of_value(ceiling) - 1 ? unlimited : value_of_rank<Sum>(list.limit + 1);
}

// Points come in any order, so one that ties with the k-th best may yet beat it.
template <class Sum>
inline void offer_cost(shortlist<signed_of<Sum>>& list, Sum cost, Sum ceiling, index_t position) {
  const signed_of<Sum> rank = rank_of_value(min(cost, ceiling));
  if (rank > list.limit && make_entry(rank, position) > list.entries[list.k - 1]) return;
  list.add(rank, position);
  if (list.is_full()) list.cut();
}

// Offers every one of `count` rows, whose positions start at `first`.
template <class Sum>
[[gnu::noinline]] void offer_rows(shortlist<signed_of<Sum>>& list, bool is_product, Sum ceiling, const Sum* query,
                                  const Sum* data, index_t stride, index_t cols, index_t count, index_t first) {
  constexpr int lanes = width<Sum>;
  const index_t ahead = max<index_t>(lanes * stride, cpu_nearest_tuning::lookahead_bytes / sizeof(Sum));
  Sum limit = cost_limit(list, ceiling);
  for (index_t at = 0; at < count; at += lanes) {
    const int present = next_count<Sum>(count - at);
    const Sum* rows[lanes];
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < lanes; ++r) rows[r] = data + (at + min(r, present - 1)) * stride;
    vec<Sum> sums[lanes];
    is_product ? sum_terms<true>(query, rows, cols, ahead, sums) : sum_terms<false>(query, rows, cols, ahead, sums);
    const vec<Sum> costs = sums_of_each<Sum>(sums);
    unsigned within = lane_bits(costs <= broadcast(limit)) & ((1U << present) - 1);
    if (within == 0) continue;
    for (; within != 0; within &= within - 1) {
      const int r = __builtin_ctz(within);
      offer_cost<Sum>(list, costs[r], ceiling, first + at + r);
    }
    limit = cost_limit(list, ceiling);
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
