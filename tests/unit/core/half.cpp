// The 16-bit floats, against their definitions.
#include <cmath>
#include <limits>

#include <league/core/half.hpp>

#include "support/catch.hpp"

namespace league::test {
namespace {

template <class T, int FractionBits>
struct format {
  using type = T;
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr unsigned infinity = 0x7fffU >> FractionBits << FractionBits;

  // For the pattern of infinity, the number that would be next.
  static double value(unsigned bits) {
    const int exponent = static_cast<int>(bits >> FractionBits);
    const unsigned fraction = bits & ((1U << FractionBits) - 1);
    return std::ldexp(exponent == 0 ? fraction : fraction + (1U << FractionBits),
                      std::max(exponent, 1) - bias - FractionBits);
  }
};

using formats = std::tuple<format<half, 10>, format<bfloat16, 7>>;

TEMPLATE_LIST_TEST_CASE("every 16-bit float converts exactly, and floats round to the nearest, ties to even", "",
                        formats) {
  using T = typename TestType::type;
  for (unsigned bits = 0; bits < TestType::infinity; ++bits) {
    const auto exact = static_cast<float>(TestType::value(bits));
    const auto tie = static_cast<float>((TestType::value(bits) + TestType::value(bits + 1)) / 2);
    const bool right = T(exact).bits == bits && static_cast<float>(T(exact)) == exact &&
                       T(-exact).bits == (bits | 0x8000U) && static_cast<float>(T(-exact)) == -exact &&
                       T(std::nextafter(tie, 0.0F)).bits == bits && T(tie).bits == bits + bits % 2 &&
                       T(std::nextafter(tie, std::numeric_limits<float>::infinity())).bits == bits + 1;
    if (!right) FAIL("at the pattern " << bits);
  }
  CHECK(std::isinf(static_cast<float>(T(std::numeric_limits<float>::max()))));
  CHECK(T(-std::numeric_limits<float>::infinity()).bits == (TestType::infinity | 0x8000U));
  for (const std::uint32_t nan : {0x7f800001U, 0x7fffffffU, 0xffc00000U}) {
    CHECK(std::isnan(static_cast<float>(T(detail::bit_cast<float>(nan)))));
  }
}

}  // namespace
}  // namespace league::test
