// The ways to multiply a slice of 32 depths: of a group's 32 rows of weights, and some rows of x.
//
// The weights are the left operand of a matrix instruction, so that few rows of x waste little of it. A product does
// not care which depth meets which, so a lane takes eight adjacent depths of both operands. A slice lies within one
// block, and its sum is scaled in float.
//
// A lane's sums are `runs` of four adjacent columns of y. An engine has:
//   lanes, runs                       of a group, and of a lane in each 16 rows of y
//   x_banks, code_banks               the bank_pattern of its reads
//   row(lane, run), col(lane, run)    where a run is among those rows and the group's columns
//   least_rows                        multiply<Rows> takes a multiple of it
//   multiply<Rows>(team, slice, sums), finished(team, sums)
#pragma once

#include <league/gpu/tile/mfma_subnormal.hpp>
#include <league/gpu/tile/shared_tile.hpp>
#include <league/kernels/quantized/gpu/decode.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

inline constexpr int group_weight_rows = 32;

template <int Rows, int Step>
struct read_banks {
  static constexpr bool either_order = true;
  static constexpr bank_pattern pattern(contiguous /*order*/) { return {Rows, Step}; }
};

// A shared_tile that lies along its depth, whatever its operand does.
template <class T, int Outer, int Depth, class Banks>
struct depth_tile : shared_tile<T, Outer, Depth, Banks> {
  static constexpr contiguous order_for(contiguous /*source*/) { return contiguous::depth; }

  static constexpr int offset(contiguous /*order*/, int outer, int depth) {
    return shared_tile<T, Outer, Depth, Banks>::offset(contiguous::depth, outer, depth);
  }

  // Of a lane's own row and depth, plus a row and a depth that have no bit in common with those.
  const T* find(int own_row, int own_depth, int row, int depth) const {
    return this->at(offset(contiguous::depth, own_row, own_depth), offset(contiguous::depth, row, depth));
  }
};

template <class Stage>
struct weight_slice_place {
  const Stage* stage;   // with x as `a` and the codes as `b`
  int depth;            // in the stage
  int end;              // of the stage's depths that exist
  int first;            // the group's first row of weights
  const float* scales;  // of the tile's rows of weights
  const float* values;  // of the 4-bit codes, for the engine that asks for them
  std::uint32_t zero;   // a hidden_zero

  template <class Format>
  code_words<Format> codes(int own_row, int place, int row) const {
    constexpr int each = codes_per_byte<Format>;
    return load<Format::bits / 4>(
        reinterpret_cast<const std::uint32_t*>(stage->b.find(first + own_row, 8 * place / each, row, depth / each)));
  }
};

using column_run = vec<float, 4>;

// Lane 4 g + t takes the weights' rows from 4 g, so that their scales are one load.
template <class Format, class T>
struct mma_weight_engine {
  using element = T;
  static constexpr int lanes = 32;
  static constexpr int runs = 4;
  static constexpr int least_rows = 8;
  static constexpr bool has_matrix_unit = true;
  using x_banks = read_banks<2, 1>;
  using code_banks = read_banks<32 / Format::bits, 4>;

  static constexpr int row(int lane, int run) { return run / 2 * 8 + lane % 4 * 2 + run % 2; }
  static constexpr int col(int lane, int /*run*/) { return lane / 4 * 4; }

  template <int Rows, class Team, class Slice, class Sums>
  static Sums multiply(Team t, const Slice& in, const Sums& before) {
    using arch = typename Team::arch;
    local<vec<code_words<Format>, 4>> codes = read_codes(t, in);
    local<vec<vec<std::uint32_t, 4>, 4>> w{};
    LEAGUE_UNROLL
    for (int r = 0; r < 4; ++r) w.v[r] = pair_decoder<arch, Format, T>::of(codes.v[r], in.zero);
    local<column_run> scales = load<4>(in.scales + in.first + col(t.lane(), 0));
    local<Sums> sums = Sums(before);
    LEAGUE_UNROLL
    for (int j = 0; j < Rows / 8; ++j) {
      local<vec<std::uint32_t, 4>> x = load<4>(
          reinterpret_cast<const std::uint32_t*>(in.stage->a.find(t.lane() / 4, t.lane() % 4 * 8, 8 * j, in.depth)));
      LEAGUE_UNROLL
      for (int r = 0; r < 4; r += 2) {
        local<vec<float, 4>> part{};
        LEAGUE_UNROLL
        for (int p = 0; p < 4; p += 2) {
          part = arch::template mma_16x8x16<T>({{w.v[r].v[p], w.v[r + 1].v[p], w.v[r].v[p + 1], w.v[r + 1].v[p + 1]}},
                                               {{x.v[p], x.v[p + 1]}}, vec<float, 4>(part));
        }
        LEAGUE_UNROLL
        for (int e = 0; e < 4; ++e) {
          float& total = sums.v[2 * j + e % 2].v[r + e / 2];
          total = arch::pinned(total + part.v[e] * scales.v[r + e / 2]);  // or a whole turn's parts stay in registers
        }
      }
    }
    return sums;
  }

  template <class Team, class Sums>
  static Sums finished(Team /*t*/, const Sums& sums) {
    return sums;
  }

 private:
  template <class Team, class Slice>
  static vec<code_words<Format>, 4> read_codes(Team t, const Slice& in) {
    if constexpr (Format::bits == 4) {
      const void* const mine = in.stage->b.find(in.first + t.lane() % 8 * 4 + t.lane() / 8, 0, 0, in.depth / 2);
      return bit_cast<vec<code_words<Format>, 4>>(Team::arch::load_matrices(mine, false));
    } else {
      local<vec<code_words<Format>, 4>> codes{};
      LEAGUE_UNROLL
      for (int r = 0; r < 4; ++r) codes.v[r] = in.template codes<Format>(col(t.lane(), 0), t.lane() % 4, r);
      return codes;
    }
  }
};

