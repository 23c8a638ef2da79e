// The filters' bulk calls on a CPU. A piece of the keys goes through the rounds together, each of which prefetches its
// blocks and passes on the keys that it has not settled. So no block is read in vain, and a lookup never branches on
// one.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/gpu/host_result.hpp>
#include <league/kernels/algorithm/cpu/piece.hpp>
#include <league/kernels/filter/cpu/block.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// A Bloom filter's bulk insert on a CPU. Atomics would take four locked instructions for each key. Instead each thread
// owns a range of the blocks, and the threads send each other the probes that fall there.
template <class Problem>
struct cpu_bloom_insert_kernel {
  Problem p;
  index_t batch;           // the most probes from one thread to another at once
  filter_probe* batches;   // by parity, sender and receiver. One parity is written while the other is still read.
  index_t* batch_lengths;  // likewise

  // A cache line lies between two senders' lengths.
  static index_t lengths_pitch(index_t threads) { return threads + 8; }

  void operator()(cpu::team t) const {
    int parity = 0;
    for (int round = 0; round < p.table.rounds(); ++round) {
      if (t.threads == 1) {
        insert_alone(round);
        continue;
      }
      cpu::range mine = t.share(p.hashes.size());
      for (bool any_left = true; any_left; parity ^= 1) {
        mine.first = partition(t, parity, round, mine);
        t.barrier();
        any_left = apply(t, parity);
      }
    }
  }

  void insert_alone(int round) const {
    const Problem own = p;
    constexpr index_t ring = 2 * filter_tuning::cpu_ahead;
    filter_probe probes[ring];
    const auto start = [&](index_t i) {
      probes[i & (ring - 1)] = own.table.probe(detail::read(own.hashes, strided_access{}, i), round);
      prefetch_block<true>(own.table.blocks, probes[i & (ring - 1)].block);
    };
    detail::overlap_misses(own.hashes.size(), start,
                           [&](index_t i) { set_bloom_bits(own.table, probes[i & (ring - 1)]); });
  }

  // Stops when a batch is full, and returns the first key not sent. After the lengths comes the number left.
  index_t partition(cpu::team t, int parity, int round, cpu::range keys) const {
    const Problem own = p;
    const index_t most = batch;
    const index_t sender = parity * t.threads + t.thread;
    filter_probe* const outgoing = batches + sender * t.threads * most;
    index_t* const lengths = batch_lengths + sender * lengths_pitch(t.threads);
    const std::uint64_t owners_per_block = (static_cast<std::uint64_t>(t.threads) << 32) / own.table.blocks.count;
    std::fill_n(lengths, t.threads, 0);
    index_t i = keys.first;
    while (i < keys.last) {
      const filter_probe probe = own.table.probe(detail::read(own.hashes, strided_access{}, i++), round);
      const auto owner = static_cast<index_t>(probe.block * owners_per_block >> 32);
      const index_t place = lengths[owner]++;
      outgoing[owner * most + place] = probe;
      if (place + 1 == most) break;
    }
    lengths[t.threads] = keys.last - i;
    return i;
  }

  // Returns whether any thread has keys left.
  bool apply(cpu::team t, int parity) const {
    const bloom_table table = p.table;
    bool any_left = false;
    for (index_t sender = parity * t.threads; sender < (parity + 1) * t.threads; ++sender) {
      const filter_probe* const probes = batches + (sender * t.threads + t.thread) * batch;
      const index_t* const lengths = batch_lengths + sender * lengths_pitch(t.threads);
      detail::overlap_misses(
          lengths[t.thread], [&](index_t j) { prefetch_block<true>(table.blocks, probes[j].block); },
          [&](index_t j) { set_bloom_bits(table, probes[j]); });
      any_left = any_left || lengths[t.threads] > 0;
    }
    return any_left;
  }
};

template <filter_call Call, class Problem>
struct cpu_filter_kernel {
  using table_type = decltype(Problem::table);
  static constexpr index_t piece = filter_tuning::cpu_piece;
  static constexpr bool writes = Call != filter_call::contains;
  static_assert(piece % 8 == 0 && piece <= 1 << 16, "league: a piece is whole words of flags, with 16-bit places");

  Problem p;
  index_t* settled;

