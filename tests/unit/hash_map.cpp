#include <league/hash_map.hpp>
#include <league/hash_set.hpp>
#include <league/lazy.hpp>

#include <thread>
#include <unordered_map>

#include "support/keys.hpp"

namespace league::test {
namespace {

using value = std::uint64_t;
using map_type = hash_map<key, value, masked_hash>;

std::vector<value> random_values(std::size_t count) {
  return generate(static_cast<index_t>(count), [](index_t /*i*/) { return random_word(); });
}

enum class change { insert, assign, add, erase };

// Makes each call on a map and on std::unordered_map, and compares their answers.
struct twin_maps {
  map_type map;
  std::unordered_map<key, value> model{};

  void apply(change what, const std::vector<key>& keys) {
    CAPTURE(what, keys.size(), model.size());
    const std::vector<value> values = random_values(keys.size());
    const auto before = static_cast<index_t>(model.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (what == change::insert) model.emplace(keys[i], values[i]);
      if (what == change::assign) model[keys[i]] = values[i];
      if (what == change::add) model[keys[i]] += values[i];
      if (what == change::erase) model.erase(keys[i]);
    }
    const index_t gain = static_cast<index_t>(model.size()) - before;
    line<key> in(keys, 1 + random_below(2));
    line<value> given(values, 1 + random_below(3));
    if (what == change::insert) REQUIRE(map.insert(in.there(), given.there()) == gain);
    if (what == change::assign) REQUIRE(map.insert_or_assign(in.there(), given.there()) == gain);
    if (what == change::add) REQUIRE(map.insert_or_add(in.there(), given.there()) == gain);
    if (what == change::erase) REQUIRE(map.erase(in.there()) == -gain);
    REQUIRE(map.size() == before + gain);
    REQUIRE(map.size() <= map.capacity());
  }

  void compare_lookups(const std::vector<key>& keys) const {
    std::vector<value> expected = random_values(keys.size());
    line<value> values(expected, 1 + random_below(2));
    bytes flags(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto entry = model.find(keys[i]);
      flags[i] = entry != model.end() ? 1 : 0;
      if (flags[i] == 1) expected[i] = entry->second;
    }
    line<key> in(keys, 1 + random_below(2));
    line<std::uint8_t> found(static_cast<index_t>(keys.size()), 1 + random_below(3));
    line<std::uint8_t> present(static_cast<index_t>(keys.size()));
    REQUIRE(map.find(in.there(), values.there(), found.there()) == ones(flags));
    REQUIRE(first_difference(found.result(), flags) == -1);
    REQUIRE(first_difference(values.result(), expected) == -1);
    REQUIRE((keys.size() % 2 == 0 ? map.contains(in.there(), present.there())
                                  : map.count(in.there(), present.there())) == ones(flags));
    REQUIRE(first_difference(present.result(), flags) == -1);
  }

