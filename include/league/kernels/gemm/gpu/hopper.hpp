// GEMM of 8-bit types, 16-bit floats or TF32 on Hopper. A team stays on its processor and takes every `teams`-th tile,
// so the copies for its next tile run while it stores the last. A tile reads (rows + cols) depth elements, and is
// written once.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/gpu/tile/group_staging.hpp>
#include <league/kernels/gemm/gpu/schedule.hpp>
#include <league/kernels/gemm/gpu/store.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// How the tensor map of an operand is indexed.
struct operand_form {
  contiguous order;
  bool is_shared;  // by all items
};

// Tasks for teams that stay. A team has a tile of each whole wave, and then one long split or some short ones.
template <class Sum>
struct persistent_tasks : batch_tasks<Sum> {
  unsigned count;
  unsigned teams;

  unsigned after(unsigned task) const {
    if (task < this->whole) return task + teams;
    const unsigned long_tasks = this->cut * static_cast<unsigned>(this->long_splits);
    return task - this->whole < long_tasks ? count : task + teams - long_tasks;
  }
};

// Each warp stores its own sums through its part of the staging area. Result is a tile_store.
template <class Result, class Team, class Staging, class Sums, class Task, class Epilogue, class Sum>
void write_by_warps(Team t, Staging& rows, const Sums& sums, const Task& mine, const Epilogue& epilogue, Sum* parts) {
  const int leader = uniform_warp(t) * Team::lanes;
  LEAGUE_NO_UNROLL
  for (int pass = 0; pass < Staging::passes; ++pass) {
    // Of a ragged tile, only the passes that cross the edge go an element at a time.
    const int row = Staging::tile_row(leader, pass, 0);
    const int col = Staging::tile_col(leader, pass);
    if (mine.row + row >= mine.p.m || mine.col + col >= mine.p.n) continue;
    t.sync_warp();
    rows.write(t.thread(), pass, sums);
    t.sync_warp();
    Result::write(t, rows, pass, mine, epilogue, parts, mine.leaf, {row + Staging::slots, col + Staging::cols});
  }
}

template <class Tiling, class C, class Epilogue>
struct hopper_gemm {
  using T = typename Tiling::element;
  static constexpr bool is_tf32 = std::is_same_v<T, float>;
  using products = std::conditional_t<is_tf32, tf32_product<Tiling>, group_product<Tiling>>;
  using stage = typename products::stage;
  using staging = std::conditional_t<is_tf32, tf32_staging<Tiling>, group_staging<Tiling>>;
  using result = tile_store<Tiling, staging, T, C, Epilogue>;
  static constexpr unsigned runs_on = isa_wgmma;
  static constexpr int threads = Tiling::threads;

  struct shared {
    stage ring[Tiling::stages];
    staging rows;
    ring_signals<Tiling::stages> signals;
    int is_last;
  };

  uniform_batch<T, C> batch;
  const tensor_map* maps;
  persistent_tasks<gemm_sum_t<T>> tasks;
  operand_form a;
  operand_form b;
  Epilogue epilogue;

  void operator()(team t, shared& s) const { run(t, s); }

  // The steps of this team's tasks, one after another.
  struct source {
    const hopper_gemm* kernel;
    const tensor_map* maps;
    unsigned task;
    int item = 0;
    int row = 0;
    int col = 0;
    int depth = 0;
    int end = 0;

    bool has_next() const { return task < kernel->tasks.count; }
    static int next_bytes() { return bytes_of<stage>; }

    template <class Team>
    void request(Team t, stage& to, std::uint64_t* signal) const {
      to.a.request(t, maps, sizeof(T) != 2 ? contiguous::depth : kernel->a.order, row, depth,
                   kernel->a.is_shared ? 0 : item, signal);
      to.b.request(t, maps + 1, sizeof(T) == 1 ? contiguous::depth : kernel->b.order, col, depth,
                   kernel->b.is_shared ? 0 : item, signal);
    }

    template <class Team>
    void advance(Team t) {
      depth += Tiling::depth;
      if (depth < end) return;
      task = kernel->tasks.after(task);
      locate(t);
    }

    template <class Team>
    void locate(Team t) {
      const tile_task<T, C>& next = kernel->task_of(t, task);
      item = static_cast<int>(next.item);
      row = static_cast<int>(next.row);
      col = static_cast<int>(next.col);
      depth = static_cast<int>(kernel->tasks.first_depth(next.leaf));
      end = depth + kernel->depth_of(next);
    }
  };

  template <class Team>
  void run(Team t, shared& s) const {
    local<source> steps{this, maps, static_cast<unsigned>(t.index())};
    steps.locate(t);
    local<typename products::template pipeline<Team, source>> ring{t, s.ring, s.signals, steps};
    LEAGUE_NO_UNROLL
    for (auto task = static_cast<unsigned>(t.index()); task < tasks.count; task = tasks.after(task)) {
      local<typename products::sums> sums = multiply(t, ring, ceil_div(depth_of(task_of(t, task)), Tiling::depth));
      write_by_warps<result>(t.afresh(), s.rows, sums, task_of(t, task), epilogue, tasks.parts);
      if (task >= tasks.whole) result::add_splits(t.afresh(), s.rows, s.is_last, task_of(t, task), epilogue, tasks);
    }
  }

