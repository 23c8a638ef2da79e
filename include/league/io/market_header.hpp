// The banner and size line of a Matrix Market file, and the checks on what they claim.
#pragma once

#include <initializer_list>
#include <utility>

#include <league/io/text_reader.hpp>

namespace league::detail::io {

enum class market_field { real, complex, pattern };
enum class market_symmetry { general, symmetric, skew, hermitian };

struct market_header {
  bool is_vector;  // with one size and one index, where a matrix has two
  bool is_array;
  market_field field;
  market_symmetry symmetry;
  index_t rows;
  index_t cols;
  index_t entries;    // the lines of data
  index_t size_line;  // for messages

  bool is_mirrored() const { return symmetry != market_symmetry::general; }
  int indices() const { return is_array ? 0 : (is_vector ? 1 : 2); }
  int numbers() const { return field == market_field::complex ? 2 : (field == market_field::real ? 1 : 0); }
};

// What the caller's types and options can hold.
struct market_limits {
  bool takes_complex;
  index_t largest_index;
  index_t largest_offset;
  index_t max_empty_rows;
};

// Not std::tolower, which follows the locale.
inline std::string lower_case(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

template <class Meaning>
Meaning keyword(text_reader& text, const char* name, std::initializer_list<std::pair<const char*, Meaning>> choices) {
  const std::string_view word = text.word();
  std::string known;
  for (const auto& [spelling, meaning] : choices) {
    if (lower_case(word) == spelling) return meaning;
    known += join(known.empty() ? "" : ", ", spelling);
  }
  text.fail_here("the banner's ", name, " is ", word.empty() ? "missing" : text_reader::quoted(word),
                 ", but must be one of: ", known);
}

// Skips comments. False at the end of the file.
inline bool next_data_line(text_reader& text) {
  while (text.next_line()) {
    if (text.peek() != '%') return true;
  }
  return false;
}

inline void check_line_end(const text_reader& text, const char* expected) {
  if (!text.at_line_end() && text.peek() != '%') {
    text.fail_here("unexpected ", text.quoted_field(), " after ", expected);
  }
}

inline void read_banner(text_reader& text, market_header& header) {
  if (!text.next_line()) text.fail_here("the file is empty");
  const std::string_view first = text.word();
  if (const std::string banner = lower_case(first); banner != "%%matrixmarket" && banner != "%matrixmarket") {
    text.fail_here("a Matrix Market file starts with %%MatrixMarket, but this one starts with ",
                   text_reader::quoted(first));
  }
  header.is_vector = keyword<bool>(text, "object", {{"matrix", false}, {"vector", true}});
  header.is_array = keyword<bool>(text, "format", {{"coordinate", false}, {"array", true}});
  header.field = keyword<market_field>(text, "field",
                                       {{"real", market_field::real},
                                        {"double", market_field::real},
                                        {"integer", market_field::real},
                                        {"unsigned-integer", market_field::real},
                                        {"complex", market_field::complex},
                                        {"pattern", market_field::pattern}});
  header.symmetry = keyword<market_symmetry>(text, "symmetry",
                                             {{"general", market_symmetry::general},
                                              {"symmetric", market_symmetry::symmetric},
                                              {"skew-symmetric", market_symmetry::skew},
                                              {"hermitian", market_symmetry::hermitian}});
  check_line_end(text, "the banner's symmetry");
  if (header.is_array && header.field == market_field::pattern) text.fail_here("an array cannot be a pattern");
}

inline index_t read_count(text_reader& text, const char* name) {
  const index_t count = text.integer(name);
  if (count < 0) text.fail_here(name, " is ", count, ", but cannot be negative");
  return count;
}

inline index_t array_entries(const text_reader& text, const market_header& header) {
  index_t all = 0;
  if (__builtin_mul_overflow(header.rows, header.cols, &all)) {
    text.fail_here("an array of ", header.rows, "x", header.cols, " has more than 2^63 entries");
  }
  if (!header.is_mirrored()) return all;
  return (all - header.rows) / 2 + (header.symmetry == market_symmetry::skew ? 0 : header.rows);
}

inline void read_sizes(text_reader& text, market_header& header) {
  if (!next_data_line(text)) text.fail_here("the file ends before its line of sizes");
  header.size_line = text.line();
  // Some programs write a vector as they would a matrix of one column.
  header.is_vector = header.is_vector && text.fields_left() <= (header.is_array ? 1 : 2);
  header.rows = read_count(text, "the number of rows");
  header.cols = header.is_vector ? 1 : read_count(text, "the number of columns");
  if (header.is_mirrored() && header.rows != header.cols) {
    text.fail_here("a matrix of ", header.rows, "x", header.cols, " is not square, so its symmetry must be general");
  }
  header.entries = header.is_array ? array_entries(text, header) : read_count(text, "the number of entries");
  check_line_end(text, header.is_array ? "an array's rows and columns" : "the rows, columns and entries");
}

inline void check_offsets(const text_reader& text, const market_header& header, index_t entries,
                          const market_limits& limits) {
  if (entries > limits.largest_offset) {
    text.fail_at(header.size_line, entries, " entries are too many for offsets of at most ", limits.largest_offset,
                 "; use read_matrix_market<T, Index, std::int64_t>");
  }
}

// For a data line that has not been read yet. It names the banner if that is the likely cause.
inline void check_has_numbers(const text_reader& text, const market_header& header) {
  const int numbers = text.fields_left() - header.indices();
  if (numbers == 0 && header.numbers() > 0) {
    text.fail_here("the value is due, but the entry has no value; if none has, the banner's field should be pattern");
  }
  if (numbers == 1 && header.numbers() == 2) {
    text.fail_here("the imaginary part is due, but the entry has none; if none has, the banner's field should be real");
  }
  if (numbers < 0) {
    text.fail_here(
        "the entry has too few fields for a row and a column; if the lines hold only values, the banner's "
        "format should be array");
  }
}

// A file that is too short for its claim may be whole, and have entries that are shorter than the banner says.
[[noreturn]] inline void fail_too_short(text_reader& text, const market_header& header, index_t bytes, index_t most) {
  for (index_t e = 0; next_data_line(text); ++e) {
    const bool may_be_cut = e + 1 < header.entries && text.is_last_line();
    if (!may_be_cut) check_has_numbers(text, header);
  }
  text.fail_at(header.size_line, "the header claims ", header.entries, " entries, but the ", bytes,
               " bytes after it hold at most ", most, "; is the file truncated?");
}

// Nothing is allocated on the header's word until this has passed.
inline void check_claims(text_reader& text, const market_header& header, const market_limits& limits) {
  const int shortest_entry = 2 * (header.indices() + header.numbers());  // a digit and a separator for each field
  if (const auto bytes = text.bytes_left(); bytes && header.entries > *bytes / shortest_entry) {
    fail_too_short(text, header, *bytes, *bytes / shortest_entry);
  }
  if (max(header.rows, header.cols) > limits.largest_index) {
    text.fail_here("a matrix of ", header.rows, "x", header.cols, " is too large for indices of at most ",
                   limits.largest_index, "; use read_matrix_market<T, std::int64_t>");
  }
  check_offsets(text, header, header.entries, limits);
  index_t empty_rows = max<index_t>(header.rows - header.entries, 0);
  if (header.is_mirrored()) empty_rows = max<index_t>(empty_rows - header.entries, 0);
  if (empty_rows > limits.max_empty_rows) {
    text.fail_here("the header claims ", header.rows, " rows for ", header.entries,
                   " entries; raise max_empty_rows from ", limits.max_empty_rows, " if that is meant");
  }
}

inline market_header read_header(text_reader& text, const market_limits& limits) {
  market_header header{};
  read_banner(text, header);
  if (header.field == market_field::complex && !limits.takes_complex) {
    text.fail_here("the file is complex, but a real matrix was asked for; read it as std::complex");
  }
  read_sizes(text, header);
  check_claims(text, header, limits);
  return header;
}

}  // namespace league::detail::io
