// A team's tile of a matrix product: the pipeline from device memory, through a ring of shared tiles, into registers.
#pragma once

#include <league/gpu/tile/engine.hpp>
#include <league/gpu/tile/feed.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A tile of Rows by Cols, advancing by Depth, with its groups of lanes in a grid of GroupRows by GroupCols.
template <class Engine, int Rows, int Cols, int Depth, int GroupRows, int GroupCols, int Stages>
struct tiling {
  using engine = Engine;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr int groups = GroupRows * GroupCols;
  static constexpr int threads = groups * Engine::lanes;

  // One group's part, in elements and in the engine's blocks.
  static constexpr int group_rows = Rows / GroupRows;
  static constexpr int group_cols = Cols / GroupCols;
  static constexpr int row_blocks = group_rows / Engine::a_reader::outer;
  static constexpr int col_blocks = group_cols / Engine::b_reader::outer;
  static constexpr int steps = Depth / Engine::a_reader::depth;
  static_assert(row_blocks >= 1 && col_blocks >= 1 && steps >= 1, "league: a tiling is whole blocks of its engine");
  static_assert(Stages >= 2, "league: a tile is read while the next one arrives");

  // That a processor holds, if a thread has all the registers that it may.
  static constexpr int teams = max(1, 256 / threads);

  struct sums {
    typename Engine::sums blocks[row_blocks][col_blocks];
  };

  static constexpr int group(int thread) { return thread / Engine::lanes; }
  static constexpr int lane(int thread) { return thread % Engine::lanes; }
  static constexpr int first_row(int thread) { return group(thread) / GroupCols * group_rows; }
  static constexpr int first_col(int thread) { return group(thread) % GroupCols * group_cols; }
};

template <class Tiling>
class tile_product {
  using engine = typename Tiling::engine;
  using T = typename engine::element;
  using a_reader = typename engine::a_reader;
  using b_reader = typename engine::b_reader;
  using a_tile = shared_tile<T, Tiling::rows, Tiling::depth, a_reader>;
  using b_tile = shared_tile<T, Tiling::cols, Tiling::depth, b_reader>;

  template <class Team>
  struct reader;

 public:
  using sums = typename Tiling::sums;

  struct stage {
    a_tile a;
    b_tile b;
  };

  using operands = product_operands<T>;

  template <class Team, class More>
  using feed = tile_feed<Team, stage, Tiling::stages, Tiling::threads, More>;

  // The sums of a b, through a ring of 2 to Tiling::stages stages. Put a barrier before the ring is used again.
  template <class Team>
  static sums multiply(Team t, stage* ring, int stages, const operands& in) {
    local<series<Team, no_more>> one{t, ring, stages, in, no_more{}};
    return one.next(t);
  }

  // Products of one depth and one order of the operands. The copies run on into the next while the caller uses the
  // sums of one. After `in`, they are more.next() for as long as more.has_next().
  template <class Team, class More>
  class series {
   public:
    series(Team t, stage* ring, int stages, const operands& in, const More& more)
        : source_{t, ring, stages, in, more},
          from_{t,
                a_reader::template locate<a_tile>(a_tile::order_for(in.a.order()), Tiling::lane(t.thread()),
                                                  Tiling::first_row(t.thread())),
                b_reader::template locate<b_tile>(b_tile::order_for(in.b.order()), Tiling::lane(t.thread()),
                                                  Tiling::first_col(t.thread())),
                in.conjugate_b},
          tiles_(tiles_in<Tiling::depth>(in.depth)) {
      source_.start(t);
    }

    sums next(Team t) { return accumulate<Team, More>(t, source_, from_, tiles_); }

   private:
    feed<Team, More> source_;
    reader<Team> from_;
    int tiles_;
  };

 private:
  using running = typename running_sums_of<engine>::type;
  using a_block = typename a_reader::fragment;
  using b_blocks = vec<typename b_reader::fragment, Tiling::col_blocks>;

  // What is in registers between turns.
  struct progress {
    running blocks[Tiling::row_blocks][Tiling::col_blocks];
    a_block a;
    b_blocks b;
  };

  // Whole tiles have a loop for each pair of orders, with no branch and no choice, so that its copies are scheduled
  // among its matrix instructions. That is not worth its compilation for a small tile, nor for the short products of a
  // series.
  template <class More>
  static constexpr bool has_whole_loops = engine::has_matrix_unit && std::is_same_v<More, no_more> &&
                                          Tiling::rows * Tiling::cols * max(bytes_of<T>, 2) >= 128 * 128 * 2;

