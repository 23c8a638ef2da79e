// Quantised weights: their codes, their products, and what is refused.
#include <cfloat>
#include <cmath>

#include <league/quantized.hpp>

#include "support/devices.hpp"
#include "support/operand.hpp"
#include "support/quantized_reference.hpp"
#include "support/random_bits.hpp"

namespace league::test {
namespace {

double no_shift(index_t /*row*/, index_t /*col*/) { return 0; }

struct shape {
  index_t m;
  index_t n;
  index_t k;
  index_t block;
  layout x = rows_aligned;
  layout y = rows_aligned;
  bool codes_aligned = true;
};

template <class Format, class T, class C, class Scale = typename Format::scale_type>
struct kind {
  using format = Format;
  using input = T;
  using output = C;
  using scale = Scale;
};

template <class Kind>
void check_shape(const shape& s, float alpha = 1, float beta = 0) {
  INFO(s.m << " x " << s.n << " x " << s.k << " in blocks of " << s.block);
  own_weights<typename Kind::format, typename Kind::scale> w(s.n, s.k, s.block, s.codes_aligned);
  operand<typename Kind::input, 2> x({s.m, s.k}, s.x);
  operand<typename Kind::output, 2> y({s.m, s.n}, s.y);
  if (beta == 0) y.poison();
  if (alpha == 0) x.poison();
  gemm(alpha, x.there(), transposed(w.there()), beta, y.there());
  require_product(alpha, x, w, beta, y, no_shift);
}

// Each format meets the matrix units once. Other pairs of types differ only in their decoding, which the test of every
// code covers.
using int4_kind = kind<int4, bfloat16, bfloat16>;
using int8_kind = kind<int8, half, float, half>;
using nf4_kind = kind<nf4, half, half>;
using mxfp4_kind = kind<mxfp4, bfloat16, float>;
using float_kind = kind<int4, float, float>;

#ifdef LEAGUE_TEST_FEW_KERNELS  // the benchmark, which checks its results, holds the other formats
using kinds = std::tuple<mxfp4_kind, int8_kind, float_kind>;
using code_kinds = kinds;
#else
using kinds = std::tuple<int4_kind, int8_kind, nf4_kind, mxfp4_kind, float_kind>;
using code_kinds = std::tuple<int4_kind, int8_kind, nf4_kind, mxfp4_kind, float_kind, kind<int4, half, float>,
                              kind<int8, bfloat16, float>, kind<nf4, bfloat16, float>, kind<mxfp4, half, float>,
                              kind<int8, float, float>, kind<nf4, float, float>>;
#endif
using formats = std::tuple<int8, int4, nf4, mxfp4>;

TEMPLATE_LIST_TEST_CASE("dequantize gives every code its value", "[quantized]", formats) {
  own_weights<TestType> w(256, 259, 64, GENERATE(true, false));
  for (index_t i = 0; i < 256; ++i) w.codes[w.start + i % 128 + (100 + i / 128) * w.pitch] = static_cast<char>(i);
  if constexpr (std::is_same_v<TestType, mxfp4>) {
    for (int i = 0; i < 256; ++i) w.scales[i] = static_cast<std::uint8_t>(i);
  }
  operand<float, 2> out({256, 259}, w.start == 0 ? rows_aligned : cols_odd);
  dequantize(w.there(), out.there());
  const std::vector<float> got = out.result();
  for (index_t i = 0; i < 256 * 259; ++i) {
    const auto want = static_cast<float>(worth<TestType>(w.code_at(i / 259, i % 259)) * w.scale_at(i / 259, i % 259));
    const bool is_same =
        std::isnan(want) ? std::isnan(got[i]) : got[i] == want && std::signbit(got[i]) == std::signbit(want);
    if (!is_same) FAIL("element " << i << " is " << got[i] << ", not " << want);
  }
}

TEST_CASE("dequantize rounds to 16 bits", "[quantized]") {
  own_weights<int4> w(5, 77, 32);
  operand<half, 2> out({5, 77}, rows_aligned);
  dequantize(w.there(), out.there());
  const std::vector<half> got = out.result();
  for (index_t i = 0; i < 5 * 77; ++i) {
    const half want(static_cast<float>(worth<int4>(w.code_at(i / 77, i % 77)) * w.scale_at(i / 77, i % 77)));
    REQUIRE(got[i].bits == want.bits);
  }
}

// The nearest code, by trying each. Ties go to the even code, or in nf4 to the lower.
template <class Format>
int nearest_code(double w, double scale) {
  if (scale == 0) return std::is_same_v<Format, nf4> ? 7 : 0;
  const bool has_sign = std::is_same_v<Format, mxfp4>;
  int best = has_sign && std::signbit(w) ? 8 : 0;
  const int end = has_sign ? best + 8 : 1 << Format::bits;
  for (int code = best + 1; code < end; ++code) {
    const double middle = (worth<Format>(code) + worth<Format>(best)) / 2 * scale;
    const bool is_nearer = worth<Format>(code) > worth<Format>(best) ? w > middle : w < middle;
    if (is_nearer || (w == middle && code % 2 == 0 && !std::is_same_v<Format, nf4>)) best = code;
  }
  return best;
}

template <class Format>
void require_scale(double scale, float largest) {
  if constexpr (std::is_same_v<Format, mxfp4>) {
    REQUIRE(scale == std::ldexp(1.0, largest == 0 ? -127 : std::max(std::ilogb(largest) - 2, -127)));
  } else {
    const auto most = static_cast<float>(std::is_same_v<Format, nf4> ? 1 : (1 << (Format::bits - 1)) - 1);
    if (largest > 1e-30F && largest < 1e38F) REQUIRE(scale == largest / most);
    REQUIRE(std::fabs(scale - double{largest} / most) <= scale * 0x1p-23 + 0x1p-149);
    REQUIRE(scale * most <= FLT_MAX);
    REQUIRE(scale * most >= largest * (1 - 0x1p-23));
  }
}

template <class Format>
void require_quantized(const std::vector<float>& w, index_t cols, const quantized_matrix<Format>& q) {
  const auto codes = to_vector(q.codes());
  const auto scales = to_vector(q.scales());
  const index_t rows = q.extent(0);
  const index_t blocks = q.scales().extent(1);
  const auto code_at = [&](index_t row, index_t col) {
    const auto byte = static_cast<std::uint8_t>(codes[row * q.codes().extent(1) + col * Format::bits / 8]);
    return Format::bits == 8 ? byte : byte >> (col % 2 * 4) & 15;
  };
  REQUIRE(rows * q.extent(1) == static_cast<index_t>(w.size()));
  for (index_t b = 0; b < rows * blocks; ++b) {
    const index_t row = b / blocks;
    const index_t first = b % blocks * q.block_size();
    const index_t last = std::min(cols, first + q.block_size());
    float largest = 0;
    for (index_t col = first; col < last; ++col) largest = std::max(largest, std::fabs(w[row * cols + col]));
    require_scale<Format>(scale_worth(scales[b]), largest);
    for (index_t col = first; col < last; ++col) {
      const int want = nearest_code<Format>(w[row * cols + col], scale_worth(scales[b]));
      if (code_at(row, col) != want)
        FAIL("(" << row << ", " << col << ") is " << code_at(row, col) << ", not " << want);
    }
    if (Format::bits == 4 && cols % 2 == 1) REQUIRE(code_at(row, cols) == 0);
  }
}

TEMPLATE_LIST_TEST_CASE("quantize takes the nearest code, at ties and in blocks of any size", "[quantized]", formats) {
  constexpr index_t cols = 171;
  std::vector<float> w;
  for (const float size : {1.0F, 0.0F, 3e-45F, 1e-43F, 1e-38F, 1e-20F, 1e30F, FLT_MAX}) {
    for (index_t i = 0; i < cols; ++i) w.push_back(i == 40 ? -size : random_number<float>() * size);
  }
  // Each midpoint and its two neighbours, in blocks whose scale is 1.
  const int codes = 1 << TestType::bits;
  const float top = std::is_same_v<TestType, mxfp4>
                        ? 7.9F
                        : static_cast<float>(worth<TestType>(std::is_same_v<TestType, nf4> ? 15 : codes / 2 - 1));
  for (int i = 0; i < 3 * codes || w.size() % cols != 0;) {
    const auto middle = static_cast<float>((worth<TestType>(i / 3 % codes) + worth<TestType>((i / 3 + 1) % codes)) / 2);
    const float near = i % 3 == 0 ? middle : std::nextafter(middle, i % 3 == 1 ? 200.0F : -200.0F);
    const bool leads = w.size() % cols % 32 == 0;
    w.push_back(leads ? top : std::max(near, -top));
    i += leads ? 0 : 1;
  }
  const auto rows = static_cast<index_t>(w.size()) / cols;
  const auto there = matrix_of(w, rows);
  require_quantized(w, cols, quantize<TestType>(there));
  const auto turned = to_device(there.where(), transposed(there));
  const index_t block = std::is_same_v<TestType, mxfp4> ? 32 : GENERATE(32, 171);
  require_quantized(w, cols, quantize<TestType>(transposed(turned), {block}));
}

TEST_CASE("quantize takes 16-bit weights, and its result moves between devices", "[quantized]") {
  operand<bfloat16, 2> w({70, 300}, rows_odd);
  std::vector<float> wide;
  for (const bfloat16 element : to_vector(w.here())) wide.push_back(static_cast<float>(element));
  auto q = quantize<int4>(w.there());
  CHECK(q.block_size() == 128);
  const auto moved = std::move(q);
  CHECK(q.extent(1) == 0);  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  require_quantized(wide, 300, to_device(device::host(), moved));
}

TEST_CASE("quantize names the first weight that is not finite", "[quantized]") {
  std::vector<float> w(40 * 301, 1);
  w[17 * 301 + 300] = GENERATE(NAN, INFINITY, -INFINITY);
  w[18 * 301] = w[39 * 301 + 5] = NAN;
  CHECK_THROWS_WITH(quantize<int4>(matrix_of(w, 40)), "quantize: w(17, 300) is not finite");
  w[17 * 301 + 258] = NAN;
  CHECK_THROWS_WITH(quantize<mxfp4>(matrix_of(w, 40)), "quantize: w(17, 258) is not finite");
}

TEMPLATE_LIST_TEST_CASE("a product gives every code its value, in every place", "[quantized]", code_kinds) {
  using T = typename TestType::input;
  using format = typename TestType::format;
  own_weights<format, typename TestType::scale> w(16, 32, 32);
  for (index_t i = 0; i < 16 * w.bytes; ++i)
    w.codes[i / w.bytes * w.pitch + i % w.bytes] = static_cast<char>(i % w.bytes * 16 + (i / w.bytes + i) % 16);
  operand<T, 2> x({32, 32}, rows_aligned);
  x.set([i = 0]() mutable { return T(i++ % 33 == 0 ? 1.0F : 0.0F); });
  operand<typename TestType::output, 2> y({32, 16}, rows_aligned);
  gemm(x.there(), transposed(w.there()), y.there());
  require_product(1, x, w, 0, y, no_shift);
}

TEMPLATE_LIST_TEST_CASE("a product is right around the edges of tiles and blocks", "[quantized]", kinds) {
  check_shape<TestType>({1, 1, 1, 32});
  check_shape<TestType>({1, 130, 321, 64});
  check_shape<TestType>({3, 20, 700, 700, cols_odd, cols_aligned, false}, -0.5F, 2);
  check_shape<TestType>({16, 128, 160, 32}, 2, 1);
  check_shape<TestType>({67, 9, 97, 128, rows_spread, rows_odd, false});
  check_shape<TestType>({5, 7, 40, 32}, 0, 3);
  if (is_slow) return;
  for (int i = 0; i < 150; ++i) {
    const auto draw = [](std::initializer_list<index_t> list) { return list.begin()[random_bits()() % list.size()]; };
    const index_t k = draw({31, 32, 33, 127, 256, 513, 1100, 2051});
    check_shape<TestType>(
        {draw({1, 2, 4, 7, 9, 16, 17, 64, 65, 200}), draw({1, 3, 63, 128, 129, 401}), k, draw({32, 64, 128, 1024, k}),
         i % 3 == 0 ? cols_aligned : rows_aligned, i % 5 == 0 ? cols_odd : rows_aligned, i % 4 != 0},
        1.5F, static_cast<float>(i % 2));
  }
}

TEMPLATE_LIST_TEST_CASE("a deep product is split, within blocks too", "[quantized]", kinds) {
  check_shape<TestType>({2, 10, 2700, sizeof(typename TestType::input) == 2 ? 1024 : 32}, 1, 1);
}

TEMPLATE_LIST_TEST_CASE("many aligned rows are right on Hopper's kernel", "[quantized][hopper]", kinds) {
  if (is_slow && (!site_of(device::preferred()).facts.has_wgmma || std::is_same_v<TestType, float_kind>)) return;
  check_shape<TestType>({130, 140, 300, 32}, 2, -1);
  check_shape<TestType>({65, 20, 1604, 128});
  check_shape<TestType>({260, 129, 64, 64});
}

TEST_CASE("scales beyond half's range, and subnormal halves, are not lost", "[quantized]") {
  own_weights<int8, half> w(3, 64, 32);
  for (std::size_t i = 0; i < w.scales.size(); ++i) w.scales[i] = half(i % 3 == 0 ? 6e4F : 6e-8F);
  operand<half, 2> x({2, 64}, rows_aligned);
  x.set([] { return half(random_number<float>() * 1e-5F); });
  operand<float, 2> y({2, 3}, rows_aligned);
  gemm(x.there(), transposed(w.there()), y.there());
  require_product(1, x, w, 0, y, no_shift);
}

TEST_CASE("tiny and huge blocks are multiplied as others are", "[quantized]") {
  const index_t m = GENERATE(1, 70);
  own_weights<mxfp4> w(3, 96, 32);
  for (std::size_t i = 0; i < w.scales.size(); ++i) w.scales[i] = static_cast<std::uint8_t>(i % 3 == 0 ? 12 : 245);
  operand<bfloat16, 2> x({m, 96}, rows_aligned);
  operand<float, 2> y({m, 3}, rows_aligned);
  gemm(x.there(), transposed(w.there()), y.there());
  require_product(1, x, w, 0, y, no_shift);
}

TEST_CASE("an odd row's last nibble is ignored, even if its weight would overflow", "[quantized]") {
  const index_t m = GENERATE(1, 20);
  const index_t k = GENERATE(1, 111);
  own_weights<int4> w(1, k, 128);
  std::fill(w.codes.begin(), w.codes.end(), 0);
  w.codes.back() = 0x71;
  w.scales[0] = 0x1p127F;
  operand<float, 2> x({m, k}, rows_aligned);
  operand<float, 2> y({m, 1}, rows_aligned);
  gemm(x.there(), transposed(w.there()), y.there());
  require_product(1, x, w, 0, y, no_shift);
}

TEMPLATE_LIST_TEST_CASE("what is not finite reaches only its own row or column of y", "[quantized]", kinds) {
  using T = typename TestType::input;
  using scale = typename TestType::scale;
  constexpr index_t n = 3;
  constexpr index_t k = 75;
  const index_t m = GENERATE(2, 17);
  own_weights<typename TestType::format, scale> w(n, k, 32);
  operand<T, 2> x({m, k}, rows_aligned);
  operand<typename TestType::output, 2> y({m, n}, rows_aligned);
  gemm(x.there(), transposed(w.there()), y.there());
  const auto before = y.result();
  if constexpr (std::is_same_v<scale, std::uint8_t>) {
    w.scales.back() = 255;
  } else {
    w.scales.back() = scale(INFINITY);
  }
  x.set([&, i = index_t{-1}]() mutable { return ++i == (m - 1) * k ? T(NAN) : x.here()(i / k, i % k); });
  gemm(x.there(), transposed(w.there()), y.there());
  const auto after = y.result();
  for (index_t i = 0; i < m * n; ++i) {
    const auto got = static_cast<float>(after[i]);
    const bool is_reached = i / n == m - 1 || i % n == n - 1;
    if (is_reached ? std::isfinite(got) : got != static_cast<float>(before[i])) FAIL("element " << i << " is " << got);
  }
}

#ifndef LEAGUE_TEST_FEW_KERNELS  // gemm's tests have the same stores
TEST_CASE("an epilogue gets each element and its place", "[quantized]") {
  const index_t m = GENERATE(3, 19);
  own_weights<nf4> w(131, 70, 64);
  operand<float, 2> x({m, 70}, rows_aligned);
  operand<float, 2> y({m, 131}, rows_aligned);
  gemm(2, x.there(), transposed(w.there()), 0.5, y.there(),
       [](float value, index_t row, index_t col) { return value + static_cast<float>(row - 2 * col); });
  require_product(2, x, w, 0.5F, y, [](index_t row, index_t col) { return static_cast<double>(row - 2 * col); });
}
#endif

TEST_CASE("a product repeats its bits, at any thread count", "[quantized]") {
  const index_t m = is_slow ? 2 : GENERATE(2, 50);
  const index_t n = is_slow ? 3 : 700;
  operand<float, 2> w({n, 1600}, rows_aligned);
  operand<float, 2> x({m, 1600}, rows_aligned);
  operand<float, 2> y({m, n}, rows_aligned);
  const auto q = transposed(quantize<int4>(w.there()));
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  gemm(x.there(), q, y.there());
  const std::vector<float> first = y.result();
  omp_set_num_threads(3);
  gemm(x.there(), q, y.there());
  omp_set_num_threads(threads);
  CHECK(same_bits(first, y.result()));
}

TEST_CASE("empty weights work, and an empty depth scales y", "[quantized]") {
  const device where = device::preferred();
  const tensor<float, 2> none(where, 3, 0);
  const auto q = quantize<int4>(none);
  auto y = matrix_of(std::vector<float>(9, 2), 3);
  gemm(1, none, transposed(q), 3, y);
  CHECK(to_vector(y) == std::vector<float>(9, 6));
  gemm(y, transposed(quantize<int4>(transposed(none))), tensor<float, 2>(where, 3, 0));
  dequantize(q, tensor<float, 2>(where, 3, 0));
}

TEST_CASE("weights and operands that do not fit are refused by name", "[quantized]") {
  const device where = device::preferred();
  const tensor<std::uint8_t, 2> codes(where, 4, 50);
  tensor<float, 2> w(where, 4, 100);
  const auto scales = w.slice(1, 0, 2);
  using nf4_view = quantized_view<nf4>;
  CHECK_THROWS_WITH(quantize<nf4>(w, {48}), contains("quantize: block_size is 48; give a power of two from 32"));
  CHECK_THROWS_WITH(quantize<nf4>(w, {-64}), contains("block_size is -64"));
  CHECK_THROWS_WITH(quantize<mxfp4>(w, {64}), contains("mxfp4's blocks have 32"));
  CHECK_THROWS_WITH(nf4_view(codes, scales, 101), contains("codes is 4x50, but a row of 101 weights has 51 bytes"));
  CHECK_THROWS_WITH(nf4_view(codes, scales, 100, {32}), contains("scales is 4x2, but 4 rows of 100 weights"));
  CHECK_THROWS_WITH(nf4_view(strided(where, codes.data(), {4, 50}, {1, 4}), scales, 100), contains("are 4 apart"));
  CHECK_THROWS_AS(quantized_matrix<nf4>(where, 4, -1), argument_error);
  const quantized_view<int4> q(codes, scales, 100, {64});
  tensor<float, 2> x(where, 3, 100);
  tensor<float, 2> y(where, 3, 4);
  CHECK_THROWS_WITH(dequantize(q, x), "dequantize: q is 4x100 but out is 3x100");
  CHECK_THROWS_WITH(dequantize(q, w), "dequantize: out overlaps q");
  CHECK_THROWS_WITH(gemm(w, transposed(q), y), contains("gemm: x is 4x100, q is 4x100 and y is 3x4"));
  CHECK_THROWS_WITH(gemm(x, transposed(q), x.slice(1, 0, 4)), "gemm: y overlaps x");
  const auto ends_on_codes = view_of(where, w.data() + 4, 3, 4);
  const auto shared_codes = view_of(where, reinterpret_cast<std::uint8_t*>(w.data() + 16) - 1, 4, 50);
  CHECK_THROWS_WITH(gemm(x, transposed(quantized_view<int4>(shared_codes, scales, 100, {64})), ends_on_codes),
                    "gemm: y overlaps q");
  if (where.is_host()) return;
  CHECK_THROWS_WITH(gemm(x, transposed(q), tensor<float, 2>(device::host(), 3, 4)), contains("gemm: q is on"));
}

}  // namespace
}  // namespace league::test
