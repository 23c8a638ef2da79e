// Keeps the NaNs and infinities of a block's rows from those that do not see them, for which a weight of zero is not
// enough. They are taken out of the block, and added by themselves to the sums of those that do.
#pragma once

#include <league/cpu/simd_exp.hpp>
#include <league/cpu/simd_mask.hpp>
#include <league/kernels/attention/cpu/rows.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// By the bits, for -ffast-math.
template <class Sum>
[[gnu::always_inline]] inline auto non_finite_lanes(vec<Sum> x) {
  constexpr auto exponent = ~unsigned_of<sizeof(Sum)>{} >> (fraction_bits<Sum> + 1) << fraction_bits<Sum>;
  return rounded(bit_cast<bits_vec<Sum>>(x) & exponent) == exponent;
}

template <class Sum>
bool has_non_finite(const Sum* data, index_t stride, int rows, int cols) {
  decltype(non_finite_lanes<Sum>(vec<Sum>{})) found{};
  for (int number = 0; number < rows; ++number) {
    const Sum* const row = data + number * stride;
    int col = 0;
    for (; col + width<Sum> <= cols; col += width<Sum>) found |= non_finite_lanes<Sum>(load(row + col));
    if (col < cols) found |= non_finite_lanes<Sum>(load_first(row + col, cols - col));
  }
  return lane_bits(found) != 0;
}

template <class Sum>
class non_finite_rows {
 public:
  non_finite_rows(arena& in, int most_rows, int cols)
      : cols_(cols),
        count_(in.take<int>(1)),
        numbers_(in.take<int>(most_rows)),
        taken_(in.take<Sum>(most_rows * padded_row<Sum>(cols))) {}

  // From a copy of `rows` rows (cpu/inputs.hpp), in which it leaves zeros. Returns whether there were any.
  bool take(Sum* copy, int rows) const {
    *count_ = 0;
    if (!has_non_finite(copy, stride(), rows, cols_)) return false;
    for (int number = 0; number < rows; ++number) {
      Sum* const row = copy + number * stride();
      if (!has_non_finite(row, 0, 1, cols_)) continue;
      for (int col = 0; col < cols_; col += width<Sum>) {
        const auto bits = bit_cast<bits_vec<Sum>>(load(row + col));
        const auto mask = bit_cast<bits_vec<Sum>>(non_finite_lanes<Sum>(load(row + col)));
        store(taken_ + *count_ * stride() + col, bit_cast<vec<Sum>>(bits & mask));
        store(row + col, bit_cast<vec<Sum>>(bits & ~mask));
      }
      numbers_[(*count_)++] = number;
    }
    return true;
  }

  // Adds what was taken from the copy's row j to row i of `sums`, if sees(i, j).
  template <class Sees>
  void add_to(Sum* sums, index_t sums_stride, int rows, const Sees& sees) const {
    for (int taken = 0; taken < *count_; ++taken) {
      for (int i = 0; i < rows; ++i) {
        if (sees(i, numbers_[taken])) add_row(taken_ + taken * stride(), cols_, sums + i * sums_stride);
      }
    }
  }

 private:
  index_t stride() const { return padded_row<Sum>(cols_); }

  [[gnu::noinline]] static void add_row(const Sum* from, int cols, Sum* to) {
    int col = 0;
    for (; col + width<Sum> <= cols; col += width<Sum>) store(to + col, load(to + col) + load(from + col));
    for (; col < cols; ++col) to[col] += from[col];
  }

  int cols_;
  int* count_;
  int* numbers_;  // of the rows that had any
  Sum* taken_;    // those rows, with zeros in place of their finite elements
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
