// The tests' one source of random data. main.cpp starts it again for each test, so that a test's data does not depend
// on which others ran.
#pragma once

#include <random>

namespace league::test {

inline std::mt19937& random_bits() {
  static std::mt19937 bits;  // NOLINT(cert-msc51-cpp,cert-msc32-c): the tests must repeat
  return bits;
}

inline void restart_random_bits() { random_bits().seed(2026); }  // NOLINT(cert-msc51-cpp,cert-msc32-c)

}  // namespace league::test
