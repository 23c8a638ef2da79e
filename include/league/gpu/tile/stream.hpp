// Brings an operand from device memory into shared tiles, one step of depth after another: by cp.async on NVIDIA from
// sm_80, elsewhere through registers. Past the operand's depth a tile holds zeros. Past its outer extent it may hold
// anything, which reaches only results that do not exist.
//
// Threads sweep a tile along the operand's fastest dimension, a few lines of it at a time. They move 16-byte chunks if
// the lines are contiguous, aligned and keep their order in the tile; otherwise elements. If the lines end inside a
// chunk, the last tile moves by elements, so that nothing past the operand's last element is read.
#pragma once

#include <league/gpu/team.hpp>
#include <league/gpu/tile/shared_tile.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The part of an operand that one team multiplies.
template <class T>
struct operand_strip {
  const T* data;
  index_t outer_stride;
  index_t depth_stride;
  int outer;  // at most the tile's

  contiguous order() const {
    const bool by_depth = depth_stride == 1 || (outer_stride != 1 && depth_stride < outer_stride);
    return by_depth ? contiguous::depth : contiguous::outer;
  }
};

template <class Arch>
inline constexpr bool copies_asynchronously = Arch::instructions == isa_mma;

// What is known of a copy at compile time: nothing, or that the tile is whole, moves in chunks, and has that order.
enum class tile_form { any, by_outer, by_depth };

template <class Team, class Tile, int Threads>
class tile_stream {
  using T = typename Tile::element;
  using arch = typename Team::arch;
  static constexpr bool asynchronous = copies_asynchronously<arch>;
  static constexpr int size = bytes_of<T>;
  static constexpr int width = per_chunk<T>;
  static constexpr int elements = Tile::outer * Tile::depth / Threads;  // of each thread
  static constexpr int chunks = elements / width;
  static_assert(chunks >= 1 && Threads >= Tile::outer, "league: each thread copies whole chunks, and keeps its column");

  // cp.async moves at least 4 bytes, and so many halves would not fit in registers: they are copied in a loop.
  static constexpr bool narrow = sizeof(T) < 4;

  // The tile has one order, so an operand in the other is turned on its way in.
  static constexpr bool turns = Tile::order_for(contiguous::depth) != contiguous::depth;

 public:
  tile_stream(Team t, operand_strip<T> strip) : source_(strip.order()), outer_(strip.outer) {
    const index_t along = by_depth() ? strip.depth_stride : strip.outer_stride;
    const index_t across = by_depth() ? strip.outer_stride : strip.depth_stride;
    in_chunks_ = order() == source_ && along == 1 && rows_aligned(strip.data, across, chunk_bytes) &&
                 (by_depth() || across >= outer_ || outer_ % width == 0);
    from_ = reinterpret_cast<const char*>(t.global(strip.data));
    tile_stride_ = Tile::depth * size * strip.depth_stride;
    aim(t, across * size, along * size);
    is_inside_ = outer_ == Tile::outer;
    count_sweeps(t, Tile::depth);
  }

  // Call before the last tile, of which `depth` is inside the operand.
  void clip(Team t, int depth) {
    if (in_chunks_ && (by_depth() ? depth : outer_) % width != 0) {
      const index_t across = arch::pinned(sweep_stride_) >> sweep_bits();
      const place mine = first_place(t);
      from_ -= mine.line * across + mine.along * size;
      in_chunks_ = false;
      aim(t, across, size);
    }
    is_inside_ = is_inside_ && depth == Tile::depth;
    count_sweeps(t, depth);
  }

  // Whether all of the tile is inside the operand and moves in chunks, until the next clip.
  bool is_whole() const { return in_chunks_ && is_inside_; }

  // Starts on the next tile. With asynchronous copies, no thread may still be reading `to`.
  template <tile_form Form>
  void request(Tile& to) {
    if constexpr (Form != tile_form::any) {
      fetch<true, true>(to, Form == tile_form::by_depth);
    } else if (in_chunks_) {
      fetch_in_order<true, false>(to);
    } else if constexpr (narrow) {
      if constexpr (asynchronous) copy_narrow(to);
    } else if constexpr (!turns || !asynchronous) {
      fetch_in_order<false, false>(to);
    } else if (is_inside_) {
      fetch_in_order<false, true>(to);
    } else {
      copy_edge(to);
    }
    if constexpr (asynchronous) from_ += tile_stride_;
  }

