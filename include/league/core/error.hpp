// The exceptions that league throws, and how their messages are put together.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace league {

struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown before any output is touched, except where a kernel finds the fault as it goes: in spmv without a plan,
// scatter, merge, the dense and triangular solvers, packed or paged attention, and a call that follows the pointers of
// a batch.
struct argument_error : error {
  using error::error;
};

// An allocation failed. The inputs are whole.
struct memory_error : error {
  using error::error;
};

// A device is missing, or cannot run what was asked of it.
struct device_error : error {
  using error::error;
};

// A file cannot be read, or is not what it claims to be.
struct parse_error : error {
  using error::error;
};

// A file cannot be written. One that was there is as it was.
struct write_error : error {
  using error::error;
};

namespace detail {

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
    text += std::to_string(part);
  } else if constexpr (std::is_floating_point_v<Part>) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%g", static_cast<double>(part));
    text += digits;
  } else {
    text += part;
  }
}

// Strings and numbers, one after the other.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class Error = argument_error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(join(parts...));
}

}  // namespace detail
}  // namespace league
