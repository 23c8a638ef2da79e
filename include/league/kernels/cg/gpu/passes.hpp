// The passes over vectors on a GPU. An iteration's inner products and its update are two phases of one launch, and the
// scalars between them stay on the device.
#pragma once

#include <league/gpu/sum.hpp>
#include <league/kernels/cg/passes.hpp>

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

template <class Real>
struct store_scalars {
  cg_recurrence<Real> next;
  cg_scalars* place;

  template <class Sum>
  void operator()(team t, const Sum& total) const {
    *t.global(place) = next(total);
  }
};

template <class Step>
struct step_kernel {
  using kernel = sum_kernel<pass_terms<Step>>;
  using shared = typename kernel::shared;
  static constexpr int threads = kernel::threads;

  kernel update;
  const cg_scalars* scalars;  // null if the step has its own

  void operator()(team t, shared& s) const {
    local<kernel> mine = kernel(update);
    if (scalars != nullptr) {
      if (t.global(scalars)->verdict != cg_verdict::step) return;
      mine.terms.pass.take(*t.global(scalars));
    }
    mine(t, s);
  }
};

LEAGUE_END_INLINE

template <class Unit, class Forms, class Real, class Step>
cg_iteration iterate(const site<Unit>& at, index_t n, const Forms* forms, cg_recurrence<Real> next, const Step& step) {
  const tally<cg_iteration> result(at);
  cg_scalars* const scalars = forms != nullptr ? &result.data()->scalars : nullptr;
  const sum_space<pass_terms<Forms>> forms_space(at, n);
  const sum_space<pass_terms<Step>> step_space(at, n);
  auto first = forms_space.sum({{}, forms != nullptr ? *forms : Forms{}}, store_scalars<Real>{next, scalars});
  if (forms == nullptr) first.teams = 0;
  const auto second = step_space.sum({{}, step}, {&result.data()->sums});
  gpu::launch_phases(at, result, first, phase{second.teams, step_kernel<Step>{second.kernel, scalars}});
  return result.value();
}

}  // namespace league::detail::gpu
