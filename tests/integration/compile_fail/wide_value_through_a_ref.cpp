// error: league: the table's value type cannot hold every value of the given type
#include <league/hash_map.hpp>

void store(league::hash_map_ref<int, int> ref) { ref.insert_or_add(1, 5'000'000'000); }
