// error: league: a score function returns a score, not a bool
#include <league/attention.hpp>

void attend_causally(league::view<float, 4> x, league::view<float, 4> out) {
  league::attention(x, x, x, out, [](float, int, int, int row, int col) { return col <= row; });
}
