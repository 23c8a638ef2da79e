// Strided copies and fills on a CPU, in blocks that keep both sides' cache lines until they are used up.
#pragma once

#include <cstring>

#include <league/cpu/launch.hpp>
#include <league/kernels/copy/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Source, class Target, int Dimensions>
struct cpu_copy_kernel {
  using E = copied_t<Target>;

  // Chosen: a run long enough to stream, and a square that fits in L1.
  static constexpr index_t run_length = max<index_t>(1, (256 << 10) / sizeof(E));
  static constexpr index_t square_side = 32;

  Source from;
  Target to;
  copy_plan<Dimensions> plan;

  void operator()(cpu::team t) const {
    const index_t rows = plan.rows().extent;
    const index_t cols = plan.cols().extent;
    const index_t width = min(cols, plan.transposes ? square_side : run_length);
    const index_t height = plan.transposes ? square_side : run_length / width;
    const index_t col_blocks = ceil_div(cols, width);
    const index_t row_blocks = ceil_div(rows, height);
    const cpu::range mine = t.share(plan.items() * row_blocks * col_blocks);
    for (index_t block = mine.first; block < mine.last; ++block) {
      const index_t item = block / col_blocks / row_blocks;
      const index_t row = block / col_blocks % row_blocks * height;
      const index_t col = block % col_blocks * width;
      copy_block(item, plan.offsets(item, row, col), min(height, rows - row), min(width, cols - col));
    }
  }

  static bool conjugates(const memory_source<E>& /*source*/) { return false; }
  static bool conjugates(const item_places<const E>& source) { return source.conjugate; }

  void copy_block(index_t item, offset_pair corner, index_t height, index_t width) const {
    // Locals, because a store through E may alias this struct.
    const Source source = from.in(host_memory{}, item);
    const copy_dimension down = plan.rows();
    const copy_dimension across = plan.cols();
    E* out = detail::origin_of(host_memory{}, to, item) + corner.to;
    index_t in = corner.from;
    for (index_t r = 0; r < height; ++r, in += down.from) {
      E* const line = out + r * down.to;
      if constexpr (std::is_same_v<Source, memory_source<E>> || std::is_same_v<Source, item_places<const E>>) {
        if (across.from == 1 && across.to == 1 && !conjugates(source)) {
          std::memcpy(line, source.data + in, static_cast<std::size_t>(width) * sizeof(E));
          continue;
        }
      } else if (across.to == 1) {
        for (index_t c = 0; c < width; ++c) line[c] = source[in + c * across.from];
        continue;
      }
      for (index_t c = 0; c < width; ++c) line[c * across.to] = source[in + c * across.from];
    }
  }
};

template <class Unit, class Source, class Target, int Dimensions>
void cpu_copy(const site<Unit>& at, Source from, Target to, const copy_plan<Dimensions>& plan) {
  constexpr double bytes_worth_a_thread = 256 << 10;
  const int threads =
      cpu::threads_for(static_cast<double>(plan.size()) * sizeof(copied_t<Target>), bytes_worth_a_thread);
  cpu::launch(at, threads, cpu_copy_kernel<Source, Target, Dimensions>{from, to, plan});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
