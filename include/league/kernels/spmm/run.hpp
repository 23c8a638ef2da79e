// Divides a product with several vectors, and sends it to its device's kernel.
#pragma once

#include <league/kernels/spmm/cpu/spmm.hpp>
#include <league/kernels/spmm/gpu/blocks.hpp>
#include <league/kernels/spmm/gpu/path.hpp>
#include <league/kernels/spmv/run.hpp>

namespace league::detail {

template <class Unit, class Matrix, class In, class Out>
void spmm_by_path(const site<Unit>& at, const sparse_product<Matrix, In, Out>& p) {
  namespace tuning = spmm_tuning;
  using product = sparse_product<Matrix, In, Out>;
  using kernel = gpu::merge_spmm<Matrix, In, Out>;
  const int width_bits = ceil_log2(min<index_t>(max<index_t>(p.width, kernel::narrowest), kernel::widest));
  const auto strips = ceil_div<index_t>(p.width, kernel::per_lane << width_bits);
  const index_t all_steps = p.rows + p.entries;
  const index_t steps =
      at.is_gpu()
          ? max(ceil_div(all_steps * strips << width_bits, at.facts.processors * tuning::gpu_threads_per_processor),
                tuning::gpu_least_steps)
          : max(max(ceil_div(all_steps, tuning::cpu_most_parts), tuning::cpu_part_products / p.width),
                tuning::cpu_least_steps);
  const index_t count = ceil_div(all_steps, steps);
  const scratch<index_t> first_rows(at, count);
  const scratch<typename product::sum> ends(at, 2 * count * p.width);
  const path_parts<product> parts{p, steps, count, first_rows.data(), ends.data()};
  if (at.is_gpu()) {
    const auto teams = ceil_div<index_t>(count << width_bits, kernel::threads);
    gpu::launch(at, teams * strips, kernel{parts, width_bits, static_cast<unsigned>(teams)});
  } else {
    detail::cpu_spmm(at, parts);
  }
  detail::for_each_row(at, count, p.width, 1, finish_first_rows<product>{parts});
}

// On a GPU that has matrix instructions.
template <class Unit, class Product>
void spmm_by_blocks(const site<Unit>& at, const Product& product, const packed_blocks& blocks) {
  detail::through_blocks(at, product, blocks, [&](const packed_product<Product>& p) {
    at.facts.instructions == isa_mma ? gpu::spmm_by_blocks<isa_mma>(at, p) : gpu::spmm_by_blocks<isa_mfma>(at, p);
  });
}

}  // namespace league::detail
