// The tilings and thresholds of the search for near points on GPUs. All are chosen, not measured.
//
// A warp has whole rows of a tile, so what it knows of a row's best columns never has to leave it.
#pragma once

#include <league/core/device.hpp>
#include <league/core/tuned.hpp>
#include <league/gpu/tile/fma_engine.hpp>
#include <league/gpu/tile/group_product.hpp>
#include <league/gpu/tile/mfma_engine.hpp>
#include <league/gpu/tile/mma_engine.hpp>
#include <league/gpu/tile/product.hpp>

namespace league::detail::gpu {

template <isa Isa, class T>
struct nearest_tuning;

// clang-format off
//                                                                                          rows cols depth groups stages
template <class T> struct nearest_tuning<isa_mma, T>   : type_tag<tiling<ldmatrix_mma_engine<T>, 128, 128, 32, 4, 1, 4>> {};
template <> struct nearest_tuning<isa_mma, float>      : type_tag<tiling<fma_engine<float>,      128, 128,  8, 4, 1, 4>> {};
template <> struct nearest_tuning<isa_mma, double>     : type_tag<tiling<mma_engine<double>,      64,  64,  8, 4, 1, 4>> {};
template <class T> struct nearest_tuning<isa_mfma, T>  : type_tag<tiling<mfma_engine<T, 2>,      128,  64, 32, 4, 1, 2>> {};
template <> struct nearest_tuning<isa_mfma, float>     : type_tag<tiling<mfma_engine<float, 2>,  128,  64, 16, 4, 1, 2>> {};
template <> struct nearest_tuning<isa_mfma, double>    : type_tag<tiling<mfma_engine<double, 2>, 128,  64,  8, 4, 1, 2>> {};
template <class T> struct nearest_tuning<isa_plain, T> : type_tag<tiling<fma_engine<T>,          128,  64, 16, 4, 1, 2>> {};
template <> struct nearest_tuning<isa_plain, double>   : type_tag<tiling<fma_engine<double>,      64,  64,  8, 4, 1, 2>> {};
// clang-format on

template <isa Isa, class T>
using nearest_tiling = typename nearest_tuning<Isa, T>::type;

// Keeping lists leaves registers for 64 columns.
template <isa Isa, class T, class Wide = nearest_tiling<Isa, T>>
using knn_tiling = tiling<typename Wide::engine, Wide::rows, 64, Wide::depth, Wide::groups, 1, Wide::stages>;

struct nearest_thresholds {
  // The points that a team measures directly against many. No more centroids or queries than this need no tiles.
  static constexpr int few_points = 16;

  // The rows that the origin is chosen from.
  static constexpr index_t origin_samples = 1024;

  static constexpr int teams_per_processor = tuned("knn.teams_per_processor", 2);

  // A query's points are split among teams while each part keeps this many, and this many for each neighbour.
  static constexpr index_t least_split = 1024;
  static constexpr index_t least_split_per_k = 8;

  // The candidates that may gather beyond k before a query's limit is tightened: this, or half of k.
  static constexpr int least_pending = 32;

  // Queries go in slabs whose lists take this much, or what fills the device.
  static constexpr index_t list_bytes = index_t{256} << 20;
};

}  // namespace league::detail::gpu
