// error: league: the output's integers cannot hold the input's elements
#include <league/algorithm.hpp>

void keep(league::view<std::int64_t, 1> wide, league::view<int, 1> places, league::view<int, 1> narrow) {
  league::copy_if(league::zipped(league::counting(wide.where(), 3), wide), league::zipped(places, narrow),
                  [](int /*place*/, std::int64_t x) { return x > 0; });
}
