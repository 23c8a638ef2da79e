// Many binary searches on the CPU. All halve a range of the same length, so a group of them can go in step, with no
// branch on the data and with their cache misses in flight together.
#pragma once

#include <league/kernels/algorithm/cpu/piece.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Problem>
struct cpu_search_kernel {
  using needle = typename decltype(Problem::needles)::value_type;
  static constexpr index_t group = min(cpu_algorithm_tuning::searches, piece_of<needle>);

  Problem p;

  void operator()(cpu::team t) const {
    const Problem own = p;
    const strided_access strided;
    const bool contiguous = detail::all_contiguous(own.sorted);
    const index_t n = own.needles.size();
    const cpu::range mine = t.share(ceil_div(n, group));
    for (index_t first = mine.first * group; first < mine.last * group; first += group) {
      const index_t count = min(group, n - first);
      held_t<needle> needles[group];
      index_t places[group] = {};  // each result is from its place to its place plus the length
      LEAGUE_SCALAR_LOOP
      for (index_t j = 0; j < count; ++j) needles[j] = detail::hold(detail::read(own.needles, strided, first + j));
      for (index_t length = own.sorted.size(); length > 0; length /= 2) {
        const index_t skip = length - length / 2;
        detail::for_piece(contiguous, count, [&](auto a, index_t j) {
          const bool precedes =
              own.precedes(detail::read(own.sorted, a, places[j] + skip - 1), detail::unhold<needle>(needles[j]));
          places[j] += skip & -index_t{precedes};
        });
      }
      LEAGUE_SCALAR_LOOP
      for (index_t j = 0; j < count; ++j) own.out.store(strided, first + j, places[j]);
    }
  }
};

template <class Unit, class Sorted, class Needles, class Out, class Precedes>
void cpu_search(const site<Unit>& at, const search_problem<Sorted, Needles, Out, Precedes>& p) {
  const int threads = threads_to_read<index_t>(p.needles.size() * (1 + ceil_log2(p.sorted.size())));
  cpu::launch(at, threads, cpu_search_kernel<search_problem<Sorted, Needles, Out, Precedes>>{p});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
