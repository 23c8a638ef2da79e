// error: league: the output's integers cannot hold the input's elements
#include <league/algorithm.hpp>

void pick(league::view<int, 1> places, league::view<std::int64_t, 1> from, league::view<int, 1> to) {
  league::gather(places, from, to);
}
