// error: league: attention_backward takes a score function together with its derivative
#include <league/attention.hpp>

void differentiate(league::view<float, 4> x, const league::attention_options& options) {
  league::attention_backward(
      x, x, x, x, x, x, x, x, [](float score, int, int, int, int) { return 2 * score; }, options);
}
