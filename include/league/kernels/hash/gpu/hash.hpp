// A table's job on a GPU. Each bucket that a key meets costs one sector, and so do its value and an overflow bit.
//
// A thread has one key at a time. It then needs so few registers that a full processor has 1,536 probes in flight.
#pragma once

#include <league/gpu/phases.hpp>
#include <league/kernels/hash/gpu/tuning.hpp>
#include <league/kernels/hash/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Wide loads, which may come from a stale cache. That is enough within one kernel (table.hpp).
template <class Arch>
struct wide_memory : Arch {
  template <class Word>
  static bucket_match look(const Word* keys, Word word) {
    local<vec<std::uint64_t, 2>> low = load<2>(reinterpret_cast<const std::uint64_t*>(keys));
    local<vec<std::uint64_t, 2>> high = load<2>(reinterpret_cast<const std::uint64_t*>(keys) + 2);
    return with_part(with_part(with_part(with_part({}, 0, low.v[0], word), 1, low.v[1], word), 2, high.v[0], word), 3,
                     high.v[1], word);
  }
};

// The base of a Work, which has run(team, job, i, left) for this thread's key i. From there `left` keys of its tile
// remain, which may be none. It returns a number to add up.
struct key_per_thread {
  using saves_registers = void;
  static constexpr int threads = hash_tuning::gpu_threads;
  static constexpr int tile = threads;
};

// The widest load is half a bucket's keys. So a pair of lanes probes for both its keys, with one request for each.
template <bool Claims>
struct paired_probe : key_per_thread {
  static constexpr std::uint32_t no_bucket = 0xffffffffU;
  static constexpr int field = 8;  // the bits for a bucket's slots

  // Of this lane's bucket. A lookup learns only whether any slot is empty. Both loads are made before either is used.
  template <class Team, class Table, class Word>
  static bucket_match probe(Team t, const Table& table, std::uint32_t bucket, Word word, Word others_word) {
    const int side = t.lane() & 1;
    const std::uint32_t even = t.shuffle(bucket, t.lane() & ~1);
    const std::uint32_t odd = t.shuffle(bucket, t.lane() | 1);
    local<vec<std::uint64_t, 2>> first = half_of<typename Team::arch>(table, even, side);
    local<vec<std::uint64_t, 2>> second = half_of<typename Team::arch>(table, odd, side);
    const unsigned for_even = even != no_bucket ? verdict(first, side, side == 0 ? word : others_word) : 0;
    const unsigned for_odd = odd != no_bucket ? verdict(second, side, side == 0 ? others_word : word) : 0;
    const unsigned seen = (side == 0 ? for_even : for_odd) | t.shuffle(side == 0 ? for_odd : for_even, t.lane() ^ 1);
    return {seen % (1U << field), (seen >> field) % (1U << field), seen >> 2 * field};
  }

  template <class Arch, class Table>
  static vec<std::uint64_t, 2> half_of(const Table& table, std::uint32_t bucket, int side) {
    local<vec<std::uint64_t, 2>> half{};
    if (bucket != no_bucket)
      half = load<2>(reinterpret_cast<const std::uint64_t*>(table.template keys_of<Arch>(bucket)) + 2 * side);
    return half;
  }

  template <class Word>
  static unsigned verdict(const vec<std::uint64_t, 2>& half, int side, Word word) {
    const bucket_match seen = with_part(with_part({}, 0, half.v[0], word), 1, half.v[1], word);
    const unsigned free = Claims ? seen.empty | seen.erased << field : (seen.empty != 0 ? 1 : 0);
    return (seen.equal | free << field) << side * (chunk_bytes / bytes_of<Word>);
  }
};

struct paired_lookup : paired_probe<false> {
  template <class Team, class Job>
  static index_t run(Team t, const Job& job, index_t i, int left) {
    using memory = wide_memory<typename Team::arch>;
    using word = typename Job::word;
    local<probe_state<word>> w{0, 0, no_bucket};
    if (left > 0) w = job.table.start(job.template key<memory>(i));
    const word others_word = t.shuffle(w.word, t.lane() ^ 1);
    index_t slot = no_slot;
    while (t.ballot(w.bucket != no_bucket) != 0) {
      const bucket_match& seen = probe(t, job.table, w.bucket, w.word, others_word);
      if (seen.equal != 0) slot = job.table.slot_in(w.bucket, seen.equal);
      const bool is_done = w.bucket == no_bucket || (seen.equal | seen.empty) != 0 ||
                           !job.table.template overflow_of<memory>(w).is_set();
      w = job.table.next(w);
      if (is_done || job.table.is_over(w)) w.bucket = no_bucket;
    }
    return left > 0 ? job.template settle<memory>(i, w.word, {slot, false}) : 0;
  }
};

