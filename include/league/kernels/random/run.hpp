// Checks a random fill, and runs it on its device. random.hpp has the contracts.
#pragma once

#include <league/kernels/copy/run.hpp>
#include <league/kernels/random/cpu/random.hpp>
#include <league/kernels/random/gpu/random.hpp>

namespace league::detail {

template <class Draws, class Unit, class T, int Rank>
void run_random_fill(const char* operation, const view<T, Rank>& to, std::uint64_t seed, std::uint64_t offset) {
  static_assert(is_random_real<T>, "league: random numbers are float, double, half or bfloat16");
  detail::check_distinct_elements(operation, "v", to);
  if (to.size() == 0) return;
  const site<Unit> at(operation, to.where());
  const auto plan = detail::plan_copy(to.extents(), detail::row_major_strides(operation, to.extents()), to.strides());
  const bool in_order = plan.is_dense(&copy_dimension::from) && plan.is_dense(&copy_dimension::to);
  const scratch<T> staged(at, in_order ? 0 : to.size());
  const fill_problem<T> p{in_order ? to.data() : staged.data(), to.size(), seed, offset / draws_per_block<T>,
                          static_cast<int>(offset % draws_per_block<T>)};
  at.is_gpu() ? gpu::fill_random<Draws>(at, p) : detail::cpu_fill_random<Draws>(at, p);
  if (in_order) return;
  detail::copy_within(at, memory_source<raw_t<T>>{reinterpret_cast<const raw_t<T>*>(p.data)},
                      reinterpret_cast<raw_t<T>*>(to.data()), plan);
}

}  // namespace league::detail
