// Merge path on the CPU. A thread cuts each of its blocks into a few parts, and merges those side by side with no
// branch on the data, so that their chains of loads and comparisons overlap.
#pragma once

#include <league/core/search.hpp>
#include <league/kernels/algorithm/cpu/piece.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Problem>
struct cpu_merge_kernel {
  using value = typename Problem::value;
  static constexpr int chains = cpu_algorithm_tuning::merge_chains;
  static constexpr index_t block = cpu_algorithm_tuning::merge_bytes / sizeof(value);

  // A place on the path: so many elements of each input come before it.
  struct point {
    index_t a;
    index_t b;
  };

  Problem p;

  void operator()(cpu::team t) const {
    const Problem own = p;  // a copy, which no store can change
    const cpu::range mine = t.share(own.out.size());
    for (index_t first = mine.first; first < mine.last; first += block) {
      const index_t count = min(block, mine.last - first);
      const bool is_sorted = detail::all_contiguous(own.a, own.b, own.out)
                                 ? merge_block(own, contiguous_access{}, first, count)
                                 : merge_block(own, strided_access{}, first, count);
      if (!is_sorted) return __atomic_store_n(own.disorder, 1, __ATOMIC_RELAXED);
    }
  }

  template <class Access>
  [[gnu::always_inline]] static bool merge_block(const Problem& p, Access access, index_t first, index_t count) {
    point cuts[chains + 1];
    for (int c = 0; c <= chains; ++c) {
      const index_t results = first + count * c / chains;
      const index_t from_a = detail::first_not(max<index_t>(0, results - p.b.size()), min(results, p.a.size()),
                                               [&](index_t i) { return p.is_within(access, i, results); });
      cuts[c] = {from_a, results - from_a};
      if (c > 0 && (cuts[c].a < cuts[c - 1].a || cuts[c].b < cuts[c - 1].b)) return false;
    }
    if (falls(p, access, p.a, cuts[0].a, cuts[chains].a) || falls(p, access, p.b, cuts[0].b, cuts[chains].b))
      return false;
    point at[chains];
    for (int c = 0; c < chains; ++c) at[c] = cuts[c];
    for (index_t steps = safe_steps(at, cuts + 1); steps > 0; steps = safe_steps(at, cuts + 1)) {
      for (; steps > 0; --steps) {
        LEAGUE_EACH_REGISTER
        for (int c = 0; c < chains; ++c) step(p, access, at[c]);
      }
    }
    for (int c = 0; c < chains; ++c) {
      point rest = at[c];
      while (rest.a < cuts[c + 1].a && rest.b < cuts[c + 1].b) step(p, access, rest);
      for (; rest.a < cuts[c + 1].a; ++rest.a) p.out.store(access, rest.a + rest.b, detail::read(p.a, access, rest.a));
      for (; rest.b < cuts[c + 1].b; ++rest.b) p.out.store(access, rest.a + rest.b, detail::read(p.b, access, rest.b));
    }
    return true;
  }

  template <class Access, class Sequence>
  [[gnu::always_inline]] static bool falls(const Problem& p, Access access, const Sequence& s, index_t first,
                                           index_t last) {
    unsigned any = 0;
    for (index_t i = max<index_t>(first, 1); i < last; ++i)
      any |= p.less(detail::read(s, access, i), detail::read(s, access, i - 1)) ? 1U : 0U;
    return any != 0;
  }

  // That every part can take before one of its inputs might end.
  [[gnu::always_inline]] static index_t safe_steps(const point* at, const point* ends) {
    index_t steps = block;
    LEAGUE_EACH_REGISTER
    for (int c = 0; c < chains; ++c) steps = min(steps, min(ends[c].a - at[c].a, ends[c].b - at[c].b));
    return steps;
  }

  template <class Access>
  [[gnu::always_inline]] static void step(const Problem& p, Access access, point& at) {
    const value x = detail::hold(detail::read(p.a, access, at.a));
    const value y = detail::hold(detail::read(p.b, access, at.b));
    const bool takes_b = p.is_less(y, x);
    p.out.store(access, at.a + at.b, detail::unhold<typename Problem::element>(takes_b ? y : x));
    at.a += takes_b ? 0 : 1;
    at.b += takes_b ? 1 : 0;
  }
};

template <class Unit, class Problem>
void cpu_merge(const site<Unit>& at, const Problem& p) {
  const int threads = cpu::threads_for(static_cast<double>(p.out.size()), 4 * cpu_algorithm_tuning::thread_calls);
  cpu::launch(at, threads, cpu_merge_kernel<Problem>{p});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
