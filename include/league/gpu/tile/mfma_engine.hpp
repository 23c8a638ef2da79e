// The engine of AMD's 16x16 MFMA instructions, for every number type. Lane 16 t + g holds four rows of the result's
// column g. A block is Run by Run such instructions, interleaved so that a lane's operands are adjacent.
#pragma once

#include <league/gpu/tile/engine.hpp>
#include <league/gpu/tile/mfma_subnormal.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Holds 16-bit floats in pairs along the depth. Carried round a loop one by one, each would be unpacked and packed
// again.
template <class Reader>
struct packed_reader : Reader {
  using fragment = vec<std::uint32_t, 4 * Reader::held>;

  template <class Team, class Tile>
  static fragment read(Team t, const Tile& tile, read_place place, int first_outer, int first_depth) {
    if constexpr (Reader::held > 1) {
      if (place.order == contiguous::outer) return turned(t, tile, place.offset, first_outer, first_depth);
      place.order = contiguous::depth;
    }
    return bit_cast<fragment>(Reader::read(t, tile, place, first_outer, first_depth));
  }

 private:
  template <class Team, class Tile>
  static fragment turned(Team /*t*/, const Tile& tile, int offset, int first_outer, int first_depth) {
    constexpr int words = Reader::held / 2;
    local<vec<vec<std::uint32_t, words>, 8>> lines{};
    LEAGUE_UNROLL
    for (int s = 0; s < 8; ++s) {
      lines.v[s] = load<words>(reinterpret_cast<const std::uint32_t*>(
          element_at(tile, {contiguous::outer, offset}, first_outer, first_depth + s)));
    }
    local<fragment> f{};
    LEAGUE_UNROLL
    for (int e = 0; e < 4 * Reader::held; ++e)
      f.v[e] = Team::arch::halves(lines.v[e % 4 * 2].v[e / 8], lines.v[e % 4 * 2 + 1].v[e / 8], e / 4 % 2);
    return f;
  }
};

template <class T, int Run>
struct mfma_engine {
  using element = T;
  using sum = accumulator_t<T>;
  static constexpr int lanes = 64;
  static constexpr bool has_matrix_unit = true;
  static constexpr int run = Run;
  using row_lanes = lane_axis<4, 16>;
  using col_lanes = lane_axis<16, 1>;
  using reader = block_reader<T, col_lanes, row_lanes, Run, per_chunk<T>>;
  using a_reader = std::conditional_t<is_16_bit_float<T>, packed_reader<reader>, reader>;
  using b_reader = a_reader;
  using fragment = typename a_reader::fragment;
  using sums = lane_sums<sum, 4 * Run, Run>;

  // Each instruction's four sums are one value. Carried round a loop one by one, doubles would be copied out of the
  // accumulation registers and back in each turn.
  typedef double four_doubles __attribute__((vector_size(32)));  // NOLINT(modernize-use-using): g++
  static constexpr bool is_double = std::is_same_v<real_t<T>, double>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  struct double_sums {
    four_doubles v[Run * Run * parts];
  };
  using running_sums = std::conditional_t<is_double, double_sums, sums>;

  // The double instruction alone deals its rows out to the lanes in turn.
  static constexpr int row(int place, int r) {
    const int e = r / Run;
    return (is_double ? 4 * e + place : 4 * place + e) * Run + r % Run;
  }

  static constexpr int col(int place, int c) { return place * Run + c; }