// Lane 16 t + g brings row g of each 16 rows of either operand.
template <class Format, class T>
struct mfma_weight_engine {
  using element = T;
  static constexpr int lanes = 64;
  static constexpr int runs = 2;
  static constexpr int least_rows = 16;
  static constexpr bool has_matrix_unit = true;
  using x_banks = read_banks<8, 1>;
  using code_banks = read_banks<8, 1>;

  static constexpr int row(int lane, int /*run*/) { return lane % 16; }
  static constexpr int col(int lane, int run) { return run * 16 + lane / 16 * 4; }

  template <int Rows, class Team, class Slice, class Sums>
  static Sums multiply(Team t, const Slice& in, const Sums& before) {
    using arch = typename Team::arch;
    using operands = vec<vec<T, 4>, 2>;
    local<vec<operands, runs>> w{};
    local<vec<column_run, runs>> scales{};
    LEAGUE_UNROLL
    for (int r = 0; r < runs; ++r) {
      w.v[r] = bit_cast<operands>(
          pair_decoder<arch, Format, T>::of(in.template codes<Format>(t.lane() % 16, t.lane() / 16, 16 * r), 0));
      scales.v[r] = load<4>(in.scales + in.first + col(t.lane(), r));
    }
    local<Sums> sums = Sums(before);
    LEAGUE_UNROLL
    for (int j = 0; j < Rows / 16; ++j) {
      local<operands> x =
          bit_cast<operands>(load<8>(in.stage->a.find(t.lane() % 16, t.lane() / 16 * 8, 16 * j, in.depth)));
      const bool would_flush = mfma_would_flush<arch>(x.v[0], x.v[1]);
      LEAGUE_UNROLL
      for (int r = 0; r < runs; ++r) {
        local<column_run> part = unflushed_mfma<arch>(would_flush, w.v[r].v[0], x.v[0], column_run{});
        part = unflushed_mfma<arch>(would_flush, w.v[r].v[1], x.v[1], part);
        LEAGUE_UNROLL
        for (int e = 0; e < 4; ++e) sums.v[runs * j + r].v[e] += part.v[e] * scales.v[r].v[e];
      }
    }
    return sums;
  }

  template <class Team, class Sums>
  static Sums finished(Team /*t*/, const Sums& sums) {
    return sums;
  }
};

// For float, and for GPUs without matrix units. A lane has the codes that it would for mma, and multiplies them by
// every row of x. So four lanes have parts of each sum.
template <class Format, class T>
struct fma_weight_engine {
  using element = T;
  static constexpr int lanes = 32;
  static constexpr int runs = 16;
  static constexpr int least_rows = 1;
  static constexpr bool has_matrix_unit = false;
  using x_banks = read_banks<1, 1>;
  using code_banks = read_banks<32 / Format::bits, 4>;

  static constexpr int row(int /*lane*/, int run) { return run; }
  static constexpr int col(int lane, int /*run*/) { return lane / 4 * 4; }

  template <int Rows, class Team, class Slice, class Sums>
  static Sums multiply(Team t, const Slice& in, const Sums& before) {
    constexpr int piece = per_chunk<T>;
    constexpr int word_codes = 32 / Format::bits;
    const int lane = t.thread() % lanes;
    local<column_run> scales = load<4>(in.scales + in.first + col(lane, 0));
    // An odd row's last nibble meets a zero of x, but could overflow before that.
    const int count = in.end - in.depth - lane % 4 * 8;
    const std::uint32_t kept = Format::bits == 4 && count > 0 && count < 8 ? (1U << 4 * count) - 1 : ~0U;
    local<vec<column_run, 8>> w{};
    LEAGUE_UNROLL
    for (int r = 0; r < 4; ++r) {
      local<code_words<Format>> codes = in.template codes<Format>(col(lane, 0), lane % 4, r);
      codes.v[0] &= kept;
      LEAGUE_UNROLL
      for (int d = 0; d < 8; ++d) {
        const unsigned code = codes.v[d / word_codes] >> (d % word_codes * Format::bits) & ((1U << Format::bits) - 1);
        w.v[d].v[r] = (Format::bits == 8 ? code_value<Format>(code) : in.values[code]) * scales.v[r];
      }
    }
    local<Sums> sums = Sums(before);
    LEAGUE_UNROLL
    for (int i = 0; i < Rows * 8; i += piece) {
      local<vec<T, piece>> x = load<piece>(in.stage->a.find(0, lane % 4 * 8, i / 8, in.depth + i % 8));
      LEAGUE_UNROLL
      for (int e = 0; e < 4 * piece; ++e)
        sums.v[i / 8].v[e % 4] += convert<float>(x.v[e / 4]) * w.v[i % 8 + e / 4].v[e % 4];
      // Or AMD's compiler loads every row of x first.
      LEAGUE_UNROLL
      for (int r = 0; r < 4; ++r) sums.v[i / 8].v[r] = Team::arch::pinned(+sums.v[i / 8].v[r]);
    }
    return sums;
  }

  template <class Team, class Sums>
  static Sums finished(Team t, const Sums& parts) {
    local<Sums> sums{};
    LEAGUE_UNROLL
    for (int i = 0; i < 4 * runs; ++i)
      sums.v[i / 4].v[i % 4] = t.template warp_reduce<4>(parts.v[i / 4].v[i % 4], plus{});
    return sums;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
