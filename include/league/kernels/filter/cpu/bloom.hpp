// A Bloom filter's bulk insert on a CPU. Atomics would take four locked instructions for each key. Instead each thread
// owns a range of the blocks, and the threads send each other the probes that fall there.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/filter/cpu/block.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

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

template <class Unit, class Problem>
void cpu_bloom_insert(const site<Unit>& at, int threads, const Problem& p) {
  using kernel = cpu_bloom_insert_kernel<Problem>;
  const index_t senders = threads > 1 ? 2 * threads : 0;
  const index_t batch = max(filter_tuning::cpu_batches / threads, filter_tuning::cpu_least_batch);
  const scratch<filter_probe> batches(at, senders * threads * batch);
  const scratch<index_t> lengths(at, senders * kernel::lengths_pitch(threads));
  cpu::launch(at, threads, kernel{p, batch, batches.data(), lengths.data()});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
