// Keeps the NaNs and infinities of a streamed row from the held rows that do not see it. They are noted for the rows
// that do, cleared from the tile, and added at the end. The product is the usual one, so the other rows get the bits
// that they would with finite numbers there.
#pragma once

#include <league/gpu/tile/non_finite.hpp>
#include <league/kernels/attention/gpu/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Two bits for each of a thread's sums: whether it has met plus infinity, and minus infinity. A NaN counts as both.
// They are in shared memory, because the loop over the tiles has no registers to spare.
template <class Engine, class Sums, int Threads>
class non_finite_notes {
  using T = typename Engine::element;
  using sum = typename Engine::sum;
  using word = unsigned_of<sizeof(sum)>;
  static constexpr int per_word = min(16, Sums::cols);
  static constexpr int row_words = Sums::cols / per_word;
  static constexpr word sign = word{1} << (8 * sizeof(word) - 1);
  static constexpr word infinity = sign - (word{1} << fraction_bits<sum>);

 public:
  template <class Team>
  void clear(Team t) {
    LEAGUE_UNROLL
    for (int w = 0; w < Sums::rows * row_words; ++w) words_[w][t.thread()] = 0;
  }

  // What `row` holds in its first `cols` elements, for this lane's rows r that have bit r * spacing of `sees`.
  template <class Team>
  void note(Team t, const T* row, int cols, std::uint64_t sees, int spacing) {
    LEAGUE_NO_UNROLL
    for (int w = 0; w < row_words; ++w) {
      std::uint32_t found = 0;
      LEAGUE_NO_UNROLL
      for (int i = 0; i < per_word; ++i) {
        const int c = w * per_word + i;
        const int col = Engine::piece_col(t.afresh().lane(), c / Engine::run) + c % Engine::run;
        if (col < cols) found |= signs_of(convert<sum>(row[col])) << (2 * i);
      }
      LEAGUE_NO_UNROLL
      for (int r = 0; r < Sums::rows; ++r) {
        if ((sees >> (r * spacing) & 1) != 0) words_[r * row_words + w][t.afresh().thread()] |= found;
      }
    }
  }

  template <class Team>
  void add_to(Team t, Sums& sums) const {
    // Pinned, or -ffast-math could take it for zero.
    const word exponent = Team::arch::pinned(+infinity);
    LEAGUE_UNROLL
    for (int i = 0; i < Sums::rows * Sums::cols; ++i) {
      const std::uint32_t signs = words_[i / per_word][t.thread()] >> (2 * (i % per_word));
      sums.v[i / Sums::cols][i % Sums::cols] +=
          bit_cast<sum>((signs & 1) != 0 ? exponent : word{0}) - bit_cast<sum>((signs & 2) != 0 ? exponent : word{0});
    }
  }

 private:
  static std::uint32_t signs_of(sum x) {
    const auto bits = bit_cast<word>(x);
    return (bits & infinity) != infinity ? 0 : (bits == infinity ? 1 : (bits == (sign | infinity) ? 2 : 3));
  }

  std::uint32_t words_[Sums::rows * row_words][Threads];
};

// A team's memory. Without asynchronous copies the ring is shorter, so it comes last.
template <class Tiling, class Sums, class Found>
struct attention_memory : Found {
  using stages_type = row_stages<typename Tiling::tile>;

  union {
    non_finite_notes<typename Tiling::engine, Sums, Tiling::threads> notes;
    int is_last;  // for a split_node, once the notes are added
  };
  stages_type stages;

  static int bytes_on(isa instructions) {
    return bytes_of<attention_memory> - bytes_of<stages_type> + stages_type::bytes_on(instructions);
  }
};

// The whole warp calls it.
template <class Team, class T>
bool holds_non_finite(Team t, const T* row, int cols) {
  bool has_any = false;
  LEAGUE_NO_UNROLL
  for (int col = t.afresh().lane() * per_chunk<T>; col < cols; col += Team::lanes * per_chunk<T>)
    has_any |= non_finite<T>::marks(non_finite<T>::read(row + col)) != 0;
  return t.ballot(has_any) != 0;
}