  void compare_entries() const {
    const auto size = static_cast<index_t>(model.size());
    line<key> keys(size + 2);
    line<value> values(size + 3, 2);
    REQUIRE(map.retrieve_all(keys.there(), values.there()) == size);
    const std::vector<key> their_keys = keys.result(size);
    const std::vector<value> their_values = values.result(size);
    std::unordered_map<key, value> entries;
    for (index_t i = 0; i < size; ++i) entries.emplace(their_keys[i], their_values[i]);
    const bool are_equal = entries == model;
    REQUIRE(are_equal);
  }
};

// With copies, and now and then all ones. The number 0 gives the key 0.
std::vector<key> draw_keys(pattern kind, index_t count, index_t first, index_t range) {
  return generate(count, [=](index_t /*i*/) {
    const int rare = random_below(400);
    return rare < 2 ? key{0} - rare : make_key(kind, first + random_below(static_cast<int>(range)));
  });
}

TEST_CASE("random calls on a growing map agree with std::unordered_map", "[hash]") {
  const pattern kind = GENERATE(pattern::random, pattern::sequential, pattern::high_words);
  const int threads = GENERATE(from_range(thread_counts()));
  CAPTURE(kind, threads);
  const thread_count setting(threads);
  const int most = test_size(900, 60'000);
  twin_maps twins{map_type(device::preferred(), 0, {0.95})};
  for (int step = 0; step < 16; ++step) {
    const index_t range = random_below(4) == 0 ? 1 + random_below(40) : most * (1 + step / 4);
    twins.apply(static_cast<change>(step < 4 ? step : random_below(4)), draw_keys(kind, random_below(most), 0, range));
    if (step == 9) twins.map.reserve(twins.map.capacity() + 1);
    if (step % 4 == 1) twins.compare_lookups(draw_keys(kind, random_below(most), 0, 2 * range));
    if (step % 8 == 7) twins.compare_entries();
  }
  twins.map.clear();
  twins.model.clear();
  twins.apply(change::add, draw_keys(kind, 300, 0, most));
  twins.compare_entries();
}

TEST_CASE("churn at 95% load agrees with std::unordered_map, and never grows the map", "[hash]") {
  const pattern kind = GENERATE(pattern::random, pattern::sequential, pattern::high_words);
  CAPTURE(kind);
  const thread_count setting(thread_counts()[static_cast<std::size_t>(kind) % thread_counts().size()]);
  twin_maps twins{map_type(device::preferred(), test_size(1200, 150'000), {0.95})};
  const index_t slots = twins.map.slots();
  const index_t held = twins.map.capacity();
  REQUIRE(held == slots * 95 / 100);
  twins.apply(change::insert, make_keys(kind, 0, held));
  index_t first = 0;
  for (int step = 0; step < 12; ++step) {
    const index_t count = 1 + random_below(static_cast<int>(step % 3 == 2 ? held / 3 : held / 50));
    twins.apply(change::erase, make_keys(kind, first, count));
    first += count;
    // The new keys, among copies of keys that may lie beyond the slots just erased.
    std::vector<key> keys = make_keys(kind, first + held - count, count);
    for (index_t i = 0; i < held / 4; ++i)
      keys.push_back(make_key(kind, first + random_below(static_cast<int>(held - count))));
    std::shuffle(keys.begin(), keys.end(), random_bits());
    twins.apply(static_cast<change>((step + step / 3) % 3), keys);
    REQUIRE(twins.map.size() == held);
  }
  REQUIRE(twins.map.slots() == slots);
  twins.compare_lookups(make_keys(kind, 0, first + held + 100));
  twins.compare_entries();
}

TEST_CASE("of many copies in one call the first wins, or the last when assigning", "[hash]") {
  const int threads = GENERATE(from_range(thread_counts()));
  const thread_count setting(threads);
  const index_t count = test_size(1500, 300'000);  // on a CPU, several letters for each thread
  for (const index_t range : {index_t{1}, count / 3}) {
    for (const change what : {change::insert, change::assign}) {
      twin_maps twins{map_type(device::preferred())};
      twins.apply(what, draw_keys(pattern::random, count, 0, range));
      REQUIRE(twins.map.capacity() <= 4 * twins.map.size() + 16);  // the copies' room was given back
      twins.apply(what, draw_keys(pattern::random, count, 0, 2 * range));
      twins.compare_entries();
    }
  }
}

using store_type = detail::unique_store<key, value, masked_hash>;

template <class T>
auto sequence_of(line<T>& whole) {
  return detail::input("test", "line", whole.there()).items;
}

TEST_CASE("a GPU keeps the order of copies across the pieces of a long call", "[hash]") {
  if (device::preferred().kind() == device_kind::cpu) return;
  const detail::site<detail::this_unit> at("test", device::preferred());
  const std::vector<key> keys = generate(1000, [](index_t i) { return static_cast<key>(i % 400 / 2); });
  line<key> in(keys);
  line<value> numbers(make_keys(pattern::sequential, 0, 1000));
  for (const bool assigns : {false, true}) {
    store_type store(at, 1000, 0.8, {});
    REQUIRE(store.store(at, sequence_of(in), sequence_of(numbers), assigns, 301) == 200);
    line<key> held(200);
    line<value> values(200);
    store.retrieve_all(at, {held.there()}, {values.there()});
    const std::vector<key> got = held.result();
    REQUIRE(values.result() == generate(200, [&](index_t i) {
              return 2 * got[i] + (!assigns ? 0 : got[i] < 100 ? 801 : 401);
            }));
  }
}

std::unordered_map<key, value> entries_of(const detail::site<detail::this_unit>& at, const store_type& store) {
  const index_t size = store.size("test");
  line<key> keys(size);
  line<value> values(size);
  store.retrieve_all(at, {keys.there()}, {values.there()});
  const std::vector<value> their_values = values.result();
  std::unordered_map<key, value> entries;
  for (const key k : keys.result()) entries.emplace(k, their_values[entries.size()]);
  return entries;
}

#ifdef LEAGUE_GPU_EMULATOR
TEST_CASE("memory cannot run out between the pieces of a GPU's insert", "[hash]") {
  const detail::site<detail::this_unit> at("test", device::preferred());
  if (!at.is_gpu()) return;
  line<key> in(make_keys(pattern::sequential, 0, 700));
  store_type store(at, 700, 0.8, {});
  const no_kept_scratch limit;
  const auto insert = [&] { store.store(at, sequence_of(in), sequence_of(in), false, 301); };
  REQUIRE(fail_each_allocation(insert, [] {}) > 0);
  REQUIRE(store.size("test") == 700);  // a piece of a call that failed would not have been counted
}
#endif

TEST_CASE("a table that grows piece by piece keeps the order of copies, and is whole if memory runs out", "[hash]") {
  const bool assigns = GENERATE(false, true);
  const thread_count setting(assigns ? thread_counts().back() : thread_counts().front());
  const detail::site<detail::this_unit> at("test", device::preferred());
  // One frequent key makes the sample's estimate far too low.
  const int count = test_size(1200, 400'000);
  const std::vector<key> keys =
      generate(count, [&](index_t i) { return i % 3 == 0 ? key{9} : random_below(count / 2); });
  line<key> in(keys, 2);
  line<value> numbers(make_keys(pattern::sequential, 0, count));
  line<key> old{9, 1 << 30};
  store_type store(at, 0, 0.8, {});
  store.store(at, sequence_of(old), sequence_of(old), false);
  std::unordered_map<key, value> model{{9, 9}, {1 << 30, 1 << 30}};
  const auto insert = [&] { store.store(at, sequence_of(in), sequence_of(numbers), assigns, 1 << 24, 50); };
#ifdef LEAGUE_GPU_EMULATOR
  if (!at.where.is_host()) REQUIRE(fail_each_allocation(insert, [&] { REQUIRE(entries_of(at, store) == model); }) > 6);
#endif
  insert();
  for (index_t i = 0; i < count; ++i) {
    if (assigns || model.count(keys[i]) == 0) model[keys[i]] = i;
  }
  const bool are_equal = entries_of(at, store) == model;
  REQUIRE(are_equal);
}

TEST_CASE("an insert's memory follows its distinct keys, in any order", "[hash]") {
  const detail::site<detail::this_unit> at("test", device::preferred());
  const index_t count = test_size(12'000, 3'000'000);
  const index_t piece = count / 40;
  for (const index_t run : {index_t{1}, count / 256}) {
    line<key> in(generate(count, [=](index_t i) { return static_cast<key>(i / run % 256); }));
    store_type store(at, 0, 0.8, {});
    index_t most = 0;
    const auto change = [&](index_t first, index_t last, bool /*is_empty*/) {
      most = std::max(most, store.capacity());
      using keys = decltype(sequence_of(in));
      return detail::run_job(
          at, detail::add_job<store_type::table_type, keys, keys>{{store.table(), sequence_of(in)}, sequence_of(in)},
          first, last);
    };
    REQUIRE(store.insert(at, sequence_of(in), change, piece) == 256);
    REQUIRE(most < 2 * (256 + piece));
    REQUIRE(store.capacity() < 1100);
  }
}

TEST_CASE("distinct keys are not taken for copies, so their table grows once", "[hash]") {
  const detail::site<detail::this_unit> at("test", device::preferred());
  line<key> in(make_keys(pattern::sequential, 0, 20'000), 3);
  REQUIRE(detail::estimate_distinct<key>(at, sequence_of(in)) == 20'000);
}

template <class From, class To>
constexpr bool keeps = detail::keeps_value<From, To>();
static_assert(keeps<int, std::int64_t> && keeps<unsigned, std::int64_t> && keeps<int, double> && keeps<bool, int> &&
              keeps<half, float> && keeps<std::uint8_t, bfloat16>);
static_assert(!keeps<std::int64_t, int> && !keeps<unsigned, int> && !keeps<int, std::uint64_t> && !keeps<int, bool>);
static_assert(!keeps<float, std::int64_t> && !keeps<double, float> && !keeps<int, float> && !keeps<half, int>);
static_assert(!keeps<float, half> && !keeps<half, bfloat16> && !keeps<bfloat16, half> && !keeps<std::int64_t, double>);
static_assert(keeps<float, detail::complex<double>> && !keeps<detail::complex<double>, detail::complex<float>>);
static_assert(keeps<std::tuple<int, float>, std::pair<int, double>> &&
              !keeps<std::tuple<int, double>, std::pair<int, float>>);

TEST_CASE("with one hash for all keys, a key beyond an erased slot is not inserted again", "[hash]") {
  for (const index_t padding : {0, 3, 150}) {
    twin_maps twins{map_type(device::preferred(), 200, masked_hash{0})};
    twins.apply(change::insert, {1});
    twins.apply(change::insert, make_keys(pattern::sequential, 10, padding));
    twins.apply(change::insert, {2});
    twins.apply(change::erase, {1});
    twins.apply(change::insert, {2});
    REQUIRE(twins.map.size() == padding + 1);
    twins.apply(change::erase, make_keys(pattern::sequential, 12, 9));
    twins.apply(change::add, draw_keys(pattern::sequential, 600, 0, 170));
    twins.compare_lookups(make_keys(pattern::sequential, 0, 300));
  }
}

TEST_CASE("the keys 0 and all ones are stored like any other", "[hash]") {
  const std::vector<key> odd{0, ~key{0}, 2, ~key{2}, 1};  // and the words that stand for them
  twin_maps twins{map_type(device::preferred())};
  twins.compare_lookups(odd);
  for (std::size_t i = 0; i < 7; ++i) {
    twins.apply(static_cast<change>(i % 3), odd);
    twins.apply(change::erase, {odd[i % 5], odd[i % 5]});
    if (i == 3) twins.apply(change::insert, make_keys(pattern::random, 1, 700));
    twins.compare_lookups(odd);
    twins.compare_entries();
  }
}

TEST_CASE("empty calls change nothing", "[hash]") {
  twin_maps twins{map_type(device::preferred())};
  for (const change what : {change::insert, change::assign, change::add, change::erase}) twins.apply(what, {});
  twins.compare_lookups({});
  twins.compare_entries();
}

TEST_CASE("endless churn does not lengthen the probe sequences", "[hash]") {
  const detail::site<detail::this_unit> at("test", device::host());
  store_type store(at, 4000, 0.8, {});
  const auto keys = [](const std::vector<key>& list) { return detail::input("test", "keys", view_of(list)).items; };
  const auto mean_probes = [&] {
    counting_memory::looks = 0;
    for (key k = 1; k <= 2000; ++k) store.table().locate<counting_memory>(store.table().start(k << 40));
    return static_cast<double>(counting_memory::looks) / 2000;
  };
  const std::vector<key> first = make_keys(pattern::sequential, 0, 4000);
  store.store(at, keys(first), keys(first), false);
  const double fresh = mean_probes();
  for (index_t step = 0; step < 400; ++step) {
    const std::vector<key> old = make_keys(pattern::sequential, 100 * step, 100);
    const std::vector<key> young = make_keys(pattern::sequential, 100 * step + 4000, 100);
    REQUIRE(store.erase(at, keys(old)) == 100);
    REQUIRE(store.store(at, keys(young), keys(young), false) == 100);
    REQUIRE(mean_probes() < 2 * fresh);
  }
}

TEST_CASE("a set of 32-bit keys, given lazily, holds each once", "[hash]") {
  const device where = device::preferred();
  const int n = test_size(1000, 100'000);
  const auto keys = [=](int first, int last, int copies) {
    return transformed(counting(where, first * copies, last * copies),
                       [=](int i) { return (i - first * copies) % (last - first) + first; });
  };
  hash_set<int> set(where, 10, {0.95});
  REQUIRE(set.insert(keys(-n, 0, 1)) == n);
  REQUIRE(set.insert(keys(-n / 2, n, 3)) == n);
  REQUIRE(set.erase(keys(-2 * n, -n / 2, 2)) == n / 2);
  REQUIRE(set.contains(keys(-n, 2 * n, 1)) == n + n / 2);
  line<int> out(set.size());
  REQUIRE(set.retrieve_all(out.there()) == n + n / 2);
  std::vector<int> held = out.result();
  std::sort(held.begin(), held.end());
  REQUIRE(first_difference(held, generate(n + n / 2, [=](index_t i) { return static_cast<int>(i - n / 2); })) == -1);
}

// A simulated GPU has 4 processors, and so 96 teams of 256 threads.
TEST_CASE("a call may have more keys than a GPU has threads", "[hash]") {
  const std::vector<key> keys = make_keys(pattern::random, 0, 26'000);
  line<key> in(keys);
  line<value> out(26'000);
  map_type map(device::preferred(), 26'000);
  REQUIRE(map.insert(in.there(), in.there()) == 26'000);
  line<std::uint8_t> found(26'000);
  REQUIRE(map.find(in.there(), out.there(), found.there()) == 26'000);
  REQUIRE(first_difference(out.result(), keys) == -1);
}

// Has no default constructor, and is no multiple of a word.
struct label {
  explicit label(int number) : parts{static_cast<short>(number), 7, 7, 7, static_cast<short>(-number)} {}
  short parts[5];
};

enum class colour : std::int32_t {};

template <class Value>
void require_holds_values() {
  hash_map<colour, Value> map(device::preferred());
  line<colour> keys(generate(900, [](index_t i) { return static_cast<colour>(i % 600 - 300); }));
  line<Value> values(generate(900, [](index_t i) { return Value(static_cast<int>(i)); }));
  REQUIRE(map.insert(keys.there().slice(0, 0, 100), values.there().slice(0, 0, 100)) == 100);
  REQUIRE(map.insert(keys.there(), values.there()) == 500);
  tensor<Value, 1> out(map.where(), 900);
  REQUIRE(map.find(keys.there(), out) == 900);
  std::vector<Value> found(900, Value(0));
  detail::transfer("test", out.where(), out.data(), device::host(), found.data(), 900 * sizeof(Value));
  REQUIRE(first_difference(found, generate(900, [](index_t i) { return Value(static_cast<int>(i % 600)); })) == -1);
}

struct alignas(64) wide {
  explicit wide(int number) { std::iota(std::begin(parts), std::end(parts), number); }
  int parts[32];
};

TEST_CASE("keys may be enums, and values of any size and alignment", "[hash]") {
  require_holds_values<label>();
#if !defined(LEAGUE_GPU_EMULATOR) && !defined(LEAGUE_TEST_FEW_KERNELS)
  require_holds_values<std::uint8_t>();
  require_holds_values<wide>();
#endif
}

#ifndef LEAGUE_TEST_FEW_KERNELS
TEST_CASE("insert_or_add counts by one, with a lambda for a hash", "[hash]") {
  const auto identity = [](unsigned k) { return k; };
  hash_map<unsigned, int, decltype(identity)> counts(device::preferred(), 10, identity);
  line<unsigned> keys(generate(1001, [](index_t i) { return static_cast<unsigned>(i % 4 - 1); }));
  REQUIRE(counts.insert_or_add(keys.there()) == 4);
  REQUIRE(counts.insert_or_add(keys.there()) == 0);
  line<int> out(4);
  counts.find(keys.there().slice(0, 0, 4), out.there());
  REQUIRE(out.result() == std::vector{502, 500, 500, 500});
}
#endif

TEST_CASE("host threads look up in one map at once", "[hash]") {
  map_type map(device::preferred());
  line<key> keys(make_keys(pattern::random, 0, test_size(300, 20'000)));
  const auto all = keys.there();
  map.insert(all.slice(0, 0, 200), all.slice(0, 0, 200));
  std::vector<index_t> hits(4);
  std::vector<std::thread> threads;
  threads.reserve(hits.size());
  for (index_t& count : hits) threads.emplace_back([&] { count = map.contains(all); });
  for (std::thread& thread : threads) thread.join();
  REQUIRE(hits == std::vector<index_t>(4, 200));
}

TEST_CASE("of host threads that insert into one map at once, each does it whole or is refused", "[hash]") {
  map_type map(device::preferred());
  const index_t each = test_size(300, 20'000);
  line<key> keys(make_keys(pattern::random, 0, 4 * each));
  const auto all = keys.there();
  std::vector<index_t> added(4);
  std::vector<std::thread> threads(4);
  for (index_t t = 0; t < 4; ++t) {
    threads[t] = std::thread([&, t] {
      const auto mine = all.slice(0, t * each, (t + 1) * each);
      while (added[t] == 0) {
        try {
          added[t] = map.insert(mine, mine);
        } catch (const argument_error&) {
          std::this_thread::yield();
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  REQUIRE(added == std::vector<index_t>(4, each));
  REQUIRE(map.contains(all) == 4 * each);
}

TEST_CASE("a map refuses bad arguments before it touches anything", "[hash]") {
  const device where = device::preferred();
  REQUIRE_THROWS_WITH(map_type(where, -1), "hash_map: the number of entries is -1, but cannot be negative");
  for (const double load : {0.0, -0.5, 0.96, std::numeric_limits<double>::quiet_NaN()}) {
    REQUIRE_THROWS_WITH(map_type(where, 10, {load}), contains("hash_map: max_load is "));
  }
  twin_maps twins{map_type(where)};
  twins.apply(change::insert, {1, 2, 3, 4});
  map_type& map = twins.map;
  line<key> keys{1, 2, 5, 6};
  line<value> three(3);
  line<value> four(4);
  REQUIRE_THROWS_WITH(map.insert(keys.there(), three.there()),
                      "hash_map::insert: keys has 4 elements but values has 3");
  REQUIRE_THROWS_WITH(map.find(keys.there(), three.there()),
                      "hash_map::find: keys has 4 elements but values_out has 3");
  REQUIRE_THROWS_WITH(map.find(keys.there(), keys.there()), contains("values_out overlaps keys"));
  REQUIRE_THROWS_WITH(
      map.find(keys.there(), four.there(), view_of(where, reinterpret_cast<std::uint8_t*>(four.there().data()), 4)),
      contains("found_out overlaps values_out"));
  REQUIRE_THROWS_WITH(map.retrieve_all(four.there(), three.there()),
                      "hash_map::retrieve_all: the result has 4 elements, but values_out has room for 3");
  REQUIRE_THROWS_AS(map.reserve(std::numeric_limits<index_t>::max()), memory_error);
  if (!where.is_host()) {
    std::vector<key> here{1, 2, 3, 4};
    REQUIRE_THROWS_WITH(map.erase(view_of(here)), contains("keys is on the host but the table"));
    REQUIRE_THROWS_WITH(map.retrieve_all(view_of(here), four.there()), contains("keys_out is on the host"));
  }
  three.require_untouched();
  four.require_untouched();
  twins.compare_entries();
}

TEST_CASE("a moved map keeps its entries, and the one left behind says so", "[hash]") {
  twin_maps first{map_type(device::preferred())};
  first.apply(change::insert, make_keys(pattern::random, 0, 50));
  twin_maps second{map_type(device::host(), 5000)};
  second = std::move(first);
  second.compare_entries();
  // NOLINTBEGIN(bugprone-use-after-move)
  REQUIRE_THROWS_WITH(first.map.ref(), "hash_map::ref: the table was moved from");
  first.map.clear();
  REQUIRE(first.map.size() + first.map.capacity() + first.map.slots() + first.map.bytes() == 0);
  // NOLINTEND(bugprone-use-after-move)
}

#ifdef LEAGUE_GPU_EMULATOR
TEST_CASE("a map that runs out of memory at any allocation is whole", "[hash]") {
  if (device::preferred().is_host()) return;
  twin_maps twins{map_type(device::preferred())};
  twins.apply(change::insert, make_keys(pattern::random, 0, 100));
  const std::vector<key> keys = draw_keys(pattern::random, 700, 0, 300);
  line<key> in(keys);
  const int failures = fail_each_allocation([&] { twins.map.insert_or_assign(in.there(), in.there()); },
                                            [&] { twins.compare_entries(); });
  REQUIRE(failures >= 3);
  for (const key k : keys) twins.model[k] = k;
  twins.compare_entries();

  // An erase that cannot sweep still erases.
  line<key> most(make_keys(pattern::random, 20, 280));
  twins.apply(change::insert, make_keys(pattern::random, 0, twins.map.capacity() - 2));
  emulator::fail_allocations_after(0);
  const index_t erased = twins.map.erase(most.there());
  emulator::fail_allocations_after(-1);
  REQUIRE(erased == 280);
  for (const key k : most.result()) twins.model.erase(k);
  twins.compare_entries();
}
#endif

}  // namespace
}  // namespace league::test
