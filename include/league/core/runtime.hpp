// The entry points of libomptarget and of NVIDIA's driver that league calls.
#pragma once

#include <dlfcn.h>
#include <strings.h>

#include <cstddef>
#include <cstdlib>

namespace league::detail {

// Weak, because a program built without offload does not link the library that defines them. It then has no device
// either, so they are never called.
// NOLINTBEGIN(misc-use-anonymous-namespace): a weakref must be static
[[maybe_unused]] static void* target_alloc(std::size_t, int) __attribute__((weakref("omp_target_alloc")));
[[maybe_unused]] static void* target_alloc_host(std::size_t, int)
    __attribute__((weakref("llvm_omp_target_alloc_host")));
[[maybe_unused]] static void target_free(void*, int) __attribute__((weakref("omp_target_free")));
[[maybe_unused]] static int target_memcpy(void*, const void*, std::size_t, std::size_t, std::size_t, int, int)
    __attribute__((weakref("omp_target_memcpy")));
[[maybe_unused]] static int target_is_present(const void*, int) __attribute__((weakref("omp_target_is_present")));
[[maybe_unused]] static void* target_mapped_ptr(const void*, int) __attribute__((weakref("omp_get_mapped_ptr")));
// NOLINTEND(misc-use-anonymous-namespace)

// A function of cuda.h, or null. It is found at run time, so that nothing links against CUDA.
template <class... Arguments>
auto cuda_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return reinterpret_cast<int (*)(Arguments...)>(driver != nullptr ? dlsym(driver, name) : nullptr);
}

// The most shared memory that a block can have on the NVIDIA GPU that this thread has just used, or 0.
inline int cuda_block_bytes() {
  constexpr int most_with_opt_in = 97;  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
  const auto get_device = cuda_function<int*>("cuCtxGetDevice");
  const auto get_attribute = cuda_function<int*, int, int>("cuDeviceGetAttribute");
  int gpu = 0;
  int bytes = 0;
  if (get_attribute != nullptr && get_device(&gpu) == 0) get_attribute(&bytes, most_with_opt_in, gpu);
  return bytes;
}

// OpenMP's keywords may have any case.
inline bool environment_says(const char* variable, const char* keyword) {
  const char* const text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): league never sets one
  return text != nullptr && strcasecmp(text, keyword) == 0;
}

// libomptarget tells NVIDIA's driver to sleep in each wait, whatever OMP_WAIT_POLICY says. This makes it spin instead,
// on the GPU that this thread has just used. A driver that refuses goes on sleeping.
inline void follow_wait_policy() {
  constexpr unsigned spin = 1;           // CU_CTX_SCHED_SPIN
  constexpr unsigned blocking_sync = 4;  // CU_CTX_SCHED_BLOCKING_SYNC
  if (!environment_says("OMP_WAIT_POLICY", "active")) return;
  const auto get_device = cuda_function<int*>("cuCtxGetDevice");
  const auto get_state = cuda_function<int, unsigned*, int*>("cuDevicePrimaryCtxGetState");
  const auto set_flags = cuda_function<int, unsigned>("cuDevicePrimaryCtxSetFlags_v2");
  int gpu = 0;
  unsigned flags = 0;
  int is_active = 0;
  if (set_flags == nullptr || get_device(&gpu) != 0 || get_state(gpu, &flags, &is_active) != 0) return;
  if ((flags & blocking_sync) != 0) set_flags(gpu, (flags & ~blocking_sync) | spin);
}

}  // namespace league::detail
