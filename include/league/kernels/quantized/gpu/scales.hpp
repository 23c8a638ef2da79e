// Brings a tile's scales into shared memory as floats, a panel of several blocks of every row at a time, so that each
// is loaded once. The next panel waits in registers.
#pragma once

#include <league/gpu/team.hpp>
#include <league/kernels/quantized/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <int Rows, int Threads>
struct scale_panels {
  static constexpr int blocks = 8 * Rows / Threads;  // a sector of floats; half on AMD, so that two teams fit
  static constexpr int pitch = Rows + 32 / blocks;   // the blocks that are written together take different banks

  alignas(chunk_bytes) float of[2 * blocks * pitch];
};

// Depths count slices from the team's first, and blocks from the block of that.
template <class Scale, int Rows, int Threads>
class scale_stream {
  using panels = scale_panels<Rows, Threads>;
  static constexpr int blocks = panels::blocks;
  static constexpr int sweep_rows = Threads / blocks;
  static constexpr int sweeps = Rows / sweep_rows;

 public:
  template <class Team, class Weights>
  scale_stream(Team t, const Weights& w, index_t row, index_t first_depth, index_t depth)
      : from_(t.global(w.scales.at(row + t.thread() / blocks, (first_depth >> w.block_bits) + t.thread() % blocks))),
        sweep_stride_(w.scales.row_stride * sweep_rows),
        panel_stride_(w.scales.col_stride * blocks),
        rows_left_(static_cast<int>(min<index_t>(w.rows - row, Rows)) - t.thread() / blocks),
        slice_bits_(w.block_bits - log2_of<weight_slice>),
        skipped_(static_cast<int>(first_depth >> log2_of<weight_slice>) & ((1 << slice_bits_) - 1)) {
    blocks_left_ = block_of(static_cast<int>((depth - 1) >> log2_of<weight_slice>)) + 1 - t.thread() % blocks;
    fetch(t);
  }

  // Call it before the barrier that comes before a turn, with the turn's first slice. A turn lies within one panel.
  template <class Team>
  void prepare(Team t, panels& to, int slice) {
    if (block_of(slice) < delivered_) return;
    float* const mine = to.of + ((delivered_ & blocks) + t.thread() % blocks) * panels::pitch + t.thread() / blocks;
    LEAGUE_UNROLL
    for (int i = 0; i < sweeps; ++i) mine[i * sweep_rows] = scale_value(held_.v[i]);
    delivered_ += blocks;
    fetch(t);
  }

  // Of slice i of the turn that starts at `slice`.
  const float* at(const panels& in, int slice, int i) const {
    return in.of + (block_of(slice) & (2 * blocks - 1)) * panels::pitch + (i >> slice_bits_) * panels::pitch;
  }

 private:
  int block_of(int slice) const { return (skipped_ + slice) >> slice_bits_; }

  // Past the last block a scale is zero, and meets only zeros of x. Past the last row a thread reads its last scale
  // again: with a branch for each load, AMD's compiler stops inlining.
  template <class Team>
  void fetch(Team /*t*/) {
    held_ = {};
    if (blocks_left_ > 0 && rows_left_ > 0) {
      const int rows = Team::arch::pinned(rows_left_);
      const Scale* from = from_;
      LEAGUE_UNROLL
      for (int i = 0; i < sweeps; ++i) {
        held_.v[i] = *from;
        from += (i + 1) * sweep_rows < rows ? sweep_stride_ : 0;
      }
    }
    from_ += panel_stride_;
    blocks_left_ -= blocks;
  }

  const Scale* from_;
  index_t sweep_stride_;
  index_t panel_stride_;
  int rows_left_;
  int slice_bits_;
  int skipped_;  // slices of the first block that come before the team's
  int blocks_left_ = 0;
  int delivered_ = 0;
  vec<Scale, sweeps> held_{};
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
