// Reduces and scans arrays that are in cache. The length alone decides how the operands are grouped. Nothing here is
// inlined, so every caller gets the same bits, under -ffast-math too.
#pragma once

#include <league/kernels/algorithm/cpu/vector_sums.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

struct no_terms {
  struct loaded {};
};

// A fold's operator alone, so that folds over different sequences share the code below.
template <class Fold>
using operator_of = fold<no_terms, typename Fold::accumulator, decltype(Fold::op)>;

template <class Op, class Value>
LEAGUE_ONE_COPY Value combine_values(const Op& op, const Value& left, const Value& right) {
  return op.combine(left, right);
}

// At least one value. An operator that may not commute gets its independent chains from consecutive runs. The compiler
// regroups a single chain of integers by itself.
template <class Op, class Value>
LEAGUE_ONE_COPY Value reduce_values(const Op& op, const Value* from, index_t count) {
  if constexpr (sums_in_vectors<Op>) {
    return vector_sums<Value>::reduce(from, count);
  } else {
    constexpr int chains = std::is_integral_v<Value> ? 1
                                                     : min<int>(cpu_algorithm_tuning::chain_bytes / sizeof(Value),
                                                                cpu_algorithm_tuning::most_chains);
    Value total = from[0];
    index_t i = 1;
    if constexpr (chains > 1) {
      if (const index_t run = count / chains; run > 1) {
        Value runs[chains];
        LEAGUE_EACH_REGISTER
        for (int c = 0; c < chains; ++c) runs[c] = from[c * run];
        LEAGUE_SCALAR_LOOP
        for (; i < run; ++i) {
          LEAGUE_EACH_REGISTER
          for (int c = 0; c < chains; ++c) runs[c] = op.combine(runs[c], from[c * run + i]);
        }
        total = runs[0];
        LEAGUE_EACH_REGISTER
        for (int c = 1; c < chains; ++c) total = op.combine(total, runs[c]);
        i = chains * run;
      }
    }
    LEAGUE_SHORT_LOOP
    for (; i < count; ++i) total = op.combine(total, from[i]);
    return total;
  }
}

// Combines `left` with each value. The arrays do not overlap.
template <class Op, class Value>
LEAGUE_ONE_COPY void prepend_to_values(const Op& op, const Value left, const Value* __restrict from, index_t count,
                                       Value* __restrict to) {
  LEAGUE_SHORT_LOOP
  for (index_t i = 0; i < count; ++i) to[i] = op.combine(left, from[i]);
}

// The inclusive scan of at most a piece. The arrays do not overlap. As many bytes are prefetched from `ahead`, a line
// at a time, so that memory is busy meanwhile.
template <class Op, class Value>
LEAGUE_ONE_COPY void scan_values(const Op& op, const Value* __restrict from, index_t count, Value* __restrict to,
                                 std::uintptr_t ahead) {
  constexpr int chains = cpu_algorithm_tuning::scan_chains;
  if constexpr (sums_in_vectors<Op>) {
    return vector_sums<Value>::scan(from, count, to, ahead);
  } else {
    if constexpr (!std::is_integral_v<Value> && sizeof(Value) <= 8 && piece_of<Value> % chains == 0) {
      if (count == piece_of<Value>) {
        constexpr index_t run = piece_of<Value> / chains;
        Value apart[piece_of<Value>];
        Value runs[chains];
        LEAGUE_EACH_REGISTER
        for (int c = 0; c < chains; ++c) (c == 0 ? to : apart)[c * run] = runs[c] = from[c * run];
        LEAGUE_SCALAR_LOOP
        for (index_t i = 1; i < run; ++i) {
          prefetch_byte(ahead, i * chains * index_t{sizeof(Value)});
          LEAGUE_EACH_REGISTER
          for (int c = 0; c < chains; ++c) {
            (c == 0 ? to : apart)[c * run + i] = runs[c] = op.combine(runs[c], from[c * run + i]);
          }
        }
        for (index_t i = run; i < count; i += run) detail::prepend_to_values(op, to[i - 1], apart + i, run, to + i);
        return;
      }
    }
    Value through = to[0] = from[0];
    constexpr index_t line = max<index_t>(cpu::line_of<Value>, 1);
    index_t i = 1;
    for (; i + line <= count; i += line) {
      prefetch_byte(ahead, i * index_t{sizeof(Value)});
      for (index_t j = i; j < i + line; ++j) to[j] = through = op.combine(through, from[j]);
    }
    LEAGUE_SCALAR_LOOP
    for (; i < count; ++i) to[i] = through = op.combine(through, from[i]);
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
