// The engines of NVIDIA's mma. Lane 4 g + t holds the result's rows g and g + 8, in columns 2 t and 2 t + 1.
#pragma once

#include <league/gpu/tile/engine.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct mma_lanes {
  static constexpr int lanes = 32;
  static constexpr bool has_matrix_unit = true;
  using row_lanes = lane_axis<8, 4>;
  using col_lanes = lane_axis<4, 1>;
};

// Four 8x8 matrices of 16-bit floats in one ldmatrix, which also turns a tile that lies the other way. mma wants a's
// matrices in the order of their outer index, and b's in the order of their depth.
template <bool OuterFirst>
struct ldmatrix_reader {
  static constexpr int outer = 16;
  static constexpr int depth = 16;
  using fragment = vec<std::uint32_t, 4>;

  static constexpr bool either_order = true;

  static constexpr bank_pattern pattern(contiguous /*order*/) { return {8, 1}; }

  template <class Tile>
  static read_place locate(contiguous order, int lane, int first_outer) {
    const int low = lane / 8 % 2 * 8;
    const int high = lane / 16 * 8;
    const bool by_depth = order == contiguous::depth;
    return {order, Tile::offset(order, first_outer + (OuterFirst ? low : high) + (by_depth ? lane % 8 : 0),
                                (OuterFirst ? high : low) + (by_depth ? 0 : lane % 8))};
  }

  template <class Team, class Tile>
  static fragment read(Team /*t*/, const Tile& tile, read_place place, int first_outer, int first_depth) {
    return Team::arch::load_matrices(element_at(tile, place, first_outer, first_depth),
                                     place.order == contiguous::outer);
  }
};

// half and bfloat16.
template <class T>
struct ldmatrix_mma_engine : mma_lanes {
  using element = T;
  using sum = float;
  static constexpr int run = 2;
  using a_reader = ldmatrix_reader<true>;
  using b_reader = ldmatrix_reader<false>;
  using sums = lane_sums<float, 2, 4>;

  static constexpr int row(int place, int r) { return place + 8 * r; }
  static constexpr int col(int place, int c) { return c / 2 * 8 + 2 * place + c % 2; }

  template <class Team>
  static void multiply(Team /*t*/, const a_reader::fragment& a, const b_reader::fragment& b, sums& d) {
    LEAGUE_UNROLL
    for (int c = 0; c < 4; c += 2) {
      local<vec<float, 4>> result = Team::arch::template mma_16x8x16<T>(
          a, {{b.v[c], b.v[c + 1]}}, {{d.v[0][c], d.v[0][c + 1], d.v[1][c], d.v[1][c + 1]}});
      LEAGUE_UNROLL
      for (int e = 0; e < 4; ++e) d.v[e / 2][c + e % 2] = result.v[e];
    }
  }
};

// Element by element, straight into mma's registers: wider loads would have to be moved there, in one order or the
// other. A lane holds outer indices g and g + 8, at every fourth depth from t.
template <class T, int Depth>
struct element_reader : block_reader<T, mma_lanes::row_lanes, mma_lanes::col_lanes, 1, 1, 2> {
  static constexpr int depth = Depth;
  using fragment = vec<T, Depth / 2>;

  template <class Team, class Tile>
  static fragment read(Team /*t*/, const Tile& tile, read_place place, int first_outer, int first_depth) {
    local<fragment> f{};
    LEAGUE_UNROLL
    for (int e = 0; e < Depth / 2; ++e)
      f.v[e] = *element_at(tile, place, first_outer + e % 2 * 8, first_depth + e / 2 * 4);
    return f;
  }
};

// double, and float rounded to TF32. Hopper has an instruction for a Depth of 16 in double.
template <class T, int Depth = 8>
struct mma_engine : mma_lanes {
  using element = T;
  using sum = T;
  static constexpr int run = 2;
  using a_reader = element_reader<T, Depth>;
  using b_reader = a_reader;
  using fragment = typename a_reader::fragment;
  using sums = lane_sums<T, 2, 4>;

  static constexpr int row(int place, int r) { return place + 8 * r; }
  static constexpr int col(int place, int c) { return c / 2 * 8 + 2 * place + c % 2; }