  // Waits for the loads into registers. Without one place where that is certain, LLVM waits before each new load too.
  void settle() {
    LEAGUE_UNROLL
    for (int i = 0; i < 4 * chunks; ++i) held_[i] = arch::pinned(held_[i]);
  }

  // Without asynchronous copies, finishes what was requested. No thread may still be reading `to`.
  template <tile_form Form>
  void deliver(Tile& to) {
    if constexpr (Form != tile_form::any) {
      unload<true>(to, Form == tile_form::by_depth);
    } else if (in_chunks_) {
      unload<true>(to, by_depth());
    } else if constexpr (!narrow) {
      unload<false>(to, by_depth());
    } else {
      copy_narrow(to);
    }
    from_ += tile_stride_;
  }

 private:
  struct place {
    int line;
    int along;
  };

  contiguous order() const { return Tile::order_for(source_); }
  bool by_depth() const { return source_ == contiguous::depth; }
  int line_bits() const { return by_depth() ? log2_of<Tile::depth> : log2_of<Tile::outer>; }
  int piece_bits() const { return in_chunks_ ? log2_of<width> : 0; }
  int sweep_bits() const { return log2_of<Threads> + piece_bits() - line_bits(); }  // the lines of one sweep

  place first_place(Team t) const {
    const int first = arch::pinned(t.thread()) << piece_bits();
    return {first >> line_bits(), first & ((1 << line_bits()) - 1)};
  }

  // Moves from_ from the tile's corner to this thread's first piece.
  void aim(Team t, index_t across, index_t along) {
    const place mine = first_place(t);
    from_ += mine.line * across + mine.along * along;
    sweep_stride_ = across << sweep_bits();
    offset_ = Tile::offset(order(), by_depth() ? mine.line : mine.along, by_depth() ? mine.along : mine.line);
  }

  void count_sweeps(Team t, int depth) {
    const place mine = first_place(t);
    const int lines = (by_depth() ? outer_ : depth) - mine.line;
    const bool inside = lines > 0 && mine.along < (by_depth() ? depth : outer_);
    sweeps_inside_ = inside ? ((lines - 1) >> sweep_bits()) + 1 : 0;
  }

  template <int Piece>
  static T* target(Tile& to, bool is_by_depth, int offset, int sweep) {
    const int passed = sweep * Threads * Piece;
    return to.at(offset, is_by_depth ? Tile::offset(Tile::order_for(contiguous::depth), passed / Tile::depth, 0)
                                     : Tile::offset(contiguous::outer, 0, passed / Tile::outer));
  }

  // What one instruction moves. A lone complex number is aligned only as its parts are.
  template <bool Chunks>
  static constexpr int length = (Chunks ? chunk_bytes : static_cast<int>(alignof(T))) / 4;
  template <bool Chunks>
  using word = vec<std::uint32_t, length<Chunks>>;

  // Calls move(number of the word, its place in the tile, its place in the operand, whether that exists).
  template <bool Chunks, class Move>
  void sweep_words(Tile& to, bool is_by_depth, Move&& move) {
    constexpr int piece = Chunks ? width : 1;
    constexpr int parts = piece * sizeof(T) / sizeof(word<Chunks>);
    const int offset = arch::pinned(offset_);
    const index_t stride = arch::pinned(sweep_stride_);
    const int inside = arch::pinned(sweeps_inside_);
    const char* from = from_;
    LEAGUE_UNROLL
    for (int sweep = 0; sweep < elements / piece; ++sweep, from += stride) {
      LEAGUE_UNROLL
      for (int part = 0; part < parts; ++part) {
        move(sweep * parts + part,
             reinterpret_cast<std::uint32_t*>(target<piece>(to, is_by_depth && !(Chunks && turns), offset, sweep)) +
                 part * length<Chunks>,
             reinterpret_cast<const std::uint32_t*>(from) + part * length<Chunks>, sweep < inside);
      }
    }
  }

