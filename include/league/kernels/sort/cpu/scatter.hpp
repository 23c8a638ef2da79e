// Deals items out to many buckets through software write combining (Wassenberg and Sanders, Euro-Par 2011). A bucket's
// items collect in a cached buffer, and leave as whole lines that need not be read first.
#pragma once

#include <league/cpu/simd_memory.hpp>
#include <league/cpu/stream.hpp>
#include <league/kernels/sort/cpu/codes.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

// Copies whole, aligned cache lines past the caches, where the processor can.
template <std::size_t Bytes>
void stream_lines(void* to, const void* from) {
  using chunk = cpu::vector_of<long long, cpu::stream_bytes / 8>::type;
  for (std::size_t i = 0; i < Bytes / sizeof(chunk); ++i) {
    chunk bytes;
    __builtin_memcpy(&bytes, static_cast<const chunk*>(from) + i, sizeof bytes);
    cpu::stream(static_cast<chunk*>(to) + i, bytes);
  }
}

// A thread's room for one partition. Each array has an entry, or a buffer, for each bucket.
struct scatter_space {
  void* buffers;
  std::uint32_t* slots;  // the next free one, counted over all buffers
  index_t* next;         // where the first item that is not yet written goes
};

template <class Bits, class Value>
class scatterer {
  using Items = items<Bits, Value>;
  static constexpr int narrowest = Items::has_values ? min(sizeof(Bits), sizeof(Value)) : sizeof(Bits);
  static constexpr int per_line = cpu::cache_line / narrowest;

 public:
  // In a buffer: a power of two, and whole lines of both keys and values.
  static constexpr std::uint32_t slots = max(per_line, 1 << (bit_length(tuning::combined_bytes / Items::bytes) - 1));

  scatterer(scatter_space space, int buckets, Items to, index_t n)
      : space_(space),
        buckets_(buckets),
        to_(to),
        held_{static_cast<Bits*>(space.buffers), reinterpret_cast<Value*>(held_.keys + buckets * slots)} {
    const void* const narrow = narrowest == sizeof(Bits) ? static_cast<void*>(to.keys) : to.values;
    phase_ = offset_in_line(narrow) / narrowest;
    const bool in_step = offset_in_line(to.keys) == phase_ * sizeof(Bits) % cpu::cache_line &&
                         (!Items::has_values || offset_in_line(to.values) == phase_ * sizeof(Value) % cpu::cache_line);
    streams_ = in_step && n * Items::bytes >= tuning::streamed_bytes;
    for (int bucket = 0; bucket < buckets; ++bucket) space.slots[bucket] = first_slot(bucket);
  }

  [[gnu::noinline]] void add(Items from, const std::uint32_t* buckets, index_t n) const {
    const Items held = held_;
    std::uint32_t* const free_slots = space_.slots;
    const auto move = [&](index_t i) {
      const std::uint32_t bucket = buckets[i];
      const std::uint32_t slot = free_slots[bucket];
      free_slots[bucket] = slot + 1;
      held.set(slot, from.get(i));
      if (__builtin_expect((slot + 1) % slots == 0, 0)) flush(bucket);
    };
    for_each_fetching(n, move, upcoming_from(from.keys, tuning::lookahead_keys),
                      upcoming_from(from.values, tuning::lookahead_keys));
  }

  void finish() const {
    for (int bucket = 0; bucket < buckets_; ++bucket) flush(bucket);
    cpu::finish_streaming();
  }

 private:
  static std::size_t offset_in_line(const void* p) { return reinterpret_cast<std::uintptr_t>(p) % cpu::cache_line; }

  // A bucket's first items start part of the way into its buffer, so that the later ones fill whole lines.
  std::uint32_t first_slot(std::uint32_t bucket) const {
    return bucket * slots + (static_cast<std::size_t>(space_.next[bucket]) + phase_) % slots;
  }

  // Plain stores wait for their lines to be read, so those of a bucket's next flush are asked for now.
  static void fetch_lines(Items to) {
    for (index_t i = 0; i < slots; i += cpu::line_of<Bits>) cpu::prefetch(to.keys, i);
    for (index_t i = 0; Items::has_values && i < slots; i += cpu::line_of<Value>) cpu::prefetch(to.values, i);
  }

  [[gnu::noinline]] void flush(std::uint32_t bucket) const {
    const std::uint32_t first = first_slot(bucket);
    const index_t count = index_t{space_.slots[bucket]} - first;
    if (count <= 0) return;
    const Items from = held_ + first;
    const Items to = to_ + space_.next[bucket];
    space_.next[bucket] += count;
    space_.slots[bucket] = bucket * slots;
    if (!streams_ || count < slots) {
      to.assign(from, count);
      if (!streams_) fetch_lines(to + count);
      return;
    }
    stream_lines<slots * sizeof(Bits)>(to.keys, from.keys);
    if constexpr (Items::has_values) stream_lines<slots * sizeof(Value)>(to.values, from.values);
  }

  scatter_space space_;
  int buckets_;
  Items to_;
  Items held_;
  std::size_t phase_;
  bool streams_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
