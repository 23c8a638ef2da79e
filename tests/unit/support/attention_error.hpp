// Holds attention's results to a multiple of plain attention's error.
#pragma once

#include "support/line.hpp"
#include "support/plain_attention.hpp"

namespace league::test {

template <class T>
numbers widened(const std::vector<T>& elements) {
  return generate(static_cast<index_t>(elements.size()), [&](index_t i) { return widen(elements[i]).re; });
}

// The root of the sum of squares. A NaN makes it NaN.
inline long double error_of(const numbers& got, const numbers& want) {
  long double sum = 0;
  for (std::size_t i = 0; i < want.size(); ++i) sum += got[i] == want[i] ? 0 : (got[i] - want[i]) * (got[i] - want[i]);
  return std::sqrt(sum);
}

// Where plain attention is exact by luck, one rounding of the result counts as its error.
template <class T>
void require_error(const char* name, const numbers& got, const numbers& want, const numbers& plain, int times,
                   long double roundoff = unit_roundoff<T>()) {
  long double squares = 0;
  for (const long double x : want) squares += std::isfinite(x) ? x * x : 0;
  const long double allowed = times * std::max(error_of(plain, want), roundoff / 2 * std::sqrt(squares));
  CAPTURE(name);
  REQUIRE(error_of(got, want) <= allowed);
}

}  // namespace league::test
