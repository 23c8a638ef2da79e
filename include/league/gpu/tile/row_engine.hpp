// Two chained products for rows that stay in a warp's registers: their dot products with the rows of a shared tile, and
// then those, or any function of them, as the weights of another tile's rows. The scores never leave their lanes.
//
// A row engine has:
//   element, sum, rows                     a lane has parts of so many rows
//   spread                                 a row is spread over so many lanes, and its scores over 4 of them
//   row(lane, r), rows_of(lanes)           which row of the warp's that is, and how many the warp has
//   run, piece_col(lane, p)                a lane's part of a row is pieces of `run` elements, which start there
//   score_col(lane, c)                     the tile row that a lane's score c is for
//   peer(lane, step)                       with step 1, 2, 4 and on, the other lanes of the same rows; the first two
//                                          steps reach the other scores
//   dots<Step>(team, operand, tile)        the scores of the tile's first Step rows
//   add_weighted(team, scores, tile, sums) sums += scores times those rows, for as many columns as `sums` has
#pragma once

#include <league/gpu/tile/row_ops.hpp>
#include <league/gpu/tile/row_ring.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A lane's part of the rows, as words so that 16-bit floats stay in pairs.
template <class Engine, int Cols>
struct row_operand {
  using piece = vec<std::uint32_t, Engine::run * bytes_of<typename Engine::element> / 4>;
  static constexpr int pieces = Cols / Engine::spread / Engine::run;

  piece v[Engine::rows][pieces];

  vec<typename Engine::element, Engine::run> elements(int r, int p) const {
    return bit_cast<vec<typename Engine::element, Engine::run>>(v[r][p]);
  }
};

template <class Engine, int Step>
using row_scores = lane_sums<typename Engine::sum, Engine::rows, Step / 4>;

template <class Engine, int Cols>
using row_sums = lane_sums<typename Engine::sum, Engine::rows, Cols / Engine::spread>;

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
