// error: league: attention_backward takes no paged operand
#include <league/attention.hpp>

void differentiate(league::view<float, 4> x, league::view<std::int32_t, 2> table) {
  league::attention_backward(x, paged(x, table), paged(x, table), x, x, x, x, x, {});
}
