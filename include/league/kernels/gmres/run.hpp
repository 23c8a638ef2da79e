// Sends a step of Arnoldi's process to its device's kernels.
#pragma once

#include <league/kernels/gmres/cpu/arnoldi.hpp>
#include <league/kernels/gmres/gpu/arnoldi.hpp>

namespace league::detail {

// `most` is the largest count of the solve. Returns the squares of the combination. With no rows there are no products
// to make, but the factors follow from those of other processes.
template <class Unit, class T>
double run_arnoldi(const site<Unit>& at, arnoldi_part part, const combination<T>& c, int most, wide_t<T>* inverse,
                   T* factors_on_host) {
  const arnoldi_problem<T>& p = c.p;
  const bool finds_factors = part == arnoldi_part::all || part == arnoldi_part::after_products;
  const row_pass extend{1, finds_factors ? p.count : 0, 4 * p.count,
                        extend_inverse<T>{p.products, inverse, p.count - 1}};
  const row_pass solve{1, finds_factors ? 1 + p.padded_count() : 0, 4 * p.count,
                       find_factors<T>{p.products, inverse, p.count, p.factors, factors_on_host}};
  if (at.is_gpu()) return gpu::arnoldi(at, part, c, most, extend, solve);
  if (p.n > 0 && (part == arnoldi_part::all || part == arnoldi_part::products)) detail::cpu_basis_products(at, p, most);
  cpu::run_pass(at, extend);
  cpu::run_pass(at, solve);
  return p.n > 0 && part != arnoldi_part::products ? detail::cpu_combine(at, c, most) : 0;
}

}  // namespace league::detail
