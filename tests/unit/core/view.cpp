// view, tensor, the view makers and the adaptors.
#include <complex>
#include <numeric>
#include <utility>
#include <vector>

#include <league/core/adapt.hpp>

#include "support/catch.hpp"

namespace league::test {
namespace {

static_assert(std::is_trivially_copyable_v<view<const float, 3>>);
static_assert(std::is_convertible_v<view<float, 2>, view<const float, 2>>);
static_assert(!std::is_convertible_v<view<const float, 2>, view<float, 2>>);
static_assert(!std::is_convertible_v<const tensor<float, 2>&, view<float, 2>>);
static_assert(!std::is_copy_constructible_v<tensor<float, 1>>);

constexpr device host = device::host();
constexpr index_t huge = index_t{1} << 40;

std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_CASE("the view makers lay elements out as they say") {
  std::vector<int> values = counting(24);
  CHECK(view_of(values)(23) == 23);
  CHECK(view_of(host, values.data(), 2, 3, 4)(1, 1, 2) == 18);
  CHECK(column_major(host, values.data(), 3, 4, 5)(2, 3) == 17);
  CHECK(strided(host, values.data(), std::array<index_t, 2>{2, 3}, std::array<index_t, 2>{1, 7})(1, 2) == 15);
  const auto block = view_of(host, values.data(), 4, 6).slice(0, 1, 3).slice(1, 2, 5);
  CHECK(block.extents() == std::array<index_t, 2>{2, 3});
  CHECK(block(1, 2) == 16);
  CHECK(block.slice(0, 2, 2).size() == 0);
}

TEST_CASE("view_of keeps a tensor's or a view's device and strides, and mapped takes a tensor") {
  tensor<int, 2> t(device::preferred(), 2, 3);
  static_assert(std::is_same_v<decltype(view_of(t)), view<int, 2>>);
  static_assert(std::is_same_v<decltype(view_of(std::as_const(t))), view<const int, 2>>);
  CHECK(view_of(t).where() == t.where());
  CHECK(view_of(transposed(t)).where() == t.where());
  CHECK(view_of(transposed(t)).strides() == std::array<index_t, 2>{1, 3});
  tensor<int, 1> here(host, 2);
  CHECK(mapped(host, here).data() == here.data());
}

TEST_CASE("a view that cannot exist is a clear error") {
  int x = 0;
  CHECK_THROWS_WITH(view_of(host, &x, huge, huge), contains("overflows 64 bits"));
  CHECK_THROWS_WITH(view_of(host, &x, 2, -1), "view_of: the extents 2x-1 include a negative one");
  CHECK_THROWS_WITH(view_of<int>(host, nullptr, 2, 3), "view_of: the pointer is null, but the extents are 2x3");
  CHECK(view_of<int>(host, nullptr, 0, 3).size() == 0);
  CHECK_THROWS_WITH(strided(host, &x, {2}, {-1}), contains("strides cannot be negative"));
  CHECK_THROWS_WITH(strided(host, &x, {huge}, {huge}), contains("reach past 2^63 bytes"));
  CHECK_THROWS_WITH(column_major(host, &x, 3, 2, 2), "column_major: ld is 2, less than the 3 rows");
  CHECK_THROWS_WITH(view_of(host, &x, 1).slice(0, 0, 2), "slice: [0, 2) is not within dimension 0 of a view of 1");
  CHECK_THROWS_WITH(view_of(host, &x, 1).slice(1, 0, 1), contains("no dimension 1"));
}

TEST_CASE("a debug build checks host indexing") {
  tensor<int, 2> t(host, 2, 3);
  CHECK_THROWS_WITH(t(1, 3), "view: index 3 is outside dimension 1 of a view of 2x3");
  CHECK_THROWS_AS(t(-1, 0), argument_error);
#ifndef LEAGUE_GPU_EMULATOR
  tensor<int, 1> there(device::preferred(), 2);
  if (!there.where().is_host()) CHECK_THROWS_WITH(there(0), contains("host code indexes a view on device"));
#endif
}

TEST_CASE("the adaptors reorder elements without moving them") {
  std::vector<int> values = counting(24);
  const auto cube = view_of(host, values.data(), 2, 3, 4);
  CHECK(&transposed(cube)(1, 3, 2) == &cube(1, 2, 3));
  CHECK(&permuted(cube, 2, 0, 1)(3, 1, 2) == &cube(1, 2, 3));
  CHECK(&reshaped(cube, 4, 1, 6)(3, 0, 1) == &values[19]);
  CHECK(&reshaped(cube.slice(2, 0, 2), 3, 2, 2)(2, 1, 1) == &cube(1, 2, 1));
  CHECK(&reshaped(transposed(cube), 2, 2, 2, 3)(1, 1, 0, 2) == &cube(1, 2, 2));
  CHECK_THROWS_WITH(reshaped(transposed(cube), 24), contains("without a copy"));
  CHECK_THROWS_WITH(reshaped(cube, 5, 5), contains("the sizes differ"));
  CHECK_THROWS_WITH(permuted(cube, 0, 1, 1), contains("each of the 3 dimensions once"));
}

TEST_CASE("conjugated reads conjugates, and undoes itself") {
  std::vector<std::complex<float>> values{{1, 2}, {3, 4}};
  const auto row = view_of(host, values.data(), 1, 2);
  CHECK(transposed(conjugated(row))(1, 0) == std::complex<float>(3, -4));
  CHECK(&conjugated(conjugated(row))(0, 1) == &values[1]);
  static_assert(std::is_same_v<decltype(conjugated(view<float, 1>())), view<float, 1>>);
}

// As much of std::mdspan as league relies on: layout_stride if Strided, else layout_right.
template <class T, bool Strided>
struct span_2d {
  using element_type = T;
  using reference = T&;
  using index_type = int;
  using shape = std::array<int, 2>;

