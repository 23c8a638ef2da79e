// Which bucket of a partition a code goes to: its leading bits, or by a table where a sample shows those to be uneven.
#pragma once

#include <league/kernels/sort/cpu/codes.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

inline constexpr int cell_count = 1 << tuning::cell_bits;

constexpr int bucket_bits_for(index_t n) {
  const int wanted = bit_length(static_cast<std::uint64_t>((n - 1) / tuning::bucket_keys));
  return min(max(wanted, tuning::least_bucket_bits), tuning::most_bucket_bits);
}

// A table makes fewer than four times the buckets that it aims at.
constexpr int most_buckets_for(index_t n) { return 1 << min(bucket_bits_for(n) + 2, tuning::most_bucket_bits); }

// Codes are in cells by their leading bits. A table gives a crowded cell a power of two of buckets, and lets sparse
// neighbours share one. In either form, the codes of a bucket agree on their first least_bucket_bits.
class bucket_map {
 public:
  static constexpr int code_bits = tuning::cell_bits + tuning::most_bucket_bits;

  // `table` has room for cell_count entries.
  [[gnu::noinline]] bucket_map(index_t n, int width, const std::uint32_t* sample, int samples, std::uint32_t* table) {
    const int bits = 1 << width <= most_buckets_for(n) ? width : bucket_bits_for(n);
    buckets_ = 1 << bits;
    shift_ = width - bits;
    if (shift_ == 0 || count(sample, samples, buckets_, table) < tuning::uneven_samples) return;
    const int cell_bits = min(tuning::cell_bits, width);
    shift_ = width - cell_bits;
    count(sample, samples, 1 << cell_bits, table);
    fill(table, 1 << cell_bits, static_cast<std::uint32_t>(samples / (most_buckets_for(n) / 4)));
    table_ = table;
  }

  int buckets() const { return buckets_; }

  // Whether each code has a bucket of its own.
  bool is_exact() const { return table_ == nullptr && shift_ == 0; }

  [[gnu::noinline]] void to_buckets(std::uint32_t* __restrict codes, index_t n) const {
    const int shift = shift_;
    const std::uint32_t* const table = table_;
    if (table == nullptr) {
      for (index_t i = 0; i < n; ++i) codes[i] >>= shift;
      return;
    }
    for (index_t i = 0; i < n; ++i) {
      const std::uint32_t entry = table[codes[i] >> shift];
      codes[i] = ((codes[i] >> (entry & 31)) + (entry >> 16)) & 0xffff;
    }
  }

 private:
  // Returns the greatest count.
  std::uint32_t count(const std::uint32_t* sample, int samples, int cells, std::uint32_t* counts) const {
    std::memset(counts, 0, static_cast<std::size_t>(cells) * sizeof *counts);
    std::uint32_t most = 0;
    for (int i = 0; i < samples; ++i) most = max(most, ++counts[sample[i] >> shift_]);
    return most;
  }

  // Replaces each cell's count by its entry: a shift of the code, and above it what to add, modulo 2^16.
  void fill(std::uint32_t* table, int cells, std::uint32_t per_bucket) {
    const int between_cuts = cells >> tuning::least_bucket_bits;
    std::uint32_t in_last = 0;
    buckets_ = 0;
    for (int cell = 0; cell < cells; ++cell) {
      const std::uint32_t here = table[cell];
      const int split = here > per_bucket ? min(shift_, bit_length((here - 1) / per_bucket)) : 0;
      in_last += here;
      if (in_last > per_bucket || (cell & (between_cuts - 1)) == 0) {
        buckets_ += 1 << split;
        in_last = here;
      }
      const int offset = buckets_ - ((cell + 1) << split);
      table[cell] = static_cast<std::uint32_t>(offset) << 16 | static_cast<std::uint32_t>(shift_ - split);
    }
  }

  const std::uint32_t* table_ = nullptr;
  int shift_;
  int buckets_;
};

[[gnu::noinline]] inline void tally(const std::uint32_t* buckets, index_t n, index_t* counts, upcoming fetched) {
  for_each_fetching(n, [=](index_t i) { ++counts[buckets[i]]; }, fetched);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