  template <class Team, class More>
  static sums accumulate(Team t, feed<Team, More>& source, const reader<Team>& from, int tiles) {
    int left = tiles;
    local<progress> now{{}, from.read_a(source.current(), 0, 0), from.read_b(source.current(), 0)};
    if constexpr (has_whole_loops<More>) {
      if (const int turns = source.whole_run(); turns > 0) {
        now = take_whole_turns(t, source, from, now, turns);
        left -= turns;
      }
    }
    LEAGUE_NO_UNROLL
    while (left > 0) {
      const int turns = source.next_run(t, left);
      now = take_turns<any_turn>(t, source, from, now, turns);
      left -= turns;
    }
    local<sums> result{};
    LEAGUE_UNROLL
    for (int i = 0; i < Tiling::row_blocks * Tiling::col_blocks; ++i) {
      const running& block = now.blocks[i / Tiling::col_blocks][i % Tiling::col_blocks];
      if constexpr (std::is_same_v<running, typename engine::sums>) {
        result.blocks[i / Tiling::col_blocks][i % Tiling::col_blocks] = block;
      } else {
        result.blocks[i / Tiling::col_blocks][i % Tiling::col_blocks] = engine::finished(block);
      }
    }
    return result;
  }

  template <class Team, class Feed>
  static progress take_whole_turns(Team t, Feed& source, const reader<Team>& from, const progress& now, int turns) {
    constexpr tile_form outer = tile_form::by_outer;
    constexpr tile_form depth = tile_form::by_depth;
    const bool b_by_depth = from.b_place.order == contiguous::depth;
    if (from.a_place.order == contiguous::depth) {
      if (b_by_depth) return take_turns<turn_form<depth, depth>>(t, source, from, now, turns);
      return take_turns<turn_form<depth, outer>>(t, source, from, now, turns);
    }
    if (b_by_depth) return take_turns<turn_form<outer, depth>>(t, source, from, now, turns);
    return take_turns<turn_form<outer, outer>>(t, source, from, now, turns);
  }

  // A tile's products are slices: one block of a by the group's blocks of b. Each slice's fragments are read during
  // the slice before. So the barrier between tiles comes before a tile's last slice, whose products then cover the
  // first reads of the next tile.
  template <class Form, class Team, class Feed>
  static progress take_turns(Team t, Feed& source, const reader<Team>& any, const progress& before, int turns) {
    constexpr int slices = Tiling::steps * Tiling::row_blocks;
    local<progress> now = progress(before);
    if constexpr (!std::is_same_v<running, typename engine::sums>) {
      LEAGUE_UNROLL
      for (int i = 0; i < Tiling::row_blocks * Tiling::col_blocks; ++i) {
        running& block = now.blocks[i / Tiling::col_blocks][i % Tiling::col_blocks];
        block = engine::resumed(t, block);
      }
    }
    local<reader<Team>> from{t, known<Form::a>(any.a_place), known<Form::b>(any.b_place), any.conjugate_b};
    LEAGUE_NO_UNROLL
    do {
      LEAGUE_UNROLL
      for (int slice = 0; slice < slices; ++slice) {
        const int next = (slice + 1) % slices;
        if (slice == 0) source.template request_a<Form>();
        if (slice == (Form::is_whole ? slices / 4 : 0)) source.template request_b<Form>();
        if (next == 0) source.template next_tile<Form>(t);
        local<a_block> next_a = from.read_a(source.current(), next % Tiling::row_blocks, next / Tiling::row_blocks);
        local<b_blocks> next_b =
            next % Tiling::row_blocks == 0 ? from.read_b(source.current(), next / Tiling::row_blocks) : now.b;
        LEAGUE_UNROLL
        for (int j = 0; j < Tiling::col_blocks; ++j) {
          engine::multiply(t, now.a, now.b.v[j], now.blocks[slice % Tiling::row_blocks][j]);
        }
        now.a = next_a;
        now.b = next_b;
      }
    } while (--turns > 0);
    return now;
  }

  template <tile_form Form>
  static read_place known(read_place place) {
    if constexpr (Form == tile_form::any) return place;
    return {Form == tile_form::by_depth ? contiguous::depth : contiguous::outer, place.offset};
  }

  template <class Team>
  struct reader {
    Team t;
    read_place a_place;
    read_place b_place;
    bool conjugate_b;

    a_block read_a(const stage& s, int block, int step) const {
      return a_reader::read(t, s.a, a_place, block * a_reader::outer, step * a_reader::depth);
    }

    b_blocks read_b(const stage& s, int step) const {
      local<b_blocks> b{};
      LEAGUE_UNROLL
      for (int j = 0; j < Tiling::col_blocks; ++j) {
        b.v[j] = b_reader::read(t, s.b, b_place, j * b_reader::outer, step * b_reader::depth);
        if constexpr (is_complex<T>) b_reader::set_signs(b.v[j], Tiling::lane(t.thread()), conjugate_b);
      }
      return b;
    }
  };
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
