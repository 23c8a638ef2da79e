// Decides how the CPU computes one shape of product.
//
// The method, which fixes the order of every sum, follows from the shape and strides alone. The number of threads only
// chooses how c is cut into tasks, and cuts fall between tiles, so it cannot change a bit of the result.
#pragma once

#include <numeric>

#include <league/cpu/caches.hpp>
#include <league/cpu/dot_kernel.hpp>
#include <league/cpu/micro_kernel.hpp>
#include <league/kernels/gemm/cpu/tuning.hpp>
#include <league/kernels/gemm/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// What c is cut in multiples of: the host's register tile, widened to whole cache lines. Plans take it as data, so
// that a device built with other SIMD flags plans as the host did.
struct cpu_tile_shape {
  int rows;
  int cols;
};

template <class T>
inline constexpr cpu_tile_shape cpu_tile_of{cpu::tile_rows<T>,
                                            std::lcm(cpu::tile_cols<T>, int{cpu::line_of<accumulator_t<T>>})};

struct cpu_gemm_plan {
  bool by_dots;
  bool pack_a;
  bool pack_b;
  bool stage_c;  // c is summed in the workspace: it is narrower than the sums or strided, or an epilogue may read it
  index_t depth_block;
  index_t col_block;
  index_t task_rows;
  index_t task_cols;
};

// Where a thread keeps its copies, in elements. Rows are an odd number of cache lines apart, to spread over the sets.
template <class T>
struct cpu_gemm_workspace {
  index_t a_stride;
  index_t c_stride;
  bool keeps_a;  // all of a task's rows, for the next block of columns
  bool keeps_c;  // all of a task's sums, for the next block of depth
  index_t b_offset;
  index_t c_offset;
  index_t size;

  cpu_gemm_workspace(const cpu_gemm_plan& plan, index_t depth)
      : keeps_a(plan.task_cols > plan.col_block), keeps_c(depth > plan.depth_block) {
    constexpr index_t line = cpu::line_of<T>;
    constexpr index_t widest_tile = 3 * line;
    const index_t block_rows = min(plan.task_rows, cpu_gemm_tuning::row_block);
    const index_t block_cols = min(plan.task_cols, plan.col_block);
    a_stride = (ceil_div(plan.depth_block, line) | 1) * line;
    c_stride = (ceil_div(keeps_c ? plan.task_cols : block_cols, line) | 1) * line;
    b_offset = plan.pack_a ? (keeps_a ? plan.task_rows : block_rows) * a_stride : 0;
    c_offset = b_offset + (plan.pack_b ? round_up((block_cols + widest_tile) * (plan.depth_block + 1), line) : 0);
    size = c_offset + (plan.stage_c ? (keeps_c ? plan.task_rows : block_rows) * c_stride : 0);
  }
};

// In vector multiply-adds. Reading an operand counts too, which is most of a thin product.
template <class T, class C>
double cpu_gemm_work(const product<T, C>& p) {
  const auto m = static_cast<double>(p.m);
  const auto n = static_cast<double>(p.n);
  const double elements = (m * n * cpu::parts<T> + 2 * (m + n)) * static_cast<double>(p.k) + 4 * m * n;
  return elements / cpu::width<T> + cpu_gemm_tuning::product_work;
}

inline bool suits_dots(index_t rows, index_t depth) {
  return rows <= cpu_gemm_tuning::few_rows && depth >= cpu_gemm_tuning::dot_depth_per_row * (rows + 1);
}

// Vectors run along the rows of c. Where those are short, the transposed product fills them better.
template <class T, class C>
bool is_better_transposed(const product<T, C>& p) {
  if (p.n > cpu_gemm_tuning::few_rows || p.m <= p.n) return false;
  if (p.a.col_stride == 1) return p.n < cpu::width<T> && suits_dots(p.n, p.k);
  return p.a.row_stride == 1 && p.m >= 4 * p.n && p.k >= 2 * p.n;
}

// Whether the product is too small for planning, packing or sharing it among threads to pay.
template <class T>
bool is_one_block_in_place(const product<T, T>& p) {
  constexpr index_t side = cpu_gemm_tuning::small_side;
  return p.k > 0 && max(max(p.m, p.n), p.k) <= side && (p.n == 1 || (p.b.col_stride == 1 && p.c.col_stride == 1));
}

// The size of the fewest equal blocks, of about `most` at the most, that cover `extent` in whole granules.
inline index_t even_block(index_t extent, index_t most, index_t granule) {
  return extent <= most ? extent : round_up(ceil_div(extent, ceil_div(extent, most)), granule);
}

// Whether an operand stays in cache as it lies. Scattered rows may fall into few sets, so they must be fewer.
template <class T>
bool is_read_in_place(strided_rows<const T> x, index_t rows, index_t cols) {
  const index_t most = cpu_gemm_tuning::in_place_bytes / sizeof(accumulator_t<T>);
  if (max(rows, cols) > most || rows * cols > most) return false;
  return 4 * rows * cols <= most || (rows - 1) * x.row_stride + (cols - 1) * x.col_stride < 2 * most;
}

