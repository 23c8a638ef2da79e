// league's algorithms, for table.py.
#include <algorithm>
#include <numeric>

#include <league/algorithm.hpp>

#include "program.hpp"

namespace league::bench::counts {
namespace {

float total(const std::vector<float>& x, index_t count) { return std::accumulate(x.begin(), x.begin() + count, 0.0F); }

bool is_right(const std::string& workload, int n) {
  const float ones = total(terms(n), n);
  auto in = on_gpu(terms(n));
  tensor<float, 1> out(in.where(), n);
  if (workload == "transform") {
    transform(in, out, [](float x) { return 2 * x; });
    return total(to_vector(out), n) == 2 * ones;
  }
  if (workload == "for_each") {
    for_each(in, [](float& x) { x *= 2; });
    return total(to_vector(in), n) == 2 * ones;
  }
  if (workload == "reduce") return reduce(in) == ones;
  if (workload == "scan") {
    inclusive_scan(in, out);
    return to_vector(out).back() == ones;
  }
  if (workload == "copy_if") {
    const index_t kept = copy_if(in, out, [](float x) { return x > 0; });
    return static_cast<float>(kept) == ones && total(to_vector(out), kept) == ones;
  }
  if (workload == "reduce_by_key") {
    const auto keys = on_gpu(keys_in_runs(n));
    tensor<int, 1> keys_out(in.where(), n);
    const index_t runs = reduce_by_key(keys, in, keys_out, out, std::plus<>());
    return total(to_vector(out), runs) == ones;
  }
  if (workload == "segmented_reduce") {
    const auto offsets = on_gpu(segment_offsets(n));
    tensor<float, 1> sums(in.where(), offsets.size() - 1);
    segmented_reduce(in, offsets, sums);
    return total(to_vector(sums), sums.size()) == ones;
  }
  if (workload != "histogram") return false;
  const std::vector<int> samples = draws<int>(n, bins);
  tensor<int, 1> counted(in.where(), bins);
  histogram(on_gpu(samples), counted);
  return to_vector(counted).back() == std::count(samples.begin(), samples.end(), bins - 1);
}

}  // namespace

int run(const std::string& workload, int n) { return is_right(workload, n) ? n : 0; }

}  // namespace league::bench::counts
