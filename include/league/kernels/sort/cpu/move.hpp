// Moves a sort's elements on the CPU. The order is known in advance, so the scattered reads are prefetched.
#pragma once

#include <cstring>

#include <league/cpu/launch.hpp>
#include <league/kernels/sort/cpu/tuning.hpp>
#include <league/kernels/sort/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class E>
struct cpu_move_kernel {
  element_move<E> move;

  void operator()(cpu::team t) const {
    const element_move<E> p = move;  // a copy, which no store can change
    const cpu::range mine = t.share(p.n);
    if (p.order != nullptr) {
      for (index_t i = mine.first; i < mine.last; ++i) {
        const E* const later = p.from + p.order[min(i + cpu_sort_tuning::move_lookahead, p.n - 1)] * p.from_stride;
        __builtin_prefetch(later);
        __builtin_prefetch(reinterpret_cast<const char*>(later + 1) - 1);
        p.to[i * p.to_stride] = p.from[p.order[i] * p.from_stride];
      }
    } else if (p.from_stride == 1 && p.to_stride == 1) {
      std::memcpy(p.to + mine.first, p.from + mine.first, static_cast<std::size_t>(mine.last - mine.first) * sizeof(E));
    } else {
      for (index_t i = mine.first; i < mine.last; ++i) p.to[i * p.to_stride] = p.from[i * p.from_stride];
    }
  }
};

template <class Unit, class E>
void cpu_move(const site<Unit>& at, const element_move<E>& p) {
  cpu::launch(at, cpu::threads_for(static_cast<double>(p.n), cpu_sort_tuning::thread_keys), cpu_move_kernel<E>{p});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
