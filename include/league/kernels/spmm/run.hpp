// Sends a product with several vectors to its device's kernel.
#pragma once

#include <league/kernels/copy/run.hpp>
#include <league/kernels/spmm/cpu/spmm.hpp>
#include <league/kernels/spmm/gpu/blocks.hpp>
#include <league/kernels/spmm/gpu/path.hpp>
#include <league/kernels/spmv/run.hpp>

namespace league::detail {

// For arguments that settles_without_matrix has not settled.
template <class Unit, class Matrix, class In, class Out, class Sum>
void run_spmm(const site<Unit>& at, const Matrix& a, const view<const In, 2>& b, const view<Out, 2>& c, Sum alpha,
              Sum beta) {
  constexpr bool may_be_blocked = is_16_bit_float<In> && is_plan<Matrix>;
  const current_matrix<Matrix> matrix(at, a);
  auto p = detail::product_of(matrix.view(), b, c, alpha, beta);
  bool is_blocked = false;
  if constexpr (may_be_blocked) is_blocked = a.kernel() == spmv_kernel::blocked && at.facts.instructions != isa_plain;
  const auto pitch = round_up<index_t>(p.width, is_blocked ? gpu::per_chunk<In> : 1);
  const bool is_usable =
      (p.width == 1 || b.stride(1) == 1) &&
      (!is_blocked || (pitch == p.width && gpu::rows_aligned(b.data(), b.stride(0), gpu::chunk_bytes)));
  const scratch<In> packed(at, is_usable ? 0 : b.extent(0) * pitch);
  if (!is_usable) {
    detail::run_copy<Unit>(b, view_of(at.where, packed.data(), b.extent(0), pitch).slice(1, 0, p.width));
    p.x = detail::as_numbers(packed.data());
    p.x_stride = pitch;
  }
  if constexpr (may_be_blocked) {
    const packed_blocks blocks = plan_access::state(a).blocks.view();
    if (is_blocked && at.facts.instructions == isa_mma) return gpu::spmm_by_blocks<isa_mma>(at, p, blocks);
    if (is_blocked) return gpu::spmm_by_blocks<isa_mfma>(at, p, blocks);
  }
  if (at.is_gpu()) {
    if (!gpu::spmm_by_path(at, p, detail::is_known_valid(a))) detail::name_fault(at, matrix.view());
    return csr_access::mark_valid(a);
  }
  namespace tuning = spmm_tuning;
  detail::validate_once(at, a);
  const index_t steps = max(ceil_div(p.rows + p.entries, tuning::cpu_most_parts), tuning::cpu_part_products / p.width);
  const path_space<decltype(p)> space(at, p, max(steps, tuning::cpu_least_steps));
  detail::cpu_spmm(at, space.parts());
  cpu::run_pass(at, space.finishing());
}

}  // namespace league::detail
