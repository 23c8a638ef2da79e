// The blocked format times a vector on the CPU. It streams the blocks once, and a block row's sums stay in the
// first-level cache.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/cpu/simd_memory.hpp>
#include <league/kernels/spmv/blocks.hpp>
#include <league/kernels/spmv/cpu/tuning.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T, class Matrix>
struct cpu_blocked_kernel {
  using value = typename Matrix::value;
  using layout = block_layout<value>;

  packed_product<sparse_product<Matrix, T>> p;
  index_t task_pieces;

  void operator()(cpu::team t) const {
    for (index_t first = t.thread * task_pieces; first < p.blocks.count; first = t.next_task() * task_pieces) {
      for (index_t number = first; number < min(first + task_pieces, p.blocks.count); ++number) multiply(number);
    }
  }

  void multiply(index_t number) const {
    const block_piece piece = p.blocks.pieces[number];
    const unsigned char* const bytes = p.blocks.bytes + piece.start * layout::unit;
    T sums[block_side] = {};
    index_t start = 0;
    for (index_t b = 0; b < piece.blocks; ++b) {
      const layout block{p.blocks.headers[piece.first_block + b], piece.is_gathered != 0};
      const index_t end = index_t{block.header.end} * layout::unit;
      for (index_t line = start; line < end; line += cpu::cache_line) cpu::prefetch_in_streams(bytes, line);
      T gathered[block_side];
      const T* x = p.product.x + block.header.column;
      if (block.is_gathered || p.product.x_stride != 1) {
        for (int c = 0; c < block.header.width(); ++c)
          gathered[c] = p.product.x[block.column(bytes + start, c) * p.product.x_stride];
        x = gathered;
      }
      block.is_dense() ? add_dense(block, bytes + start, x, sums) : add_sparse(block, bytes + start, x, sums);
      start = end;
    }
    for (int row = 0; row < block_side; ++row) p.finish(host_memory{}, piece, number, row, 0, sums[row]);
  }

  static void add_sparse(layout block, const unsigned char* bytes, const T* x, T* sums) {
    const auto* const values = reinterpret_cast<const value*>(bytes);
    const unsigned char* const places = bytes + block.places();
    for (int i = 0; i < block.header.entries(); ++i) {
      T& sum = sums[places[i] / block_side];
      sum = multiply_add(convert<T>(values[i]), x[places[i] % block_side], sum);
    }
  }

  static void add_dense(layout block, const unsigned char* bytes, const T* x, T* sums) {
    constexpr int width = min(cpu::width<T>, block_side);
    const auto* const values = reinterpret_cast<const value*>(bytes);
    cpu::vec<T> totals[block_side / width];
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < block_side / width; ++v) totals[v] = cpu::load(sums + v * width);
    for (int c = 0; c < block.header.width(); ++c) {
      const cpu::factor<T> factor(x[c]);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < block_side / width; ++v)
        totals[v] = factor.times_plus(cpu::load_as<T>(values + c * block_side + v * width), totals[v]);
    }
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < block_side / width; ++v) cpu::store(sums + v * width, totals[v]);
  }
};

template <class Unit, class T, class Matrix>
void cpu_spmv_by_blocks(const site<Unit>& at, const packed_product<sparse_product<Matrix, T>>& p) {
  const index_t tasks = min(cpu_spmv_tuning::row_tasks(p.product.rows + p.product.entries), p.blocks.count);
  cpu::launch(at, cpu::threads_for(static_cast<double>(tasks), 1),
              cpu_blocked_kernel<T, Matrix>{p, ceil_div(p.blocks.count, tasks)});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
