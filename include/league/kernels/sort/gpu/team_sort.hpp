// The sort of what fits one team: a small input, or the short segments that start in one window of the keys. The ranks
// stay put in shared memory while their order is found, and then each element moves once.
#pragma once

#include <league/gpu/access.hpp>
#include <league/gpu/search.hpp>
#include <league/kernels/sort/gpu/rank.hpp>
#include <league/kernels/sort/ranks.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Element first + j of a team's part takes the place of element first + order[j].
struct team_order {
  index_t first;
  int count;
  const std::uint16_t* order;
};

// Reorders elements in place, a word at a time, so that their size takes no registers.
template <class T>
struct reorder_elements {
  using word = unsigned_of<alignof(T)>;
  static constexpr int words = bytes_of<T> / bytes_of<word>;

  T* data;

  template <int Items, class Team>
  void apply(Team t, const team_order& part) const {
    if constexpr (!std::is_same_v<T, no_value>) {
      word* const first = reinterpret_cast<word*>(t.global(data) + part.first);
      LEAGUE_NO_UNROLL
      for (int w = 0; w < words; ++w) {
        local<vec<word, Items>> moved{};
        LEAGUE_UNROLL
        for (int k = 0; k < Items; ++k) {
          const int j = k * sort_tuning::threads + t.thread();
          if (j < part.count) moved.v[k] = first[index_t{part.order[j]} * words + w];
        }
        t.barrier();
        LEAGUE_UNROLL
        for (int k = 0; k < Items; ++k) {
          const int j = k * sort_tuning::threads + t.thread();
          if (j < part.count) first[index_t{j} * words + w] = moved.v[k];
        }
      }
    }
  }
};

template <class Index>
struct write_order {
  Index* data;

  template <int Items, class Team>
  void apply(Team t, const team_order& part) const {
    for (int j = t.thread(); j < part.count; j += sort_tuning::threads) t.global(data)[j] = part.order[j];
  }
};

// Ranks is a sequence of rank_words. Both outputs are given the order.
template <class Ranks, class First, class Second>
struct team_sort_problem {
  Ranks ranks;
  First first;
  Second second;
  segment_list segments;
};

template <class Bits>
inline constexpr int team_sort_capacity = sort_tuning::threads * sort_tuning::team_items(sizeof(Bits));

// Segments no longer than this, which start in a window as long, fit one team.
template <class Bits>
inline constexpr int segment_window = team_sort_capacity<Bits> / 2;

template <class Named>
struct team_sort_kernel {
  using problem = problem_of<Named>;
  using rank_type = typename decltype(problem::ranks)::value_type;
  using bits = typename rank_type::bits;
  using word = unsigned_of<max<std::size_t>(sizeof(bits), 4)>;
  static constexpr int threads = sort_tuning::threads;
  static constexpr int capacity = team_sort_capacity<bits>;

  struct shared {
    word ranks[capacity];
    std::uint16_t orders[2][capacity];
    digit_ranker ranker;
    warp_totals<word, threads> totals;
  };

  // The elements of segments first_segment to first_segment + segments - 1.
  struct part {
    index_t first;
    int count;
    index_t first_segment;
    index_t segments;
  };

  Named named;

  void operator()(team t, shared& s) const {
    const part& mine = find_part(t);
    if (mine.count == 0) return;
    const team_order& result{mine.first, mine.count,
                             s.orders[is_counted(t, s, mine) ? count_smaller(t, s, mine) : sort_by_digits(t, s, mine)]};
    named.value.first.template apply<capacity / threads>(t, result);
    named.value.second.template apply<capacity / threads>(t, result);
  }

  template <class Team>
  const index_t* offsets(Team t) const {
    return t.global(named.value.segments.offsets);
  }

  template <class Team>
  part find_part(Team t) const {
    const segment_list& list = named.value.segments;
    if (list.offsets == nullptr) return {0, static_cast<int>(named.value.ranks.size()), 0, 1};
    constexpr int window = segment_window<bits>;
    const index_t first = gpu::warp_first_not(t, 0, list.count, is_below<index_t>{offsets(t), t.index() * window});
    index_t last = gpu::warp_first_not(t, first, list.count, is_below<index_t>{offsets(t), (t.index() + 1) * window});
    if (last > first && offsets(t)[last] - offsets(t)[last - 1] > window) --last;  // it is Onesweep's
    return {offsets(t)[first], static_cast<int>(offsets(t)[last] - offsets(t)[first]), first, last - first};
  }

  // Both count from the start of the part.
  template <class Team>
  index_t segment_of(Team t, const part& mine, int j) const {
    if (mine.segments == 1) return 0;
    return detail::first_not(0, mine.segments - 1,
                             is_below<index_t>{offsets(t) + mine.first_segment + 1, mine.first + j + 1});
  }

