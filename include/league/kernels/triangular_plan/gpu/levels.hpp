// Finds every row's level in one launch: one more than the greatest level among the rows that it depends on. The rows
// are taken in the order of a serial solve, and each column is read once.
#pragma once

#include <league/kernels/triangular_plan/gpu/dataflow.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Pattern, class Word>
struct level_job {
  using value = row_number;
  using combine = greater_of;
  static constexpr bool is_in_level_order = false;

  struct row {
    row_number rank;
    Word start;
    Word length;
  };

  triangle_of<Pattern> triangle;
  tagged_values<row_number> results;
  row_number* levels;
  Word* rows;

  template <class Team>
  row start(Team t, row_number rank, bool /*leads*/, value /*total*/) const {
    const Pattern a = triangle.pattern.in(t);
    const index_t first = a.row_start(triangle.rank(rank));
    return {rank, static_cast<Word>(first), static_cast<Word>(a.row_end(triangle.rank(rank)) - first)};
  }

  template <class Team>
  Word length(Team t, row_number rank) const {
    return start(t, rank, false, 0).length;
  }

  template <class Team>
  void load(Team t, const row& r, Word first, int step, int k, row_number& place, value& /*factor*/) const {
    place = static_cast<row_number>((t.global(triangle.pattern.columns) + r.start + first)[k * step]);
  }

  // Turns the column into a rank.
  void note(const row& r, row_number& place, value /*factor*/) const {
    const index_t rank = triangle.rank(place - triangle.pattern.base);
    place = place != ignored_entry && rank < r.rank ? static_cast<row_number>(rank) : +ignored_entry;
  }

  template <class Group>
  static void prepare(Group /*g*/, const row& /*r*/) {}

  static value fold(value total, value /*factor*/, value level) { return max(total, level + 1); }
  static value result(const row& /*r*/, value total) { return total; }

  template <class Team>
  void store(Team t, const row& r, value level) const {
    t.global(levels)[r.rank] = level;
    t.global(rows)[r.rank] = static_cast<Word>(triangle.rank(r.rank));
  }
};

template <class Pattern, class Word>
struct levels_kernel {
  using shared = index_t;  // the task's number
  static constexpr int threads = triangular_tuning::threads;

  level_job<Pattern, Word> job;
  int width_bits;

  void operator()(team t, shared& s) const {
    const index_t rows = job.triangle.pattern.rows;
    gpu::resolve_task(t, job, gpu::claim(t, job.results.words, s, dataflow_tasks(rows, width_bits)), rows, width_bits);
  }
};

LEAGUE_END_INLINE

// Fills both arrays by rank.
template <class Unit, class Pattern, class Word>
void find_levels(const site<Unit>& at, const triangle_of<Pattern>& a, row_number* levels, Word* rows) {
  const index_t n = a.pattern.rows;
  const tagged_words words(at, tagged_values<row_number>::words_for(n));
  // In this order few of the resident rows are ready, so they get half the lanes, and twice as many are resident.
  const int width_bits = triangular_tuning::width_bits<row_number>(a.pattern.entries / 2, n, at.facts.lanes);
  gpu::launch(at, dataflow_tasks(n, width_bits),
              levels_kernel<Pattern, Word>{{a, {words.data(), words.tag()}, levels, rows}, width_bits});
}

}  // namespace league::detail::gpu
