// Atomics for code that kernels share with refs, which run in the user's own regions on any device.
//
// Such code is a template over a policy, and calls gpu::atomic_ref<Word, Atomics>(Atomics::global(pointer)) or the
// policy's members themselves. A GPU kernel passes gpu::current_arch, a CPU kernel cpu_atomics, and a ref own_atomics.
// The last two differ from the first under the emulator, where real threads and fibers meet in one program.
#pragma once

#include <league/gpu/atomic.hpp>

namespace league::detail {

// The members of a GPU architecture that concern memory, with the orders that gpu/atomic.hpp gives them.
struct cpu_atomics {
  template <class T>
  static T* global(T* pointer) {
    return pointer;
  }

  static void fence() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }

  template <class Word>
  static Word load_relaxed(const Word* from) {
    return __atomic_load_n(from, __ATOMIC_RELAXED);
  }

  template <class Word>
  static Word load_acquire(const Word* from) {
    return __atomic_load_n(from, __ATOMIC_ACQUIRE);
  }

  template <class Word>
  static void store_relaxed(Word* to, Word value) {
    __atomic_store_n(to, value, __ATOMIC_RELAXED);
  }

  template <class Word>
  static Word compare_and_swap(Word* at, Word expected, Word desired) {
    __atomic_compare_exchange_n(at, &expected, desired, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return expected;
  }

  template <class Word>
  static Word compare_and_swap_relaxed(Word* at, Word expected, Word desired) {
    __atomic_compare_exchange_n(at, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
  }

  template <class Word>
  static Word fetch_add(Word* at, Word value) {
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
  }

  template <class Word>
  static Word fetch_or(Word* at, Word value) {
    return __atomic_fetch_or(at, value, __ATOMIC_RELAXED);
  }
};

// Those of the device that this pass compiles for. It differs between passes, so keep it out of a kernel's name.
#if LEAGUE_GPU_PASS
using own_atomics = gpu::current_arch;
#else
using own_atomics = cpu_atomics;
#endif

}  // namespace league::detail
