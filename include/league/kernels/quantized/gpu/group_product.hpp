// A team's tile of a product with quantised weights on Hopper.
//
// As in tf32_product, wgmma makes the tile's transpose, so that the weights are the operand that it takes from
// registers. A step is a line of 128 bytes of each row of codes, which is one stage of the ring, and then the stages of
// x that it meets. A warpgroup scales the sums of each 32 or 64 depths while the other's products run.
#pragma once

#include <league/gpu/tile/tf32_product.hpp>
#include <league/kernels/quantized/gpu/decode.hpp>
#include <league/kernels/quantized/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Each warp has 16 rows of weights, and all the rows of x.
template <class Format, class T, int Stages>
struct weight_group_tiling {
  using element = T;
  static constexpr int rows = 128;
  static constexpr int cols = 128;
  static constexpr int depth = line_bytes * codes_per_byte<Format>;
  static constexpr int stages = Stages;
  static constexpr int teams = 1;
  static constexpr int threads = 2 * warpgroup_threads;
  static constexpr int warp_cols = 16;

  using sums = group_sums<rows>;
};

template <class Tiling, class Weights>
class weight_group_product {
  using T = typename Tiling::element;
  using format = typename Weights::format;
  using scale = typename Weights::scale;
  static constexpr int slices = Tiling::depth / weight_slice;
  static constexpr int held = slices / 4;  // scales of one row: the four lanes that have it share a step's

 public:
  using sums = typename Tiling::sums;
  using stage = swizzled_tile<Tiling::rows, box_cols>;
  static_assert(Tiling::rows == Tiling::cols, "league: a stage holds either operand");
  static constexpr int x_stages = Tiling::depth / box_cols;

  // Of the weights from row `top`, over `steps` from the depth `first`. There is at least one.
  template <class Team, class Pipeline>
  static sums multiply(Team t, Pipeline& ring, const Weights& w, index_t top, int first, int steps) {
    if constexpr (!std::is_same_v<format, mxfp4>) {
      if (w.block_bits > log2_of<weight_slice>) return in_spans<2>(t, ring, w, top, first, steps);
    }
    return in_spans<1>(t, ring, w, top, first, steps);
  }

 private:
  // Of the lane's two rows.
  using step_codes = vec<vec<code_words<format>, slices>, 2>;
  using step_scales = vec<vec<scale, held>, 2>;

  template <int Span>
  using fragments = vec<vec<std::uint32_t, 4>, 2 * Span>;

  // Span slices are summed before they are scaled.
  template <int Span, class Team, class Pipeline>
  static sums in_spans(Team t, Pipeline& ring, const Weights& w, index_t top, int depth, int steps) {
    using arch = typename Team::arch;
    const int row = t.warp() * Tiling::warp_cols + t.lane() / 4;
    local<step_scales> coming = fetch_scales(t, w, top + row, depth);
    const std::uint32_t zero = hidden_zero(t);
    local<sums> total{};
    local<sums> part{};
    LEAGUE_NO_UNROLL
    do {
      local<vec<float, 2 * held>> scales{};
      LEAGUE_UNROLL
      for (int i = 0; i < 2 * held; ++i) scales.v[i] = scale_value(coming.v[i / held].v[i % held]);
      depth += Tiling::depth;
      if (steps > 1) coming = fetch_scales(t.afresh(), w, top + row, depth);
      local<step_codes> codes = read_codes(t.afresh(), ring.acquire());
      t.sync_warp();
      ring.release(t);
      local<fragments<Span>> a = decoded<Span>(t, codes, 0, zero);
      const stage* x = nullptr;
      LEAGUE_UNROLL
      for (int slice = 0; slice < slices; slice += Span) {
        if (slice % 2 == 0) x = &ring.acquire();
        arch::begin_products();
        LEAGUE_UNROLL
        for (int i = 0; i < 2 * Span; ++i) {
          const std::uint64_t b = x->operand(t, contiguous::depth, 0, slice % 2 * weight_slice + i * group_block_depth);
          part = arch::template wgmma<T, false>(a.v[i], b, part, i > 0);
        }
        arch::commit_products();
        if (slice + Span < slices) a = decoded<Span>(t, codes, slice + Span, zero);
        const float upper = t.shuffle(scales.v[slice / 4], t.lane() / 4 * 4 + slice % 4);
        const float lower = t.shuffle(scales.v[held + slice / 4], t.lane() / 4 * 4 + slice % 4);
        arch::template wait_for_products<0>();
        part = arch::settled(part);
        LEAGUE_UNROLL
        for (int c = 0; c < sums::cols; ++c) {
          total.v[0][c] += part.v[0][c] * upper;
          total.v[1][c] += part.v[1][c] * lower;
        }
        total = arch::settled(total);
        if ((slice + Span) % 2 == 0) ring.release(t);
      }
    } while (--steps > 0);
    return total;
  }

  // Past an edge it takes the last scale again, which meets zeros of x, or reaches no result.
  template <class Team>
  static step_scales fetch_scales(Team t, const Weights& w, index_t row, int depth) {
    local<step_scales> scales{};
    LEAGUE_UNROLL
    for (int i = 0; i < 2 * held; ++i) {
      const int col = min(depth + (i % held * 4 + t.lane() % 4) * weight_slice, static_cast<int>(w.cols) - 1);
      scales.v[i / held].v[i % held] = *t.global(w.scale_at(min(row + i / held * 8, w.rows - 1), col));
    }
    return scales;
  }

  // x's depths are in their own order, so lane 4 g + t gathers pair t of every four pairs of codes.
  template <class Team>
  static step_codes read_codes(Team t, stage& tile) {
    using arch = typename Team::arch;
    const auto place = static_cast<std::uint32_t>(t.lane() % 4);
    local<step_codes> codes{};
    LEAGUE_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int row = t.warp() * Tiling::warp_cols + t.lane() / 4 + i / 8 * 8;
      const auto* const chunk = static_cast<const std::uint32_t*>(tile.chunk_at(row, i % 8 * 8));
      if constexpr (format::bits == 4) {
        local<vec<std::uint32_t, 4>> all = load<4>(chunk);
        const std::uint32_t selectors = 0x40U + place * 0x11U;
        codes.v[i / 8].v[i % 8].v[0] = picked_bytes<arch, 0, 1, 4, 5>(
            arch::permute_bytes(all.v[0], all.v[1], selectors), arch::permute_bytes(all.v[2], all.v[3], selectors));
      } else {
        codes.v[i / 8].v[i % 8 / 2].v[i % 2] = arch::permute_bytes(
            load<1>(chunk + place / 2).v[0], load<1>(chunk + 2 + place / 2).v[0], 0x5410U + place % 2 * 0x2222U);
      }
    }
    return codes;
  }

  template <int Span, class Team>
  static fragments<Span> decoded(Team /*t*/, const step_codes& codes, int first, std::uint32_t zero) {
    using arch = typename Team::arch;
    local<fragments<Span>> a{};
    LEAGUE_UNROLL
    for (int i = 0; i < 2 * Span; ++i) {
      local<vec<std::uint32_t, 4>> pairs = pair_decoder<arch, format, T>::of(codes.v[i % 2].v[first + i / 2], zero);
      LEAGUE_UNROLL
      for (int p = 0; p < 4; ++p) a.v[i / 2 * 2 + p / 2].v[p % 2 * 2 + i % 2] = arch::pinned(+pairs.v[p]);
    }
    return a;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
