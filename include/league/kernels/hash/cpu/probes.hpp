// One CPU thread's probes. A queue keeps many in flight: each step compares one bucket as a vector, and then either
// settles that key and starts another, or prefetches the key's next bucket and sends it to the back.
//
// Copies of a key meet the same buckets in turn, and one that passes a bucket leaves nothing there for a later one. So
// they are settled in their order.
#pragma once

#include <cstring>

#include <league/cpu/simd_mask.hpp>
#include <league/kernels/hash/cpu/tuning.hpp>
#include <league/kernels/hash/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <probing Mode>
struct cpu_table_memory : cpu_atomics {
  template <class Word>
  [[gnu::always_inline]] static bucket_match look(const Word* keys, Word word) {
    using lanes = typename cpu::vector_of<Word, bucket_key_bytes / sizeof(Word)>::type;
    lanes held;
    if constexpr (Mode == probing::look) {
      std::memcpy(&held, keys, sizeof held);
    } else {
      const auto* const from = reinterpret_cast<const std::uint64_t*>(keys);
      const cpu::vector_of<std::uint64_t, 4>::type parts{load_relaxed(from), load_relaxed(from + 1),
                                                         load_relaxed(from + 2), load_relaxed(from + 3)};
      std::memcpy(&held, &parts, sizeof held);
    }
    return {slots_holding(held, word), slots_holding(held, Word{0}), slots_holding(held, ~Word{0})};
  }

  // Only values are added to, and in order each has one thread.
  template <class Word>
  static Word fetch_add(Word* at, Word value) {
    return Mode == probing::claim_in_order ? std::exchange(*at, *at + value) : cpu_atomics::fetch_add(at, value);
  }

 private:
  template <class Lanes, class Word>
  [[gnu::always_inline]] static unsigned slots_holding(const Lanes& held, Word word) {
    constexpr int bytes = min(cpu::vector_bytes, bucket_key_bytes);
    constexpr int each = bytes / sizeof(Word);
    unsigned slots = 0;
    LEAGUE_EACH_REGISTER
    for (int k = 0; k < bucket_key_bytes / bytes; ++k) {
      typename cpu::vector_of<Word, each>::type part;
      std::memcpy(&part, reinterpret_cast<const char*>(&held) + k * bytes, bytes);
      slots |= lane_bits(part == word) << k * each;
    }
    return slots;
  }

  template <class Mask>
  [[gnu::always_inline]] static unsigned lane_bits(Mask mask) {
#if LEAGUE_SIMD_MASKS  // cpu::lane_bits takes whole vectors, which with AVX-512 are two buckets
    return static_cast<unsigned>(sizeof(mask[0]) == 4
                                     ? __builtin_ia32_movmskps256(bit_cast<cpu::vector_of<float, 8>::type>(mask))
                                     : __builtin_ia32_movmskpd256(bit_cast<cpu::vector_of<double, 4>::type>(mask)));
#else
    return cpu::lane_bits(mask);
#endif
  }
};

// A key, and its place in the call.
template <class Key>
struct numbered_key {
  Key key;
  index_t number;
};

template <class Word>
struct numbered_probe {
  probe_state<Word> where;
  index_t number;
  // At the bucket before, or null. It is read or set a step late, since prefetching it with every bucket would slow
  // hits by a quarter. In an eager lookup it is this bucket's.
  overflow_bit behind;
};

// Prefetches the probe's bucket. Bursts of these were measured to be slower than an even flow.
template <bool IsEager, class Job, class Word>
[[gnu::always_inline]] inline numbered_probe<Word> prefetched(const Job& job, probe_state<Word> w, index_t number,
                                                              overflow_bit behind) {
  constexpr int to_write = Job::mode != probing::look ? 1 : 0;
  const auto* const first = reinterpret_cast<const char*>(job.table.template keys_of<cpu_atomics>(w.bucket));
  __builtin_prefetch(first, to_write);
  if constexpr (decltype(Job::table)::bucket_bytes() > cpu::cache_line)
    __builtin_prefetch(first + cpu::cache_line, to_write);
  if constexpr (IsEager) behind = job.table.template overflow_of<cpu_atomics>(w);
  if (IsEager || behind.word != nullptr) __builtin_prefetch(behind.word, to_write);
  return {w, number, behind};
}

template <bool IsEager, class Job, class Key>
[[gnu::always_inline]] inline auto prefetched(const Job& job, numbered_key<Key> item) {
  return detail::prefetched<IsEager>(job, job.table.start(item.key), item.number, {});
}

// Settles the keys that item(job, j) gives for j below `count`, and returns their tally. No lambda may change these
// counters: LLVM 19's OpenMP pass loses such stores on the x86-64 devices.
//
// An eager lookup fetches each bucket's overflow bit with it. `overflows` gets the absent keys that needed such a bit.
template <bool IsEager = false, class Job, class Item>
index_t run_probes(const Job& given, index_t count, const Item item, index_t* overflows = nullptr) {
  using memory = cpu_table_memory<Job::mode>;
  using table_type = decltype(Job::table);
  constexpr index_t ahead = hash_tuning::cpu_ahead;
  static_assert((ahead & (ahead - 1)) == 0, "league: the queue's length is a power of two");
  const Job job = given;  // a copy, which no store can change

  numbered_probe<typename table_type::word> queue[ahead];
  index_t started = 0;
  for (; started < min(count, ahead); ++started) queue[started] = detail::prefetched<IsEager>(job, item(job, started));
  index_t tally = 0;
  index_t needed = 0;
  for (index_t front = 0, back = started; front != back; ++front) {
    const auto [w, number, behind] = queue[front & (ahead - 1)];
    placement place{no_slot, false};
    bool goes_on = false;
    if constexpr (Job::claims) {
      if (behind.word != nullptr) behind.template set<memory>();
      place = job.table.template try_claim<memory>(w);
      goes_on = place.slot == no_slot;
    } else {
      const bucket_match seen = memory::look(job.table.template keys_of<memory>(w.bucket), w.word);
      if (seen.equal != 0) place.slot = table_type::slot_in(w.bucket, seen.equal);
      if constexpr (IsEager) {
        const bool is_full = (seen.equal | seen.empty) == 0;
        goes_on = (*behind.word & (is_full ? behind.bit : 0)) != 0 && !job.table.is_over(job.table.next(w));
        needed += is_full && !goes_on ? 1 : 0;
      } else {
        goes_on = (seen.equal | seen.empty) == 0 && (behind.word == nullptr || behind.is_set()) &&
                  !job.table.is_over(job.table.next(w));
        needed += seen.equal == 0 && behind.word != nullptr && !goes_on ? 1 : 0;
      }
    }
    if (goes_on) {
      queue[back++ & (ahead - 1)] =
          detail::prefetched<IsEager>(job, job.table.next(w), number, job.table.template overflow_of<memory>(w));
    } else {
      tally += job.template settle<memory>(number, w.word, place);
      if (started < count) queue[back++ & (ahead - 1)] = detail::prefetched<IsEager>(job, item(job, started++));
    }
  }
  if (overflows != nullptr) *overflows = needed;
  return tally;
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
