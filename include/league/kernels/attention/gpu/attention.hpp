// Attention on a GPU: the choice of kernel. Every row of every operand is whole, aligned 16-byte chunks.
#pragma once

#include <league/kernels/attention/gpu/backward.hpp>
#include <league/kernels/attention/gpu/forward.hpp>
#include <league/kernels/attention/gpu/hopper.hpp>
#include <league/kernels/attention/gpu/hopper_backward.hpp>

namespace league::detail::gpu {

template <unsigned Isa, int Dim, class Unit, template <class, class> class Problem, class T, class Adjust>
void attend_up_to(const site<Unit>& at, const Problem<T, Adjust>& p) {
  constexpr bool is_forward = std::is_same_v<Problem<T, Adjust>, attention_problem<T, Adjust>>;
  if constexpr (Isa == isa_mma && !adjusts_scores<Adjust> && (is_forward || Dim <= 128)) {
    using tiling =
        typename std::conditional_t<is_forward, hopper_attention_tuning<T, Dim>, hopper_gradient_tuning<T, Dim>>::type;
    if (gpu::uses_hopper(at) && gpu::suits_hopper<tiling>(p)) return gpu::attend_on_hopper<tiling>(at, p);
  }
  gpu::attend<Isa, Dim>(at, p);
}

template <unsigned Isa, class Unit, class Problem>
void attend_on(const site<Unit>& at, const Problem& p) {
  const int dim = max(p.shape.dim, p.shape.value_dim);
  if (dim <= 64) return gpu::attend_up_to<Isa, 64>(at, p);
  dim <= 128 ? gpu::attend_up_to<Isa, 128>(at, p) : gpu::attend_up_to<Isa, 256>(at, p);
}

// The forward or the backward problem.
template <class Unit, template <class, class> class Problem, class T, class Adjust>
void attention(const site<Unit>& at, const Problem<T, Adjust>& p) {
  if constexpr (!is_16_bit_float<T>) {
    gpu::attend_on<isa_any>(at, p);
  } else {
    gpu::with_isa(at, [&](auto set) { gpu::attend_on<set()>(at, p); });
  }
}

}  // namespace league::detail::gpu
