// CUB's side of table.py: `cub WORKLOAD N`, on the inputs that league gets.
#include "../peers/cub.cu"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>

#include <cub/device/device_for.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_spmv.cuh>

#include "inputs.hpp"

namespace league::bench::counts {

template <class T>
T* on_gpu(const std::vector<T>& values) {
  void* memory = nullptr;
  cudaMalloc(&memory, values.size() * sizeof(T));
  cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return static_cast<T*>(memory);
}

template <class T>
std::vector<T> fetched(const T* from, int n) {
  std::vector<T> values(n);
  cudaMemcpy(values.data(), from, n * sizeof(T), cudaMemcpyDeviceToHost);
  return values;
}

// Calls CUB for the size of its working memory, and then in earnest.
template <class Call>
bool succeeds(Call call) {
  std::size_t bytes = 0;
  return call(nullptr, bytes) == 0 && call(on_gpu(std::vector<char>(bytes + 1)), bytes) == 0;
}

float total(const std::vector<float>& x) { return std::accumulate(x.begin(), x.end(), 0.0F); }

struct twice_in_place {
  __device__ void operator()(float& x) const { x *= 2; }
};

// This CUB has no transform. Thrust's is a loop over the indices, like this.
struct twice {
  const float* in;
  float* out;

  __device__ void operator()(int i) const { out[i] = 2 * in[i]; }
};

bool stream(const std::string& workload, int n) {
  const float ones = total(terms(n));
  float* const in = on_gpu(terms(n));
  float* const out = on_gpu(std::vector<float>(n));
  int* const whole = on_gpu(std::vector<int>(n + 1));
  const auto gives = [&](float sum, auto call) { return succeeds(call) && total(fetched(out, n)) == sum; };
  if (workload == "transform")
    return cub::DeviceFor::Bulk(n, twice{in, out}) == 0 && total(fetched(out, n)) == 2 * ones;
  if (workload == "for_each")
    return cub::DeviceFor::ForEachN(in, n, twice_in_place{}) == 0 && total(fetched(in, n)) == 2 * ones;
  if (workload == "reduce")
    return gives(ones, [&](void* work, std::size_t& bytes) { return cub::DeviceReduce::Sum(work, bytes, in, out, n); });
  if (workload == "scan") {
    return succeeds([&](void* work, std::size_t& bytes) {
             return league_cub_inclusive_sum_float(work, &bytes, in, out, n);
           }) &&
           fetched(out, n).back() == ones;
  }
  if (workload == "copy_if") {
    std::int64_t kept = 0;
    return gives(ones, [&](void* work, std::size_t& bytes) {
      return league_cub_select_positive(work, &bytes, in, out, n, reinterpret_cast<std::int64_t*>(whole), &kept);
    });
  }
  if (workload == "reduce_by_key") {
    const int* const keys = on_gpu(keys_in_runs(n));
    return gives(ones, [&](void* work, std::size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(work, bytes, keys, whole, in, out, whole + n, cub::Sum(), n);
    });
  }
  if (workload == "segmented_reduce") {
    const int* const offsets = on_gpu(segment_offsets(n));
    const auto segments = static_cast<int>(segment_offsets(n).size()) - 1;
    return gives(ones, [&](void* work, std::size_t& bytes) {
      return cub::DeviceSegmentedReduce::Sum(work, bytes, in, out, segments, offsets, offsets + 1);
    });
  }
  if (workload != "histogram") return false;
  const std::vector<int> samples = draws<int>(n, bins);
  const int* const stored = on_gpu(samples);
  return succeeds([&](void* work, std::size_t& bytes) {
           return cub::DeviceHistogram::HistogramEven(work, bytes, stored, whole, bins + 1, 0, bins, n);
         }) &&
         fetched(whole, bins).back() == std::count(samples.begin(), samples.end(), bins - 1);
}

template <class Key, bool HasValues>
bool sort_random(int n) {
  std::vector<Key> expected = draws<Key>(n);
  cub::DoubleBuffer<Key> keys(on_gpu(expected), on_gpu(expected));
  cub::DoubleBuffer<Key> values(on_gpu(expected), on_gpu(expected));
  std::sort(expected.begin(), expected.end());
  const auto sort = [&](void* work, std::size_t& bytes) {
    return HasValues ? cub::DeviceRadixSort::SortPairs(work, bytes, keys, values, n)
                     : cub::DeviceRadixSort::SortKeys(work, bytes, keys, n);
  };
  return succeeds(sort) && fetched(keys.Current(), n) == expected;
}

int multiply(int n) {
  const stencil a(n);
  const std::vector<double> values = draws<double>(a.entries(), 16);
  const std::vector<double> x = draws<double>(a.rows(), 16, 2);
  double* const y = on_gpu(x);
  double expected = 0;
  for (int e = 0; e < a.entries(); ++e) expected += values[e] * x[a.columns[e]];
  if (!succeeds([&](void* work, std::size_t& bytes) {
        return cub::DeviceSpmv::CsrMV(work, bytes, on_gpu(values), on_gpu(a.offsets), on_gpu(a.columns), on_gpu(x), y,
                                      a.rows(), a.rows(), a.entries());
      }))
    return 0;
  const std::vector<double> result = fetched(y, a.rows());
  return std::accumulate(result.begin(), result.end(), 0.0) == expected ? a.entries() : 0;
}

int run(const std::string& workload, int n) {
  if (workload == "sort_32") return sort_random<std::uint32_t, false>(n) ? n : 0;
  if (workload == "sort_64") return sort_random<std::uint64_t, false>(n) ? n : 0;
  if (workload == "sort_pairs_32") return sort_random<std::uint32_t, true>(n) ? n : 0;
  if (workload == "sort_pairs_64") return sort_random<std::uint64_t, true>(n) ? n : 0;
  if (workload == "spmv_merge_path") return multiply(n);
  return stream(workload, n) ? n : 0;
}

}  // namespace league::bench::counts

int main(int count, char** arguments) {
  const int elements = count == 3 ? league::bench::counts::run(arguments[1], std::stoi(arguments[2])) : 0;
  std::printf("elements %d\n", elements);
  return elements > 0 ? 0 : 1;
}
