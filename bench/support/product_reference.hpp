// Sampled elements of a batch of products.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "support/data.hpp"

namespace league::bench {

template <class T>
using sample = std::pair<index_t, reference_of<T>>;

// A full reference would take longer than the benchmark. These are the first and last elements, and random ones.
template <class T>
std::vector<sample<T>> sample_products(const tensor<T, 3>& a, const tensor<T, 3>& b) {
  constexpr int samples = 1000;
  const index_t m = a.extent(1);
  const index_t n = b.extent(2);
  const index_t size = a.extent(0) * m * n;
  std::vector<sample<T>> sums(samples);
#pragma omp parallel for
  for (int s = 0; s < samples; ++s) {
    const index_t at = s < 2 ? s * (size - 1) : static_cast<index_t>(random_word(3, s) % size);
    sums[s].first = at;
    for (index_t k = 0; k < a.extent(2); ++k)
      sums[s].second.add(a(at / (m * n), at / n % m, k), b(at / (m * n), k, at % n));
  }
  return sums;
}

// Whether the samples are right, and no element is poison.
template <class Sample, class T>
bool admit_product(const std::vector<Sample>& samples, const std::vector<T>& result, bool is_tf32) {
  const auto is_poison = [](T value) {
    return std::isnan(detail::convert<double>(*reinterpret_cast<const detail::real_t<T>*>(&value)));
  };
  const auto is_near = [&](const Sample& s) { return s.second.admits(result[s.first], is_tf32 ? 0x1p-10 : 0); };
  return std::none_of(result.begin(), result.end(), is_poison) && std::all_of(samples.begin(), samples.end(), is_near);
}

}  // namespace league::bench
