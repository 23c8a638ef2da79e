// CUB behind a C interface, which cub.hpp opens at run time. This is the one file that needs nvcc.
//
// Each function returns a cudaError_t. With a null `work` it only sets `work_bytes`, as CUB does. Otherwise the device
// has finished when it returns, and any result is on the host, as with league.
#include <cstdint>

#include <thrust/execution_policy.h>
#include <thrust/merge.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/version.cuh>

namespace {

// It spins, as a CUDA program does by default. libomptarget has told the context to sleep.
int wait(const void* work, cudaError_t status) {
  if (work == nullptr || status != cudaSuccess) return status;
  while ((status = cudaStreamQuery(nullptr)) == cudaErrorNotReady) {
  }
  return status;
}

template <class T>
int fetch(const void* work, cudaError_t status, const T* on_device, T* on_host) {
  if (work == nullptr || status != cudaSuccess) return status;
  static void* const pinned = [] {
    void* memory = nullptr;
    return cudaMallocHost(&memory, sizeof(T)) == cudaSuccess ? memory : nullptr;
  }();
  const int outcome = wait(work, cudaMemcpyAsync(pinned, on_device, sizeof(T), cudaMemcpyDeviceToHost));
  if (outcome == cudaSuccess) *on_host = *static_cast<const T*>(pinned);
  return outcome;
}

__global__ void store_one(float* to) { *to = 1; }

// With a DoubleBuffer CUB leaves the result in either array, and so saves a copy.
template <class Key>
int sort_keys(void* work, std::size_t* work_bytes, Key* keys, Key* spare, int n, int* in_spare) {
  cub::DoubleBuffer<Key> both(keys, spare);
  const cudaError_t status = cub::DeviceRadixSort::SortKeys(work, *work_bytes, both, n);
  *in_spare = both.selector;
  return wait(work, status);
}

struct lent_memory {
  using value_type = char;

  char* block;
  std::size_t bytes;

  char* allocate(std::size_t wanted) const { return wanted <= bytes ? block : throw std::bad_alloc(); }
  void deallocate(char* /*block*/, std::size_t /*bytes*/) const {}
};

struct is_positive {
  __host__ __device__ bool operator()(float x) const { return x > 0; }
};

}  // namespace

extern "C" {

// CUDA's runtime works in the device's primary context, which is libomptarget's too. This fails if the library has no
// code for the device.
int league_cub_start(int device, int* version) {
  *version = CUB_VERSION;
  if (const cudaError_t status = cudaSetDevice(device); status != cudaSuccess) return status;
  int ptx_version = 0;
  return cub::PtxVersion(ptx_version);
}

// It waits in the context's own way.
int league_cub_store_one(float* to) {
  store_one<<<1, 64>>>(to);
  const cudaError_t status = cudaGetLastError();
  return status != cudaSuccess ? status : cudaStreamSynchronize(nullptr);
}

int league_cub_sort_uint32(void* work, std::size_t* work_bytes, std::uint32_t* keys, std::uint32_t* spare, int n,
                           int* in_spare) {
  return sort_keys(work, work_bytes, keys, spare, n, in_spare);
}

int league_cub_sort_uint64(void* work, std::size_t* work_bytes, std::uint64_t* keys, std::uint64_t* spare, int n,
                           int* in_spare) {
  return sort_keys(work, work_bytes, keys, spare, n, in_spare);
}

int league_cub_sort_float(void* work, std::size_t* work_bytes, float* keys, float* spare, int n, int* in_spare) {
  return sort_keys(work, work_bytes, keys, spare, n, in_spare);
}

int league_cub_sort_pairs(void* work, std::size_t* work_bytes, std::uint32_t* keys, std::uint32_t* spare_keys,
                          std::uint32_t* values, std::uint32_t* spare_values, int n, int* in_spare) {
  cub::DoubleBuffer<std::uint32_t> both_keys(keys, spare_keys);
  cub::DoubleBuffer<std::uint32_t> both_values(values, spare_values);
  const cudaError_t status = cub::DeviceRadixSort::SortPairs(work, *work_bytes, both_keys, both_values, n);
  *in_spare = both_keys.selector;
  return wait(work, status);
}

int league_cub_inclusive_sum_int32(void* work, std::size_t* work_bytes, const std::int32_t* in, std::int32_t* out,
                                   int n) {
  return wait(work, cub::DeviceScan::InclusiveSum(work, *work_bytes, in, out, n));
}

int league_cub_inclusive_sum_float(void* work, std::size_t* work_bytes, const float* in, float* out, int n) {
  return wait(work, cub::DeviceScan::InclusiveSum(work, *work_bytes, in, out, n));
}

int league_cub_inclusive_sum_by_key(void* work, std::size_t* work_bytes, const std::int32_t* keys, const float* in,
                                    float* out, int n) {
  return wait(work, cub::DeviceScan::InclusiveSumByKey(work, *work_bytes, keys, in, out, n));
}

// Thrust's, since CUDA 12.6's CUB has none. It asks for one index for each tile.
int league_cub_merge(void* work, std::size_t* work_bytes, const std::int32_t* a, int m, const std::int32_t* b, int n,
                     std::int32_t* out) {
  *work_bytes = (static_cast<std::size_t>(m) + n) / 16 + 4096;
  if (work == nullptr) return cudaSuccess;
  lent_memory memory{static_cast<char*>(work), *work_bytes};
  try {
    thrust::merge(thrust::cuda::par_nosync(memory), a, a + m, b, b + n, out);
  } catch (const std::exception&) {
    return cudaErrorUnknown;
  }
  return wait(work, cudaSuccess);
}

int league_cub_sum(void* work, std::size_t* work_bytes, const float* in, int n, float* on_device, float* sum) {
  return fetch(work, cub::DeviceReduce::Sum(work, *work_bytes, in, on_device, n), on_device, sum);
}

int league_cub_select_positive(void* work, std::size_t* work_bytes, const float* in, float* out, int n,
                               std::int64_t* on_device, std::int64_t* count) {
  return fetch(work, cub::DeviceSelect::If(work, *work_bytes, in, out, on_device, n, is_positive{}), on_device, count);
}

}  // extern "C"
