// Operations on the rows of a tile in registers, so that a kernel's step reads like its formula.
//
// A lane_sums holds one lane's part of some rows, and a row_values one number for each of them. In arithmetic, an
// operand with one column or one row is repeated to fit the other. A reduction covers the lane's part alone, which
// takes no shuffle, and across_row then joins the lanes.
#pragma once

#include <limits>

#include <league/core/raw.hpp>
#include <league/core/series.hpp>
#include <league/gpu/team.hpp>
#include <league/gpu/tile/engine.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Sum, int Rows>
using row_values = lane_sums<Sum, Rows, 1>;

// For float these are one instruction, where a comparison and a choice are two.
inline float least(float a, float b) { return __builtin_fminf(a, b); }
inline float greatest(float a, float b) { return __builtin_fmaxf(a, b); }
inline double least(double a, double b) { return min(a, b); }
inline double greatest(double a, double b) { return max(a, b); }

struct least_of {
  template <class Sum>
  Sum operator()(Sum a, Sum b) const {
    if constexpr (std::is_integral_v<Sum>) {
      return min(a, b);
    } else {
      return least(a, b);
    }
  }
};

struct greatest_of {
  template <class Sum>
  Sum operator()(Sum a, Sum b) const {
    return greatest(a, b);
  }
};

struct minus {
  template <class Sum>
  Sum operator()(Sum a, Sum b) const {
    return a - b;
  }
};

struct times {
  template <class Sum>
  Sum operator()(Sum a, Sum b) const {
    return a * b;
  }
};

template <class Sum, int Rows, int Cols, int OtherRows, int OtherCols, class Op>
lane_sums<Sum, Rows, Cols> element_wise(const lane_sums<Sum, Rows, Cols>& a,
                                        const lane_sums<Sum, OtherRows, OtherCols>& b, Op op) {
  static_assert((OtherRows == Rows || OtherRows == 1) && (OtherCols == Cols || OtherCols == 1),
                "league: the second tile has the first one's extents, or 1");
  local<lane_sums<Sum, Rows, Cols>> x{};
  LEAGUE_UNROLL
  for (int i = 0; i < Rows * Cols; ++i)
    x.v[i % Rows][i / Rows] = op(+a.v[i % Rows][i / Rows], +b.v[i % OtherRows][i / Rows % OtherCols]);
  return x;
}

template <class Sum, int Rows, int Cols, int OtherRows, int OtherCols>
lane_sums<Sum, Rows, Cols> operator-(const lane_sums<Sum, Rows, Cols>& a,
                                     const lane_sums<Sum, OtherRows, OtherCols>& b) {
  return element_wise(a, b, minus{});
}

template <class Sum, int Rows, int Cols, int OtherRows, int OtherCols>
lane_sums<Sum, Rows, Cols> operator*(const lane_sums<Sum, Rows, Cols>& a,
                                     const lane_sums<Sum, OtherRows, OtherCols>& b) {
  return element_wise(a, b, times{});
}

template <class Sum, int Rows, int Cols>
lane_sums<Sum, Rows, Cols> operator*(const lane_sums<Sum, Rows, Cols>& a, Sum factor) {
  return element_wise(a, row_values<Sum, 1>{{{+factor}}}, times{});
}

// In place, for sums that are too large to copy.
template <class Sum, int Rows, int Cols>
void operator*=(lane_sums<Sum, Rows, Cols>& x, const row_values<Sum, Rows>& factors) {
  LEAGUE_UNROLL
  for (int i = 0; i < Rows * Cols; ++i) x.v[i / Cols][i % Cols] *= factors.v[i / Cols][0];
}

template <class Team, class Sum>
Sum power_of_two(Team /*t*/, Sum x) {
  if constexpr (std::is_same_v<Sum, float>) {
    return Team::arch::power_of_two(x);
  } else {
    return detail::power_of_two(x);
  }
}

template <class Team, class Sum, int Rows, int Cols>
lane_sums<Sum, Rows, Cols> power_of_two(Team t, const lane_sums<Sum, Rows, Cols>& exponents) {
  local<lane_sums<Sum, Rows, Cols>> x{};
  LEAGUE_UNROLL
  for (int i = 0; i < Rows * Cols; ++i)
    x.v[i % Rows][i / Rows] = gpu::power_of_two(t, +exponents.v[i % Rows][i / Rows]);
  return x;
}

// Combines each of `so_far` with its row's elements, in order from column First.
template <int First = 0, class Sum, int Rows, int Cols, class Op>
row_values<Sum, Rows> fold_rows(const row_values<Sum, Rows>& so_far, const lane_sums<Sum, Rows, Cols>& x, Op op) {
  local<row_values<Sum, Rows>> all = row_values<Sum, Rows>(so_far);
  LEAGUE_UNROLL
  for (int i = First * Rows; i < Rows * Cols; ++i)
    all.v[i % Rows][0] = op(+all.v[i % Rows][0], +x.v[i % Rows][i / Rows]);
  return all;
}

