// The emulator as one more architecture (league/gpu/arch/current.hpp).
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>

#include <league/core/number.hpp>
#include <league/core/probe.hpp>
#include <league/gpu/vec.hpp>

#include "emulator/machine.hpp"
#include "emulator/matrix.hpp"
#include "emulator/ordering.hpp"

namespace league::detail::gpu {

struct emulated {
  static constexpr isa instructions = LEAGUE_EMULATE_AMD ? isa_mfma : isa_mma;
  static constexpr int lanes = emulator::lanes;

  static void run(int device, int teams, int threads, int shared_bytes, unsigned runs_on,
                  const std::function<void()>& body) {
    if ((runs_on & instructions) == 0) throw emulator::fault("the kernel is empty on this architecture");
    if (shared_bytes + taken_on(device) > emulator::team_bytes(device))
      throw emulator::fault("the team's memory is too large");
    running_device = device;
    emulator::run(device, teams, threads, shared_bytes, body);
  }

  static int thread_id() { return emulator::thread_id(); }
  static int team_id() { return emulator::team_id(); }
  static void* shared_memory() { return emulator::shared_memory(); }
  static void barrier() { emulator::barrier(); }
  static void sync_warp() { emulator::sync_warp(); }
  static void pause() { emulator::yield(); }
  static int uniform(int value) { return value; }

  // As if the runtime had taken some on device 1, so that both lengths of a ring are tested.
  static int taken_on(int device) { return device == 1 ? 3072 : 0; }
  static int static_shared_bytes() { return taken_on(running_device); }
  static inline thread_local int running_device = 0;

  template <class T>
  static T pinned(T value) {
    return value;
  }

  template <class T>
  static T* global(T* pointer) {
    return pointer;
  }

  static std::uint32_t shuffle(std::uint32_t value, int lane) { return gather("shuffle", value)[lane]; }

  static std::uint64_t ballot(bool vote) { return emulator::ballot(vote); }

  static std::uint64_t match_byte(std::uint32_t value) {
    const auto* const bytes = gather("match", static_cast<std::uint8_t>(value));
    std::uint64_t mask = 0;
    for (int l = 0; l < lanes; ++l) mask |= std::uint64_t{bytes[l] == bytes[lane()]} << l;
    return mask;
  }

  static int last_lane(std::uint64_t votes) { return 63 - __builtin_clzll(votes); }

  static void fence() { emulator::fence(); }

  template <class Word>
  static Word load_acquire(const Word* from) {
    return atomic(op::load, true, const_cast<Word*>(from));
  }

  template <class Word>
  static Word load_relaxed(const Word* from) {
    return atomic(op::load, false, const_cast<Word*>(from));
  }

  template <class Word>
  static void store_relaxed(Word* to, Word value) {
    atomic(op::store, false, to, value);
  }

  template <class Word>
  static Word compare_and_swap(Word* at, Word expected, Word desired) {
    return atomic(op::compare_and_swap, true, at, desired, expected);
  }

  template <class Word>
  static Word compare_and_swap_relaxed(Word* at, Word expected, Word desired) {
    return atomic(op::compare_and_swap, false, at, desired, expected);
  }

  template <class Word>
  static Word fetch_add(Word* at, Word value) {
    return atomic(op::add, false, at, value);
  }

  template <class Word>
  static Word fetch_or(Word* at, Word value) {
    return atomic(op::bitwise_or, false, at, value);
  }

  static float power_of_two(float x) { return x < -126 ? 0 : std::exp2(x); }

  template <class T>
  static std::uint32_t narrow_pair(float low, float high) {
    return T(low).bits | std::uint32_t{T(high).bits} << 16;
  }

