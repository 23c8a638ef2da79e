// CSR times several vectors on the CPU. A row's sums are in vector registers, and each entry scales one row of x. The
// matrix leaves memory once.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/cpu/simd_memory.hpp>
#include <league/kernels/spmm/parts.hpp>
#include <league/kernels/spmm/tuning.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Matrix, class In, class Out>
struct cpu_spmm_kernel {
  using product = sparse_product<Matrix, In, Out>;
  using sum = typename product::sum;
  static constexpr int width = cpu::width<sum>;

  path_parts<product> parts;

  void operator()(cpu::team t) const {
    const product p = parts.product;  // a copy, which the stores cannot alias
    for (index_t part = t.thread; part < parts.count; part = t.next_task()) {
      path_point at = parts.start(p, part);
      const path_point end = parts.start(p, part + 1);
      parts.first_rows[part] = at.row;
      for (sum* aside = parts.head(part); at.row < end.row; aside = nullptr) {
        multiply_row(p, at, p.row_end(at.row), aside);
        at = {at.row + 1, p.row_end(at.row)};
      }
      multiply_row(p, at, end.entry, parts.tail(part));
    }
  }

  // Into the row of y, unless it is put aside.
  static void multiply_row(const product& p, path_point at, index_t end, sum* aside) {
    for (index_t e = at.entry; e < min(end, at.entry + spmm_tuning::cpu_matrix_lookahead); e += 8) {
      cpu::prefetch(p.values, e + spmm_tuning::cpu_matrix_lookahead);
      cpu::prefetch(p.columns, e + spmm_tuning::cpu_matrix_lookahead);
    }
    cpu::prefetch(p.y, (at.row + spmm_tuning::cpu_lookahead) * p.y_stride);
    index_t col = 0;
    for (; p.width - col >= 8 * width; col += 8 * width) multiply<8, true>(p, at, end, col, aside);
    if (p.width - col >= 4 * width) multiply<4, true>(p, at, end, std::exchange(col, col + 4 * width), aside);
    if (p.width - col >= 2 * width) multiply<2, true>(p, at, end, std::exchange(col, col + 2 * width), aside);
    if (p.width - col >= width) multiply<1, true>(p, at, end, std::exchange(col, col + width), aside);
    if (p.width > col) multiply<1, false>(p, at, end, col, aside);
  }

  template <int Count, bool IsWhole>
  [[gnu::always_inline]] static void multiply(const product& p, path_point at, index_t end, index_t col, sum* aside) {
    const int count = IsWhole ? width : static_cast<int>(p.width - col);
    // Few vectors take two entries at a time, or each would wait for the last one's sum.
    constexpr int ways = Count <= 2 ? 2 : 1;
    cpu::vec<sum> totals[ways][Count] = {};
    const index_t lead = end + spmm_tuning::cpu_lookahead <= p.entries ? spmm_tuning::cpu_lookahead : 0;
    // The address of column 0, which is before x when the base is 1.
    const std::uintptr_t x =
        reinterpret_cast<std::uintptr_t>(p.x + col) - static_cast<std::uintptr_t>(p.base * p.x_stride) * sizeof(In);
    index_t e = at.entry;
    for (; e + ways <= end; e += ways) {
      LEAGUE_EACH_REGISTER
      for (int w = 0; w < ways; ++w) add_entry<Count, IsWhole>(p, x, e + w, lead, count, totals[w]);
    }
    if (e < end) add_entry<Count, IsWhole>(p, x, e, lead, count, totals[0]);
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < Count; ++v) {
      const cpu::vec<sum> total = ways == 2 ? totals[0][v] + totals[ways - 1][v] : totals[0][v];
      if (aside != nullptr) {
        cpu::store_first(aside + col + v * width, total, count);
      } else if (p.y_vector_stride == 1) {
        write<true, IsWhole>(p, at.row, col + v * width, count, total);
      } else {
        write<false, IsWhole>(p, at.row, col + v * width, count, total);
      }
    }
  }

  template <int Count, bool IsWhole>
  [[gnu::always_inline]] static void add_entry(const product& p, std::uintptr_t origin, index_t e, index_t lead,
                                               int count, cpu::vec<sum>* totals) {
    const std::uintptr_t step = static_cast<std::uintptr_t>(p.x_stride) * sizeof(In);
    const auto* const ahead = bit_cast<const In*>(origin + static_cast<std::uintptr_t>(p.columns[e + lead]) * step);
    for (index_t line = 0; line < Count * width; line += cpu::line_of<In>) cpu::prefetch(ahead, line);
    const cpu::factor<sum> factor(convert<sum>(p.values[e]));
    const auto* const x = bit_cast<const In*>(origin + static_cast<std::uintptr_t>(p.columns[e]) * step);
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < Count; ++v)
      totals[v] = factor.times_plus(IsWhole ? cpu::load(x + v * width) : cpu::load_first(x, count), totals[v]);
  }

  template <bool IsContiguous, bool IsWhole>
  [[gnu::always_inline]] static void write(const product& p, index_t row, index_t col, int count, cpu::vec<sum> total) {
    const cpu::sequence<Out, IsContiguous> y{p.y + row * p.y_stride, p.y_vector_stride};
    total = cpu::scalar<sum>(p.alpha).times(total);
    if (!is_zero(p.beta)) total = cpu::scalar<sum>(p.beta).times_plus(IsWhole ? y.get(col) : y.get(col, count), total);
    IsWhole ? y.set(col, total) : y.set(col, total, count);
  }
};

template <class Unit, class Matrix, class In, class Out>
void cpu_spmm(const site<Unit>& at, const path_parts<sparse_product<Matrix, In, Out>>& parts) {
  cpu::launch(at, cpu::threads_for(static_cast<double>(parts.count), 1), cpu_spmm_kernel<Matrix, In, Out>{parts});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