  // While blocks are on their way, no store's address may depend on one: a CPU that does not speculate past such a
  // store holds every later load behind it. So a round only sets flags, and the list is shortened afterwards.
  struct piece_state {
    std::uint64_t hashes[piece];
    std::uint8_t is_settled[piece];
    std::uint16_t places[piece];  // of the keys that are still open
    filter_probe probes[piece];   // likewise
  };

  // Copies of a frequent key that a thread has yet to add to its count, whose cache line the threads would fight over.
  struct held_copies {
    std::uint64_t hash = 0;
    std::uint64_t* count = nullptr;
    std::uint64_t copies = 0;

    void add() {
      if constexpr (table_type::deciding_finds()) {
        if (copies > 0) cpu_atomics::fetch_add(count, copies * decltype(p.table.stash())::one());
      }
      *this = {};
    }
  };
  using held_table = std::array<held_copies, filter_tuning::cpu_held_keys>;

  void operator()(cpu::team t) const {
    const Problem own = p;
    const index_t n = own.hashes.size();
    piece_state keys;
    std::optional<held_table> held;
    index_t total = 0;
    for (index_t task = t.thread; task * piece < n; task = t.next_task()) {
      const index_t first = task * piece;
      const index_t count = min(piece, n - first);
      first_round(own, first, count, keys);
      for (int round = 1; round < own.table.rounds(); ++round)
        later_round(own.table, round, list_open(count, keys), keys);
      if constexpr (table_type::deciding_finds()) {
        if (worker(own.table).is_stash_used()) {
          if (Call == filter_call::insert)
            hold_frequent(own.table, list_open(count, keys), keys, held ? *held : held.emplace());
          ask_stash(own.table, list_open(count, keys), keys);
        }
      }
      if constexpr (Call == filter_call::insert) evict(own.table, list_open(count, keys), keys);
      if (own.answers.size() > 0) answer(own.answers, first, count, keys);
      total += std::accumulate(keys.is_settled, keys.is_settled + count, 0);
    }
    if (held) std::for_each(held->begin(), held->end(), [](held_copies& one) { one.add(); });
    cpu_atomics::fetch_add(settled, total);
  }

  template <class Fingerprint>
  static cuckoo_worker<Fingerprint, cpu_atomics> worker(const cuckoo_table<Fingerprint>& table) {
    return {table};
  }

  [[gnu::always_inline]] static bool settles(const table_type& table, filter_probe probe) {
    if constexpr (Call == filter_call::contains) {
      return detail::block_decides(table, probe);
    } else {
      const std::uint32_t from = Call == filter_call::insert ? 0 : probe.tag;
      return worker(table).replace(probe.block, from, from ^ probe.tag);
    }
  }

  static void first_round(const Problem own, index_t first, index_t count, piece_state& keys) {
    // Apart, so that the hashes are made in vectors.
    detail::for_piece(detail::all_contiguous(own.hashes), count,
                      [&](auto a, index_t j) { keys.hashes[j] = detail::read(own.hashes, a, first + j); });
    const auto start = [&](index_t j) {
      keys.probes[j] = own.table.probe(keys.hashes[j], 0);
      prefetch_block<writes>(own.table.blocks, keys.probes[j].block);
    };
    detail::overlap_misses(count, start, [&](index_t j) { keys.is_settled[j] = settles(own.table, keys.probes[j]); });
  }

  // Returns the list's length. The flags are read a word at a time, for the same reason.
  static index_t list_open(index_t count, piece_state& keys) {
    constexpr std::uint64_t all_settled = 0x0101010101010101U;
    std::fill(keys.is_settled + count, keys.is_settled + ceil_div<index_t>(count, 8) * 8, 1);
    index_t length = 0;
    for (index_t first = 0; first < count; first += 8) {
      std::uint64_t flags = 0;
      std::memcpy(&flags, keys.is_settled + first, sizeof flags);
      flags ^= all_settled;
      LEAGUE_EACH_REGISTER
      for (int k = 0; k < 8; ++k) {
        keys.places[length] = static_cast<std::uint16_t>(first + k);
        length += static_cast<index_t>(flags >> 8 * k & 1);
      }
    }
    return length;
  }

