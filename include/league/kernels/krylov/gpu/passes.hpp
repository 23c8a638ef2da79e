// The passes over vectors on a GPU. An iteration's inner products and its update are two phases of one launch, and the
// scalars between them stay on the device.
#pragma once

#include <league/gpu/sum.hpp>
#include <league/kernels/krylov/passes.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Pass>
struct pass_terms : summed<typename Pass::sum> {
  using loaded = typename Pass::sum;

  Pass pass;

  template <class Team>
  loaded load(Team t, index_t i) const {
    return pass(t, i);
  }

  void add(loaded& total, index_t /*i*/, loaded term) const { total = total + term; }
};

template <class Next, class Iteration>
struct store_scalars {
  Next next;
  Iteration* place;

  template <class Sum>
  void operator()(team t, const Sum& total) const {
    t.global(place)->forms = total;
    t.global(place)->scalars = next(total);
  }
};

template <class Step, class Scalars>
struct step_kernel {
  using kernel = sum_kernel<pass_terms<Step>>;
  using shared = typename kernel::shared;
  static constexpr int threads = kernel::threads;

  kernel update;
  const Scalars* scalars;  // null if the step has its own

  void operator()(team t, shared& s) const {
    local<kernel> mine = kernel(update);
    if (scalars != nullptr) {
      if (t.global(scalars)->verdict != step_verdict::step) return;
      mine.terms.pass.take(*t.global(scalars));
    }
    mine(t, s);
  }
};

LEAGUE_END_INLINE

template <class Unit, class Forms, class Next, class Step>
auto iterate(const site<Unit>& at, index_t n, iteration_part part, const Forms& forms, const Next& next,
             const Step& step) {
  using outcome = iteration_of<Forms, Next, Step>;
  const tally<outcome> result(at);
  const sum_space<pass_terms<Forms>> forms_space(at, n);
  const sum_space<pass_terms<Step>> step_space(at, n);
  auto first = forms_space.sum({{}, forms}, store_scalars<Next, outcome>{next, result.data()});
  if (part == iteration_part::step) first.teams = 0;
  const auto second = step_space.sum({{}, step}, {&result.data()->sums});
  const step_kernel<Step, decltype(outcome::scalars)> update{
      second.kernel, part == iteration_part::both ? &result.data()->scalars : nullptr};
  gpu::launch_phases(at, result, first, phase{part == iteration_part::forms ? 0 : second.teams, update});
  return result.value();
}

}  // namespace league::detail::gpu
