// Which types may bring a user's code into a kernel. integration/flags/nested.cpp shows what that decides.
#include <functional>
#include <tuple>

#include <league/core/view.hpp>

#include "support/catch.hpp"

struct particle {};
struct league_of_their_own {};

namespace {

struct hidden {};

using league::view;
using league::detail::may_hold_users_code;
using league::detail::named_t;
using league::detail::this_unit;

TEST_CASE("a type may hold a user's code wherever it mentions a type of theirs") {
  const auto lambda = [] {};
  struct local {};
  CHECK(may_hold_users_code<particle>);
  CHECK(may_hold_users_code<league_of_their_own>);
  CHECK(may_hold_users_code<hidden>);
  CHECK(may_hold_users_code<local>);
  CHECK(may_hold_users_code<decltype(lambda)>);
  CHECK(may_hold_users_code<view<const particle, 1>>);
  CHECK(may_hold_users_code<std::tuple<this_unit, std::plus<hidden>, int>>);
  CHECK(may_hold_users_code<named_t<this_unit, std::tuple<named_t<this_unit, particle>>>>);
}

#if LEAGUE_TARGET_REGIONS  // other compilers spell types otherwise, and launch no kernel
TEST_CASE("league's types, the standard library's and numbers hold none") {
  CHECK_FALSE(may_hold_users_code<view<const unsigned long, 2>>);
  CHECK_FALSE(may_hold_users_code<std::tuple<this_unit, std::plus<>, std::true_type, double*>>);
  CHECK_FALSE(may_hold_users_code<named_t<this_unit, view<float, 1>>>);
}
#endif

}  // namespace
