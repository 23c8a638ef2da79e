// The inputs that league and CUB both get. nvcc reads this too, so it includes nothing of league's.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace league::bench::counts {

inline constexpr int bins = 256;
inline constexpr int run_length = 16;       // the mean, of reduce_by_key's runs
inline constexpr int segment_length = 256;  // of segmented_reduce's

// Each is below `limit`, unless that is zero.
template <class T>
std::vector<T> draws(int n, std::uint64_t limit = 0, unsigned seed = 1) {
  std::mt19937_64 next(seed);
  std::vector<T> result(n);
  for (T& x : result) x = static_cast<T>(limit != 0 ? next() % limit : next());
  return result;
}

// Zeros and ones, whose sums a float holds exactly.
inline std::vector<float> terms(int n) { return draws<float>(n, 2); }

inline std::vector<int> keys_in_runs(int n) {
  std::vector<int> keys = draws<int>(n, run_length, 2);
  int key = 0;
  for (int& x : keys) x = key += x == 0 ? 1 : 0;
  return keys;
}

inline std::vector<int> segment_offsets(int n) {
  std::vector<int> offsets;
  for (int first = 0; first < n; first += segment_length) offsets.push_back(first);
  offsets.push_back(n);
  return offsets;
}

// The pattern of a 27-point stencil on the largest cube that has at most n / 27 points.
struct stencil {
  std::vector<int> offsets{0};
  std::vector<int> columns;

  explicit stencil(int n) {
    int side = 1;
    while (27 * (side + 1) * (side + 1) * (side + 1) <= n) ++side;
    const auto is_inside = [side](int at) { return at >= 0 && at < side; };
    for (int row = 0; row < side * side * side; ++row) {
      for (int k = 0; k < 27; ++k) {
        const int z = row / (side * side) + k / 9 - 1;
        const int y = row / side % side + k / 3 % 3 - 1;
        const int x = row % side + k % 3 - 1;
        if (is_inside(z) && is_inside(y) && is_inside(x)) columns.push_back((z * side + y) * side + x);
      }
      offsets.push_back(entries());
    }
  }

  int rows() const { return static_cast<int>(offsets.size()) - 1; }
  int entries() const { return static_cast<int>(columns.size()); }
};

}  // namespace league::bench::counts
