// An operator that does not commute, and that shows if it ever ran on anything but neighbouring elements.
#pragma once

#include <league/core/config.hpp>

namespace league::test {

// The elements from `first` up to `last`.
struct span {
  int first;
  int last;

  friend bool operator==(span a, span b) { return a.first == b.first && a.last == b.last; }
};

struct unit_span {
  span operator()(int i) const { return {i, i + 1}; }
};

struct join_spans {
  int* misused;  // on the device

  span operator()(span a, span b) const {
    if (a.last != b.first || a.first >= a.last || b.first >= b.last) *misused = 1;
    return {a.first, b.last};
  }
};

}  // namespace league::test
