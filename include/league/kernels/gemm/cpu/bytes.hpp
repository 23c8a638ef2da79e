// Products of int8 on the CPU. A thread packs its own blocks, and sums a rectangle of c in int32 before it stores any.
// The sums are exact, so it does not matter how c is cut.
#pragma once

#include <vector>

#include <league/core/scratch.hpp>
#include <league/cpu/byte_kernel.hpp>
#include <league/kernels/gemm/cpu/task.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// A workspace for rectangles up to some size, in words. It suits every instruction set, as a plan must.
struct byte_workspace {
  static constexpr index_t granule = 48;  // whole squares and tiles

  index_t rows;
  index_t cols;
  index_t words;

  static byte_workspace to_hold(index_t m, index_t n, index_t k) {
    return {round_up(m, granule), round_up(n, granule),
            round_up<index_t>(min(ceil_div<index_t>(k, 2), cpu_gemm_tuning::byte_words), 16)};
  }

  // Lines are an odd number of cache lines apart, to spread over the sets.
  index_t pitch() const { return words | 16; }
  index_t a_size() const { return min(rows, cpu_gemm_tuning::row_block) * pitch(); }
  index_t size() const { return a_size() + cols * (pitch() + 1) + rows * cols; }

  cpu::byte_block block_in(std::uint32_t* space) const {
    std::uint32_t* const starts = space + a_size() + cols * pitch();
    return {space, pitch(), space + a_size(), cpu::byte_block::panel_cols * pitch(), starts, starts + cols, cols};
  }
};

// Leaves a b in the workspace's c.
[[gnu::noinline]] inline void sum_bytes(cpu::byte_block block, index_t block_words,
                                        cpu::strided_block<const std::int8_t> a, strided_rows<const std::int8_t> b,
                                        index_t cols) {
  std::uint32_t* const sums = block.c;
  if (a.cols == 0) std::fill_n(sums, a.rows * block.c_row_stride, 0);
  for (index_t k = 0; k < a.cols; k += block_words * cpu::depths_per_word) {
    const index_t depth = min(a.cols - k, block_words * cpu::depths_per_word);
    block.pack_b({b.at(k, 0), b.col_stride, b.row_stride, cols, depth});
    for (index_t row = 0; row < a.rows; row += cpu_gemm_tuning::row_block) {
      const index_t rows = min(a.rows - row, cpu_gemm_tuning::row_block);
      block.pack_a({a.at(row, k), a.row_stride, a.col_stride, rows, depth});
      block.c = sums + row * block.c_row_stride;
      block.multiply(rows, cols, depth, k > 0);
    }
  }
}

// A uniform batch, or a table of `batch.count` products.
template <class C, class Epilogue>
struct cpu_byte_kernel {
  using product_type = product<std::int8_t, C>;

  uniform_batch<std::int8_t, C> batch;
  const group_entry<std::int8_t, C>* group;
  index_t tasks;
  cpu_gemm_plan plan;
  byte_workspace layout;
  std::uint32_t* workspaces;
  Epilogue epilogue;

  void operator()(cpu::team t) const {
    const cpu::byte_block block = layout.block_in(workspaces + t.thread * layout.size());
    index_t e = 0;
    for (index_t task = t.thread; task < tasks; task = t.next_task()) {
      if (group == nullptr) {
        const index_t each = tasks / batch.count;
        multiply(block, batch[task / each], task % each, task / each);
      } else {
        while (e + 1 < batch.count && group[e + 1].first_task <= task) ++e;
        multiply(block, group[e].shape, task - group[e].first_task, group[e].item);
      }
    }
  }

  void multiply(const cpu::byte_block& block, const product_type& whole, index_t task, index_t item) const {
    const cpu_gemm_task place(plan, whole.m, whole.n, task);
    const product_type p = part_of(whole, place.rows, place.cols, {0, whole.k});
    detail::sum_bytes(block, layout.words, {p.a.data, p.a.row_stride, p.a.col_stride, p.m, p.k}, p.b, p.n);
    for (index_t i = 0; i < p.m; ++i) {
      const std::uint32_t* const sums = block.c + i * block.c_row_stride;
      is_zero(p.beta) ? finish_row<false>(whole, sums, place.rows.first + i, place.cols, item)
                      : finish_row<true>(whole, sums, place.rows.first + i, place.cols, item);
    }
  }

