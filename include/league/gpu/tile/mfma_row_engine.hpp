// The row engine of AMD's MFMA, on blocks of 16 rows. Both products are transposed, which gives a result the layout of
// the next one's right operand. Lane 16 t + g has row g, and of every 64 columns the 16 from 16 t.
#pragma once

#include <league/gpu/tile/mfma_subnormal.hpp>
#include <league/gpu/tile/row_engine.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, int Blocks>
struct mfma_row_engine {
  using element = T;
  using sum = float;
  using reader = block_reader<T, lane_axis<16, 1>, lane_axis<4, 16>, 4, 4>;
  static constexpr int rows = Blocks;
  static constexpr int spread = 4;
  static constexpr int run = 8;

  static constexpr int rows_of(int /*lanes*/) { return 16 * Blocks; }
  static constexpr int row(int lane, int r) { return lane % 16 + 16 * r; }
  static constexpr int piece_col(int lane, int p) { return p / 2 * 64 + lane / 16 * 16 + p % 2 * 8; }
  static constexpr int score_col(int lane, int c) { return c / 4 * 16 + lane / 16 * 4 + c % 4; }
  static constexpr int peer(int lane, int step) { return lane ^ (16 * step); }

  template <int Step, class Team, int Cols, class Tile>
  static row_scores<mfma_row_engine, Step> dots(Team t, const row_operand<mfma_row_engine, Cols>& x, const Tile& tile) {
    using halves = vec<vec<T, 4>, 2>;
    const int mine = Tile::offset(contiguous::depth, t.lane() % 16, piece_col(t.lane(), 0));
    local<row_scores<mfma_row_engine, Step>> scores{};
    LEAGUE_UNROLL
    for (int i = 0; i < Cols / 32 * (Step / 16); ++i) {
      const int p = i / (Step / 16);
      const int n = i % (Step / 16);
      local<halves> y =
          bit_cast<halves>(load<8>(tile.at(mine, Tile::offset(contiguous::depth, 16 * n, piece_col(0, p)))));
      LEAGUE_UNROLL
      for (int j = 0; j < 2 * rows; ++j) {
        multiply<typename Team::arch>(y.v[j / rows], bit_cast<halves>(x.v[j % rows][p]).v[j / rows],
                                      &scores.v[j % rows][4 * n], 1);
      }
    }
    return scores;
  }

  template <class Team, class Scores, class Tile, class Sums>
  static void add_weighted(Team t, const Scores& scores, const Tile& tile, Sums& sums) {
    const read_place place = reader::template locate<Tile>(contiguous::outer, t.lane(), 0);
    LEAGUE_UNROLL
    for (int c = 0; c < Scores::cols; c += 4) {
      local<vec<vec<T, 4>, rows>> weights{};
      LEAGUE_UNROLL
      for (int i = 0; i < 4 * rows; ++i) weights.v[i / 4].v[i % 4] = narrow(scores.v[i / 4][c + i % 4]);
      LEAGUE_UNROLL
      for (int n = 0; n < Sums::cols; n += 16) {
        local<vec<vec<T, 4>, 4>> z = bit_cast<vec<vec<T, 4>, 4>>(reader::read(t, tile, place, 4 * n, 4 * c));
        LEAGUE_UNROLL
        for (int j = 0; j < 4 * rows; ++j)
          multiply<typename Team::arch>(z.v[j % 4], weights.v[j / 4], &sums.v[j / 4][n + j % 4], 4);
      }
    }
  }

 private:
  // These GPUs have no instruction for bfloat16. Ties go away from zero, and the NaNs that arithmetic makes stay NaN.
  static T narrow(float x) {
    if constexpr (std::is_same_v<T, half>) {
      return T(x);
    } else {
      return bit_cast<T>(static_cast<std::uint16_t>((bit_cast<std::uint32_t>(x) + 0x8000U) >> 16));
    }
  }

  template <class Arch>
  static void multiply(const vec<T, 4>& a, const vec<T, 4>& b, float* d, int stride) {
    local<vec<float, 4>> result = unflushed_mfma<Arch>(mfma_would_flush<Arch>(a, b), a, b,
                                                       vec<float, 4>{{d[0], d[stride], d[2 * stride], d[3 * stride]}});
    LEAGUE_UNROLL
    for (int e = 0; e < 4; ++e) d[e * stride] = result.v[e];
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
