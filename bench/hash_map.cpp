// The hash map and multimap on 64-bit pairs, beside Boost's maps and the rate of random reads.
#include <cstdio>

#include <league/hash_map.hpp>
#include <league/hash_multimap.hpp>

#include "peers/boost_unordered.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

using word = std::uint64_t;
using map_type = hash_map<word, word>;

constexpr int rounds = 3;  // a turn that fills a table is long
constexpr word poison_value = 0;

template <class Element>
tensor<word, 1> made(device where, index_t n, const Element& element) {
  tensor<word, 1> result(device::host(), n);
  word* const data = result.data();
#pragma omp parallel for
  for (index_t i = 0; i < n; ++i) data[i] = element(i);
  return where.is_host() ? std::move(result) : to_device(where, result);
}

// Pair i has the value i + 1 and key number i % distinct. Question i is a random one of those keys, or else is absent.
struct map_data {
  index_t n;
  index_t distinct;
  bool hits;
  tensor<word, 1> keys;
  tensor<word, 1> values;
  tensor<word, 1> asked;
  tensor<word, 1> values_out;
  tensor<std::uint8_t, 1> found_out;

  map_data(device where, index_t count, index_t copies = 1, bool are_hits = true)
      : n(count),
        distinct(std::max<index_t>(count / copies, 1)),
        hits(are_hits),
        keys(made(where, n, [&](index_t i) { return random_word(1, i % distinct); })),
        values(made(where, n, [](index_t i) { return i + 1; })),
        asked(made(where, n, [&](index_t i) { return random_word(1, hits ? number_asked(i) : n + i); })),
        values_out(where, n),
        found_out(where, n) {}

  index_t number_asked(index_t i) const {
    return static_cast<index_t>(random_word(2, i) % static_cast<word>(distinct));
  }
  index_t copies_of(index_t number) const { return detail::ceil_div(n - number, distinct); }

  // `value_of` takes a key's number.
  template <class ValueOf>
  bool answers_are(const ValueOf& value_of) const {
    const std::vector<word> got = to_vector(values_out);
    const std::vector<std::uint8_t> flags = to_vector(found_out);
    for (index_t i = 0; i < n; ++i) {
      if (flags[i] != (hits ? 1 : 0) || got[i] != (hits ? static_cast<word>(value_of(number_asked(i))) : poison_value))
        return false;
    }
    return true;
  }

  workload make_workload(index_t table_bytes, std::vector<contender> contenders) {
    const auto poison = [this] {
      fill(values_out, poison_value);
      fill(found_out, 2);
    };
    const auto first_wins = [this] { return answers_are([](index_t number) { return number + 1; }); };
    const auto count = static_cast<double>(n);
    return {arithmetic::f32, 0,          count * 2 * sizeof(word), 0, poison, first_wins, std::move(contenders),
            count,           table_bytes};
  }

  void look_up(const map_type& map) { map.find(asked, values_out, found_out); }

  map_peers peers(const settings& s) {
    if (!s.peers || !s.where.is_host()) return {};
    return boost_maps({n, keys.data(), values.data(), asked.data(), values_out.data(), found_out.data()});
  }
};

template <class Ref>
std::uint8_t find_one(const Ref& ref, word key, word* out) {
  const word* const value = ref.find(key);
  if (value != nullptr) *out = *value;
  return value != nullptr ? 1 : 0;
}

void find_one_by_one(const map_type& map, map_data& d) {
  const auto ref = map.ref();
  const index_t n = d.n;
  const word* const asked = d.asked.data();
  word* const values = d.values_out.data();
  std::uint8_t* const found = d.found_out.data();
  if (map.where().is_host()) {
#pragma omp parallel for firstprivate(ref, asked, values, found)
    for (index_t i = 0; i < n; ++i) found[i] = find_one(ref, asked[i], values + i);
  } else {
#pragma omp target teams distribute parallel for device(map.where().number()) firstprivate(ref, asked, values, found)
    for (index_t i = 0; i < n; ++i) found[i] = find_one(ref, asked[i], values + i);
  }
}

void print_bytes(index_t entries, index_t ours, std::size_t peers) {
  std::printf("  %.1f bytes an entry", static_cast<double>(ours) / static_cast<double>(entries));
  if (peers > 0) std::printf(", and %.1f in Boost", static_cast<double>(peers) / static_cast<double>(entries));
  std::printf("\n");
}

void add_inserts(const settings& s, index_t n, int percent) {
  const auto body = [=](const measure& run) {
    map_data d(s.where, n);
    map_type map(s.where, n, {percent / 100.0});
    map_peers peers = d.peers(s);
    peers.inserts.insert(peers.inserts.begin(), {"league", [&] { map.insert(d.keys, d.values); }, [&] { map.clear(); },
                                                 [&] { d.look_up(map); }});
    run(d.make_workload(map.bytes(), peers.inserts));
    print_bytes(n, map.bytes(), peers.bytes);
  };
  add(detail::join("insert ", percent, "% ", n), body, rounds);
}