  static std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high, std::uint32_t selectors) {
    constexpr int bits = LEAGUE_EMULATE_AMD ? 8 : 4;
    std::uint32_t result = 0;
    for (int i = 0; i < 4; ++i) {
      const std::uint32_t selector = selectors >> (bits * i) & ((1U << bits) - 1);
      if (LEAGUE_EMULATE_AMD && selector >= 8) emulator::raise("v_perm's selectors from 8 are not modelled");
      const std::uint32_t byte = (selector % 8 < 4 ? low : high) >> (selector % 4 * 8) & 0xffU;
      result |= (selector < 8 ? byte : (byte >> 7) * 0xffU) << (8 * i);
    }
    return result;
  }

  static std::uint32_t masked_xor(std::uint32_t word, std::uint32_t mask, std::uint32_t flips) {
    return (word & mask) ^ flips;
  }

  template <class T>
  static std::uint32_t add_pairs(std::uint32_t a, std::uint32_t b) {
    const auto wide = widened(bit_cast<vec<T, 2>>(a), bit_cast<vec<T, 2>>(b));
    return narrow_pair<T>(wide.v[0] + wide.v[2], wide.v[1] + wide.v[3]);
  }

  template <int Bytes>
  static void copy_async(void* to, const void* from, bool wanted) {
    emulator::copy_async(to, wanted ? from : nullptr, Bytes);
  }

  static void commit_copies() { emulator::commit_copies(); }

  template <int Pending>
  static void wait_for_copies() {
    emulator::wait_for_copies(Pending);
  }

  // Lanes 8 q to 8 q + 7 name the rows of matrix q. Lane 4 g + t gets row g, columns 2 t and 2 t + 1, of each.
  static vec<std::uint32_t, 4> load_matrices(const void* row, bool transposed) {
    if (reinterpret_cast<std::uintptr_t>(row) % 16 != 0) emulator::raise("ldmatrix is not aligned");
    const auto* const rows = gather("ldmatrix", load<8>(static_cast<const std::uint16_t*>(row)));
    vec<std::uint32_t, 4> result{};
    for (int q = 0; q < 4; ++q) {
      for (int e = 0; e < 2; ++e) {
        const int r = lane() / 4;
        const int c = lane() % 4 * 2 + e;
        result.v[q] |= std::uint32_t{transposed ? rows[8 * q + c].v[r] : rows[8 * q + r].v[c]} << (16 * e);
      }
    }
    return result;
  }

  static float round_to_tf32(float value) {
    const auto word = bit_cast<std::uint32_t>(value);
    return (word & 0x7fffffffU) > 0x7f800000U ? value : bit_cast<float>((word + 0x1000U) & ~0x1fffU);
  }

  template <class T>
  static vec<float, 4> mma_16x8x16(vec<std::uint32_t, 4> a, vec<std::uint32_t, 2> b, vec<float, 4> d) {
    emulator::mma(widened(bit_cast<vec<T, 8>>(a), bit_cast<vec<T, 4>>(b)).v, 2, d.v);
    return d;
  }

  template <class T>
  static vec<T, 4> mma_16x8x8(vec<T, 4> a, vec<T, 2> b, vec<T, 4> d) {
    if constexpr (std::is_same_v<T, float>) {  // the instruction ignores the low bits
      for (float& x : a.v) x = bit_cast<float>(bit_cast<std::uint32_t>(x) & ~0x1fffU);
      for (float& x : b.v) x = bit_cast<float>(bit_cast<std::uint32_t>(x) & ~0x1fffU);
    }
    emulator::mma(widened(a, b).v, 1, d.v);
    return d;
  }

  static vec<double, 4> mma_16x8x16(vec<double, 8> a, vec<double, 4> b, vec<double, 4> d) {
    const auto left = bit_cast<vec<vec<double, 4>, 2>>(a);
    const auto right = bit_cast<vec<vec<double, 2>, 2>>(b);
    return mma_16x8x8(left.v[1], right.v[1], mma_16x8x8(left.v[0], right.v[0], d));
  }

  static constexpr bool converts_e4m3 = false;

