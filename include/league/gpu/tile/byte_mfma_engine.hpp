// The engine of AMD's MFMA for int8 and the 8-bit floats. Its lanes and blocks are those of mfma_engine.
//
// gfx942's own 8-bit floats have a bias that is one greater, no infinity, and NaN in the place of -0. So a code is
// worth half as much there, -0 becomes 0, and operands that hold a NaN or an infinity go through the float instruction.
// gfx90a has none, and takes them as bfloat16: it would flush them as half.
#pragma once

#include <league/gpu/tile/mfma_engine.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A lane holds 16 depths of each of Run outer indices, four to a word.
template <class T, int Run>
struct byte_block_reader : block_reader<T, lane_axis<16, 1>, lane_axis<4, 16>, Run, chunk_bytes> {
  using fragment = vec<std::uint32_t, 4 * Run>;

  template <class Team, class Tile>
  static fragment read(Team t, const Tile& tile, read_place place, int first_outer, int first_depth) {
    if (place.order == contiguous::outer) return turned(t, tile, place.offset, first_outer, first_depth);
    local<vec<vec<std::uint32_t, 4>, Run>> lines{};
    LEAGUE_UNROLL
    for (int i = 0; i < Run; ++i) {
      lines.v[i] = load<4>(reinterpret_cast<const std::uint32_t*>(
          element_at(tile, {contiguous::depth, place.offset}, first_outer + i, first_depth)));
    }
    return bit_cast<fragment>(lines);
  }

 private:
  template <class Team, class Tile>
  static fragment turned(Team /*t*/, const Tile& tile, int offset, int first_outer, int first_depth) {
    using line = std::conditional_t<Run == 4, std::uint32_t, std::uint16_t>;
    local<vec<std::uint32_t, chunk_bytes>> lines{};
    LEAGUE_UNROLL
    for (int s = 0; s < chunk_bytes; ++s) {
      lines.v[s] =
          bit_cast<line>(load<Run>(element_at(tile, {contiguous::outer, offset}, first_outer, first_depth + s)));
    }
    local<fragment> f{};
    LEAGUE_UNROLL
    for (int e = 0; e < 4 * Run; ++e) {
      const int s = e % 4 * 4;
      const unsigned two_outers = e / 4 < 2 ? 0x05010400 : 0x07030602;
      f.v[e] = Team::arch::halves(Team::arch::permute_bytes(lines.v[s], lines.v[s + 1], two_outers),
                                  Team::arch::permute_bytes(lines.v[s + 2], lines.v[s + 3], two_outers), e / 4 % 2);
    }
    return f;
  }
};

template <class T, int Run>
struct byte_mfma_engine {
  using element = T;
  using sum = gemm_sum_t<T>;
  static constexpr int lanes = 64;
  static constexpr bool has_matrix_unit = true;
  static constexpr int run = Run;
  using row_lanes = lane_axis<4, 16>;
  using col_lanes = lane_axis<16, 1>;
  using a_reader = byte_block_reader<T, Run>;
  using b_reader = a_reader;
  using fragment = typename a_reader::fragment;
  using sums = lane_sums<sum, 4 * Run, Run>;

  // Of each instruction, and in the unit of its operands.
  using running_sums = vec<vec<sum, 4>, Run * Run>;

  static constexpr int row(int place, int r) { return mfma_engine<float, Run>::row(place, r); }
  static constexpr int col(int place, int c) { return mfma_engine<float, Run>::col(place, c); }

  template <class Team>
  static void multiply(Team /*t*/, const fragment& a, const fragment& b, running_sums& d) {
    using arch = typename Team::arch;
    local<fragment> left = fragment(a);
    local<fragment> right = fragment(b);
    if constexpr (is_8_bit_float<T>) {
      if (arch::float8_products() == float8_unit::none) return multiply_widened<arch>(a, b, d);
      if (arch::float8_products() == float8_unit::fnuz) {
        // The 8-bit instructions run either way, on zeros if need be, as in mfma_subnormal.hpp.
        if (__builtin_expect(arch::ballot((non_finite_bits(a) | non_finite_bits(b)) != 0) != 0, false))
          use_up_as_floats<arch>(left, right, d);
        LEAGUE_UNROLL
        for (int w = 0; w < 4 * Run; ++w) {
          left.v[w] = without_negative_zeros(left.v[w]);
          right.v[w] = without_negative_zeros(right.v[w]);
        }
      }
    }
    LEAGUE_UNROLL
    for (int i = 0; i < 2 * Run * Run; ++i) {
      const int x = i / Run % Run * 4 + i / (Run * Run) * 2;
      const int y = i % Run * 4 + i / (Run * Run) * 2;
      vec<sum, 4>& total = d.v[i % (Run * Run)];
      total = arch::template mfma_16x16x32<T>({{left.v[x], left.v[x + 1]}}, {{right.v[y], right.v[y + 1]}}, total);
    }
  }

