// What attention's GPU kernels share: the rows that a lane holds, and their way to and from device memory.
#pragma once

#include <league/gpu/access.hpp>
#include <league/kernels/attention/gpu/tuning.hpp>
#include <league/kernels/attention/layout.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Of a score that is so far above its query's log-sum-exp. No weight is above 1, whatever the rounding of a very large
// log-sum-exp.
template <class Team, class Sum>
Sum weight_of(Team t, Sum excess) {
  return gpu::power_of_two(t, min(excess, Sum{0}) * static_cast<Sum>(log2_e()));
}

template <class Team, class Sum, int Rows, int Cols>
lane_sums<Sum, Rows, Cols> weight_of(Team t, const lane_sums<Sum, Rows, Cols>& excess) {
  local<lane_sums<Sum, Rows, Cols>> x{};
  LEAGUE_UNROLL
  for (int i = 0; i < Rows * Cols; ++i) x.v[i % Rows][i / Rows] = gpu::weight_of(t, +excess.v[i % Rows][i / Rows]);
  return x;
}

// Division by a number that the host knows, as a product and a shift (Granlund and Montgomery, PLDI 1994).
class divisor {
 public:
  explicit divisor(int value)
      : value_(value),
        shift_(31 + ceil_log2(value)),
        factor_(static_cast<std::uint32_t>(ceil_div(std::uint64_t{1} << shift_, static_cast<std::uint64_t>(value)))) {}

  int value() const { return value_; }

  // For n >= 0.
  int quotient(int n) const {
    return static_cast<int>(std::uint64_t{static_cast<std::uint32_t>(n)} * factor_ >> shift_);
  }
  int remainder(int n) const { return n - quotient(n) * value_; }

 private:
  int value_;
  int shift_;
  std::uint32_t factor_;
};

// The rows of one key head. If they are queries, the heads of its group take turns, so that they share the keys' tiles
// even when there is one query, and a team's rows are still close to each other in position.
struct head_place {
  int batch;
  int key_head;
  int first;  // this warp's first row
  int count;
  divisor heads;
  int held_start;  // as a batch_item's
  int streamed_start;

  bool has(int row) const { return first + row < count; }

  // Of a row of this warp's, or of the last if it is past that.
  int position(int row) const { return heads.quotient(min(first + row, count - 1)); }
  int head(int row) const { return key_head * heads.value() + heads.remainder(min(first + row, count - 1)); }

  template <class T>
  T* in(const head_rows<T>& rows, int row) const {
    return rows.at(held_start, head(row), position(row));
  }
};

// A team's number as its block of rows and its head. Blocks of one head run together, and share its tiles in L2.
struct head_blocks {
  struct found {};

  divisor blocks;
  divisor key_heads;
  divisor heads;
  int count;
  bool last_first;  // causal queries: the longest first, so that the last teams are short

  template <class Tiling, class Team>
  head_place locate(Team t, int number) const {
    const int block = last_first ? blocks.value() - 1 - blocks.remainder(number) : blocks.remainder(number);
    const int line = blocks.quotient(number);
    const int batch = key_heads.quotient(line);
    const int first = block * Tiling::rows_of(Team::lanes) + t.warp() * Tiling::engine::rows_of(Team::lanes);
    return {batch, key_heads.remainder(line), first, count, heads, batch, batch};
  }

  // Of the item's first streamed row, in a tensor map of map_rows.
  static box_place streamed_corner(const head_place& place) { return {0, 0, place.key_head, place.batch}; }
};

// Whether it is an item_team (items.hpp).
template <class Team, class = void>
inline constexpr bool knows_item = false;

template <class Team>
inline constexpr bool knows_item<Team, std::enable_if_t<Team::knows_item>> = true;

template <class Team>
int key_length(Team t, const attention_shape& shape, int batch) {
  if constexpr (knows_item<Team>) {
    return Team::arch::uniform(t.found().item.length);
  } else {
    return shape.key_lengths != nullptr ? t.global(shape.key_lengths)[batch] : shape.keys;
  }
}

// A team that has its item in shared memory reads the length again, and saves its register.
template <class Team>
int length_again([[maybe_unused]] Team t, int length) {
  if constexpr (knows_item<Team>) return Team::arch::uniform(t.found().item.length);
  return length;
}

// With the queries of this team's item.
template <class Team>
decltype(auto) item_shape([[maybe_unused]] Team t, const attention_shape& shape) {
  if constexpr (knows_item<Team>) {
    return shape.with_queries(Team::arch::uniform(t.found().item.queries));
  } else {
    return shape;
  }
}

// The columns from `first` up to `end`.
struct col_range {
  int first;
  int end;
};

// What some of a team's rows see and what all of them do, and the same of this warp's.
struct seen_cols {
  col_range by_team;
  col_range by_whole_team;
  col_range by_some;
  col_range by_all;

  template <class Tiling, class Team>
  static seen_cols of(Team t, const head_place& place, const band& visible) {
    constexpr int rows = Tiling::engine::rows_of(Team::lanes);
    const int top = place.position(0);
    const int bottom = place.position(rows - 1);
    const int team_top = place.position(-t.warp() * rows);
    const int team_bottom = place.position(Tiling::rows_of(Team::lanes) - 1 - t.warp() * rows);
    return {{visible.first(team_top), visible.end(team_bottom)},
            {visible.first(team_bottom), visible.end(team_top)},
            {visible.first(top), place.has(0) ? visible.end(bottom) : 0},
            {visible.first(bottom), visible.end(top)}};
  }

  bool skips(int col, int count) const { return col >= by_some.end || col + count <= by_some.first; }
  bool is_edge(int col, int count) const { return col < by_all.first || col + count > by_all.end; }
  bool is_team_edge(int col, int end) const { return col < by_whole_team.first || end > by_whole_team.end; }
};

