// How the tuning tables read a build's settings.
#include <league/core/tuned.hpp>

#include "support/catch.hpp"

namespace league::test {
namespace {

TEST_CASE("an entry takes its numbers from the setting of its whole name, or else keeps its own") {
  using pair = std::array<int, 2>;
  constexpr std::string_view text = " a.items.wide=1,2 wide_a.items=3,4 a.items=128,50 b=7,0";
  CHECK(detail::tuned<2>("a.items", {9, 9}, text) == pair{128, 50});
  CHECK(detail::tuned<2>("b", {9, 9}, text) == pair{7, 0});
  CHECK(detail::tuned<2>("items", {9, 8}, text) == pair{9, 8});
  CHECK(detail::tuned<2>("b", {9, 8}, " ") == pair{9, 8});
}

}  // namespace
}  // namespace league::test