  template <class Team>
  static running_sums resumed(Team /*t*/, const running_sums& d) {
    return d;
  }

  template <class Arch = current_arch>
  static sums finished(const running_sums& d) {
    local<sums> all{};
    LEAGUE_UNROLL
    for (int i = 0; i < 4 * Run * Run; ++i) {
      const int r = i / Run;
      all.v[r][i % Run] = d.v[r % Run * Run + i % Run].v[r / Run] * (unit<Arch>() * unit<Arch>());
    }
    return all;
  }

 private:
  // An element's value, over what the instruction takes it for.
  template <class Arch>
  static sum unit() {
    if constexpr (is_8_bit_float<T>) {
      if (Arch::float8_products() == float8_unit::none) return T::half_scale;
      if (Arch::float8_products() == float8_unit::fnuz) return 2;
    }
    return 1;
  }

  // The first magnitude that is not finite carries into its byte's top bit.
  static std::uint32_t non_finite_bits(const fragment& f) {
    constexpr std::uint32_t headroom = std::is_same_v<T, float8_e4m3> ? 0x01010101U : 0x04040404U;
    std::uint32_t all = 0;
    LEAGUE_UNROLL
    for (int w = 0; w < 4 * Run; ++w) all |= (f.v[w] & 0x7f7f7f7fU) + headroom;
    return all & 0x80808080U;
  }

  static std::uint32_t without_negative_zeros(std::uint32_t codes) {
    return codes & (((codes & 0x7f7f7f7fU) + 0x7f7f7f7fU) | 0x7f7f7f7fU);
  }

  // A depth at a time, each from the lowest byte, until only zeros are left.
  template <class Arch>
  static void use_up_as_floats(fragment& a, fragment& b, running_sums& d) {
    LEAGUE_NO_UNROLL
    for (int s = 0; s < chunk_bytes; ++s) {
      LEAGUE_UNROLL
      for (int i = 0; i < Run * Run; ++i)
        d.v[i] = Arch::mfma_16x16(halved(a.v[i / Run * 4]), halved(b.v[i % Run * 4]), d.v[i]);
      LEAGUE_UNROLL
      for (int w = 0; w < 4 * Run; ++w) {
        a.v[w] = a.v[w] >> 8 | (w % 4 < 3 ? a.v[w + 1] << 24 : 0);
        b.v[w] = b.v[w] >> 8 | (w % 4 < 3 ? b.v[w + 1] << 24 : 0);
      }
    }
  }

  static vec<float, 1> halved(std::uint32_t codes) {
    return {{static_cast<float>(bit_cast<T>(static_cast<std::uint8_t>(codes))) / 2}};
  }

  template <class Arch>
  static void multiply_widened(const fragment& a, const fragment& b, running_sums& d) {
    LEAGUE_UNROLL
    for (int w = 0; w < 4; ++w) {
      local<vec<vec<bfloat16, 4>, 2 * Run>> wide{};
      LEAGUE_UNROLL
      for (int i = 0; i < Run; ++i) {
        wide.v[i] = widened<Arch>(a.v[4 * i + w]);
        wide.v[Run + i] = widened<Arch>(b.v[4 * i + w]);
      }
      LEAGUE_UNROLL
      for (int i = 0; i < Run * Run; ++i) d.v[i] = Arch::mfma_16x16(wide.v[i / Run], wide.v[Run + i % Run], d.v[i]);
    }
  }

  template <class Arch>
  static vec<bfloat16, 4> widened(std::uint32_t codes) {
    local<vec<std::uint32_t, 2>> pairs{};
    LEAGUE_UNROLL
    for (int i = 0; i < 2; ++i) {
      const auto& two = bit_cast<vec<half, 2>>(T::as_halves(codes << (8 * i)));
      pairs.v[i] = Arch::halves(bit_cast<std::uint32_t>(static_cast<float>(two.v[0])),
                                bit_cast<std::uint32_t>(static_cast<float>(two.v[1])), 1);
    }
    return bit_cast<vec<bfloat16, 4>>(pairs);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
