// Checks all of a matrix's offsets and columns, on its device.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Each is raised from zero. A fault is counted from the end, so that the first one wins.
struct pattern_report {
  index_t is_faulty;
  index_t bad_offset;
  index_t bad_column;
  index_t longest_row;
};

// Each row of the operation is a stretch of the offsets, or after those of the columns.
template <class Pattern>
struct inspect_pattern {
  static constexpr index_t stretch = 1024;

  Pattern pattern;
  index_t cols;
  pattern_report* report;

  index_t offset_stretches() const { return ceil_div(pattern.rows, stretch); }
  index_t stretches() const { return offset_stretches() + ceil_div(pattern.entries, stretch); }

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t number) const {
    const Pattern a = pattern.in(g);
    index_t fault = 0;
    index_t longest = 0;
    const bool is_offsets = number < offset_stretches();
    if (is_offsets) {
      for (index_t row = number * stretch + g.first; row < min(a.rows, (number + 1) * stretch); row += g.step) {
        const auto start = static_cast<index_t>(a.offsets[row]);
        const auto end = static_cast<index_t>(a.offsets[row + 1]);
        const bool is_sound = start >= 0 && start <= end && end <= a.entries + a.base;
        fault = max(fault, is_sound ? 0 : a.rows - row);
        longest = max(longest, is_sound ? end - start : 0);
      }
    } else {
      const index_t first = (number - offset_stretches()) * stretch;
      const index_t end = min(a.entries, first + stretch);
      const auto range = column_range<typename Pattern::index>::of(a.base, cols);
      if (!detail::holds_all(range, a.columns, first + g.first, end, g.step)) {
        for (index_t e = first + g.first; e < end; e += g.step) {
          if (!range.holds(a.columns[e])) fault = max(fault, a.entries - e);
        }
      }
    }
    fault = g.reduce(fault, greater_of{});
    longest = g.reduce(longest, greater_of{});
    if (!g.leads()) return;
    if (fault != 0 || (number == 0 && !a.has_sound_ends())) g.raise(&report->is_faulty, 1);
    g.raise(is_offsets ? &report->bad_offset : &report->bad_column, fault);
    g.raise(&report->longest_row, longest);
  }
};

LEAGUE_END_INLINE

template <class Pattern>
row_pass<inspect_pattern<Pattern>> inspection(const Pattern& a, index_t cols, pattern_report* report) {
  const inspect_pattern<Pattern> inspect{a, cols, report};
  return {1, inspect.stretches(), inspect.stretch, inspect};
}

// Throws at the first bad offset, or else the first bad column. Returns the length of the longest row.
template <class Unit, class T, class Index, class Offset>
index_t validate_pattern(const site<Unit>& at, const csr_view<T, Index, Offset>& matrix) {
  const sparse_pattern<std::remove_cv_t<Index>, std::remove_cv_t<Offset>> a = detail::sparse_rows_of(matrix);
  pattern_report found{};
  if (matrix.offsets().size() > 1) {
    const gpu::tally<pattern_report> report(at);
    found = detail::run_passes(at, report, detail::inspection(a, matrix.cols(), report.data()));
    if (found.is_faulty == 0) return found.longest_row;
  }
  detail::check_offset_ends(at.operation, matrix);
  const auto read = [&](const auto* place) { return detail::fetch(at.operation, at.where, place); };
  if (found.bad_offset != 0) {
    const index_t row = a.rows - found.bad_offset;
    fail(at.operation, ": offsets[", row + 1, "] is ", read(a.offsets + row + 1), ", but must be from offsets[", row,
         "], which is ", read(a.offsets + row), ", to ", a.entries + a.base);
  }
  if (found.bad_column != 0) {
    const index_t entry = a.entries - found.bad_column;
    const index_t row = first_not(
        0, a.rows, [&](index_t r) { return static_cast<index_t>(read(a.offsets + r + 1)) - a.base <= entry; });
    fail(at.operation, ": columns[", entry, "], in row ", row + a.base, ", is ", read(a.columns + entry),
         ", but the columns are ", a.base, " to ", matrix.cols() - 1 + a.base);
  }
  return found.longest_row;
}

// For a matrix in which a kernel has met a fault.
template <class Unit, class Matrix>
[[noreturn]] void name_fault(const site<Unit>& at, const Matrix& matrix) {
  detail::validate_pattern(at, matrix);
  fail(at.operation, ": the matrix's offsets or columns changed during the call");
}

}  // namespace league::detail
