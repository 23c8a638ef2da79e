// Dense solves of large items on a GPU: right-looking blocked LU and blocked substitution, whose updates are tiles of
// gemm. All of a call's panels, block rows and tiles are tasks of one launch.
//
// With an item for every processor, a team does one item's tasks in turn, and the item stays in its caches. Otherwise
// the teams claim all items' tasks from a queue, phase by phase.
#pragma once

#include <league/gpu/counters.hpp>
#include <league/gpu/task_queue.hpp>
#include <league/kernels/gemm/gpu/tiles.hpp>
#include <league/kernels/lu/gpu/block_row.hpp>
#include <league/kernels/lu/gpu/reports.hpp>
#include <league/kernels/lu/gpu/schedule.hpp>
#include <league/kernels/lu/gpu/short_panel.hpp>
#include <league/kernels/lu/gpu/tall_panel.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <isa Isa, class T>
struct blocked_lu_kernel {
  using saves_registers = std::conditional_t<Isa == isa_mma, void, int>;  // AMD would hold it to 128
  using update_tiling = typename lu_update<Isa, T>::type;
  using tiles = gemm_tiles<Isa, update_tiling, T, no_epilogue>;
  using schedule = lu_schedule<T, update_tiling>;
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = lu_tuning<T>::threads;
  static constexpr int side = lu_tuning<T>::side;
  static constexpr int block_cols = lu_tuning<T>::block_cols;
  static_assert(tiles::threads == threads, "league: all tasks of a dense solve have one team size");

  struct shared {
    union {
      typename tiles::shared update;
      typename short_panel<T>::shared short_one;
      typename tall_panel<T>::shared tall_one;
      typename lu_block_row<T>::shared block_row;
      warp_totals<std::int32_t, threads> faults;
    };
    index_t task;
  };

  lu_problem<T> p;         // to invert, its a and pivots are scratch
  matrix_batch<T> source;  // and this is the caller's matrix
  T* panels;               // for each item, one that is too tall for registers
  lu_reports reports;
  task_queue queue;  // without words, a team has an item to itself
  index_t tasks;     // of the queue, or of an item
  index_t teams;

  void operator()(team t, shared& s) const {
    const bool is_queued = queue.words != nullptr;
    const index_t items = is_queued ? p.count : 1;
    local<lu_phase> now = plan().start();
    index_t start = 0;  // the phase's first task
    LEAGUE_NO_UNROLL
    for (index_t task = 0;; ++task) {
      if (is_queued) task = next_task(t.afresh(), s);
      if (task >= tasks) return;
      for (; task >= start + plan().tasks(now) * items; now = plan().after(now)) start += plan().tasks(now) * items;
      queue.await(t.afresh(), is_queued ? start : 0);
      const auto each = static_cast<unsigned>(plan().tasks(now));
      const auto number = static_cast<unsigned>(task - start);
      afresh(t).run(t.afresh(), s, now, is_queued ? number / each : t.index(), static_cast<int>(number % each));
      if (is_queued && queue.finish(t.afresh(), 1) == tasks) atomic_ref(t.global(queue.finished())).store_relaxed(0);
    }
  }

 private:
  schedule plan() const { return {p}; }

  template <class Team>
  index_t next_task(Team t, shared& s) const {
    const index_t task = gpu::claim(t, queue.claimed(), s.task, tasks + teams);
    return (index_t{Team::arch::uniform(static_cast<int>(task >> 30))} << 30) +
           Team::arch::uniform(static_cast<int>(task & ((1 << 30) - 1)));
  }

  void run(team t, shared& s, lu_phase now, index_t item, int task) const {
    if (!reports.can_follow(t, source, item) || !reports.can_follow(t, p.b, item)) return;
    if (now.work == lu_work::update) {
      update(t.as(task & (most_tiles - 1)), s, now, item);
    } else if (now.work == lu_work::panel) {
      factor_panel(t, s, now, item);
    } else if (now.work == lu_work::block_row) {
      solve_block_row(t, s, now, item, task);
    } else if (now.stage == lu_stage::check) {
      check(t, s, item);
    } else {
      set_columns(t, now, item, task * block_cols);
    }
  }

