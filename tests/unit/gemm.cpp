// gemm's arithmetic, for every type. With the four processors of the emulator and the simulator, the shapes reach both
// tilings, the split of the depth and the kernel for tiny matrices.
#include <thread>

#include <league/gemm.hpp>

#include "support/devices.hpp"
#include "support/products.hpp"

namespace league::test {
namespace {

template <class T, class C = T>
struct types {
  using in = T;
  using out = C;
};

using half_to_float = types<half, float>;
using bfloat16_to_float = types<bfloat16, float>;

// Each is a set of kernels for each GPU, so those builds leave out two that differ from others in their stores alone.
#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<types<float>, types<double>, types<complex_float>, types<complex_double>, half_to_float,
                             types<bfloat16>>;
#else
using all_types = std::tuple<types<float>, types<double>, types<complex_float>, types<complex_double>, half_to_float,
                             types<bfloat16>, types<half>, bfloat16_to_float>;
#endif

template <class Types>
void check_product(product_shape shape, layout a, layout b, layout c, device where = device::preferred()) {
  using T = typename Types::in;
  product_case<T, typename Types::out> p(shape, a, b, c, where);
  if constexpr (detail::is_complex<T>) {
    gemm(complex_double(0.5, -1), p.a.there(), p.b.there(), complex_double(0, 2), p.c.there());
    p.check({{0.5, -1}, {0, 2}});
  } else {
    gemm(0.5, p.a.there(), p.b.there(), -2, p.c.there());
    p.check({0.5, -2});
  }
}

// Small integers keep every sum exact in every type, TF32 too. Then (a b) x = a (b x) to the bit, which checks a deep
// product at the cost of its operands.
template <class T, class C>
void check_exact_product(product_shape shape, layout a, layout b, const gemm_options& options = {}) {
  const auto small_integer = [] { return static_cast<int>(random_bits()() % 9) - 4; };
  product_case<T, C> p(shape, a, b, rows_aligned);
  for (operand<T, 3>* x : {&p.a, &p.b}) x->set([&] { return detail::convert<T>(small_integer()); });
  if constexpr (std::is_same_v<T, float>) {
    gemm(1, p.a.there(), p.b.there(), 0, p.c.there(), options);
  } else {
    gemm(p.a.there(), p.b.there(), p.c.there());
  }
  std::vector<double> weights(static_cast<std::size_t>(shape.n));
  for (double& weight : weights) weight = static_cast<double>(1 + random_bits()() % 1000);
  const std::vector<C> c = p.c.result();
  for (index_t item = 0; item < shape.count; ++item) {
    const auto times = [item](auto matrices, const std::vector<double>& x) {
      std::vector<double> y(static_cast<std::size_t>(matrices.extent(1)));
      for (std::size_t i = 0; i < y.size(); ++i) {
        for (std::size_t j = 0; j < x.size(); ++j) y[i] += detail::convert<double>(matrices(item, i, j)) * x[j];
      }
      return y;
    };
    CHECK(same_bits(times(view_of(device::host(), c.data(), shape.count, shape.m, shape.n), weights),
                    times(p.a.here(), times(p.b.here(), weights))));
  }
}

TEMPLATE_LIST_TEST_CASE("gemm is right for each order of its operands", "", all_types) {
  const layout a = GENERATE(rows_aligned, cols_aligned);
  const layout b = GENERATE(rows_aligned, cols_aligned);
  check_product<TestType>({1, 128 + 120, 256, 72}, a, b, rows_aligned);  // whole large tiles, and ragged ones
  check_product<TestType>({2, 72, 56, 168}, a, b, cols_aligned);         // the ring goes round
}

TEMPLATE_LIST_TEST_CASE("gemm is right for odd starts, strides and edges", "", all_types) {
  check_product<TestType>({1, 255, 241, 35}, rows_odd, cols_odd, rows_odd);
  check_product<TestType>({1, 241, 255, 17}, cols_odd, rows_spread, cols_spread);
  check_product<TestType>({1, 65, 63, 33}, cols_aligned, cols_aligned, rows_aligned);
  check_product<TestType>({1, 67, 61, 71}, rows_aligned, rows_aligned, rows_aligned);  // lines end inside a chunk
  const layout layouts[] = {rows_aligned, cols_aligned, rows_odd, cols_odd, rows_spread, cols_spread};
  const index_t sizes[] = {1, 2, 7, 31, 33, 64, 67, 129};
  const auto any = [](const auto& choices) { return choices[random_bits()() % std::size(choices)]; };
  for (int i = 0; i < 12; ++i) {
    check_product<TestType>({1, any(sizes), any(sizes), any(sizes)}, any(layouts), any(layouts), any(layouts));
  }
}

TEST_CASE("gemm stores whole chunks only in a tile that has its last row and column") {
  for (const index_t side : {64, 256}) {
    check_product<types<float>>({1, side - 1, side, 8}, rows_aligned, rows_aligned, rows_aligned);
    check_product<types<float>>({1, side, side - 1, 8}, rows_aligned, rows_aligned, rows_aligned);
  }
}

TEMPLATE_LIST_TEST_CASE("gemm is right for few, deep tiles", "", all_types) {
  check_product<TestType>({1, 33, 20, 1203}, rows_aligned, rows_odd, rows_odd);
  check_product<TestType>({2, 5, 24, 1100}, cols_odd, cols_aligned, cols_aligned);
}

// The teams' parts are added four at a time.
TEST_CASE("gemm adds the splits of a depth, however many the last group has", "[ordering]") {
  for (const index_t splits : {2, 4, 5, 8}) {
    check_product<types<float>>({1, 33, 40, splits * 256 - 3}, rows_aligned, rows_odd, rows_aligned);
    check_product<types<float>>({1, 33, 40, splits * 128}, rows_aligned, rows_odd, rows_aligned);
  }
  check_product<types<float>>({2, 64, 64, 1100}, cols_aligned, cols_aligned, rows_aligned);
}

// After a whole wave, the last one would fill three quarters of the teams. The others take its tiles' short ends.
TEST_CASE("gemm shares a last wave of tiles among all teams") {
  check_exact_product<float, float>({14, 64, 64, 800}, rows_aligned, rows_aligned);
  check_exact_product<double, double>({3, 128, 128, 2100}, cols_aligned, cols_aligned);
}

// A large tile's main loop depends on the orders, and here goes round the whole ring.
TEST_CASE("gemm is right for deep, whole tiles in each order") {
  const layout a = GENERATE(rows_aligned, cols_aligned);
  const layout b = GENERATE(rows_aligned, cols_aligned);
  check_exact_product<double, double>({4, 128, 128, 147}, a, b);
  check_exact_product<half, float>({4, 128, 128, 291}, a, b);
  check_exact_product<float, float>({4, 128, 128, 115}, a, b, {true});
}

TEST_CASE("gemm splits the depth of a large tile") {
  check_product<types<bfloat16>>({1, 120, 128, 6200}, rows_aligned, cols_aligned, rows_aligned);
}

// Hopper's kernel has tiles of 128 by 256 and a ring of 3 or 4 steps of 64. Four teams take the tiles in turn.
using hopper_types = std::tuple<half_to_float, types<bfloat16>>;

TEMPLATE_LIST_TEST_CASE("gemm of 16-bit floats is right when teams take several wide tiles", "[hopper]", hopper_types) {
  for (const layout a : {rows_aligned, cols_aligned}) {
    for (const layout b : {rows_aligned, cols_aligned}) {
      check_product<TestType>({1, 3 * 128 - 5, 2 * 256 - 11, 67}, a, b, rows_aligned);
    }
  }
  for (const index_t k : {7, 64}) check_product<TestType>({5, 128, 256, k}, rows_aligned, cols_aligned, rows_aligned);
  check_product<TestType>({3, 250, 121, 264}, cols_aligned, cols_aligned, cols_odd);
  check_product<TestType>({1, 72, 250, 8300}, rows_aligned, rows_aligned, rows_aligned);  // the depth is split
}

// The deepest cases are for that kernel's schedule alone, and would take an emulator minutes.
bool has_wgmma() { return site_of(device::preferred()).facts.has_wgmma; }

TEST_CASE("gemm of 16-bit floats gives a team whole tiles and then several short splits", "[hopper]") {
  if (!has_wgmma()) return;
  check_exact_product<half, float>({1, 896, 250, 5000}, rows_aligned, cols_aligned);
}

// Its tiles are 256 by 128, and a warp stores 32 rows by 16 columns at a time.
TEST_CASE("gemm with TF32 is right in tall tiles, for each order of b", "[hopper]") {
  const layout b = GENERATE(rows_aligned, cols_aligned);
  for (const product_shape shape : {product_shape{1, 501, 371, 37}, product_shape{4, 225, 113, 8}}) {
    product_case<float, float> p(shape, rows_aligned, b, shape.count == 1 ? rows_aligned : rows_odd);
    gemm(0.5, p.a.there(), p.b.there(), -2, p.c.there(), gemm_options{true});
    p.check({0.5, -2, false, false, 0x1p-11L});
  }
  if (!has_wgmma()) return;
  check_exact_product<float, float>({1, 250, 384, 2300}, rows_aligned, b, {true});  // the depth is split
}

TEST_CASE("TF32 rounds both operands to the nearest", "[hopper]") {
  tensor<float, 2> a(device::preferred(), 512, 4);
  tensor<float, 2> c(device::preferred(), 512, 512);
  fill(a, 2 - 0x1p-20F);
  gemm(a, transposed(a), c, gemm_options{true});
  const bool has_tf32 = site_of(device::preferred()).facts.instructions == detail::isa_mma;
  const std::vector<float> got = to_vector(c);
  CHECK(std::count(got.begin(), got.end(), 16.0F) == (has_tf32 ? c.size() : 0));
}

// A warp stores 8 rows by 64 columns at a time: whole, by elements, or not at all.
TEMPLATE_LIST_TEST_CASE("gemm of 16-bit floats stops at the edges of a wide tile", "[hopper]", hopper_types) {
  for (const index_t past : {-1, 0, 1}) {
    check_product<TestType>({4, 104 + past, 192 + past, 24}, rows_aligned, rows_aligned, rows_aligned);
  }
}

TEST_CASE("gemm of 16-bit floats shares a matrix among a batch, from any thread and at a new shape", "[hopper]") {
  product_case<bfloat16, bfloat16> p({4, 128, 256, 72}, rows_aligned, rows_aligned, rows_aligned);
  const std::vector<bfloat16> one = to_vector(p.b.here().slice(0, 0, 1));
  std::size_t next = 0;
  p.b.set([&] { return one[next++ % one.size()]; });
  const auto b = p.b.there();
  const auto shared = strided(b.where(), b.data(), b.extents(), {0, b.stride(1), b.stride(2)});
  // The same addresses with less depth come first, and must leave no description behind.
  gemm(p.a.there().slice(2, 0, 8), shared.slice(1, 0, 8), p.c.there());
  std::thread([&] { gemm(p.a.there(), shared, p.c.there()); }).join();
  p.check({});
}

TEMPLATE_LIST_TEST_CASE("gemm is right for batches of tiny matrices", "", all_types) {
  check_product<TestType>({9, 16, 16, 16}, rows_aligned, rows_aligned, rows_aligned);
  check_product<TestType>({300, 1, 2, 3}, cols_odd, rows_odd, rows_spread);
  check_product<TestType>({70, 3, 3, 3}, rows_odd, cols_odd, cols_odd);
  check_product<TestType>({3, 31, 32, 64}, cols_spread, cols_aligned, rows_odd);
  check_product<TestType>({200, 2, 13, 75}, rows_odd, rows_odd, rows_aligned);
}

using complex_types = std::tuple<complex_float, complex_double>;

TEMPLATE_LIST_TEST_CASE("gemm conjugates either operand", "", complex_types) {
  const product_shape shape =
      GENERATE(product_shape{2, 5, 6, 7}, product_shape{1, 64, 70, 9}, product_shape{1, 33, 9, 600});
  const layout c = GENERATE(rows_aligned, cols_odd);
  product_case<TestType, TestType> p(shape, rows_aligned, cols_aligned, c);
  gemm(conjugated(p.a.there()), p.b.there(), p.c.there());
  p.check({1, 0, true, false});
  gemm(p.a.there(), conjugated(p.b.there()), p.c.there());
  p.check({1, 0, false, true});
  gemm(conjugated(p.a.there()), transposed(conjugated(transposed(p.b.there()))), p.c.there());
  p.check({1, 0, true, true});
}

TEMPLATE_LIST_TEST_CASE("gemm does not read c when beta is 0, nor a and b when alpha is 0", "", all_types) {
  const product_shape shape =
      GENERATE(product_shape{2, 3, 4, 5}, product_shape{1, 70, 64, 8}, product_shape{1, 33, 4, 1100});
  product_case<typename TestType::in, typename TestType::out> p(shape, rows_aligned, rows_aligned, rows_aligned);
  p.c.poison();
  gemm(1, p.a.there(), p.b.there(), 0, p.c.there());
  p.check({});

  product_case<typename TestType::in, typename TestType::out> scaled({shape.count, shape.m, shape.n, 0}, rows_aligned,
                                                                     rows_aligned, rows_aligned);
  p.a.poison();
  p.b.poison();
  gemm(0, p.a.there(), p.b.there(), 2, scaled.c.there());
  scaled.check({0, 2});
}

TEST_CASE("gemm with TF32 stays within that format's rounding, and without it within float's") {
  const layout order = GENERATE(rows_aligned, cols_aligned, rows_odd);
  const product_shape shape = GENERATE(product_shape{1, 248, 256, 56}, product_shape{1, 60, 70, 100});
  product_case<float, float> p(shape, order, order, rows_aligned);
  gemm_options options;
  gemm(1, p.a.there(), p.b.there(), 0, p.c.there(), options);
  p.check({});
  const std::vector<float> in_float = p.c.result();
  options.tf32 = true;
  gemm(1, p.a.there(), p.b.there(), 0, p.c.there(), options);
  p.check({1, 0, false, false, 0x1p-11L});
  const bool has_tf32 = site_of(device::preferred()).facts.instructions == detail::isa_mma;
  CHECK(same_bits(p.c.result(), in_float) != has_tf32);
}

TEST_CASE("gemm runs on every device, and gives the same bits twice") {
  for (const device where : some_devices()) {
    check_product<types<bfloat16>>({1, 256, 256, 136}, rows_aligned, cols_aligned, rows_aligned, where);
    product_case<double, double> p({1, 40, 40, 700}, rows_odd, rows_aligned, rows_aligned, where);
    gemm(p.a.there(), p.b.there(), p.c.there());
    const std::vector<double> first = p.c.result();
    gemm(p.a.there(), p.b.there(), p.c.there());
    CHECK(same_bits(p.c.result(), first));
  }
}

TEST_CASE("gemm takes a batch stride above 2^31") {
  constexpr index_t stride = (index_t{1} << 31) + 8;
  const index_t side = GENERATE(2, 40);
  const device where = device::preferred();
  tensor<bfloat16, 1> memory(where, stride + 2 * side * side);
  const auto a = strided(where, memory.data(), {2, side, side}, {stride, side, 1});
  const auto c = strided(where, memory.data() + side * side, {2, side, side}, {stride, side, 1});
  fill(a.slice(0, 0, 1), 1);
  fill(a.slice(0, 1, 2), 2);
  gemm(a, a, c);
  const std::vector<bfloat16> got = to_vector(c);
  CHECK(static_cast<float>(got.front()) == static_cast<float>(side));
  CHECK(static_cast<float>(got.back()) == static_cast<float>(4 * side));
}

TEMPLATE_LIST_TEST_CASE("gemm's real alpha and beta scale each part of a complex number alone", "", complex_types) {
  using T = TestType;
  const product_shape shape =
      GENERATE(product_shape{1, 1, 1, 1}, product_shape{1, 128, 130, 3}, product_shape{1, 3, 2, 1100});
  const T start(std::numeric_limits<typename T::value_type>::infinity(), 2);
  tensor<T, 2> a(device::preferred(), shape.m, shape.k);
  tensor<T, 2> b(device::preferred(), shape.k, shape.n);
  tensor<T, 2> c(device::preferred(), shape.m, shape.n);
  fill(a, 1);
  fill(b, 1);
  fill(c, start);
  gemm(1, a, b, 1, c);
  CHECK(to_vector(c) == std::vector<T>(static_cast<std::size_t>(c.size()), start));
  gemm(0, a, b, 2, c);
  CHECK(to_vector(c) == std::vector<T>(static_cast<std::size_t>(c.size()), T(start.real(), 4)));
}

void check_nan_survives_tf32(index_t side) {
  tensor<float, 2> a(device::preferred(), side, side);
  tensor<float, 2> ones(device::preferred(), side, side);
  tensor<float, 2> c(device::preferred(), side, side);
  fill(ones, 1);
  fill(a, 1);
  fill(view_of(a.where(), reinterpret_cast<std::uint32_t*>(a.data()), 1), 0x7f800001U);
  for (const bool is_left : {true, false}) {
    gemm(is_left ? a : ones, is_left ? ones : a, c, gemm_options{true});
    const std::vector<float> got = to_vector(c);
    CHECK(std::count_if(got.begin(), got.end(), [](float x) { return std::isnan(x); }) == side);
  }
}

TEST_CASE("a NaN that has only low bits survives TF32") { check_nan_survives_tf32(GENERATE(1, 136, 256)); }

// On Hopper it is then TMA that rounds.
TEST_CASE("such a NaN survives a TF32 product that fills a GPU", "[.large]") { check_nan_survives_tf32(2048); }

TEMPLATE_LIST_TEST_CASE("gemm is right when it fills a GPU", "[.large]", all_types) {
  const layout b = GENERATE(rows_aligned, cols_aligned);
  check_product<TestType>({1, 1600, 1800, 24}, rows_aligned, b, rows_aligned);
  check_product<TestType>({1, 1531, 1789, 11}, cols_odd, b, cols_odd);
}

TEST_CASE("gemm is right when it fills a GPU for many turns of the ring", "[.large]") {
  const layout order = GENERATE(rows_aligned, cols_aligned);
  const product_shape shape{1, 2048, 2048, 4099};
  check_exact_product<float, float>(shape, order, rows_aligned);
  check_exact_product<float, float>(shape, order, rows_aligned, {true});
  check_exact_product<double, double>(shape, order, rows_aligned);
  check_exact_product<half, float>(shape, order, cols_aligned);
  check_exact_product<half, float>(shape, order, rows_aligned);
}

}  // namespace
}  // namespace league::test
