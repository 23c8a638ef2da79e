// league's sorts, for table.py.
#include <algorithm>

#include <league/sort.hpp>

#include "program.hpp"

namespace league::bench::counts {
namespace {

template <class Key, bool HasValues>
int sort_random(int n) {
  std::vector<Key> expected = draws<Key>(n);
  auto keys = on_gpu(expected);
  auto values = on_gpu(expected);
  std::sort(expected.begin(), expected.end());
  if constexpr (HasValues) {
    sort_pairs(keys, values);
  } else {
    league::sort(keys);
  }
  return to_vector(keys) == expected && (!HasValues || to_vector(values) == expected) ? n : 0;
}

}  // namespace

int run(const std::string& workload, int n) {
  if (workload == "sort_32") return sort_random<std::uint32_t, false>(n);
  if (workload == "sort_64") return sort_random<std::uint64_t, false>(n);
  if (workload == "sort_pairs_32") return sort_random<std::uint32_t, true>(n);
  return workload == "sort_pairs_64" ? sort_random<std::uint64_t, true>(n) : 0;
}

}  // namespace league::bench::counts
