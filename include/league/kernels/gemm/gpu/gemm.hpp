// GEMM on a GPU: chooses the kernel, the tiling and the split of the depth. The choice depends on the device and the
// shapes alone.
#pragma once

#include <algorithm>
#include <vector>

#include <league/kernels/gemm/gpu/hopper.hpp>
#include <league/kernels/gemm/gpu/tiles.hpp>
#include <league/kernels/gemm/gpu/tiny.hpp>

namespace league::detail::gpu {

// The area that the tiles cover, and that idle processors could have. A depth that can be split fills them.
template <class Tiling>
double cost_of(index_t tiles, index_t possible_splits, int processors) {
  const double places = max(static_cast<double>(tiles), processors / static_cast<double>(possible_splits));
  return places * Tiling::rows * Tiling::cols;
}

// Whether the device has memory for two stages, and for the stores.
template <class Tiling>
bool can_hold(const device_facts& facts) {
  return max(2 * bytes_of<typename tile_product<Tiling>::stage>, bytes_of<row_staging<Tiling>>) <=
         sure_shared_bytes_of(facts);
}

// Large tiles are better unless they leave processors idle or are much emptier.
template <class Tuning>
bool prefers_large(const device_facts& facts, index_t large_tiles, index_t small_tiles, index_t possible_splits) {
  return can_hold<typename Tuning::large>(facts) &&
         cost_of<typename Tuning::large>(large_tiles, possible_splits, facts.processors) *
                 gemm_thresholds::small_efficiency <=
             cost_of<typename Tuning::small>(small_tiles, 1, 0);
}

inline void check_tile_count(const char* operation, index_t tiles) {
  if (tiles >= most_tiles) fail(operation, ": the results make ", tiles, " tiles, and a GPU takes fewer than 2^28");
}

// Only an operand that repeats its elements could be so deep.
inline void check_step_count(const char* operation, index_t steps) {
  if (steps >= most_steps)
    fail(operation, ": the inner dimension makes ", steps, " steps of a tile, and a GPU takes fewer than 2^30");
}

// A schedule as the kernels take it, with the memory for its splits. Each product has `tiles`.
template <class Tiling, class Sum>
class task_space {
 public:
  template <class Unit>
  task_space(const site<Unit>& at, const tile_schedule& plan, index_t tiles)
      : parts_(at, plan.cut * plan.splits() * Tiling::rows * Tiling::cols),
        counters_(at, plan.cut * plan.splits()),
        tasks_{parts_.data(),
               counters_.data(),
               plan.long_steps * Tiling::depth,
               plan.short_steps * Tiling::depth,
               static_cast<unsigned>(tiles),
               static_cast<unsigned>(plan.whole),
               static_cast<unsigned>(plan.cut),
               static_cast<int>(plan.splits()),
               static_cast<int>(plan.long_splits)} {}

  const batch_tasks<Sum>& tasks() const { return tasks_; }

