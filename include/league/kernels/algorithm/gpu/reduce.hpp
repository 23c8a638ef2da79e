// Reductions on a GPU. Each reads its input once.
#pragma once

#include <limits>

#include <league/gpu/sum.hpp>
#include <league/kernels/algorithm/gpu/terms.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Named>
struct commuting_terms {
  using fold_type = problem_of<Named>;
  using value = typename fold_type::value;
  using loaded = typename fold_type::loaded;

  Named named;

  static value identity() { return fold_type::identity(); }
  static value combine(value a, value b) { return fold_type::sum(a, b); }

  loaded load(team /*t*/, index_t i) const { return named.value.in.load(device_access{}, i); }
  void add(value& total, index_t i, const loaded& x) const {
    total = combine(total, named.value.term(device_access{}, i, x));
  }
};

template <class Named>
struct least_terms {
  using value = typename problem_of<Named>::result;
  using loaded = typename decltype(problem_of<Named>::in)::loaded;

  Named named;

  // If nothing is less than this, then the first element is least.
  static value identity() { return {std::numeric_limits<decltype(value::rank)>::max(), 0}; }
  static value combine(value a, value b) { return b.rank < a.rank || (b.rank == a.rank && b.index < a.index) ? b : a; }

  loaded load(team /*t*/, index_t i) const { return named.value.in.load(device_access{}, i); }

  void add(value& least, index_t i, const loaded& x) const {
    const auto rank = named.value.in.finish(device_access{}, i, x);
    if (rank < least.rank) least = {rank, i};
  }
};

// For a user's operator, which need not commute and cannot run on the host. Each warp folds one span of the terms, and
// the last team folds the spans.
template <class Named>
struct ordered_reduce_kernel {
  using fold_type = decltype(problem_of<Named>::terms);
  using value = typename fold_type::value;
  using tile_type = term_tile<fold_type>;
  static constexpr int threads = tile_type::threads;

  struct shared {
    tile_type tile;
    typename partial_totals<value>::template shared<threads> totals;
  };

  Named named;
  index_t span;
  partial_totals<value> spans;
  value* result;

  void operator()(team t, shared& s) const {
    const fold_type& terms = named.value.terms;
    fold_span(t, s.tile);
    local<value> total{};
    if (spans.combine(t, s.totals, combiner<fold_type>{terms}, total) && t.thread() == 0)
      *t.global(result) = terms.combine(named.value.init, total);
  }

  template <class Team>
  void fold_span(Team t, tile_type& tile) const {
    const fold_type& terms = named.value.terms;
    const index_t number = t.index() * (threads / Team::lanes) + t.warp();
    const index_t start = number * span;
    const index_t end = min(start + span, terms.size());
    local<value> total{};
    for (index_t first = start; first < end; first += tile.warp_size(t)) {
      const int length = tile.load(t, terms, first, end - first);
      const int active = t.count(t.ballot(length > 0));
      const value through = t.warp_inclusive_scan(tile.fold_run(t, terms, length), combiner<fold_type>{terms}, active);
      const value part = t.shuffle(through, active - 1);
      total = first == start ? part : terms.combine(total, part);
      t.sync_warp();
    }
    if (t.lane() == 0 && start < end) spans.store(t, number, total);
  }
};

LEAGUE_END_INLINE

template <class Unit, class Fold>
typename Fold::value reduce(const site<Unit>& at, const reduce_problem<Fold>& p) {
  const index_t n = p.terms.size();
  if constexpr (Fold::commutes) {
    return Fold::sum(p.init,
                     gpu::sum_terms(at, n, commuting_terms<named_t<Unit, Fold>>{gpu::name_problem(at, p.terms)}));
  } else {
    using kernel = ordered_reduce_kernel<named_t<Unit, reduce_problem<Fold>>>;
    // More teams than can run at once, so that the last of them are short.
    const index_t most_teams = index_t{at.facts.processors} * 2 * algorithm_tuning::teams_per_processor;
    const index_t warps = kernel::threads / at.facts.lanes;
    const index_t span = round_up<index_t>(ceil_div(n, most_teams * warps), at.facts.lanes * kernel::tile_type::items);
    const index_t spans = ceil_div(n, span);
    const index_t teams = ceil_div(spans, warps);
    const partial_space<typename Fold::value> space(at, spans, teams);
    const host_result<typename Fold::value> result(at);
    gpu::launch(at, teams, kernel{gpu::name_problem(at, p), span, space.totals(), result.data()});
    return result.value();
  }
}

template <class Unit, class Problem>
typename Problem::result least(const site<Unit>& at, const Problem& p) {
  return gpu::sum_terms(at, p.in.size(), least_terms<named_t<Unit, Problem>>{gpu::name_problem(at, p)});
}

}  // namespace league::detail::gpu
