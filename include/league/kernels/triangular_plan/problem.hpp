// A sparse triangle in the order of its solve, and the one or two sweeps that a call makes.
#pragma once

#include <league/core/raw.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {

using row_number = std::uint32_t;

// In the place of an entry's column.
inline constexpr row_number diagonal_entry = 0xfffffffeU;
inline constexpr row_number ignored_entry = 0xffffffffU;

inline constexpr index_t most_triangle_rows = std::numeric_limits<std::int32_t>::max();

LEAGUE_BEGIN_INLINE

// One triangle of a square matrix. Its rank of a row counts from the corner where the solve starts.
template <class Pattern>
struct triangle_of {
  Pattern pattern;
  bool upper;

  // Also the row of a rank.
  index_t rank(index_t row) const { return upper ? pattern.rows - 1 - row : row; }
};

// The rows have positions, and each depends only on rows before it. A row keeps its span: its entries from the first to
// the last that is in the triangle. So its values can be read from the matrix itself, whatever the order of its
// columns.
template <class T, class Word>
struct packed_triangle {
  const Word* rows;             // the row at each position
  const row_number* positions;  // of each row
  const Word* starts;           // of each position's span in `places`, and the end of the last
  const Word* origins;          // of each position's span in `values`
  const row_number* places;  // of the unknown that each entry multiplies: its row on a CPU, and its position on a GPU
  const T* values;
  int has_diagonal;
  int width_bits;  // a GPU gives a row 2^width_bits lanes
};

// A CPU's threads claim runs of positions, in order.
struct row_task {
  row_number first;
  row_number after;  // the tasks below this number must have finished
};

struct task_list {
  const row_task* tasks;  // and one more, for the end of the last
  index_t count;
  int threads;  // that the order was made for
  bool upper;
  bool is_regular;  // no span has an ignored entry, and a diagonal is one entry, at the span's end or an upper one's
                    // start
};

enum class sweep_kind {
  one,           // x = first \ b
  factors,       // x = second \ (first \ b)
  gauss_seidel,  // x = second \ (d (first \ b)), where both have the diagonal d
  smooth         // the same two sweeps, from the x that is given
};

template <class T, class Word>
struct sweep_problem {
  index_t n;
  sweep_kind kind;
  packed_triangle<T, Word> first;
  packed_triangle<T, Word> second;
  const T* b;
  index_t b_stride;
  T* x;
  index_t x_stride;
  T* old_sums;      // for `smooth`: the second triangle without its diagonal, times the x that was given
  int* is_suspect;  // pinned; set if a diagonal or a result is not finite
};

LEAGUE_END_INLINE
}  // namespace league::detail