  // With the address of c alone.
  template <class Team>
  tile_task<T, C> task_of(Team t, unsigned task) const {
    const task_number& number = tasks[task];
    const tile_place place = place_tile(size_of<Tiling>(), batch.shape.m, batch.shape.n, number.tile);
    local<tile_task<T, C>> found{batch.shape, number.item, place.row, place.col, number.leaf};
    found.p.c.data = t.global(batch.shape.c.data + found.item * batch.c.stride);
    return found;
  }

  int depth_of(const tile_task<T, C>& task) const { return static_cast<int>(tasks.depth_of(task.leaf, batch.shape.k)); }

  template <class Team, class Pipeline>
  typename products::sums multiply(Team t, Pipeline& ring, int steps) const {
    if constexpr (is_tf32) {
      return products::multiply(t, ring, steps, b.order);
    } else if constexpr (is_8_bit_float<T>) {
      return products::multiply_and_promote(t, ring, steps);
    } else if constexpr (sizeof(T) == 1) {
      return products::template multiply<contiguous::depth, contiguous::depth>(t, ring, steps);
    } else {
      return multiply_in_order(t, ring, steps);
    }
  }

  // The orders are part of the instruction.
  template <class Team, class Pipeline>
  auto multiply_in_order(Team t, Pipeline& ring, int steps) const {
    constexpr contiguous depth = contiguous::depth;
    constexpr contiguous outer = contiguous::outer;
    if (a.order == depth) {
      if (b.order == depth) return products::template multiply<depth, depth>(t, ring, steps);
      return products::template multiply<depth, outer>(t, ring, steps);
    }
    if (b.order == depth) return products::template multiply<outer, depth>(t, ring, steps);
    return products::template multiply<outer, outer>(t, ring, steps);
  }
};

LEAGUE_END_INLINE

// One operand of a batch, whose matrices are indexed (outer, depth), as TMA would see it.
struct mapped_operand {
  mapped_array array;
  operand_form form;
  bool suits_tma;

  template <int Outer, class T>
  static mapped_operand of(strided_rows<const T> m, index_t outer, index_t depth, batch_addresses<const T> items,
                           index_t count) {
    const bool by_depth = m.col_stride == 1;
    const operand_form form{by_depth ? contiguous::depth : contiguous::outer, items.stride == 0};
    const mapped_array array{m.data,
                             {by_depth ? depth : outer, by_depth ? outer : depth, form.is_shared ? 1 : count, 1},
                             {by_depth ? m.row_stride : m.col_stride, items.stride, 0},
                             by_depth ? Outer : line_bytes / bytes_of<T>,
                             bytes_of<T>};
    return {array, form, (by_depth || m.row_stride == 1) && items.pointers == nullptr && array.suits_tma()};
  }
};

template <class Tiling, class T, class C>
std::array<mapped_operand, 2> map_operands(const uniform_batch<T, C>& batch) {
  const product<T, C>& p = batch.shape;
  return {mapped_operand::of<Tiling::rows>(p.a, p.m, p.k, batch.a, batch.count),
          mapped_operand::of<Tiling::cols>(p.b.transposed(), p.n, p.k, batch.b, batch.count)};
}

template <class Tiling, class T, class C>
bool suits_hopper(const uniform_batch<T, C>& batch) {
  const std::array<mapped_operand, 2> operands = gpu::map_operands<Tiling>(batch);
  if (sizeof(T) != 2 && operands[0].form.order != contiguous::depth) return false;  // wgmma turns no other type
  if (sizeof(T) == 1 && operands[1].form.order != contiguous::depth) return false;
  return operands[0].suits_tma && operands[1].suits_tma && batch.c.pointers == nullptr;
}

template <class Tiling, class Unit, class T, class C, class Epilogue>
void launch_hopper_gemm(const site<Unit>& at, const tile_schedule& plan, const uniform_batch<T, C>& batch,
                        const batch_tasks<gemm_sum_t<T>>& tasks, const Epilogue& epilogue) {
  using kernel = hopper_gemm<Tiling, C, Epilogue>;
  const auto [a, b] = gpu::map_operands<Tiling>(batch);
  const tensor_maps maps(at.operation, at.where, {a.array, b.array});
  const auto teams =
      static_cast<unsigned>(min<index_t>(plan.tasks(), at.facts.processors * large_teams_per_processor<kernel>));
  gpu::launch(
      at, teams,
      kernel{batch, maps.data(), {tasks, static_cast<unsigned>(plan.tasks()), teams}, a.form, b.form, epilogue});
}

}  // namespace league::detail::gpu