// Zeros past `cols`. Rows past the last repeat it. There is no branch, so that the loads are in flight together.
template <class Engine, int Cols, class Team>
row_operand<Engine, Cols> load_rows(Team t, const head_rows<const typename Engine::element>& from,
                                    const head_place& place, int cols) {
  using operand = row_operand<Engine, Cols>;
  constexpr int words = sizeof(typename operand::piece) / 4;
  local<operand> rows{};
  LEAGUE_UNROLL
  for (int r = 0; r < Engine::rows; ++r) {
    const auto* const row = t.global(place.in(from, Engine::row(t.lane(), r)));
    LEAGUE_UNROLL
    for (int p = 0; p < operand::pieces; ++p) {
      const int col = Engine::piece_col(t.lane(), p);
      const auto& piece = load<words>(reinterpret_cast<const std::uint32_t*>(row + min(col, cols - Engine::run)));
      LEAGUE_UNROLL
      for (int w = 0; w < words; ++w) rows.v[r][p].v[w] = piece.v[w] & (col < cols ? ~0U : 0U);
    }
  }
  return rows;
}

// Run elements of row r of this lane's sums from c on, times a factor. A factor of zero gives zeros, whatever the sums
// are.
template <class To, int Run, class Team, class Sums, class Sum>
vec<std::uint32_t, Run * bytes_of<To> / 4> scaled_piece(Team /*t*/, const Sums& sums, int r, int c, Sum factor) {
  using words = vec<std::uint32_t, Run * bytes_of<To> / 4>;
  local<vec<To, Run>> piece{};
  if constexpr (is_16_bit_float<To> && Run == 2) {  // mma's lanes, whose GPUs have an instruction for this
    piece =
        bit_cast<vec<To, 2>>(Team::arch::template narrow_pair<To>(sums.v[r][c] * factor, sums.v[r][c + 1] * factor));
  } else {
    LEAGUE_UNROLL
    for (int e = 0; e < Run; ++e) piece.v[e] = convert<To>(sums.v[r][c + e] * factor);
  }
  local<words> bits = bit_cast<words>(piece);
  LEAGUE_UNROLL
  for (std::size_t w = 0; w < sizeof(words) / 4; ++w) bits.v[w] &= factor == 0 ? 0 : ~0U;
  return bits;
}

// Those pieces of row r, as far as `cols`. Every lane calls it, with no columns for a row that does not exist.
template <class Engine, class Team, class To, class Sums>
void store_row(Team t, To* to, int cols, const Sums& sums, int r, typename Engine::sum factor) {
  constexpr int run = min(Engine::run, per_chunk<To>);
  if constexpr (run * bytes_of<To> == 4) {
    // A row's four lanes would fill half a sector. So of two pieces, an even lane stores its own and its neighbour's
    // first, and an odd lane their second.
    const bool is_odd = (t.lane() & 1) != 0;
    LEAGUE_UNROLL
    for (int c = 0; c < Sums::cols; c += 2 * run) {
      const std::uint32_t first = scaled_piece<To, run>(t, sums, r, c, factor).v[0];
      const std::uint32_t second = scaled_piece<To, run>(t, sums, r, c + run, factor).v[0];
      const std::uint32_t other = t.shuffle(is_odd ? first : second, t.lane() ^ 1);
      const int col = Engine::piece_col(t.lane() & ~1, c / run) + (is_odd ? Engine::piece_col(0, 1) : 0);
      local<vec<std::uint32_t, 2>> both{{is_odd ? other : first, is_odd ? second : other}};
      if (col < cols) store(reinterpret_cast<std::uint32_t*>(t.global(to) + col), both);
    }
  } else {
    LEAGUE_UNROLL
    for (int c = 0; c < Sums::cols; c += run) {
      const auto& piece = scaled_piece<To, run>(t, sums, r, c, factor);
      const int col = Engine::piece_col(t.lane(), c / Engine::run) + c % Engine::run;
      if (col < cols) store(reinterpret_cast<std::uint32_t*>(t.global(to) + col), piece);
    }
  }
}

// Whether this lane is the first of those that have its rows.
template <class Engine, class Team>
bool leads_rows(Team t) {
  return Engine::piece_col(t.lane(), 0) == 0;
}

LEAGUE_END_INLINE

template <class Tiling, bool HoldsKeys, class Unit>
head_blocks blocks_of(const site<Unit>& at, const attention_shape& shape, padded_layout /*layout*/) {
  const int heads = HoldsKeys ? 1 : shape.group;
  const int positions = HoldsKeys ? shape.keys : shape.queries;
  return {divisor(ceil_div(heads * positions, Tiling::rows_of(at.facts.lanes))), divisor(shape.key_heads),
          divisor(heads), heads * positions, !HoldsKeys};
}

// For TMA. The extents are those of a row, a head, a batch item and the batch.
template <class Tiling, class T>
mapped_array map_rows(const head_rows<const T>& x, const std::array<index_t, 4>& extents) {
  return {x.data, extents, {x.row_stride, x.head_stride, x.batch_stride}, Tiling::step};
}

template <class Unit>
int checked_teams(const site<Unit>& at, index_t teams) {
  if (teams > std::numeric_limits<int>::max())
    fail(at.operation, ": the call needs ", teams, " teams, but the limit is 2^31; split the batch");
  return static_cast<int>(teams);
}

template <class Unit>
int count_teams(const site<Unit>& at, const attention_shape& shape, const head_blocks& blocks, int each) {
  return gpu::checked_teams(at, index_t{shape.batches} * shape.key_heads * blocks.blocks.value() * each);
}

}  // namespace league::detail::gpu
