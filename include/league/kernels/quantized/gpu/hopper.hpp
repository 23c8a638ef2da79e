// The product of many 16-bit rows and quantised weights on Hopper. As in hopper_gemm, a team stays on its processor,
// and the copies for its next tile run while it stores the last.
#pragma once

#include <league/kernels/gemm/gpu/hopper.hpp>
#include <league/kernels/quantized/gpu/group_product.hpp>
#include <league/kernels/quantized/gpu/tiles.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Tiling, class Weights, class C, class Epilogue>
struct hopper_quantized {
  using T = typename Tiling::element;
  using products = weight_group_product<Tiling, Weights>;
  using stage = typename products::stage;
  using staging = tf32_staging<Tiling>;
  using result = tile_store<Tiling, staging, T, C, Epilogue>;
  static constexpr unsigned runs_on = isa_wgmma;
  static constexpr int threads = Tiling::threads;

  struct shared {
    stage ring[Tiling::stages];
    staging rows;
    ring_signals<Tiling::stages> signals;
    int is_last;
  };

  weight_product<T, C, Weights> problem;
  const tensor_map* maps;  // of x and of the codes
  persistent_tasks<float> tasks;
  Epilogue epilogue;

  void operator()(team t, shared& s) const { run(t, s); }

  // The stages of this team's tasks, one after another.
  struct source {
    const hopper_quantized* kernel;
    const tensor_map* maps;
    unsigned task;
    int row = 0;
    int col = 0;
    int step = 0;
    int end = 0;
    int part = 0;  // of the step: its codes, and then x

    bool has_next() const { return task < kernel->tasks.count; }
    static int next_bytes() { return bytes_of<stage>; }

    template <class Team>
    void request(Team t, stage& to, std::uint64_t* signal) const {
      const int box = part == 0 ? +step : step * products::x_stages + part - 1;
      to.request(t, maps + (part == 0 ? 1 : 0), {box * box_cols, part == 0 ? +col : +row, 0, 0}, signal);
    }

    template <class Team>
    void advance(Team t) {
      if (++part <= products::x_stages) return;
      part = 0;
      if (++step < end) return;
      task = kernel->tasks.after(task);
      locate(t);
    }

    template <class Team>
    void locate(Team t) {
      const tile_task<T, C>& next = kernel->task_of(t, task);
      row = static_cast<int>(next.row);
      col = static_cast<int>(next.col);
      step = tiles_in<Tiling::depth>(kernel->tasks.first_depth(next.leaf));
      end = step + kernel->steps_of(next);
    }
  };

  template <class Team>
  void run(Team t, shared& s) const {
    local<source> steps{this, maps, static_cast<unsigned>(t.index())};
    steps.locate(t);
    local<tma_pipeline<Team, stage, Tiling::stages, threads, source>> ring{t, s.ring, s.signals, steps};
    LEAGUE_NO_UNROLL
    for (auto task = static_cast<unsigned>(t.index()); task < tasks.count; task = tasks.after(task)) {
      const tile_task<T, C>& mine = task_of(t, task);
      local<typename products::sums> sums = products::multiply(
          t, ring, problem.w, mine.col, static_cast<int>(tasks.first_depth(mine.leaf)), steps_of(mine));
      write_by_warps<result>(t.afresh(), s.rows, sums, task_of(t, task), epilogue, tasks.parts);
      if (task >= tasks.whole) result::add_splits(t.afresh(), s.rows, s.is_last, task_of(t, task), epilogue, tasks);
    }
  }

  template <class Team>
  tile_task<T, C> task_of(Team t, unsigned task) const {
    return weight_task<Tiling>(t, problem.shape, tasks, task);
  }

  int steps_of(const tile_task<T, C>& task) const {
    return tiles_in<Tiling::depth>(tasks.depth_of(task.leaf, problem.shape.k));
  }
};

LEAGUE_END_INLINE

// TMA takes the codes for 16-bit elements.
template <class Tiling, class T, class C, class Weights>
tensor_maps::arrays map_weight_operands(const weight_product<T, C, Weights>& problem) {
  const product<T, C>& p = problem.shape;
  return {
      mapped_array{p.a.data, {p.k, p.m, 1, 1}, {p.a.row_stride, 0, 0}, Tiling::rows},
      mapped_array{problem.w.codes, {problem.w.row_bytes() / 2, p.n, 1, 1}, {problem.w.pitch / 2, 0, 0}, Tiling::cols}};
}

template <class Tiling, class T, class C, class Weights>
bool weights_suit_hopper(const weight_product<T, C, Weights>& problem) {
  const tensor_maps::arrays arrays = gpu::map_weight_operands<Tiling>(problem);
  return problem.shape.a.col_stride == 1 && (problem.w.row_bytes() | problem.w.pitch) % 2 == 0 &&
         arrays[0].suits_tma() && arrays[1].suits_tma();
}

}  // namespace league::detail::gpu
