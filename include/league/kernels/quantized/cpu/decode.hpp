// Turns the codes of one block into vectors of scaled floats.
#pragma once

#include <array>

#include <league/cpu/simd_memory.hpp>
#include <league/kernels/quantized/problem.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// The weights that are decoded together: two vectors.
inline constexpr int weight_run = 2 * width<float>;

// Which of a run's weights is in that lane of that vector. Nibbles are split into the even and the odd ones.
template <class Format>
constexpr int place_in_run(int vector, int lane) {
  return Format::bits == 4 ? 2 * lane + vector : vector * width<float> + lane;
}

template <class Format, unsigned... Code>
constexpr std::array<float, 16> list_code_values(std::integer_sequence<unsigned, Code...> /*codes*/) {
  return {code_value<Format>(Code)...};
}

#if LEAGUE_SIMD_MASKS && defined(__AVX2__)

inline constexpr bool permutes_floats = true;

// Only the index's low bits count.
inline vec<float> permuted_lanes(vec<float> table, int_vec index) {
#if !defined(__clang__)
  return __builtin_shuffle(table, index);
#elif defined(__AVX512F__)
  return __builtin_ia32_permvarsf512(table, index);
#else
  return __builtin_ia32_permvarsf256(table, index);
#endif
}

#else

inline constexpr bool permutes_floats = false;

template <class V>
V permuted_lanes(V table, int_vec index);

#endif

// From a list, for which both compilers find the widening load.
template <class Byte, int... L>
inline int_vec widened_bytes(const std::uint8_t* from, std::integer_sequence<int, L...> /*lanes*/) {
  typename vector_of<Byte, width<float>>::type bytes;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return int_vec{bytes[L]...};
}

template <class Format>
class block_decoder {
 public:
  static constexpr int run_bytes = weight_run / codes_per_byte<Format>;

  block_decoder() = default;

  template <class Scale>
  explicit block_decoder(Scale scale) : factors_(broadcast(value_of(scale))) {
    if constexpr (has_scaled_table) factors_ *= load(table<Format>());
  }

  [[gnu::always_inline]] void read(const std::uint8_t* codes, vec<float> (&run)[2]) const {
    constexpr lane_numbers<vec<float>> lanes{};
    if constexpr (Format::bits == 8) {
      run[0] = as_floats(widened_bytes<std::int8_t>(codes, lanes)) * factors_;
      run[1] = as_floats(widened_bytes<std::int8_t>(codes + width<float>, lanes)) * factors_;
    } else {
      const int_vec bytes = widened_bytes<std::uint8_t>(codes, lanes);
      run[0] = of_nibbles(bytes);
      run[1] = of_nibbles(bytes >> 4);
    }
  }

  // Of a run that may be a row's last, with `count` weights. Nothing is read past them.
  [[gnu::always_inline]] void read(const std::uint8_t* codes, index_t count, vec<float> (&run)[2]) const {
    if (count >= weight_run) return read(codes, run);
    std::uint8_t padded[run_bytes] = {};
    __builtin_memcpy(padded, codes, static_cast<std::size_t>(ceil_div<index_t>(count, codes_per_byte<Format>)));
    read(padded, run);
  }

 private:
  // Whether one vector holds every value, or every magnitude of E2M1.
  static constexpr bool has_scaled_table =
      permutes_floats && Format::bits == 4 && (width<float> == 16 || std::is_same_v<Format, mxfp4>);

  template <class F>
  static const float* table() {
    static constexpr std::array<float, 16> values = list_code_values<F>(std::make_integer_sequence<unsigned, 16>{});
    return values.data();
  }

  template <unsigned... Byte>
  static constexpr std::array<std::uint32_t, 256> list_powers(std::integer_sequence<unsigned, Byte...> /*bytes*/) {
    return {(Byte << 23 | (Byte % 255 == 0 ? 0x400000U : 0U))...};
  }

  // E8M0 comes from a table, so that it is broadcast by a load.
  template <class Scale>
  static float value_of(Scale scale) {
    if constexpr (std::is_same_v<Scale, std::uint8_t>) {
      static constexpr std::array<std::uint32_t, 256> powers = list_powers(std::make_integer_sequence<unsigned, 256>{});
      return detail::bit_cast<float>(powers[scale]);
    } else {
      return scale_value(scale);
    }
  }

  static vec<float> as_floats(int_vec v) { return __builtin_convertvector(v, vec<float>); }

  template <int... L>
  static vec<float> looked_up(int_vec codes, std::integer_sequence<int, L...> /*lanes*/) {
    return vec<float>{table<Format>()[codes[L] & 15]...};
  }

  // Of each lane's lowest four bits.
  template <class V = vec<float>>
  [[gnu::always_inline]] V of_nibbles(int_vec codes) const {
    const word_vec on_top = detail::bit_cast<word_vec>(codes) << 28;
    if constexpr (has_scaled_table && width<float> == 16) {
      return permuted_lanes(V(factors_), codes);
    } else if constexpr (has_scaled_table) {
      return detail::bit_cast<V>(detail::bit_cast<word_vec>(permuted_lanes(V(factors_), codes)) ^
                                 (on_top & 0x80000000U));
    } else if constexpr (std::is_same_v<Format, int4>) {
      return as_floats(detail::bit_cast<int_vec>(on_top) >> 28) * factors_;
    } else if constexpr (std::is_same_v<Format, mxfp4>) {
      const int_vec size = codes & 7;
      const int_vec bits = (size > 0) & (0x3f000000 + ((size & (size > 1)) << 22));
      return detail::bit_cast<V>(detail::bit_cast<word_vec>(bits) | (on_top & 0x80000000U)) * factors_;
    } else if constexpr (permutes_floats) {
      const V lower = permuted_lanes(V(load(table<Format>())), codes);
      const V upper = permuted_lanes(V(load(table<Format>() + 8)), codes);
      return (detail::bit_cast<int_vec>(on_top) < 0 ? upper : lower) * factors_;
    } else {
      return looked_up(codes, lane_numbers<V>{}) * factors_;
    }
  }

  vec<float> factors_;  // the scale, or the table times it
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