  template <class Team>
  static void multiply(Team /*t*/, const fragment& a_held, const fragment& b_held, running_sums& d) {
    using arch = typename Team::arch;
    const auto& a = bit_cast<typename reader::fragment>(a_held);
    const auto& b = bit_cast<typename reader::fragment>(b_held);
    LEAGUE_UNROLL
    for (int s = 0; s < per_chunk<T>; s += taken) {
      local<vec<vec<T, taken>, Run>> left{};
      local<vec<vec<T, taken>, Run>> right{};
      local<vec<bool, Run>> left_flushes{};
      local<vec<bool, Run>> right_flushes{};
      LEAGUE_UNROLL
      for (int i = 0; i < Run; ++i) {
        LEAGUE_UNROLL
        for (int e = 0; e < taken; ++e) {
          left.v[i].v[e] = a.v[i][s + e];
          right.v[i].v[e] = b.v[i][s + e];
        }
        left_flushes.v[i] = mfma_would_flush<arch>(left.v[i]);
        right_flushes.v[i] = mfma_would_flush<arch>(right.v[i]);
      }
      LEAGUE_UNROLL
      for (int i = 0; i < Run * Run; ++i) {
        const int r = i / Run;
        const int c = i % Run;
        put(d, r, c, instruction<arch>(left_flushes.v[r] || right_flushes.v[c], left.v[r], right.v[c], get(d, r, c)));
      }
    }
  }

  template <class Team>
  static double_sums resumed(Team /*t*/, const double_sums& d) {
    local<double_sums> same{};
    LEAGUE_UNROLL
    for (int i = 0; i < Run * Run * parts; ++i) same.v[i] = Team::arch::in_accumulators(d.v[i]);
    return same;
  }

  static sums finished(const running_sums& d) {
    local<sums> all{};
    LEAGUE_UNROLL
    for (int i = 0; i < Run * Run; ++i) put(all, i / Run, i % Run, get(d, i / Run, i % Run));
    return all;
  }

 private:
  static constexpr int taken = is_16_bit_float<T> ? 4 : 1;  // of a lane's depths, by one instruction

  static vec<sum, 4> get(const sums& d, int r, int c) {
    return {{d.v[r][c], d.v[Run + r][c], d.v[2 * Run + r][c], d.v[3 * Run + r][c]}};
  }

  static void put(sums& d, int r, int c, const vec<sum, 4>& values) {
    LEAGUE_UNROLL
    for (int e = 0; e < 4; ++e) d.v[e * Run + r][c] = values.v[e];
  }

  static vec<sum, 4> get(const double_sums& d, int r, int c) {
    local<vec<vec<double, parts>, 4>> values{};
    LEAGUE_UNROLL
    for (int p = 0; p < parts; ++p) {
      const four_doubles part = d.v[(r * Run + c) * parts + p];
      LEAGUE_UNROLL
      for (int e = 0; e < 4; ++e) values.v[e].v[p] = part[e];
    }
    return bit_cast<vec<sum, 4>>(values);
  }

  static void put(double_sums& d, int r, int c, const vec<sum, 4>& values) {
    const auto& x = bit_cast<vec<vec<double, parts>, 4>>(values);
    LEAGUE_UNROLL
    for (int p = 0; p < parts; ++p)
      d.v[(r * Run + c) * parts + p] = four_doubles{x.v[0].v[p], x.v[1].v[p], x.v[2].v[p], x.v[3].v[p]};
  }

  template <class Arch>
  static vec<sum, 4> instruction([[maybe_unused]] bool would_flush, const vec<T, taken>& a, const vec<T, taken>& b,
                                 const vec<sum, 4>& d) {
    if constexpr (is_complex<T>) {
      using one = vec<real_t<T>, 1>;
      local<vec<real_t<T>, 4>> re{{d.v[0].re, d.v[1].re, d.v[2].re, d.v[3].re}};
      local<vec<real_t<T>, 4>> im{{d.v[0].im, d.v[1].im, d.v[2].im, d.v[3].im}};
      re = Arch::mfma_16x16(one{{a.v[0].re}}, one{{b.v[0].re}}, re);
      im = Arch::mfma_16x16(one{{a.v[0].re}}, one{{b.v[0].im}}, im);
      re = Arch::mfma_16x16(one{{-a.v[0].im}}, one{{b.v[0].im}}, re);
      im = Arch::mfma_16x16(one{{a.v[0].im}}, one{{b.v[0].re}}, im);
      return {{{re.v[0], im.v[0]}, {re.v[1], im.v[1]}, {re.v[2], im.v[2]}, {re.v[3], im.v[3]}}};
    } else {
      return unflushed_mfma<Arch>(would_flush, a, b, d);
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
