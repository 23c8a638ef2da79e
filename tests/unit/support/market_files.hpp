// What the tests of reading and of writing Matrix Market files share.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include <league/matrix_market.hpp>

#include "support/catch.hpp"

namespace league::test::market {

// Shaped like std::complex, whose header a C++20 GPU build cannot include.
struct complex {
  using value_type = double;
  double re;
  double im;

  complex(double real_part = 0, double imaginary_part = 0) : re(real_part), im(imaginary_part) {}
  double real() const { return re; }
  double imag() const { return im; }
  bool operator==(complex other) const { return re == other.re && im == other.im; }
};

class temporary_file {
 public:
  explicit temporary_file(const std::string& content) {
    REQUIRE(close(mkstemp(path.data())) == 0);
    std::ofstream(path, std::ios::binary) << content;
  }
  ~temporary_file() { std::remove(path.c_str()); }

  std::string path = P_tmpdir "/league-XXXXXX";
};

template <class T>
std::vector<T> on_host(league::view<const T, 1> v) {
  std::vector<T> result(static_cast<std::size_t>(v.size()));
  league::detail::transfer("test", v.where(), v.data(), league::device::host(), result.data(),
                           result.size() * sizeof(T));
  return result;
}

inline std::string file(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}

inline std::string general(const std::string& body) { return file("coordinate real general", body); }

}  // namespace league::test::market
