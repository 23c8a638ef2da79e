// error: league: an output is a view of elements that are not const
#include <league/scan.hpp>

void sum(league::view<int, 1> v) { league::inclusive_scan(v, league::counting(v.where(), v.size())); }
