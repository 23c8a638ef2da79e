// What the tests of the CPU kernels share: seeded operands, the long double reference, and the check of equal bits.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <tuple>
#include <vector>

#include <league/core/device.hpp>
#include <league/core/number.hpp>

#include "support/catch.hpp"

namespace league::detail::cpu_test {

using exact = complex<long double>;
using complex_float = complex<float>;
using complex_double = complex<double>;

template <class Unit = this_unit>
site<Unit> host_site() {
  return {"test", device::host()};
}

template <class T>
T random_number(std::mt19937& random) {
  const auto draw = [&] { return static_cast<double>(random()) * 0x1p-31 - 1; };
  if constexpr (is_complex<T>) {
    return convert<T>(complex_double{draw(), draw()});
  } else {
    return convert<T>(draw());
  }
}

enum class layout { rows, columns, spread, packed };

// A batch of random matrices with odd strides unless packed. The storage ends at the last element, so ASan sees any
// overrun.
template <class T>
struct matrices {
  index_t row_stride;
  index_t col_stride;
  index_t batch_stride;
  std::vector<T> elements;

  matrices(std::mt19937& random, index_t count, index_t rows, index_t cols, layout order)
      : row_stride(order == layout::columns
                       ? 1
                       : (order == layout::spread ? 2 : 1) * cols + (order == layout::packed ? 0 : 1)),
        col_stride(order == layout::columns ? rows + 1 : (order == layout::spread ? 2 : 1)),
        batch_stride(rows * cols == 0 ? 0 : (rows - 1) * row_stride + (cols - 1) * col_stride + 1),
        elements(static_cast<std::size_t>(count * batch_stride)) {
    for (T& x : elements) x = random_number<T>(random);
  }

  T* data() { return elements.data(); }
  T& at(index_t item, index_t row, index_t col) {
    return data()[item * batch_stride + row * row_stride + col * col_stride];
  }

  // With NaN, for an output that must not be read.
  void poison() { std::memset(static_cast<void*>(data()), 0xff, elements.size() * sizeof(T)); }
};

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

// Runs `operation` on 1, 2, 3 and 7 threads, each time from the same `output`, and leaves the result there.
template <class T, class Operation>
void run_at_every_thread_count(std::vector<T>& output, Operation operation) {
  const int usual = omp_get_max_threads();
  const std::vector<T> before = output;
  std::vector<T> first;
  int differs_at = 0;
  for (const int threads : {1, 2, 3, 7}) {
    std::copy(before.begin(), before.end(), output.begin());
    omp_set_num_threads(threads);
    operation();
    if (threads == 1) first = output;
    if (!same_bits(first, output)) differs_at = threads;
  }
  omp_set_num_threads(usual);
  REQUIRE(differs_at == 0);
}

// A sum of products, with what bounds its rounding error.
class reference {
 public:
  template <class A, class B>
  void add(A a, B b) {
    value_ = value_ + convert<exact>(a) * convert<exact>(b);
    magnitude_ += size(convert<exact>(a)) * size(convert<exact>(b));
    ++terms_;
  }

  template <class A>
  void scale(A factor) {
    value_ = value_ * convert<exact>(factor);
    magnitude_ *= size(convert<exact>(factor));
  }

  // Within the probabilistic bound of Higham and Mary (SISC 2019), and one rounding to T. The worst-case bound would
  // hide a lost term in a long sum.
  template <class T>
  bool admits(T result) const {
    const long double epsilon = std::numeric_limits<real_t<accumulator_t<T>>>::epsilon();
    long double bound = (std::sqrt(static_cast<long double>(terms_)) + 4) * epsilon * magnitude_;
    if (std::is_same_v<T, half>) bound += 0x1p-11L * size(value_) + 0x1p-25L;
    if (std::is_same_v<T, bfloat16>) bound += 0x1p-8L * size(value_);
    const auto got = convert<exact>(result);
    return size({got.re - value_.re, got.im - value_.im}) <= bound;
  }

 private:
  static long double size(exact x) { return std::fabs(x.re) + std::fabs(x.im); }

  exact value_{};
  long double magnitude_ = 0;
  index_t terms_ = 0;
};

}  // namespace league::detail::cpu_test
