// The two ways in which a CPU thread gathers one row of a product. Each is left empty for the next row.
#pragma once

#include <algorithm>

#include <league/cpu/arena.hpp>
#include <league/kernels/spgemm/cpu/tuning.hpp>
#include <league/kernels/spgemm/problem.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// A dense array for a window of columns. A column's place is its remainder, so neighbouring rows use the same lines of
// cache. Two levels of bits give the columns in order, with no sort.
template <class T, class Key>
struct column_window {
  Key mask;
  std::uint8_t* is_used;
  Key* found;
  T* sums;
  std::uint64_t* bits;
  std::uint64_t* groups;  // a bit for each word of `bits`

  // `size` is 0 or a power of two. Without sums it only counts.
  column_window(arena& memory, index_t size, bool has_sums)
      : mask(static_cast<Key>(size - 1)),
        is_used(memory.take<std::uint8_t>(size)),
        found(memory.take<Key>(size + 1)),
        sums(memory.take<T>(has_sums ? size : 0)),
        bits(memory.take<std::uint64_t>(size / 64 + 1)),
        groups(memory.take<std::uint64_t>(size / 4096 + 1)) {
    if (memory.block == nullptr) return;
    std::fill_n(is_used, size, 0);
    std::fill_n(sums, has_sums ? size : 0, T{});
    std::fill_n(bits, size / 64 + 1, 0);
    std::fill_n(groups, size / 4096 + 1, 0);
  }

  // Returns the new count of columns.
  index_t note(Key column, index_t count) const {
    const Key place = column & mask;
    found[count] = column;
    count += 1 - is_used[place];
    is_used[place] = 1;
    return count;
  }

  void add(Key column, T factor, T value) const {
    sums[column & mask] = multiply_add(factor, value, sums[column & mask]);
  }

  void forget(index_t count) const {
    for (index_t i = 0; i < count; ++i) is_used[found[i] & mask] = 0;
  }

  void write(index_t count, Key least, Key most, Key* columns, T* values) const {
    for (index_t i = 0; i < count; ++i) {
      const Key bit = found[i] - least;
      bits[bit / 64] |= std::uint64_t{1} << bit % 64;
      groups[bit / 4096] |= std::uint64_t{1} << bit / 64 % 64;
    }
    for (Key g = 0; g <= (most - least) / 4096; ++g) {
      for (std::uint64_t group = std::exchange(groups[g], 0); group != 0; group &= group - 1) {
        const Key w = 64 * g + static_cast<Key>(__builtin_ctzll(group));
        for (std::uint64_t word = std::exchange(bits[w], 0); word != 0; word &= word - 1) {
          const Key column = least + 64 * w + static_cast<Key>(__builtin_ctzll(word));
          *columns++ = column;
          *values++ = std::exchange(sums[column & mask], T{});
          is_used[column & mask] = 0;
        }
      }
    }
  }
};

// Linear probing, for a row whose columns are far apart. The entries are listed as they come, and the table holds their
// numbers.
template <class T, class Key>
struct column_table {
  std::uint16_t* numbers;  // from 1; 0 is empty
  Key* found;
  T* sums;
  std::uint16_t* starts;
  std::uint16_t* order;
  int bits = 1;

  static_assert(cpu_spgemm_tuning::most_hashed < 65535);

  static int bits_for(index_t products) { return 64 - __builtin_clzll(static_cast<std::uint64_t>(4 * products - 1)); }

  column_table(arena& memory, index_t products)
      : numbers(memory.take<std::uint16_t>(index_t{1} << bits_for(products + 1))),
        found(memory.take<Key>(products + 1)),
        sums(memory.take<T>(products + 1)),
        starts(memory.take<std::uint16_t>(2 * products + 2)),
        order(memory.take<std::uint16_t>(products)) {}

  void clear_for(index_t products) { std::fill_n(numbers, index_t{1} << (bits = bits_for(products)), 0); }

  // The column's number, from 1. It is above `count` if the column is new.
  index_t note(Key column, index_t count) const {
    const std::uint32_t mask = (1U << bits) - 1;
    for (std::uint32_t slot = home_slot(column, bits);; slot = (slot + 1) & mask) {
      if (numbers[slot] == 0) {
        found[count + 1] = column;
        return numbers[slot] = static_cast<std::uint16_t>(count + 1);
      }
      if (found[numbers[slot]] == column) return numbers[slot];
    }
  }

  void write(index_t count, Key least, Key most, Key* columns, T* values) const {
    const int shift = max(0, __builtin_clzll(static_cast<std::uint64_t>(count)) -
                                 __builtin_clzll(static_cast<std::uint64_t>(most - least) | 1));
    const auto buckets = static_cast<index_t>((most - least) >> shift) + 1;
    std::fill_n(starts, buckets, 0);
    for (index_t i = 1; i <= count; ++i) ++starts[(found[i] - least) >> shift];
    int before = 0;
    int fullest = 0;
    for (index_t bucket = 0; bucket < buckets; ++bucket) {
      fullest = max<int>(fullest, starts[bucket]);
      before += std::exchange(starts[bucket], static_cast<std::uint16_t>(before));
    }
    for (index_t i = 1; i <= count; ++i) order[starts[(found[i] - least) >> shift]++] = static_cast<std::uint16_t>(i);
    if (fullest > cpu_spgemm_tuning::most_inserted) sort_full_buckets(buckets);
    for (index_t i = 0; i < count; ++i) {
      const Key column = found[order[i]];
      index_t place = i;
      for (; place > 0 && columns[place - 1] > column; --place) {
        columns[place] = columns[place - 1];
        values[place] = values[place - 1];
      }
      columns[place] = column;
      values[place] = sums[order[i]];
    }
  }

  // `starts` now has the buckets' ends.
  [[gnu::noinline]] void sort_full_buckets(index_t buckets) const {
    for (index_t bucket = 0, first = 0; bucket < buckets; first = starts[bucket++]) {
      if (starts[bucket] - first > cpu_spgemm_tuning::most_inserted)
        std::sort(order + first, order + starts[bucket], [keys = found](int x, int y) { return keys[x] < keys[y]; });
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
