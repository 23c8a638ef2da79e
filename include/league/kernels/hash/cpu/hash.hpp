// A table's job on a CPU: which thread probes for which key.
//
// Mostly threads claim pieces of the keys. Where order matters, each key belongs to one thread, which gets its copies
// in order, so repeated keys cost nothing more and values need no atomics. Slots are still taken by compare-and-swap.
#pragma once

#include <algorithm>
#include <numeric>

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/gpu/host_result.hpp>
#include <league/kernels/hash/cpu/probes.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Job>
struct cpu_table_kernel {
  using key_type = typename decltype(Job::table)::key_type;
  using item = numbered_key<key_type>;
  static constexpr index_t piece = hash_tuning::cpu_piece;
  static constexpr index_t batch = hash_tuning::cpu_batch;
  static constexpr bool in_order = Job::mode == probing::claim_in_order;

  Job job;
  index_t begin;  // of the keys
  index_t end;
  index_t* tally;
  item* batches;  // for each parity and sender, sorted by owner. One parity is written while the other is read.
  int* offsets;   // likewise, of each owner's keys

  static bool partitions(int threads) { return in_order && threads > hash_tuning::cpu_most_scanners; }

  // A cache line lies between two senders' offsets.
  static index_t offsets_pitch(int threads) { return threads + 2 + cpu::cache_line / sizeof(int); }

  // Unrelated to the table's hash, and cheaper.
  static int owner_of(key_type key, int threads) {
    const std::uint64_t spread = static_cast<std::uint64_t>(key) * 0xd1342543de82ef95U >> 32;
    return static_cast<int>(spread * static_cast<std::uint64_t>(threads) >> 32);
  }

  void operator()(cpu::team t) const {
    index_t sum = 0;
    if constexpr (in_order) {
      sum = partitions(t.threads) ? exchange(t) : scan_all(t);
    } else {
      index_t overflows = 0;
      for (index_t task = t.thread; begin + task * piece < end; task = t.next_task()) {
        sum += probe_range(begin + task * piece, min(piece, end - begin - task * piece), overflows);
      }
    }
    cpu_atomics::fetch_add(tally, sum);
  }

  // A piece's lookups are eager if many in the piece before were of absent keys, in a crowded table.
  index_t probe_range(index_t first, index_t count, [[maybe_unused]] index_t& overflows) const {
    if constexpr (Job::claims) {
      return probe_wanted(first, count, [](const Job& own, index_t i) { return !own.template skips<cpu_atomics>(i); });
    } else {
      const auto nth = [first](const Job& own, index_t j) {
        return item{own.template key<cpu_atomics>(first + j), first + j};
      };
      if (overflows > piece / hash_tuning::cpu_eager_share)
        return detail::run_probes<true>(job, count, nth, &overflows);
      return detail::run_probes(job, count, nth, &overflows);
    }
  }

  // Lists a piece's keys that are wanted, without a branch, and probes for them.
  template <class IsWanted>
  index_t probe_wanted(index_t first, index_t count, const IsWanted is_wanted) const {
    const Job own = job;
    std::uint16_t list[piece];
    index_t length = 0;
    for (index_t j = 0; j < count; ++j) {
      list[length] = static_cast<std::uint16_t>(j);
      length += is_wanted(own, first + j) ? 1 : 0;
    }
    return detail::run_probes(own, length, [first, &list](const Job& same, index_t j) {
      return item{same.template key<cpu_atomics>(first + list[j]), first + list[j]};
    });
  }

  // Each of a few threads reads all keys, and none waits for another.
  index_t scan_all(cpu::team t) const {
    index_t sum = 0;
    for (index_t first = begin; first < end; first += piece) {
      sum += probe_wanted(first, min(piece, end - first), [t](const Job& own, index_t i) {
        return owner_of(own.template key<cpu_atomics>(i), t.threads) == t.thread;
      });
    }
    return sum;
  }

  index_t exchange(cpu::team t) const {
    index_t sum = 0;
    int senders = 0;  // the first of this parity
    for (index_t first = begin; first < end; first += t.threads * batch, senders = t.threads - senders) {
      const cpu::range mine = t.share(min(t.threads * batch, end - first));
      partition(senders + t.thread, t.threads, first + mine.first, first + mine.last);
      t.barrier();
      sum += collect(t, senders);
    }
    return sum;
  }

  void partition(int sender, int threads, index_t first, index_t last) const {
    const Job own = job;
    item* const out = batches + sender * batch;
    int* const starts = offsets + sender * offsets_pitch(threads);
    std::fill_n(starts, threads + 2, 0);
    for (index_t i = first; i < last; ++i) ++starts[owner_of(own.template key<cpu_atomics>(i), threads) + 2];
    std::partial_sum(starts, starts + threads + 2, starts);
    for (index_t i = first; i < last; ++i) {
      const key_type key = own.template key<cpu_atomics>(i);
      out[starts[owner_of(key, threads) + 1]++] = {key, i};
    }
  }

  // The senders' parts are joined, since one alone may be too short to fill the queue of probes.
  index_t collect(cpu::team t, int senders) const {
    item list[piece];
    index_t length = 0;
    index_t sum = 0;
    const auto listed = [&list](const Job& /*own*/, index_t j) { return list[j]; };
    for (int sender = senders; sender < senders + t.threads; ++sender) {
      const int* const starts = offsets + sender * offsets_pitch(t.threads) + t.thread;
      for (index_t from = starts[0]; from < starts[1];) {
        const index_t count = min(starts[1] - from, piece - length);
        std::copy_n(batches + sender * batch + from, count, list + length);
        from += count;
        length += count;
        if (length < piece) continue;
        sum += detail::run_probes(job, length, listed);
        length = 0;
      }
    }
    return sum + detail::run_probes(job, length, listed);
  }
};

template <class Unit, class Job>
index_t cpu_run_job(const site<Unit>& at, const Job& job, index_t first, index_t last) {
  using kernel = cpu_table_kernel<Job>;
  const int threads = cpu::threads_for(static_cast<double>(last - first), hash_tuning::cpu_thread_keys);
  const index_t senders = kernel::partitions(threads) ? 2 * threads : 0;
  const scratch<typename kernel::item> batches(at, senders * kernel::batch);
  const scratch<int> offsets(at, senders * kernel::offsets_pitch(threads));
  const gpu::host_result<index_t> tally(at);
  cpu::launch(at, threads, kernel{job, first, last, tally.data(), batches.data(), offsets.data()});
  return tally.value();
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