  // Otherwise all that any task derives from the shapes is computed before the loop over tasks, and kept in registers.
  template <class Team>
  blocked_lu_kernel afresh(Team /*t*/) const {
    using arch = typename Team::arch;
    local<blocked_lu_kernel> same = blocked_lu_kernel(*this);
    if constexpr (Isa == isa_mma) {  // AMD has scalar registers for it
      same.p.n = arch::pinned(p.n);
      same.p.a.row_stride = arch::pinned(p.a.row_stride);
      same.p.a.col_stride = arch::pinned(p.a.col_stride);
      same.p.b.row_stride = arch::pinned(p.b.row_stride);
      same.p.b.col_stride = arch::pinned(p.b.col_stride);
    }
    return same;
  }

  // What a stage writes.
  strided_rows<T> target(team t, lu_phase now, index_t item) const {
    const bool is_a = now.stage == lu_stage::factor || now.stage == lu_stage::copy;
    return {t.global(is_a ? p.a.start(item, t) : p.b.start(item, t)), is_a ? +p.a.row_stride : +p.b.row_stride,
            is_a ? +p.a.col_stride : +p.b.col_stride};
  }

  void check(team t, shared& s, index_t item) const {
    std::int32_t found = 0;
    LEAGUE_NO_UNROLL
    for (int k = t.thread(); k < p.n; k += threads) found = first_fault{}(found, p.given_status(t, item, k));
    found = t.reduce(found, first_fault{}, s.faults);
    if (t.thread() == 0) p.report(t, item, found, reports.flags);
  }

  // To those of the caller's matrix, or of the identity.
  void set_columns(team t, lu_phase now, index_t item, int col) const {
    const strided_rows<T> to = target(t, now, item);
    LEAGUE_NO_UNROLL
    for (int row = 0; row < p.n; row += side) {
      local<block_mover<T>> mover =
          lu_block_row<T>::mover(t.afresh(), min(side, p.n - row), min(block_cols, p.n - col), to);
      local<typename block_mover<T>::elements> values{};
      if (now.stage == lu_stage::copy) values = mover.fetch(from(source.matrix(item, t), row, col), same_rows{});
      LEAGUE_UNROLL
      for (int i = 0; i < block_mover<T>::batch; ++i) {
        const bool is_one = now.stage == lu_stage::identity && row + mover.row(i) == col + mover.col(i);
        values.v[i] = pick(is_one, convert<T>(1), conjugate_if(source.conjugate, values.v[i]));
      }
      mover.put(values, from(to, row, col), same_rows{});
    }
  }

  void factor_panel(team t, shared& s, lu_phase now, index_t item) const {
    const strided_rows<T> a = from(p.a.matrix(item, t), now.first, now.first);
    const int rows = p.n - now.first;
    const int cols = plan().width(now);
    local<panel_step<T>> mine =
        rows <= threads ? short_panel<T>{a, rows, cols}.factor(t, s.short_one)
                        : tall_panel<T>{a, rows, t.global(panels) + item * p.n * side}.factor(t, s.tall_one);
    if (t.warp() > 0) return;
    const int k = now.first + t.thread();
    if (t.thread() < cols) *t.global(p.pivots.at(item, k)) = now.first + mine.pivot;
    const std::int32_t found = t.warp_reduce(t.thread() < cols ? status_of(k, mine.diagonal) : 0, first_fault{});
    if (t.thread() == 0 && (now.first == 0 || t.global(p.status)[item * p.status_stride] == 0))
      p.report(t, item, found, reports.flags);
  }

