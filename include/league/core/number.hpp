// The number types that kernels compute in, and how the user's types map onto them.
#pragma once

#include <limits>
#include <type_traits>
#include <utility>

#include <league/core/config.hpp>
#include <league/core/float8.hpp>

namespace league::detail {

// What kernels see in place of std::complex, whose header does not compile in a C++20 GPU build and whose product
// calls the runtime to rescue infinities.
template <class Real>
struct [[gnu::may_alias]] complex {
  Real re;
  Real im;

  friend constexpr complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  friend constexpr complex operator*(complex a, complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

template <class T, class = void>
struct number_traits {
  using number = T;
  using real = T;
  static constexpr bool is_complex = false;
};

template <class Real>
struct number_traits<complex<Real>> {
  using number = complex<Real>;
  using real = Real;
  static constexpr bool is_complex = true;
};

// Anything shaped like std::complex.
template <class T>
struct number_traits<T, std::enable_if_t<sizeof(T) == 2 * sizeof(typename T::value_type),
                                         std::void_t<decltype(T(std::declval<T>().real(), std::declval<T>().imag()))>>>
    : number_traits<complex<typename T::value_type>> {};

// The kernels' type for the user's T. It has the same bytes.
template <class T>
using number_t = typename number_traits<std::remove_cv_t<T>>::number;

template <class T>
using real_t = typename number_traits<std::remove_cv_t<T>>::real;

template <class T>
inline constexpr bool is_complex = number_traits<std::remove_cv_t<T>>::is_complex;

template <class T>
inline constexpr bool is_16_bit_float = std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

template <class T>
inline constexpr bool is_8_bit_float = std::is_same_v<T, float8_e4m3> || std::is_same_v<T, float8_e5m2>;

// Storage, which is computed on as float.
template <class T>
inline constexpr bool is_narrow_float = is_16_bit_float<T> || is_8_bit_float<T>;

// float, double, or a complex number of either.
template <class T>
inline constexpr bool is_blas_number = std::is_same_v<real_t<T>, float> || std::is_same_v<real_t<T>, double>;

// What sums of T are kept in.
template <class T>
using accumulator_t = std::conditional_t<is_narrow_float<T>, float, T>;

// What sums of products of T are kept in.
template <class T>
using gemm_sum_t = std::conditional_t<std::is_same_v<T, std::int8_t>, std::int32_t, accumulator_t<T>>;

template <class T>
auto* as_numbers(T* pointer) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const number_t<T>, number_t<T>>*>(pointer);
}

// Between any two number types, the user's or the kernels'.
template <class To, class From>
constexpr To convert(From x) {
  static_assert(is_complex<To> || !is_complex<From>, "league: a complex number cannot be used where a real one is due");
  using real = real_t<To>;
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_narrow_float<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (is_narrow_float<To>) {
    return To(static_cast<float>(x));
  } else if constexpr (!is_complex<To>) {
    return static_cast<To>(x);
  } else if constexpr (!is_complex<From>) {
    return To{static_cast<real>(x), real{}};
  } else if constexpr (std::is_same_v<From, number_t<From>>) {
    return To{static_cast<real>(x.re), static_cast<real>(x.im)};
  } else {
    return To{static_cast<real>(x.real()), static_cast<real>(x.imag())};
  }
}

// Out of range, the language's conversion is undefined, and CPUs and GPUs differ. This one saturates, and NaN gives 0.
template <class Integer, class Real>
constexpr Integer to_integer(Real x) {
  constexpr Integer least = std::numeric_limits<Integer>::min();
  constexpr Integer most = std::numeric_limits<Integer>::max();
  constexpr Real beyond = 2 * static_cast<Real>((most >> 1) + 1);
  const Real within = x > static_cast<Real>(least) && x < beyond ? x : Real{};
  return x >= beyond ? most : (x <= static_cast<Real>(least) ? least : static_cast<Integer>(within));
}

// static_cast, and the conversions of numbers that it cannot make in one step or leaves undefined.
template <class To, class From>
constexpr To value_cast(const From& x) {
  if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && std::is_floating_point_v<accumulator_t<From>>) {
    return detail::to_integer<To>(detail::convert<accumulator_t<From>>(x));
  } else if constexpr (is_narrow_float<To> || (is_complex<To> && std::is_arithmetic_v<From>) ||
                       (is_narrow_float<From> && (is_complex<To> || std::is_arithmetic_v<To>))) {
    return detail::convert<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class T>
constexpr T conjugate_if([[maybe_unused]] bool wanted, T x) {
  if constexpr (is_complex<T>) {
    return {x.re, wanted ? -x.im : x.im};
  } else {
    return x;
  }
}

// A complex number is scaled first, so that its square neither overflows nor vanishes.
template <class T>
T reciprocal_of(T x) {
  if constexpr (is_complex<T>) {
    const auto scale = 1 / max(max(x.re, -x.re), max(x.im, -x.im));
    const T near_one{x.re * scale, x.im * scale};
    const auto factor = scale / (near_one.re * near_one.re + near_one.im * near_one.im);
    return {near_one.re * factor, -near_one.im * factor};
  } else {
    return 1 / x;
  }
}

template <class T>
T negative_of(T x) {
  if constexpr (is_complex<T>) {
    return {-x.re, -x.im};
  } else {
    return -x;
  }
}

// Part by part: a choice between two structs can put both on a GPU's stack.
template <class T>
constexpr T pick(bool takes_first, T first, T second) {
  if constexpr (is_complex<T>) {
    return {pick(takes_first, first.re, second.re), pick(takes_first, first.im, second.im)};
  } else {
    return takes_first ? +first : +second;
  }
}

// By the bits: -ffast-math may take NaN == 0 to be true, and flush-to-zero a subnormal.
template <class T>
bool is_zero(T x) {
  if constexpr (is_complex<T>) {
    return is_zero(x.re) && is_zero(x.im);
  } else if constexpr (std::is_integral_v<T>) {
    return x == 0;
  } else {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    auto bits = bit_cast<word>(x);
#if !LEAGUE_GPU_PASS
    __asm__("" : "+r"(bits));  // or clang turns the test back into a comparison of floats
#endif
    return static_cast<word>(bits << 1) == 0;
  }
}

// Likewise by the bits.
template <class T>
bool is_finite(T x) {
  if constexpr (is_complex<T>) {
    return is_finite(x.re) && is_finite(x.im);
  } else {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    auto bits = bit_cast<word>(x);
#if !LEAGUE_GPU_PASS
    __asm__("" : "+r"(bits));
#endif
    constexpr auto exponent = static_cast<word>(sizeof(T) == 4 ? 0x7f800000U : 0x7ff0000000000000U);
    return (bits & exponent) != exponent;
  }
}

// a * b + c, written so that the compiler fuses every product with a sum. An int32 wraps.
template <class T>
constexpr T multiply_add(T a, T b, T c) {
  if constexpr (is_complex<T>) {
    return {multiply_add(-a.im, b.im, multiply_add(a.re, b.re, c.re)),
            multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im))};
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return static_cast<T>(static_cast<std::uint32_t>(a) * static_cast<std::uint32_t>(b) +
                          static_cast<std::uint32_t>(c));
  } else {
    return a * b + c;
  }
}

template <class T>
bool is_one(T x) {
  if constexpr (is_complex<T>) {
    return is_one(x.re) && is_zero(x.im);
  } else {
    return is_finite(x) && x == 1;
  }
}

// What the imaginary part of a caller's alpha or beta multiplies. A scalar that is real scales each part of x alone:
// its zero times an infinite part would put a NaN in the other.
template <class Real>
complex<Real> crossed_with(complex<Real> scalar, complex<Real> x) {
  const bool is_real = is_zero(scalar.im);
  return {is_real ? Real{} : x.re, is_real ? Real{} : x.im};
}

// scalar * x, for a caller's alpha or beta.
template <class T>
T scaled(T scalar, T x) {
  if constexpr (is_complex<T>) {
    const T crossed = detail::crossed_with(scalar, x);
    return {scalar.re * x.re - scalar.im * crossed.im, scalar.re * x.im + scalar.im * crossed.re};
  } else if constexpr (std::is_integral_v<T>) {
    return multiply_add(scalar, x, T{});
  } else {
    return scalar * x;
  }
}

// scalar * x + addend, likewise.
template <class T>
T scaled_plus(T scalar, T x, T addend) {
  if constexpr (is_complex<T>) {
    const T crossed = detail::crossed_with(scalar, x);
    return {multiply_add(-scalar.im, crossed.im, multiply_add(scalar.re, x.re, addend.re)),
            multiply_add(scalar.im, crossed.re, multiply_add(scalar.re, x.im, addend.im))};
  } else {
    return multiply_add(scalar, x, addend);
  }
}

// alpha * sum + beta * *old, by BLAS's rule that beta = 0 does not read it.
template <class Acc, class Out>
Acc scale_and_add(Acc alpha, Acc sum, Acc beta, const Out* old) {
  return is_zero(beta) ? scaled(alpha, sum) : scaled_plus(beta, convert<Acc>(*old), scaled(alpha, sum));
}

}  // namespace league::detail
