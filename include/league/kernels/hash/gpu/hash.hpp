// A table's job on a GPU. Each bucket that a key meets costs one sector, and so do its value and a trail.
//
// A thread has one key at a time. It then needs so few registers that a full processor has 1,536 walks in flight.
#pragma once

#include <league/kernels/hash/jobs.hpp>
#include <league/kernels/hash/tuning.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Wide loads, which may come from a stale cache. That is enough within one kernel (table.hpp).
template <class Arch>
struct wide_memory : Arch {
  template <class Word>
  static sighting look(const Word* keys, Word word) {
    local<vec<std::uint64_t, 2>> low = load<2>(reinterpret_cast<const std::uint64_t*>(keys));
    local<vec<std::uint64_t, 2>> high = load<2>(reinterpret_cast<const std::uint64_t*>(keys) + 2);
    return with_part(with_part(with_part(with_part({}, 0, low.v[0], word), 1, low.v[1], word), 2, high.v[0], word), 3,
                     high.v[1], word);
  }
};

// The widest load is half a bucket's keys. So a pair of lanes probes for both its keys, with one request for each.
struct paired_lookup {
  static constexpr std::uint32_t no_bucket = 0xffffffffU;
  static constexpr unsigned is_open = 1U << 8;  // above the bits of the slots

  template <class Team, class Job>
  static index_t run(Team t, const Job& job, index_t i, bool is_real) {
    using memory = wide_memory<typename Team::arch>;
    using word = typename Job::word;
    local<walk<word>> w{0, 0, no_bucket};
    if (is_real) w = job.table.start(job.template key<memory>(i));
    const word others_word = t.shuffle(w.word, t.lane() ^ 1);
    index_t slot = no_slot;
    while (t.ballot(w.bucket != no_bucket) != 0) {
      const unsigned seen = probe(t, job.table, w.bucket, w.word, others_word);
      if (seen % is_open != 0) slot = job.table.slot_in(w.bucket, seen);
      const bool is_done = w.bucket == no_bucket || seen != 0 || !job.table.template trail_of<memory>(w).is_set();
      w = job.table.next(w);
      if (is_done || job.table.is_over(w)) w.bucket = no_bucket;
    }
    return is_real ? job.template settle<memory>(i, w.word, {slot, false}) : 0;
  }

  // Of this lane's bucket: the slots that hold its word, and is_open. Both loads are made before either is used.
  template <class Team, class Table, class Word>
  static unsigned probe(Team t, const Table& table, std::uint32_t bucket, Word word, Word others_word) {
    const int side = t.lane() & 1;
    const std::uint32_t even = t.shuffle(bucket, t.lane() & ~1);
    const std::uint32_t odd = t.shuffle(bucket, t.lane() | 1);
    local<vec<std::uint64_t, 2>> first = half_of<typename Team::arch>(table, even, side);
    local<vec<std::uint64_t, 2>> second = half_of<typename Team::arch>(table, odd, side);
    const unsigned for_even = even != no_bucket ? verdict(first, side, side == 0 ? word : others_word) : 0;
    const unsigned for_odd = odd != no_bucket ? verdict(second, side, side == 0 ? others_word : word) : 0;
    return (side == 0 ? for_even : for_odd) | t.shuffle(side == 0 ? for_odd : for_even, t.lane() ^ 1);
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
    const sighting seen = with_part(with_part({}, 0, half.v[0], word), 1, half.v[1], word);
    return seen.equal << side * (chunk_bytes / bytes_of<Word>) | (seen.empty != 0 ? is_open : 0);
  }
};

// A thread claims alone: it must wait for each swap, and a partner would only wait with it.
struct lone_claim {
  template <class Team, class Job>
  static index_t run(Team /*t*/, const Job& job, index_t i, bool is_real) {
    using memory = wide_memory<typename Team::arch>;
    if (!is_real || job.template skips<memory>(i)) return 0;
    local<walk<typename decltype(job.table)::word>> w = job.table.start(job.template key<memory>(i));
    return job.template settle<memory>(i, w.word, job.table.template claim<memory>(w));
  }
};

// Team k takes tiles k, k + teams, and so on, and adds to the tally once.
template <class Work, class Named>
struct table_kernel {
  static constexpr int threads = hash_tuning::gpu_threads;
  using shared = warp_totals<index_t, threads>;
  using saves_registers = void;

  Named named;
  index_t first;
  index_t last;
  index_t teams;
  index_t* tally;

  void operator()(team t, shared& s) const {
    index_t sum = 0;
    LEAGUE_NO_UNROLL
    for (index_t start = first + t.index() * threads; start < last; start += teams * threads) {
      sum += Work::run(t, named.value, start + t.thread(), start + t.thread() < last);
    }
    sum = t.reduce(sum, plus{}, s);
    if (t.thread() == 0 && sum != 0) atomic_ref(t.global(tally)).fetch_add(sum);
  }
};

LEAGUE_END_INLINE

template <class Job>
using work_for = std::conditional_t<Job::claims, lone_claim, paired_lookup>;

template <class Work, class Unit, class Job>
void run_job(const site<Unit>& at, const Job& job, index_t first, index_t last, index_t* tally) {
  using kernel = table_kernel<Work, named_t<Unit, Job>>;
  const index_t teams = min(ceil_div<index_t>(last - first, kernel::threads),
                            index_t{at.facts.processors} * hash_tuning::gpu_teams_per_processor);
  gpu::launch(at, teams, kernel{gpu::name_problem(at, job), first, last, teams, tally});
}

}  // namespace league::detail::gpu
