// Streams the rows of two matrices through shared memory, a pair of tiles at a time, while the pair before is in use.
#pragma once

#include <league/gpu/tile/non_finite.hpp>
#include <league/gpu/tile/stream.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Row-major, and padded where a shared_tile is swizzled: it is read both along and across its rows, and every address
// is a lane's own plus a constant. With the depth order its outer index is the row, and with the other the column.
template <class T, int Rows, int Cols>
class row_tile {
 public:
  using element = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;

  static constexpr int offset(contiguous order, int outer, int depth) {
    return order == contiguous::depth ? outer * pitch + depth * bytes_of<T> : depth * pitch + outer * bytes_of<T>;
  }

  const T* at(int mine, int fixed) const { return reinterpret_cast<const T*>(bytes_ + mine + fixed); }
  T* at(int mine, int fixed) { return reinterpret_cast<T*>(bytes_ + mine + fixed); }

  const T* row(int number) const { return at(offset(contiguous::depth, number, 0), 0); }

  // The same tile from a later row or column.
  const row_tile& from(int row, int col) const {
    return *reinterpret_cast<const row_tile*>(at(0, offset(contiguous::depth, row, col)));
  }

 private:
  static constexpr int pitch = Cols * bytes_of<T> + chunk_bytes;

  alignas(chunk_bytes) unsigned char bytes_[Rows * pitch];
};

// Rows that are whole aligned chunks.
template <class T>
struct row_source {
  const T* first;
  index_t stride;
  int cols;

  template <class Team>
  const T* row(Team t, int number) const {
    return t.global(first) + number * stride;
  }
};

// With asynchronous copies there are two stages. Otherwise there is one, and the next pair waits in registers.
template <class Tile>
struct row_stages {
  Tile tiles[2][2];

  static int bytes_on(isa instructions) { return bytes_of<row_stages> / (instructions == isa_mma ? 1 : 2); }
};

template <class Team, class Tile, int Threads>
class row_ring {
  using T = typename Tile::element;
  using arch = typename Team::arch;
  using chunk = vec<std::uint32_t, 4>;
  static constexpr int row_chunks = Tile::cols / per_chunk<T>;
  static constexpr int sweep_rows = Threads / row_chunks;
  static constexpr int sweeps = Tile::rows / sweep_rows;
  static constexpr int warp_rows = max(1, Team::lanes / row_chunks);  // of one sweep
  static_assert(sweep_rows >= 1 && sweeps >= 1, "league: each thread copies whole chunks, and keeps its column");

 public:
  explicit row_ring(row_stages<Tile>& stages) : stages_(&stages) {}

  // Starts on a pair, of which `rows` rows exist. What does not exist becomes zeros, and is not read.
  void request(Team t, const row_source<T>& a, const row_source<T>& b, int rows) {
    fetch(t, 0, a, rows);
    fetch(t, 1, b, rows);
    if constexpr (copies_asynchronously<arch>) arch::commit_copies();
  }

  // For rows that lie anywhere. A warp copies so many rows of the pair, and each of its first lanes brings the address
  // of one: of this row, of the pair's first or second tile.
  static constexpr int gathered_rows = 2 * sweeps * warp_rows;
  static int gathered_tile(Team t) { return t.lane() / (sweeps * warp_rows) % 2; }
  static int gathered_row(Team t) {
    return t.lane() / warp_rows % sweeps * sweep_rows + t.warp() * Team::lanes / row_chunks + t.lane() % warp_rows;
  }

  void gather(Team t, const T* mine, int a_cols, int b_cols, int rows) {
    static_assert(gathered_rows <= Team::lanes, "league: a lane brings one row's address");
    const int col = t.thread() % row_chunks * per_chunk<T>;
    const int left = rows - t.thread() / row_chunks;
    LEAGUE_UNROLL
    for (int i = 0; i < 2 * sweeps; ++i) {
      const auto address = t.shuffle(reinterpret_cast<std::uintptr_t>(mine), i * warp_rows + t.lane() / row_chunks);
      copy(t, i / sweeps, i % sweeps, t.global(reinterpret_cast<const T*>(address)) + col,
           col < (i < sweeps ? a_cols : b_cols) && i % sweeps * sweep_rows < left);
    }
    if constexpr (copies_asynchronously<arch>) arch::commit_copies();
  }

  struct arrival {
    Tile* pair;
    bool has_non_finite;  // the same in every thread
  };

  // The pair that was requested last. Call it once for each request, before the next. If the team `inspects`, it looks
  // for NaNs and infinities in the pair's tiles from First to Last.
  template <int First, int Last>
  arrival arrive(Team t, bool inspects) {
    Tile* const pair = stages_->tiles[side_];
    if constexpr (copies_asynchronously<arch>) {
      arch::template wait_for_copies<0>();
      side_ ^= 1;
    } else {
      t.barrier();
      LEAGUE_UNROLL
      for (int i = 0; i < 2 * sweeps; ++i)
        store(reinterpret_cast<std::uint32_t*>(target(t, pair[i / sweeps], i % sweeps)), held_[i]);
    }
    // Each warp looks at what it copied, and leaves a byte in the padding of the first row.
    constexpr int warps = Threads / Team::lanes;
    auto* const findings = reinterpret_cast<std::uint8_t*>(pair->at(0, Tile::offset(contiguous::depth, 0, Tile::cols)));
    if (inspects) {
      typename non_finite<T>::word marks = 0;
      LEAGUE_UNROLL
      for (int i = First * sweeps; i < (Last + 1) * sweeps; ++i)
        marks |= non_finite<T>::marks(non_finite<T>::read(target(t, pair[i / sweeps], i % sweeps)));
      const bool has_any = t.ballot(marks != 0) != 0;
      if (t.lane() == 0) findings[t.warp()] = has_any ? 1 : 0;
    }
    t.barrier();
    return {pair, inspects && t.ballot(findings[t.lane() % warps] != 0) != 0};
  }

 private:
  static T* target(Team t, Tile& tile, int sweep) {
    return tile.at(Tile::offset(contiguous::depth, t.thread() / row_chunks, t.thread() % row_chunks * per_chunk<T>),
                   Tile::offset(contiguous::depth, sweep * sweep_rows, 0));
  }

  void fetch(Team t, int which, const row_source<T>& source, int rows) {
    const int row = t.thread() / row_chunks;
    const int col = t.thread() % row_chunks * per_chunk<T>;
    const int left = col < source.cols ? rows - row : 0;
    const T* from = t.global(source.first) + row * source.stride + col;
    LEAGUE_UNROLL
    for (int sweep = 0; sweep < sweeps; ++sweep, from += sweep_rows * source.stride)
      copy(t, which, sweep, from, sweep * sweep_rows < left);
  }

  void copy([[maybe_unused]] Team t, int which, int sweep, const T* from, bool exists) {
    if constexpr (copies_asynchronously<arch>) {
      arch::template copy_async<chunk_bytes>(target(t, stages_->tiles[side_][which], sweep), from, exists);
    } else {
      held_[which * sweeps + sweep] = {};
      if (exists) held_[which * sweeps + sweep] = load<4>(reinterpret_cast<const std::uint32_t*>(from));
    }
  }

  row_stages<Tile>* stages_;
  int side_ = 0;
  chunk held_[copies_asynchronously<arch> ? 1 : 2 * sweeps] = {};
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
