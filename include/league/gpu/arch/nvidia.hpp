// NVIDIA's instructions. gpu/arch/current.hpp says what each must do.
#pragma once

#include <league/core/float8.hpp>
#include <league/gpu/arch/common.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct nvidia : llvm_gpu {
  static constexpr unsigned all_lanes = 0xffffffffU;

  static int thread_id() { return __nvvm_read_ptx_sreg_tid_x(); }
  static int team_id() { return __nvvm_read_ptx_sreg_ctaid_x(); }

  static int uniform(int value) { return value; }

  template <class Word>
  static Word pinned(Word value) {
    if constexpr (std::is_same_v<Word, float>) {
      asm volatile("" : "+f"(value));
    } else if constexpr (std::is_same_v<Word, double>) {
      asm volatile("" : "+d"(value));
    } else if constexpr (sizeof(Word) == 4) {
      asm volatile("" : "+r"(value));
    } else {
      asm volatile("" : "+l"(value));
    }
    return value;
  }

  static void barrier() { asm volatile("bar.sync 0;" ::: "memory"); }
  static void sync_warp() { __nvvm_bar_warp_sync(all_lanes); }

  static void pause() { asm volatile("nanosleep.u32 100;"); }

  static std::uint32_t shuffle(std::uint32_t value, int lane) {
    return static_cast<std::uint32_t>(__nvvm_shfl_sync_idx_i32(all_lanes, static_cast<int>(value), lane, lanes - 1));
  }

  static std::uint64_t ballot(bool vote) { return __nvvm_vote_ballot_sync(all_lanes, vote); }

  // In assembly, so that ptxas gets the eight tests from one instruction, and joins two ballots with each lop3.
  static std::uint32_t match_byte(std::uint32_t value) {
    std::uint32_t peers = all_lanes;
    LEAGUE_UNROLL
    for (unsigned bit = 1; bit < 256; bit <<= 2) {
      asm volatile(
          "{ .reg .pred p, q; .reg .b32 a, b; and.b32 a, %1, %2; and.b32 b, %1, %3; setp.ne.u32 p, a, 0;"
          "setp.ne.u32 q, b, 0; vote.sync.ballot.b32 a, p, -1; vote.sync.ballot.b32 b, q, -1;"
          "@!p not.b32 a, a; @!q not.b32 b, b; lop3.b32 %0, %0, a, b, 0x80; }"
          : "+r"(peers)
          : "r"(value), "r"(bit), "r"(2 * bit));
    }
    return peers;
  }

  static int last_lane(std::uint64_t votes) {
    int lane = 0;
    asm("bfind.u32 %0, %1;" : "=r"(lane) : "r"(static_cast<std::uint32_t>(votes)));
    __builtin_assume(lane >= 0 && lane < lanes);
    return lane;
  }

  static int static_shared_bytes() {
    int bytes = 0;
    asm("{ .reg .u32 all, dynamic; mov.u32 all, %%total_smem_size; mov.u32 dynamic, %%dynamic_smem_size;"
        "sub.u32 %0, all, dynamic; }"
        : "=r"(bytes));
    return bytes;
  }

  // clang 19 cannot compile ordered loads, stores or fences for this target, and drops a compare-and-swap's order.
  static void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

  template <class Word>
  static Word load_acquire(const Word* from) {
    Word value = 0;
    if constexpr (sizeof(Word) == 4) {
      asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
    } else {
      asm volatile("ld.acquire.gpu.b64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
    }
    return value;
  }

  template <class Word>
  static Word load_relaxed(const Word* from) {
    Word value = 0;
    if constexpr (sizeof(Word) == 4) {
      asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
    } else {
      asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
    }
    return value;
  }

  template <class Word>
  static void store_relaxed(Word* to, Word value) {
    if constexpr (sizeof(Word) == 4) {
      asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(to), "r"(value) : "memory");
    } else {
      asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
    }
  }

  template <class Word>
  static Word compare_and_swap(Word* at, Word expected, Word desired) {
    Word old = 0;
    if constexpr (sizeof(Word) == 4) {
      asm volatile("atom.acq_rel.gpu.cas.b32 %0, [%1], %2, %3;"
                   : "=r"(old)
                   : "l"(at), "r"(expected), "r"(desired)
                   : "memory");
    } else {
      asm volatile("atom.acq_rel.gpu.cas.b64 %0, [%1], %2, %3;"
                   : "=l"(old)
                   : "l"(at), "l"(expected), "l"(desired)
                   : "memory");
    }
    return old;
  }

  template <class Word>
  static Word compare_and_swap_relaxed(Word* at, Word expected, Word desired) {
    local<Word> old = +expected;
    __atomic_compare_exchange_n(at, &old, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return old;
  }

  template <class Word>
  static Word fetch_add(Word* at, Word value) {
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
  }

  template <class Word>
  static Word fetch_or(Word* at, Word value) {
    return __atomic_fetch_or(at, value, __ATOMIC_RELAXED);
  }

  static float power_of_two(float x) { return __nvvm_ex2_approx_ftz_f(x); }

  // sm_90 has them in wgmma alone. ptxas would make an mma of two for half, and eight needless additions.
  static constexpr float8_unit float8_products() {
    return __CUDA_ARCH__ >= 890 && __CUDA_ARCH__ != 900 ? float8_unit::standard : float8_unit::none;
  }

  static constexpr bool converts_e4m3 = __CUDA_ARCH__ >= 890;

#if __CUDA_ARCH__ >= 890
  static std::uint32_t e4m3_to_halves(std::uint16_t codes) {
    std::uint32_t pair = 0;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(codes));
    return pair;
  }
