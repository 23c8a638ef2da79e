// error: league: the table's value type cannot hold every value of the given type
#include <league/hash_map.hpp>

void store(league::hash_map<int, int>& map, league::view<int, 1> keys, league::view<std::int64_t, 1> values) {
  map.insert(keys, values);
}