  template <bool Chunks, bool IsWhole>
  void fetch(Tile& tile, bool is_by_depth) {
    sweep_words<Chunks>(
        tile, is_by_depth,
        [&]([[maybe_unused]] int i, [[maybe_unused]] std::uint32_t* to, const std::uint32_t* from, bool inside) {
          if constexpr (asynchronous) {
            arch::template copy_async<4 * length<Chunks>>(to, from, IsWhole || inside);
          } else {
            local<word<Chunks>> loaded{};
            if (IsWhole || inside) loaded = load<length<Chunks>>(arch::global(from));
            LEAGUE_UNROLL
            for (int w = 0; w < length<Chunks>; ++w) held_[i * length<Chunks> + w] = loaded.v[w];
          }
        });
  }

  // A path for each order, on which the places in the tile are constants.
  template <bool Chunks, bool IsWhole>
  void fetch_in_order(Tile& tile) {
    if constexpr (asynchronous && !(Chunks && turns)) {
      if (by_depth()) return fetch<Chunks, IsWhole>(tile, true);
    }
    fetch<Chunks, IsWhole>(tile, false);
  }

  template <bool Chunks>
  void unload(Tile& tile, bool is_by_depth) {
    sweep_words<Chunks>(tile, is_by_depth,
                        [&](int i, std::uint32_t* to, const std::uint32_t* /*from*/, bool /*inside*/) {
                          local<word<Chunks>> kept{};
                          LEAGUE_UNROLL
                          for (int w = 0; w < length<Chunks>; ++w) kept.v[w] = held_[i * length<Chunks> + w];
                          store(to, kept);
                        });
  }

  // By elements, into a padded tile. Unrolled, its conditions would be kept through the main loop.
  void copy_edge(Tile& tile) const {
    auto* to = reinterpret_cast<char*>(target<1>(tile, true, arch::pinned(offset_), 0));
    const auto step = static_cast<int>(target<1>(tile, by_depth(), 0, 1) - target<1>(tile, true, 0, 0)) * size;
    const char* from = from_;
    LEAGUE_NO_UNROLL
    for (int sweep = 0; sweep < elements; ++sweep, to += step, from += sweep_stride_) {
      LEAGUE_UNROLL
      for (int part = 0; part < size; part += 4 * length<false>)
        arch::template copy_async<4 * length<false>>(to + part, from + part, sweep < sweeps_inside_);
    }
  }

  // Several sweeps at a time, so that their loads overlap. Past the edge a thread reads its last element again: with a
  // branch for each load, AMD's compiler stops inlining the OpenMP runtime.
  void copy_narrow(Tile& to) const {
    constexpr int together = 8;
    const int offset = arch::pinned(offset_);
    const index_t stride = arch::pinned(sweep_stride_);
    const char* from = from_;
    LEAGUE_NO_UNROLL
    for (int first = 0; first < elements; first += together) {
      local<vec<T, together>> values{};
      if (first < sweeps_inside_) {
        LEAGUE_UNROLL
        for (int i = 0; i < together; ++i) {
          values.v[i] = *arch::global(reinterpret_cast<const T*>(from));
          from += first + i + 1 < sweeps_inside_ ? stride : 0;
        }
      }
      LEAGUE_UNROLL
      for (int i = 0; i < together; ++i) {
        using narrow_word = std::conditional_t<size == 1, std::uint8_t, std::uint16_t>;
        const auto bits = bit_cast<narrow_word>(values.v[i]);
        *target<1>(to, by_depth(), offset, first + i) = bit_cast<T>(first + i < sweeps_inside_ ? bits : narrow_word{0});
      }
    }
  }

  contiguous source_;
  int outer_;
  bool in_chunks_ = false;
  bool is_inside_ = false;      // every element of the tile exists
  const char* from_ = nullptr;  // this thread's first piece of the next tile
  index_t sweep_stride_ = 0;    // in bytes, as the next is
  index_t tile_stride_ = 0;
  int offset_ = 0;  // where that piece goes
  int sweeps_inside_ = 0;
  std::uint32_t held_[asynchronous ? 1 : 4 * chunks] = {};
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
