// The engine of AMD's 16x16 MFMA instructions, for every number type. Lane 16 t + g holds four rows of the result's
// column g. A block is Run by Run such instructions, interleaved so that a lane's operands are adjacent.
#pragma once

#include <league/gpu/tile/engine.hpp>
#include <league/gpu/tile/mfma_subnormal.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, int Run>
struct mfma_engine {
  using element = T;
  using sum = accumulator_t<T>;
  static constexpr int lanes = 64;
  static constexpr int run = Run;
  using row_lanes = lane_axis<4, 16>;
  using col_lanes = lane_axis<16, 1>;
  using a_reader = block_reader<T, col_lanes, row_lanes, Run, per_chunk<T>>;
  using b_reader = a_reader;
  using fragment = typename a_reader::fragment;
  using sums = lane_sums<sum, 4 * Run, Run>;

  // The double instruction alone deals its rows out to the lanes in turn.
  static constexpr int row(int place, int r) {
    const int e = r / Run;
    return (std::is_same_v<real_t<T>, double> ? 4 * e + place : 4 * place + e) * Run + r % Run;
  }

  static constexpr int col(int place, int c) { return place * Run + c; }

  template <class Team>
  static void multiply(Team /*t*/, const fragment& a, const fragment& b, sums& d) {
    using arch = typename Team::arch;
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
        local<vec<sum, 4>> result =
            instruction<arch>(left_flushes.v[r] || right_flushes.v[c], left.v[r], right.v[c],
                              {{d.v[r][c], d.v[Run + r][c], d.v[2 * Run + r][c], d.v[3 * Run + r][c]}});
        LEAGUE_UNROLL
        for (int e = 0; e < 4; ++e) d.v[e * Run + r][c] = result.v[e];
      }
    }
  }

 private:
  static constexpr int taken = is_16_bit_float<T> ? 4 : 1;  // of a lane's depths, by one instruction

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
