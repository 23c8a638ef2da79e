// Sends a step of Arnoldi's process to its device's kernels.
#pragma once

#include <league/kernels/gmres/cpu/arnoldi.hpp>
#include <league/kernels/gmres/gpu/arnoldi.hpp>

namespace league::detail {

// The two passes that turn the inner products into factors. They have no rows unless they are wanted.
template <class T>
auto factor_passes(const arnoldi_problem<T>& p, bool is_wanted, wide_t<T>* inverse, T* factors_on_host) {
  return std::pair(
      row_pass{1, is_wanted ? p.count : 0, 4 * p.count, extend_inverse<T>{p.products, inverse, p.count - 1}},
      row_pass{1, is_wanted ? 1 + p.padded_count() : 0, 4 * p.count,
               find_factors<T>{p.products, inverse, p.count, p.factors, factors_on_host}});
}

// The products, the inverse and the factors are all on the host. The basis is not read.
template <class Unit, class T>
void find_factors_on_host(const site<Unit>& at, const arnoldi_problem<T>& p, wide_t<T>* inverse) {
  const site<Unit> host(at.operation, device::host());
  const auto [extend, solve] = detail::factor_passes(p, true, inverse, p.factors);
  cpu::run_pass(host, extend);
  cpu::run_pass(host, solve);
}

// `most` is the largest count of the solve. Returns the squares of the combination.
template <class Unit, class T>
double run_arnoldi(const site<Unit>& at, arnoldi_part part, const combination<T>& c, int most, wide_t<T>* inverse,
                   T* factors_on_host) {
  const arnoldi_problem<T>& p = c.p;
  const auto [extend, solve] = detail::factor_passes(p, part == arnoldi_part::all, inverse, factors_on_host);
  if (at.is_gpu()) return gpu::arnoldi(at, part, c, most, extend, solve);
  if (p.n > 0 && (part == arnoldi_part::all || part == arnoldi_part::products)) detail::cpu_basis_products(at, p, most);
  cpu::run_pass(at, extend);
  cpu::run_pass(at, solve);
  return p.n > 0 && part != arnoldi_part::products ? detail::cpu_combine(at, c, most) : 0;
}

}  // namespace league::detail