  // Device 0 is as sm_89 or gfx942, and device 1 as sm_80 or gfx90a.
  static float8_unit float8_products() {
    if (running_device == 1) return float8_unit::none;
    return LEAGUE_EMULATE_AMD ? float8_unit::fnuz : float8_unit::standard;
  }

  template <class T, class Sum>
  static vec<Sum, 4> mma_16x8x32(vec<std::uint32_t, 4> a, vec<std::uint32_t, 2> b, vec<Sum, 4> d) {
    emulator::mma(byte_values<T, Sum>(a, b).v, 4, d.v);
    return d;
  }

  template <class T, class Sum>
  static vec<Sum, 4> mfma_16x16x32(vec<std::uint32_t, 2> a, vec<std::uint32_t, 2> b, vec<Sum, 4> d) {
    emulator::mfma(byte_values<T, Sum>(a, b).v, 8, d.v);
    return d;
  }

  static std::uint32_t halves(std::uint32_t low, std::uint32_t high, int which) {
    return (low >> (16 * which) & 0xffffU) | high >> (16 * which) << 16;
  }

  template <class Sums>
  static const Sums& in_accumulators(const Sums& sums) {
    return sums;  // NOLINT(bugprone-return-const-ref-from-parameter): without AVX a vector is no return type
  }

  // As gfx90a, whose instruction for half takes subnormal operands as zero, and flushes subnormal sums.
  static constexpr bool mfma_flushes_half = true;

  template <class T, int E, class Sum>
  static vec<Sum, 4> mfma_16x16(vec<T, E> a, vec<T, E> b, vec<Sum, 4> d) {
    auto wide = widened(a, b);
    if constexpr (std::is_same_v<T, half>) flush_below(0x1p-14F, wide.v);
    emulator::mfma(wide.v, E, d.v);
    if constexpr (std::is_same_v<T, half>) flush_below(0x1p-126F, d.v);
    return d;
  }

 private:
  using op = emulator::atomic_op;

  template <class Word>
  static Word atomic(op what, bool is_ordered, Word* at, Word operand = 0, Word expected = 0) {
    using bits = std::make_unsigned_t<Word>;
    return static_cast<Word>(
        emulator::atomic(what, is_ordered, at, sizeof(Word), static_cast<bits>(operand), static_cast<bits>(expected)));
  }

  static int lane() { return thread_id() % lanes; }

  template <class T>
  static const T* gather(const char* instruction, const T& mine) {
    static_assert(sizeof(T) <= emulator::most_exchanged_bytes);
    return static_cast<const T*>(emulator::exchange(instruction, &mine, sizeof mine));
  }

  template <int N>
  static void flush_below(float least, float (&values)[N]) {
    for (float& x : values) x = std::fabs(x) < least ? std::copysign(0.0F, x) : x;
  }

  template <class Sum, int N>
  struct operands {
    Sum v[N];
  };

  template <class T, class Sum, int A, int B>
  static operands<Sum, 4 * (A + B)> byte_values(const vec<std::uint32_t, A>& a, const vec<std::uint32_t, B>& b) {
    if (is_8_bit_float<T> && float8_products() == float8_unit::none) emulator::raise("this GPU has no 8-bit floats");
    operands<Sum, 4 * (A + B)> wide;
    const int fraction_bits = std::is_same_v<T, float8_e4m3> ? 3 : 2;
    emulator::widen_bytes(a.v, 4 * A, fraction_bits, wide.v);
    emulator::widen_bytes(b.v, 4 * B, fraction_bits, wide.v + 4 * A);
    return wide;
  }

  template <class T, int A, int B>
  static operands<accumulator_t<T>, A + B> widened(const vec<T, A>& a, const vec<T, B>& b) {
    operands<accumulator_t<T>, A + B> wide;
    for (int i = 0; i < A + B; ++i) wide.v[i] = convert<accumulator_t<T>>(i < A ? a.v[i] : b.v[i - A]);
    return wide;
  }
};

using current_arch = emulated;

}  // namespace league::detail::gpu
