// The instructions of sm_90a: wgmma, the tensor memory accelerator (TMA) and mbarriers. gpu/arch/current.hpp says what
// each must do.
#pragma once

#include <league/gpu/arch/nvidia.hpp>

namespace league::detail::gpu {

// Where this team's static array is.
#pragma omp begin declare target device_type(nohost)
[[clang::loader_uninitialized]] inline __attribute__((address_space(3))) std::uint32_t large_memory_address;
#pragma omp end declare target

LEAGUE_BEGIN_INLINE

struct hopper : nvidia {
  template <int Bytes>
  static void reserve_large_memory() {
    std::uint32_t address = 0;
    asm volatile("{ .shared .align 1024 .b8 league_tiles[%1]; mov.u32 %0, league_tiles; }"
                 : "=r"(address)
                 : "n"(Bytes));
    large_memory_address = address;
  }

  static void* large_memory() {
    const std::uint32_t address = shuffle(large_memory_address, 0);
    return (void*)(__attribute__((address_space(3))) void*)std::uintptr_t{address};
  }

  static bool is_elected() {
    std::uint32_t is_me = 0;
    asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(is_me));
    return is_me != 0;
  }

  static float near_reciprocal(float x) {
    asm("rcp.approx.f32 %0, %0;" : "+f"(x));
    return x;
  }

  static float near_root(float x) { return __nvvm_sqrt_approx_f(x); }
  static float near_log2(float x) { return __nvvm_lg2_approx_f(x); }

  static void barrier_sync(int barrier, int threads) {
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
  }
  static void barrier_arrive(int barrier, int threads) {
    asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
  }

  static void init_mbarrier(std::uint64_t* mbarrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(mbarrier)), "r"(arrivals) : "memory");
  }

  static void fence_for_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

  static void arrive(std::uint64_t* mbarrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(mbarrier)) : "memory");
  }

  static void arrive_expecting(std::uint64_t* mbarrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(mbarrier)), "r"(bytes)
                 : "memory");
  }

  // No copy or product takes anything like 2^26 tries, so a kernel that is stuck ends with an error.
  static void wait_for(std::uint64_t* mbarrier, int parity) {
    asm volatile(
        "{ .reg .pred p; .reg .u32 tries; mov.u32 tries, 0;"
        "again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @p bra done;"
        "add.u32 tries, tries, 1; setp.lt.u32 p, tries, 0x4000000; @p bra again; trap; done: }" ::"r"(
            shared_address(mbarrier)),
        "r"(parity)
        : "memory");
  }

  // For the fence, ptxas only starts to drop the cached map. Waiting for an empty group of copies waits for that too.
  static void acquire_map(const void* map) {
    asm volatile(
        "fence.proxy.tensormap::generic.acquire.sys [%0], 128;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(map)
        : "memory");
  }

  static void copy_box(void* to, const void* map, int col, int row, int inner, int outer, std::uint64_t* mbarrier) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4, %5}], "
        "[%6];" ::"r"(shared_address(to)),
        "l"(map), "r"(col), "r"(row), "r"(inner), "r"(outer), "r"(shared_address(mbarrier))
        : "memory");
  }

  static void copy_bytes(void* to, const void* from, int bytes, std::uint64_t* mbarrier) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     shared_address(to)),
                 "l"(from), "r"(bytes), "r"(shared_address(mbarrier))
                 : "memory");
  }

  static void store_matrices(void* row, const vec<std::uint32_t, 4>& m) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(shared_address(row)),
                 "r"(m.v[0]), "r"(m.v[1]), "r"(m.v[2]), "r"(m.v[3])
                 : "memory");
  }

  static void add_in_memory(float* to, const vec<float, 4>& x) {
    asm volatile("red.relaxed.gpu.global.add.v4.f32 [%0], {%1,%2,%3,%4};" ::"l"(to), "f"(x.v[0]), "f"(x.v[1]),
                 "f"(x.v[2]), "f"(x.v[3])
                 : "memory");
  }

  static std::uint32_t tile_address(const void* tile) { return shared_address(tile); }

  static void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
  static void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

  template <int Pending>
  static void wait_for_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  }

// An assembly statement names each register, and its type and shape are part of its text.
// clang-format off
#define LEAGUE_TEN(tens) "%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" \
                         #tens "7,%" #tens "8,%" #tens "9,"
