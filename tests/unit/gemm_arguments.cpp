// The forms in which gemm takes its work, and what it refuses.
#include <league/gemm.hpp>

#include "support/devices.hpp"
#include "support/line.hpp"
#include "support/products.hpp"

namespace league::test {
namespace {

using float_case = product_case<float, float>;

template <class T>
view<T, 2> item_of(view<T, 3> batch, index_t item) {
  return reshaped(batch.slice(0, item, item + 1), batch.extent(1), batch.extent(2));
}

tensor<float, 2> matrix(index_t rows, index_t cols, float value) {
  tensor<float, 2> m(device::preferred(), rows, cols);
  fill(m, value);
  return m;
}

TEST_CASE("gemm gives the known answers, alone and padded past several tiles") {
  const index_t side = GENERATE(1, 260);
  const auto all = [&](float value) { return std::vector<float>(static_cast<std::size_t>(side * side), value); };
  auto c = matrix(side, side, not_a_number<float>());
  gemm(1, matrix(side, 1, 2), matrix(1, side, 3), 0, c);
  CHECK(to_vector(c) == all(6));
  fill(c, 5);
  gemm(1, matrix(side, 0, 0), matrix(0, side, 0), 2, c);
  CHECK(to_vector(c) == all(10));
  gemm(not_a_number<float>(), matrix(side, 0, 0), matrix(0, side, 0), 0.5, c);
  CHECK(to_vector(c) == all(5));
}

TEST_CASE("gemm takes empty results") {
  auto rows = matrix(0, 4, 0);
  CHECK_NOTHROW(gemm(matrix(0, 3, 1), matrix(3, 4, 1), rows));
  tensor<float, 3> none(device::preferred(), 0, 2, 2);
  CHECK_NOTHROW(gemm(none, none, none));
}

TEST_CASE("one matrix serves every item of a batch") {
  float_case p({3, 40, 9, 11}, rows_odd, rows_odd, rows_odd);
  for (index_t item = 1; item < 3; ++item) copy(item_of(p.b.here(), 0), item_of(p.b.here(), item));
  gemm(p.a.there(), item_of(p.b.there(), 0), p.c.there());
  p.check({});
}

TEST_CASE("gemm updates one block of a matrix from two others") {
  auto m = matrix(50, 50, 1);
  gemm(-1, m.slice(0, 10, 50).slice(1, 0, 10), m.slice(0, 0, 10).slice(1, 10, 50), 1,
       m.slice(0, 10, 50).slice(1, 10, 50));
  CHECK(to_vector(m.slice(0, 10, 50).slice(1, 10, 50)) == std::vector<float>(1600, -9));
  CHECK(to_vector(m.slice(1, 0, 10)) == std::vector<float>(500, 1));
}

// The items in reverse order.
tensor<float*, 1> pointers_to(view<float, 3> batch) {
  std::vector<float*> pointers;
  for (index_t item = batch.extent(0); item-- > 0;) pointers.push_back(batch.data() + item * batch.stride(0));
  return to_device(batch.where(), view_of(pointers));
}

TEST_CASE("gemm takes arrays of pointers") {
  const product_shape shape =
      GENERATE(product_shape{7, 5, 6, 4}, product_shape{3, 70, 66, 20}, product_shape{2, 33, 8, 900});
  const layout c_layout = GENERATE(rows_aligned, cols_odd);
  float_case p(shape, rows_odd, cols_aligned, c_layout);
  const auto a = pointers_to(p.a.there());
  const auto b = pointers_to(p.b.there());
  const auto c = pointers_to(p.c.there());
  gemm(2, pointer_batch(a, shape.m, shape.k, p.a.there().stride(1), 1),
       transposed(pointer_batch(b, shape.n, shape.k, p.b.there().stride(2), 1)), 1,
       pointer_batch(c, shape.m, shape.n, p.c.there().stride(1), p.c.there().stride(2)));
  p.check({2, 1});
}

std::vector<float_case> group_cases() {
  std::vector<float_case> cases;
  cases.emplace_back(product_shape{1, 70, 33, 20}, rows_aligned, rows_aligned, rows_aligned);
  cases.emplace_back(product_shape{1, 0, 5, 5}, rows_odd, rows_odd, rows_odd);
  cases.emplace_back(product_shape{1, 3, 130, 41}, cols_odd, cols_aligned, cols_odd);
  cases.emplace_back(product_shape{1, 9, 8, 0}, rows_odd, rows_odd, rows_spread);
  cases.emplace_back(product_shape{1, 1, 1, 1}, rows_odd, rows_odd, rows_odd);
  cases.emplace_back(product_shape{1, 6, 0, 2}, rows_odd, rows_odd, rows_odd);
  return cases;
}

std::vector<gemm_problem<float>> problems_of(std::vector<float_case>& cases) {
  std::vector<gemm_problem<float>> problems;
  for (float_case& p : cases) {
    const auto alpha = static_cast<float>(problems.size() + 1);
    problems.push_back({alpha, item_of(p.a.there(), 0), item_of(p.b.there(), 0), -1, item_of(p.c.there(), 0)});
  }
  return problems;
}

TEST_CASE("gemm_grouped multiplies products of different sizes, some empty") {
  std::vector<float_case> cases = group_cases();
  if (GENERATE(false, true))
    cases.emplace_back(product_shape{1, 384, 512, 9}, cols_aligned, rows_aligned, rows_aligned);
  gemm_grouped(problems_of(cases));
  for (std::size_t i = 0; i < cases.size(); ++i) cases[i].check({static_cast<double>(i + 1), -1});
  CHECK_NOTHROW(gemm_grouped(std::vector<gemm_problem<float>>{}));
}

TEST_CASE("gemm_grouped names the problem that is wrong, and touches none") {
  std::vector<float_case> cases = group_cases();
  std::vector<gemm_problem<float>> problems = problems_of(cases);
  problems[2].b = problems[0].b;
  CHECK_THROWS_WITH(gemm_grouped(problems), "gemm_grouped: a is 3x41 but b is 20x33, in problem 2");
  CHECK(same_bits(cases[0].c.result(), to_vector(cases[0].c.here())));
}

// Tells rows from columns and items, and a second application from the first.
struct bias_and_clamp {
  view<const float, 1> bias;
  view<const float, 2> old_c = {};  // in its place

