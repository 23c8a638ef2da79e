// A product with quantised weights on the CPU. Many rows take gemm's blocked product, whose b is decoded as it is
// packed.
#pragma once

#include <league/kernels/gemm/cpu/batch.hpp>
#include <league/kernels/quantized/cpu/dots.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// The weights' rows from `first`, as the columns of b.
template <class Weights>
struct weight_packer {
  using format = typename Weights::format;

  const Weights* w;
  index_t first;

  // Transposes squares in registers. Past the last column it repeats that one.
  static void pack(const void* self, index_t k, index_t col, index_t depth, index_t cols,
                   panels<float, tile_cols<float>> to) {
    constexpr int side = width<float>;
    const Weights w = *static_cast<const weight_packer*>(self)->w;
    const index_t top = static_cast<const weight_packer*>(self)->first + col;
    for (index_t j = 0; j < cols; j += side) {
      for (index_t d = 0; d < depth; d += weight_run) {
        vec<float> squares[2][side];
        for (int i = 0; i < side; ++i) {
          const index_t row = top + min(j + i, cols - 1);
          prefetch(w.codes_at(row, k + d), side * w.pitch);
          vec<float> run[2];
          block_decoder<format>(*w.scale_at(row, k + d)).read(w.codes_at(row, k + d), depth - d, run);
          squares[0][i] = run[0];
          squares[1][i] = run[1];
        }
        for (int v = 0; v < 2; ++v) {
          transpose<float>(squares[v]);
          LEAGUE_EACH_REGISTER
          for (int i = 0; i < side; ++i) {
            const index_t line = d + place_in_run<format>(v, i);
            if (line < depth) store(to.at(line, j), squares[v][i]);
          }
        }
      }
    }
  }
};

template <class T, class C, class Weights, class Epilogue>
struct weight_blocks_kernel {
  weight_product<T, C, Weights> problem;
  cpu_gemm_plan plan;
  float* workspaces;
  index_t workspace_size;
  Epilogue epilogue;

  void operator()(team t) const {
    const product<T, C>& p = problem.shape;
    const blocked_product<T, C> multiply(plan, p.k, workspaces + t.thread * workspace_size);
    for (index_t task = t.thread; task < cpu_gemm_task::count(plan, p.m, p.n); task = t.next_task()) {
      const cpu_gemm_task place(plan, p.m, p.n, task);
      const placed_epilogue<Epilogue> placed{&epilogue, place.rows.first, place.cols.first, 0, false};
      const weight_packer<Weights> packer{&problem.w, place.cols.first};
      multiply(part_of(p, place.rows, place.cols, {0, p.k}), block_finisher<float>(placed), {packer.pack, &packer});
    }
  }
};

template <class Unit, class T, class C, class Weights, class Epilogue>
void multiply_weights(const site<Unit>& at, const weight_product<T, C, Weights>& problem, const Epilogue& epilogue) {
  const product<T, C>& p = problem.shape;
  const int threads = threads_for(cpu_gemm_work(p), cpu_gemm_tuning::thread_work);
  if (p.m <= cpu_weight_tuning::few_rows && p.k > 0) {
    const index_t pitch = round_up<index_t>(p.k, weight_slice) + line_of<float>;  // an odd number of lines
    const scratch<float> x(at, p.m * pitch);
    return cpu::launch(at, threads, weight_dots_kernel<T, C, Weights, Epilogue>{problem, x.data(), pitch, epilogue});
  }
  cpu_gemm_plan plan{};
  plan.pack_a = plan.pack_b = true;
  plan.stage_c = has_epilogue<Epilogue> || !std::is_same_v<C, float> || (p.c.col_stride != 1 && p.n > 1);
  plan.depth_block = max<index_t>(even_block(p.k, cpu_weight_tuning::depth_block, weight_slice), 1);
  const index_t cached_cols = cached_block_bytes() / index_t{sizeof(float)} / cpu_weight_tuning::depth_block;
  plan.col_block = round_up<index_t>(cached_cols, cpu_tile_of<T>.cols);
  choose_tasks(plan, p.m, p.n, 1, threads, cpu_tile_of<T>);
  const index_t size = cpu_gemm_workspace<float>(plan, p.k).size;
  const scratch<float> memory(at, size * threads);
  cpu::launch(at, threads, weight_blocks_kernel<T, C, Weights, Epilogue>{problem, plan, memory.data(), size, epilogue});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