#endif

#if __CUDA_ARCH__ >= 800
  template <class T>
  static std::uint32_t narrow_pair(float low, float high) {
    std::uint32_t pair = 0;
    if constexpr (std::is_same_v<T, half>) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    }
    return pair;
  }

  static std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high, std::uint32_t selectors) {
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selectors));
    return low;
  }

  // ptxas makes two instructions of the plain form, if both are constants.
  static std::uint32_t masked_xor(std::uint32_t word, std::uint32_t mask, std::uint32_t flips) {
    asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(word) : "r"(mask), "r"(flips));
    return word;
  }

  template <class T>
  static std::uint32_t add_pairs(std::uint32_t a, std::uint32_t b) {
    if constexpr (std::is_same_v<T, half>) {
      asm("add.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(0x3f803f80U), "r"(b));  // sm_80 has no addition
    }
    return a;
  }

  template <int Bytes>
  static void copy_async(void* to, const void* from, bool wanted) {
    if constexpr (Bytes == chunk_bytes) {  // only this size can bypass L1
      asm volatile(
          "{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }" ::"r"(
              shared_address(to)),
          "l"(from), "r"(wanted ? 1 : 0)
          : "memory");
    } else {
      asm volatile(
          "{ .reg .pred p; setp.eq.u32 p, %3, 0; cp.async.ca.shared.global.L2::128B [%0], [%1], %2, p; }" ::"r"(
              shared_address(to)),
          "l"(from), "n"(Bytes), "r"(wanted ? 1 : 0)
          : "memory");
    }
  }

  static void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

  template <int Pending>
  static void wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
  }

  static vec<std::uint32_t, 4> load_matrices(const void* row, bool transposed) {
    local<vec<std::uint32_t, 4>> m{};
    asm volatile(
        "{ .reg .pred is_trans; setp.ne.u32 is_trans, %5, 0;"
        "@is_trans ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
        "@!is_trans ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4]; }"
        : "=&r"(m.v[0]), "=&r"(m.v[1]), "=&r"(m.v[2]), "=&r"(m.v[3])
        : "r"(shared_address(row)), "r"(transposed ? 1 : 0)
        : "memory");
    return m;
  }

  // Before sm_90 ptxas makes the conversion a mask, which would turn a NaN that has only low bits into infinity. The
  // maximum gives every NaN all its bits.
  static float round_to_tf32(float value) {
    std::uint32_t word = 0;
#if __CUDA_ARCH__ >= 900
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(word) : "f"(value));
#else
    asm("{ .reg .f32 quiet; max.NaN.f32 quiet, %1, 0fFF800000; cvt.rna.tf32.f32 %0, quiet; }"
        : "=r"(word)
        : "f"(value));
#endif
    return bit_cast<float>(word);
  }

