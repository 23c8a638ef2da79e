// The engine of NVIDIA's mma for int8 and the 8-bit floats, whose instructions go 32 deep.
#pragma once

#include <league/gpu/tile/mma_engine.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// 16 by 32 bytes in one ldmatrix. Lane 4 g + t gets outer indices 2 g and 2 g + 1, at depths from 4 t and from 16 + 4
// t.
//
// ldmatrix turns pairs of bytes. So from a tile that lies the other way it reads the even and the odd depths as two
// matrices, and a permutation parts each pair. OuterFirst is as in ldmatrix_reader.
template <bool OuterFirst>
struct byte_ldmatrix_reader {
  static constexpr int outer = 16;
  static constexpr int depth = 32;
  using fragment = vec<std::uint32_t, 4>;

  static constexpr bool either_order = true;

  static constexpr bank_pattern pattern(contiguous /*order*/) { return {8, 2}; }

  template <class Tile>
  static read_place locate(contiguous order, int lane, int first_outer) {
    const int line = lane % 8 * 2 + lane / (8 * apart) % 2;
    const bool by_depth = order == contiguous::depth;
    return {order, Tile::offset(order, first_outer + (by_depth ? line : 0),
                                lane / (16 / apart) % 2 * 16 + (by_depth ? 0 : line))};
  }

  template <class Team, class Tile>
  static fragment read(Team /*t*/, const Tile& tile, read_place place, int first_outer, int first_depth) {
    // A branch: ptxas would keep the results of a predicated ldmatrix in registers through the whole loop.
    const auto* const row = element_at(tile, place, first_outer, first_depth);
    if (place.order == contiguous::depth) return Team::arch::load_matrices(row, false);
    local<fragment> m = Team::arch::load_matrices(row, true);
    local<fragment> f{};
    LEAGUE_UNROLL
    for (int e = 0; e < 4; ++e)
      f.v[e] = Team::arch::permute_bytes(m.v[e & ~apart], m.v[e | apart], (e & apart) == 0 ? 0x6240 : 0x7351);
    return f;
  }

 private:
  static constexpr int apart = OuterFirst ? 1 : 2;  // the registers of a lane's two outer indices
};

template <class T>
struct byte_mma_engine : mma_lanes {
  using element = T;
  using sum = gemm_sum_t<T>;
  static constexpr int run = 4;
  using a_reader = byte_ldmatrix_reader<true>;
  using b_reader = byte_ldmatrix_reader<false>;
  using fragment = a_reader::fragment;
  using sums = lane_sums<sum, 2, 4>;

  // In the unit of the instruction's operands.
  struct running_sums : sums {};

  static constexpr int row(int place, int r) { return 2 * place + r; }
  static constexpr int col(int place, int c) { return 4 * place + c; }

  template <class Team>
  static void multiply(Team /*t*/, const fragment& a, const fragment& b, running_sums& d) {
    LEAGUE_UNROLL
    for (int c = 0; c < 2; ++c) {
      local<vec<sum, 4>> result = instruction<typename Team::arch>(
          a, {{b.v[2 * c], b.v[2 * c + 1]}}, {{d.v[0][c], d.v[0][c + 2], d.v[1][c], d.v[1][c + 2]}});
      LEAGUE_UNROLL
      for (int e = 0; e < 4; ++e) d.v[e / 2][c + e % 2 * 2] = result.v[e];
    }
  }

  template <class Team>
  static running_sums resumed(Team /*t*/, const running_sums& d) {
    return d;
  }

  template <class Arch = current_arch>
  static sums finished(const running_sums& d) {
    local<sums> all = sums(d);
    if constexpr (is_8_bit_float<T>) {
      const bool is_scaled = Arch::float8_products() == float8_unit::none && !Arch::converts_e4m3;
      const float unit = is_scaled ? T::half_scale * T::half_scale : 1;
      LEAGUE_UNROLL
      for (int e = 0; e < 8; ++e) all.v[e / 4][e % 4] *= unit;
    }
    return all;
  }

 private:
  using pair = vec<std::uint32_t, 2>;

  // Two of a word's four codes. It does not matter which, if both operands agree.
  template <class Arch>
  static std::uint32_t halves(std::uint32_t codes, int which) {
    if constexpr (Arch::converts_e4m3 && std::is_same_v<T, float8_e4m3>) {
      return Arch::e4m3_to_halves(static_cast<std::uint16_t>(codes >> (16 * which)));
    } else {
      return T::as_halves(codes << (8 * which));
    }
  }

  template <class Arch>
  static vec<sum, 4> instruction(const fragment& a, const pair& b, vec<sum, 4>&& d) {
    if constexpr (is_8_bit_float<T>) {
      if (Arch::float8_products() == float8_unit::none) {
        LEAGUE_UNROLL
        for (int i = 0; i < 2; ++i) {
          d = Arch::template mma_16x8x16<half>(
              {{halves<Arch>(a.v[0], i), halves<Arch>(a.v[1], i), halves<Arch>(a.v[2], i), halves<Arch>(a.v[3], i)}},
              {{halves<Arch>(b.v[0], i), halves<Arch>(b.v[1], i)}}, vec<float, 4>(d));
        }
        return d;
      }
    }
    return Arch::template mma_16x8x32<T>(a, b, vec<sum, 4>(d));
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
