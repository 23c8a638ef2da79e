// What Onesweep's teams share in device memory: the queue of tasks, and the look-back of each digit's count.
#pragma once

#include <league/gpu/task_queue.hpp>
#include <league/kernels/sort/gpu/tuning.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Some keys of one segment. A segment's tiles have consecutive numbers.
struct sweep_tile {
  index_t first;
  index_t segment_first;
  int count;
  int segment;
};

// A task is one phase of one tile, so the whole sort is one launch. The other zeroed words follow the queue's.
struct sweep_queue : task_queue {
  static constexpr int counter_words = word_count + line;

  std::uint64_t* varying_bits() const { return words + word_count; }  // of the ranks
  std::uint64_t* teams_done() const { return words + word_count + 1; }
  std::uint64_t* histograms() const { return words + counter_words; }  // by segment, digit and value
};

// One thread's digit in every tile. A word holds a count and a tag that says whether it is the tile's own or includes
// all before it. A pass leaves every word inclusive, and the next reads that tag as empty, so none is cleared between.
template <class Word>
struct digit_status {
  static constexpr int count_bits = 8 * sizeof(Word) - 2;
  static constexpr int batch = sort_tuning::look_back_batch;
  static constexpr Word own = 1;
  static constexpr Word inclusive = 2;

  Word* column;
  Word parity;  // `inclusive` in every other pass, else zero

  template <class Team>
  digit_status(Team t, void* words, bool odd_pass)
      : column(t.global(static_cast<Word*>(words)) + t.thread()), parity(odd_pass ? inclusive : 0) {}

  void clear(int tile) const { *at(tile) = 0; }

  void publish(int tile, Word tag, index_t count) const {
    atomic_ref(at(tile)).store_relaxed((tag ^ parity) << count_bits | static_cast<Word>(count));
  }

  // The sum over the segment's earlier tiles, of which there is at least one. It publishes the inclusive count.
  index_t look_back(int tile, int count) const {
    Word sum = 0;
    int next = tile - 1;
    for (Word tag = 0; tag != inclusive;) {
      local<vec<Word, batch>> seen{};
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) seen.v[i] = atomic_ref(at(max(next - i, 0))).load_relaxed();
      tag = own;
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (tag != own) continue;
        tag = seen.v[i] >> count_bits ^ parity;
        sum += tag != 0 ? seen.v[i] & ((Word{1} << count_bits) - 1) : 0;
        next -= tag != 0 ? 1 : 0;
      }
    }
    publish(tile, inclusive, static_cast<index_t>(sum) + count);
    return static_cast<index_t>(sum);
  }

  Word* at(int tile) const { return column + index_t{tile} * sort_tuning::threads; }
};

// Words of 32 bits while they can count the keys, which halves the look-back's traffic.
struct sweep_status {
  using narrow = digit_status<std::uint32_t>;
  using wide = digit_status<std::uint64_t>;
  static constexpr index_t most_narrow_keys = (index_t{1} << narrow::count_bits) - 1;

  void* words;
  bool is_wide;

  template <class Team>
  void clear(Team t, int tile) const {
    is_wide ? wide(t, words, false).clear(tile) : narrow(t, words, false).clear(tile);
  }

  template <class Team>
  void publish(Team t, bool odd_pass, int tile, bool is_inclusive, index_t count) const {
    const unsigned tag = is_inclusive ? narrow::inclusive : narrow::own;
    is_wide ? wide(t, words, odd_pass).publish(tile, tag, count) : narrow(t, words, odd_pass).publish(tile, tag, count);
  }

  template <class Team>
  index_t look_back(Team t, bool odd_pass, int tile, int count) const {
    return is_wide ? wide(t, words, odd_pass).look_back(tile, count)
                   : narrow(t, words, odd_pass).look_back(tile, count);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