template <class Sum, int Rows, int Cols, class Op>
row_values<Sum, Rows> reduce_rows(const lane_sums<Sum, Rows, Cols>& x, Op op) {
  local<row_values<Sum, Rows>> first{};
  LEAGUE_UNROLL
  for (int r = 0; r < Rows; ++r) first.v[r][0] = x.v[r][0];
  return fold_rows<1>(first, x, op);
}

template <class Sum, int Rows, int Cols>
row_values<Sum, Rows> row_max(const lane_sums<Sum, Rows, Cols>& x) {
  return reduce_rows(x, greatest_of{});
}

template <class Sum, int Rows, int Cols>
row_values<Sum, Rows> row_max(const row_values<Sum, Rows>& so_far, const lane_sums<Sum, Rows, Cols>& x) {
  return fold_rows(so_far, x, greatest_of{});
}

template <class Sum, int Rows, int Cols>
row_values<Sum, Rows> row_min(const lane_sums<Sum, Rows, Cols>& x) {
  return reduce_rows(x, least_of{});
}

template <class Sum, int Rows, int Cols>
row_values<Sum, Rows> row_sum(const row_values<Sum, Rows>& so_far, const lane_sums<Sum, Rows, Cols>& x) {
  return fold_rows(so_far, x, plus{});
}

// In any lane of the warp.
template <class Team, class Sum, int Rows>
bool any_above(Team t, const row_values<Sum, Rows>& x, Sum limit) {
  bool is_above = false;
  LEAGUE_UNROLL
  for (int r = 0; r < Rows; ++r) is_above |= x.v[r][0] > limit;
  return t.ballot(is_above) != 0;
}

// Over the first Lanes lanes of a row's in a row engine (row_engine.hpp), all of which get the result.
template <class Engine, int Lanes, class Team, class Sum, class Op>
Sum across_row(Team t, Sum value, Op op) {
  LEAGUE_UNROLL
  for (int step = 1; step < Lanes; step *= 2) value = op(value, t.shuffle(value, Engine::peer(t.lane(), step)));
  return value;
}

template <class Engine, int Lanes, class Team, class Sum, int Rows, class Op>
row_values<Sum, Rows> across_row(Team t, const row_values<Sum, Rows>& parts, Op op) {
  local<row_values<Sum, Rows>> all{};
  LEAGUE_UNROLL
  for (int r = 0; r < Rows; ++r) all.v[r][0] = across_row<Engine, Lanes>(t, +parts.v[r][0], op);
  return all;
}

// The arg-min of each row over tile after tile, and the value of the next least. An element's lowest five bits give way
// to its column, so that choosing needs no comparison.
template <class Sum, int Rows>
struct two_least {
  using word = unsigned_of<sizeof(Sum)>;
  static constexpr word column_bits = 31;

  Sum best[Rows];
  Sum second[Rows];
  int tile[Rows];  // the best one's

  static two_least below(Sum limit) {
    local<two_least> none{};
    LEAGUE_UNROLL
    for (int r = 0; r < Rows; ++r) none.best[r] = none.second[r] = limit;
    return none;
  }

  template <int Cols>
  void take(const lane_sums<Sum, Rows, Cols>& x, int its_tile) {
    static_assert(Cols <= column_bits + 1, "league: a lane's columns are numbered in five bits");
    LEAGUE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Sum before = best[r];
      LEAGUE_UNROLL
      for (int c = 0; c < Cols; ++c) {
        const Sum marked = bit_cast<Sum>((bit_cast<word>(+x.v[r][c]) & ~column_bits) | static_cast<word>(c));
        second[r] = least(second[r], greatest(best[r], marked));
        best[r] = least(best[r], marked);
      }
      tile[r] = best[r] < before ? its_tile : +tile[r];
    }
  }

  // Below Cols, a power of two, even if the row has taken nothing.
  template <int Cols>
  int column(int r) const {
    return static_cast<int>(bit_cast<word>(+best[r]) & (Cols - 1));
  }
};

// In exactly one of each aligned group of Width lanes, unless their values are NaN.
template <int Width, class Team, class Sum>
bool is_first_least(Team t, Sum value) {
  const std::uint64_t votes = t.ballot(value == t.template warp_reduce<Width>(value, least_of{}));
  const int place = t.lane() % Width;
  return (static_cast<unsigned>(votes >> (t.lane() - place)) & ((2U << place) - 1)) == 1U << place;
}

template <class Sum>
struct indexed {
  Sum value;
  int index;
};

// Over the warp. Of equal values, the lowest index wins.
template <class Team, class Sum>
indexed<Sum> warp_arg_min(Team t, Sum value, int index) {
  const Sum lowest = t.warp_reduce(value, least_of{});
  return {lowest, t.warp_reduce(value == lowest ? index : std::numeric_limits<int>::max(), least_of{})};
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
