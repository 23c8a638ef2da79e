// A pass over vectors on the CPU, whose sum does not depend on the number of threads.
#pragma once

#include <league/core/strided_rows.hpp>
#include <league/kernels/blas/cpu/reduce.hpp>

namespace league::detail {

template <class Pass>
struct pass_blocks {
  using element = typename Pass::element;
  using sum = typename Pass::sum;
  static constexpr index_t block = 256;  // short, so that the threads' shares are nearly those of the product

  struct {
    index_t n;
  } p;
  Pass pass;

  static bool is_contiguous() { return true; }

  // The terms are listed first: a loop that also summed them in order could not be vectorised.
  template <bool Contiguous>
  sum of(index_t first, index_t last) const {
    constexpr int chains = 8;
    const Pass mine = pass;  // or every store would make the compiler read the fields again
    const index_t count = last - first;
    sum terms[block];
    for (index_t i = 0; i < count; ++i) terms[i] = mine(host_memory{}, first + i);
    for (index_t i = count; i % chains != 0; ++i) terms[i] = {};
    sum totals[chains] = {};
    for (index_t i = 0; i < count; i += chains) {
      LEAGUE_EACH_REGISTER
      for (int c = 0; c < chains; ++c) totals[c] = totals[c] + terms[i + c];
    }
    for (int c = 1; c < chains; ++c) totals[0] = totals[0] + totals[c];
    return totals[0];
  }
};

template <class Unit, class Pass>
typename Pass::sum cpu_pass(const site<Unit>& at, index_t n, const Pass& pass) {
  // Every pass takes the threads of the heaviest, so that an element stays in one core's cache from pass to pass.
  constexpr double most_vectors = 11;
  const int threads = threads_to_stream<typename Pass::element>(most_vectors * static_cast<double>(n));
  return detail::cpu_reduce_parts(at, pass_blocks<Pass>{{n}, pass}, threads);
}

}  // namespace league::detail
