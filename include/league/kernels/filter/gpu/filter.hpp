// The filters' bulk calls on a GPU. Each round of a key moves one 32-byte sector.
#pragma once

#include <league/kernels/filter/bloom.hpp>
#include <league/kernels/filter/cuckoo.hpp>
#include <league/kernels/filter/gpu/tuning.hpp>
#include <league/kernels/hash/gpu/hash.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A Work whose threads have several keys each.
struct filter_tile : key_per_thread {
  static constexpr int items = filter_tuning::gpu_keys_in_flight;
  static constexpr int tile = threads * items;
  static constexpr std::uint32_t no_block = 0xffffffffU;

  using half_block = vec<std::uint64_t, filter_block_words / 2>;

  // This thread's, of which those from `left` on are zero.
  template <class Hashes>
  static vec<std::uint64_t, items> hashes(const Hashes& in, index_t first, int left) {
    const auto& batch = gpu::load_spaced<items, threads>(in, first, left);
    local<vec<std::uint64_t, items>> result{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      if (k * threads < left) result.v[k] = in.finish(device_access{}, first + k * threads, batch.v[k]);
    }
    return result;
  }
};

// The widest load is half a block, so two lanes share their keys, and each reads one half for both.
struct filter_lookup : filter_tile {
  template <class Team, class Problem>
  static int run(Team t, const Problem& p, index_t first, int left) {
    local<vec<std::uint64_t, items>> mine = hashes(p.hashes, first, left);
    unsigned open = 0;
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) open |= k * threads < left ? 1U << k : 0;
    const unsigned all = open;
    LEAGUE_NO_UNROLL
    for (int round = 0; round < p.table.rounds() && t.ballot(open != 0) != 0; ++round) {
      open &= ~decided_in(t, p.table, mine, open, round);
    }
    if constexpr (decltype(p.table)::deciding_finds()) {
      if (open != 0 && p.table.template stash<current_arch>().is_used())
        open &= ~stashed(p.table, p.hashes, first, open);
    }
    const unsigned found = decltype(p.table)::deciding_finds() ? all & ~open : open;
    const int answered = p.answers.size() > 0 ? left : 0;
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      if (k * threads < answered) p.answers.store(device_access{}, first + k * threads, found >> k & 1U);
    }
    return __builtin_popcount(found);
  }

  // The keys are read again, since registers cannot be indexed.
  template <class Fingerprint, class Hashes>
  static unsigned stashed(const cuckoo_table<Fingerprint>& table, const Hashes& in, index_t first, unsigned open) {
    unsigned found = 0;
    LEAGUE_NO_UNROLL
    for (; open != 0; open &= open - 1) {
      const int k = __builtin_ctz(open);
      const std::uint64_t hash = detail::read(in, device_access{}, first + k * threads);
      found |= cuckoo_worker<Fingerprint, current_arch>{table}.has_stashed(hash) ? 1U << k : 0;
    }
    return found;
  }

  // Bit k is for this thread's key k. Entry 2 k of the arrays is for the even lane's, and the next for the odd lane's.
  template <class Team, class Table>
  static unsigned decided_in(Team t, const Table& table, const vec<std::uint64_t, items>& mine, unsigned open,
                             int round) {
    const int side = t.lane() & 1;
    local<vec<filter_probe, 2 * items>> probes{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      local<filter_probe> own = table.probe(mine.v[k], round);
      if ((open >> k & 1U) == 0) own.block = no_block;
      probes.v[2 * k] = t.shuffle(own, t.lane() & ~1);
      probes.v[2 * k + 1] = t.shuffle(own, t.lane() | 1);
    }
    local<vec<half_block, 2 * items>> halves{};
    LEAGUE_UNROLL
    for (int i = 0; i < 2 * items; ++i) {
      const std::uint32_t block = probes.v[i].block;
      if (block != no_block) halves.v[i] = load<2>(table.blocks.template at<typename Team::arch>(block) + 2 * side);
    }
    unsigned decided = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < 2 * items; ++i) {
      const std::uint64_t evidence = Table::evidence(halves.v[i].v[0], 2 * side, probes.v[i].tag) |
                                     Table::evidence(halves.v[i].v[1], 2 * side + 1, probes.v[i].tag);
      decided |= evidence != 0 ? 1U << (i % 2 * items + i / 2) : 0;
    }
    return (decided | t.shuffle(decided, t.lane() ^ 1)) >> (side * items);
  }
};

