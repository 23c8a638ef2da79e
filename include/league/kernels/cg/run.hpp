// Sends the passes of conjugate gradients to their device's kernels.
#pragma once

#include <league/kernels/cg/cpu/passes.hpp>
#include <league/kernels/cg/gpu/passes.hpp>

namespace league::detail {

template <class Unit, class Pass>
typename Pass::sum run_pass(const site<Unit>& at, index_t n, const Pass& pass) {
  if (n == 0) return {};
  return at.is_gpu() ? gpu::sum_terms(at, n, gpu::pass_terms<Pass>{{}, pass}) : detail::cpu_pass(at, n, pass);
}

// Sums the forms, and takes the step with the scalars that `next` makes of them, if their verdict allows it. Without
// forms the step has its own scalars, and the result none.
template <class Unit, class Forms, class Real, class Step>
cg_iteration run_iteration(const site<Unit>& at, index_t n, const Forms* forms, cg_recurrence<Real> next, Step step) {
  if (n == 0) return {};
  if (at.is_gpu()) return gpu::iterate(at, n, forms, next, step);
  if (forms == nullptr) return {{}, detail::cpu_pass(at, n, step)};
  const cg_scalars scalars = next(detail::cpu_pass(at, n, *forms));
  step.take(scalars);
  return {scalars, scalars.verdict == cg_verdict::step ? detail::cpu_pass(at, n, step) : residual_sums{}};
}

}  // namespace league::detail
