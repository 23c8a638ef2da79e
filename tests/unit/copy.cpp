// copy, fill, to_device and to_vector.
#include <numeric>

#include <league/copy.hpp>

#include "support/devices.hpp"
#include "support/operand.hpp"

namespace league::test {
namespace {

template <class T, int Rank>
void check_copy(const std::array<index_t, Rank>& extents, layout from_order, device source, layout to_order,
                device target) {
  operand<T, Rank> from(extents, from_order, source);
  operand<T, Rank> to(extents, to_order, target);
  copy(from.there(), to.there());
  CHECK(same_bits(to.result(), from.result()));
}

TEST_CASE("copy is right between any two layouts on any two devices") {
  for (const device source : some_devices()) {
    for (const device target : some_devices()) {
      check_copy<float, 1>({2100}, rows_odd, source, rows_aligned, target);
      check_copy<float, 1>({300}, rows_spread, source, cols_spread, target);
      check_copy<float, 2>({67, 130}, rows_odd, source, cols_aligned, target);
      check_copy<float, 2>({700, 3}, cols_odd, source, rows_spread, target);
      check_copy<float, 2>({0, 3}, cols_odd, source, rows_spread, target);
      check_copy<half, 3>({5, 9, 70}, rows_aligned, source, rows_odd, target);
      check_copy<complex_double, 4>({2, 3, 33, 10}, cols_spread, source, rows_odd, target);
    }
  }
}

tensor<float, 1> counting(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return to_device(device::preferred(), view_of(values));
}

TEST_CASE("to_vector gives row-major order, whatever the view's") {
  auto values = counting(24);
  CHECK(to_vector(permuted(reshaped(values.slice(0, 0, 12), 2, 3, 2), 2, 0, 1)) ==
        std::vector<float>{0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11});
  CHECK(to_vector(strided(values.where(), values.data() + 4, {2, 3}, {1, 0})) == std::vector<float>{4, 4, 4, 5, 5, 5});
}

TEST_CASE("copy reads an overlapping source before it writes") {
  auto values = counting(4900);
  const auto square = reshaped(values, 70, 70);
  const std::vector<float> turned = to_vector(transposed(square));
  copy(transposed(square), square);
  CHECK(to_vector(values) == turned);
  copy(values.slice(0, 0, 4899), values.slice(0, 1, 4900));
  CHECK(to_vector(values.slice(0, 1, 4900)) == std::vector<float>(turned.begin(), turned.end() - 1));
}

TEST_CASE("copy conjugates a conjugated view") {
  const std::vector<complex_double> values{{1, 2}, {3, -4}};
  const std::vector<complex_double> conjugates{{1, -2}, {3, 4}};
  const auto on_device = to_device(device::preferred(), view_of(values));
  CHECK(to_vector(conjugated(on_device)) == conjugates);
  CHECK(to_vector(to_device(device::preferred(), conjugated(on_device))) == conjugates);
}

TEST_CASE("fill sets a view's elements and nothing between them") {
  const layout order = GENERATE(rows_aligned, cols_spread);
  operand<half, 3> x({3, 50, 41}, order);
  fill(x.there(), 1.5);
  CHECK(same_bits(x.result(), std::vector<half>(6150, half(1.5F))));
}

TEST_CASE("fill converts a 16-bit value to a wider element") {
  tensor<double, 1> x(device::preferred(), 2);
  fill(x, half(1.5F));
  CHECK(to_vector(x) == std::vector<double>{1.5, 1.5});
}

// Objects, so that argument-dependent lookup cannot pick std's functions.
static_assert(std::is_class_v<decltype(copy)> && std::is_class_v<decltype(fill)>);

TEST_CASE("fill and copy take any trivially copyable type") {
  using record = std::array<char, 67>;
  record value{};
  std::iota(value.begin(), value.end(), 1);
  tensor<record, 1> records(device::preferred(), 300);
  fill(records, value);
  fill(strided(records.where(), records.data(), {150}, {2}), {});
  CHECK(to_vector(records.slice(0, 298, 300)) == std::vector<record>{{}, value});

  tensor<bool, 1> flags(device::preferred(), 3);
  fill(flags, true);
  fill(flags.slice(0, 1, 2), false);
  CHECK(to_vector(flags) == std::vector<bool>{true, false, true});
}

TEST_CASE("copy refuses different extents, and a destination that repeats elements") {
  auto values = counting(12);
  auto others = counting(12);
  CHECK_THROWS_WITH(copy(reshaped(values, 3, 4), reshaped(others, 4, 3)), "copy: from is 3x4 but to is 4x3");
  CHECK_THROWS_WITH(copy(reshaped(values, 3, 4), strided(others.where(), others.data(), {3, 4}, {2, 1})),
                    contains("reach some element twice"));
  // Interleaved, yet distinct.
  copy(reshaped(values.slice(0, 0, 6), 3, 2), strided(others.where(), others.data(), {3, 2}, {2, 3}));
  CHECK(to_vector(others.slice(0, 0, 8)) == std::vector<float>{0, 1, 2, 1, 4, 3, 6, 5});
}

TEST_CASE("more than 2^31 elements are filled and copied", "[.large][huge]") {
  const index_t rows = (index_t{1} << 30) + 500'003;
  const device where = device::preferred();
  tensor<std::uint8_t, 2> from(where, 2, rows);
  tensor<std::uint8_t, 2> to(where, rows, 2);
  fill(from, 1);
  fill(from.slice(0, 1, 2).slice(1, 0, rows - 1), 2);
  copy(transposed(from), to);
  REQUIRE(to_vector(to.slice(0, rows - 2, rows)) == std::vector<std::uint8_t>{1, 2, 1, 1});
  copy(reshaped(to, 2, rows), from);
  const std::vector<std::uint8_t> all = to_vector(from);
  index_t wrong = 0;
  for (index_t i = 0; i < 2 * rows - 1; ++i) wrong += all[i] == 1 + i % 2 ? 0 : 1;
  REQUIRE(wrong == 0);
  REQUIRE(all.back() == 1);
  release_scratch(where);
}

}  // namespace
}  // namespace league::test
