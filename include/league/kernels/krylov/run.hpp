// Sends the passes of the iterative solvers to their device's kernels.
#pragma once

#include <league/kernels/krylov/cpu/passes.hpp>
#include <league/kernels/krylov/gpu/passes.hpp>

namespace league::detail {

template <class Unit, class Pass>
typename Pass::sum run_pass(const site<Unit>& at, index_t n, const Pass& pass) {
  if (n == 0) return {};
  return at.is_gpu() ? gpu::sum_terms(at, n, gpu::pass_terms<Pass>{{}, pass}) : detail::cpu_pass(at, n, pass);
}

// Sums the forms, and takes the step with the scalars that `next` makes of them, if their verdict allows it. A step
// that runs alone has its own scalars.
template <class Unit, class Forms, class Next, class Step>
iteration_of<Forms, Next, Step> run_iteration(const site<Unit>& at, index_t n, iteration_part part, const Forms& forms,
                                              const Next& next, Step step) {
  if (n == 0) return {};
  if (at.is_gpu()) return gpu::iterate(at, n, part, forms, next, step);
  iteration_of<Forms, Next, Step> result{};
  if (part != iteration_part::step) {
    result.forms = detail::cpu_pass(at, n, forms);
    result.scalars = next(result.forms);
    if (part == iteration_part::forms || result.scalars.verdict != step_verdict::step) return result;
    step.take(result.scalars);
  }
  result.sums = detail::cpu_pass(at, n, step);
  return result;
}

}  // namespace league::detail
