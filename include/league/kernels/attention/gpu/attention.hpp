// Attention on a GPU: the choice of kernel. Every row of every operand is whole, aligned 16-byte chunks.
#pragma once

#include <league/kernels/attention/gpu/backward.hpp>
#include <league/kernels/attention/gpu/forward.hpp>
#include <league/kernels/attention/gpu/hopper.hpp>
#include <league/kernels/attention/gpu/hopper_backward.hpp>

namespace league::detail::gpu {

template <unsigned Isa, int Dim, class Unit, template <class, class> class Problem, class T, class Adjust, class Layout>
void attend_up_to(const site<Unit>& at, const Problem<T, Adjust>& p, const Layout& layout) {
  constexpr bool is_forward = std::is_same_v<Problem<T, Adjust>, attention_problem<T, Adjust>>;
  if constexpr (Isa == isa_mma && !adjusts_scores<Adjust> && (is_forward || Dim <= 128)) {
    using tiling =
        typename std::conditional_t<is_forward, hopper_attention_tuning<T, Dim>, hopper_gradient_tuning<T, Dim>>::type;
    if (gpu::uses_hopper(at) && gpu::suits_hopper<tiling>(p, layout))
      return gpu::attend_on_hopper<tiling>(at, p, layout);
  }
  gpu::attend<Isa, Dim>(at, p, layout);
}

template <unsigned Isa, class Unit, class Problem, class Layout>
void attend_on(const site<Unit>& at, const Problem& p, const Layout& layout) {
  const int dim = max(p.shape.dim, p.shape.value_dim);
  if (dim <= 64) return gpu::attend_up_to<Isa, 64>(at, p, layout);
  dim <= 128 ? gpu::attend_up_to<Isa, 128>(at, p, layout) : gpu::attend_up_to<Isa, 256>(at, p, layout);
}

// The forward or the backward problem. After a fault in the layout, the backward pass stops before its second launch.
template <class Unit, template <class, class> class Problem, class T, class Adjust, class Layout = padded_layout>
void attention(const site<Unit>& at, const Problem<T, Adjust>& p, const Layout& layout = {}) {
  if constexpr (!is_16_bit_float<T>) {
    gpu::attend_on<isa_any>(at, p, layout);
  } else {
    gpu::with_isa(at, [&](auto set) { gpu::attend_on<set()>(at, p, layout); });
  }
}

}  // namespace league::detail::gpu
