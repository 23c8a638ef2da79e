// Sweeps the tilings of k-means' assignment. knn takes its own from the same rows.
#include <league/kmeans.hpp>

#include "support/distances.hpp"
#include "tuning/sweep.hpp"

namespace league::bench {
namespace {

using detail::isa_mfma;
using detail::isa_mma;
using detail::gpu::fma_engine;
using detail::gpu::group_tiling;
using detail::gpu::ldmatrix_mma_engine;
using detail::gpu::mfma_engine;
using detail::gpu::tiling;

using T = half;  // the rows for 16-bit floats serve bfloat16 too

constexpr index_t checked_labels = 1000;

template <class Number>
bool are_nearest(const tensor<Number, 2>& points, const tensor<float, 2>& centroids,
                 const std::vector<std::int32_t>& labels) {
  const index_t dim = points.extent(1);
  const index_t k = centroids.extent(0);
  if (std::any_of(labels.begin(), labels.end(), [k](index_t label) { return label < 0 || label >= k; })) return false;
  for (index_t i = 0; i < points.extent(0); i += std::max<index_t>(points.extent(0) / checked_labels, 1)) {
    const auto distance = [&](index_t c) { return squared_distance(&points(i, 0), &centroids(c, 0), dim); };
    const double own = distance(labels[i]);
    for (index_t c = 0; c < k; ++c) {
      if (own > distance(c) + distance_error(dim)) return false;
    }
  }
  return true;
}

template <detail::isa Isa, class Number, class... Tilings>
void sweep_assignment(const tuning_run& on, const std::string& name, const candidate<Tilings>&... tilings) {
  const index_t n = on.tiny ? 300 : 1000000;
  const index_t dim = 256 / sizeof(Number);
  const index_t k = on.tiny ? 140 : (detail::is_16_bit_float<Number> ? 1024 : 256);
  const auto host_points = random_tensor<Number>(1, n, dim);
  const auto host_centroids = random_tensor<float>(2, k, dim);
  const auto points = to_device(on.where, host_points);
  const auto centroids = to_device(on.where, host_centroids);
  tensor<std::int32_t, 1> labels(on.where, n);
  tensor<index_t, 1> changed(on.where, 1);
  fill(changed, 0);
  const detail::site<detail::this_unit> at("kmeans", on.where);
  const detail::lloyd_problem<Number> p{detail::dense_points(points.data(), 1, n, dim),
                                        detail::dense_points(centroids.data(), 1, k, dim),
                                        {},
                                        {labels.data(), n, 1},
                                        nullptr,
                                        changed.data(),
                                        nullptr};
  sweep(
      {Isa == detail::isa_wgmma ? "kmeans/gpu/tuning.hpp" : "knn/gpu/tuning.hpp", name,
       detail::join(n, " x ", dim, " with k = ", k), [&] { fill(labels, -1); },
       [&] { return are_nearest(host_points, host_centroids, to_vector(labels)); }},
      [&](const auto& choice) {
        using chosen = typename std::decay_t<decltype(choice)>::type;
        using kernel = std::conditional_t<Isa == detail::isa_wgmma, detail::gpu::hopper_assign<chosen>,
                                          detail::gpu::assign_tiles<Isa, chosen>>;
        detail::gpu::assign_by_scores<kernel, chosen>(at, p, detail::gpu::member_lists(at, p));
      },
      tilings...);
}

// clang-format off
void sweep_hopper(const tuning_run& on) {
  sweep_assignment<detail::isa_wgmma, T>(on, "hopper_assign_tiling",
      LEAGUE_CANDIDATE(group_tiling<T, 128, 128, 1, 3>),
      LEAGUE_CANDIDATE(group_tiling<T, 128, 128, 2, 3>),
      LEAGUE_CANDIDATE(group_tiling<T, 256, 128, 2, 3>));
}

void sweep_mma(const tuning_run& on) {
  sweep_assignment<isa_mma, T>(on, "nearest_tuning<isa_mma, T>",
      LEAGUE_CANDIDATE(tiling<ldmatrix_mma_engine<T>, 128, 128, 32, 4, 1, 3>),
      LEAGUE_CANDIDATE(tiling<ldmatrix_mma_engine<T>, 128, 64, 32, 4, 1, 3>));
  sweep_assignment<isa_mma, float>(on, "nearest_tuning<isa_mma, float>",
      LEAGUE_CANDIDATE(tiling<fma_engine<float>, 128, 128, 8, 4, 1, 4>),
      LEAGUE_CANDIDATE(tiling<fma_engine<float>, 128, 64, 16, 4, 1, 3>));
}

void sweep_mfma(const tuning_run& on) {
  sweep_assignment<isa_mfma, T>(on, "nearest_tuning<isa_mfma, T>",
      LEAGUE_CANDIDATE(tiling<mfma_engine<T, 2>, 128, 64, 32, 4, 1, 2>),
      LEAGUE_CANDIDATE(tiling<mfma_engine<T, 2>, 128, 128, 32, 4, 1, 2>));
  sweep_assignment<isa_mfma, float>(on, "nearest_tuning<isa_mfma, float>",
      LEAGUE_CANDIDATE(tiling<mfma_engine<float, 2>, 128, 64, 16, 4, 1, 2>),
      LEAGUE_CANDIDATE(tiling<mfma_engine<float, 2>, 128, 128, 16, 4, 1, 2>));
}
// clang-format on

}  // namespace

void sweep_family(const tuning_run& run) {
  const detail::site<detail::this_unit> at("tuning", run.where);
  if (at.facts.instructions == isa_mma) sweep_mma(run);
  if (at.facts.instructions == isa_mfma) sweep_mfma(run);
  if (detail::gpu::uses_hopper(at)) sweep_hopper(run);
}

}  // namespace league::bench
