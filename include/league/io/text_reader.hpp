// Reads a text file as lines of blank-separated fields, a block at a time, in any locale. Its errors name the line.
#pragma once

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include <league/core/config.hpp>
#include <league/core/error.hpp>

namespace league::detail::io {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool ends_line(char c) { return c == '\n' || c == '\r'; }
inline bool ends_field(char c) { return is_blank(c) || ends_line(c); }

// from_chars takes no plus sign.
inline const char* after_plus(const char* at) { return at[0] == '+' && at[1] != '-' ? at + 1 : at; }

class text_reader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  text_reader(const char* operation, const std::string& path)
      : operation_(operation), path_(path), block_(longest_line + 2, '\0'), file_(std::fopen(path.c_str(), "rb")) {
    if (file_ == nullptr) fail_to_read();
    if (std::fseek(file_, 0, SEEK_END) == 0) {
      size_ = std::ftell(file_);
      std::fseek(file_, 0, SEEK_SET);
    }
  }

  text_reader(const text_reader&) = delete;
  text_reader& operator=(const text_reader&) = delete;
  ~text_reader() { std::fclose(file_); }

  index_t line() const { return line_; }

  // Nothing for a pipe.
  std::optional<index_t> bytes_left() const {
    return size_ > 0 ? std::optional(size_ - bytes_read_ + (filled_ - at_)) : std::nullopt;
  }

  // Moves to the first field of the next line that has one. False at the end of the file.
  bool next_line() {
    finish_line();
    while (at_ != lines_end_ || refill()) {
      ++line_;
      skip_blanks();
      is_in_line_ = !ends_line(*at_);
      if (is_in_line_) return true;
      skip_line();
    }
    return false;
  }

  // The lines after this one that are in memory, each with its terminator. Empty at the end of the file.
  std::string_view whole_lines() {
    finish_line();
    if (at_ == lines_end_ && !refill()) return {};
    return {at_, static_cast<std::size_t>(lines_end_ - at_)};
  }

  // Passes over whole_lines(), which are `count`.
  void skip_whole_lines(index_t count) {
    at_ = lines_end_;
    line_ += count;
  }

  // It changes with each block.
  index_t bytes_read() const { return bytes_read_; }

  // The first character of the next field, or the line's end.
  char peek() const { return *at_; }
  bool at_line_end() const { return ends_line(*at_); }

  // On this line, before any comment.
  int fields_left() const {
    int count = 0;
    for (const char* at = at_; !ends_line(*at) && *at != '%'; ++count) {
      while (!ends_field(*at)) ++at;
      while (is_blank(*at)) ++at;
    }
    return count;
  }

  // Whether the file ends in this line, or with its terminator.
  bool is_last_line() const {
    const char* at = at_;
    while (!ends_line(*at)) ++at;
    return std::feof(file_) != 0 && std::all_of(at, static_cast<const char*>(lines_end_), ends_line);
  }

  // Empty at the line's end. Valid until next_line.
  std::string_view word() {
    const std::string_view text = field();
    advance(at_ + text.size());
    return text;
  }

  index_t integer(const char* name) {
    index_t value = 0;
    const auto [stop, problem] = std::from_chars(after_plus(at_), lines_end_, value);
    if (problem == std::errc::result_out_of_range) fail_here(name, " ", quoted_field(), " does not fit in 64 bits");
    if (problem != std::errc{} || !ends_field(*stop)) fail_field(name, "a whole number");
    advance(stop);
    return value;
  }

  double real(const char* name) {
    double value = 0;
    const auto [stop, problem] = std::from_chars(after_plus(at_), lines_end_, value);
    if (problem != std::errc{} || !ends_field(*stop)) return unusual_real(name);
    advance(stop);
    return value;
  }

  // For a message: short, and printable.
  std::string quoted_field() const { return quoted(field()); }

  static std::string quoted(std::string_view text) {
    constexpr std::size_t most = 40;
    std::string shown = "'";
    for (const char c : text.substr(0, most)) {
      const auto byte = static_cast<unsigned char>(c);
      constexpr const char* hex = "0123456789abcdef";
      shown += byte >= ' ' && byte <= '~' ? join(c) : join("\\x", hex[byte / 16], hex[byte % 16]);
    }
    return shown + (text.size() > most ? "...'" : "'");
  }

  template <class... Parts>
  [[noreturn]] void fail_at(index_t line, const Parts&... parts) const {
    fail<parse_error>(operation_, ": ", path_, ":", max<index_t>(line, 1), ": ", parts...);
  }

  template <class... Parts>
  [[noreturn]] void fail_here(const Parts&... parts) const {
    fail_at(line_, parts...);
  }

 private:
  std::string_view field() const {
    const char* stop = at_;
    while (!ends_field(*stop)) ++stop;
    return {at_, static_cast<std::size_t>(stop - at_)};
  }

  void skip_blanks() {
    while (is_blank(*at_)) ++at_;
  }

  void advance(const char* stop) {
    at_ = stop;
    skip_blanks();
  }

  void skip_line() {
    if (at_ == lines_end_) return;
    while (!ends_line(*at_)) ++at_;
    at_ += at_[0] == '\r' && at_ + 1 != lines_end_ && at_[1] == '\n' ? 2 : 1;
  }

