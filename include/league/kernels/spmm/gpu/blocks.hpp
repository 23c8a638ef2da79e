// 16-bit blocks times several vectors on matrix instructions, after SMaT (Okanovic and others, SC24). A warp takes a
// piece and 64 vectors. It spreads two blocks at a time into a dense tile, gathers their rows of x into another, and
// multiplies those. Each block reads 16 rows of x, however many entries it has.
#pragma once

#include <league/gpu/groups.hpp>
#include <league/gpu/launch.hpp>
#include <league/gpu/tile/mfma_engine.hpp>
#include <league/gpu/tile/mma_engine.hpp>
#include <league/kernels/spmv/blocks.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The rows of x start on 16 bytes, and can be read to the end of their last 16.
template <isa Isa, class Matrix, class Out>
struct block_spmm {
  using T = typename Matrix::value;
  using layout = block_layout<T>;
  using engine = std::conditional_t<Isa == isa_mma, ldmatrix_mma_engine<T>, mfma_engine<T, 1>>;
  using a_reader = typename engine::a_reader;
  using b_reader = typename engine::b_reader;
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = 128;
  static constexpr int strip = 64;
  static constexpr int together = 2;
  static constexpr int depth = together * block_side;
  static constexpr int lanes = engine::lanes;
  using a_tile = shared_tile<T, block_side, depth, a_reader>;
  using b_tile = shared_tile<T, strip, depth, b_reader>;
  using sums = vec<typename engine::sums, strip / b_reader::outer>;

  struct warp_space {
    a_tile a;
    b_tile b;
  };

  struct shared {
    warp_space of[threads / lanes];
  };

  packed_product<sparse_product<Matrix, T, Out>> p;
  unsigned strips;

  struct block {
    layout shape;
    const unsigned char* bytes;
  };

  // Teams that run together share their pieces in L2.
  void operator()(team t, shared& s) const {
    const unsigned group = static_cast<unsigned>(t.index()) / strips;
    const index_t number = index_t{group} * (threads / lanes) + t.warp();
    if (number >= p.blocks.count) return;
    const index_t left = (t.index() - index_t{group} * strips) * strip;
    local<block_piece> piece = block_piece(t.global(p.blocks.pieces)[number]);
    warp_space& mine = s.of[t.warp()];
    local<sums> total{};
    LEAGUE_NO_UNROLL
    for (unsigned first = 0; first < piece.blocks; first += together) {
      stage(t.afresh(), piece, first, left, mine);
      t.sync_warp();
      total = multiply(t, mine, total);
      t.sync_warp();
    }
    finish(t.afresh(), piece, number, left, mine, total);
  }

  template <class Team>
  block block_at(Team t, const block_piece& piece, unsigned b) const {
    const block_header* const headers = t.global(p.blocks.headers) + piece.first_block;
    const index_t start = piece.start + (b > 0 ? headers[b - 1].end : 0);
    return {{headers[b], piece.is_gathered != 0}, t.global(p.blocks.bytes) + start * layout::unit};
  }

  template <class Team>
  void stage(Team t, const block_piece& piece, unsigned first, index_t left, warp_space& mine) const {
    constexpr int chunk = per_chunk<T>;
    constexpr int row_chunks = strip / chunk;
    constexpr int sweeps = block_side * row_chunks / lanes;
    const int vector = t.lane() % row_chunks * chunk;
    local<vec<vec<T, chunk>, together * sweeps>> held{};
    LEAGUE_UNROLL
    for (int i = t.lane() * chunk; i < block_side * depth; i += lanes * chunk)
      store(mine.a.at(0, 0) + i, vec<T, chunk>{});
    t.sync_warp();
    LEAGUE_UNROLL
    for (int b = 0; b < together; ++b) {
      if (first + b >= piece.blocks) continue;
      local<block> one = block_at(t, piece, first + b);
      LEAGUE_UNROLL
      for (int i = 0; i < sweeps; ++i) {
        const int c = (t.lane() + i * lanes) / row_chunks;
        if (c >= one.shape.header.width() || left + vector >= p.product.width) continue;
        held.v[b * sweeps + i] =
            load<chunk>(t.global(p.product.x) + one.shape.column(one.bytes, c) * p.product.x_stride + left + vector);
      }
      spread(t, one, b * block_side, mine.a);
    }
    LEAGUE_UNROLL
    for (int i = 0; i < together * sweeps; ++i) {
      store(mine.b.at(b_tile::offset(contiguous::outer, vector, (t.lane() + i * lanes) / row_chunks), 0), held.v[i]);
    }
  }

