// Products of one shape on the CPU. Threads take runs of whole items, rectangles of c, or slices of the depth.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/gemm/cpu/task.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// How many items of a batch a thread takes at a time.
inline index_t run_length(cpu::team t, index_t count) {
  return t.threads == 1 ? count : max<index_t>(count / (t.threads * cpu_gemm_tuning::tasks_per_thread), 1);
}

// Small products, each of which is one block that the micro-kernel reads and writes where it lies.
template <class T, class Epilogue>
struct cpu_small_kernel {
  uniform_batch<T, T> batch;
  Epilogue epilogue;

  void operator()(cpu::team t) const {
    const product<T, T>& p = batch.shape;
    cpu::block_product<T> block{p.m,
                                p.n,
                                p.k,
                                nullptr,
                                p.a.row_stride,
                                p.a.col_stride,
                                nullptr,
                                p.b.row_stride,
                                cpu::tile_cols<T>,
                                nullptr,
                                p.c.row_stride,
                                p.alpha,
                                p.beta,
                                p.conjugate_a,
                                p.conjugate_b};
    const index_t run = run_length(t, batch.count);
    for (index_t first = t.thread * run; first < batch.count; first = t.next_task() * run) {
      const index_t last = min(first + run, batch.count);
      for (index_t item = first; item < last; ++item) {
        block.a = batch.a.of(p.a.data, item);
        block.b = batch.b.of(p.b.data, item);
        block.c = batch.c.of(p.c.data, item);
        if constexpr (has_epilogue<Epilogue>) {
          multiply_aside(block, item);
        } else {
          cpu::multiply_widest(block, cpu::multiply_whole<T>);
        }
      }
    }
  }

  // c keeps its old values until the epilogue has run.
  void multiply_aside(cpu::block_product<T> block, index_t item) const {
    constexpr index_t pitch = round_up<index_t>(cpu_gemm_tuning::small_side, cpu::line_of<T>);
    alignas(cpu::cache_line) T sums[cpu_gemm_tuning::small_side * pitch];
    const cpu::strided_block<T> c{block.c, block.c_row_stride, 1, block.rows, block.cols};
    if (!is_zero(block.beta)) {
      cpu::pack<T>({c.data, c.row_stride, 1, c.rows, c.cols},
                   cpu::panels<T, cpu::tile_cols<T>>{sums, pitch, cpu::tile_cols<T>});
    }
    block.c = sums;
    block.c_row_stride = pitch;
    cpu::multiply_widest(block, cpu::multiply_whole<T>);
    const placed_epilogue<Epilogue> placed{&epilogue, 0, 0, item, batch.shape.swapped};
    placed(cpu::strided_block<T>{sums, pitch, 1, c.rows, c.cols}, 0, 0);
    cpu::unpack<T>(sums, pitch, c);
  }
};

template <class T, class C, class Epilogue>
struct cpu_batch_kernel {
  using accumulator = accumulator_t<T>;

  uniform_batch<T, C> batch;
  cpu_gemm_plan plan;
  cpu_workspaces<accumulator> workspaces;
  index_t slice_depth;
  accumulator* partial_sums;  // by item, slice, row and column; null where there is one slice
  Epilogue epilogue;

  void operator()(cpu::team t) const {
    alignas(cpu::cache_line) accumulator stack[cpu_workspaces<accumulator>::stack_size];
    accumulator* const workspace = workspaces.of(t, stack);
    if (partial_sums == nullptr) return multiply_items(t, workspace);
    multiply_slices(t, workspace);
    t.barrier();
    add_slices(t);
  }

  void multiply_items(cpu::team t, accumulator* workspace) const {
    const index_t m = batch.shape.m;
    const index_t n = batch.shape.n;
    const blocked_product<T, C> multiply(plan, slice_depth, workspace);
    const index_t each = cpu_gemm_task::count(plan, m, n);
    const index_t run = run_length(t, batch.count);
    for (index_t task = t.thread; task / each * run < batch.count; task = t.next_task()) {
      const cpu_gemm_task place(plan, m, n, task % each);
      const index_t first = task / each * run;
      for (index_t item = first; item < min(first + run, batch.count); ++item) {
        detail::run_task(multiply, batch[item], place, epilogue, item);
      }
    }
  }

  void multiply_slices(cpu::team t, accumulator* workspace) const {
    const blocked_product<T, accumulator> multiply(plan, slice_depth, workspace);
    const index_t slices = ceil_div(batch.shape.k, slice_depth);
    const index_t each = cpu_gemm_task::count(plan, batch.shape.m, batch.shape.n);
    for (index_t task = t.thread; task < batch.count * slices * each; task = t.next_task()) {
      const product<T, C> p = batch[task / each / slices];
      const strided_rows<accumulator> sums{partial_sums + task / each * p.m * p.n, p.n, 1};
      const product<T, accumulator> plain{p.m, p.n,           p.k,           p.a,  p.b, sums, convert<accumulator>(1),
                                          {},  p.conjugate_a, p.conjugate_b, false};
      const cpu_gemm_task place(plan, p.m, p.n, task % each);
      const index_t first = task / each % slices * slice_depth;
      multiply(part_of(plain, place.rows, place.cols, {first, min(p.k, first + slice_depth)}), {});
    }
  }