  void finish_line() {
    if (is_in_line_) skip_line();
    is_in_line_ = false;
  }

  // Keeps the unfinished line, and reads on. Afterwards every line before lines_end_ has its terminator, so no scan
  // within a line needs a bound.
  bool refill() {
    if (std::feof(file_) != 0) return false;
    char* const begin = block_.data();
    const auto kept = static_cast<std::size_t>(filled_ - at_);
    if (kept > 0) std::memmove(begin, at_, kept);
    const std::size_t got = std::fread(begin + kept, 1, longest_line - kept, file_);
    if (std::ferror(file_) != 0) fail_to_read();
    char* end = begin + kept + got;
    at_ = bytes_read_ == 0 ? begin + preamble({begin, got}) : begin;
    bytes_read_ += static_cast<index_t>(got);
    filled_ = end;
    if (std::feof(file_) != 0) {
      if (end != at_ && !ends_line(end[-1])) *end++ = '\n';
    } else {
      if (end[-1] == '\r') --end;  // its line feed may be in the next block
      while (end != at_ && !ends_line(end[-1])) --end;
      if (end == at_) fail_at(line_ + 1, "the line is longer than the limit of ", longest_line, " bytes");
    }
    lines_end_ = end;
    return at_ != lines_end_;
  }

  // The length of a UTF-8 byte-order mark. Throws for the files that are commonly taken for text.
  std::size_t preamble(std::string_view start) const {
    const auto has = [&](std::string_view magic, std::size_t place = 0) {
      return start.size() > place && start.substr(place, magic.size()) == magic;
    };
    if (has("\x1f\x8b")) fail_here("the file is compressed with gzip; unpack it with gunzip, or tar xf for a .tar.gz");
    if (has("BZh")) fail_here("the file is compressed with bzip2; unpack it with bunzip2");
    if (has("\3757zXZ")) fail_here("the file is compressed with xz; unpack it with unxz");
    if (has("\x28\xb5\x2f\xfd")) fail_here("the file is compressed with zstd; unpack it with unzstd");
    if (has("PK\3\4")) fail_here("the file is a zip archive; unpack it with unzip");
    if (has("ustar", 257) && start[99] == '\0') fail_here("the file is a tar archive; unpack it with tar xf");
    if (has("\xff\xfe") || has("\xfe\xff")) fail_here("the file is UTF-16 or UTF-32; save it as ASCII or UTF-8");
    return has("\xef\xbb\xbf") ? 3 : 0;
  }

  // For a decimal that is far from one, with its exponent after an 'e'.
  static bool is_below_one(const std::string& text) {
    const std::size_t mark = min(text.find('e'), text.size());
    const auto point = static_cast<index_t>(min(text.find('.'), mark));
    const auto first_digit = static_cast<index_t>(text.find_first_not_of("-0."));
    const char* const exponent = after_plus(text.c_str() + min(mark + 1, text.size()));
    index_t power = 0;
    const auto problem = std::from_chars(exponent, text.c_str() + text.size(), power).ec;
    return problem == std::errc::result_out_of_range ? *exponent == '-' : power < first_digit - point;
  }

  // Fortran's 1.5D3, its 1.5-100 for an exponent of three digits, and numbers that round to zero.
  [[gnu::noinline]] double unusual_real(const char* name) {
    const std::string_view written = field();
    std::string& text = spelling_.assign(after_plus(at_), at_ + written.size());
    const std::size_t mark = text.find_first_of("eEdD+-", 1);
    if (mark != std::string::npos) {
      const bool has_letter = text[mark] != '+' && text[mark] != '-';
      if (has_letter || (text.size() == mark + 4 && text.find('.') < mark)) text.replace(mark, has_letter ? 1 : 0, "e");
    }
    double value = 0;
    const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem == std::errc::invalid_argument || stop != text.data() + text.size()) {
      fail_field(name, text.find(',') == std::string::npos ? "a number" : "a number with a decimal point and no comma");
    }
    if (problem == std::errc::result_out_of_range) {
      if (!is_below_one(text)) fail_here(name, " ", quoted_field(), " is too large for a double");
      value = bit_cast<double>(std::uint64_t{text[0] == '-'} << 63);
    }
    advance(at_ + written.size());
    return value;
  }

  [[noreturn]] void fail_field(const char* name, const char* expected) const {
    if (at_line_end()) fail_here("the line ends where ", name, " is due");
    fail_here(name, " is ", quoted_field(), ", but must be ", expected);
  }

  [[noreturn]] void fail_to_read() const {
    fail<parse_error>(operation_, ": cannot read ", path_, ": ", std::strerror(errno));
  }

  const char* operation_;
  std::string path_;
  std::string block_;
  std::string spelling_;
  std::FILE* file_;
  index_t size_ = 0;
  index_t bytes_read_ = 0;
  index_t line_ = 0;
  bool is_in_line_ = false;
  const char* at_ = nullptr;
  const char* lines_end_ = nullptr;
  const char* filled_ = nullptr;
};

}  // namespace league::detail::io