  template <class Team>
  static void spread(Team t, const block& one, int left, a_tile& to) {
    const bool is_dense = one.shape.is_dense();
    const int count = is_dense ? block_area : one.shape.header.entries();
    const unsigned char* const places = one.bytes + (is_dense ? 0 : one.shape.places());
    LEAGUE_NO_UNROLL
    for (int first = t.lane(); first < count; first += in_flight * lanes) {
      local<vec<T, in_flight>> values{};
      local<vec<int, in_flight>> listed{};
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        values.v[i] = reinterpret_cast<const T*>(one.bytes)[min(first + i * lanes, count - 1)];
        listed.v[i] = places[min(first + i * lanes, count - 1)];
      }
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const int e = first + i * lanes;
        const int row = is_dense ? e % block_side : listed.v[i] / block_side;
        const int c = is_dense ? e / block_side : listed.v[i] % block_side;
        if (e < count) *to.at(a_tile::offset(contiguous::depth, row, left + c), 0) = values.v[i];
      }
    }
  }

  static constexpr int in_flight = 4;

  template <class Team>
  static sums multiply(Team t, const warp_space& mine, const sums& before) {
    const read_place a_place = a_reader::template locate<a_tile>(contiguous::depth, t.lane(), 0);
    const read_place b_place = b_reader::template locate<b_tile>(contiguous::outer, t.lane(), 0);
    local<sums> total = sums(before);
    LEAGUE_UNROLL
    for (int top = 0; top < depth; top += a_reader::depth) {
      local<typename a_reader::fragment> a = a_reader::read(t, mine.a, a_place, 0, top);
      LEAGUE_UNROLL
      for (int j = 0; j < strip / b_reader::outer; ++j) {
        local<typename b_reader::fragment> b = b_reader::read(t, mine.b, b_place, j * b_reader::outer, top);
        engine::multiply(t, a, b, total.v[j]);
      }
    }
    return total;
  }

  // Through shared memory, so that the stores are coalesced and what finishes a sum is compiled once.
  template <class Team>
  void finish(Team t, const block_piece& piece, index_t number, index_t left, warp_space& mine,
              const sums& total) const {
    using part = typename engine::sums;
    constexpr int pitch = strip + 8;
    static_assert(block_side * pitch * sizeof(float) <= sizeof(warp_space));
    auto* const staged = reinterpret_cast<float*>(&mine);
    LEAGUE_UNROLL
    for (int i = 0; i < strip / b_reader::outer * part::rows * part::cols; ++i) {
      const int j = i / (part::rows * part::cols);
      const int r = i / part::cols % part::rows;
      const int col = j * b_reader::outer + engine::col(engine::col_lanes::of(t.lane()), i % part::cols);
      staged[engine::row(engine::row_lanes::of(t.lane()), r) * pitch + col] = total.v[j].v[r][i % part::cols];
    }
    t.sync_warp();
    LEAGUE_NO_UNROLL
    for (int i = t.lane(); i < block_side * strip; i += lanes) {
      const index_t vector = left + i % strip;
      if (vector < p.product.width)
        p.finish(t, piece, number, i / strip, vector, staged[i / strip * pitch + i % strip]);
    }
  }
};

LEAGUE_END_INLINE

template <isa Isa, class Unit, class Matrix, class T, class Out>
void spmm_by_blocks(const site<Unit>& at, const sparse_product<Matrix, T, Out>& product, const packed_blocks& blocks) {
  using kernel = block_spmm<Isa, Matrix, Out>;
  const scratch<accumulator_t<T>> partials(at, blocks.slots() * block_side * product.width);
  const packed_product<sparse_product<Matrix, T, Out>> p{product, blocks, partials.data()};
  const auto strips = ceil_div<index_t>(product.width, kernel::strip);
  const index_t teams = ceil_div<index_t>(blocks.count, kernel::threads / kernel::lanes) * strips;
  gpu::launch_phases(at, phase{teams, kernel{p, static_cast<unsigned>(strips)}},
                     gpu::each_row<kernel::threads>(at, detail::joining_pieces(p)));
}

}  // namespace league::detail::gpu
