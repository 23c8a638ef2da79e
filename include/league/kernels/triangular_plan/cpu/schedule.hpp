// Orders a triangle's rows for a CPU's threads.
//
// An order by the rows' own levels would scatter neighbours. So the rows are cut into runs of adjacent ones, and it is
// the runs that are ordered by level and dealt into tasks. A run ends at a row that does not come after its first in
// level, such as the start of a mesh's next plane. Where that would not pay, one task has all rows in their own order.
#pragma once

#include <algorithm>

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/triangular_plan/cpu/tuning.hpp>
#include <league/kernels/triangular_plan/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

struct rank_run {
  index_t steps;
  row_number first;  // a rank
  row_number level;
};

struct run_level {
  index_t steps;
  index_t longest;
  index_t runs;  // and later the place of its next run in the order
};

template <class Pattern, class Word>
struct cpu_schedule_kernel {
  triangle_of<Pattern> triangle;
  int threads;
  row_number* row_levels;  // by rank, and later the runs in order
  row_number* owners;      // by rank: its run, and later its task
  rank_run* runs;
  run_level* levels;
  Word* rows;
  row_task* tasks;
  index_t* task_count;

  struct estimate {
    index_t runs;
    index_t levels;
    index_t steps;
    index_t time;
  };

  void operator()(cpu::team /*t*/) const {
    namespace tuning = cpu_triangular_tuning;
    const index_t n = triangle.pattern.rows;
    if (threads > 1) {
      find_row_levels();
      index_t length = tuning::longest_run;
      index_t best_length = length;
      estimate best = cut_runs(length);
      while (length > tuning::shortest_run && 8 * best.time * threads > 9 * best.steps) {
        const estimate found = cut_runs(length /= tuning::run_ratio);
        if (found.time < best.time) best = found, best_length = length;
      }
      if (static_cast<double>(best.time) < tuning::worthwhile_share * static_cast<double>(best.steps))
        return deal_tasks(best_length == length ? best : cut_runs(best_length), best_length);
    }
    for (index_t rank = 0; rank < n; ++rank) rows[rank] = static_cast<Word>(triangle.rank(rank));
    tasks[0] = {0, 0};
    tasks[*task_count = 1] = {static_cast<row_number>(n), 0};
  }

  struct row_needs {
    index_t steps;
    row_number greatest;
  };

  // The row's steps, and the greatest of `value_of` over the ranks below `limit` that it depends on, or zero.
  template <class ValueOf>
  row_needs needs_of(index_t rank, index_t limit, const ValueOf& value_of) const {
    const Pattern& a = triangle.pattern;
    const index_t row = triangle.rank(rank);
    row_needs needs{cpu_triangular_tuning::row_steps, 0};
    for (index_t e = a.row_start(row), end = a.row_end(row); e < end; ++e) {
      const index_t other = triangle.rank(a.column(e));
      needs.steps += other < rank ? 1 : 0;
      if (other < limit) needs.greatest = max(needs.greatest, value_of(other));
    }
    return needs;
  }

  void find_row_levels() const {
    for (index_t rank = 0; rank < triangle.pattern.rows; ++rank)
      row_levels[rank] = needs_of(rank, rank, [this](index_t other) { return row_levels[other] + 1; }).greatest;
  }

  estimate cut_runs(index_t length) const {
    namespace tuning = cpu_triangular_tuning;
    const index_t n = triangle.pattern.rows;
    estimate found{};
    for (index_t rank = 0; rank < n; ++found.runs) {
      rank_run* const run = runs + found.runs;
      *run = {0, static_cast<row_number>(rank), 0};
      do {
        owners[rank] = static_cast<row_number>(found.runs);
        const row_needs needs =
            needs_of(rank, run->first, [this](index_t other) { return runs[owners[other]].level + 1; });
        run->steps += needs.steps;
        run->level = max(run->level, needs.greatest);
        ++rank;
      } while (rank < n && row_levels[rank] > row_levels[run->first] && run->steps < length);
      if (run->level == found.levels) levels[found.levels++] = {};
      run_level& level = levels[run->level];
      level = {level.steps + run->steps, max(level.longest, run->steps), level.runs + 1};
    }
    runs[found.runs].first = static_cast<row_number>(n);
    for (const run_level* level = levels; level < levels + found.levels; ++level) {
      found.steps += level->steps;
      found.time += is_thin(*level)
                        ? level->steps
                        : max(level->steps / threads, max(level->longest, +tuning::least_task)) + tuning::level_steps;
    }
    return found;
  }

  // Thin levels that follow each other share a task.
  static bool is_thin(const run_level& level) { return level.steps < 2 * cpu_triangular_tuning::least_task; }

  void deal_tasks(const estimate& found, index_t length) const {
    row_number* const order = row_levels;
    for (index_t level = 0, before = 0; level < found.levels; ++level) {
      before += levels[level].runs;
      levels[level].runs = before - levels[level].runs;
    }
    for (index_t run = 0; run < found.runs; ++run) order[levels[runs[run].level].runs++] = static_cast<row_number>(run);

    index_t count = 0;
    index_t position = 0;
    index_t room = 0;
    for (index_t i = 0; i < found.runs; ++i) {
      const rank_run* const run = runs + order[i];
      const run_level& level = levels[run->level];
      const bool starts_level = i > 0 && runs[order[i - 1]].level != run->level;
      if (room <= 0 || (starts_level && !(is_thin(level) && is_thin(levels[run->level - 1])))) {
        tasks[count++] = {static_cast<row_number>(position), 0};
        room = is_thin(level) ? found.steps
                              : std::clamp(level.steps / (2 * threads), +cpu_triangular_tuning::least_task, length);
      }
      room -= run->steps;
      row_task* const task = tasks + count - 1;
      const auto number = static_cast<row_number>(count - 1);
      const auto after_owner = [this, number](index_t other) {
        return owners[other] != number ? owners[other] + 1 : 0;
      };
      for (index_t rank = run->first; rank < run[1].first; ++rank) {
        rows[position++] = static_cast<Word>(triangle.rank(rank));
        owners[rank] = number;
        task->after = max(task->after, needs_of(rank, run->first, after_owner).greatest);
      }
    }
    tasks[*task_count = count] = {static_cast<row_number>(position), 0};
  }
};

inline int cpu_schedule_threads(index_t rows, index_t entries) {
  const index_t steps = entries / 2 + rows * cpu_triangular_tuning::row_steps;
  return cpu::threads_for(static_cast<double>(steps), cpu_triangular_tuning::thread_steps);
}

// Fills `rows`, and returns the tasks with one more for their end.
template <class Unit, class Pattern, class Word>
tensor<row_task, 1> cpu_schedule(const site<Unit>& at, const triangle_of<Pattern>& a, int threads, Word* rows) {
  const index_t room = threads > 1 ? a.pattern.rows + 1 : 2;
  const scratch<row_number> numbers(at, 2 * room);
  const scratch<rank_run> runs(at, room);
  const scratch<run_level> levels(at, room);
  const scratch<row_task> tasks(at, room);
  index_t count = 0;
  cpu::launch(at, 1,
              cpu_schedule_kernel<Pattern, Word>{a, threads, numbers.data(), numbers.data() + room, runs.data(),
                                                 levels.data(), rows, tasks.data(), &count});
  tensor<row_task, 1> kept(at.where, count + 1);
  transfer(at.operation, at.where, tasks.data(), at.where, kept.data(),
           static_cast<std::size_t>(count + 1) * sizeof(row_task));
  return kept;
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