  static void later_round(const table_type table, int round, index_t open, piece_state& keys) {
    const auto start = [&](index_t j) {
      keys.probes[j] = table.probe(keys.hashes[keys.places[j]], round);
      prefetch_block<writes>(table.blocks, keys.probes[j].block);
    };
    detail::overlap_misses(open, start,
                           [&](index_t j) { keys.is_settled[keys.places[j]] = settles(table, keys.probes[j]); });
  }

  // A high count keeps its word for the whole call, so copies may be added to it later.
  static void hold_frequent(const table_type table, index_t open, piece_state& keys, held_table& held) {
    const auto stash = table.stash();
    for (index_t j = 0; j < open; ++j) {
      const std::uint64_t hash = keys.hashes[keys.places[j]];
      held_copies& mine = held[hash % held.size()];
      if (mine.count == nullptr || mine.hash != hash || mine.copies == filter_tuning::cpu_held_copies) {
        const filter_probe probe = table.probe(hash, 0);
        const auto found = stash.find(table.in_stash(probe.block, probe.tag), stash.most_count());
        if (found.at == nullptr || !stash.is_high(found.word)) continue;
        mine.add();
        mine = {hash, found.at, 0};
      }
      ++mine.copies;
      keys.is_settled[keys.places[j]] = 1;
    }
  }

  static void ask_stash(const table_type table, index_t open, piece_state& keys) {
    const auto stash = table.stash();
    for (index_t j = 0; j < open; ++j) {
      const filter_probe probe = table.probe(keys.hashes[keys.places[j]], 0);
      const stash_key key = table.in_stash(probe.block, probe.tag);
      std::uint8_t& is_settled = keys.is_settled[keys.places[j]];
      if (Call == filter_call::contains) is_settled = stash.find(key).at != nullptr;
      if (Call == filter_call::insert) is_settled = stash.add_if_counted(key);
      if (Call == filter_call::erase) is_settled = stash.remove_among_erases(key);
    }
  }

  static void evict(const table_type table, index_t open, piece_state& keys) {
    const auto work = worker(table);
    const auto start = [&](index_t j) {
      const filter_probe key = keys.probes[j] = table.probe(keys.hashes[keys.places[j]], 0);
      for (int k = 0; k < filter_tuning::cpu_victims_ahead; ++k) {
        prefetch_block<true>(table.blocks, table.other(key.block, work.victim(key.block, key.tag, k)));
      }
    };
    detail::overlap_misses(open, start, [&](index_t j) {
      keys.is_settled[keys.places[j]] = work.add_to_full_pair(keys.probes[j].block, keys.probes[j].tag);
    });
  }

  static void answer(const stored_sequence<std::uint8_t> out, index_t first, index_t count, const piece_state& keys) {
    constexpr std::uint8_t flip = table_type::deciding_finds() ? 0 : 1;
    detail::for_piece(detail::all_contiguous(out), count, [&](auto a, index_t j) {
      out.store(a, first + j, static_cast<std::uint8_t>(keys.is_settled[j] ^ flip));
    });
  }
};

// Returns how many answers are yes. A Bloom filter's insert counts nothing.
template <filter_call Call, class Unit, class Table, class Hashes>
index_t cpu_run_filter(const site<Unit>& at, const filter_problem<Table, Hashes>& p) {
  const int threads = cpu::threads_for(static_cast<double>(p.hashes.size()), filter_tuning::cpu_thread_keys);
  if constexpr (std::is_same_v<Table, bloom_table> && Call == filter_call::insert) {
    using kernel = cpu_bloom_insert_kernel<filter_problem<Table, Hashes>>;
    const index_t senders = threads > 1 ? 2 * threads : 0;
    const index_t batch = max(filter_tuning::cpu_batches / threads, filter_tuning::cpu_least_batch);
    const scratch<filter_probe> batches(at, senders * threads * batch);
    const scratch<index_t> lengths(at, senders * kernel::lengths_pitch(threads));
    cpu::launch(at, threads, kernel{p, batch, batches.data(), lengths.data()});
    return 0;
  } else {
    const gpu::host_result<index_t> settled(at);
    cpu::launch(at, threads, cpu_filter_kernel<Call, filter_problem<Table, Hashes>>{p, settled.data()});
    return Table::deciding_finds() ? settled.value() : p.hashes.size() - settled.value();
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
