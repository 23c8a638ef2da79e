// A product with quantised weights on a GPU: chooses the kernel and the split of the depth, from the device and the
// shapes alone.
#pragma once

#include <league/kernels/gemm/gpu/gemm.hpp>
#include <league/kernels/quantized/gpu/tuning.hpp>

namespace league::detail::gpu {

// Kernels count a row's slices and the bits of a block's in ints.
inline constexpr index_t most_weight_depth = index_t{1} << 34;

template <isa Isa, class Tiling, class Unit, class T, class C, class Weights, class Epilogue>
void multiply_weights_tiled(const site<Unit>& at, const weight_product<T, C, Weights>& problem,
                            const Epilogue& epilogue) {
  const product<T, C>& p = problem.shape;
  const index_t tiles = size_of<Tiling>().count(p.m, p.n);
  gpu::check_tile_count(at.operation, tiles);
  constexpr index_t least = weight_thresholds::least_split_depth / Tiling::depth;
  const tile_schedule plan = schedule_tiles(tiles, max<index_t>(ceil_div<index_t>(p.k, Tiling::depth), 1),
                                            at.facts.processors, Tiling::teams, {least, least / 2});
  const task_space<Tiling, float> space(at, plan, tiles);
  const batch_tasks<float>& tasks = space.tasks();
  if constexpr (Isa == isa_wgmma) {
    const tensor_maps maps(at.operation, at.where, gpu::map_weight_operands<Tiling>(problem));
    const auto count = static_cast<unsigned>(plan.tasks());
    const unsigned teams = min(count, static_cast<unsigned>(at.facts.processors));
    gpu::launch(at, teams,
                hopper_quantized<Tiling, Weights, C, Epilogue>{problem, maps.data(), {tasks, count, teams}, epilogue});
  } else {
    using tiled = quantized_tiles<Isa, Tiling, Weights, C, Epilogue>;
    using stage = typename tiled::stage;
    static_assert(sizeof(typename tiled::staging) <= 2 * sizeof(stage), "league: the shortest ring holds the stores");
    tiled kernel{problem, tasks, 0, epilogue};
    kernel.stages = gpu::stages_that_fit<stage>(at, kernel, Tiling::stages, Tiling::teams);
    gpu::launch(at, plan.tasks(), kernel,
                whole_shared_bytes<tiled> - (Tiling::stages - kernel.stages) * bytes_of<stage>);
  }
}

template <class Unit, class T, class C, class Weights, class Epilogue>
void multiply_weights(const site<Unit>& at, const weight_product<T, C, Weights>& problem, const Epilogue& epilogue) {
  using format = typename Weights::format;
  if (problem.w.cols > most_weight_depth)
    fail(at.operation, ": the weights have ", problem.w.cols, " columns, and a GPU takes at most 2^34");
  if constexpr (is_16_bit_float<T>) {
    using hopper = typename weight_tuning<isa_mma, format, T>::hopper;
    if (problem.shape.m > weight_thresholds::mma_rows && gpu::uses_hopper(at) && weights_suit_hopper<hopper>(problem))
      return gpu::multiply_weights_tiled<isa_wgmma, hopper>(at, problem, epilogue);
  }
  gpu::with_isa(at, [&](auto set) {
    using tuning = weight_tuning<set(), format, T>;
    if (problem.shape.m <= weight_thresholds::few_rows) {
      gpu::multiply_weights_tiled<set(), typename tuning::few>(at, problem, epilogue);
    } else {
      gpu::multiply_weights_tiled<set(), typename tuning::many>(at, problem, epilogue);
    }
  });
}

}  // namespace league::detail::gpu
