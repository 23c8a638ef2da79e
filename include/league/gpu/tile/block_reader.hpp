// Reads an engine's operand from a shared tile with wide loads, in either order of the tile.
//
// A product does not care which depth meets which, if both operands agree, nor which row is which, if the store knows.
// So each lane takes a small rectangle of adjacent elements, whose rows are one load each whichever way the tile lies.
#pragma once

#include <league/core/number.hpp>
#include <league/gpu/tile/shared_tile.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// `Count` places, with neighbouring places `Apart` lanes from each other.
template <int Count, int Apart>
struct lane_axis {
  static constexpr int count = Count;

  static constexpr int of(int lane) { return lane / Apart % Count; }

  // The places that `lanes` consecutive lanes cover.
  static constexpr int among(int lanes) { return min(Count, max(1, lanes / Apart)); }
};

// Lane (g, t) holds outer indices g OuterRun + v and depths t DepthRun + s, of each of `Stack` such blocks.
template <class T, class OuterLanes, class DepthLanes, int OuterRun, int DepthRun, int Stack = 1>
struct block_reader {
  static constexpr int block = OuterLanes::count * OuterRun;
  static constexpr int outer = Stack * block;
  static constexpr int depth = DepthLanes::count * DepthRun;
  static constexpr int held = Stack * OuterRun;

  struct fragment {
    T v[held][DepthRun];
  };

  static constexpr bool either_order = true;

  static constexpr bank_pattern pattern(contiguous order) {
    return order == contiguous::depth
               ? bank_pattern{OuterLanes::among(line_bytes / (DepthRun * bytes_of<T>)), OuterRun}
               : bank_pattern{DepthLanes::among(line_bytes / (OuterRun * bytes_of<T>)), DepthRun};
  }

  // The outer index of v[i] in the lanes at place g.
  static constexpr int outer_index(int g, int i) { return i / OuterRun * block + g * OuterRun + i % OuterRun; }

  template <class Tile>
  static read_place locate(contiguous order, int lane, int first_outer) {
    return {order, Tile::offset(order, first_outer + OuterLanes::of(lane) * OuterRun, DepthLanes::of(lane) * DepthRun)};
  }

  template <class Team, class Tile>
  static fragment read(Team /*t*/, const Tile& tile, read_place place, int first_outer, int first_depth) {
    if constexpr (OuterRun == DepthRun) {
      return read_square(tile, place, first_outer, first_depth);
    } else {
      return place.order == contiguous::depth
                 ? read_lines<contiguous::depth>(tile, place.offset, first_outer, first_depth)
                 : read_lines<contiguous::outer>(tile, place.offset, first_outer, first_depth);
    }
  }

  // Of a complex b. By index: on AMD a range-for's length is not seen to be constant.
  static void set_signs(fragment& f, int /*lane*/, bool conjugates) {
    const real_t<T> sign = conjugates ? -1 : 1;
    LEAGUE_UNROLL
    for (int i = 0; i < held * DepthRun; ++i) f.v[i / DepthRun][i % DepthRun].im *= sign;
  }

 protected:
  template <contiguous Order, class Tile>
  static fragment read_lines(const Tile& tile, int offset, int first_outer, int first_depth) {
    constexpr bool by_depth = Order == contiguous::depth;
    constexpr int run = by_depth ? DepthRun : OuterRun;
    local<fragment> f{};
    LEAGUE_UNROLL
    for (int line = 0; line < held * DepthRun / run; ++line) {
      const int i = by_depth ? line : line / DepthRun * OuterRun;
      const int s = by_depth ? 0 : line % DepthRun;
      local<vec<T, run>> loaded =
          load<run>(tile.at(offset, Tile::offset(Order, first_outer + outer_index(0, i), first_depth + s)));
      LEAGUE_UNROLL
      for (int e = 0; e < run; ++e) f.v[by_depth ? i : i + e][by_depth ? e : s] = loaded.v[e];
    }
    return f;
  }

  // The same loads serve both orders, and selects turn the square: a branch would make the loads wait.
  template <class Tile>
  static fragment read_square(const Tile& tile, read_place place, int first_outer, int first_depth) {
    constexpr int run = OuterRun;
    const bool by_depth = place.order == contiguous::depth;
    local<vec<vec<T, run>, held>> lines{};
    LEAGUE_UNROLL
    for (int i = 0; i < held; ++i) {
      const int corner = first_outer + i / run * block;
      lines.v[i] =
          load<run>(by_depth ? element_at(tile, {contiguous::depth, place.offset}, corner + i % run, first_depth)
                             : element_at(tile, {contiguous::outer, place.offset}, corner, first_depth + i % run));
    }
    local<fragment> f{};
    LEAGUE_UNROLL
    for (int e = 0; e < held * run; ++e) {
      const int i = e / run;
      const T straight = lines.v[i].v[e % run];
      const T turned = lines.v[i / run * run + e % run].v[i % run];
      f.v[i][e % run] = select(by_depth, straight, turned);
    }
    return f;
  }

  // Part by part: a choice between two structs is a choice between two addresses.
  static T select(bool first, T a, T b) {
    if constexpr (is_complex<T>) {
      return {first ? a.re : b.re, first ? a.im : b.im};
    } else {
      return first ? a : b;
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
