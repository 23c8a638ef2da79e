// What the benchmarks of k-means and knn share: reference distances, cuBLAS's product as a peer, and scratch sizes.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <utility>

#include "peers/cuda.hpp"
#include "support/data.hpp"

namespace league::bench {

template <class X, class Y>
double squared_distance(const X* x, const Y* y, index_t dim) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (index_t c = 0; c < dim; ++c) {
    const double gap = detail::convert<double>(x[c]) - detail::convert<double>(y[c]);
    sum += gap * gap;
  }
  return sum;
}

// Of |x|^2 + |y|^2 - 2 x.y in float, which the peers compute, for coordinates in [-1, 1].
inline double distance_error(index_t dim) { return static_cast<double>(2 * dim * (dim + 4)) * epsilon<float>; }

// Adds cuBLAS's x y' as a peer, made `times` times over. It solves another problem, so it has a check of its own.
template <class T>
void add_product_peer(workload& work, const cuda_library& cublas, view<const T, 2> x, view<const T, 2> y, int times) {
  const auto product = std::make_shared<tensor<T, 2>>(x.where(), x.extent(0), y.extent(0));
  const auto is_its_turn = std::make_shared<bool>(false);
  const contender once = cublas.gemm(
      1, {static_cast<int>(x.extent(0)), static_cast<int>(y.extent(0)), static_cast<int>(x.extent(1)), false, true},
      false, x.data(), y.data(), product->data());
  const auto run = [once, times] {
    for (int i = 0; i < times; ++i) once.run();
  };
  work.contenders.push_back({"cuBLAS's GEMM", run, [product] { poison(*product); }, [=] { *is_its_turn = true; }});
  work.is_right = [x, y, product, is_its_turn, others = work.is_right] {
    if (!std::exchange(*is_its_turn, false)) return others();
    const index_t last = x.extent(0) - 1;
    const std::vector<T> row = to_vector(x.slice(0, last, last + 1));
    const std::vector<T> columns = to_vector(y);
    const std::vector<T> result = to_vector(product->slice(0, last, last + 1));
    for (std::size_t j = 0; j < result.size(); ++j) {
      reference_sum sum;
      for (std::size_t c = 0; c < row.size(); ++c) sum.add(row[c], columns[j * row.size() + c]);
      if (!sum.admits(result[j])) return false;
    }
    return true;
  };
}

// Scratch is measured again with so many times the points.
inline constexpr int growth = 10;

template <class Call>
std::size_t scratch_taken(device where, const Call& call) {
  release_scratch(where);
  call();
  return scratch_size(where);
}

inline void print_scratch(std::size_t bytes, std::optional<std::size_t> grown = {}) {
  const std::string more = grown ? detail::join(", and ", *grown / 1024, " KiB at ", growth, " times the points") : "";
  std::printf("  with %zu KiB of scratch%s\n", bytes / 1024, more.c_str());
}

}  // namespace league::bench
