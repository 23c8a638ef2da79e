// Counts a call's launches and transfers, and compares them with the manual's table.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include <league/copy.hpp>
#include <league/core/csr.hpp>

#include "support/catch.hpp"

namespace league::test {

// Of a warm call: it is made twice, with `prepare` before each, and the second is counted.
long waits_of(const std::function<void()>& call, const std::function<void()>& prepare = [] {});

// `name` is an entry of the table, without its backticks.
void check_waits(const std::string& name, long waits);

inline void check_waits(
    const std::string& name, const std::function<void()>& call, const std::function<void()>& prepare = [] {}) {
  check_waits(name, waits_of(call, prepare));
}

std::set<std::string> unchecked_entries();

// Scattered whole numbers from 0 up to `below`, on the preferred device.
template <class T, class... Extents>
tensor<T, sizeof...(Extents)> numbers(std::uint64_t below, Extents... extents) {
  tensor<T, sizeof...(Extents)> values(device::host(), extents...);
  std::uint64_t state = below;
  for (index_t i = 0; i < values.size(); ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    values.data()[i] = static_cast<T>((state >> 33) % below);
  }
  return to_device(device::preferred(), values);
}

// Rows of -1, 2, -1, for which conjugate gradients take many iterations.
inline csr_matrix<double> laplacian(int n) {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int row = 0; row < n; ++row) {
    for (int col = std::max(row - 1, 0); col <= std::min(row + 1, n - 1); ++col) {
      columns.push_back(col);
      values.push_back(col == row ? 2 : -1);
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  const device where = device::preferred();
  return {n, n, to_device(where, view_of(offsets)), to_device(where, view_of(columns)),
          to_device(where, view_of(values))};
}

}  // namespace league::test
