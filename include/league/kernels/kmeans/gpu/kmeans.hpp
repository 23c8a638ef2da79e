// The passes of k-means on a GPU: the choice of kernel, scratch and launches.
#pragma once

#include <league/kernels/kmeans/gpu/assign_direct.hpp>
#include <league/kernels/kmeans/gpu/assign_hopper.hpp>
#include <league/kernels/kmeans/gpu/assign_tiles.hpp>
#include <league/kernels/kmeans/gpu/trial.hpp>
#include <league/kernels/kmeans/gpu/update.hpp>

namespace league::detail::gpu {

template <class Kernel, class Unit, class T>
void assign_directly(const site<Unit>& at, const lloyd_problem<T>& p) {
  const auto tiles = ceil_div<index_t>(p.points.rows, Kernel::tile);
  gpu::launch(at, p.points.items * tiles,
              Kernel{p.points, p.centroids, {p.labels, p.active, p.changed}, static_cast<unsigned>(tiles)});
}

template <isa Isa, class Tiling, class Unit, class T>
void assign_by_scores(const site<Unit>& at, const lloyd_problem<T>& p) {
  using limits = nearest_thresholds;
  const scratch<std::uint32_t> rows(at, p.points.items * p.points.rows);
  const scratch<index_t> counts(at, p.points.items);
  const doubtful_points doubtful{rows.data(), counts.data()};
  detail::set_all(at, counts.data(), p.points.items, index_t{0});
  if constexpr (Isa == isa_wgmma) {
    gpu::assign_on_hopper<Tiling>(at, p, doubtful);
  } else {
    gpu::assign_by_tiles<Isa, Tiling>(at, p, doubtful);
  }
  const index_t teams = min(ceil_div<index_t>(p.points.rows, limits::few_points),
                            ceil_div<index_t>(at.facts.processors * limits::doubt_teams_per_processor, p.points.items));
  gpu::launch(at, p.points.items * teams,
              assign_doubtful<T>{
                  p.points, p.centroids, {p.labels, p.active, p.changed}, doubtful, static_cast<unsigned>(teams)});
}

template <class Unit, class T>
void assign(const site<Unit>& at, const lloyd_problem<T>& p) {
  using limits = nearest_thresholds;
  if (p.points.cols <= 2) return gpu::assign_directly<assign_few_dimensions<T, 2>>(at, p);
  if (p.points.cols == 3) return gpu::assign_directly<assign_few_dimensions<T, 3>>(at, p);
  if (p.points.cols == 4) return gpu::assign_directly<assign_few_dimensions<T, 4>>(at, p);
  if (p.points.cols <= limits::few_dimensions) {
    return gpu::assign_directly<assign_few_dimensions<T, limits::few_dimensions>>(at, p);
  }
  if (p.centroids.rows <= limits::few_points) return gpu::assign_directly<assign_few_centroids<T>>(at, p);
  if constexpr (is_16_bit_float<T>) {
    using tiling = hopper_assign_tiling<T>;
    if (gpu::uses_hopper(at) && gpu::suits_hopper<tiling>(p)) return gpu::assign_by_scores<isa_wgmma, tiling>(at, p);
  }
  gpu::with_isa(at, [&](auto set) { gpu::assign_by_scores<set(), nearest_tiling<set(), T>>(at, p); });
}

template <class Unit, class T>
void trial(const site<Unit>& at, const trial_problem<T>& p) {
  gpu::launch(at, p.points.items * p.blocks(), trial_kernel<T>{p});
}

}  // namespace league::detail::gpu
