// An incomplete LU factorisation without fill, in place, as the kernels see it.
//
// Row i takes its entries left of the diagonal in rising order. Entry k is divided by row k's pivot, and that multiple
// of row k's right part is subtracted from the entries that row i has. So every device makes the serial algorithm's
// operations, in its order.
#pragma once

#include <league/kernels/triangular_plan/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Each row has strictly rising columns, and its diagonal.
template <class T, class Index, class Offset>
struct ilu_problem {
  using word = unsigned_of<sizeof(Offset)>;

  sparse_pattern<Index, Offset> pattern;
  T* values;
  const word* rows;  // in an order in which the lower triangle can be solved
  word* diagonals;   // each row's entry
};

template <class T>
T quotient_of(T x, T pivot) {
  if constexpr (is_complex<T>) {
    return x * reciprocal_of(pivot);
  } else {
    return x / pivot;
  }
}

// Part of a row.
template <class T, class Index, class Count>
struct row_part {
  const Index* columns;
  T* values;
  Count length;

  struct is_before {
    const Index* columns;
    Index wanted;

    bool operator()(Count i) const { return columns[i] < wanted; }
  };

  // The length if it is not there.
  Count find(Index column) const {
    const Count place = first_not<Count>(0, length, is_before{columns, column});
    return place < length && columns[place] == column ? place : length;
  }
};

// to += factor from, where both have the column. Each entry of the shorter part is looked for in the longer, so that a
// dense row costs the rows that meet it only a logarithm.
template <class To, class From, class T>
void add_where_present(const To& to, const From& from, T factor, int first, int step) {
  if (from.length <= 4 * index_t{to.length}) {
    for (index_t j = first; j < from.length; j += step) {
      const T value = by_parts(from.values[j]);
      const auto i = to.find(from.columns[j]);
      if (i < to.length) to.values[i] = multiply_add(factor, value, by_parts(to.values[i]));
    }
  } else {
    for (index_t i = first; i < to.length; i += step) {
      const auto j = from.find(to.columns[i]);
      if (j < from.length) to.values[i] = multiply_add(factor, by_parts(from.values[j]), by_parts(to.values[i]));
    }
  }
}

template <class Pattern, class Word>
struct find_diagonal_entries {
  Pattern pattern;
  Word* diagonals;
  std::uint64_t* flags;  // cleared, unless null

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    if (!g.leads()) return;
    const Pattern a = pattern.in(g);
    g.global(diagonals)[row] = static_cast<Word>(
        first_not(a.row_start(row), a.row_end(row), is_below<typename Pattern::index>{a.columns, row + a.base}));
    if (flags != nullptr) g.global(flags)[row] = 0;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
