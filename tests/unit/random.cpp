// Philox, the engine and the fills. The seeds are fixed, and each statistical limit is five standard errors or its
// like.
#include <algorithm>
#include <fstream>

#include <league/random.hpp>

#include "support/devices.hpp"
#include "support/operand.hpp"
#include "support/public_data.hpp"

namespace league::test {
namespace {

using real_types = std::tuple<float, double>;
using element_types = std::tuple<float, double, half>;

TEST_CASE("philox4x32 gives Random123's known answers") {
  const auto path = public_data("philox4x32_10.txt");
  if (!path) return;
  std::ifstream file(*path);
  int lines = 0;
  for (std::array<std::uint32_t, 10> w{}; file >> std::hex >> w[0]; ++lines) {
    for (std::size_t i = 1; i < w.size(); ++i) file >> w[i];
    CHECK(philox4x32({w[0], w[1], w[2], w[3]}, {w[4], w[5]}) == std::array<std::uint32_t, 4>{w[6], w[7], w[8], w[9]});
  }
  CHECK(lines >= 3);
}

TEST_CASE("an engine reads Philox's blocks in order, and carries on from its counter") {
  constexpr std::uint64_t start = (std::uint64_t{1} << 34) - 2;
  random_engine engine(0x200000001U, 0x400000003U, start);
  const auto before = philox4x32({0xffffffffU, 0, 3, 4}, {1, 2});
  const auto after = philox4x32({0, 1, 3, 4}, {1, 2});
  for (const std::uint32_t word : {before[2], before[3], after[0], after[1], after[2]}) CHECK(engine() == word);
  CHECK(random_engine(0x200000001U, 0x400000003U, engine.counter())() == after[3]);
  CHECK(std::uniform_int_distribution<int>(7, 7)(engine) == 7);
}

TEST_CASE("the extreme words give numbers that are in range") {
  CHECK(detail::unit_uniform<float>(0xffffffffU) == 1 - 0x1p-24F);
  CHECK(detail::unit_uniform<double>(~std::uint64_t{0}) == 1 - 0x1p-53);
  CHECK(static_cast<float>(detail::unit_uniform<half>(0xffffffffU)) == 1 - 0x1p-11F);
  CHECK(static_cast<float>(detail::unit_uniform<bfloat16>(0xffffffffU)) == 1 - 0x1p-8F);
  CHECK(detail::unit_exponential<float>(0xffffffffU) == 0);
  CHECK(std::fabs(detail::unit_normals<float>(0xffffffffU, 0).first) < 1e-14F);
  CHECK(std::fabs(detail::unit_exponential<double>(0) - 54 * std::log(2.0)) < 1e-14);
}

TEMPLATE_LIST_TEST_CASE("the series agree with the maths library to a few roundings", "", real_types) {
  using word = detail::random_bits_t<TestType>;
  constexpr bool wide = sizeof(word) == 8;
  random_engine engine(1);
  for (std::size_t i = 0; i < 20000; ++i) {
    const word first = engine.uniform_int<word>(0, ~word{0}) >> (i % (8 * sizeof(word)));
    const word second = engine.uniform_int<word>(0, ~word{0});
    const auto u = static_cast<TestType>((static_cast<long double>(first >> (wide ? 11 : 1)) + 0.5L) *
                                         (wide ? 0x1p-53L : 0x1p-31L));
    const long double exponential = -std::log(static_cast<long double>(u));
    const long double quarters = detail::unit_uniform<TestType>(second) - 0.5L + (second & 1U) * 2 + (second >> 1 & 1U);
    const long double radius = std::sqrt(2 * exponential);
    const long double error = 8 * unit_roundoff<TestType>();
    const auto pair = detail::unit_normals<TestType>(first, second);
    // u itself may be a rounding away, which moves its logarithm by as much.
    require_close(detail::unit_exponential<TestType>(first), {exponential, 0}, error * (exponential + 0.25L), i);
    const long double tolerance = error * (radius + 0.25L / radius);
    require_close(pair.first, {radius * std::cos(quarters * std::acos(0.0L)), 0}, tolerance, i);
    require_close(pair.second, {radius * std::sin(quarters * std::acos(0.0L)), 0}, tolerance, i);
  }
  SUCCEED();
}

struct distribution {
  double (*cumulative)(double);
  std::array<double, 8> moments;  // the first to the eighth
};

const distribution uniform{[](double x) { return x; },
                           {1. / 2, 1. / 3, 1. / 4, 1. / 5, 1. / 6, 1. / 7, 1. / 8, 1. / 9}};
const distribution normal{[](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }, {0, 1, 0, 3, 0, 15, 0, 105}};
const distribution exponential{[](double x) { return -std::expm1(-x); }, {1, 2, 6, 24, 120, 720, 5040, 40320}};

constexpr std::size_t samples = 50000;

template <class T>
void check_follows(std::vector<T> draws, const distribution& law) {
  const auto n = static_cast<double>(draws.size());
  for (std::size_t power = 1; power <= 4; ++power) {
    double sum = 0;
    for (const T x : draws) sum += std::pow(static_cast<double>(x), static_cast<double>(power));
    const double want = law.moments[power - 1];
    CHECK(std::fabs(sum / n - want) < 5 * std::sqrt((law.moments[2 * power - 1] - want * want) / n));
  }
  std::sort(draws.begin(), draws.end());
  double gap = 0;  // Kolmogorov and Smirnov's
  for (std::size_t i = 0; i < draws.size(); ++i) {
    gap = std::max(gap, std::fabs(law.cumulative(draws[i]) - (static_cast<double>(i) + 0.5) / n) + 0.5 / n);
  }
  CHECK(gap * std::sqrt(n) < 2.7);
}

template <class Draw>
auto drawn(Draw draw, std::size_t count = samples) {
  std::vector<decltype(draw())> all(count);
  std::generate(all.begin(), all.end(), draw);
  return all;
}

TEMPLATE_LIST_TEST_CASE("the engine and the fills follow their distributions", "", real_types) {
  random_engine engine(2, 3);
  check_follows(drawn([&] { return engine.uniform<TestType>(); }), uniform);
  check_follows(drawn([&] { return engine.normal<TestType>(); }), normal);
  check_follows(drawn([&] { return engine.exponential<TestType>(); }), exponential);
  tensor<TestType, 1> values(device::preferred(), samples);
  fill_normal(values, 4);
  const std::vector<TestType> got = to_vector(values);
  check_follows(got, normal);
  std::size_t i =
      0;  // neighbours come from one radius and one angle, and their sum is normal only if they are independent
  check_follows(drawn([&] { return i += 2, (got[i - 2] + got[i - 1]) / std::sqrt(2.0); }, samples / 2), normal);
}

TEST_CASE("neighbouring seeds, streams and draws are not correlated") {
  const auto correlation = [](random_engine a, random_engine b) {
    double sum = 0;
    for (std::size_t i = 0; i < samples; ++i) sum += (a.uniform() - 0.5) * (b.uniform() - 0.5);
    return std::fabs(12 * sum / std::sqrt(double{samples}));
  };
  CHECK(correlation(random_engine(0, 0), random_engine(0, 1)) < 5);
  CHECK(correlation(random_engine(0, 0), random_engine(0, std::uint64_t{1} << 32)) < 5);
  CHECK(correlation(random_engine(0), random_engine(1)) < 5);
  CHECK(correlation(random_engine(0), random_engine(0, 0, 2)) < 5);
  CHECK(correlation(random_engine(0), random_engine(0)) > 100);
  std::uint64_t stream = 0;
  check_follows(drawn([&] { return random_engine(5, stream++).uniform(); }), uniform);
}

TEST_CASE("uniform_int covers its range without bias") {
  random_engine engine(6);
  static_assert(std::is_same_v<decltype(engine.uniform_int(0, std::size_t{5})), std::size_t>);
  const auto small = drawn([&] { return engine.uniform_int<std::int8_t>(-2, 3); });
  CHECK(*std::min_element(small.begin(), small.end()) == -2);
  CHECK(*std::max_element(small.begin(), small.end()) == 3);
  CHECK(engine.uniform_int(9, 9) == 9);
  CHECK(random_engine(3).uniform_int(5, -2) == random_engine(3).uniform_int(-2, 5));
  // With three quarters of the words as the range, scaling alone would make the multiples of 3 a half of the draws.
  const auto share = [](auto is_hit) {
    const auto hits = drawn([&] { return is_hit() ? 1 : 0; });
    return static_cast<double>(std::count(hits.begin(), hits.end(), 1)) / samples;
  };
  CHECK(std::fabs(share([&] { return engine.uniform_int(0U, 0xbfffffffU) % 3 == 0; }) - 1. / 3) < 0.011);
  CHECK(std::fabs(share([&] { return engine.uniform_int<std::uint64_t>(0, 0xbfffffffffffffffU) % 3 == 0; }) - 1. / 3) <
        0.011);
  using limits = std::numeric_limits<std::int64_t>;
  CHECK(std::fabs(share([&] { return engine.uniform_int(limits::min(), limits::max()) < 0; }) - 0.5) < 0.011);
}

TEMPLATE_LIST_TEST_CASE("fill_uniform gives the engine's draws on every device, at any offset and in any layout", "",
                        element_types) {
  const std::uint64_t offset = GENERATE(0U, 3U, (std::uint64_t{1} << 34) - 701);
  random_engine engine(7, 0, offset * (sizeof(TestType) == 8 ? 2 : 1));
  const auto want = drawn([&] { return engine.uniform<TestType>(); }, 20000);
  for (const device where : some_devices()) {
    operand<TestType, 1> line({20000}, offset == 3 ? rows_odd : rows_aligned, where);
    fill_uniform(line.there(), 7, offset);
    CHECK(same_bits(line.result(), want));
    operand<TestType, 2> matrix({100, 200}, cols_odd, where);
    fill_uniform(matrix.there(), 7, offset);
    CHECK(same_bits(matrix.result(), want));
  }
}

TEMPLATE_LIST_TEST_CASE("fill_normal gives the same bits however it is split", "", element_types) {
  tensor<TestType, 1> values(device::preferred(), 30001);
  fill_normal(values, 8, 5);
  const auto whole = to_vector(values);
  fill(values, 0);
  const index_t cuts[] = {0, 1, 2, 2, 259, 9002, 30001};
  for (int i = 0; i < 6; ++i)
    fill_normal(values.slice(0, cuts[i], cuts[i + 1]), 8, 5 + static_cast<std::uint64_t>(cuts[i]));
  CHECK(same_bits(to_vector(values), whole));
  CHECK_THROWS_WITH(fill_normal(strided(values.where(), values.data(), {2}, {0}), 1),
                    contains("fill_normal: v is an output"));
}

#ifndef LEAGUE_GPU_EMULATOR

double draw(int particle) {
  random_engine engine(9, static_cast<std::uint64_t>(particle));
  const auto whole = static_cast<double>(engine.uniform_int<std::int64_t>(0, 1000));
  const double fraction = engine.uniform();
  const double bell = engine.normal();
  return whole + fraction + bell + engine.exponential();
}

TEST_CASE("an engine in the user's own target region draws what it does on the host") {
  tensor<double, 1> sums(device::preferred(), 100);
  const auto out = sums.view();
  [[maybe_unused]] const int number = out.where().number();
  [[maybe_unused]] const bool on_device = !out.where().is_host();
#pragma omp target teams distribute parallel for firstprivate(out) device(number) if (on_device)
  for (int i = 0; i < 100; ++i) out(i) = draw(i);
  const std::vector<double> got = to_vector(sums);
  for (int i = 0; i < 100; ++i) CHECK(std::fabs(got[static_cast<std::size_t>(i)] - draw(i)) < 1e-12);
}

#endif

}  // namespace
}  // namespace league::test
