// error: league: insert_or_add needs values that are 32- or 64-bit integers
#include <league/hash_map.hpp>

void count(league::hash_map<int, float>& map, league::view<int, 1> keys) { map.insert_or_add(keys); }