template <class T, class C>
cpu_gemm_plan choose_method(const product<T, C>& p, cpu_tile_shape tile, bool keeps_old_c) {
  namespace tuning = cpu_gemm_tuning;
  using accumulator = accumulator_t<T>;
  constexpr index_t bytes = sizeof(accumulator);
  constexpr bool widens = is_narrow_float<T>;
  const bool small_a = is_read_in_place(p.a, p.m, p.k);
  const bool small_b = is_read_in_place(p.b, p.k, p.n);
  cpu_gemm_plan plan{};
  plan.stage_c = keeps_old_c || !std::is_same_v<C, accumulator> || (p.c.col_stride != 1 && p.n > 1);
  plan.by_dots = p.b.row_stride == 1 && (p.b.col_stride != 1 || p.n == 1) && suits_dots(p.m, p.k);
  index_t depth = tuning::depth_bytes / sizeof(real_t<accumulator>);
  index_t cols = 0;
  if (plan.by_dots) {
    plan.pack_a = widens || p.a.col_stride != 1;
    depth = tuning::dot_depth_bytes / bytes;
    cols = tuning::streamed_bytes / bytes;
  } else {
    const bool b_in_rows = p.b.col_stride == 1 || p.n == 1;
    const bool streams_b = b_in_rows && p.m <= tuning::few_rows;
    plan.pack_b = widens || !b_in_rows || !(streams_b || small_b);
    plan.pack_a = widens || (!small_a && !streams_b && (p.a.col_stride != 1 || p.n >= tuning::pack_a_cols));
    if (streams_b && !small_b && p.n > 4 * index_t{tile.cols}) {
      depth = tuning::streamed_depth * (2 * p.m <= tuning::few_rows ? 1 : 2);
      cols = tuning::streamed_bytes / bytes;
    } else if (b_in_rows && p.m <= tuning::shallow_rows && p.n * bytes > tuning::depth_bytes) {
      depth = tuning::shallow_bytes / bytes;
    }
  }
  plan.depth_block = max<index_t>(even_block(p.k, depth, 4), 1);
  plan.col_block = p.n;
  if (cols != 0 || !small_b) {
    if (cols == 0) cols = cpu::cached_block_bytes() / bytes / max(plan.depth_block, tuning::streamed_depth);
    plan.col_block = round_up<index_t>(cols, tile.cols);
  }
  return plan;
}

// Cuts each of `count` matrices c so that `threads` threads finish soonest. Squarer tasks pack less.
inline void choose_tasks(cpu_gemm_plan& plan, index_t m, index_t n, index_t count, index_t threads,
                         cpu_tile_shape tile) {
  namespace tuning = cpu_gemm_tuning;
  const index_t most_rows = plan.stage_c ? tuning::staged_side : plan.pack_a ? tuning::task_rows : m;
  const index_t most_cols = plan.stage_c ? max(tuning::staged_side, plan.col_block) : n;
  plan.task_rows = even_block(m, most_rows, tile.rows);
  plan.task_cols = even_block(n, most_cols, tile.cols);
  if (threads == 1 || count >= threads * tuning::tasks_per_thread) return;

  const index_t least_down = ceil_div(m, plan.task_rows);
  const index_t least_across = ceil_div(n, plan.task_cols);
  const index_t most_down = plan.by_dots ? 1 : min(least_down + threads - 1, ceil_div<index_t>(m, tile.rows));
  index_t best = 0;  // in integers, so that host and device agree
  for (index_t down = least_down; down <= most_down; ++down) {
    const index_t rows = min(m, round_up<index_t>(ceil_div(m, down), tile.rows));
    const index_t bands = count * ceil_div(m, rows);
    const index_t least_rounds = ceil_div(bands * least_across, threads);
    for (index_t rounds = least_rounds; rounds < least_rounds + 2; ++rounds) {
      const index_t cols = min(n, round_up<index_t>(ceil_div(n, rounds * threads / bands), tile.cols));
      const index_t time =
          ceil_div(bands * ceil_div(n, cols), threads) * (rows * cols + tuning::packing_cost * (rows + cols));
      if (best != 0 && time >= best) continue;
      best = time;
      plan.task_rows = rows;
      plan.task_cols = cols;
    }
  }
}

// The depth of the slices that are summed apart, or k where there is one slice.
template <class T, class C>
index_t choose_slice_depth(const product<T, C>& p, index_t count) {
  namespace tuning = cpu_gemm_tuning;
  const bool streams_b = p.b.col_stride == 1 && p.m <= tuning::few_rows && p.n >= tuning::streamed_slice_depth;
  const index_t least = streams_b ? tuning::streamed_slice_depth : tuning::slice_depth;
  if (p.k < max(2 * least, 4 * min(p.m, p.n))) return p.k;
  const index_t room = min(tuning::sliced_elements / p.m / p.n, tuning::most_slices) / count;
  const index_t slices = min(room, p.k / least);
  return slices < 2 ? p.k : round_up(ceil_div(p.k, slices), cpu::line_of<T>);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
