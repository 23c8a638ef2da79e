// reduce on the CPU, in one pass. The length alone decides the parts that threads take. Within a part, rounds are
// combined pairwise, so the rounding error of a sum grows with the logarithm of its length.
#pragma once

#include <league/kernels/algorithm/cpu/fold.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// One thread's means of reducing any range of terms.
template <class Fold>
struct range_reducer {
  using value = typename Fold::value;
  static constexpr index_t piece = piece_of<value>;
  static constexpr index_t turn = turn_of<value>;
  static constexpr index_t round = turn * turns_of<value>;
  static constexpr int streams = cpu_algorithm_tuning::streams;
  static constexpr index_t apart = round / streams;

  const Fold& terms;
  const operator_of<Fold> op;
  const bool contiguous;
  alignas(cpu::cache_line) alignas(value) value buffer[piece];
  value totals[turns_of<value>];

  range_reducer(const Fold& all, bool is_contiguous) : terms(all), op{{}, all.op}, contiguous(is_contiguous) {}

  // At most a piece, valid until the next call.
  const value* read(index_t first, index_t count) {
    return detail::piece_of_terms(terms, contiguous, first, count, buffer);
  }

  // At least one term.
  [[gnu::noinline]] value reduce(index_t first, index_t count) {
    if (count <= turn) return detail::reduce_values(op, read(first, count), count);
    if (count > round) {
      const index_t half = round_up(count / 2, round);
      const value left = reduce(first, half);
      return op.combine(left, reduce(first + half, count - half));
    }
    if constexpr (sums_in_vectors<Fold>) {
      if (count == round) return sum_round(first);
    }
    const index_t turns = ceil_div(count, turn);
    for (index_t k = 0; k < turns; ++k) {
      const index_t which = nth_turn<value>(k, turns);
      const index_t length = min(turn, count - which * turn);
      totals[which] = detail::reduce_values(op, read(first + which * turn, length), length);
    }
    return detail::reduce_values(op, totals, turns);
  }

  // A sum commutes, so one call can take a turn of every stream.
  value sum_round(index_t first) {
    static_assert(streams * turn <= piece);
    constexpr bool is_array = is_array_of<decltype(terms.in), value>;
    for (index_t k = 0; k < apart / turn; ++k, first += turn) {
      if (contiguous) {
        if constexpr (is_array) {
          totals[k] = vector_sums<value>::reduce_streams(read(first, turn), apart);
        } else {
          totals[k] = sum_computed(terms, first);
        }
        continue;
      }
      LEAGUE_SCALAR_LOOP
      for (int s = 0; s < streams; ++s)
        detail::piece_of_terms(terms, false, first + s * apart, turn, buffer + s * turn);
      totals[k] = vector_sums<value>::reduce_streams(buffer, turn);
    }
    return detail::reduce_values(op, totals, apart / turn);
  }

  // The terms stay in registers. Stores that wait for memory would fill the store queue, and hold up later loads.
  LEAGUE_ONE_COPY static value sum_computed(const Fold& all, index_t first) {
    using sums = vector_sums<value>;
    return sums::sum_streams([&](int stream, index_t i) __attribute__((always_inline)) {
      value batch[sums::width];
#ifndef __clang__  // g++ would make shorter vectors, and clang warns of a callable that it cannot vectorise
#pragma omp simd simdlen(sums::width)
#endif
      for (index_t j = 0; j < sums::width; ++j)
        batch[j] = all.term(contiguous_access{}, first + stream * apart + i + j);
      return sums::load(batch);
    });
  }
};

// The length of the parts into which `steps` are cut.
template <class Value>
index_t part_length(index_t steps) {
  return round_up(ceil_div(steps, cpu_algorithm_tuning::most_parts), turn_of<Value> * turns_of<Value>);
}

template <class Fold>
struct cpu_fold_kernel {
  using value = typename Fold::value;

  reduce_problem<Fold> p;
  value* results;  // one for each part; the first becomes the whole

  void operator()(cpu::team t) const {
    const index_t n = p.terms.size();
    const index_t length = part_length<value>(n);
    const index_t parts = ceil_div(n, length);
    range_reducer<Fold> reducer(p.terms, p.is_contiguous());
    const cpu::range mine = t.share(parts);
    for (index_t part = mine.first; part < mine.last; ++part) {
      results[part] = reducer.reduce(part * length, min(length, n - part * length));
    }
    t.barrier();
    if (t.thread == 0) results[0] = reducer.op.combine(p.init, detail::reduce_values(reducer.op, results, parts));
  }
};

template <class Unit, class Fold>
typename Fold::value cpu_reduce(const site<Unit>& at, const reduce_problem<Fold>& p) {
  using value = typename Fold::value;
  const index_t n = p.terms.size();
  kernel_results<value> results(at, ceil_div(n, part_length<value>(n)));
  cpu::launch(at, threads_to_read<value>(n), cpu_fold_kernel<Fold>{p, results.data()});
  return results.front();
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
