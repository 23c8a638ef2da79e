// One thread's product of a rectangle of c, in the cache blocks of Goto and van de Geijn, "Anatomy of high-performance
// matrix multiplication" (TOMS 2008). A thread packs its own copies, so tasks never wait for each other.
#pragma once

#include <league/cpu/pack.hpp>
#include <league/cpu/paired_panels.hpp>
#include <league/kernels/gemm/cpu/epilogue.hpp>
#include <league/kernels/gemm/cpu/plan.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// For a b that is not an array of numbers: writes so many of its depths and columns, from (k, col), as panels.
template <class Acc>
struct block_packer {
  void (*pack)(const void*, index_t k, index_t col, index_t depth, index_t cols,
               cpu::panels<Acc, cpu::tile_cols<Acc>>) = nullptr;
  const void* state = nullptr;
};

template <class T, class C>
class blocked_product {
 public:
  using accumulator = accumulator_t<T>;

  // `depth` is the greatest that the workspace was sized for.
  blocked_product(const cpu_gemm_plan& plan, index_t depth, accumulator* workspace)
      : plan_(plan), layout_(plan, depth), workspace_(workspace) {}

  [[gnu::noinline]] void operator()(const product<T, C>& p, block_finisher<accumulator> finisher,
                                    block_packer<accumulator> packer = {}) const {
    block_type block{};
    block.alpha = p.alpha;
    block.conjugate_a = p.conjugate_a;
    block.conjugate_b = p.conjugate_b;
    index_t k = 0;
    do {  // once at no depth, to scale c
      block.depth = min(plan_.depth_block, p.k - k);
      block.beta = k == 0 ? p.beta : convert<accumulator>(1);
      for (index_t col = 0; col < p.n; col += plan_.col_block) {
        block.cols = min(plan_.col_block, p.n - col);
        if (p.k > 0) place_b(block, p, k, col, packer);
        for (index_t row = 0; row < p.m; row += cpu_gemm_tuning::row_block) {
          block.rows = min(cpu_gemm_tuning::row_block, p.m - row);
          if (p.k > 0) place_a(block, p, row, k, col == 0);
          place_c(block, p, row, col, k == 0);
          plan_.by_dots ? cpu::multiply_by_dots(as_dots(block, p, k, col))
                        : cpu::multiply_widest(block, cpu::multiply_block<accumulator>);
          if (k + block.depth == p.k) finish_block(block, p, row, col, finisher);
        }
      }
      k += block.depth;
    } while (k < p.k);
  }

 private:
  using block_type = cpu::block_product<accumulator>;
  static constexpr int panel_cols = cpu::tile_cols<T>;
  using panels = cpu::panels<accumulator, panel_cols>;

  void place_a(block_type& block, const product<T, C>& p, index_t row, index_t k, bool first_use) const {
    if (plan_.pack_a) {
      const panels copy{workspace_ + (layout_.keeps_a ? row * layout_.a_stride : 0), layout_.a_stride, panel_cols};
      if (first_use) cpu::pack<T>({p.a.at(row, k), p.a.row_stride, p.a.col_stride, block.rows, block.depth}, copy);
      block.a = copy.data;
      block.a_row_stride = copy.row_stride;
      block.a_col_stride = 1;
    } else if constexpr (std::is_same_v<T, accumulator>) {
      block.a = p.a.at(row, k);
      block.a_row_stride = p.a.row_stride;
      block.a_col_stride = p.a.col_stride;
    }
  }

  void place_b(block_type& block, const product<T, C>& p, index_t k, index_t col,
               block_packer<accumulator> packer) const {
    if (plan_.pack_b) {
      // An odd depth keeps the panels, which are written side by side, out of each other's cache sets.
      const panels copy{workspace_ + layout_.b_offset, panel_cols, (block.depth | 1) * panel_cols};
      if (packer.pack != nullptr) {
        packer.pack(packer.state, k, col, block.depth, block.cols, copy);
      } else {
        cpu::pack<T>({p.b.at(k, col), p.b.row_stride, p.b.col_stride, block.depth, block.cols}, copy);
      }
      block.b = copy.data;
      block.b_row_stride = copy.row_stride;
      block.b_panel_stride = copy.panel_stride;
    } else if constexpr (std::is_same_v<T, accumulator>) {
      block.b = p.b.at(k, col);
      block.b_row_stride = p.b.row_stride;
      block.b_panel_stride = panel_cols;
    }
  }

  void place_c(block_type& block, const product<T, C>& p, index_t row, index_t col, bool first_use) const {
    if (plan_.stage_c) {
      block.c = workspace_ + layout_.c_offset + (layout_.keeps_c ? row * layout_.c_stride + col : 0);
      block.c_row_stride = layout_.c_stride;
      if (first_use && !is_zero(p.beta)) {
        cpu::pack<C>({p.c.at(row, col), p.c.row_stride, p.c.col_stride, block.rows, block.cols},
                     panels{block.c, block.c_row_stride, panel_cols});
      }
    } else if constexpr (std::is_same_v<C, accumulator>) {
      block.c = p.c.at(row, col);
      block.c_row_stride = p.c.row_stride;
    }
  }

  static cpu::dot_product_block<T> as_dots(const block_type& block, const product<T, C>& p, index_t k, index_t col) {
    return {block.rows,       block.cols, block.depth,        block.a,     block.a_row_stride, p.b.at(k, col),
            p.b.col_stride,   block.c,    block.c_row_stride, block.alpha, block.beta,         block.conjugate_a,
            block.conjugate_b};
  }

  void finish_block(const block_type& block, const product<T, C>& p, index_t row, index_t col,
                    block_finisher<accumulator> finisher) const {
    if (finisher.apply != nullptr) {
      finisher.apply(finisher.state, {block.c, block.c_row_stride, 1, block.rows, block.cols}, row, col);
    }
    if (plan_.stage_c) {
      cpu::unpack<C>(block.c, block.c_row_stride,
                     {p.c.at(row, col), p.c.row_stride, p.c.col_stride, block.rows, block.cols});
    }
  }

  cpu_gemm_plan plan_;
  cpu_gemm_workspace<accumulator> layout_;
  accumulator* workspace_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
