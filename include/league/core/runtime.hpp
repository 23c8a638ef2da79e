// The entry points of libomptarget that league calls.
#pragma once

#include <cstddef>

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

}  // namespace league::detail
