// The 8-bit floats, against the Open Compute Project's definitions.
#include <cmath>
#include <limits>

#include <league/core/float8.hpp>

#include "support/catch.hpp"

namespace league::test {
namespace {

template <class T, int FractionBits, unsigned Largest>
struct format {
  using type = T;
  static constexpr unsigned largest = Largest;

  // Past the largest code, the number that would be next.
  static float value(unsigned bits) {
    const int exponent = static_cast<int>(bits >> FractionBits);
    const unsigned fraction = bits & ((1U << FractionBits) - 1);
    return std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + (1U << FractionBits)),
                      std::max(exponent, 1) - (1 << (6 - FractionBits)) + 1 - FractionBits);
  }
};

using formats = std::tuple<format<float8_e4m3, 3, 0x7e>, format<float8_e5m2, 2, 0x7b>>;

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
float value_of(unsigned code) {
  return static_cast<float>(detail::bit_cast<T>(static_cast<std::uint8_t>(code)));
}

TEMPLATE_LIST_TEST_CASE("every 8-bit float converts exactly, and floats round to the nearest, ties to even", "",
                        formats) {
  using T = typename TestType::type;
  for (unsigned bits = 0; bits <= TestType::largest; ++bits) {
    const float exact = TestType::value(bits);
    const float tie = (exact + TestType::value(bits + 1)) / 2;
    const bool right = T(exact).bits == bits && value_of<T>(bits) == exact && T(-exact).bits == (bits | 0x80U) &&
                       value_of<T>(bits | 0x80U) == -exact && std::signbit(value_of<T>(bits | 0x80U)) &&
                       T(std::nextafter(tie, 0.0F)).bits == bits && T(tie).bits == bits + bits % 2 &&
                       T(std::nextafter(tie, infinity)).bits == bits + 1 && T::saturated(exact).bits == bits;
    if (!right) FAIL("at the pattern " << bits);
  }
  for (const float tiny : {1e-45F, 1e-38F, 1e-20F, 1e-7F}) CHECK(T(-tiny).bits == 0x80);
  for (const float huge : {1e5F, 3e38F, infinity}) {
    CHECK(T(huge).bits == TestType::largest + 1);
    CHECK(T::saturated(-huge).bits == (TestType::largest | 0x80U));
  }
  for (const std::uint32_t nan : {0x7f800001U, 0x7fffffffU, 0xffc00000U}) {
    CHECK(std::isnan(static_cast<float>(T(detail::bit_cast<float>(nan)))));
    CHECK(std::isnan(static_cast<float>(T::saturated(detail::bit_cast<float>(nan)))));
  }
}

TEST_CASE("the 8-bit floats have the limits and special codes of their specification") {
  CHECK(value_of<float8_e4m3>(0x7e) == 448);
  CHECK(value_of<float8_e4m3>(0x01) == 0x1p-9F);
  CHECK(value_of<float8_e5m2>(0x7b) == 57344);
  CHECK(value_of<float8_e5m2>(0x01) == 0x1p-16F);
  CHECK(value_of<float8_e5m2>(0x7c) == infinity);
  CHECK(value_of<float8_e5m2>(0xfc) == -infinity);
  for (const unsigned code : {0x7fU, 0xffU}) CHECK(std::isnan(value_of<float8_e4m3>(code)));
  for (const unsigned code : {0x7dU, 0x7eU, 0x7fU, 0xfdU, 0xfeU, 0xffU}) CHECK(std::isnan(value_of<float8_e5m2>(code)));
}

}  // namespace
}  // namespace league::test