  // As store_sum, in loops that the compiler can vectorise. Pieces start at multiples of their length however c is cut.
  template <bool ReadsC>
  [[gnu::noinline]] void finish_row(const product_type p, const std::uint32_t* sums, index_t row, cpu::range cols,
                                    index_t item) const {
    using value = typename product_type::accumulator;
    constexpr int piece = 16;
    const Epilogue function = epilogue;
    for (index_t first = cols.first; first < cols.last; first += piece, sums += piece) {
      const auto count = static_cast<int>(min<index_t>(cols.last - first, piece));
      C* const out = p.c.at(row, first);
      const auto element = [&](int j) {
        const value term = scaled(p.alpha, p.with_scales(static_cast<std::int32_t>(sums[j]), row, first + j));
        const value total = ReadsC ? scaled_plus(p.beta, detail::convert<value>(out[j * p.c.col_stride]), term) : term;
        return detail::convert<C>(detail::finish(p, function, total, row, first + j, item));
      };
      if (count == piece && p.c.col_stride == 1) {
        C results[piece];
        for (int j = 0; j < piece; ++j) results[j] = element(j);
        __builtin_memcpy(out, results, sizeof results);
      } else {
        for (int j = 0; j < count; ++j) out[j * p.c.col_stride] = element(j);
      }
    }
  }
};

template <class Unit, class C, class Epilogue>
void launch_bytes(const site<Unit>& at, const uniform_batch<std::int8_t, C>& batch, group_entry<std::int8_t, C>* group,
                  const Epilogue& epilogue) {
  namespace tuning = cpu_gemm_tuning;
  product<std::int8_t, C> most = batch.shape;
  double work = cpu_gemm_work(batch.shape) * static_cast<double>(batch.count);
  for (index_t e = 0; group != nullptr && e < batch.count; ++e) {
    most.m = max(most.m, group[e].shape.m);
    most.n = max(most.n, group[e].shape.n);
    most.k = max(most.k, group[e].shape.k);
    work += cpu_gemm_work(group[e].shape);
  }
  const int threads = cpu::threads_for(work / 4, tuning::thread_work);
  cpu_gemm_plan plan{};
  plan.task_rows = even_block(most.m, tuning::byte_rows, byte_workspace::granule);
  plan.task_cols = even_block(most.n, tuning::byte_cols, byte_workspace::granule);
  while (batch.count * cpu_gemm_task::count(plan, most.m, most.n) < tuning::byte_tasks_per_thread * (threads - 1)) {
    index_t& side = plan.task_rows >= plan.task_cols ? plan.task_rows : plan.task_cols;
    if (side <= byte_workspace::granule) break;
    side = round_up(ceil_div<index_t>(side, 2), byte_workspace::granule);
  }
  index_t tasks = group == nullptr ? batch.count * cpu_gemm_task::count(plan, most.m, most.n) : 0;
  for (index_t e = 0; group != nullptr && e < batch.count; ++e) {
    group[e].first_task = tasks;
    tasks += cpu_gemm_task::count(plan, group[e].shape.m, group[e].shape.n);
  }
  const byte_workspace layout = byte_workspace::to_hold(plan.task_rows, plan.task_cols, most.k);
  const scratch<std::uint32_t> memory(at, threads * layout.size());
  cpu::launch(at, threads, cpu_byte_kernel<C, Epilogue>{batch, group, tasks, plan, layout, memory.data(), epilogue});
}

template <class Unit, class C, class Epilogue>
void cpu_gemm(const site<Unit>& at, const uniform_batch<std::int8_t, C>& batch, const Epilogue& epilogue) {
  detail::launch_bytes<Unit, C>(at, batch, nullptr, epilogue);
}

template <class Unit, class C, class Epilogue>
void cpu_gemm(const site<Unit>& at, std::vector<group_entry<std::int8_t, C>> entries, const Epilogue& epilogue) {
  uniform_batch<std::int8_t, C> batch{};
  batch.count = static_cast<index_t>(entries.size());
  detail::launch_bytes(at, batch, entries.data(), epilogue);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
