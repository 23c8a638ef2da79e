// One thread's walk along a part of the merge path.
#pragma once

#include <league/cpu/simd_memory.hpp>
#include <league/kernels/spmv/cpu/tuning.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// The pieces of rows at the two ends of a part.
template <class T>
struct spmv_part_ends {
  index_t first_row;
  index_t last_row;  // unfinished; equal to first_row if the part finishes none
  T head;            // of first_row, if the part finishes it
  T tail;            // of last_row
};

enum class x_access { contiguous, prefetched, strided };

// Whether the entries from `first` to `end` read x so far apart that most reads will miss the cache. Prefetching x then
// hides the misses behind the mispredicted ends of rows; elsewhere it only costs loads.
template <class T, class Matrix>
bool should_prefetch_x(const sparse_product<Matrix, T>& p, index_t first, index_t end) {
  if (end - first < cpu_spmv_tuning::sampled_steps || end + cpu_spmv_tuning::x_lookahead > p.entries) return false;
  std::uint8_t seen[256] = {};
  int lines = 0;
  index_t length = p.rows;  // of x, as far as can be told
  for (int i = 0; i < cpu_spmv_tuning::sampled_entries; ++i) {
    const auto column = p.columns[first + i];
    const std::uint64_t slot = static_cast<std::uint64_t>(column) / cpu::line_of<T> * 0x9e3779b97f4a7c15U >> 56;
    lines += 1 - std::exchange(seen[slot], std::uint8_t{1});
    length = max(length, static_cast<index_t>(column));
  }
  return lines > cpu_spmv_tuning::scattered_lines && length > cpu_spmv_tuning::scattered_bytes / index_t{sizeof(T)};
}

// Scalar: on most processors a vector gather is no faster than its loads, and most rows are short.
template <x_access Access, class T, class Matrix>
class entry_summer {
 public:
  explicit entry_summer(const sparse_product<Matrix, T>& p)
      : columns_(p.columns),
        values_(p.values),
        x_step_(static_cast<std::uintptr_t>(p.x_stride) * sizeof(T)),
        x_origin_(reinterpret_cast<std::uintptr_t>(p.x) - static_cast<std::uintptr_t>(p.base) * x_step_) {}

  [[gnu::always_inline]] T operator()(index_t first, index_t last) const {
    index_t e = first;
    T even{};
    T odd{};
    prefetch_matrix(e);
    if (last - e >= 4) {
      T more[2] = {};
      do {
        even = add(e, even);
        odd = add(e + 1, odd);
        more[0] = add(e + 2, more[0]);
        more[1] = add(e + 3, more[1]);
        e += 4;
        prefetch_matrix(e);
      } while (last - e >= 4);
      even = even + more[0];
      odd = odd + more[1];
    }
    if (last - e >= 2) {
      even = add(e, even);
      odd = add(e + 1, odd);
      e += 2;
    }
    return (e < last ? add(e, even) : even) + odd;
  }

 private:
  const T* x_of(index_t e) const {
    const std::uintptr_t step = Access == x_access::strided ? x_step_ : sizeof(T);
    return bit_cast<const T*>(x_origin_ + static_cast<std::uintptr_t>(columns_[e]) * step);
  }

  void prefetch_matrix(index_t e) const {
    cpu::prefetch(values_, e + cpu_spmv_tuning::matrix_lookahead);
    cpu::prefetch(columns_, e + cpu_spmv_tuning::matrix_lookahead);
  }

  T add(index_t e, T sum) const {
    if constexpr (Access == x_access::prefetched) __builtin_prefetch(x_of(e + cpu_spmv_tuning::x_lookahead));
    return multiply_add(convert<T>(values_[e]), *x_of(e), sum);
  }

  const typename Matrix::index* columns_;
  const typename Matrix::value* values_;
  std::uintptr_t x_step_;
  std::uintptr_t x_origin_;  // the address of column 0, which is before x when the base is 1
};

// Checks columns from `first` to a little past `needed`, while the walk's prefetches have them in cache. Returns where
// it ended, or -1 at a bad one.
template <class T, class Matrix>
[[gnu::noinline]] index_t check_columns(const sparse_product<Matrix, T>& p, index_t first, index_t needed) {
  const index_t end = min(max(needed, first + cpu_spmv_tuning::checked_entries), p.entries);
  return detail::holds_all(column_range<typename Matrix::index>::of(p.base, p.cols), p.columns, first, end) ? end : -1;
}

// Follows the path from `at` to step `until`, and writes the rows that lie wholly between. The problem is a copy, which
// those stores cannot alias. At a bad column it stops, and returns a row of -1.
template <x_access Access, class T, class Matrix>
[[gnu::noinline]] path_point walk_part(sparse_product<Matrix, T> p, path_point at, index_t until, bool is_known_valid,
                                       spmv_part_ends<T>& ends) {
  const entry_summer<Access, T, Matrix> sum(p);
  const sparse_product<Matrix, T> for_checks = p;  // or p's address would escape
  index_t checked = is_known_valid ? p.entries : at.entry;
  const auto is_sound_to = [&](index_t end) {
    if (__builtin_expect(end > checked, 0)) checked = detail::check_columns(for_checks, checked, end);
    return checked >= 0;
  };
  ends.first_row = at.row;
  if (at.row < p.rows && p.row_end(at.row) + at.row < until) {
    if (!is_sound_to(p.row_end(at.row))) return {-1, 0};
    ends.head = sum(at.entry, p.row_end(at.row));
    at = {at.row + 1, p.row_end(at.row)};
    for (; at.row < p.rows; ++at.row) {
      const index_t end = p.row_end(at.row);
      if (end + at.row >= until) break;
      if (!is_sound_to(end)) return {-1, 0};
      T* const y = p.y + at.row * p.y_stride;
      *y = scale_and_add(p.alpha, sum(at.entry, end), p.beta, y);
      at.entry = end;
    }
  }
  if (!is_sound_to(until - at.row)) return {-1, 0};
  ends.last_row = at.row;
  ends.tail = sum(at.entry, until - at.row);
  return {at.row, until - at.row};
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