  template <class Team>
  static void multiply(Team /*t*/, const fragment& a, const fragment& b, sums& d) {
    using arch = typename Team::arch;
    local<fragment> left{};
    LEAGUE_UNROLL
    for (int e = 0; e < Depth / 2; ++e) left.v[e] = rounded<arch>(a.v[e]);
    LEAGUE_UNROLL
    for (int c = 0; c < 4; c += 2) {
      local<vec<T, Depth / 4>> right{};
      LEAGUE_UNROLL
      for (int e = 0; e < Depth / 4; ++e) right.v[e] = rounded<arch>(b.v[2 * e + c / 2]);
      local<vec<T, 4>> result{{d.v[0][c], d.v[0][c + 1], d.v[1][c], d.v[1][c + 1]}};
      if constexpr (Depth == 8) {
        result = arch::mma_16x8x8(left, right, vec<T, 4>(result));
      } else {
        result = arch::mma_16x8x16(left, right, vec<T, 4>(result));
      }
      LEAGUE_UNROLL
      for (int e = 0; e < 4; ++e) d.v[e / 2][c + e % 2] = result.v[e];
    }
  }

  // The instruction itself would cut the low bits off, which doubles the error and biases it.
  template <class Arch>
  static T rounded(T x) {
    if constexpr (std::is_same_v<T, float>) {
      return Arch::round_to_tf32(x);
    } else {
      return x;
    }
  }
};

// A complex product as a real one of twice the depth and twice the columns: (re, im) of a meets (re, -im) of b in one
// column, and (im, re) in the next. So every register is one load, and a lane's pair of sums is one complex number.
template <bool IsRight>
struct part_reader {
  static constexpr int outer = IsRight ? 8 : 16;
  static constexpr int depth = 4;
  using fragment = vec<double, 4>;

  static constexpr bool either_order = true;

  static constexpr bank_pattern pattern(contiguous order) { return {order == contiguous::depth ? 4 : 2, 1}; }

  template <class Tile>
  static read_place locate(contiguous order, int lane, int first_outer) {
    const int part = IsRight ? (lane ^ lane / 4) % 2 : lane % 2;
    return {order, Tile::offset(order, first_outer + lane / (IsRight ? 8 : 4), lane % 4 / 2) + part * bytes_of<double>};
  }

  template <class Team, class Tile>
  static fragment read(Team /*t*/, const Tile& tile, read_place place, int first_outer, int first_depth) {
    local<fragment> f{};
    LEAGUE_UNROLL
    for (int e = 0; e < 4; ++e) {
      f.v[e] = *reinterpret_cast<const double*>(
          element_at(tile, place, first_outer + e % 2 * outer / 2, first_depth + e / 2 * 2));
    }
    return f;
  }

  // An imaginary part of b changes its sign where it meets a's, or else if b is conjugated.
  static void set_signs(fragment& f, int lane, bool conjugates) {
    const bool negates = lane % 8 / 4 != lane % 2 && (lane % 2 == 1) != conjugates;
    const std::uint64_t flip = negates ? std::uint64_t{1} << 63 : 0;
    LEAGUE_UNROLL
    for (int e = 0; e < 4; ++e) f.v[e] = bit_cast<double>(bit_cast<std::uint64_t>(f.v[e]) ^ flip);
  }
};

template <>
struct mma_engine<complex<double>> : mma_lanes {
  using element = complex<double>;
  using sum = element;
  static constexpr int run = 1;
  using a_reader = part_reader<false>;
  using b_reader = part_reader<true>;
  using sums = lane_sums<element, 2, 2>;

  static constexpr int row(int place, int r) { return place + 8 * r; }
  static constexpr int col(int place, int c) { return place + 4 * c; }

  template <class Team>
  static void multiply(Team /*t*/, const vec<double, 4>& a, const vec<double, 4>& b, sums& d) {
    LEAGUE_UNROLL
    for (int c = 0; c < 2; ++c) {
      local<vec<double, 4>> result =
          Team::arch::mma_16x8x8(a, vec<double, 2>{{b.v[c], b.v[c + 2]}},
                                 vec<double, 4>{{d.v[0][c].re, d.v[0][c].im, d.v[1][c].re, d.v[1][c].im}});
      LEAGUE_UNROLL
      for (int r = 0; r < 2; ++r) d.v[r][c] = {result.v[2 * r], result.v[2 * r + 1]};
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
