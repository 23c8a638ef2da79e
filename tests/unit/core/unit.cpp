// The right callable runs, in each case where mangled names would pick another.
#include <league/reduce.hpp>

#include <array>

#include "support/apply.hpp"
#include "support/catch.hpp"

namespace league::test {
namespace {

struct same_name {
  int operator()() const { return 102; }
};

int same_function() {
  return call_on_device([] { return 101; });
}

index_t same_count() {
  return count_if(counting(device::preferred(), 9000), [](int i) { return i < 103; });
}

template <int N>
int from_template() {
  return call_on_device([] { return N; });
}

const auto at_namespace_scope = [] { return 9; };

}  // namespace

// Not inline, so its lambdas are numbered as each pass first meets them.
std::array<int, 4> with_own_region() {
#if !LEAGUE_GPU_PASS
  const auto host_only = [] { return 0; };
  const int zero = host_only();
#else
  const int zero = 0;
#endif
  const auto first = [] { return 1; };
  const auto second = [] { return 2; };
  int own = 0;
#pragma omp target map(from : own) if (omp_get_num_devices() > 0)
  own = second() + [] { return 10; }();
  const auto once = counting(device::preferred(), 1);
  const int both =
      transform_reduce(once, 0, plus, [](int) { return 30; }) + transform_reduce(once, 0, plus, [](int) { return 4; });
  return {call_on_device(first) + zero, call_on_device(second), own, both};
}

namespace {

TEST_CASE("a function that also uses a lambda in its own region gets each of its lambdas") {
  CHECK(with_own_region() == std::array<int, 4>{1, 2, 12, 34});
}

TEST_CASE("two files whose callables have the same names each get their own") {
  CHECK(same_function() == 101);
  CHECK(call_on_device(same_name{}) == 102);
  CHECK(other_unit_lambda() == 201);
  CHECK(other_unit_functor() == 202);
  CHECK(same_count() == 103);
  CHECK(other_unit_count() == 203);
}

TEST_CASE("lambdas from one template, from one macro and from namespace scope are told apart") {
  CHECK(from_template<3>() == 3);
  CHECK(from_template<4>() == 4);
  CHECK(call_on_device([] { return 5; }) * 10 + call_on_device([] { return 6; }) == 56);
  CHECK(call_on_device(at_namespace_scope) == 9);
}

TEST_CASE("a kernel of the greatest size arrives whole") {
  std::array<int, 2 * (detail::max_kernel_words - 1)> numbers{};
  numbers.front() = 3;
  numbers.back() = 40;
  CHECK(call_on_device([numbers] { return numbers.front() + numbers.back(); }) == 43);
}

}  // namespace
}  // namespace league::test
