// gemm_emulated's passes on a GPU. The survey reads each operand once. A conversion reads its panel once and writes a
// byte for each plane, and the reconstruction does the reverse. A warp uses whole sectors, in either order of an
// operand.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/gemm_emulated/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Chosen: a word of each plane for a thread.
inline constexpr int residue_run = 4;

template <class T>
struct span_survey {
  static constexpr int side = ozaki::survey_lines;
  static constexpr int threads = 512;
  static constexpr int depth_threads = threads / side;

  struct shared {
    ozaki::bit_span spans[side][depth_threads + 1];
  };

  ozaki::operand_lines<T> a;
  ozaki::operand_lines<T> b;
  int* bits;  // of each team, on the host

  void operator()(team t, shared& s) const {
    const index_t a_teams = ceil_div<index_t>(a.count, side);
    if (t.index() < a_teams) return survey(t, s, a, t.index() * side);
    survey(t, s, b, (t.index() - a_teams) * side);
  }

  void survey(team t, shared& s, const ozaki::operand_lines<T>& lines, index_t first) const {
    const int line = lines.runs_in_depth() ? t.thread() / depth_threads : t.thread() % side;
    const int place = lines.runs_in_depth() ? t.thread() % depth_threads : t.thread() / side;
    const T* const start = t.global(lines.elements.at(min(first + line, lines.count - 1), 0));
    local<ozaki::bit_span> span = ozaki::bit_span::none();
    LEAGUE_NO_UNROLL
    for (index_t depth = place; depth < lines.depth; depth += loads_in_flight<T> * depth_threads) {
      local<vec<T, loads_in_flight<T>>> values{};
      LEAGUE_UNROLL
      for (int i = 0; i < loads_in_flight<T>; ++i)
        values.v[i] = start[min(depth + i * depth_threads, lines.depth - 1) * lines.elements.col_stride];
      LEAGUE_UNROLL
      for (int i = 0; i < loads_in_flight<T>; ++i) span = span.with(ozaki::bit_span::of(values.v[i]));
    }
    s.spans[line][place] = span;
    t.barrier();
    if (t.warp() > 0) return;
    span = ozaki::bit_span::none();
    LEAGUE_UNROLL_BY(4)
    for (int i = 0; i < depth_threads; ++i) span = span.with(s.spans[t.thread() % side][i]);
    if (t.thread() < side && first + t.thread() < lines.count) t.global(lines.highs)[first + t.thread()] = span.high;
    const int most = t.warp_reduce<side>(span.bits(), [](int x, int y) { return max(x, y); });
    if (t.thread() == 0) t.global(bits)[t.index()] = most;
  }
};

// The teams of a pass over rows of runs.
struct run_grid {
  static constexpr int threads = 256;
  static constexpr int runs = 32;
  static constexpr int rows = threads / runs;

  unsigned across;
  index_t teams;

  static run_grid over(index_t row_count, index_t length) {
    const index_t across = ceil_div<index_t>(length, runs * residue_run);
    return {static_cast<unsigned>(across), across * ceil_div<index_t>(row_count, rows)};
  }

  index_t row(index_t team, int within) const { return index_t{static_cast<unsigned>(team) / across} * rows + within; }
  index_t col(index_t team, int run) const {
    return (index_t{static_cast<unsigned>(team) % across} * runs + run) * residue_run;
  }
};

template <class T>
struct residue_conversion {
  using shared = no_shared;
  static constexpr int threads = run_grid::threads;

  ozaki::conversion<T> a;
  ozaki::conversion<T> b;
  run_grid a_grid;
  run_grid b_grid;
  ozaki::crt_table crt;

  void operator()(team t, shared& /*none*/) const {
    if (t.index() < a_grid.teams) return convert(t, a, a_grid, t.index());
    convert(t, b, b_grid, t.index() - a_grid.teams);
  }

  // Where lines are adjacent, a warp takes four of them.
  void convert(team t, const ozaki::conversion<T>& job, run_grid grid, index_t number) const {
    const bool by_depth = job.from.runs_in_depth();
    const index_t line = grid.row(
        number, by_depth ? t.thread() / run_grid::runs : t.thread() / (4 * run_grid::runs) * 4 + t.thread() % 4);
    const index_t depth = grid.col(number, (by_depth ? t.thread() : t.thread() / 4) % run_grid::runs);
    if (line < job.from.count && depth < job.to.pitch) job.template convert<residue_run>(t, crt, line, depth);
  }
};

template <class T>
struct residue_reconstruction {
  using shared = no_shared;
  static constexpr int threads = run_grid::threads;

  ozaki::reconstruction<T> job;
  run_grid grid;
  ozaki::crt_table crt;

  void operator()(team t, shared& /*none*/) const {
    const index_t row = grid.row(t.index(), t.thread() / run_grid::runs);
    const index_t col = grid.col(t.index(), t.thread() % run_grid::runs);
    if (row < job.p.m && col < job.p.n) job.template reconstruct<residue_run>(t, crt, row, col);
  }
};

LEAGUE_END_INLINE

template <class Unit, class T>
void convert_to_residues(const site<Unit>& at, const ozaki::conversion<T>& a, const ozaki::conversion<T>& b,
                         ozaki::crt_table crt) {
  const run_grid a_grid = run_grid::over(a.from.count, a.to.pitch);
  const run_grid b_grid = run_grid::over(b.from.count, b.to.pitch);
  gpu::launch(at, a_grid.teams + b_grid.teams, residue_conversion<T>{a, b, a_grid, b_grid, crt});
}

template <class Unit, class T>
void reconstruct(const site<Unit>& at, const ozaki::reconstruction<T>& job, ozaki::crt_table crt) {
  const run_grid grid = run_grid::over(job.p.m, job.p.n);
  gpu::launch(at, grid.teams, residue_reconstruction<T>{job, grid, crt});
}

}  // namespace league::detail::gpu
