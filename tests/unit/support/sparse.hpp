// Sparse matrices of many shapes for the tests, and the check of a product against long double.
#pragma once

#include <league/core/csr.hpp>

#include "support/line.hpp"
#include "support/operand.hpp"

namespace league::test {

// Each row's columns, in any order and perhaps repeated.
struct row_lists {
  index_t cols;
  std::vector<std::vector<index_t>> rows;
};

// `holds(row, col)` says where the entries are.
template <class Holds>
row_lists where_holds(index_t rows, index_t cols, Holds holds) {
  row_lists made{cols, std::vector<std::vector<index_t>>(static_cast<std::size_t>(rows))};
  for (index_t i = 0; i < rows * cols; ++i) {
    if (holds(i / cols, i % cols)) made.rows[i / cols].push_back(i % cols);
  }
  return made;
}

inline row_lists scattered(index_t cols, const std::vector<index_t>& lengths) {
  return {cols, generate(static_cast<index_t>(lengths.size()), [&](index_t row) {
            return generate(lengths[row], [&](index_t) { return index_t{random_below(static_cast<int>(cols))}; });
          })};
}

inline row_lists banded(index_t n, index_t reach) {
  return where_holds(n, n, [=](index_t row, index_t col) { return std::abs(row - col) <= reach; });
}

// Dense squares of `side`, on three block diagonals.
inline row_lists block_banded(index_t n, index_t side) {
  return where_holds(n, n, [=](index_t row, index_t col) { return std::abs(row / side - col / side) <= 1; });
}

// Empty rows, short ones, and a few that many teams must share.
inline row_lists skewed() {
  std::vector<index_t> lengths =
      generate(700, [](index_t row) { return index_t{row / 40 % 3 == 1 ? 0 : random_below(7)}; });
  lengths[2] = 5001;
  lengths[3] = 1024;
  lengths.back() = 2500;
  return scattered(3001, lengths);
}

// Between them: every kind of block, gathered or not; every kind of run; and ragged edges.
inline std::vector<row_lists> varied_patterns() {
  const auto fills = [](index_t row, index_t col) { return random_below(64) < (row / 16 * 7 + col / 16 * 13) % 64; };
  const auto far_apart = [](index_t row, index_t col) { return col % 37 == 0 && (row + col) % 11 != 0; };
  const auto changing_runs = [](index_t row, index_t col) {
    return (col + 200 - (row / 5 % 2 == 0 ? row : row / 5 * 5)) % 200 < 3;
  };
  return {scattered(1, {1}),
          scattered(9, {0, 3, 0, 0}),
          scattered(2, std::vector<index_t>(19, 40)),
          scattered(5000, std::vector<index_t>(300, 9)),
          skewed(),
          banded(301, 13),
          block_banded(131, 3),
          where_holds(70, 150, fills),
          where_holds(33, 1500, far_apart),
          where_holds(150, 200, changing_runs),
          where_holds(18, 300, [](index_t, index_t) { return true; })};
}

template <class T, class Index = std::int32_t, class Offset = Index>
struct sparse_operand {
  row_lists pattern;
  std::vector<T> values;
  csr_matrix<T, Index, Offset> matrix;

  explicit sparse_operand(row_lists lists, index_base base = index_base::zero) : pattern(std::move(lists)) {
    const index_t first = base == index_base::one ? 1 : 0;
    std::vector<Offset> offsets{static_cast<Offset>(first)};
    std::vector<Index> columns;
    for (const std::vector<index_t>& row : pattern.rows) {
      for (const index_t col : row) columns.push_back(static_cast<Index>(col + first));
      offsets.push_back(static_cast<Offset>(static_cast<index_t>(columns.size()) + first));
    }
    const device where = device::preferred();
    matrix = {static_cast<index_t>(pattern.rows.size()), pattern.cols,
              to_device(where, view_of(offsets)),        to_device(where, view_of(columns)),
              tensor<T, 1>(where, columns.size()),       base};
    draw_values();
  }

  void draw_values() {
    values = generate(matrix.nonzeros(), [](index_t) { return random_number<T>(); });
    copy(view_of(values), matrix.values());
  }

  // That `got` is 3 op(a) x - 2 y. The vectors are columns.
  template <class In, class Out>
  void require_product(view<In, 2> x, view<Out, 2> y, const std::vector<Out>& got, bool transposes = false,
                       bool conjugates = false) const {
    const index_t width = y.extent(1);
    std::vector<exact> want = generate(y.size(), [&](index_t i) { return widen(-2) * widen(y(i / width, i % width)); });
    std::vector<long double> scales = generate(y.size(), [&](index_t i) { return magnitude(want[i]); });
    std::vector<index_t> terms(want.size());
    auto value = values.begin();
    for (index_t row = 0; row < matrix.rows(); ++row) {
      for (const index_t col : pattern.rows[row]) {
        const exact factor = widen(3) * detail::conjugate_if(conjugates, widen(*value++));
        for (index_t j = 0; j < width; ++j) {
          const index_t place = (transposes ? col : row) * width + j;
          const exact element = widen(x(transposes ? row : col, j));
          want[place] = want[place] + factor * element;
          scales[place] += magnitude(factor) * magnitude(element);
          ++terms[place];
        }
      }
    }
    for (std::size_t i = 0; i < want.size(); ++i)
      require_close(got[i], want[i], sum_tolerance<Out>(terms[i], scales[i], want[i]), i);
  }
};

}  // namespace league::test