  float operator()(float value, index_t row, index_t col, index_t item) const {
    if (old_c.size() > 0) return value + old_c(row, col);
    const float shifted = value + bias(col);
    return (shifted > 0 ? shifted : 0) + static_cast<float>(row % 4 + 4 * item) / 64;
  }
};

product_rule with_bias(product_rule rule, view<float, 1> bias, index_t first_item = 0) {
  rule.epilogue = [=](exact value, index_t row, index_t col, index_t item) {
    const long double place = static_cast<long double>(row % 4 + 4 * (first_item + item)) / 64;
    return exact{std::fmax(value.re + bias(col), 0.0L) + place, 0};
  };
  return rule;
}

TEST_CASE("an epilogue sees each element's final value and place, once") {
  // Multiples of 1/8, so that the epilogue's own arithmetic is exact.
  const auto eighths = [] { return static_cast<float>(static_cast<int>(random_bits()() % 17) - 8) / 8; };
  const auto make_exact = [&](float_case& p) {
    for (operand<float, 3>* x : {&p.a, &p.b, &p.c}) x->set(eighths);
  };
  operand<float, 1> bias({260}, rows_odd);
  bias.set(eighths);
  const bias_and_clamp epilogue{bias.there()};

  SECTION("in a batch") {
    const product_shape shape = GENERATE(product_shape{5, 3, 7, 4}, product_shape{1, 256, 260, 9},
                                         product_shape{2, 35, 20, 700}, product_shape{2, 40, 50, 0});
    float_case p(shape, rows_aligned, rows_aligned, GENERATE(rows_aligned, cols_aligned));
    make_exact(p);
    gemm(2, p.a.there(), p.b.there(), -1, p.c.there(), epilogue);
    p.check(with_bias({2, -1}, bias.here()));
  }
  SECTION("in a group") {
    std::vector<float_case> cases = group_cases();
    for (float_case& p : cases) make_exact(p);
    gemm_grouped(problems_of(cases), epilogue);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      cases[i].check(with_bias({static_cast<double>(i + 1), -1}, bias.here(), static_cast<index_t>(i)));
    }
  }
}

TEST_CASE("gemm refuses what does not fit, and says why") {
  auto a = matrix(3, 4, 1);
  auto b = matrix(4, 2, 1);
  auto c = matrix(3, 2, 7);
  CHECK_THROWS_WITH(gemm(a, matrix(5, 2, 1), c), "gemm: a is 3x4 but b is 5x2");
  CHECK_THROWS_WITH(gemm(matrix(2, 4, 1), b, c), "gemm: a is 2x4 but c is 3x2");
  CHECK_THROWS_WITH(gemm(a, matrix(4, 3, 1), c), "gemm: b is 4x3 but c is 3x2");
  CHECK_THROWS_WITH(gemm(reshaped(matrix(6, 4, 1), 2, 3, 4), b, c), "gemm: a is 2x3x4 but c is 3x2");
  CHECK_THROWS_WITH(gemm(c, matrix(2, 2, 1), c), "gemm: c overlaps a");
  CHECK_THROWS_WITH(gemm(a, b, strided(c.where(), c.data(), {3, 2}, {1, 1})), contains("reach some element twice"));
  CHECK_THROWS_AS(gemm(a, a, c), argument_error);
  if (!c.where().is_host()) {
    CHECK_THROWS_WITH(gemm(to_device(device::host(), a), b, c), contains("gemm: a is on the host but c is on device"));
  }
  CHECK(to_vector(c) == std::vector<float>(6, 7));
}

TEST_CASE("an epilogue reads the old value of its element of c") {
  const product_shape shape =
      GENERATE(product_shape{1, 1, 1, 1}, product_shape{1, 33, 40, 7}, product_shape{1, 130, 260, 9},
               product_shape{1, 50, 50, 600}, product_shape{1, 3, 2, 5000});
  const float beta = GENERATE(0.0F, 2.0F);
  const auto a = matrix(shape.m, shape.k, 1);
  const auto b = matrix(shape.k, shape.n, 1);
  auto c = matrix(shape.m, shape.n, 100);
  const std::vector<float> want(static_cast<std::size_t>(c.size()), static_cast<float>(shape.k) + 100 * beta + 100);
  gemm(1, a, b, beta, c, bias_and_clamp{{}, c});
  CHECK(to_vector(c) == want);
  fill(c, 100);
  gemm_grouped(std::vector<gemm_problem<float>>{{1, a, b, beta, c}}, bias_and_clamp{{}, c});
  CHECK(to_vector(c) == want);
}

TEST_CASE("gemm refuses blocks of one matrix that share elements") {
  const index_t side = GENERATE(2, 130);
  auto all = matrix(3 * side, 3 * side, 1);
  const auto block = [&](index_t row, index_t col) { return all.slice(0, row, row + side).slice(1, col, col + side); };
  CHECK_THROWS_WITH(gemm(block(0, 0), block(0, side), block(side - 1, 0)), "gemm: c overlaps a");
  CHECK_THROWS_WITH(gemm(block(0, 0), transposed(block(1, side + 1)), block(side, 2 * side)), "gemm: c overlaps b");

  const gemm_problem<float> first{1, block(0, 0), block(0, 0), 0, block(0, side)};
  const auto with = [&](view<float, 2> a, view<float, 2> c) {
    gemm_grouped(std::vector<gemm_problem<float>>{first, {1, a, block(0, 0), 0, c}});
  };
  CHECK_THROWS_WITH(with(block(0, 0), block(1, side + 1)), "gemm_grouped: c of problem 0 overlaps c of problem 1");
  CHECK_THROWS_WITH(with(block(0, side), block(side, side)), "gemm_grouped: c of problem 0 overlaps a of problem 1");
  CHECK(to_vector(all) == std::vector<float>(static_cast<std::size_t>(all.size()), 1));
  with(block(side, 0), block(0, 2 * side));
  CHECK(to_vector(all.slice(0, 0, side).slice(1, side, 3 * side)) ==
        std::vector<float>(static_cast<std::size_t>(2 * side * side), static_cast<float>(side)));
}

TEST_CASE("gemm names a pointer of a batch that is null, or whose matrix overlaps another") {
  constexpr index_t count = 40;
  auto all = matrix(2, 2 * count + 2, 1);  // its columns, two at a time, are the items of c and one more
  auto ones = matrix(2, 2, 1);
  std::vector<float*> a(count, ones.data());
  std::vector<float*> c = generate(count, [&](index_t item) { return all.data() + 2 * (count - 1 - item); });
  const auto multiply = [&] {
    gemm(pointer_batch(to_device(all.where(), view_of(a)), 2, 2), ones,
         pointer_batch(to_device(all.where(), view_of(c)), 2, 2, all.stride(0), 1));
  };
  a[3] = nullptr;
  CHECK_THROWS_WITH(multiply(), "gemm: pointer 3 of a is null");
  a[3] = c[30];
  CHECK_THROWS_WITH(multiply(), contains("overlaps a of item 3"));
  a[3] = ones.data();
  ++c[7];
  CHECK_THROWS_WITH(multiply(), "gemm: c of item 7 overlaps c of item 6");
  CHECK(to_vector(all) == std::vector<float>(4 * count + 4, 1));
  --c[7];
  multiply();
  CHECK(to_vector(all.slice(1, 0, 2 * count)) == std::vector<float>(4 * count, 2));
}

// A GPU brings the host 2^16 pointers of each batch at a time.
TEST_CASE("gemm names a null pointer far into a batch") {
  constexpr index_t count = 66'000;
  auto all = matrix(1, count + 1, 1);
  const std::vector<float*> a(count, all.data() + count);
  std::vector<float*> b = a;
  const std::vector<float*> c = generate(count, [&](index_t item) { return all.data() + item; });
  const auto batch = [&](const auto& pointers) {
    return pointer_batch(to_device(all.where(), view_of(pointers)), 1, 1);
  };
  b[65'900] = nullptr;
  CHECK_THROWS_WITH(gemm(batch(a), batch(b), batch(c)), "gemm: pointer 65900 of b is null");
}

}  // namespace
}  // namespace league::test
