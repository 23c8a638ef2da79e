// Checks all of a matrix's offsets and columns, on its device.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Each is raised from zero. A fault is counted from the end, so that the first one wins.
struct pattern_report {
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
  pattern_report* report;  // or null
  int* flag;               // in its place: a flag on the host for any fault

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
    if (report == nullptr) {
      if (fault != 0 || (number == 0 && !a.has_sound_ends())) g.signal(flag);
      return;
    }
    fault = g.reduce(fault, greater_of{});
    longest = g.reduce(longest, greater_of{});
    if (!g.leads()) return;
    g.raise(is_offsets ? &report->bad_offset : &report->bad_column, fault);
    g.raise(&report->longest_row, longest);
  }
};

LEAGUE_END_INLINE

// Throws at the first bad offset, or else the first bad column. Returns the length of the longest row.
template <class Unit, class T, class Index, class Offset>
index_t validate_pattern(const site<Unit>& at, const csr_view<T, Index, Offset>& matrix) {
  detail::check_offset_ends(at.operation, matrix);
  if (matrix.offsets().size() == 0) return 0;
  using pattern = sparse_pattern<std::remove_cv_t<Index>, std::remove_cv_t<Offset>>;
  const pattern a = detail::sparse_rows_of(matrix);
  const scratch<pattern_report> report(at, 1);
  detail::upload(at, std::vector<pattern_report>(1), report.data());
  const inspect_pattern<pattern> inspect{a, matrix.cols(), report.data(), nullptr};
  detail::for_each_row(at, 1, inspect.stretches(), inspect.stretch, inspect);

  const pattern_report found = detail::fetch(at.operation, at.where, report.data());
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

// validate_pattern's check, in one launch and no transfer.
template <class Unit, class Matrix>
void check_pattern(const site<Unit>& at, const Matrix& matrix) {
  if (matrix.offsets().size() <= 1) return static_cast<void>(detail::check_offset_ends(at.operation, matrix));
  using pattern = sparse_pattern<typename Matrix::index_type, typename Matrix::offset_type>;
  const gpu::host_result<int> is_faulty(at);
  const inspect_pattern<pattern> inspect{detail::sparse_rows_of(matrix), matrix.cols(), nullptr, is_faulty.data()};
  detail::for_each_row(at, 1, inspect.stretches(), inspect.stretch, inspect);
  if (is_faulty.value() != 0) detail::name_fault(at, matrix);
}

}  // namespace league::detail
