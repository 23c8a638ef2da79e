// Shared by the tests: a check macro, device arrays, and bare kernels written as lambdas.
#pragma once
#include <omp.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

#define CHECK(...) \
  ((__VA_ARGS__) ? void() : (std::printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__), std::exit(1)))

// Inline PTX, which the host compilation leaves out.
#ifdef __NVPTX__
#define PTX(...) asm volatile(__VA_ARGS__)
#else
#define PTX(...) void()
#endif
#define SPECIAL(name)                         \
  [] {                                        \
    u32 r = 0;                                \
    PTX("mov.u32 %0, %%" name ";" : "=r"(r)); \
    return r;                                 \
  }()

inline u32 thread() { return SPECIAL("tid.x"); }
inline u32 block() { return SPECIAL("ctaid.x"); }
inline void barrier() { PTX("bar.sync 0;" :: : "memory"); }
inline u32 sharedAddress(const void* p) {
  u64 r = 0;
  PTX("cvta.to.shared.u64 %0, %1;" : "=l"(r) : "l"(p));
  return r;
}

template <class T>
T* deviceArray(size_t n, int device = 0) {
  return static_cast<T*>(omp_target_alloc(n * sizeof(T), device));
}
template <class T>
T* upload(const std::vector<T>& v, int device = 0) {
  T* p = deviceArray<T>(v.size(), device);
  omp_target_memcpy(p, v.data(), v.size() * sizeof(T), 0, 0, device, omp_get_initial_device());
  return p;
}
template <class T>
std::vector<T> download(const T* p, size_t n, int device = 0) {
  std::vector<T> v(n);
  omp_target_memcpy(v.data(), p, n * sizeof(T), 0, 0, omp_get_initial_device(), device);
  return v;
}

// Runs body(shared, a, b) on every thread; the body captures nothing.
template <int Threads, class Shared = u32[Threads], class Body, class A, class B = int>
void launch(int blocks, Body, A* a, B* b = nullptr) {
#pragma omp target teams ompx_bare num_teams(blocks) thread_limit(Threads) is_device_ptr(a, b)
  {
    alignas(1024) static Shared shared [[clang::loader_uninitialized]];
#pragma omp allocate(shared) allocator(omp_pteam_mem_alloc)
    Body{}(shared, a, b);
  }
}
