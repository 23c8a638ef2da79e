// The data lines of a Matrix Market file, as zero-based triplets in file order.
#pragma once

#include <algorithm>
#include <vector>

#include <league/core/memory.hpp>
#include <league/io/plain_lines.hpp>

namespace league::detail::io {

template <class Real>
Real read_real(text_reader& text, const char* name) {
  const double value = text.real(name);
  if (overflows<Real>(value)) text.fail_here(name, " is too large for a float; read the file as double");
  return static_cast<Real>(value);
}

template <class Number>
Number read_value(text_reader& text, market_field field) {
  using real = real_t<Number>;
  if (field == market_field::pattern) {
    check_line_end(text, "the row and column of a pattern's entry");
    return convert<Number>(real{1});
  }
  auto value = convert<Number>(read_real<real>(text, "the value"));
  if constexpr (is_complex<Number>) {
    if (field == market_field::complex) value.im = read_real<real>(text, "the imaginary part");
  }
  check_line_end(text, field == market_field::complex ? "the imaginary part" : "a real entry's value");
  return value;
}

inline index_t read_index(text_reader& text, const char* name, index_t extent) {
  const index_t index = text.integer(name);
  if (index < 1 || index > extent) {
    text.fail_here(name, " is ", index, ", outside 1 to ", extent, index == 0 ? "; Matrix Market counts from 1" : "");
  }
  return index - 1;
}

// An array lists its columns in turn, each from this row down.
inline index_t first_listed_row(market_symmetry symmetry, index_t col) {
  return symmetry == market_symmetry::general ? 0 : col + (symmetry == market_symmetry::skew ? 1 : 0);
}

// A file that says it is symmetric and lists both halves would have its values doubled, which is seldom meant.
template <class Number, class Index>
void check_listed_once(const text_reader& text, const std::vector<triplet<Number, Index>>& entries, index_t line) {
  std::vector<std::pair<Index, Index>> lower;
  for (const auto& e : entries) {
    if (e.row > e.col) lower.emplace_back(e.row, e.col);
  }
  std::sort(lower.begin(), lower.end());
  for (const auto& e : entries) {
    if (e.row < e.col && std::binary_search(lower.begin(), lower.end(), std::pair(e.col, e.row))) {
      text.fail_at(line, "from here on both triangles have entries, and (", e.row + 1, ", ", e.col + 1,
                   ") is listed with its mirror image; list one of each pair, or make the symmetry general");
    }
  }
}

template <class Number, class Index>
std::vector<triplet<Number, Index>> read_entries(text_reader& text, const market_header& header) {
  std::vector<triplet<Number, Index>> entries;
  if (text.bytes_left()) entries.reserve(static_cast<std::size_t>(header.entries));  // a pipe's claim is unchecked
  advise_huge_pages(entries.data(), entries.capacity() * sizeof(entries[0]));
  index_t row = first_listed_row(header.symmetry, 0) - 1;
  index_t col = 0;
  index_t first_line_in_triangle[2] = {0, 0};
  plain_lines<Number, Index> fast;
  index_t refused_block = 0;
  for (index_t e = 0; e < header.entries; e = static_cast<index_t>(entries.size())) {
    if (header.indices() == 2 && text.bytes_read() != refused_block) {
      if (fast.take(text, header, entries, first_line_in_triangle)) continue;
      refused_block = text.bytes_read();
    }
    if (!next_data_line(text)) {
      text.fail_here("the file ends after ", e, " of the ", header.entries, " entries that line ", header.size_line,
                     " claims");
    }
    if (!header.is_array) {
      check_has_numbers(text, header);
      row = read_index(text, "the row", header.rows);
      col = header.is_vector ? 0 : read_index(text, "the column", header.cols);
    } else if (++row == header.rows) {
      row = first_listed_row(header.symmetry, ++col);
    }
    const auto value = read_value<Number>(text, header.field);
    if (row != col) {
      index_t& first_line = first_line_in_triangle[row > col ? 1 : 0];
      if (first_line == 0) first_line = text.line();
    } else if (header.symmetry == market_symmetry::skew && !is_zero(value)) {
      text.fail_here("the diagonal of a skew-symmetric matrix is zero, but (", row + 1, ", ", col + 1, ") is not");
    }
    entries.push_back({static_cast<Index>(row), static_cast<Index>(col), value});
  }
  if (next_data_line(text)) {
    text.fail_here("there is more than the ", header.entries, " entries that line ", header.size_line,
                   " claims: ", text.quoted_field());
  }
  const auto [upper, lower] = first_line_in_triangle;
  if (header.is_mirrored() && upper > 0 && lower > 0) check_listed_once(text, entries, max(upper, lower));
  return entries;
}

}  // namespace league::detail::io
