// The fast way through a block of a coordinate file's lines: threads parse pieces of it. It takes only lines that are
// right and ordinary. A block with any other is left to market_entries.hpp, which knows every form and every message.
#pragma once

#include <algorithm>
#include <vector>

#include <league/core/number.hpp>
#include <league/cpu/launch.hpp>
#include <league/io/market_header.hpp>
#include <league/io/short_decimal.hpp>

namespace league::detail::io {

template <class Number, class Index>
struct triplet {
  Index row;
  Index col;
  Number value;
};

// By the bits, for -ffast-math: from the least double that rounds to a float's infinity, up to a double's.
template <class Real>
bool overflows(double value) {
  const std::uint64_t magnitude = bit_cast<std::uint64_t>(value) << 1 >> 1;
  return std::is_same_v<Real, float> && magnitude >= 0x47effffff0000000U && magnitude < 0x7ff0000000000000U;
}

// Fields of lines that all have their terminator.
struct plain_fields {
  const char* at;
  const char* end;

  void skip_blanks() {
    while (is_blank(*at)) ++at;
  }

  bool end_field() {
    const bool is_end = ends_field(*at);
    skip_blanks();
    return is_end;
  }

  bool has_no_more() const { return ends_line(*at) || *at == '%'; }

  void skip_line() {
    while (!ends_line(*at)) ++at;
    at += at[0] == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1;
  }

  template <class Index>
  bool index(index_t extent, Index& result) {
    constexpr int most_digits = 18;
    const char* const start = at;
    std::uint64_t value = 0;
    at = add_digits(at, value);
    result = static_cast<Index>(value - 1);
    return at - start <= most_digits && value - 1 < static_cast<std::uint64_t>(extent) && end_field();
  }

  template <class Real>
  bool real(Real& result) {
    double value = 0;
    const char* stop = short_decimal(at, end, value);
    if (stop == nullptr) {
      const std::from_chars_result found = std::from_chars(after_plus(at), end, value);
      if (found.ec != std::errc{}) return false;
      stop = found.ptr;
    }
    if (overflows<Real>(value)) return false;
    at = stop;
    result = static_cast<Real>(value);
    return end_field();
  }
};

template <class Number, class Index>
struct alignas(64) plain_piece {
  std::string_view text;
  std::vector<triplet<Number, Index>> entries;  // room for all that the text could hold
  std::size_t count;
  index_t lines;
  index_t first_line_in_triangle[2];  // upper and lower, counted from 1 in this piece, or 0
  bool is_plain;

  bool parse(const market_header header) {
    plain_fields fields{text.data(), text.data() + text.size()};
    triplet<Number, Index>* next = entries.data();
    index_t line = 0;
    first_line_in_triangle[0] = first_line_in_triangle[1] = 0;
    for (; fields.at != fields.end; fields.skip_line()) {
      ++line;
      fields.skip_blanks();
      if (fields.has_no_more()) continue;
      triplet<Number, Index> e{0, 0, convert<Number>(real_t<Number>{1})};
      if (!fields.index(header.rows, e.row) || !fields.index(header.cols, e.col)) return false;
      if constexpr (is_complex<Number>) {
        if (header.field != market_field::pattern && !fields.real(e.value.re)) return false;
        if (header.field == market_field::complex && !fields.real(e.value.im)) return false;
      } else {
        if (header.field != market_field::pattern && !fields.real(e.value)) return false;
      }
      if (!fields.has_no_more()) return false;
      if (e.row != e.col) {
        index_t& first_line = first_line_in_triangle[e.row > e.col ? 1 : 0];
        if (first_line == 0) first_line = line;
      } else if (header.symmetry == market_symmetry::skew && !is_zero(e.value)) {
        return false;
      }
      *next++ = e;
    }
    count = static_cast<std::size_t>(next - entries.data());
    lines = line;
    return true;
  }
};

template <class Number, class Index>
class plain_lines {
 public:
  // Takes the rest of the reader's block, or none of it.
  bool take(text_reader& text, const market_header& header, std::vector<triplet<Number, Index>>& entries,
            index_t (&first_line_in_triangle)[2]) {
    cut(text.whole_lines());
    const auto count = static_cast<index_t>(used_);
    cpu::run(cpu::threads_for(static_cast<double>(count), 1), [&](cpu::team t) {
      for (index_t i = t.thread; i < count; i = t.next_task()) {
        auto& piece = pieces_[static_cast<std::size_t>(i)];
        piece.is_plain = piece.parse(header);
      }
    });
    std::size_t total = entries.size();
    for (std::size_t i = 0; i < used_; ++i) {
      if (!pieces_[i].is_plain) return false;
      total += pieces_[i].count;
    }
    if (used_ == 0 || total > static_cast<std::size_t>(header.entries)) return false;

    index_t lines = 0;
    for (std::size_t i = 0; i < used_; ++i) {
      const auto& piece = pieces_[i];
      entries.insert(entries.end(), piece.entries.data(), piece.entries.data() + piece.count);
      for (const int side : {0, 1}) {
        if (first_line_in_triangle[side] == 0 && piece.first_line_in_triangle[side] != 0)
          first_line_in_triangle[side] = text.line() + lines + piece.first_line_in_triangle[side];
      }
      lines += piece.lines;
    }
    text.skip_whole_lines(lines);
    return true;
  }

 private:
  static constexpr std::size_t piece_bytes = 32 << 10;  // chosen: about 50 microseconds of work
  static constexpr std::size_t shortest_entry = 4;

  // After line feeds, so that no CRLF is divided.
  void cut(std::string_view block) {
    for (used_ = 0; !block.empty(); ++used_) {
      const std::size_t length = min(block.find('\n', piece_bytes), block.size() - 1) + 1;
      if (used_ == pieces_.size()) pieces_.emplace_back();
      auto& piece = pieces_[used_];
      piece.text = block.substr(0, length);
      piece.entries.resize(max(piece.entries.size(), length / shortest_entry));
      block.remove_prefix(length);
    }
  }

  std::vector<plain_piece<Number, Index>> pieces_;
  std::size_t used_ = 0;
};

}  // namespace league::detail::io