// Four lanes take a word each of one key's block, so its atomics are one request. Nothing waits for them.
struct bloom_insertion : filter_tile {
  template <class Team, class Problem>
  static int run(Team t, const Problem& p, index_t first, int left) {
    local<vec<std::uint64_t, items>> mine = hashes(p.hashes, first, left);
    const int number = t.lane() % filter_block_words;
    LEAGUE_NO_UNROLL
    for (int round = 0; round < p.table.rounds(); ++round) {
      LEAGUE_UNROLL
      for (int k = 0; k < items; ++k) {
        local<filter_probe> own = p.table.probe(mine.v[k], round);
        if (k * threads >= left) own.block = no_block;
        LEAGUE_UNROLL
        for (int turn = 0; turn < filter_block_words; ++turn) {
          local<filter_probe> key = t.shuffle(own, t.lane() - number + turn);
          if (key.block == no_block) continue;
          atomic_ref(p.table.blocks.template at<typename Team::arch>(key.block) + number)
              .fetch_or(bloom_table::bits_in_word(number, key.tag));
        }
      }
    }
    return 0;
  }
};

// A thread takes one key at a time, since it must wait for each swap. Few registers leave room for many threads.
// The stash would double an insert's, so only a retry of the keys whose answers are no uses it.
template <filter_call Call, bool IsRetry = false>
struct cuckoo_update : filter_tile {
  template <class Team, class Problem>
  static int run(Team /*t*/, const Problem& p, index_t first, int left) {
    int count = 0;
    LEAGUE_NO_UNROLL
    for (int offset = 0; offset < left; offset += threads) {
      if (IsRetry && p.answers.load(device_access{}, first + offset) != 0) continue;
      const bool done = update<typename Team::arch>(p.table, detail::read(p.hashes, device_access{}, first + offset));
      if (p.answers.size() > 0) p.answers.store(device_access{}, first + offset, done);
      count += done ? 1 : 0;
    }
    return count;
  }

  // The first look at a bucket is two wide loads, which may come from a stale cache. A slot that they show is checked
  // by its swap. Among erases no fingerprint appears, and an eviction takes any free slot that they missed.
  template <class Arch, class Fingerprint>
  static bool update(const cuckoo_table<Fingerprint>& table, std::uint64_t hash) {
    using worker = cuckoo_worker<Fingerprint, Arch, concurrency::same_call, IsRetry || Call == filter_call::erase>;
    local<worker> work{table};
    local<filter_probe> key = table.probe(hash, 0);
    const std::uint32_t from = Call == filter_call::insert ? 0 : key.tag;
    LEAGUE_NO_UNROLL
    for (int side = 0; side < 2; ++side, key.block = table.other(key.block, key.tag)) {
      const std::uint64_t* const at = table.blocks.template at<Arch>(key.block);
      local<half_block> low = load<2>(at);
      local<half_block> high = load<2>(at + 2);
      const auto result =
          work.try_replace(key.block, {{low.v[0], low.v[1], high.v[0], high.v[1]}}, from, from ^ key.tag);
      if (result == worker::attempt::made) return true;
      if (result == worker::attempt::lost_race && work.replace(key.block, from, from ^ key.tag)) return true;
    }
    if constexpr (Call == filter_call::insert)
      return (IsRetry || !work.stash().is_used()) && work.add_to_full_pair(key.block, key.tag);
    return work.is_stash_used() && work.stash().remove_among_erases(table.in_stash(key.block, key.tag));
  }
};

LEAGUE_END_INLINE

// There is at least one key. A Bloom filter's insert counts nothing.
template <filter_call Call, class Unit, class Table, class Hashes>
index_t run_filter(const site<Unit>& at, filter_problem<Table, Hashes> p) {
  const index_t n = p.hashes.size();
  if constexpr (Call != filter_call::insert) {
    using work = std::conditional_t<Call == filter_call::contains, filter_lookup, cuckoo_update<Call>>;
    return gpu::run_job<work>(at, p, 0, n, tally<index_t>(at));
  } else if constexpr (std::is_same_v<Table, bloom_table>) {
    gpu::launch(at, gpu::each_key<bloom_insertion>(at, p, 0, n));
    return 0;
  } else {
    const scratch<std::uint8_t> answers(at, p.answers.size() > 0 ? 0 : n);
    if (p.answers.size() == 0) p.answers = detail::sequence_at(at.where, answers.data(), n);
    const tally<index_t> total(at);  // of both launches, so that memory cannot run out between them
    const index_t inserted = gpu::run_job<cuckoo_update<Call>>(at, p, 0, n, total);
    return inserted == n ? n : inserted + gpu::run_job<cuckoo_update<Call, true>>(at, p, 0, n, total);
  }
}

}  // namespace league::detail::gpu
