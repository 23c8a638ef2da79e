// The blocked format times a vector on a GPU. A warp takes a piece. It copies as many blocks as fit to shared memory,
// coalesced, and then their elements of x. Sixteen lanes multiply a block, a row each, so no sum is atomic.
#pragma once

#include <league/gpu/groups.hpp>
#include <league/kernels/spmv/blocks.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, class Matrix>
struct blocked_spmv {
  using value = typename Matrix::value;
  using layout = block_layout<value>;
  using chunk = vec<std::uint32_t, 4>;
  static constexpr int threads = 64;
  static constexpr int most_blocks = 16;
  static constexpr int capacity = 4096 + 128;  // the largest block, from the start of its sector
  static_assert(block_area * bytes_of<value> + 4 * block_side + layout::piece_alignment <= capacity);

  struct warp_space {
    alignas(chunk_bytes) unsigned char bytes[capacity];
    T x[most_blocks][block_side];
    block_header headers[most_blocks];  // `end` holds the block's start in `bytes`
  };

  struct shared {
    warp_space of[threads / fewest_lanes];
  };

  packed_product<sparse_product<Matrix, T>> p;

  void operator()(team t, shared& s) const {
    const index_t number = t.index() * (threads / t.lanes) + t.warp();
    if (number >= p.blocks.count) return;
    local<block_piece> piece = block_piece(t.global(p.blocks.pieces)[number]);
    const bool is_gathered = piece.is_gathered != 0;
    warp_space& mine = s.of[t.warp()];
    T sum{};
    int start = 0;  // in bytes
    LEAGUE_NO_UNROLL
    for (int done = 0; done < static_cast<int>(piece.blocks);) {
      const int count = stage(t, piece, done, start, mine);
      t.sync_warp();
      gather_x(t, is_gathered, count, mine);
      t.sync_warp();
      LEAGUE_NO_UNROLL
      for (int b = t.lane() / block_side; b < count; b += t.lanes / block_side) {
        sum = add_row({mine.headers[b], is_gathered}, mine.bytes + mine.headers[b].end, mine.x[b],
                      t.lane() % block_side, sum);
      }
      t.sync_warp();
      done += count;
    }
    LEAGUE_UNROLL
    for (int step = block_side; step < t.lanes; step *= 2) sum = sum + t.shuffle(sum, t.lane() ^ step);
    if (t.lane() < block_side) p.finish(t, piece, number, t.lane(), 0, sum);
  }

  // Returns how many blocks it took, and moves `start` past them.
  int stage(team t, const block_piece& piece, int done, int& start, warp_space& mine) const {
    const bool exists = t.lane() < min(static_cast<int>(piece.blocks) - done, most_blocks);
    local<block_header> header{};
    if (exists) header = t.global(p.blocks.headers)[index_t{piece.first_block} + done + t.lane()];
    const int origin = start / layout::piece_alignment * layout::piece_alignment;
    const int end = header.end * layout::unit;
    const int count = t.count(t.ballot(exists && end - origin <= capacity));
    const int end_before = t.shuffle(end, t.lane() - 1);
    header.end = static_cast<std::uint16_t>((t.lane() == 0 ? start : end_before) - origin);
    if (t.lane() < count) mine.headers[t.lane()] = header;
    start = t.shuffle(end, count - 1);

    constexpr int sweeps = ceil_div(capacity, chunk_bytes * team::lanes);
    const auto* const from =
        reinterpret_cast<const std::uint32_t*>(t.global(p.blocks.bytes) + piece.start * layout::unit + origin);
    local<vec<chunk, sweeps>> held{};
    LEAGUE_UNROLL
    for (int i = 0; i < sweeps; ++i) {
      const int place = t.lane() + i * t.lanes;
      if (place * chunk_bytes < start - origin) held.v[i] = load<4>(from + 4 * place);
    }
    LEAGUE_UNROLL
    for (int i = 0; i < sweeps; ++i) {
      const int place = t.lane() + i * t.lanes;
      if (place * chunk_bytes < start - origin)
        store(reinterpret_cast<std::uint32_t*>(mine.bytes) + 4 * place, held.v[i]);
    }
    return count;
  }

  void gather_x(team t, bool is_gathered, int count, warp_space& mine) const {
    constexpr int sweeps = most_blocks * block_side / team::lanes;
    const int c = t.lane() % block_side;
    local<vec<T, sweeps>> held{};
    LEAGUE_UNROLL
    for (int i = 0; i < sweeps; ++i) {
      const int b = (t.lane() + i * t.lanes) / block_side;
      if (b >= count) continue;
      const layout block{mine.headers[b], is_gathered};
      if (c >= block.header.width()) continue;
      held.v[i] = by_parts(t.global(p.product.x)[block.column(mine.bytes + block.header.end, c) * p.product.x_stride]);
    }
    LEAGUE_UNROLL
    for (int i = 0; i < sweeps; ++i) mine.x[(t.lane() + i * t.lanes) / block_side][c] = by_parts(held.v[i]);
  }

  static T add_row(layout block, const unsigned char* bytes, const T* x, int row, T sum) {
    const auto* const values = reinterpret_cast<const value*>(bytes);
    if (block.is_dense()) {
      LEAGUE_UNROLL_BY(8)
      for (int c = 0; c < block_side; ++c) sum = multiply_add(convert<T>(values[c * block_side + row]), x[c], sum);
      return sum;
    }
    const unsigned char* const places = bytes + block.places();
    const unsigned char* const ends = bytes + block.row_ends();
    const int end = block.has_rows() ? ends[row] : block.header.entries();
    LEAGUE_NO_UNROLL
    for (int i = block.has_rows() && row > 0 ? ends[row - 1] : 0; i < end; ++i) {
      if (places[i] / block_side == row) sum = multiply_add(convert<T>(values[i]), x[places[i] % block_side], sum);
    }
    return sum;
  }
};

LEAGUE_END_INLINE

template <class Unit, class T, class Matrix>
void spmv_by_blocks(const site<Unit>& at, const packed_product<sparse_product<Matrix, T>>& p) {
  using kernel = blocked_spmv<T, Matrix>;
  const int warps = kernel::threads / at.facts.lanes;
  gpu::launch_phases(
      at, phase{ceil_div<index_t>(p.blocks.count, warps), kernel{p}, warps * bytes_of<typename kernel::warp_space>},
      gpu::each_row<kernel::threads>(at, detail::joining_pieces(p)));
}

}  // namespace league::detail::gpu
