// error: league: a function pointer has no meaning on a device
#include <league/scan.hpp>

int larger(int a, int b) { return a < b ? b : a; }

void running_maximum(league::view<int, 1> v) { league::inclusive_scan(v, v, larger); }