// Where the band alone says who sees what, the notes wait until the loop over the tiles has ended. They are then taken
// from device memory: each row of `from` in the range `all`, which were cleared only in tiles that
// reach outside `seen_by_all`. A NaN or an infinity that a product has added already may be added again.
template <class Tiling, class Team, class Rows, class Notes>
void note_edges(Team t, const head_place& place, const band& visible, col_range all, col_range seen_by_all,
                const Rows& from, Notes& notes) {
  using engine = typename Tiling::engine;
  constexpr int margin = Tiling::tile::rows;
  LEAGUE_NO_UNROLL
  for (int number = all.first; number < all.end; ++number) {
    if (number == max(all.first, seen_by_all.first) + margin)
      number = max(number, min(all.end, seen_by_all.end) - margin);
    unsigned sees = 0;
    LEAGUE_UNROLL
    for (int r = 0; r < engine::rows; ++r) {
      const int position = place.position(engine::row(t.lane(), r));
      sees |= number >= visible.first(position) && number < visible.end(position) ? 1U << r : 0U;
    }
    const auto* const row = from.row(t, number);
    if (holds_non_finite(t, row, from.cols) && sees != 0) notes.note(t, row, from.cols, sees, 1);
  }
}

// Notes the step that starts at row `at` of the tile, for sums that start at column `part`. A pair is hidden if its
// adjusted score has the bits of `hidden`.
template <class Tiling, class Team, class Scores, class Sum, class Notes>
void note_by_scores(Team t, const Scores& scores, Sum hidden, const typename Tiling::tile& tile, int at, int part,
                    Notes& notes) {
  using engine = typename Tiling::engine;
  using T = typename engine::element;
  using word = unsigned_of<sizeof(Sum)>;
  static_assert(Scores::rows * Scores::cols <= 64, "league: a lane's scores are marked in one word");
  using pairs = std::conditional_t<(Scores::rows * Scores::cols > 32), std::uint64_t, std::uint32_t>;
  pairs seen = 0;
  LEAGUE_UNROLL
  for (int i = 0; i < Scores::rows * Scores::cols; ++i)
    seen |= bit_cast<word>(scores.v[i / Scores::cols][i % Scores::cols]) != bit_cast<word>(hidden) ? pairs{1} << i : 0;
  if (t.ballot(seen != 0) == 0) return;

  LEAGUE_NO_UNROLL
  for (int i = 0; i < Tiling::step; ++i) {
    const T* const row = tile.row(at + engine::score_col(engine::peer(0, i % 4), i / 4));
    if (!holds_non_finite(t, row, Tiling::dim)) continue;
    // Four lanes hold a row's scores, and take turns to tell the others which they see.
    const int lane = t.afresh().lane();
    const int mine = engine::score_col(lane, 0) / engine::score_col(engine::peer(0, 1), 0);
    constexpr pairs first_col = static_cast<pairs>(~pairs{0}) / ((pairs{1} << Scores::cols) - 1);
    const pairs sees = t.shuffle(seen >> (i / 4) & first_col, engine::peer(lane, mine ^ (i % 4)));
    if (sees != 0) notes.note(t, row + part, Tiling::dim, sees, Scores::cols);
  }
}

// Of that step, in the tiles from `first` to `last`. The whole team calls it, once it has read the step's rows for
// everything but their weighted sum.
template <class Tiling, class Team, class Tile>
void clear_non_finite(Team t, Tile* first, Tile* last, int at) {
  using T = typename Tile::element;
  constexpr int row_chunks = Tiling::dim / per_chunk<T>;
  t.barrier();
  LEAGUE_NO_UNROLL
  for (int i = t.thread(); i < Tiling::step * row_chunks; i += Tiling::threads) {
    const int offset = Tile::offset(contiguous::depth, at + i / row_chunks, i % row_chunks * per_chunk<T>);
    non_finite<T>::clear(first->at(offset, 0));
    if (last != first) non_finite<T>::clear(last->at(offset, 0));
  }
  t.barrier();
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
