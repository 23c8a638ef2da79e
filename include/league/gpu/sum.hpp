// Reduces with an operator that commutes and has an identity, reading each term once.
//
// The terms have the types `value` and `loaded`, load(team, i), add(total, i, loaded), and the static functions
// identity and combine. A thread adds its terms in rising order.
#pragma once

#include <league/gpu/last_team.hpp>
#include <league/gpu/phases.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The base of terms that add up from zero.
template <class Sum>
struct summed {
  using value = Sum;

  static Sum identity() { return {}; }
  static Sum combine(Sum a, Sum b) { return a + b; }
};

// The usual end of a sum. The place is in device or pinned memory.
template <class T>
struct store_at {
  T* place;

  void operator()(team t, const T& total) const { *t.global(place) = total; }
};

// Team i sums tiles i, i + teams, and so on. One thread calls `finish` with the total.
template <class Terms, class Finish = store_at<typename Terms::value>>
struct sum_kernel {
  using value = typename Terms::value;
  using loaded = typename Terms::loaded;

  static constexpr int threads = 256;
  static constexpr int teams_per_processor = 8;  // chosen: as many as can be resident
  static constexpr int in_flight = loads_in_flight<loaded>;
  static constexpr index_t tile = index_t{threads} * in_flight;

  using shared = typename partial_totals<value>::template shared<threads>;

  struct combiner {
    value operator()(const value& a, const value& b) const { return Terms::combine(a, b); }
  };

  Terms terms;
  index_t n;
  partial_totals<value> partials;
  Finish finish;

  void operator()(team t, shared& s) const {
    local<value> total = t.reduce(add_terms(t), combiner{}, s.totals);
    if (partials.teams > 1) {
      if (t.thread() == 0) partials.store(t, t.index(), total);
      if (!partials.combine(t, s, combiner{}, total)) return;
    }
    if (t.thread() == 0) finish(t, total);
  }

  value add_terms(team t) const {
    local<value> total = Terms::identity();
    index_t first = t.index() * tile + t.thread();
    for (; first + (tile - threads) < n; first += partials.teams * tile) {
      local<vec<loaded, in_flight>> batch{};
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i) batch.v[i] = terms.load(t, first + i * threads);
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i) terms.add(total, first + i * threads, batch.v[i]);
    }
    LEAGUE_NO_UNROLL
    for (; first < n; first += threads) terms.add(total, first, terms.load(t, first));
    return total;
  }
};

LEAGUE_END_INLINE

// The memory of a sum of n > 0 terms.
template <class Terms>
class sum_space {
 public:
  using kernel = sum_kernel<Terms>;
  using value = typename Terms::value;

  template <class Unit>
  sum_space(const site<Unit>& at, index_t n)
      : n_(n),
        teams_(min(ceil_div(n, kernel::tile), index_t{at.facts.processors} * kernel::teams_per_processor)),
        partials_(at, teams_, teams_) {}

  template <class Finish = store_at<value>>
  phase<sum_kernel<Terms, Finish>> sum(const Terms& terms, const Finish& finish) const {
    return {teams_, {terms, n_, partials_.totals(), finish}};
  }

 private:
  index_t n_;
  index_t teams_;
  partial_space<value> partials_;
};

template <class Unit, class Terms>
typename Terms::value sum_terms(const site<Unit>& at, index_t n, const Terms& terms) {
  const host_result<typename Terms::value> result(at);
  gpu::launch(at, sum_space<Terms>(at, n).sum(terms, {result.data()}));
  return result.value();
}

}  // namespace league::detail::gpu
