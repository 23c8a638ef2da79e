// Chooses the architecture of this pass. An architecture is a struct of static members:
//
//   instructions, lanes             its isa, and the threads in a warp
//   thread_id, team_id              within the team, and within this launch
//   uniform(x)                      x, which all lanes agree on, in a scalar register where that helps
//   pinned(x)                       x, computed here: no earlier work sinks below it, and no later work is hoisted
//   barrier, sync_warp              wait for the team or the warp, and order its memory accesses
//   pause                           rests for about 100 ns, between two looks at a flag
//   shuffle(word, lane), ballot     called by every lane of the warp
//   match_byte(word)                likewise: a ballot of the lanes whose lowest byte is this lane's
//   last_lane(ballot)               of one that is not empty
//   shared_memory, global(pointer)   the team's memory; a pointer known to be in device memory
//   aligned_shared_memory<Alignment>    the first place in the team's memory that is so aligned
//   static_shared_bytes             the team memory that the OpenMP runtime took in this kernel
//   power_of_two(x)                 of a float, within 2 ulps, and zero in place of a subnormal
//   float8_products()               the float8_unit; if it is none, no instruction may be given 8-bit floats
//   fence, and the members of atomic_ref                                  see gpu/atomic.hpp
//
// With isa_mma, in the layouts of the PTX manual:
//   copy_async<Bytes>(to, from, wanted)     writes zeros, and does not read, unless wanted
//   commit_copies, wait_for_copies<Pending>, load_matrices(row, transposed), mma_16x8x16, mma_16x8x8,
//   converts_e4m3                           whether there is e4m3_to_halves(two codes)
//   mma_16x8x32<T> of bytes, round_to_tf32, narrow_pair<T>(low, high)
//   permute_bytes(low, high, selectors)     each of four nibbles picks one of the 8 bytes, or with 8 added its sign
//   masked_xor(word, mask, flips), add_pairs<T>(a, b)      (word & mask) ^ flips; two sums of 16-bit floats
//
// With isa_wgmma:
//   reserve_large_memory<Bytes>, large_memory        a static array for the team, aligned to 1024
//   is_elected                                       in one lane of the warp, all of which call it
//   barrier_sync(number, threads), barrier_arrive    arrive at a named barrier, with and without waiting
//   fence_for_async                                  TMA and wgmma will see this thread's writes to shared memory
//   init_mbarrier(mbarrier, arrivals), arrive, arrive_expecting(mbarrier, bytes), wait_for(mbarrier, parity)
//   acquire_map(map), copy_box(to, map, four coordinates, mbarrier), tile_address(tile)
//   copy_bytes(to, from, bytes, mbarrier)            by TMA, of whole aligned chunks that are adjacent
//   store_matrices(row, matrices)                    the reverse of load_matrices
//   add_in_memory(to, four floats)                   L2 adds them, and flushes subnormals. Only for sums whose order is
//                                                    fixed (gpu/turns.hpp)
//   begin_products, commit_products, wait_for_products<Pending>
//   wgmma<T, TransposeA, TransposeB>(a, b, sums, adds)     64 rows by 32 bytes; a is a descriptor or mma's registers
//   wgmma_tf32(a, b, sums)                           64 rows by 256 columns by 8 deep
//   settled(sums)                                    wgmma owns its sums until the wait, which the compiler does not
//                                                    know: no use of these moves above this call, nor any write below
//   sum_of(sums, sums)
//   near_reciprocal, near_root, near_log2            see gpu/math.hpp
//
// With isa_mfma, in the layouts of the CDNA manuals:
//   mfma_16x16(a, b, d)                     of depth 16 for 16-bit floats, else 4
//   mfma_16x16x32<T>(a, b, d)               of bytes
//   in_accumulators(sums)                   the same vector, in accumulation registers
//   halves(low, high, which)                the lower or the upper halves of two words, as one word
//   permute_bytes(low, high, selectors)     each byte of `selectors` picks one of the 8 bytes
//   mfma_flushes_half                       whether that takes a subnormal half as zero
#pragma once

#include <league/core/probe.hpp>

#if defined(LEAGUE_GPU_EMULATOR)
#include LEAGUE_GPU_EMULATOR
#elif LEAGUE_HOPPER_PASS
#include <league/gpu/arch/hopper.hpp>
#elif defined(__NVPTX__)
#include <league/gpu/arch/nvidia.hpp>
#elif defined(__AMDGCN__)
#include <league/gpu/arch/amd.hpp>
#else

namespace league::detail::gpu {

// A CPU pass parses the kernels, but instantiates none of their code.
struct no_gpu {
  static constexpr isa instructions = isa_plain;
  static constexpr int lanes = 32;
};

using current_arch = no_gpu;

}  // namespace league::detail::gpu

#endif