  void add_slices(cpu::team t) const {
    const index_t slices = ceil_div(batch.shape.k, slice_depth);
    const cpu::range mine = t.share(batch.count * batch.shape.m);
    for (index_t line = mine.first; line < mine.last; ++line) {
      const index_t item = line / batch.shape.m;
      const index_t row = line % batch.shape.m;
      const product<T, C> p = batch[item];
      accumulator* const sums = partial_sums + (item * slices * p.m + row) * p.n;
      for (index_t col = 0; col < p.n; col += cpu::width<T>) {
        const int count = cpu::next_count<T>(p.n - col);
        cpu::vec<T> sum{};
        for (index_t slice = 0; slice < slices; ++slice) sum += cpu::load_first(sums + slice * p.m * p.n + col, count);
        cpu::store_first(sums + col, sum, count);
      }
      for (index_t col = 0; col < p.n; ++col) detail::store_sum(p, epilogue, sums[col], row, col, item);
    }
  }
};

template <class Unit, class T, class C, class Epilogue>
void launch_blocked(const site<Unit>& at, int threads, const uniform_batch<T, C>& given, const Epilogue& epilogue) {
  using accumulator = accumulator_t<T>;
  uniform_batch<T, C> batch = given;
  if (is_better_transposed(given.shape)) batch = {given.shape.transposed(), given.count, given.b, given.a, given.c};
  const product<T, C>& p = batch.shape;

  product<T, C> slice = p;
  slice.k = choose_slice_depth(p, batch.count);
  const index_t slices = slice.k < p.k ? ceil_div(p.k, slice.k) : 1;
  cpu_gemm_plan plan = choose_method(slice, cpu_tile_of<T>, has_epilogue<Epilogue>);
  if (slices > 1) plan.stage_c = false;
  choose_tasks(plan, p.m, p.n, batch.count * slices, threads, cpu_tile_of<T>);

  const index_t size = cpu_gemm_workspace<accumulator>(plan, slice.k).size;
  const index_t all_workspaces = cpu_workspaces<accumulator>::scratch_needed(size, threads);
  const scratch<accumulator> memory(at, all_workspaces + (slices > 1 ? batch.count * slices * p.m * p.n : 0));
  accumulator* const partial_sums = slices > 1 ? memory.data() + all_workspaces : nullptr;
  cpu::launch(at, threads,
              cpu_batch_kernel<T, C, Epilogue>{batch, plan, {memory.data(), size}, slice.k, partial_sums, epilogue});
}

// The micro-kernel knows no scales, so it makes the plain product, and an epilogue does the rest.
template <class T, class C, class Epilogue>
struct scaling_epilogue {
  const uniform_batch<T, C>* batch;
  Epilogue then;

  float operator()(float sum, index_t callers_row, index_t callers_col, index_t item) const {
    const product<T, C>& p = batch->shape;
    const index_t row = p.swapped ? callers_col : callers_row;
    const index_t col = p.swapped ? callers_row : callers_col;
    const C* const old = batch->c.of(p.c.data, item) + p.c.offset(row, col);
    return then(scale_and_add(p.alpha, p.with_scales(sum, row, col), p.beta, old), callers_row, callers_col, item);
  }
};

template <class Unit, class T, class C, class Epilogue>
void launch_scaled(const site<Unit>& at, int threads, const uniform_batch<T, C>& batch, const Epilogue& epilogue) {
  uniform_batch<T, C> plain = batch;
  plain.shape.alpha = 1;
  plain.shape.beta = 0;
  plain.shape.scales = {};
  detail::launch_blocked(at, threads, plain, scaling_epilogue<T, C, Epilogue>{&batch, epilogue});
}

template <class Unit, class T, class C, class Epilogue>
void cpu_gemm(const site<Unit>& at, const uniform_batch<T, C>& batch, const Epilogue& epilogue) {
  const double work = cpu_gemm_work(batch.shape) * static_cast<double>(batch.count);
  const int threads = cpu::threads_for(work, cpu_gemm_tuning::thread_work);
  if constexpr (is_8_bit_float<T>) {
    if (batch.shape.scales.are_given()) return detail::launch_scaled(at, threads, batch, epilogue);
  } else if constexpr (!is_16_bit_float<T>) {
    if (is_one_block_in_place(batch.shape))
      return cpu::launch(at, threads, cpu_small_kernel<T, Epilogue>{batch, epilogue});
  }
  detail::launch_blocked(at, threads, batch, epilogue);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
