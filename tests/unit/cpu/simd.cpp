// The vector layer at this build's width.
#include <league/cpu/simd_memory.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {
namespace {

bool is_nan(float x) { return (bit_cast<std::uint32_t>(x) & 0x7fffffffU) > 0x7f800000U; }

bool same_value(float a, float b) {
  return is_nan(a) ? is_nan(b) : bit_cast<std::uint32_t>(a) == bit_cast<std::uint32_t>(b);
}

using short_floats = std::tuple<half, bfloat16>;

TEMPLATE_LIST_TEST_CASE("vectors of 16-bit floats convert as single ones do", "[cpu]", short_floats) {
  int wrong = 0;
  TestType lanes[cpu::width<TestType>];
  for (std::uint32_t pattern = 0; pattern <= 0xffffU; ++pattern) {
    const auto x = bit_cast<TestType>(static_cast<std::uint16_t>(pattern));
    std::fill(std::begin(lanes), std::end(lanes), x);
    if (!same_value(static_cast<float>(x), cpu::load(lanes)[1])) ++wrong;
    // Every tie of either type, and its neighbours.
    for (const std::uint32_t low : {0x0U, 0x1000U, 0x2000U, 0x3000U, 0x4000U, 0x8000U, 0xf000U}) {
      for (const std::uint32_t nudge : {0U, 1U, ~0U}) {
        const auto wide = bit_cast<float>((pattern << 16) + low + nudge);
        cpu::store(lanes, cpu::broadcast(wide));
        if (!same_value(static_cast<float>(TestType(wide)), static_cast<float>(lanes[1]))) ++wrong;
      }
    }
  }
  CHECK(wrong == 0);
}

using element_types = std::tuple<float, double, complex_float, complex_double, half>;

TEMPLATE_LIST_TEST_CASE("partial vectors touch only their elements", "[cpu]", element_types) {
  constexpr int width = cpu::width<TestType>;
  std::mt19937 random(1);
  for (int count = 1; count <= width; ++count) {
    CAPTURE(count);
    matrices<TestType> from(random, 1, 1, count, layout::rows);
    std::vector<TestType> expected = from.elements;
    expected.resize(width, convert<TestType>(0));
    std::vector<TestType> loaded(width);
    cpu::store(loaded.data(), cpu::load_first(from.data(), count));
    CHECK(same_bits(loaded, expected));

    matrices<TestType> to(random, 1, 1, width, layout::rows);
    std::copy(to.elements.begin() + count, to.elements.end(), expected.begin() + count);
    cpu::store_first(to.data(), cpu::load(loaded.data()), count);
    CHECK(same_bits(to.elements, expected));
  }
}

// The digits of the inline namespace's name.
static_assert(LEAGUE_DIGIT(__STDC_HOSTED__) == 1 && LEAGUE_DIGIT(LEAGUE_NO_SUCH_FLAG) == 0);

}  // namespace
}  // namespace league::detail::cpu_test