#define LEAGUE_THIRTY LEAGUE_TEN() LEAGUE_TEN(1) LEAGUE_TEN(2)
#define LEAGUE_SIXTY LEAGUE_THIRTY LEAGUE_TEN(3) LEAGUE_TEN(4) LEAGUE_TEN(5)
#define LEAGUE_NAMES_64 LEAGUE_THIRTY "%30,%31"
#define LEAGUE_NAMES_128 LEAGUE_SIXTY "%60,%61,%62,%63"
#define LEAGUE_NAMES_256 LEAGUE_SIXTY LEAGUE_TEN(6) LEAGUE_TEN(7) LEAGUE_TEN(8) LEAGUE_TEN(9) LEAGUE_TEN(10) \
                         LEAGUE_TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127"
#define LEAGUE_SUMS_8(r, c) r(d[c]), r(d[(c) + 1]), r(d[Cols + (c)]), r(d[Cols + (c) + 1])
#define LEAGUE_SUMS_32(r, c) LEAGUE_SUMS_8(r, c), LEAGUE_SUMS_8(r, (c) + 2), LEAGUE_SUMS_8(r, (c) + 4), LEAGUE_SUMS_8(r, (c) + 6)
#define LEAGUE_SUMS_64(r, c) LEAGUE_SUMS_32(r, c), LEAGUE_SUMS_32(r, (c) + 8)
#define LEAGUE_SUMS_128(r, c) LEAGUE_SUMS_64(r, c), LEAGUE_SUMS_64(r, (c) + 16)
#define LEAGUE_SUMS_256(r, c) LEAGUE_SUMS_128(r, c), LEAGUE_SUMS_128(r, (c) + 32)
#define LEAGUE_BYTE_WGMMA(n, r, types, signs)                                                                  \
  asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %[adds], 0; wgmma.mma_async.sync.aligned.m64n" #n "k32."  \
               types " {" LEAGUE_NAMES_##n "}, %[a], %[b], adds" signs "; }"                                   \
               : LEAGUE_SUMS_##n(r, 0)                                                                         \
               : [a] "l"(a), [b] "l"(b), [adds] "r"(adds ? 1 : 0))
#define LEAGUE_WGMMA(n, type, left, transposes, ...)                                                               \
  asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %[adds], 0; wgmma.mma_async.sync.aligned.m64n" #n "k16.f32."  \
               type "." type " {" LEAGUE_NAMES_##n "}, " left ", %[b], adds, 1, 1, " transposes "; }"              \
               : LEAGUE_SUMS_##n("+f", 0)                                                                          \
               : [b] "l"(b), [adds] "r"(adds ? 1 : 0), [trans_b] "n"(TransposeB ? 1 : 0), __VA_ARGS__)
#define LEAGUE_WGMMA_OF_TYPE(n, ...)             \
  if constexpr (std::is_same_v<T, half>) {       \
    LEAGUE_WGMMA(n, "f16", __VA_ARGS__);         \
  } else {                                       \
    LEAGUE_WGMMA(n, "bf16", __VA_ARGS__);        \
  }
