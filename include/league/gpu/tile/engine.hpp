// What the tile layer asks of a way to multiply.
//
// An engine multiplies one block of a by one block of b, for a group of `lanes` threads. It has:
//   element, sum                     the operands' and the accumulators' types
//   a_reader, b_reader               outer, depth, fragment, either_order, pattern, locate, read, set_signs
//   has_matrix_unit                  whether its products are matrix instructions
//   sums                             v[rows][cols], one lane's part of the result
//   multiply(team, a, b, sums)       adds the product to sums
//   running_sums, resumed, finished  optional: the form that sums have in a loop, and the ways into and out of it
//   row_lanes, col_lanes             the lane_axis of the result's rows and columns
//   row(place, r), col(place, c)     where v[r][c] of the lanes at those places is in the block
//   run                              how many of a lane's columns are adjacent
#pragma once

#include <league/core/number.hpp>
#include <league/gpu/tile/block_reader.hpp>

namespace league::detail::gpu {

template <class Sum, int Rows, int Cols>
struct lane_sums {
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;

  Sum v[Rows][Cols];
};

template <class Engine, class = void>
struct running_sums_of : type_tag<typename Engine::sums> {};

template <class Engine>
struct running_sums_of<Engine, std::void_t<typename Engine::running_sums>> : type_tag<typename Engine::running_sums> {};

}  // namespace league::detail::gpu
