// The tiled product of x and quantised weights. A team computes one tile of y, over the whole depth or one part of it.
// x and the codes come through gemm's ring, in 16-byte copies, and the sums leave through its tile_store.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/gemm/gpu/store.hpp>
#include <league/kernels/quantized/gpu/engines.hpp>
#include <league/kernels/quantized/gpu/scales.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Rows of x by 128 rows of weights, advancing by Depth. A processor holds Teams.
template <class Engine, int Rows, int Depth, int Stages, int Teams>
struct weight_tiling {
  using engine = Engine;
  static constexpr int rows = Rows;
  static constexpr int cols = 128;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr int teams = Teams;
  static constexpr int threads = cols / group_weight_rows * Engine::lanes;

  using sums = vec<column_run, Rows / 16 * Engine::runs>;

  static constexpr int first_col(int thread) { return thread / Engine::lanes * group_weight_rows; }
};

// As row_staging, but the whole team shares 16 rows at a time.
template <class Tiling>
class weight_staging {
  using engine = typename Tiling::engine;

 public:
  static constexpr int lanes = Tiling::threads;
  static constexpr int slots = 16;
  static constexpr int cols = Tiling::cols;
  static constexpr int passes = Tiling::rows / slots;

  // Put a barrier before and after.
  void write(int thread, int pass, const typename Tiling::sums& sums) {
    const int lane = thread % engine::lanes;
    if (!engine::has_matrix_unit && lane % 4 != 0) return;  // four lanes have the same sums
    LEAGUE_UNROLL
    for (int p = 0; p < passes; ++p) {
      if (p != pass) continue;
      LEAGUE_UNROLL
      for (int run = 0; run < engine::runs; ++run) {
        store(elements_ + engine::row(lane, run) * pitch + Tiling::first_col(thread) + engine::col(lane, run),
              sums.v[p * engine::runs + run]);
      }
    }
  }

  const float* at(int /*thread*/, int slot, int col) const { return elements_ + slot * pitch + col; }

  static constexpr int tile_row(int /*thread*/, int pass, int slot) { return pass * slots + slot; }
  static constexpr int tile_col(int /*thread*/, int /*pass*/) { return 0; }

 private:
  static constexpr int pitch = cols + 4;

  alignas(chunk_bytes) float elements_[slots * pitch];
};

template <class Tiling, class Team, class T, class C>
tile_task<T, C> weight_task(Team t, const product<T, C>& p, const batch_tasks<float>& tasks, unsigned task) {
  const task_number& number = tasks[task];
  const tile_place place = place_tile(size_of<Tiling>(), p.m, p.n, number.tile);
  local<tile_task<T, C>> found{p, 0, place.row, place.col, number.leaf};
  found.p.c.data = t.global(p.c.data);
  return found;
}

template <isa Isa, class Tiling, class Weights, class C, class Epilogue>
struct quantized_tiles {
  using engine = typename Tiling::engine;
  using T = typename engine::element;
  using format = typename Weights::format;
  using sums = typename Tiling::sums;
  using task = tile_task<T, C>;
  using staging = weight_staging<Tiling>;
  using result = tile_store<Tiling, staging, T, C, Epilogue>;
  using scales = scale_stream<typename Weights::scale, Tiling::cols, Tiling::threads>;
  using saves_registers = std::conditional_t<Isa == isa_mma, void, int>;  // AMD would be held to 128, and spill
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = Tiling::threads;
  static constexpr int slices = Tiling::depth / weight_slice;
  static_assert(slices <= scale_panels<Tiling::cols, threads>::blocks, "league: a turn lies within a panel of scales");

  struct stage {
    depth_tile<T, Tiling::rows, Tiling::depth, typename engine::x_banks> a;
    depth_tile<std::uint8_t, Tiling::cols, Tiling::depth / codes_per_byte<format>, typename engine::code_banks> b;
  };

  struct shared {
    scale_panels<Tiling::cols, threads> panels;
    float values[16];
    int is_last;
    union {
      stage ring[Tiling::stages];
      staging rows;
    };
  };

  weight_product<T, C, Weights> problem;
  batch_tasks<float> tasks;
  int stages;
  Epilogue epilogue;

