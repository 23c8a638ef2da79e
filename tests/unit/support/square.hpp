// Square sparse matrices with a dominant diagonal, and their rows in long double, for the triangular solves' tests.
#pragma once

#include <algorithm>
#include <map>

#include "support/sparse.hpp"

namespace league::test {

using exact_rows = std::vector<std::map<index_t, exact>>;

inline exact operator-(exact a, exact b) { return {a.re - b.re, a.im - b.im}; }

// Repeated columns are added.
template <class Matrix>
exact_rows exact_rows_of(const Matrix& a) {
  const index_t base = a.base() == index_base::one ? 1 : 0;
  const auto offsets = to_vector(a.offsets());
  const auto columns = to_vector(a.columns());
  const auto values = to_vector(a.values());
  exact_rows rows(static_cast<std::size_t>(a.rows()));
  for (index_t row = 0; row < a.rows(); ++row) {
    for (auto e = offsets[row] - base; e < offsets[row + 1] - base; ++e) {
      exact& place = rows[row][static_cast<index_t>(columns[e]) - base];
      place = place + widen(values[e]);
    }
  }
  return rows;
}

// Each point of a grid with its 26 neighbours.
inline row_lists grid(index_t nx, index_t ny, index_t nz) {
  return {nx * ny * nz, generate(nx * ny * nz, [&](index_t row) {
            std::vector<index_t> columns;
            for (index_t k = 0; k < 27; ++k) {
              const index_t x = row % nx + k % 3 - 1;
              const index_t y = row / nx % ny + k / 3 % 3 - 1;
              const index_t z = row / nx / ny + k / 9 - 1;
              if (std::min({x, y, z, nx - 1 - x, ny - 1 - y, nz - 1 - z}) >= 0)
                columns.push_back((z * ny + y) * nx + x);
            }
            return columns;
          })};
}

// Short rows in no order, with repeated columns and diagonals, and a few long rows.
inline row_lists tangled(index_t n) {
  row_lists made = scattered(n, generate(n, [n](index_t row) { return row % 97 == 60 ? n : random_below(6); }));
  for (index_t row = 0; row < n; ++row) {
    std::vector<index_t>& columns = made.rows[row];
    for (index_t copy = 0; copy <= row % 5 / 4; ++copy)
      columns.insert(columns.begin() + random_below(static_cast<int>(columns.size()) + 1), row);
  }
  return made;
}

// Between them: one level, a level for each row, every width of a group of lanes, and rows that need the whole warp.
inline std::vector<row_lists> square_patterns() {
  const auto arrow = [](index_t row, index_t col) { return row == col || row % 149 == 0 || col % 149 == 0; };
  return {banded(1, 0),  banded(257, 0), banded(67, 1), grid(5, 4, 6), tangled(270), where_holds(150, 150, arrow),
          banded(37, 40)};
}

// Makes each row's diagonal about 2, and the sum of its other entries' sizes less than 1.
template <class T, class Index, class Offset>
void make_dominant(sparse_operand<T, Index, Offset>& a) {
  using real = detail::real_t<T>;
  a.draw_values();
  auto value = a.values.begin();
  for (index_t row = 0; row < a.matrix.rows(); ++row) {
    const std::vector<index_t>& columns = a.pattern.rows[row];
    const auto copies = static_cast<real>(std::count(columns.begin(), columns.end(), row));
    for (const index_t col : columns) {
      *value = col == row ? (*value / real{4} + real{2}) / copies : *value / static_cast<real>(2 * columns.size());
      ++value;
    }
  }
  copy(view_of(a.values), a.matrix.values());
}

template <class T, class Index = std::int32_t, class Offset = Index>
sparse_operand<T, Index, Offset> dominant(const row_lists& pattern, index_base base = index_base::zero) {
  sparse_operand<T, Index, Offset> a(pattern, base);
  make_dominant(a);
  return a;
}

inline exact divided(exact a, exact b) {
  const long double size = b.re * b.re + b.im * b.im;
  return a * exact{b.re / size, -b.im / size};
}

template <class T>
std::vector<exact> widened(view<T, 1> v) {
  return generate(v.size(), [&](index_t i) { return widen(v(i)); });
}

// One sweep of Gauss-Seidel on the columns for which `uses(row, col)`. From zero, that is a triangular solve.
template <class Uses>
void plain_sweep(const exact_rows& a, const std::vector<exact>& b, std::vector<exact>& x, bool backward,
                 bool unit_diagonal, Uses uses) {
  const auto n = static_cast<index_t>(a.size());
  for (index_t i = 0; i < n; ++i) {
    const index_t row = backward ? n - 1 - i : i;
    exact rest = b[row];
    for (const auto& [col, value] : a[row]) {
      if (col != row && uses(row, col)) rest = rest - value * x[col];
    }
    x[row] = unit_diagonal ? rest : divided(rest, a[row].at(row));
  }
}

inline std::vector<exact> plain_solve(const exact_rows& a, const std::vector<exact>& b, bool upper,
                                      bool unit_diagonal) {
  std::vector<exact> x(b.size());
  plain_sweep(a, b, x, upper, unit_diagonal, [=](index_t row, index_t col) { return (col > row) == upper; });
  return x;
}

// For a dominant matrix and vectors below 2: each row's rounding is at most doubled by the later ones, in each sweep.
template <class T>
void require_solution(const std::vector<T>& got, const std::vector<exact>& want, const row_lists& pattern) {
  std::size_t longest = 0;
  for (const auto& row : pattern.rows) longest = std::max(longest, row.size());
  REQUIRE(got.size() == want.size());
  for (std::size_t i = 0; i < want.size(); ++i)
    require_close(got[i], want[i], sum_tolerance<T>(static_cast<index_t>(longest), 8, want[i]), i);
}

}  // namespace league::test
