// error: league: the keys must have the key type of the table or filter
#include <league/bloom_filter.hpp>

bool ask(league::bloom_filter_ref<int> ref, std::int64_t key) { return ref.contains(key); }