  void solve_block_row(team t, shared& s, lu_phase now, index_t item, int task) const {
    const bool factors = now.stage == lu_stage::factor;
    const bool permutes = now.stage == lu_stage::permute;
    const bool is_left = task < plan().left_blocks(now);
    const index_t col = is_left || !factors ? index_t{task} * block_cols
                                            : now.first + side + (task - plan().left_blocks(now)) * block_cols;
    const index_t end = is_left ? now.first : (factors ? p.n : p.rhs);
    const triangle_part part = is_left || permutes            ? triangle_part::none
                               : now.stage == lu_stage::upper ? triangle_part::upper
                                                              : triangle_part::lower;
    local<lu_block_row<T>> block{from(p.a.matrix(item, t), now.first, now.first),
                                 from(target(t, now, item), now.first, col),
                                 plan().width(now),
                                 static_cast<int>(min<index_t>(end - col, block_cols)),
                                 part,
                                 part == triangle_part::lower ? p.is_unit_lower() : p.unit_diagonal,
                                 p.a.conjugate,
                                 factors || permutes};
    const bool has_pivot = block.exchanges && t.thread() < block.rows;
    block(t, s.block_row, has_pivot ? p.pivot(t, item, now.first + t.thread()) - now.first : 0);
  }

  void update(team t, shared& s, lu_phase now, index_t item) const {
    const int depth = plan().width(now);
    const int row = now.stage == lu_stage::upper ? 0 : now.first + depth;
    const int col = now.stage == lu_stage::factor ? row : 0;
    const bool turned = plan().is_turned(now);
    const strided_rows<T> l = from(p.a.matrix(item, t), row, now.first);
    const strided_rows<T> u = from(target(t, now, item), now.first, col);
    const strided_rows<T> c = from(target(t, now, item), row, col);
    const index_t m = plan().open_rows(now);
    const index_t n = plan().open_cols(now);
    local<tiles> kernel{};
    kernel.batch.shape = {turned ? +n : +m,
                          turned ? +m : +n,
                          depth,
                          choose<const T>(turned, u.transposed(), l),
                          choose<const T>(turned, l.transposed(), u),
                          choose<T>(turned, c.transposed(), c),
                          convert<T>(-1),
                          convert<T>(1),
                          p.a.conjugate && !turned,
                          p.a.conjugate && turned,
                          false};
    kernel.tasks.tiles = kernel.tasks.whole = most_tiles;
    kernel.stages = update_tiling::stages;
    kernel(t, s.update);
  }

  template <class E>
  static strided_rows<E> choose(bool first, strided_rows<T> x, strided_rows<T> y) {
    return {first ? +x.data : +y.data, first ? +x.row_stride : +y.row_stride, first ? +x.col_stride : +y.col_stride};
  }
};

LEAGUE_END_INLINE

template <isa Isa, class Unit, class T>
void blocked_lu(const site<Unit>& at, const lu_problem<T>& given, lu_reports reports) {
  using kernel = blocked_lu_kernel<Isa, T>;
  lu_problem<T> p = given;
  const index_t n = p.n;
  const bool inverts = p.job == lu_job::invert;
  const index_t all_factors = inverts ? p.count * n * n : 0;
  const scratch<T> memory(at, all_factors + (p.factors() && n > kernel::threads ? p.count * n * kernel::side : 0));
  const scratch<std::int32_t> pivots(at, inverts ? p.count * n : 0);
  if (inverts) {
    p.a = {memory.data(), n, 1, n * n, false};
    if (!is_row_major(given.a)) p.a = p.a.transposed();
    p.pivots = {pivots.data(), 1, n, false};
  }

  const typename kernel::schedule plan{p};
  index_t tasks = 0;
  index_t widest = 0;
  for (lu_phase now = plan.start(); now.stage != lu_stage::done; now = plan.after(now)) {
    tasks += plan.tasks(now);
    widest = max(widest, plan.tasks(now));
  }
  const bool is_queued = widest > 1 && p.count < at.facts.processors;
  if (widest * (is_queued ? p.count : 1) >= most_tiles)
    fail(at.operation, ": a step makes ", widest * p.count, " tiles, and a GPU takes fewer than 2^28");
  const index_t teams =
      is_queued ? min(widest * p.count, index_t{at.facts.processors} * lu_tuning<T>::teams_per_processor) : p.count;
  const zeroed_words words(at, is_queued ? task_queue::word_count : 0);
  gpu::launch(at, teams,
              kernel{p,
                     given.a,
                     memory.data() + all_factors,
                     reports,
                     {words.data()},
                     is_queued ? tasks * p.count : tasks,
                     teams});
}

}  // namespace league::detail::gpu
