// Gives each row of a matrix strictly rising columns: two stable sorts of the entries' numbers, by column and then by
// row, and a scan that numbers the distinct places. Values that share a place are added in their own order.
#pragma once

#include <league/kernels/spmv/transpose.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class Pattern>
struct find_disorder {
  Pattern pattern;
  index_t* found;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    const Pattern a = pattern.in(g);
    int falls = 0;
    for (index_t e = a.row_start(row) + g.first + 1, end = a.row_end(row); e < end; e += g.step)
      falls |= a.columns[e] <= a.columns[e - 1] ? 1 : 0;
    if (falls != 0) g.raise(found, 1);
  }
};

// The steps between the sorts and the scan. They are one operation, so that they are one kernel.
template <class Pattern, class Key, class Word>
struct sorting_pass {
  enum step_kind { list_columns, list_rows, mark_places, merge_places };

  Pattern pattern;
  Key* keys;
  Word* order;
  Word* numbers;  // first each entry's row; then how many distinct places there are up to each sorted entry
  typename Pattern::offset* offsets;
  typename Pattern::index* columns;
  Word* runs;
  step_kind step;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    const Pattern a = pattern.in(g);
    const index_t start = a.row_start(row);
    for (index_t e = start + g.first, end = a.row_end(row); e < end; e += g.step) {
      if (step == list_columns) {
        g.global(keys)[e] = static_cast<Key>(a.column(e));
        g.global(order)[e] = static_cast<Word>(e);
        g.global(numbers)[e] = static_cast<Word>(row);
      } else if (step == list_rows) {
        g.global(keys)[e] = static_cast<Key>(g.global(numbers)[g.global(order)[e]]);
      } else {
        const auto column = a.columns[g.global(order)[e]];
        const bool is_new = e == start || column != a.columns[g.global(order)[e - 1]];
        if (step == mark_places) {
          g.global(numbers)[e] = is_new ? 1 : 0;
        } else if (is_new) {
          g.global(columns)[g.global(numbers)[e] - 1] = column;
          g.global(runs)[g.global(numbers)[e] - 1] = static_cast<Word>(e);
        }
      }
    }
    if (step != merge_places || !g.leads()) return;
    const index_t end = a.row_end(row);
    const auto places = static_cast<index_t>(end > 0 ? g.global(numbers)[end - 1] : 0);
    g.global(offsets)[row + 1] = static_cast<typename Pattern::offset>(places + a.base);
    if (row == 0) g.global(offsets)[0] = static_cast<typename Pattern::offset>(a.base);
    if (row == a.rows - 1) g.global(runs)[places] = static_cast<Word>(end);
  }
};

template <class T, class Word>
struct sum_runs {
  const Word* order;
  const Word* runs;
  const T* from;
  T* to;
  index_t count;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t number) const {
    const index_t end = min(count, (number + 1) * line_stretch);
    for (index_t i = number * line_stretch + g.first; i < end; i += g.step) {
      Word e = g.global(runs)[i];
      T total = by_parts(g.global(from)[g.global(order)[e]]);
      while (++e < g.global(runs)[i + 1]) total = total + g.global(from)[g.global(order)[e]];
      g.global(to)[i] = total;
    }
  }
};

LEAGUE_END_INLINE

// Of a pattern that is valid.
template <class Unit, class Index, class Offset>
bool has_rising_columns(const site<Unit>& at, const sparse_pattern<Index, Offset>& a) {
  if (a.entries < 2) return true;
  const gpu::tally<index_t> found(at);
  const find_disorder<sparse_pattern<Index, Offset>> find{a, found.data()};
  return detail::run_passes(at, found, row_pass{1, a.rows, ceil_div(a.entries, a.rows), find}) == 0;
}

template <class Index, class Offset>
struct sorted_pattern {
  using word = unsigned_of<sizeof(Offset)>;

  tensor<Offset, 1> offsets;  // in the same base
  tensor<Index, 1> columns;
  tensor<word, 1> order;  // the given entries, sorted
  tensor<word, 1> runs;   // where each place's entries start in `order`

  sorted_pattern() = default;

  // Of a pattern that is valid, with at least two entries and fewer than 2^32 rows.
  template <class Unit>
  sorted_pattern(const site<Unit>& at, const sparse_pattern<Index, Offset>& a)
      : offsets(at.where, a.rows + 1), order(at.where, a.entries) {
    using key = unsigned_of<sizeof(Index)>;
    using pass = sorting_pass<sparse_pattern<Index, Offset>, key, word>;
    using rising = key_order<key, false>;
    const scratch<key> keys(at, a.entries);
    const scratch<word> numbers(at, a.entries);
    const auto run = [&](typename pass::step_kind step) {
      detail::for_each_row(
          at, 1, a.rows, ceil_div(a.entries, a.rows),
          pass{a, keys.data(), order.data(), numbers.data(), offsets.data(), columns.data(), runs.data(), step});
    };
    for (const auto step : {pass::list_columns, pass::list_rows}) {
      run(step);
      detail::run_sort<sort_reach::whole_unless_small>(
          at, sort_problem<rising, word>{keys.data(), order.data(), a.entries, {}, rising::ones, {}});
    }
    run(pass::mark_places);
    detail::prefix_sums<true>(at, numbers.data(), a.entries);
    const auto places = static_cast<index_t>(detail::fetch(at.operation, at.where, numbers.data() + a.entries - 1));
    columns = {at.where, places};
    runs = {at.where, places + 1};
    run(pass::merge_places);
  }

  template <class Unit, class T>
  void take_values(const site<Unit>& at, const T* from, T* to) const {
    detail::for_each_row(at,
                         detail::in_stretches(sum_runs<T, word>{order.data(), runs.data(), from, to, runs.size() - 1}));
  }
};

}  // namespace league::detail