  template <class Team>
  int start_of(Team t, const part& mine, index_t segment) const {
    if (mine.segments == 1) return segment == 0 ? 0 : mine.count;
    return static_cast<int>(offsets(t)[mine.first_segment + segment] - mine.first);
  }

  template <class Team>
  bool is_counted(Team t, shared& s, const part& mine) const {
    if (rank_type::words > 1 || mine.segments > capacity) return false;
    word has_long = 0;
    for (int i = t.thread(); i < mine.segments; i += threads) {
      has_long |= start_of(t, mine, i + 1) - start_of(t, mine, i) > sort_tuning::longest_counted_segment ? 1 : 0;
    }
    has_long = t.reduce(has_long, bitwise_or{}, s.totals);
    t.barrier();
    return has_long == 0;
  }

  template <class Team>
  void load_ranks(Team t, shared& s, const part& mine, int number) const {
    for (int j = t.thread(); j < mine.count; j += threads) {
      s.ranks[j] = detail::read(named.value.ranks, device_access{}, mine.first + j).word(number);
    }
  }

  // These two return which of the orders holds the result.
  template <class Team>
  int count_smaller(Team t, shared& s, const part& mine) const {
    load_ranks(t, s, mine, 0);
    t.barrier();
    for (int j = t.thread(); j < mine.count; j += threads) {
      const index_t segment = segment_of(t, mine, j);
      const int start = start_of(t, mine, segment);
      const int end = start_of(t, mine, segment + 1);
      const word rank = s.ranks[j];
      int place = start;
      for (int i = start; i < end; ++i) place += s.ranks[i] < rank || (s.ranks[i] == rank && i < j) ? 1 : 0;
      s.orders[0][place] = static_cast<std::uint16_t>(j);
    }
    t.barrier();
    return 0;
  }

  // The segment is the most significant word of a rank.
  template <class Team>
  int sort_by_digits(Team t, shared& s, const part& mine) const {
    for (int j = t.thread(); j < mine.count; j += threads) s.orders[0][j] = static_cast<std::uint16_t>(j);
    int side = 0;
    LEAGUE_NO_UNROLL
    for (int number = 0; number < rank_type::words + (mine.segments > 1 ? 1 : 0); ++number) {
      number < rank_type::words ? load_ranks(t, s, mine, number) : load_labels(t, s, mine);
      t.barrier();
      word varying = 0;
      for (int j = t.thread(); j < mine.count; j += threads) varying |= s.ranks[j] ^ s.ranks[0];
      varying = t.reduce(varying, bitwise_or{}, s.totals);
      for (; varying != 0; side ^= 1) {
        const int shift = __builtin_ctzll(varying);
        sort_by_digit(t, s, mine.count, shift, side);
        varying &= ~(word{digit_ranker::last_digit} << shift);
      }
    }
    return side;
  }

  // A segment's number, or its start if that has fewer digits.
  template <class Team>
  void load_labels(Team t, shared& s, const part& mine) const {
    for (int j = t.thread(); j < mine.count; j += threads) {
      const index_t segment = segment_of(t, mine, j);
      s.ranks[j] = static_cast<word>(mine.segments <= capacity ? segment : start_of(t, mine, segment));
    }
  }

  template <class Team>
  static void sort_by_digit(Team t, shared& s, int count, int shift, int side) {
    const int each = ceil_div(count, threads) * Team::lanes;
    const int first = t.warp() * each + t.lane();
    s.ranker.clear(t);
    t.barrier();
    for (int j = first; j < first + each; j += Team::lanes) s.ranker.count(t, digit_at(s, j, count, shift, side));
    t.barrier();
    s.ranker.start(t, s.ranker.total(t));
    t.barrier();
    LEAGUE_NO_UNROLL
    for (int step = 0; step < each; step += Team::lanes) {
      const int place = s.ranker.place(t, digit_at(s, first + step, count, shift, side));
      if (first + step < count) s.orders[side ^ 1][place] = s.orders[side][first + step];
    }
    t.barrier();
  }

  static unsigned digit_at(const shared& s, int j, int count, int shift, int side) {
    return digit_ranker::last_digit & (j < count ? static_cast<unsigned>(s.ranks[s.orders[side][j]] >> shift) : ~0U);
  }
};

LEAGUE_END_INLINE

template <class Unit, class Ranks, class First, class Second>
void team_sort(const site<Unit>& at, const Ranks& ranks, const First& first, const Second& second,
               segment_list segments) {
  const team_sort_problem<Ranks, First, Second> p{ranks, first, second, segments};
  using kernel = team_sort_kernel<named_t<Unit, team_sort_problem<Ranks, First, Second>>>;
  const index_t teams =
      segments.offsets == nullptr ? 1 : ceil_div<index_t>(ranks.size(), segment_window<typename kernel::bits>);
  gpu::launch(at, teams, kernel{gpu::name_problem(at, p)});
}

}  // namespace league::detail::gpu
