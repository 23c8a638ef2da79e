// league's hash map, for table.py. Each workload inserts 64-bit pairs up to the default load, and finds them all.
#include <league/hash_map.hpp>

#include "program.hpp"

namespace league::bench::counts {

int run(const std::string& /*workload*/, int n) {
  using word = std::uint64_t;
  const std::vector<word> values = draws<word>(n, 0, 2);
  const auto keys = on_gpu(draws<word>(n));
  tensor<word, 1> found(keys.where(), n);
  hash_map<word, word> map(keys.where(), n);
  return map.insert(keys, on_gpu(values)) == n && map.find(keys, found) == n && to_vector(found) == values ? n : 0;
}

}  // namespace league::bench::counts
