// error: league: a key is a number of up to 64 bits
#include <league/sort.hpp>

struct event {
  int material;
  float energy;
};

void order(league::view<event, 1> events) { league::sort(events); }
