// One tile's part in one digit's pass of Onesweep. It reads and writes each key and value once.
#pragma once

#include <league/kernels/sort/gpu/rank.hpp>
#include <league/kernels/sort/gpu/sweep_state.hpp>
#include <league/kernels/sort/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Small numbers, several to a register.
template <int Bits, int Count>
struct packed_numbers {
  static constexpr int per_word = 32 / Bits;

  std::uint32_t words[ceil_div(Count, per_word)];

  // In rising order of k. Pinning keeps the compiler from holding each number in a register of its own as well.
  template <class Team>
  void set(Team /*t*/, int k, unsigned number) {
    words[k / per_word] |= number << (k % per_word * Bits);
    if (k % per_word == per_word - 1) words[k / per_word] = Team::arch::pinned(words[k / per_word]);
  }

  unsigned operator[](int k) const { return words[k / per_word] >> (k % per_word * Bits) & ((1U << Bits) - 1); }
};

template <class Order, class Value>
inline constexpr int sweep_items =
    sort_tuning::sweep_items(sizeof(typename Order::bits), sort_problem<Order, Value>::has_values ? sizeof(Value) : 0);

template <class Order, class Value>
struct sweep_pass {
  using key = typename Order::bits;
  static constexpr bool has_values = sort_problem<Order, Value>::has_values;
  static constexpr int threads = sort_tuning::threads;
  static constexpr int items = sweep_items<Order, Value>;
  static constexpr int tile_size = threads * items;
  static constexpr index_t histogram_words = Order::width / sort_tuning::digit_bits * threads;  // for each segment
  using digit_list = packed_numbers<sort_tuning::digit_bits, items>;
  using place_list = packed_numbers<16, items>;

  struct digit_field {
    Order order;
    int shift;
    unsigned mask;

    unsigned of(key k) const { return static_cast<unsigned>(order.rank(k) >> shift) & mask; }
  };

  // What all tiles of a pass have in common.
  struct arguments {
    const key* keys_in;
    key* keys_out;
    const Value* values_in;
    Value* values_out;
    const std::uint64_t* histogram;  // of this digit, in the first segment
    digit_field digit;
    bool is_odd;
  };

  // The arguments and the tile are here, and are read where they are used, to leave the registers to the keys.
  struct shared {
    union {
      key keys[tile_size];
      Value values[tile_size];
    };
    digit_ranker ranker;
    index_t offsets[threads];  // from a digit's place in the tile to its place in the output
    warp_totals<index_t, threads> totals;
    arguments pass;
    sweep_tile tile;
    int number;
  };

  // The ranker is clear, behind a barrier. The tile and its number may change as soon as one thread has returned.
  template <class Team>
  static void run(Team t, shared& s, const sweep_status& status) {
    const auto& keys = load(t, s.pass.keys_in, s.tile);
    const digit_list& digits = count_digits(t, s, keys);
    t.barrier();

    const int count = s.ranker.total(t) - (t.thread() == threads - 1 ? tile_size - s.tile.count : 0);
    s.offsets[t.thread()] = leads(s.tile) ? start_in_segment(t, s) : 0;
    status.publish(t, s.pass.is_odd, s.number, leads(s.tile), s.offsets[t.thread()] + count);
    s.offsets[t.thread()] += s.tile.segment_first - s.ranker.start(t, count);
    t.barrier();

    const place_list& places = sort_keys(t, s, keys, digits);
    const auto& values = load(t.afresh(), s.pass.values_in, s.tile);
    if (!leads(s.tile)) s.offsets[t.thread()] += status.look_back(t.afresh(), s.pass.is_odd, s.number, count);
    const int left = s.tile.count - t.thread();
    t.barrier();

    const digit_list& sorted_digits = scatter_keys(t, s, left);
    if constexpr (has_values) scatter_values(t, s, values, places, sorted_digits, left);
  }

  static bool leads(const sweep_tile& tile) { return tile.first == tile.segment_first; }

  // Of this thread's digit. Only a segment's first tile asks: the others get it through the look-back.
  template <class Team>
  static index_t start_in_segment(Team t, shared& s) {
    const std::uint64_t count = t.global(s.pass.histogram)[s.tile.segment * histogram_words + t.thread()];
    return t.exclusive_scan(static_cast<index_t>(count), index_t{0}, plus{}, s.totals).before;
  }

  // A warp has consecutive elements, and its lanes take turns.
  template <class Team>
  static int first_of(Team t) {
    return t.warp() * (Team::lanes * items) + t.lane();
  }

  template <class Team, class T>
  static vec<T, items> load(Team t, const T* from, const sweep_tile& tile) {
    local<vec<T, items>> mine{};
    if constexpr (!std::is_same_v<T, no_value>) {
      const T* const first = t.global(from) + tile.first + first_of(t);
      const int left = tile.count - first_of(t);
      LEAGUE_UNROLL
      for (int k = 0; k < items; ++k) {
        if (k * Team::lanes < left) mine.v[k] = first[k * Team::lanes];
      }
    }
    return mine;
  }

  // Counting before ranking lets the other tiles have these counts early, and gives each key its final place at once.
  template <class Team>
  static digit_list count_digits(Team t, shared& s, const vec<key, items>& keys) {
    const int left = Team::arch::pinned(s.tile.count) - first_of(t);  // or the loads' conditions are all kept
    const digit_field& field = digit_field(s.pass.digit);
    local<digit_list> digits{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const unsigned digit = field.of(keys.v[k]) | (k * Team::lanes < left ? 0 : digit_ranker::last_digit);
      s.ranker.count(t, digit);
      digits.set(t, k, digit);
    }
    return digits;
  }

  template <class Team>
  static place_list sort_keys(Team t, shared& s, const vec<key, items>& keys, const digit_list& digits) {
    local<place_list> places{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const int place = s.ranker.place(t, digits[k]);
      s.keys[place] = keys.v[k];
      if constexpr (has_values) places.set(t, k, static_cast<unsigned>(place));
    }
    return places;
  }

  // Pinned, so that the reads of shared memory stay outside the condition, where they can overlap.
  template <class Team, class T>
  static void store_if(Team t, bool wanted, T* base, int k, T x) {
    T* const to = t.global(bit_cast<T*>(Team::arch::pinned(bit_cast<std::uint64_t>(base))));
    const auto word = Team::arch::pinned(unsigned_of<max<std::size_t>(sizeof(T), 4)>{x});
    if (wanted) to[k * threads] = static_cast<T>(word);
  }

  template <class Team>
  static digit_list scatter_keys(Team t, shared& s, int left) {
    const digit_field& field = digit_field(s.pass.digit);
    key* const out = s.pass.keys_out + t.thread();
    local<digit_list> digits{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const key mine = s.keys[k * threads + t.thread()];
      const unsigned digit = field.of(mine);
      store_if(t, k * threads < left, out + s.offsets[digit], k, mine);
      if constexpr (has_values) digits.set(t, k, digit);
    }
    return digits;
  }

  template <class Team>
  static void scatter_values(Team t, shared& s, const vec<Value, items>& values, const place_list& places,
                             const digit_list& digits, int left) {
    t.barrier();
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) s.values[places[k]] = values.v[k];
    t.barrier();
    Value* const out = s.pass.values_out + t.thread();
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const Value mine = s.values[k * threads + t.thread()];
      store_if(t, k * threads < left, out + s.offsets[digits[k]], k, mine);
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