// The table's claim. Pairs read the first bucket, which is the only one for most keys. A lane then goes on alone: it
// must wait for each swap, and a partner would only wait with it.
struct paired_claim : paired_probe<true> {
  template <class Team, class Job>
  static index_t run(Team t, const Job& job, index_t i, int left) {
    using memory = wide_memory<typename Team::arch>;
    const bool has_key = left > 0 && !job.template skips<memory>(i);
    local<probe_state<typename decltype(job.table)::word>> w{0, 0, no_bucket};
    if (has_key) w = job.table.start(job.template key<memory>(i));
    const bucket_match& seen = probe(t, job.table, w.bucket, w.word, t.shuffle(w.word, t.lane() ^ 1));
    return has_key ? job.template settle<memory>(i, w.word, job.table.template claim<memory>(w, seen)) : 0;
  }
};

// For a job that has run(team, i), and no sum.
struct lone_job : key_per_thread {
  template <class Job>
  static index_t run(team t, const Job& job, index_t i, int left) {
    if (left > 0) job.run(t, i);
    return 0;
  }
};

// Team k takes tiles k, k + teams, and so on. Returns this thread's sum.
template <class Work, class Team, class Job>
index_t run_tiles(Team t, index_t teams, const Job& job, index_t first, index_t last) {
  index_t sum = 0;
  LEAGUE_NO_UNROLL
  for (index_t start = first + t.index() * Work::tile; start < last; start += teams * Work::tile) {
    sum += Work::run(t, job, start + t.thread(), static_cast<int>(min<index_t>(last - start, Work::tile)) - t.thread());
  }
  return sum;
}

// With one atomic for the team.
template <class Team, int Threads>
void add_to_tally(Team t, warp_totals<index_t, Threads>& s, index_t* total, index_t sum) {
  sum = t.reduce(sum, plus{}, s);
  if (t.thread() == 0 && sum != 0) atomic_ref(t.global(total)).fetch_add(sum);
}

// The filters use it too.
template <class Work, class Named>
struct table_kernel : traits_of<Work> {
  using shared = warp_totals<index_t, Work::threads>;

  index_t first;
  index_t last;
  index_t teams;
  index_t* total;  // of a tally, or null
  Named named;     // last, or AMD loads 16 words of arguments together, and a cuckoo insert gets a stack slot for them

  void operator()(team t, shared& s) const {
    const index_t sum = gpu::run_tiles<Work>(t, teams, named.value, first, last);
    if (total != nullptr) gpu::add_to_tally(t, s, total, sum);
  }
};

LEAGUE_END_INLINE

template <class Job>
using work_for = std::conditional_t<Job::claims, paired_claim, paired_lookup>;

template <class Work = key_per_thread, class Unit>
index_t teams_for_keys(const site<Unit>& at, index_t keys) {
  return min(ceil_div<index_t>(keys, Work::tile), index_t{at.facts.processors} * hash_tuning::gpu_teams_per_processor);
}

template <class Work, class Unit, class Job>
phase<table_kernel<Work, named_t<Unit, Job>>> each_key(const site<Unit>& at, const Job& job, index_t first,
                                                       index_t last, index_t* total = nullptr) {
  const index_t teams = gpu::teams_for_keys<Work>(at, last - first);
  return {teams, {{}, first, last, teams, total, gpu::name_problem(at, job)}};
}

template <class Work, class Unit, class Job>
index_t run_job(const site<Unit>& at, const Job& job, index_t first, index_t last, const tally<index_t>& total) {
  gpu::launch_phases(at, total, gpu::each_key<Work>(at, job, first, last, total.data()));
  return total.value();
}

}  // namespace league::detail::gpu