#define LEAGUE_MMA_F32(shape, type)                                         \
  asm volatile("mma.sync.aligned." shape ".row.col.f32." type "." type      \
               ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+f"(d.v[0]), "+f"(d.v[1]), "+f"(d.v[2]), "+f"(d.v[3])     \
               : "r"(a.v[0]), "r"(a.v[1]), "r"(a.v[2]), "r"(a.v[3]), "r"(b.v[0]), "r"(b.v[1]))

  template <class T>
  static vec<float, 4> mma_16x8x16(const vec<std::uint32_t, 4>& a, const vec<std::uint32_t, 2>& b, vec<float, 4>&& d) {
    if constexpr (std::is_same_v<T, half>) {
      LEAGUE_MMA_F32("m16n8k16", "f16");
    } else {
      LEAGUE_MMA_F32("m16n8k16", "bf16");
    }
    return d;
  }

  static vec<float, 4> mma_16x8x8(vec<float, 4> a_values, vec<float, 2> b_values, vec<float, 4>&& d) {
    local<vec<std::uint32_t, 4>> a = bit_cast<vec<std::uint32_t, 4>>(a_values);
    local<vec<std::uint32_t, 2>> b = bit_cast<vec<std::uint32_t, 2>>(b_values);
    LEAGUE_MMA_F32("m16n8k8", "tf32");
    return d;
  }

  template <class T>
  static vec<std::int32_t, 4> mma_16x8x32(const vec<std::uint32_t, 4>& a, const vec<std::uint32_t, 2>& b,
                                          vec<std::int32_t, 4>&& d) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+r"(d.v[0]), "+r"(d.v[1]), "+r"(d.v[2]), "+r"(d.v[3])
                 : "r"(a.v[0]), "r"(a.v[1]), "r"(a.v[2]), "r"(a.v[3]), "r"(b.v[0]), "r"(b.v[1]));
    return d;
  }

  // sm_89 keeps fewer bits of a sum than float has, so the instruction starts from zero.
  template <class T>
  static vec<float, 4> mma_16x8x32([[maybe_unused]] const vec<std::uint32_t, 4>& a,
                                   [[maybe_unused]] const vec<std::uint32_t, 2>& b, vec<float, 4>&& sums) {
#if __CUDA_ARCH__ >= 890
    local<vec<float, 4>> d{};
    if constexpr (std::is_same_v<T, float8_e4m3>) {
      LEAGUE_MMA_F32("m16n8k32", "e4m3");
    } else {
      LEAGUE_MMA_F32("m16n8k32", "e5m2");
    }
    LEAGUE_UNROLL
    for (int e = 0; e < 4; ++e) sums.v[e] += d.v[e];
#endif
    return sums;
  }

#undef LEAGUE_MMA_F32

  static vec<double, 4> mma_16x8x8(const vec<double, 4>& a, const vec<double, 2>& b, vec<double, 4>&& d) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(d.v[0]), "+d"(d.v[1]), "+d"(d.v[2]), "+d"(d.v[3])
        : "d"(a.v[0]), "d"(a.v[1]), "d"(a.v[2]), "d"(a.v[3]), "d"(b.v[0]), "d"(b.v[1]));
#else
    // sm_80's only shape has the same layout, a quarter at a time.
    LEAGUE_UNROLL
    for (int i = 0; i < 4; ++i) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                   : "+d"(d.v[i % 2 * 2]), "+d"(d.v[i % 2 * 2 + 1])
                   : "d"(a.v[i]), "d"(b.v[i / 2]));
    }
#endif
    return d;
  }

  static vec<double, 4> mma_16x8x16(const vec<double, 8>& a, const vec<double, 4>& b, vec<double, 4>&& d) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11},"
        "{%12,%13,%14,%15}, {%0,%1,%2,%3};"
        : "+d"(d.v[0]), "+d"(d.v[1]), "+d"(d.v[2]), "+d"(d.v[3])
        : "d"(a.v[0]), "d"(a.v[1]), "d"(a.v[2]), "d"(a.v[3]), "d"(a.v[4]), "d"(a.v[5]), "d"(a.v[6]), "d"(a.v[7]),
          "d"(b.v[0]), "d"(b.v[1]), "d"(b.v[2]), "d"(b.v[3]));
    return d;
#else
    using four = vec<double, 4>;
    using two = vec<double, 2>;
    return mma_16x8x8(four{{a.v[4], a.v[5], a.v[6], a.v[7]}}, two{{b.v[2], b.v[3]}},
                      mma_16x8x8(four{{a.v[0], a.v[1], a.v[2], a.v[3]}}, two{{b.v[0], b.v[1]}}, four(d)));
#endif
  }

 protected:
  static std::uint32_t shared_address(const void* pointer) {
    return static_cast<std::uint32_t>(
        reinterpret_cast<std::uintptr_t>((__attribute__((address_space(3))) const void*)pointer));
  }
#endif
};

#if !LEAGUE_HOPPER_PASS
using current_arch = nvidia;
#endif

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
