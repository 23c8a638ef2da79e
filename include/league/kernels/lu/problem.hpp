// A batch of dense solves as the kernels see it, in number_t types, and the faults that they report.
#pragma once

#include <league/kernels/blas/problem.hpp>

namespace league::detail {

enum class lu_job { factor, solve, invert, lower, upper, determinant };

// A status is 0, k + 1 for a zero at place k of the diagonal, -(k + 1) for an infinity or a NaN, or bad_pivot + k.
inline constexpr index_t most_lu_rows = index_t{1} << 29;
inline constexpr std::int32_t bad_pivot = -(1 << 30) - (1 << 29);

[[gnu::always_inline]] constexpr bool is_bad_pivot(std::int32_t status) { return status < -(1 << 30); }

template <class T>
[[gnu::always_inline]] inline std::int32_t status_of(int k, T diagonal) {
  return is_zero(diagonal) ? k + 1 : (is_finite(diagonal) ? 0 : -(k + 1));
}

[[gnu::always_inline]] constexpr bool can_be_pivot(std::int32_t row, int k, int n) { return row >= k && row < n; }

// Of two, the one to report: a bad pivot, and otherwise the earlier.
struct first_fault {
  [[gnu::always_inline]] static std::int32_t order(std::int32_t status) {
    return status == 0 ? 1 << 30 : (status > 0 || is_bad_pivot(status) ? status : -status);
  }
  [[gnu::always_inline]] std::int32_t operator()(std::int32_t a, std::int32_t b) const {
    return order(b) < order(a) ? b : a;
  }
};

// What a GPU's kernel tells the host, which reads the statuses only if it must throw.
struct lu_flags {
  int singular;
  int bad_pivot;
};

template <class T>
struct lu_problem {
  lu_job job;
  bool unit_diagonal;  // for lower and upper
  int n;
  index_t count;
  index_t rhs;                        // b's columns, which may be none
  matrix_batch<T> a;                  // written only by factor
  matrix_batch<T> b;                  // the right-hand sides, or the inverse
  vector_batch<std::int32_t> pivots;  // written only by factor; lower, upper and invert have none
  std::int32_t* status;
  index_t status_stride;

  bool factors() const { return job == lu_job::factor || job == lu_job::invert; }
  bool reads_pivots() const { return job == lu_job::solve || job == lu_job::determinant; }
  bool solves_lower() const { return job != lu_job::factor && job != lu_job::upper; }
  bool solves_upper() const { return job != lu_job::factor && job != lu_job::lower; }
  bool is_unit_lower() const { return job != lu_job::lower || unit_diagonal; }

  // A bad pivot exchanges nothing.
  template <class Team>
  [[gnu::always_inline]] int pivot(Team t, index_t item, int k) const {
    const std::int32_t row = *t.global(pivots.at(item, k));
    return can_be_pivot(row, k, n) ? row : k;
  }

  // Of place k, for a job that is given its triangles.
  template <class Team>
  [[gnu::always_inline]] std::int32_t given_status(Team t, index_t item, int k) const {
    if (reads_pivots() && !can_be_pivot(*t.global(pivots.at(item, k)), k, n)) return bad_pivot + k;
    return unit_diagonal ? 0 : detail::status_of(k, *a.matrix(item, t).at(k, k));
  }

  // Flags is null on a CPU.
  template <class Team>
  [[gnu::always_inline]] void report(Team t, index_t item, std::int32_t found, lu_flags* flags) const {
    t.global(status)[item * status_stride] = found;
    if (found != 0 && flags != nullptr) *t.global(is_bad_pivot(found) ? &flags->bad_pivot : &flags->singular) = 1;
  }
};

}  // namespace league::detail
