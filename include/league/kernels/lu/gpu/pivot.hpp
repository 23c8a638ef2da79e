// The search for a pivot. Of equal candidates the first row wins, as in LAPACK.
#pragma once

#include <league/gpu/team.hpp>
#include <league/kernels/lu/arithmetic.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Where the exchange of rows k and `pivot` takes a row.
inline int exchanged(int row, int k, int pivot) { return row == k ? pivot : (row == pivot ? k : row); }

template <class T>
struct pivot_candidate {
  pivot_key_t<T> key;  // negative for none
  pivot_key_t<T> row;  // as wide, so that there is no padding
};

template <class T>
pivot_candidate<T> better_of(pivot_candidate<T> a, pivot_candidate<T> b) {
  const bool takes_b = b.key > a.key || (b.key == a.key && b.row < a.row);
  return {takes_b ? +b.key : +a.key, takes_b ? +b.row : +a.row};
}

// The best row of each group of 2^bits lanes. The keys' leading words nearly always decide, with a third of the
// shuffles.
template <class Team, class Key>
int best_row(Team t, Key own_key, int own_row, int bits) {
  const auto head = static_cast<std::int32_t>(own_key >> (8 * sizeof(Key) - 32));
  std::int32_t most = head;
  LEAGUE_NO_UNROLL
  for (int apart = 1; apart < 1 << bits; apart *= 2) most = max(most, t.shuffle(most, t.lane() ^ apart));
  const std::uint64_t group = ~std::uint64_t{0} >> (64 - (1 << bits)) << (t.lane() >> bits << bits);
  const std::uint64_t votes = t.ballot(head == most) & group;
  if (t.ballot(most >= 0 && Team::count(votes) > 1) == 0) return t.shuffle(own_row, Team::last_lane(votes));
  Key key = own_key;
  int row = own_row;
  LEAGUE_NO_UNROLL
  for (int apart = 1; apart < 1 << bits; apart *= 2) {
    const Key other = t.shuffle(key, t.lane() ^ apart);
    const int other_row = t.shuffle(row, t.lane() ^ apart);
    if (other > key || (other == key && other_row < row)) {
      key = other;
      row = other_row;
    }
  }
  return row;
}

// Other rows take no part in the division, whose slow path a zero would take.
template <class T>
T multiplier_of(bool is_below, T element, T pivot) {
  local<T> multiplier{};
  if (is_below) multiplier = pivot_divisor<T>(pivot).into(element);
  return multiplier;
}

// What a panel's factorisation leaves in thread k: step k's pivot, counted from the panel's corner, and its value.
template <class T>
struct panel_step {
  int pivot;
  T diagonal;
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
