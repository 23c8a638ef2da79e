// Sends a product with one vector to its device's kernel.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/checks.hpp>
#include <league/kernels/spmv/cpu/blocked.hpp>
#include <league/kernels/spmv/cpu/pack_blocks.hpp>
#include <league/kernels/spmv/cpu/path.hpp>
#include <league/kernels/spmv/cpu/rows.hpp>
#include <league/kernels/spmv/gpu/blocked.hpp>
#include <league/kernels/spmv/gpu/pack_blocks.hpp>
#include <league/kernels/spmv/gpu/path.hpp>
#include <league/kernels/spmv/gpu/rows.hpp>
#include <league/kernels/spmv/options.hpp>
#include <league/kernels/spmv/tuning.hpp>

namespace league::detail {

// Returns false if it met an offset or a column that is out of order or range, which it did not follow.
template <class Unit, class T, class Matrix>
bool spmv_by_path(const site<Unit>& at, const sparse_product<Matrix, T>& p, bool is_known_valid = false) {
  return at.is_gpu() ? gpu::spmv_by_path(at, p) : detail::cpu_spmv_by_path(at, p, is_known_valid);
}

// `repeats` may be null.
template <class Unit, class T, class Matrix>
void spmv_by_rows(const site<Unit>& at, const sparse_product<Matrix, T>& p, const row_repeat* repeats) {
  if (!at.is_gpu()) return detail::cpu_spmv_by_rows(at, p, repeats);
  repeats != nullptr ? gpu::spmv_by_rows<true>(at, p, repeats) : gpu::spmv_by_rows<false>(at, p, repeats);
}

template <class Unit, class T, class Matrix>
void spmv_by_blocks(const site<Unit>& at, const sparse_product<Matrix, T>& product, const packed_blocks& blocks) {
  const scratch<T> partials(at, blocks.slots() * block_side);
  const packed_product<sparse_product<Matrix, T>> p{product, blocks, partials.data()};
  if (at.is_gpu()) return gpu::spmv_by_blocks(at, p);
  detail::cpu_spmv_by_blocks(at, p);
  cpu::run_pass(at, detail::joining_pieces(p));
}

// For arguments that settles_without_matrix has not settled.
template <class Unit, class Matrix, class T>
void run_spmv(const site<Unit>& at, const Matrix& a, const view<const T, 2>& x, const view<T, 2>& y, number_t<T> alpha,
              number_t<T> beta, bool is_known_valid) {
  const current_matrix<Matrix> matrix(at, a);
  const auto p = detail::product_of(matrix.view(), x, y, alpha, beta);
  if constexpr (is_plan<Matrix>) {
    const auto& plan = plan_access::state(a);
    if (plan.kernel == spmv_kernel::blocked) return detail::spmv_by_blocks(at, p, plan.blocks.view());
    if (plan.kernel != spmv_kernel::merge_path) return detail::spmv_by_rows(at, p, plan.repeats.data());
  }
  if (!detail::spmv_by_path(at, p, is_known_valid)) detail::name_fault(at, matrix.view());
  if (!is_known_valid) csr_access::mark_valid(a);
}

// A plan's choice, from the share of entries in repeated rows and the mean entries of a block.
template <class T, class Unit>
spmv_kernel choose_kernel(const site<Unit>& at, bool is_regular, double repeated, double fill) {
  namespace tuning = plan_tuning;
  const bool has_matrix_instructions = is_16_bit_float<T> && at.facts.instructions != isa_plain;
  if (has_matrix_instructions && fill >= tuning::least_fill_for_matrix_instructions) return spmv_kernel::blocked;
  if (repeated >= (at.is_gpu() ? tuning::least_repeated_on_gpu : tuning::least_repeated_on_cpu))
    return spmv_kernel::patterns;
  if (fill >= (at.is_gpu() ? tuning::least_fill_on_gpu : tuning::least_fill_on_cpu)) return spmv_kernel::blocked;
  return is_regular ? spmv_kernel::rows : spmv_kernel::merge_path;
}

// A pass over the pieces of a blocked matrix that is being built.
template <template <class, class> class Pass, class Value, class Unit, class... Members>
void walk_pieces(const site<Unit>& at, index_t count, index_t length, Members... members) {
  at.is_gpu() ? gpu::launch(at, gpu::each_row_by_warp(at, count, Pass<Value, gpu::warp_walk>{members...}))
              : cpu::run_pass(at, row_pass{1, count, length, Pass<Value, thread_walk>{members...}});
}

}  // namespace league::detail
