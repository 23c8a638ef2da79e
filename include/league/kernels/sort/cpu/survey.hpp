// What one reading of the keys tells: where they are out of order, and which of their bits are worth sorting by.
#pragma once

#include <league/kernels/sort/cpu/items.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

constexpr int bit_length(std::uint64_t x) { return x == 0 ? 0 : 64 - __builtin_clzll(x); }

// For fewer than 64.
constexpr std::uint64_t low_ones(int count) { return (std::uint64_t{1} << count) - 1; }

inline constexpr int descent_block = 32;

// Bit i is set if key i + 1 belongs before key i, for the first descent_block pairs among `n` keys.
template <class Order>
std::uint32_t descents(ranking<Order> rank, const typename Order::bits* keys, index_t n) {
  using lane = typename ranking<Order>::rank;
  const auto descends = [&](lane i) { return lane{rank(read(keys + i + 1)) < rank(read(keys + i))} << i; };
  lane found = 0;
  if (n > descent_block) {
    for (lane i = 0; i < descent_block; ++i) found |= descends(i);
  } else {
    for (index_t i = 0; i + 1 < n; ++i) found |= descends(static_cast<lane>(i));
  }
  return static_cast<std::uint32_t>(found);
}

struct descent_list {
  index_t first;
  std::uint32_t found;  // as from descents, counted from `first`
};

// The next block from key `first` on that has a descent. None is found if the rest is in order.
template <class Order>
[[gnu::noinline]] descent_list next_descents(ranking<Order> rank, const typename Order::bits* keys, index_t first,
                                             index_t n) {
  for (; first + 1 < n; first += descent_block) {
    const std::uint32_t found = descents(rank, keys + first, n - first);
    if (found != 0) return {first, found};
  }
  return {n, 0};
}

template <class Order>
bool is_in_order(ranking<Order> rank, const typename Order::bits* keys, index_t n) {
  return next_descents(rank, keys, 0, n).found == 0;
}

// Of some ranks. As made, it is that of none.
struct survey {
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t most = 0;
  std::uint64_t in_all = ~std::uint64_t{0};
  std::uint64_t in_any = 0;
  bool has_ambiguous = false;

  std::uint64_t varying() const { return in_any & ~in_all; }

  survey with(const survey& other) const {
    return {min(least, other.least), max(most, other.most), in_all & other.in_all, in_any | other.in_any,
            has_ambiguous || other.has_ambiguous};
  }

  // Whether little is lost by taking it that every rank under `mask` occurs. It is never so for a partition's bucket.
  bool is_saturated(std::uint64_t mask) const { return varying() == mask && most - least > mask / 16; }
};

template <class Order>
[[gnu::noinline]] survey survey_of(ranking<Order> rank, const typename Order::bits* keys, index_t n) {
  using bits = typename Order::bits;
  bits least = Order::ones;
  bits most = 0;
  bits in_all = Order::ones;
  bits in_any = 0;
  bits ambiguous = 0;
  for (index_t i = 0; i < n; ++i) {
    const bits key = read(keys + i);
    const auto r = static_cast<bits>(rank(key));
    least = min(least, r);
    most = max(most, r);
    in_all &= r;
    in_any |= r;
    ambiguous |= bits{rank.is_ambiguous(key)};
  }
  return {least, most, in_all, in_any, ambiguous != 0};
}

// Maps ranks, in order, to codes of at most 32 bits: their leading bits, less those on which all agree. It leaves out
// one inner run of constant bits too, such as lies between the two members of a pair. Ranks that straddle a power of
// two, as small signed numbers do, first have a base subtracted.
struct window {
  std::uint64_t base = 0;
  std::uint64_t constant;  // the bits outside the two fields
  std::uint32_t high_mask;
  std::uint32_t low_mask;
  int high_shift;
  int low_shift;
  int width;
  bool is_complete;  // equal codes have equal ranks

  // Of ranks that are not all equal.
  [[gnu::noinline]] window(const survey& s, int widest) {
    const std::uint64_t varying = choose_base(s);
    const int top = bit_length(varying);
    const int bottom = __builtin_ctzll(varying);
    int gap_top = top;
    int gap = 0;
    for (int at = top; at > bottom;) {
      const int run_end = bit_length(~varying & (~std::uint64_t{0} >> (64 - at)));
      if (run_end <= bottom || top - run_end >= widest) break;
      at = bit_length(varying & low_ones(run_end));
      if (run_end - at > gap) {
        gap_top = run_end;
        gap = run_end - at;
      }
    }
    width = min(widest, top - bottom - gap);
    const int low_bits = width - (top - gap_top);
    high_shift = gap_top - low_bits;
    low_shift = high_shift - gap;
    low_mask = static_cast<std::uint32_t>(low_ones(low_bits));
    high_mask = static_cast<std::uint32_t>(low_ones(width)) & ~low_mask;
    is_complete = low_shift == bottom;
    constant = (s.least - base) & ~fields_of<std::uint64_t>(~0U);
  }

  template <class Rank>
  std::uint32_t code_of(Rank rank) const {
    const Rank r = rank - static_cast<Rank>(base);
    return (static_cast<std::uint32_t>(r >> high_shift) & high_mask) |
           (static_cast<std::uint32_t>(r >> low_shift) & low_mask);
  }

  // The inverse, if the window is complete.
  template <class Rank>
  Rank rank_of(std::uint32_t code) const {
    return fields_of<Rank>(code) + static_cast<Rank>(constant + base);
  }

 private:
  template <class Rank>
  Rank fields_of(std::uint32_t code) const {
    return Rank{code & high_mask} << high_shift | Rank{code & low_mask} << low_shift;
  }

  // Returns the bits that may then vary, which reach at most one above the length of the ranks' range. The base has
  // only leading bits, so that the survey still holds for the others.
  std::uint64_t choose_base(const survey& s) {
    constexpr int base_bits = 4;
    const std::uint64_t kept = low_ones(max(bit_length(s.most - s.least) - base_bits, __builtin_ctzll(s.varying())));
    const int top = bit_length(s.most - (s.least & ~kept));
    if (top >= bit_length(s.varying())) return s.varying();
    base = s.least & ~kept;
    return (low_ones(top) & ~kept) | (s.varying() & kept);
  }
};

// Whether the items can be made again from their codes alone.
template <class Items, class Order>
bool codes_suffice(ranking<Order> rank, const survey& seen, const window& by) {
  return !Items::has_values && by.is_complete && rank.mask == Order::ones && !seen.has_ambiguous;
}

template <class Order>
[[gnu::noinline]] void encode(ranking<Order> rank, const window by, const typename Order::bits* keys, index_t n,
                              std::uint32_t* __restrict codes) {
  for (index_t i = 0; i < n; ++i) codes[i] = by.code_of(rank(read(keys + i)));
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
