// The first least element on the CPU, in one pass. Vectors find each piece's least value and not its place. Only the
// best piece is kept and searched.
#pragma once

#include <league/kernels/algorithm/cpu/piece.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Rank>
[[gnu::noinline]] Rank least_rank(const Rank* ranks, index_t count) {
  auto least = static_cast<Rank>(-1);
  for (index_t i = 0; i < count; ++i) least = detail::min(least, ranks[i]);
  return least;
}

template <class In>
struct cpu_least_kernel {
  using rank = typename In::value_type;
  static constexpr index_t turn = turn_of<rank>;
  static constexpr index_t round = turn * turns_of<rank>;

  least_problem<In> p;
  ranked<rank>* results;  // one for each thread; the first becomes the whole

  void operator()(cpu::team t) const {
    const index_t turns = ceil_div(p.in.size(), turn);
    const cpu::range mine = t.share(turns);
    if (t.thread < turns) results[t.thread] = least_of({mine.first * turn, min(mine.last * turn, p.in.size())});
    t.barrier();
    if (t.thread != 0) return;
    for (index_t other = 1; other < min<index_t>(t.threads, turns); ++other) {
      if (results[other].rank < results[0].rank) results[0] = results[other];
    }
  }

  ranked<rank> least_of(cpu::range mine) const {
    const fold<In, rank, std::plus<>> terms{p.in, {}};  // to read them; nothing is added
    const bool contiguous = p.is_contiguous();
    alignas(cpu::cache_line) rank buffers[2][turn];
    ranked<rank> best{static_cast<rank>(-1), mine.last};
    const rank* best_piece = nullptr;
    int spare = 0;
    for (index_t start = mine.first; start < mine.last; start += round) {
      const index_t turns = ceil_div(min(round, mine.last - start), turn);
      for (index_t k = 0; k < turns; ++k) {
        const index_t first = start + nth_turn<rank>(k, turns) * turn;
        const index_t count = min(turn, mine.last - first);
        const rank* const ranks = detail::piece_of_terms(terms, contiguous, first, count, buffers[spare]);
        const rank least = detail::least_rank(ranks, count);
        if (least < best.rank || (least == best.rank && first < best.index)) {
          best = {least, first};
          best_piece = ranks;
          spare = 1 - spare;
        }
      }
    }
    for (; *best_piece != best.rank; ++best_piece) ++best.index;
    return best;
  }
};

template <class Unit, class In>
ranked<typename In::value_type> cpu_least(const site<Unit>& at, const least_problem<In>& p) {
  const int threads = threads_to_read<typename In::value_type>(p.in.size());
  kernel_results<ranked<typename In::value_type>> results(at, threads);
  cpu::launch(at, threads, cpu_least_kernel<In>{p, results.data()});
  return results.front();
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
