// Sparse matrices on the host, from a file or generated with random values and sorted columns, and the check of a
// product.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include <league/matrix_market.hpp>

#include "support/data.hpp"

namespace league::bench {

// Calls visit(matrix), in double or complex double as the file is.
template <class Visit>
void with_matrix_file(const std::string& path, const Visit& visit) {
  detail::io::text_reader text(detail::io::market_operation, path);
  detail::io::market_header header{};
  read_banner(text, header);
  if (header.field == detail::io::market_field::complex) return visit(read_matrix_market<std::complex<double>>(path));
  visit(read_matrix_market<double>(path));
}

// `append_row(row, columns)` appends a row's columns.
template <class AppendRow>
csr_matrix<double> generate_matrix(index_t rows, index_t expected_entries, const AppendRow& append_row) {
  tensor<std::int32_t, 1> offsets(device::host(), rows + 1);
  std::vector<std::int32_t> columns;
  columns.reserve(static_cast<std::size_t>(expected_entries));
  offsets(0) = 0;
  for (index_t row = 0; row < rows; ++row) {
    append_row(row, columns);
    offsets(row + 1) = static_cast<std::int32_t>(columns.size());
  }
  return {rows, rows, std::move(offsets), to_device(device::host(), view_of(columns)),
          random_tensor<double>(4, columns.size())};
}

// Each point of a cubic grid, with its 26 neighbours. With several unknowns at a point, each pair is a dense block.
inline csr_matrix<double> stencil_27(index_t side, index_t unknowns = 1) {
  const index_t rows = side * side * side * unknowns;
  return generate_matrix(rows, 27 * unknowns * rows, [=](index_t row, std::vector<std::int32_t>& columns) {
    const index_t point = row / unknowns;
    const auto near = [side](index_t at, const auto& visit) {
      for (index_t i = std::max<index_t>(at - 1, 0); i <= std::min(at + 1, side - 1); ++i) visit(i);
    };
    near(point / (side * side), [&](index_t z) {
      near(point / side % side, [&](index_t y) {
        near(point % side, [&](index_t x) {
          for (index_t u = 0; u < unknowns; ++u)
            columns.push_back(static_cast<std::int32_t>(((z * side + y) * side + x) * unknowns + u));
        });
      });
    });
  });
}

// Each row of 16 by 16 blocks has 8 of them, at random, and half of a block's places hold entries.
inline csr_matrix<double> pruned_blocks(index_t rows) {
  const index_t stretch = std::max<index_t>(rows / 16 / 8, 1);
  return generate_matrix(rows, 64 * rows, [=](index_t row, std::vector<std::int32_t>& columns) {
    for (index_t b = 0; b < 8; ++b) {
      const index_t left = 16 * (b * stretch + static_cast<index_t>(random_word(6, row / 16 * 8 + b) >> 1) % stretch);
      for (index_t col = left; col < std::min(left + 16, rows); ++col) {
        if ((random_word(7, row * 8 + b) >> (col - left) & 1) != 0) columns.push_back(static_cast<std::int32_t>(col));
      }
    }
  });
}

// Chung and Lu's random graph, with 16 edges drawn for each vertex on average. The vertex of rank r has weight r^-0.8,
// so degrees follow a power law with exponent 2.25. Ranks are scattered over the rows, so there is no locality to find.
inline csr_matrix<double> power_law_graph(int log_vertices) {
  const index_t vertices = index_t{1} << log_vertices;
  const index_t edges = 16 * vertices;
  constexpr std::uint32_t scatter = 0x9e3779b1U;
  constexpr std::uint32_t gather = 0x0e8b2f51U;
  static_assert(scatter * gather == 1, "these are inverses modulo every power of two");
  const auto edges_before = [=](index_t rank) {
    return static_cast<index_t>(static_cast<double>(edges) * std::pow(std::ldexp(rank, -log_vertices), 0.2));
  };
  return generate_matrix(vertices, edges, [=](index_t row, std::vector<std::int32_t>& columns) {
    const index_t rank = (row * gather) & (vertices - 1);
    const auto first = static_cast<std::ptrdiff_t>(columns.size());
    for (index_t edge = edges_before(rank), last = edges_before(rank + 1); edge < last; ++edge) {
      const double u = random_fraction(5, edge);
      const auto target = static_cast<index_t>(u * u * u * u * u * static_cast<double>(vertices));
      columns.push_back(static_cast<std::int32_t>((target * scatter) & (vertices - 1)));
    }
    std::sort(columns.begin() + first, columns.end());
    columns.erase(std::unique(columns.begin() + first, columns.end()), columns.end());
  });
}

// Whether y is a x, within its rounding.
template <class T>
bool is_product(const csr_matrix<T>& a, const tensor<T, 1>& x, const std::vector<T>& y) {
  bool right = true;
#pragma omp parallel for schedule(dynamic, 4096) reduction(&& : right)
  for (index_t row = 0; row < a.rows(); ++row) {
    reference_of<T> sum;
    for (index_t e = a.offsets()(row); e < a.offsets()(row + 1); ++e) sum.add(a.values()(e), x(a.columns()(e)));
    right = right && sum.admits(y[row]);
  }
  return right;
}

}  // namespace league::bench