void add_finds(const settings& s, index_t n, int percent, bool hits) {
  const auto body = [=](const measure& run) {
    map_data d(s.where, n, 1, hits);
    map_type map(s.where, n, {percent / 100.0});
    map.insert(d.keys, d.values);
    contender by_ref{"league (ref)", [&] { find_one_by_one(map, d); }};
    by_ref.is_peer = false;
    map_peers peers = d.peers(s);
    peers.finds.insert(peers.finds.begin(), {{"league", [&] { d.look_up(map); }}, by_ref});
    run(d.make_workload(map.bytes(), peers.finds));
  };
  add(detail::join(hits ? "find " : "miss ", percent, "% ", n), body, rounds);
}

// The rest have the default load, and no peers.
template <class Make>
void add_other(const settings& s, const char* name, index_t n, index_t copies, Make make) {
  const auto body = [=](const measure& run) {
    map_data d(s.where, n, copies);
    map_type map(s.where, n);
    run(make(map, d));
  };
  add(detail::join(name, " ", n), body, rounds);
}

workload first_inserts(map_type& map, map_data& d) {
  return d.make_workload(map.bytes(), {{"league", [&] { map.insert(d.keys, d.values); },
                                        [&] { map = map_type(map.where()); }, [&] { d.look_up(map); }}});
}

workload assignments(map_type& map, map_data& d) {
  const auto fill_with_keys = [&] { map.insert_or_assign(d.keys, d.keys); };
  workload work = d.make_workload(map.bytes(), {{"league", [&] { map.insert_or_assign(d.keys, d.values); },
                                                 fill_with_keys, [&] { d.look_up(map); }}});
  work.is_right = [&] {
    return d.answers_are([&](index_t number) { return number + 1 + (d.copies_of(number) - 1) * d.distinct; });
  };
  return work;
}

workload counts(map_type& map, map_data& d) {
  workload work = d.make_workload(
      map.bytes(), {{"league", [&] { map.insert_or_add(d.keys); }, [&] { map.clear(); }, [&] { d.look_up(map); }}});
  work.is_right = [&] { return d.answers_are([&](index_t number) { return d.copies_of(number); }); };
  return work;
}

workload first_counts(map_type& map, map_data& d) {
  workload work = counts(map, d);
  work.contenders = {
      {"league", [&] { map.insert_or_add(d.keys); }, [&] { map = map_type(map.where()); }, [&] { d.look_up(map); }}};
  return work;
}

workload erasures(map_type& map, map_data& d) {
  const auto refill = [&] {
    map.clear();
    map.insert(d.keys, d.values);
  };
  workload work = d.make_workload(map.bytes(), {{"league", [&] { map.erase(d.keys); }, refill}});
  work.is_right = [&] { return map.size() == 0 && map.contains(d.keys) == 0; };
  return work;
}

// Each key has four values, and is asked for once. The rate is in pairs.
void add_multimap(const settings& s, index_t n, bool inserting) {
  const auto body = [=](const measure& run) {
    map_data d(s.where, n, 4);
    hash_multimap<word, word> map(s.where, n);
    tensor<index_t, 1> offsets(s.where, d.distinct + 1);
    const auto insert = [&] { map.insert(d.keys, d.values); };
    const auto retrieve = [&] { map.retrieve(d.keys.slice(0, 0, d.distinct), offsets, d.values_out); };
    insert();
    workload work = d.make_workload(
        map.bytes(),
        {inserting ? contender{"league", insert, [&] { map.clear(); }, retrieve} : contender{"league", retrieve}});
    work.is_right = [&] {
      const std::vector<index_t> starts = to_vector(offsets);
      const std::vector<word> got = to_vector(d.values_out);
      index_t place = 0;
      bool is_right = starts.back() == n;
      for (index_t number = 0; number < d.distinct; ++number) {
        is_right = is_right && starts[number] == place;
        for (index_t i = number; i < n; i += d.distinct)
          is_right = is_right && got[place++] == static_cast<word>(i + 1);
      }
      return is_right;
    };
    run(work);
    if (inserting) print_bytes(n, map.bytes(), 0);
  };
  add(detail::join("multimap ", inserting ? "insert " : "retrieve ", n), body, rounds);
}

}  // namespace

void add_workloads(const settings& run) {
#ifdef KMP_VERSION_MAJOR
  kmp_set_blocktime(20);  // milliseconds: every turn first waits for the threads to stop spinning
#endif
  if (run.peers && run.where.is_host()) note_boost_unordered();
  std::vector<index_t> sizes{run.where.kind() == device_kind::cpu ? 1 << 24 : 1 << 26};
  if (run.tiny) sizes = {1000};
  if (!run.sizes.empty()) sizes = {run.sizes.begin(), run.sizes.end()};
  for (const index_t n : sizes) {
    for (const int percent : {50, 90}) add_inserts(run, n, percent);
    for (const bool hits : {true, false}) {
      for (const int percent : {50, 90}) add_finds(run, n, percent, hits);
    }
    add_other(run, "insert, growing", n, 1, first_inserts);
    add_other(run, "assign", n, 1, assignments);
    add_other(run, "assign, 4 copies", n, 4, assignments);
    add_other(run, "add, 4 copies", n, 4, counts);
    add_other(run, "add, growing, 256 distinct", n, std::max<index_t>(n / 256, 1), first_counts);
    add_other(run, "erase", n, 1, erasures);
    add_multimap(run, n, true);
    add_multimap(run, n, false);
  }
}

}  // namespace league::bench
