#include <league/hash_map.hpp>
#include <league/hash_multimap.hpp>
#include <league/hash_set.hpp>

#include <atomic>
#include <thread>

#include "support/keys.hpp"

namespace league::test {
namespace {

using results = std::vector<insert_result>;

template <class T>
tensor<T, 1> upload(device where, const std::vector<T>& elements) {
  tensor<T, 1> result(where, elements.size());
  detail::transfer("test", device::host(), elements.data(), where, result.data(), elements.size() * sizeof(T));
  return result;
}

template <class T>
std::vector<T> download(const tensor<T, 1>& from) {
  std::vector<T> result(static_cast<std::size_t>(from.size()));
  detail::transfer("test", from.where(), from.data(), device::host(), result.data(), result.size() * sizeof(T));
  return result;
}

index_t count_of(const results& all, insert_result wanted) { return std::count(all.begin(), all.end(), wanted); }

// Pair i is keys[i] and i. Each thread must then see its key, and its own value if that went in.
template <class Ref>
results insert_in_region(Ref ref, const std::vector<key>& keys) {
  static_assert(std::is_trivially_copyable_v<Ref>);
  const auto n = static_cast<index_t>(keys.size());
  const auto there = upload(users_device(), keys);
  tensor<insert_result, 1> answers(users_device(), n);
  tensor<std::uint8_t, 1> checks(users_device(), n);
  const key* const in = there.data();
  insert_result* const out = answers.data();
  std::uint8_t* const right = checks.data();
  USERS_LOOP(firstprivate(ref, in, out, right))
  for (index_t i = 0; i < n; ++i) {
    out[i] = ref.insert(in[i], i);
    const bool is_seen = ref.contains(in[i]) == (out[i] != insert_result::full);
    right[i] = is_seen && (out[i] != insert_result::inserted || *ref.find(in[i]) == i) ? 1 : 0;
  }
  REQUIRE(ones(download(checks)) == n);
  return download(answers);
}

// -1 where there is none.
template <class Ref>
std::vector<index_t> find_in_region(Ref ref, const std::vector<key>& keys) {
  const auto n = static_cast<index_t>(keys.size());
  const auto there = upload(users_device(), keys);
  tensor<index_t, 1> answers(users_device(), n);
  const key* const in = there.data();
  index_t* const out = answers.data();
  USERS_LOOP(firstprivate(ref, in, out))
  for (index_t i = 0; i < n; ++i) {
    const index_t* const value = ref.find(in[i]);
    out[i] = value != nullptr ? *value : -1;
  }
  return download(answers);
}

using map_type = hash_map<key, index_t, masked_hash>;

TEST_CASE("of the threads that bring one key to a ref, exactly one inserts it", "[hash]") {
  const pattern kind = GENERATE(pattern::sequential, pattern::high_words);
  const index_t n = is_slow ? 500 : 50'000;
  map_type map(users_device(), n, {0.95});
  const auto ref = map.ref();
  // Neighbours in a wave bring one key, and so do threads that are far apart.
  const std::vector<key> keys = generate(6 * n, [&](index_t i) { return make_key(kind, i / 3 % n - 1); });
  const results answers = insert_in_region(ref, keys);
  REQUIRE(count_of(answers, insert_result::inserted) == n);
  REQUIRE(count_of(answers, insert_result::present) == 5 * n);
  REQUIRE(map.size() == n);
  const std::vector<index_t> winners = find_in_region(std::as_const(map).ref(), keys);
  index_t right = 0;
  for (index_t i = 0; i < 6 * n; ++i)
    right += keys.at(winners[i]) == keys[i] && answers[winners[i]] == insert_result::inserted ? 1 : 0;
  REQUIRE(right == 6 * n);

  // The same ref, after a few erased slots and after a sweep.
  for (const index_t count : {n / 100, n / 2}) {
    REQUIRE(map.erase(upload(map.where(), make_keys(kind, -1, count))) == count);
    REQUIRE(count_of(insert_in_region(ref, keys), insert_result::inserted) == count);
    REQUIRE(map.size() == n);
  }
  map.clear();
  REQUIRE(count_of(insert_in_region(ref, {1, 2, 1}), insert_result::inserted) == 2);
  REQUIRE(map.size() == 2);
}

TEST_CASE("a ref outlives a bulk insert that gives back all the room it took for copies", "[hash]") {
  map_type map(users_device(), 100);
  const index_t capacity = map.capacity();
  const auto ref = map.ref();
  const auto reader = std::as_const(map).ref();
  REQUIRE(insert_in_region(ref, {7, 0}) == results(2, insert_result::inserted));
  const std::vector<key> copies = generate(1000, [](index_t i) { return static_cast<key>(5 + i % 3); });
  const std::vector<index_t> values = generate(1000, [](index_t i) { return 10 + i; });
  REQUIRE(map.insert(upload(map.where(), copies), upload(map.where(), values)) == 2);
  REQUIRE(map.capacity() == capacity);
  REQUIRE(insert_in_region(ref, {5, 8}) == results{insert_result::present, insert_result::inserted});
  REQUIRE(map.size() == 5);
  REQUIRE(find_in_region(reader, {0, 5, 6, 7, 8, 9}) == std::vector<index_t>{1, 10, 11, 0, 1, -1});
}

TEST_CASE("a ref that was taken before its table grew inserts into the table", "[hash]") {
  map_type map(users_device());
  const auto ref = map.ref();
  const auto reader = std::as_const(map).ref();
  index_t count = 0;
  for (const index_t more : {40, 3000}) {
    const index_t capacity = map.capacity();
    const std::vector<key> keys = make_keys(pattern::random, count, more);
    map.insert(upload(map.where(), keys), upload(map.where(), std::vector<index_t>(more, 7)));
    REQUIRE(map.capacity() > capacity);
    count += more + 1;
    const std::vector<key> late{make_key(pattern::random, count - 1)};
    REQUIRE(insert_in_region(ref, late) == results{insert_result::inserted});
    REQUIRE(map.contains(upload(map.where(), late)) == 1);
    map.reserve(map.capacity() + 1);
    REQUIRE(map.size() == count);
    REQUIRE(find_in_region(reader, keys) == std::vector<index_t>(more, 7));
  }
}

TEST_CASE("a ref follows entries that are moved, and sees those that are assigned", "[hash]") {
  map_type first(users_device(), 10);
  const auto early = first.ref();
  first = map_type(users_device(), 1000, masked_hash{0xff});  // which lent no ref
  REQUIRE(count_of(insert_in_region(early, make_keys(pattern::random, 0, 100)), insert_result::inserted) == 100);
  REQUIRE(first.size() == 100);
  REQUIRE(first.contains(upload(first.where(), make_keys(pattern::random, 0, 100))) == 100);

  std::vector refs{early};
  for (key round = 0; round < 6; ++round) {
    map_type next(users_device(), 20);
    refs.push_back(next.ref());
    if (round % 3 == 2) next = std::move(first);
    first = std::move(next);
    first.reserve(first.capacity() + 1);
    first.clear();
    for (key k = 0; k < refs.size(); ++k) REQUIRE(insert_in_region(refs[k], {k}) == results{insert_result::inserted});
    REQUIRE(first.size() == static_cast<index_t>(refs.size()));
  }
  map_type other(users_device());
  std::swap(first, other);
  REQUIRE(insert_in_region(early, {99}) == results{insert_result::inserted});
  REQUIRE((other.size() == 8 && first.size() == 0));
}

TEST_CASE("a multimap's ref outlives growth and assignment", "[hash]") {
  hash_multimap<int, int> map(users_device());
  const auto ref = map.ref();
  const auto fives = upload(map.where(), std::vector<int>(600, 5));
  for (const index_t before : {600, 0}) {
    if (before > 0) map.insert(fives, fives);
    if (before == 0) map = hash_multimap<int, int>(users_device(), 10);
    USERS_LOOP(firstprivate(ref))
    for (int i = 0; i < 4; ++i) ref.insert(5, i);
    REQUIRE(map.count(upload(map.where(), std::vector{5})) == before + 4);
  }
}

static_assert(lends_refs<map_type&> && lends_refs<const map_type&> && !lends_refs<map_type> &&
              !lends_refs<const map_type>);
static_assert(!lends_refs<hash_set<int>> && !lends_refs<hash_multimap<int, int>>);

TEST_CASE("a ref reads few buckets to learn that a table is full, or that a key is not in it", "[hash]") {
  const detail::site<detail::this_unit> at("test", device::host());
  detail::unique_store<key, index_t, masked_hash> store(at, is_slow ? 10'000 : 100'000, 0.8, {});
  const std::vector<key> early = make_keys(pattern::sequential, -1, 500);  // with both keys that look like marks
  const auto keys = detail::input("test", "keys", view_of(early)).items;
  const auto link = store.lend("test", true);
  store.store(at, keys, detail::counting_sequence<index_t>{0, 1, 500, device::host()}, false);
  const index_t slots = store.slots();
  index_t inserted = 497 + (link->claim(499).is_new ? 2 : 0);
  for (key k = 500; link->claim(k).is_new; ++k) ++inserted;
  REQUIRE(inserted == slots);

  constexpr index_t tries = 20'000;
  index_t right = 0;
  counting_memory::looks = 0;
  for (key k = 1; k <= tries; ++k) right += link->claim<counting_memory>(k << 32).slot == detail::no_slot ? 1 : 0;
  REQUIRE(counting_memory::looks < 40 * tries);
  counting_memory::looks = 0;
  for (key k = 1; k <= tries; ++k)
    right += link->table.look_up<counting_memory>(link->table.start(k << 32)) == detail::no_slot ? 1 : 0;
  REQUIRE(counting_memory::looks < 40 * tries);
  for (index_t k = -1; k <= slots; ++k) right += link->claim(k).slot == link->locate(k) && link->locate(k) >= 0 ? 1 : 0;
  REQUIRE(right == 2 * tries + slots + 2);
}

TEST_CASE("with every slot taken, a ref answers full and lookups end", "[hash]") {
  const key mask = GENERATE(key{0}, ~key{0});
  const index_t expected = GENERATE(0, 200);
  map_type map(users_device(), expected, masked_hash{mask});
  const index_t slots = map.slots();
  const std::vector<key> keys = make_keys(pattern::sequential, 1, slots + 70);
  const results answers = insert_in_region(map.ref(), keys);
  REQUIRE(count_of(answers, insert_result::inserted) == slots);
  REQUIRE(count_of(answers, insert_result::full) == 70);
  REQUIRE(count_of(insert_in_region(map.ref(), keys), insert_result::present) == slots);
  const std::vector<index_t> values =
      generate(slots + 70, [&](index_t i) { return answers[i] == insert_result::full ? -1 : i; });
  REQUIRE(find_in_region(std::as_const(map).ref(), keys) == values);

  const auto there = upload(map.where(), keys);
  REQUIRE(map.contains(there) == slots);
  REQUIRE(map.insert(there, upload(map.where(), values)) == 70);
  REQUIRE(map.size() == slots + 70);
  REQUIRE(find_in_region(std::as_const(map).ref(), keys) == values);
}

TEST_CASE("refs count and collect 32-bit keys in the user's own region", "[hash]") {
  const int n = is_slow ? 3000 : 300'000;
  hash_map<int, unsigned> counts(users_device(), 10);
  hash_set<int> seen(users_device(), n / 3);
  tensor<insert_result, 1> answers(users_device(), n);
  const auto counter = counts.ref();
  const auto collector = seen.ref();
  insert_result* const out = answers.data();
  USERS_LOOP(firstprivate(counter, collector, out))
  for (int i = 0; i < n; ++i) {
    out[i] = collector.insert(i / 3 - 1);
    counter.insert_or_add(i % 10 - 1, collector.contains(i / 3 - 1) && !collector.contains(n + i) ? 2 : 0);
  }
  REQUIRE(count_of(download(answers), insert_result::inserted) == n / 3);
  REQUIRE(seen.size() == n / 3);
  REQUIRE(counts.size() == 10);
  tensor<unsigned, 1> totals(users_device(), 10);
  REQUIRE(counts.find(upload(users_device(), std::vector{-1, 0, 1, 2, 3, 4, 5, 6, 7, 8}), totals) == 10);
  REQUIRE(download(totals) == std::vector<unsigned>(10, n / 5));
}

TEST_CASE("a multimap's ref fills every slot, and finds each value", "[hash]") {
  const int distinct = GENERATE(1, 7, 1 << 30);
  hash_multimap<int, int> map(users_device(), is_slow ? 300 : 5000);
  const auto slots = static_cast<int>(map.slots());
  const int n = slots + 50;
  tensor<insert_result, 1> answers(users_device(), n);
  tensor<int, 1> found(users_device(), n);
  const auto writer = map.ref();
  const auto reader = std::as_const(map).ref();
  static_assert(std::is_trivially_copyable_v<decltype(writer)>);
  insert_result* const out = answers.data();
  int* const copies = found.data();
  USERS_LOOP(firstprivate(writer, out))
  for (int i = 0; i < n; ++i) out[i] = writer.insert(i % distinct + 1, i);
  USERS_LOOP(firstprivate(reader, copies))
  for (int i = 0; i < n; ++i) {
    const index_t count = reader.count(i % distinct + 1);
    copies[i] =
        reader.find(i % distinct + 1, count) != nullptr || reader.find(1, -1) != nullptr || reader.contains(0) ? -1 : 0;
    if (i / distinct < count) copies[i] += 1 + *reader.find(i % distinct + 1, i / distinct);
  }
  const results inserted = download(answers);
  REQUIRE(count_of(inserted, insert_result::full) == 50);
  REQUIRE(map.size() == slots);
  const std::vector<int> keys = generate(std::min(n, distinct), [](index_t i) { return static_cast<int>(i) + 1; });
  REQUIRE(map.count(upload(users_device(), keys)) == slots);  // a bulk call follows the overflow bits that refs set
  std::vector<int> expected =
      generate(n, [&](index_t i) { return inserted[i] == insert_result::inserted ? static_cast<int>(i) + 1 : 0; });
  std::vector<int> got = download(found);
  std::sort(expected.begin(), expected.end());
  std::sort(got.begin(), got.end());
  REQUIRE(first_difference(got, expected) == -1);
}

TEST_CASE("host threads find old keys while others insert around them", "[hash]") {
  const index_t n = is_slow ? 2000 : 100'000;
  map_type map(device::host(), 2 * n, {0.95});
  for (index_t i = 0; i < n + n / 50; ++i) map.ref().insert(i, i);
  map.erase(upload(map.where(), make_keys(pattern::sequential, n, n / 50)));
  std::atomic<index_t> inserted{0};
  std::atomic<index_t> errors{0};
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const auto ref = map.ref();
      for (index_t i = 0; i < n; ++i) {
        if (ref.insert(n + i, i) == insert_result::inserted) ++inserted;
        if (ref.insert(i, -1) != insert_result::present || *ref.find(i) != i || !ref.contains(n + i)) ++errors;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  REQUIRE(errors == 0);
  REQUIRE(inserted == n);
  REQUIRE(map.size() == 2 * n);
}

}  // namespace
}  // namespace league::test
