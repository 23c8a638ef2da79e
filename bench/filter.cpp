// The Bloom and cuckoo filters, in bulk and through their refs, beside Boost.Bloom and the rate of random reads.
#include <algorithm>

#include <league/bloom_filter.hpp>
#include <league/cuckoo_filter.hpp>

#include "peers/boost_bloom.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

using key = std::uint64_t;

constexpr int rounds = 3;  // a turn that fills a filter is long
constexpr double bloom_rate = 0.01;

bool is_member(index_t question) { return random_word(2, question) % 2 == 0; }

// Distinct members, and as many questions, of which a random half are members.
struct filter_data {
  index_t n;
  tensor<key, 1> members;
  tensor<key, 1> asked;
  tensor<std::uint8_t, 1> answers;

  filter_data(device where, index_t count)
      : n(count),
        members(made(where, [](index_t i) { return i; })),
        asked(made(where, [=](index_t i) { return is_member(i) ? count - 1 - i : count + i; })),
        answers(where, count) {}

  template <class Number>
  tensor<key, 1> made(device where, const Number& number) const {
    tensor<key, 1> keys(device::host(), n);
    key* const data = keys.data();
#pragma omp parallel for
    for (index_t i = 0; i < n; ++i) data[i] = random_word(1, number(i));
    return where.is_host() ? std::move(keys) : to_device(where, keys);
  }

  void poison() { fill(answers, 2); }

  bool all_are_yes() const {
    const std::vector<std::uint8_t> flags = to_vector(answers);
    return std::count(flags.begin(), flags.end(), 1) == n;
  }

  // No member is missed, and the false positives are at most 1.3 times those due, or within chance of that if few.
  bool answers_fit(double rate) const {
    const std::vector<std::uint8_t> flags = to_vector(answers);
    index_t others = 0;
    index_t false_positives = 0;
    bool is_sound = true;
    for (index_t i = 0; i < n; ++i) {
      const int least = is_member(i) ? 1 : 0;
      is_sound = is_sound && flags[i] >= least && flags[i] <= 1;
      others += 1 - least;
      false_positives += flags[i] - least;
    }
    const double due = rate * static_cast<double>(others);
    return is_sound && static_cast<double>(false_positives) <= std::max(1.3 * due, due + 5 * std::sqrt(due) + 1);
  }

  workload make_workload(index_t table_bytes, std::function<void()> reset, std::function<bool()> is_right,
                         std::vector<contender> contenders) const {
    const auto keys = static_cast<double>(n);
    workload work{arithmetic::f32,      0, keys * sizeof(key), 0, std::move(reset), std::move(is_right),
                  std::move(contenders)};
    work.keys = keys;
    work.table_bytes = table_bytes;
    return work;
  }
};

template <class Ref>
void ask_one_by_one(Ref ref, view<const key, 1> keys, view<std::uint8_t, 1> out) {
  const index_t n = keys.size();
  if (keys.where().is_host()) {
#pragma omp parallel for
    for (index_t i = 0; i < n; ++i) out(i) = ref.contains(keys(i)) ? 1 : 0;
  } else {
#pragma omp target teams distribute parallel for device(keys.where().number()) firstprivate(ref, keys, out)
    for (index_t i = 0; i < n; ++i) out(i) = ref.contains(keys(i)) ? 1 : 0;
  }
}

template <class Filter>
workload lookups(Filter& filter, filter_data& d, double rate) {
  filter.insert(d.members);
  contender by_ref{"league (ref)", [&] { ask_one_by_one(filter.ref(), d.asked.view(), d.answers.view()); }};
  by_ref.is_peer = false;
  return d.make_workload(
      filter.bytes(), [&] { d.poison(); }, [&d, rate] { return d.answers_fit(rate); },
      {{"league", [&] { filter.contains(d.asked, d.answers); }}, by_ref});
}

template <class Filter>
workload inserts(Filter& filter, filter_data& d) {
  const contender ours{"league", [&] { filter.insert(d.members); }, [&] { filter.clear(); },
                       [&] { filter.contains(d.members, d.answers); }};
  return d.make_workload(filter.bytes(), [&] { d.poison(); }, [&] { return d.all_are_yes(); }, {ours});
}

// The members' first thousand, over and over.
workload repeated_inserts(cuckoo_filter<key>& filter, filter_data& d) {
  d.members = d.made(filter.where(), [](index_t i) { return i % 1000; });
  return inserts(filter, d);
}

workload erasures(cuckoo_filter<key>& filter, filter_data& d) {
  const auto refill = [&] {
    d.poison();
    filter.clear();
    filter.insert(d.members);
  };
  return d.make_workload(filter.bytes(), refill, [&] { return d.all_are_yes() && filter.size() == 0; },
                         {{"league", [&] { filter.erase(d.members, d.answers); }}});
}

void add_bloom(const settings& s, index_t n, bool inserting) {
  const auto body = [=](const measure& run) {
    filter_data d(s.where, n);
    bloom_filter<key> filter(s.where, n, bloom_rate);
    workload work = inserting ? inserts(filter, d) : lookups(filter, d, bloom_rate);
    if (s.peers && s.where.is_host()) {
      if (const auto peer = boost_bloom(d.members.data(), d.asked.data(), d.answers.data(), n, bloom_rate)) {
        work.contenders.push_back(inserting ? peer->insert : peer->contains);
      }
    }
    run(work);
  };
  add(detail::join("bloom ", inserting ? "insert " : "contains ", n), body, rounds);
}

template <class Make>
void add_cuckoo(const settings& s, index_t n, const char* call, Make make) {
  const auto body = [=](const measure& run) {
    filter_data d(s.where, n);
    cuckoo_filter<key> filter(s.where, n);
    run(make(filter, d));
  };
  add(detail::join("cuckoo ", call, " ", n), body, rounds);
}

}  // namespace

void add_workloads(const settings& run) {
#ifdef KMP_VERSION_MAJOR
  kmp_set_blocktime(20);  // milliseconds: every turn first waits for the threads to stop spinning
#endif
  if (run.peers && run.where.is_host()) note_boost_bloom();
  std::vector<index_t> sizes{1 << 22, 1 << 28};
  if (run.where.kind() == device_kind::cpu) sizes = {1 << 24};
  if (run.tiny) sizes = {1000};
  if (!run.sizes.empty()) sizes = {run.sizes.begin(), run.sizes.end()};
  for (const index_t n : sizes) {
    add_bloom(run, n, true);
    add_bloom(run, n, false);
    add_cuckoo(run, n, "insert", inserts<cuckoo_filter<key>>);
    add_cuckoo(run, n, "insert, 1000 distinct", repeated_inserts);
    add_cuckoo(run, n, "contains",
               [](auto& filter, auto& d) { return lookups(filter, d, filter.false_positive_rate()); });
    add_cuckoo(run, n, "erase", erasures);
  }
}

}  // namespace league::bench
