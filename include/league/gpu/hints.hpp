// What kernels tell the compiler. None of it applies to the emulator, which is better off compiling quickly.
#pragma once

#include <league/core/config.hpp>

#if LEAGUE_GPU_PASS

// Registers cannot be indexed, so a loop over a register array must be unrolled.
#define LEAGUE_UNROLL LEAGUE_PRAGMA(unroll)
#define LEAGUE_UNROLL_BY(n) LEAGUE_PRAGMA(unroll n)
#define LEAGUE_NO_UNROLL LEAGUE_PRAGMA(nounroll)

// Around device code. Left to itself, the compiler keeps a large function that two kernels share as a call, with its
// registers on the stack. And clang 22 takes inline assembly for a call that may nest a `parallel`, for which it gives
// the kernel a second body and a heap.
#define LEAGUE_BEGIN_INLINE                        \
  LEAGUE_PRAGMA(omp begin assumes ext_no_call_asm) \
  LEAGUE_PRAGMA(clang attribute push(__attribute__((always_inline)), apply_to = function))
#define LEAGUE_END_INLINE LEAGUE_PRAGMA(clang attribute pop) LEAGUE_PRAGMA(omp end assumes)

#else

#define LEAGUE_UNROLL
#define LEAGUE_UNROLL_BY(n)
#define LEAGUE_NO_UNROLL
#define LEAGUE_BEGIN_INLINE
#define LEAGUE_END_INLINE

#endif