#define LEAGUE_WGMMA_OF_WIDTH(...)                                                     \
  if constexpr (4 * Cols == 64) {                                                      \
    LEAGUE_WGMMA_OF_TYPE(64, __VA_ARGS__)                                              \
  } else if constexpr (4 * Cols == 128) {                                              \
    LEAGUE_WGMMA_OF_TYPE(128, __VA_ARGS__)                                             \
  } else {                                                                             \
    static_assert(4 * Cols == 256, "league: a wgmma is 64, 128 or 256 wide");          \
    LEAGUE_WGMMA_OF_TYPE(256, __VA_ARGS__)                                             \
  }
  // clang-format on

  template <class T, bool TransposeA, bool TransposeB, class Sums>
  static Sums wgmma(std::uint64_t a, std::uint64_t b, const Sums& d, bool adds) {
    if constexpr (sizeof(T) == 1) {
      return __builtin_bit_cast(Sums, (of_bytes<T, Sums::cols>(a, b, __builtin_bit_cast(registers_of<Sums>, d), adds)));
    } else {
      return __builtin_bit_cast(Sums, (from_memory<T, TransposeA, TransposeB, Sums::cols>(
                                          a, b, __builtin_bit_cast(registers<Sums::cols>, d), adds)));
    }
  }

  template <class T, bool TransposeB, class Sums>
  static Sums wgmma(const vec<std::uint32_t, 4>& a, std::uint64_t b, const Sums& d, bool adds) {
    return __builtin_bit_cast(
        Sums, (from_registers<T, TransposeB, Sums::cols>(a, b, __builtin_bit_cast(registers<Sums::cols>, d), adds)));
  }

  template <class Sums>
  static Sums wgmma_tf32(const vec<std::uint32_t, 4>& a, std::uint64_t b, const Sums& d) {
    return __builtin_bit_cast(Sums,
                              tf32_from_registers<Sums::cols>(a, b, __builtin_bit_cast(registers<Sums::cols>, d)));
  }

  template <class Sums>
  static Sums settled(const Sums& d) {
    return __builtin_bit_cast(Sums, held<Sums::cols>(__builtin_bit_cast(registers_of<Sums>, d)));
  }

  template <class Sums>
  static Sums sum_of(const Sums& d, const Sums& e) {
    return __builtin_bit_cast(Sums,
                              __builtin_bit_cast(registers_of<Sums>, d) + __builtin_bit_cast(registers_of<Sums>, e));
  }

 private:
  // A vector is one value to the compiler. LLVM's OpenMP pass takes time quadratic in the accesses to an array.
  template <int Cols, class Sum = float>
  using registers = Sum __attribute__((ext_vector_type(2 * Cols)));

  template <class Sums>
  using registers_of = registers<Sums::cols, std::remove_all_extents_t<decltype(Sums::v)>>;

  template <int Cols, class Registers>
  static Registers held(Registers d) {
    LEAGUE_UNROLL
    for (int i = 0; i < 2 * Cols; ++i) d[i] = pinned(+d[i]);
    return d;
  }

  template <class T, int Cols, class Registers>
  static Registers of_bytes(std::uint64_t a, std::uint64_t b, Registers d, bool adds) {
    static_assert(4 * Cols == 128 || (4 * Cols == 256 && std::is_integral_v<T>),
                  "league: a wgmma of bytes is 128 wide, or 256 for int8");
    if constexpr (4 * Cols == 256) {
      LEAGUE_BYTE_WGMMA(256, "+r", "s32.s8.s8", "");
    } else if constexpr (std::is_integral_v<T>) {
      LEAGUE_BYTE_WGMMA(128, "+r", "s32.s8.s8", "");
    } else if constexpr (std::is_same_v<T, float8_e4m3>) {
      LEAGUE_BYTE_WGMMA(128, "+f", "f32.e4m3.e4m3", ", 1, 1");
    } else {
      LEAGUE_BYTE_WGMMA(128, "+f", "f32.e5m2.e5m2", ", 1, 1");
    }
    return d;
  }

  template <class T, bool TransposeA, bool TransposeB, int Cols>
  static registers<Cols> from_memory(std::uint64_t a, std::uint64_t b, registers<Cols> d, bool adds) {
    LEAGUE_WGMMA_OF_WIDTH("%[a]", "%[trans_a], %[trans_b]", [a] "l"(a), [trans_a] "n"(TransposeA ? 1 : 0))
    return d;
  }

  template <class T, bool TransposeB, int Cols>
  static registers<Cols> from_registers(const vec<std::uint32_t, 4>& a, std::uint64_t b, registers<Cols> d, bool adds) {
    LEAGUE_WGMMA_OF_WIDTH("{%[a0],%[a1],%[a2],%[a3]}",
                          "%[trans_b]", [a0] "r"(a.v[0]), [a1] "r"(a.v[1]), [a2] "r"(a.v[2]), [a3] "r"(a.v[3]))
    return d;
  }

  template <int Cols>
  static registers<Cols> tf32_from_registers(const vec<std::uint32_t, 4>& a, std::uint64_t b, registers<Cols> d) {
    static_assert(4 * Cols == 256, "league: a wgmma of TF32 is 256 wide");
    asm volatile("wgmma.mma_async.sync.aligned.m64n256k8.f32.tf32.tf32 {" LEAGUE_NAMES_256
                 "}, {%[a0],%[a1],%[a2],%[a3]}, %[b], 1, 1, 1;"
                 : LEAGUE_SUMS_256("+f", 0)
                 : [b] "l"(b), [a0] "r"(a.v[0]), [a1] "r"(a.v[1]), [a2] "r"(a.v[2]), [a3] "r"(a.v[3]));
    return d;
  }

#undef LEAGUE_TEN
#undef LEAGUE_THIRTY
#undef LEAGUE_SIXTY
#undef LEAGUE_NAMES_64
#undef LEAGUE_NAMES_128
#undef LEAGUE_NAMES_256
#undef LEAGUE_SUMS_8
#undef LEAGUE_SUMS_32
#undef LEAGUE_SUMS_64
#undef LEAGUE_SUMS_128
#undef LEAGUE_SUMS_256
#undef LEAGUE_BYTE_WGMMA
#undef LEAGUE_WGMMA
#undef LEAGUE_WGMMA_OF_TYPE
#undef LEAGUE_WGMMA_OF_WIDTH
};

using current_arch = hopper;

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
