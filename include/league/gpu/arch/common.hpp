// What NVIDIA's and AMD's back ends spell alike: the address spaces.
#pragma once

#include <league/core/probe.hpp>
#include <league/gpu/vec.hpp>

namespace league::detail::gpu {

// Sized by the launch's ompx_dyn_cgroup_mem.
#pragma omp begin declare target device_type(nohost)
extern __attribute__((address_space(3), aligned(128))) unsigned char team_memory[];
#pragma omp end declare target

struct llvm_gpu {
  static constexpr isa instructions = image_facts().instructions;
  static constexpr int lanes = image_facts().lanes;

  static void* shared_memory() { return (void*)team_memory; }

  static std::uint32_t shared_memory_address() {
    return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(team_memory));
  }

  template <unsigned Alignment>
  static void* aligned_shared_memory() {
    return (void*)(team_memory + (0 - shared_memory_address()) % Alignment);
  }

  // A pointer rebuilt from words would be accessed through slower generic or flat instructions.
  template <class T>
  static T* global(T* pointer) {
    return (T*)(__attribute__((address_space(1))) T*)reinterpret_cast<std::uintptr_t>(pointer);
  }
};

}  // namespace league::detail::gpu
