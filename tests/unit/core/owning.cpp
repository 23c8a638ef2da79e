// What is taken from a temporary owns it, or does not compile. A sanitizer sees a mistake here, and so does `loan`.
#include <complex>

#include <league/copy.hpp>
#include <league/core/csr.hpp>
#include <league/core/pointer_batch.hpp>
#include <league/lazy.hpp>

#include "support/catch.hpp"

namespace league::test {
namespace {

using ints = tensor<int, 1>;
using part = decltype(std::declval<ints>().slice(0, 0, 0));

template <class View, class Owner>
constexpr bool needs_a_name = std::is_convertible_v<Owner&, View> && std::is_assignable_v<View&, Owner&> &&
                              !std::is_constructible_v<View, Owner> && !std::is_assignable_v<View&, Owner>;

static_assert(needs_a_name<view<int, 1>, ints> && needs_a_name<view<const int, 1>, ints>);
static_assert(needs_a_name<view<const int, 1>, const ints>);
static_assert(needs_a_name<view<int, 1>, part> && needs_a_name<view<const int, 1>, part>);
static_assert(needs_a_name<view<int, 1>, decltype(view_of(std::vector<int>{}))>);
static_assert(!std::is_convertible_v<part, view<int, 1>&&> && !std::is_convertible_v<part, const view<int, 1>&>);
static_assert(!std::is_assignable_v<decltype(zipped(std::declval<ints&>()))&, decltype(zipped(ints{}))>);
static_assert(needs_a_name<csr_view<float>, csr_matrix<float>>);
static_assert(std::is_constructible_v<csr_view<int>, int, int, ints&, ints&, ints&>);
static_assert(!std::is_constructible_v<csr_view<int>, int, int, ints&, ints, ints&>);
static_assert(!std::is_constructible_v<csr_view<int>, int, int, ints&, ints&, part>);
static_assert(!detail::copies_as_bytes<part>, "a callable cannot capture it");
static_assert(std::is_trivially_copyable_v<decltype(transposed(std::declval<tensor<int, 2>&>()))>);

template <class T>
tensor<T, 2> square(T a, T b, T c, T d) {
  return to_device(device::preferred(), reshaped(view_of(std::array{a, b, c, d}), 2, 2));
}

TEST_CASE("a slice or an adaptor of a temporary tensor keeps its elements") {
  const auto whole = square(1, 2, 3, 4).view();
  const auto row = square(5, 6, 7, 8).slice(0, 1, 2);
  const auto chained = reshaped(transposed(square(9, 10, 11, 12)).slice(1, 0, 1), 2);
  const auto turned = permuted(view_of(square(13, 14, 15, 16)), 1, 0);
  const auto mirrored = conjugated(square<std::complex<float>>({1, 2}, {}, {}, {})).slice(0, 0, 1);
  const auto on_host = view_of(std::vector<int>{17, 18});
  const auto other = square(0, 0, 0, 0);  // would take memory that had been freed
  CHECK(to_vector(whole) == std::vector{1, 2, 3, 4});
  CHECK(to_vector(row) == std::vector{7, 8});
  CHECK(to_vector(chained) == std::vector{9, 10});
  CHECK(to_vector(turned) == std::vector{13, 15, 14, 16});
  CHECK(to_vector(mirrored) == std::vector<std::complex<float>>{{1, -2}, {}});
  CHECK(to_vector(on_host) == std::vector{17, 18});
}

// Whether `make` keeps the tensor that it is given as a temporary, for just as long as its result lives.
template <class T = int, class Make>
bool owns(Make make) {
  tensor<T, 1> given(device::preferred(), 4);
  const detail::loan watched(given.view());
  {
    [[maybe_unused]] const auto made = make(std::move(given));
    given = {};
    if (watched.has_expired()) return false;
  }
  return watched.has_expired();
}

TEST_CASE("lazy inputs and batches own the temporaries that they are made from") {
  const auto twice = [](int x) { return 2 * x; };
  const ints named(device::preferred(), 4);
  CHECK(owns([&](ints&& t) { return transformed(std::move(t), twice); }));
  CHECK(owns([&](ints&& t) { return transformed(transformed(std::move(t).slice(0, 1, 3), twice), twice); }));
  CHECK(owns([&](ints&& t) { return zipped(named, transformed(std::move(t), twice)); }));
  CHECK(owns<float*>([](tensor<float*, 1>&& t) { return transposed(pointer_batch(std::move(t), 2, 3)); }));
  CHECK(owns<std::complex<float>>([](auto&& t) { return conjugated(std::forward<decltype(t)>(t)).base(); }));
  CHECK_FALSE(owns([&](ints&& t) { return transformed(t, twice); }));
}

TEST_CASE("a loan expires with the tensor under its view, wherever that has moved") {
  tensor<int, 1> first(device::preferred(), 100);
  const std::vector<int> foreign(3);
  const detail::loan of_last(first.slice(0, 99, 100));
  const detail::loan of_foreign(view_of(foreign));
  tensor<int, 1> second = std::move(first);
  CHECK_FALSE(of_last.has_expired());
  second = {device::preferred(), 100};
  CHECK(of_last.has_expired());
  CHECK_FALSE(of_foreign.has_expired());
}

}  // namespace
}  // namespace league::test
