// Random inputs, poisoned outputs, and the reference sums that results are checked against.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include <league/copy.hpp>

namespace league::bench {

// SplitMix64's mixer: draw i depends on i alone, so threads can share a fill.
inline std::uint64_t random_word(std::uint64_t seed, index_t i) {
  std::uint64_t z = (static_cast<std::uint64_t>(i) + (seed << 40)) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

// In [0, 1).
inline double random_fraction(std::uint64_t seed, index_t i) {
  return static_cast<double>(random_word(seed, i) >> 11) * 0x1p-53;
}

// On the host, in [-1, 1].
template <class T, class... Extents>
tensor<T, sizeof...(Extents)> random_tensor(std::uint64_t seed, Extents... extents) {
  tensor<T, sizeof...(Extents)> result(device::host(), extents...);
  auto* const parts = reinterpret_cast<detail::real_t<T>*>(result.data());
  const index_t count = result.size() * (detail::is_complex<T> ? 2 : 1);
#pragma omp parallel for
  for (index_t i = 0; i < count; ++i) parts[i] = detail::convert<detail::real_t<T>>(2 * random_fraction(seed, i) - 1);
  return result;
}

template <class T, int Rank>
void poison(tensor<T, Rank>& output) {
  fill(view_of(output.where(), output.data(), output.size()), std::numeric_limits<float>::quiet_NaN());
}

// The distance from 1 to the next number.
template <class T>
inline constexpr double epsilon = std::numeric_limits<T>::epsilon();
template <>
inline constexpr double epsilon<half> = 0x1p-10;
template <>
inline constexpr double epsilon<bfloat16> = 0x1p-7;

// A sum of products in long double, and how far from it a sum in any order may be.
class reference_sum {
 public:
  template <class T>
  void add(T a, T b) {
    const long double product = detail::convert<long double>(a) * detail::convert<long double>(b);
    sum_ += product;
    scale_ += std::fabs(static_cast<double>(product));
    ++terms_;
  }

  // For a result summed in T's accumulator and stored as T, from inputs that lost `input_epsilon` on the way in. A
  // whole epsilon for each step, as tensor cores truncate. NaN never passes.
  template <class T>
  bool admits(T result, double input_epsilon = 0) const {
    const double summing =
        (static_cast<double>(terms_) * epsilon<detail::accumulator_t<T>> + 2 * input_epsilon) * scale_;
    const long double bound = summing + epsilon<T> * (std::fabs(sum_) + summing);
    return std::fabs(detail::convert<long double>(result) - sum_) <= bound;
  }

 private:
  long double sum_ = 0;
  double scale_ = 0;
  index_t terms_ = 0;
};

// The same for each part of a complex sum.
class complex_reference_sum {
 public:
  template <class T>
  void add(T a, T b) {
    real_.add(a.real(), b.real());
    real_.add(-a.imag(), b.imag());
    imaginary_.add(a.real(), b.imag());
    imaginary_.add(a.imag(), b.real());
  }

  template <class T>
  bool admits(T result, double input_epsilon = 0) const {
    return real_.admits(result.real(), input_epsilon) && imaginary_.admits(result.imag(), input_epsilon);
  }

 private:
  reference_sum real_;
  reference_sum imaginary_;
};

template <class T>
using reference_of = std::conditional_t<detail::is_complex<T>, complex_reference_sum, reference_sum>;

}  // namespace league::bench