  void operator()(team t, shared& s) const {
    local<sums> all = engine::finished(t, multiply(t, s, find_task(t)));
    write(t.afresh(), s, all);
  }

  task find_task(team t) const {
    return weight_task<Tiling>(t, problem.shape, tasks, static_cast<unsigned>(t.index()));
  }

  template <class Team>
  sums multiply(Team t, shared& s, const task& mine) const {
    const product<T, C>& p = mine.p;
    if (p.k == 0) return {};
    const index_t first = tasks.first_depth(mine.leaf);
    const index_t depth = tasks.depth_of(mine.leaf, p.k);
    const auto rows = static_cast<int>(min<index_t>(p.m - mine.row, Tiling::rows));
    const auto cols = static_cast<int>(min<index_t>(p.n - mine.col, Tiling::cols));
    local<scales> blocks{t, problem.w, mine.col, first, depth};
    local<tile_feed<Team, stage, Tiling::stages, threads, no_more>> feed{
        t,
        s.ring,
        is_measured<quantized_tiles> ? stages : Tiling::stages,
        {{p.a.at(mine.row, first), p.a.row_stride, p.a.col_stride, rows},
         {problem.w.codes_at(mine.col, first), problem.w.pitch, 1, cols},
         depth,
         false},
        no_more{}};
    feed.start(t);
    if (!engine::has_matrix_unit && t.thread() < 16) s.values[t.thread()] = code_value<format>(t.thread());
    blocks.prepare(t, s.panels, 0);
    t.barrier();

    const std::uint32_t zero = hidden_zero(t);
    local<sums> total{};
    int slice = 0;
    LEAGUE_NO_UNROLL
    for (int left = tiles_in<Tiling::depth>(depth); left > 0;) {
      int turns = feed.next_run(t, left);
      left -= turns;
      LEAGUE_NO_UNROLL
      do {
        feed.template request_a<any_turn>();
        feed.template request_b<any_turn>();
        const auto end = static_cast<int>(min<index_t>(depth - index_t{slice} * weight_slice, Tiling::depth));
        total = take_turn<fewest_rows>(t, s, feed.current(), blocks, slice, end, rows, zero, total);
        slice += slices;
        blocks.prepare(t, s.panels, slice);
        feed.template next_tile<any_turn>(t);
      } while (--turns > 0);
    }
    return total;
  }

  // A tile of few rows has shorter turns for fewer still.
  static constexpr int fewest_rows = Tiling::rows > 16 ? Tiling::rows : engine::least_rows;

  template <int Rows, class Team>
  static sums take_turn(Team t, const shared& s, const stage& now, const scales& blocks, int slice, int end, int rows,
                        std::uint32_t zero, const sums& before) {
    if constexpr (Rows < Tiling::rows) {
      if (rows > Rows) return take_turn<min(4 * Rows, Tiling::rows)>(t, s, now, blocks, slice, end, rows, zero, before);
    }
    // A slice of many rows is long enough alone, and two would take all the registers.
    [[maybe_unused]] constexpr int together = engine::has_matrix_unit && Rows <= 16 ? slices : 1;
    local<sums> total = sums(before);
    LEAGUE_UNROLL_BY(together)
    for (int i = 0; i < slices; ++i) {
      local<weight_slice_place<stage>> in{
          &now, i * weight_slice, end, Tiling::first_col(t.thread()), blocks.at(s.panels, slice, i), s.values, zero};
      total = engine::template multiply<Rows>(t, in, total);
    }
    return total;
  }

  void write(team t, shared& s, const sums& all) const {
    local<task> mine = find_task(t);  // again: holding it through the loop would cost registers
    LEAGUE_NO_UNROLL
    for (int pass = 0; pass < staging::passes; ++pass) {
      t.barrier();
      s.rows.write(t.thread(), pass, all);
      t.barrier();
      result::write(t, s.rows, pass, mine, epilogue, tasks.parts, mine.leaf);
    }
    if (mine.leaf.splits > 1) result::add_splits(t.afresh(), s.rows, s.is_last, find_task(t.afresh()), epilogue, tasks);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