  struct extents_type {
    shape of;
    explicit extents_type(shape lengths) : of(lengths) {}
  };

  struct mapping_type {
    extents_type extents;
    shape strides;
    explicit mapping_type(extents_type e) : extents(e), strides{e.of[1], 1} {}
    template <bool S = Strided, std::enable_if_t<S, int> = 0>
    mapping_type(extents_type e, shape s) : extents(e), strides(s) {}
  };

  span_2d(T* first, mapping_type m) : data(first), mapping(m) {}
  static constexpr std::size_t rank() { return 2; }
  T* data_handle() const { return data; }
  int extent(std::size_t d) const { return mapping.extents.of.at(d); }
  int stride(std::size_t d) const { return mapping.strides.at(d); }

  T* data;
  mapping_type mapping;
};

struct span_by_value : span_2d<int, true> {
  using reference = int;
};

struct span_by_handle : span_2d<int, true> {
  static std::vector<int>::iterator data_handle() { return {}; }
};

static_assert(!std::is_convertible_v<span_by_value, view<int, 2>> && !detail::is_operand<span_by_value>);
static_assert(!std::is_convertible_v<span_by_handle, view<int, 2>> && !detail::is_operand<span_by_handle>);

TEST_CASE("views convert to and from what is shaped like std::mdspan") {
  std::vector<int> values = counting(6);
  const auto matrix = view_of(host, values.data(), 2, 3);
  const span_2d<int, true> turned = transposed(matrix);
  CHECK(turned.stride(1) == 3);
  const view<const int, 2> back = turned;
  CHECK(&back(2, 1) == &matrix(1, 2));
  CHECK(view_of(device::preferred(), turned).where() == device::preferred());

  using row_major = span_2d<const int, false>;
  const auto convert = [](row_major span) { return span.extent(1); };
  CHECK(convert(matrix) == 3);
  CHECK_THROWS_WITH(convert(transposed(matrix)), contains("cannot describe"));
  CHECK_THROWS_WITH(convert(view_of(host, values.data(), 1, huge)), contains("cannot describe"));
}

TEST_CASE("a tensor is row-major and aligned, and moving it leaves it empty") {
  tensor<double, 3> first(device::preferred(), 2, 3, 5);
  CHECK(first.strides() == std::array<index_t, 3>{15, 5, 1});
  CHECK(reinterpret_cast<std::uintptr_t>(first.data()) % 64 == 0);
  const double* const data = first.data();
  tensor<double, 3> second(host, 1, 1, 1);
  second = std::move(first);
  CHECK(second.data() == data);
  CHECK(second.where() == device::preferred());
  CHECK(first.size() == 0);  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_CASE("a tensor that is too large is a clear error") {
  using matrix = tensor<double, 2>;
  CHECK_THROWS_WITH(matrix(device::preferred(), huge, huge), contains("overflows 64 bits"));
  CHECK_THROWS_WITH(matrix(device::preferred(), huge, 1 << 22), contains("overflow 64 bits"));
  CHECK_THROWS_AS(matrix(device::preferred(), huge, 1 << 12), memory_error);
}

}  // namespace
}  // namespace league::test