 private:
  scratch<Sum> parts_;
  zeroed_words counters_;
  batch_tasks<Sum> tasks_;
};

template <isa Isa, class Tiling, class C, class Epilogue>
constexpr int teams_per_processor() {
  if constexpr (Isa == isa_wgmma) {
    return large_teams_per_processor<hopper_gemm<Tiling, C, Epilogue>>;
  } else {
    return Isa == isa_mma ? Tiling::teams : max(Tiling::teams, 2);  // AMD's processors have twice the registers
  }
}

template <class Unit, isa Isa, class Tiling, class C, class Epilogue>
void launch_tiles(const site<Unit>& at, index_t teams, gemm_tiles<Isa, Tiling, C, Epilogue> kernel) {
  using tiles = decltype(kernel);
  using stage = typename tiles::pipeline::stage;
  kernel.stages = gpu::stages_that_fit<stage>(at, kernel, Tiling::stages, Tiling::teams);
  gpu::launch(at, teams, kernel, max(kernel.stages * bytes_of<stage>, bytes_of<typename tiles::staging>));
}

template <isa Isa, class Tiling, class Unit, class T, class C, class Epilogue>
void multiply_tiled(const site<Unit>& at, const uniform_batch<T, C>& batch, const Epilogue& epilogue) {
  const index_t steps = ceil_div<index_t>(batch.shape.k, Tiling::depth);
  const index_t tiles = size_of<Tiling>().count(batch.shape.m, batch.shape.n);
  gpu::check_tile_count(at.operation, tiles * batch.count);
  const tile_schedule plan = schedule_tiles(tiles * batch.count, max<index_t>(steps, 1), at.facts.processors,
                                            teams_per_processor<Isa, Tiling, C, Epilogue>());
  gpu::check_step_count(at.operation, plan.whole > 0 ? steps : plan.long_steps);
  const task_space<Tiling, gemm_sum_t<T>> space(at, plan, tiles);
  const auto& tasks = space.tasks();
  if constexpr (Isa == isa_wgmma) {
    gpu::launch_hopper_gemm<Tiling>(at, plan, batch, tasks, epilogue);
  } else {
    gpu::launch_tiles(at, plan.tasks(), gemm_tiles<Isa, Tiling, C, Epilogue>{batch, nullptr, tasks, 0, epilogue});
  }
}

template <isa Isa, class Tiling, class Unit, class T, class C, class Epilogue>
void multiply_tiled(const site<Unit>& at, std::vector<group_entry<T, C>>& entries, const Epilogue& epilogue) {
  // Deep products first, so that no long team starts last.
  std::sort(entries.begin(), entries.end(), [](const auto& x, const auto& y) { return x.shape.k > y.shape.k; });
  index_t teams = 0;
  for (group_entry<T, C>& entry : entries) {
    entry.first_task = teams;
    teams += size_of<Tiling>().count(entry.shape.m, entry.shape.n);
  }
  gpu::check_tile_count(at.operation, teams);
  gpu::check_step_count(at.operation, entries.front().shape.k / Tiling::depth);
  uniform_batch<T, C> batch{};
  batch.count = static_cast<index_t>(entries.size());
  const scratch<group_entry<T, C>> table(at, batch.count);
  transfer(at.operation, device::host(), entries.data(), at.where, table.data(), entries.size() * sizeof entries[0]);
  const batch_tasks<gemm_sum_t<T>> unsplit{};
  gpu::launch_tiles(at, teams, gemm_tiles<Isa, Tiling, C, Epilogue>{batch, table.data(), unsplit, 0, epilogue});
}

template <class Tuning, class Unit, class T, class C, class Epilogue>
void gemm_with(const site<Unit>& at, const uniform_batch<T, C>& batch, const Epilogue& epilogue) {
  using large = typename Tuning::large;
  using small = typename Tuning::small;
  using hopper = typename Tuning::hopper;
  const product<T, C>& p = batch.shape;
  // The parts of a split go through memory, so a split counts only when they are much deeper than a tile is wide.
  const index_t splits = max<index_t>(1, p.k / (gemm_thresholds::least_split_steps * large::rows));
  if (gpu::multiply_if_tiny(at, batch, epilogue)) return;
  const index_t large_tiles = size_of<large>().count(p.m, p.n) * batch.count;
  const index_t small_tiles = size_of<small>().count(p.m, p.n) * batch.count;
  const int processors = at.facts.processors;
  if constexpr (!std::is_void_v<hopper>) {
    const double on_mma = min(cost_of<large>(large_tiles, splits, processors),
                              cost_of<small>(small_tiles, splits, processors) / gemm_thresholds::small_efficiency);
    const double on_wgmma = cost_of<hopper>(size_of<hopper>().count(p.m, p.n) * batch.count, splits, processors);
    if (gpu::uses_hopper(at) && on_wgmma * gemm_thresholds::mma_efficiency <= on_mma && suits_hopper<hopper>(batch)) {
      return gpu::multiply_tiled<isa_wgmma, hopper>(at, batch, epilogue);
    }
  }
  if (prefers_large<Tuning>(at.facts, large_tiles, small_tiles, splits)) {
    gpu::multiply_tiled<Tuning::instructions, large>(at, batch, epilogue);
  } else {
    gpu::multiply_tiled<Tuning::instructions, small>(at, batch, epilogue);
  }
}

template <class Tuning, class Unit, class T, class C, class Epilogue>
void gemm_with(const site<Unit>& at, std::vector<group_entry<T, C>> entries, const Epilogue& epilogue) {
  index_t large_tiles = 0;
  index_t small_tiles = 0;
  for (const group_entry<T, C>& entry : entries) {
    large_tiles += size_of<typename Tuning::large>().count(entry.shape.m, entry.shape.n);
    small_tiles += size_of<typename Tuning::small>().count(entry.shape.m, entry.shape.n);
  }
  if (prefers_large<Tuning>(at.facts, large_tiles, small_tiles, 1)) {
    gpu::multiply_tiled<Tuning::instructions, typename Tuning::large>(at, entries, epilogue);
  } else {
    gpu::multiply_tiled<Tuning::instructions, typename Tuning::small>(at, entries, epilogue);
  }
}

}  // namespace league::detail::gpu
