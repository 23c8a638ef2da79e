// AMD's instructions. gpu/arch/current.hpp says what each must do.
#pragma once

#include <league/core/float8.hpp>
#include <league/gpu/arch/common.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct amd : llvm_gpu {
#ifdef __AMDGCN_WAVEFRONT_SIZE  // clang 22 does not tell
  static_assert(lanes == __AMDGCN_WAVEFRONT_SIZE, "league: build for the GPU's own wave size, not -mwavefrontsize64");
#endif

  static int thread_id() { return static_cast<int>(__builtin_amdgcn_workitem_id_x()); }
  static int team_id() { return static_cast<int>(__builtin_amdgcn_workgroup_id_x()); }
  static int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

  template <class Word>
  static Word pinned(Word value) {
    asm volatile("" : "+v"(value));
    return value;
  }

  static void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  }

  static void sync_warp() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }

  static void pause() { __builtin_amdgcn_s_sleep(2); }

  static std::uint32_t shuffle(std::uint32_t value, int lane) {
    return static_cast<std::uint32_t>(__builtin_amdgcn_ds_bpermute(lane * 4, static_cast<int>(value)));
  }

  static std::uint64_t ballot(bool vote) {
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
    return __builtin_amdgcn_ballot_w32(vote);
#else
    return __builtin_amdgcn_ballot_w64(vote);
#endif
  }

  static std::uint64_t match_byte(std::uint32_t value) {
    std::uint64_t others = lanes == 64 ? 0 : ~std::uint64_t{0} << 32;
    LEAGUE_UNROLL
    for (int bit = 0; bit < 8; ++bit) {
      const std::int64_t mine = static_cast<std::int32_t>(value << (31 - bit)) >> 31;  // in every place
      others |= ballot(mine != 0) ^ static_cast<std::uint64_t>(mine);
    }
    return ~others;
  }

  static int last_lane(std::uint64_t votes) { return 63 - __builtin_clzll(votes); }

  // The dynamic array follows them.
  static int static_shared_bytes() { return static_cast<int>(shared_memory_address()); }

  static void fence() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent"); }

  template <class Word>
  static Word load_acquire(const Word* from) {
    return __scoped_atomic_load_n(from, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
  }

  template <class Word>
  static Word load_relaxed(const Word* from) {
    return __scoped_atomic_load_n(from, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }

  template <class Word>
  static void store_relaxed(Word* to, Word value) {
    __scoped_atomic_store_n(to, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }

  template <class Word>
  static Word compare_and_swap(Word* at, Word expected, Word desired) {
    local<Word> old = +expected;
    __scoped_atomic_compare_exchange_n(at, &old, desired, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE,
                                       __MEMORY_SCOPE_DEVICE);
    return old;
  }

  template <class Word>
  static Word compare_and_swap_relaxed(Word* at, Word expected, Word desired) {
    local<Word> old = +expected;
    __scoped_atomic_compare_exchange_n(at, &old, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __MEMORY_SCOPE_DEVICE);
    return old;
  }

  template <class Word>
  static Word fetch_add(Word* at, Word value) {
    return __scoped_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }

  template <class Word>
  static Word fetch_or(Word* at, Word value) {
    return __scoped_atomic_fetch_or(at, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }

  static float power_of_two(float x) { return __builtin_amdgcn_exp2f(x); }

  static std::uint32_t halves(std::uint32_t low, std::uint32_t high, int which) {
    return __builtin_amdgcn_perm(high, low, which == 0 ? 0x05040100 : 0x07060302);
  }

  static std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high, std::uint32_t selectors) {
    return __builtin_amdgcn_perm(high, low, selectors);
  }

#ifdef __gfx90a__
  static constexpr bool mfma_flushes_half = true;
  static constexpr float8_unit float8_products() { return float8_unit::none; }
#elif defined(__gfx950__)
  static constexpr bool mfma_flushes_half = false;
  static constexpr float8_unit float8_products() { return float8_unit::standard; }
#else
  static constexpr bool mfma_flushes_half = false;
  static constexpr float8_unit float8_products() { return float8_unit::fnuz; }
#endif

#if LEAGUE_MFMA_PASS
  template <class T>
  using four = T __attribute__((ext_vector_type(4)));

  template <class Sums>
  static Sums in_accumulators(Sums sums) {
    asm volatile("" : "+a"(sums));
    return sums;
  }

  static vec<float, 4> mfma_16x16(vec<half, 4> a, vec<half, 4> b, vec<float, 4> d) {
    return bit_cast<vec<float, 4>>(__builtin_amdgcn_mfma_f32_16x16x16f16(
        bit_cast<four<_Float16>>(a), bit_cast<four<_Float16>>(b), bit_cast<four<float>>(d), 0, 0, 0));
  }

  static vec<float, 4> mfma_16x16(vec<bfloat16, 4> a, vec<bfloat16, 4> b, vec<float, 4> d) {
    return bit_cast<vec<float, 4>>(__builtin_amdgcn_mfma_f32_16x16x16bf16_1k(
        bit_cast<four<short>>(a), bit_cast<four<short>>(b), bit_cast<four<float>>(d), 0, 0, 0));
  }

  static vec<float, 4> mfma_16x16(const vec<float, 1>& a, const vec<float, 1>& b, vec<float, 4> d) {
    return bit_cast<vec<float, 4>>(
        __builtin_amdgcn_mfma_f32_16x16x4f32(a.v[0], b.v[0], bit_cast<four<float>>(d), 0, 0, 0));
  }

  static vec<double, 4> mfma_16x16(const vec<double, 1>& a, const vec<double, 1>& b, vec<double, 4> d) {
    return bit_cast<vec<double, 4>>(
        __builtin_amdgcn_mfma_f64_16x16x4f64(a.v[0], b.v[0], bit_cast<four<double>>(d), 0, 0, 0));
  }

  template <class T, class Sum>
  static vec<Sum, 4> mfma_16x16x32([[maybe_unused]] vec<std::uint32_t, 2> a, [[maybe_unused]] vec<std::uint32_t, 2> b,
                                   vec<Sum, 4> d) {
    auto sums = __builtin_bit_cast(four<Sum>, d);
#ifdef __gfx90a__
    if constexpr (std::is_integral_v<T>) {
      sums = __builtin_amdgcn_mfma_i32_16x16x16i8(bit_cast<int>(a.v[0]), bit_cast<int>(b.v[0]), sums, 0, 0, 0);
      sums = __builtin_amdgcn_mfma_i32_16x16x16i8(bit_cast<int>(a.v[1]), bit_cast<int>(b.v[1]), sums, 0, 0, 0);
    }
#else
    if constexpr (std::is_integral_v<T>) {
      sums = __builtin_amdgcn_mfma_i32_16x16x32_i8(bit_cast<long>(a), bit_cast<long>(b), sums, 0, 0, 0);
    } else if constexpr (std::is_same_v<T, float8_e4m3>) {
      sums = __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(bit_cast<long>(a), bit_cast<long>(b), sums, 0, 0, 0);
    } else {
      sums = __builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8(bit_cast<long>(a), bit_cast<long>(b), sums, 0, 0, 0);
    }
#endif
    return __builtin_bit_cast(vec<Sum, 4>, sums);
  }
#endif
};

using current_arch = amd;

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
