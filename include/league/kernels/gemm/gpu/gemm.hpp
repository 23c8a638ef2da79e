// GEMM on a GPU: chooses the kernel, the tiling and the split of the depth. The choice depends on the device and the
// shapes alone.
#pragma once

#include <algorithm>
#include <limits>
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

// Large tiles are better unless they leave processors idle or are much emptier.
template <class Tuning>
bool prefers_large(index_t large_tiles, index_t small_tiles, index_t possible_splits, int processors) {
  return cost_of<typename Tuning::large>(large_tiles, possible_splits, processors) *
             gemm_thresholds::small_efficiency <=
         cost_of<typename Tuning::small>(small_tiles, 1, 0);
}

inline void check_tile_count(const char* operation, index_t tiles) {
  if (tiles >= most_tiles) fail(operation, ": the results make ", tiles, " tiles, and a GPU takes fewer than 2^28");
}

template <class Unit, isa Isa, class Tiling, class C, class Epilogue>
void launch_tiles(const site<Unit>& at, index_t teams, gemm_tiles<Isa, Tiling, C, Epilogue> kernel) {
  using tiles = decltype(kernel);
  constexpr int stage_bytes = bytes_of<typename tiles::pipeline::stage>;
  constexpr int staging_bytes = bytes_of<typename tiles::staging>;
  static_assert(max(2 * stage_bytes, staging_bytes) <= sure_shared_bytes,
                "league: a tiling must be able to run in the team memory that is always there");
  kernel.ring_stages = min(Tiling::stages, gpu::shared_bytes_available(at, kernel) / stage_bytes);
  gpu::launch(at, teams, kernel, max(kernel.ring_stages * stage_bytes, staging_bytes));
}

template <isa Isa, class Tiling, class Unit, class T, class C, class Epilogue>
void multiply_tiled(const site<Unit>& at, const uniform_batch<T, C>& batch, const Epilogue& epilogue) {
  const index_t depth = max<index_t>(batch.shape.k, 1);
  const index_t tiles = size_of<Tiling>().count(batch.shape.m, batch.shape.n);
  const index_t teams = tiles * batch.count;
  const int at_once = at.facts.processors * (Isa == isa_wgmma ? 1 : gemm_thresholds::teams_per_processor);
  const index_t wanted = teams >= at.facts.processors ? 1 : at_once / teams;
  const index_t possible = max<index_t>(1, depth / (Tiling::depth * gemm_thresholds::least_split_steps));
  const auto split_depth = round_up<index_t>(ceil_div(depth, min(wanted, possible)), Tiling::depth);
  const index_t splits = ceil_div(depth, split_depth);
  gpu::check_tile_count(at.operation, teams);
  const index_t part_count = splits > 1 ? splits * teams : 0;
  const scratch<accumulator_t<T>> parts(at, part_count * Tiling::rows * Tiling::cols);
  const zeroed_words counters(at, part_count);
  const batch_tasks<accumulator_t<T>> tasks{parts.data(), counters.data(), split_depth, static_cast<unsigned>(tiles),
                                            static_cast<int>(splits)};
  if constexpr (Isa == isa_wgmma) {
    gpu::launch_hopper_gemm<Tiling>(at, splits * teams, batch, tasks, epilogue);
  } else {
    gpu::launch_tiles(at, splits * teams, gemm_tiles<Isa, Tiling, C, Epilogue>{batch, nullptr, tasks, 0, epilogue});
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
  uniform_batch<T, C> batch{};
  batch.count = static_cast<index_t>(entries.size());
  const scratch<group_entry<T, C>> table(at, batch.count);
  transfer(at.operation, device::host(), entries.data(), at.where, table.data(), entries.size() * sizeof entries[0]);
  const batch_tasks<accumulator_t<T>> unsplit{nullptr, nullptr, std::numeric_limits<index_t>::max(), 0, 1};
  gpu::launch_tiles(at, teams, gemm_tiles<Isa, Tiling, C, Epilogue>{batch, table.data(), unsplit, 0, epilogue});
}

template <class Tuning, class Unit, class T, class C, class Epilogue>
void gemm_with(const site<Unit>& at, const uniform_batch<T, C>& batch, const Epilogue& epilogue) {
  using large = typename Tuning::large;
  using small = typename Tuning::small;
  const product<T, C>& p = batch.shape;
  // The parts of a split go through memory, so a split counts only when they are much deeper than a tile is wide.
  const index_t splits = max<index_t>(1, p.k / (gemm_thresholds::least_split_steps * large::rows));
  if (gpu::multiply_if_tiny(at, batch, epilogue)) return;
  const index_t large_tiles = size_of<large>().count(p.m, p.n) * batch.count;
  const index_t small_tiles = size_of<small>().count(p.m, p.n) * batch.count;
  const int processors = at.facts.processors;
  if constexpr (Tuning::instructions == isa_mma && is_16_bit_float<T>) {
    using hopper = hopper_gemm_tiling<T>;
    const double on_mma = min(cost_of<large>(large_tiles, splits, processors),
                              cost_of<small>(small_tiles, splits, processors) / gemm_thresholds::small_efficiency);
    const double on_wgmma = cost_of<hopper>(size_of<hopper>().count(p.m, p.n) * batch.count, splits, processors);
    if (gpu::uses_hopper(at) && on_wgmma * gemm_thresholds::mma_efficiency <= on_mma && suits_hopper<hopper>(batch)) {
      return gpu::multiply_tiled<isa_wgmma, hopper>(at, batch, epilogue);
    }
  }
  if (prefers_large<Tuning>(large_tiles, small_tiles, splits, processors)) {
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
  if (prefers_large<Tuning>(large_tiles, small_tiles, 1, at.facts.processors)) {
    gpu::multiply_tiled<Tuning::instructions, typename Tuning::large>(at, entries, epilogue);
  } else {
    gpu::multiply_tiled<Tuning::instructions, typename Tuning::small>(at, entries, epilogue);
  }
}

}  // namespace league::detail::gpu
