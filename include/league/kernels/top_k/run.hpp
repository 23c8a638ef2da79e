// Sends a selection to its device's kernel.
#pragma once

#include <league/kernels/top_k/cpu/top_k.hpp>
#include <league/kernels/top_k/gpu/top_k.hpp>

namespace league::detail {

template <class Unit, class Order>
void run_top_k(const site<Unit>& at, const top_k_problem<Order>& p) {
  at.is_gpu() ? gpu::top_k(at, p) : cpu::top_k(at, p);
}

}  // namespace league::detail
