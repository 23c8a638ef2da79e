// A sparse product as the kernels see it, and the merge path that divides it.
//
// Merrill and Garland, "Merge-based parallel sparse matrix-vector multiplication" (SC16): merging the rows' ends with
// the entries' numbers gives a path of rows + entries steps, and equal parts of it are equal work whatever the rows'
// lengths.
#pragma once

#include <limits>

#include <league/core/csr.hpp>
#include <league/core/number.hpp>
#include <league/core/search.hpp>
#include <league/core/strided_rows.hpp>
#include <league/gpu/hints.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// A complex number that is copied whole from memory to memory stays on a GPU's stack between the two.
template <class T>
T by_parts(const T& x) {
  if constexpr (is_complex<T>) {
    return {x.re, x.im};
  } else {
    return x;
  }
}

// A place on the merge path: the rows that are finished, and the entries that are consumed.
struct path_point {
  index_t row;
  index_t entry;
};

// Whether the merge path ends a row within so many steps.
template <class Offset, class Index = index_t>
struct ends_within {
  const Offset* row_ends;
  Index steps;

  bool operator()(Index row) const { return static_cast<Index>(row_ends[row]) < steps - row; }
};

// Tells the columns that are in range, by one comparison in their own width.
template <class Index>
struct column_range {
  using word = std::make_unsigned_t<Index>;

  word base;
  word last;

  // There is at least one column.
  static column_range of(index_t base, index_t cols) {
    constexpr auto most = static_cast<std::uint64_t>(std::numeric_limits<Index>::max());
    return {static_cast<word>(base),
            static_cast<word>(min(static_cast<std::uint64_t>(cols - 1), most - static_cast<std::uint64_t>(base)))};
  }

  // From zero. One below the base wraps around to above `last`.
  word place(Index column) const { return static_cast<word>(column) - base; }
  bool holds(Index column) const { return place(column) <= last; }
};

// Without a branch, so that a CPU's loop is in vectors.
template <class Index>
bool holds_all(column_range<Index> range, const Index* columns, index_t first, index_t end, index_t step = 1) {
  typename column_range<Index>::word greatest = 0;
  for (index_t e = first; e < end; e += step) greatest = max(greatest, range.place(columns[e]));
  return greatest <= range.last;
}

// Where a matrix's entries are. offsets[0] is base, and offsets[rows] is entries + base.
template <class Index, class Offset>
struct sparse_pattern {
  using index = Index;
  using offset = Offset;

  index_t rows;
  index_t entries;
  const Offset* offsets;
  const Index* columns;
  index_t base;  // 0 or 1, in offsets and columns alike

  // `memory` is a team or a group.
  template <class Memory>
  sparse_pattern in(Memory memory) const {
    return {rows, entries, memory.global(offsets), memory.global(columns), base};
  }

  index_t row_start(index_t row) const { return static_cast<index_t>(offsets[row]) - base; }
  index_t row_end(index_t row) const { return row_start(row + 1); }
  index_t column(index_t entry) const { return static_cast<index_t>(columns[entry]) - base; }

  bool has_sound_ends() const {
    return static_cast<index_t>(offsets[0]) == base && static_cast<index_t>(offsets[rows]) == entries + base;
  }

  // Where the path is after `steps` steps.
  path_point locate(index_t steps) const {
    const index_t row = detail::first_not(max<index_t>(steps - entries, 0), min(steps, rows),
                                          ends_within<Offset>{offsets + 1, steps + base});
    return {row, steps - row};
  }
};

template <class Value, class Index, class Offset>
struct sparse_rows : sparse_pattern<Index, Offset> {
  using value = Value;
  using pattern = sparse_pattern<Index, Offset>;

  const Value* values;
};

// y = alpha a x + beta y, in number_t types, for `width` vectors. The matrix has entries. An element of x's vectors is
// adjacent to the next vector's.
template <class Matrix, class In, class Out = In>
struct sparse_product : Matrix {
  using sum = accumulator_t<In>;

  const In* x;
  index_t x_stride;
  Out* y;
  index_t y_stride;
  sum alpha;
  sum beta;
  index_t width;
  index_t y_vector_stride;
  index_t cols;

  template <class Memory>
  sparse_product in(Memory memory) const {
    return {{Matrix::in(memory), memory.global(this->values)},
            memory.global(x),
            x_stride,
            memory.global(y),
            y_stride,
            alpha,
            beta,
            width,
            y_vector_stride,
            cols};
  }

  void write(index_t row, index_t vector, sum total) const {
    Out* const place = y + row * y_stride + vector * y_vector_stride;
    *place = convert<Out>(scale_and_add(alpha, total, beta, place));
  }

  // For a total that took in a block's padding. A zero of that times an infinity of x is NaN, so one that is not finite
  // is made again from the entries alone.
  void write_padded(index_t row, index_t vector, sum total) const {
    if (!is_finite(total)) {
      total = {};
      LEAGUE_NO_UNROLL
      for (index_t e = this->row_start(row); e < this->row_end(row); ++e) {
        total =
            multiply_add(convert<sum>(this->values[e]), convert<sum>(x[this->column(e) * x_stride + vector]), total);
      }
    }
    write(row, vector, total);
  }
};

// For the patterns kernel, a byte for each row. A row that is not zero there has the columns of the row `distance`
// before it, or with `shifts` those columns plus that distance. The rows between are in the same run.
struct row_repeat {
  static constexpr int window = 128;  // no run crosses a multiple of this

  std::uint8_t bits;

  int distance() const { return bits % window; }
  bool shifts() const { return bits >= window; }
};

LEAGUE_END_INLINE

template <class T, class Index, class Offset>
sparse_rows<number_t<T>, std::remove_cv_t<Index>, std::remove_cv_t<Offset>> sparse_rows_of(
    const csr_view<T, Index, Offset>& a) {
  return {{a.rows(), a.nonzeros(), a.offsets().data(), a.columns().data(), a.base() == index_base::one ? 1 : 0},
          detail::as_numbers(a.values().data())};
}

}  // namespace league::detail
