// top_k on a CPU: threads take runs of rows, or pieces of a few long ones. Each key is read once.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/top_k/cpu/list.hpp>
#include <league/kernels/top_k/problem.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <class Order>
using signed_rank_t = std::conditional_t<Order::width == 64, std::int64_t, std::int32_t>;

// Returns the least of the ranks.
template <class Order, class Rank = signed_rank_t<Order>>
[[gnu::noinline]] Rank rank_keys(Order order, const typename Order::bits* keys, index_t stride, int count,
                                 Rank* ranks) {
  using word = std::make_unsigned_t<Rank>;
  constexpr auto sign = static_cast<word>(std::numeric_limits<Rank>::min());
  const auto rank_at = [=](index_t i) {
    typename Order::bits key;
    __builtin_memcpy(&key, keys + i, sizeof key);  // the user's keys have another type
    return static_cast<Rank>(word{order.rank(key)} ^ sign);
  };
  Rank least = std::numeric_limits<Rank>::max();
  if (stride == 1) {
    for (int i = 0; i < count; ++i) least = min(least, ranks[i] = rank_at(i));
  } else {
    for (int i = 0; i < count; ++i) least = min(least, ranks[i] = rank_at(i * stride));
  }
  return least;
}

// A rank that k of these reach and few more do, by bisection. They fill whole vectors.
template <class Rank>
inline Rank rank_reached_by(int k, const Rank* ranks, int count, Rank low) {
  using word = std::make_unsigned_t<Rank>;
  vec<Rank> highest = load(ranks);
  for (int i = width<Rank>; i < count; i += width<Rank>) highest = greater(highest, load(ranks + i));
  Rank high = highest[0];
  for (int l = 1; l < width<Rank>; ++l) high = max<Rank>(high, highest[l]);
  while (low < high) {
    const Rank middle = low + static_cast<Rank>((static_cast<word>(high) - static_cast<word>(low)) / 2);
    vec<Rank> above{};
    for (int i = 0; i < count; i += width<Rank>) above -= load(ranks + i) > broadcast(middle);
    const Rank reached = count - sum_of<Rank>(above);
    if (reached >= k && reached <= k + k / 16 + 1) return middle;
    high = reached >= k ? middle : high;
    low = reached >= k ? low : middle + 1;
  }
  return high;
}

// A limit from the chunk alone. If k groups of ranks have a member within it, so has the chunk, and with 2 k groups
// only about 1.4 k ranks are within it. A group's members are far apart, so that holds for sorted keys too.
template <class Rank>
[[gnu::noinline]] Rank limit_of_chunk(int k, const Rank* ranks, int count, Rank least, Rank* minima) {
  const int groups = round_up(2 * k, 2 * width<Rank>);
  if (count < 2 * groups) return rank_reached_by(k, ranks, round_up(count, width<Rank>), least);
  for (int g = 0; g < groups; g += 2 * width<Rank>) {
    vec<Rank> left = load(ranks + g);
    vec<Rank> right = load(ranks + g + width<Rank>);
    for (int i = g + groups; i < count; i += groups) {
      left = lesser(left, load(ranks + i));
      right = lesser(right, load(ranks + i + width<Rank>));
    }
    store(minima + g, left);
    store(minima + g + width<Rank>, right);
  }
  return rank_reached_by(k, minima, groups, least);
}

// Returns how many it added. The list needs room for a step beyond its capacity.
template <class Rank>
[[gnu::noinline]] int add_within_limit(shortlist<Rank>& list, const Rank* ranks, int count, index_t first) {
  constexpr int step = cpu_select_tuning::step_keys;
  int added = 0;
  for (int at = 0; at < count && !list.is_final; at += step) {
    const vec<Rank> limit = broadcast(list.limit);
    std::uint64_t above = count - at < step ? ~std::uint64_t{0} << (count - at) : 0;
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < step; i += width<Rank>) above |= std::uint64_t{lane_bits(load(ranks + at + i) > limit)} << i;
    int end = list.count;
    for (std::uint64_t within = ~above; within != 0; within &= within - 1) {
      const int i = at + __builtin_ctzll(within);
      list.entries[end++] = make_entry(ranks[i], first + i);
    }
    added += end - list.count;
    list.count = end;
    if (list.is_full() && at + step < count) list.cut();
  }
  return added;
}

template <class Rank>
struct filter_space {
  alignas(64) Rank ranks[cpu_select_tuning::chunk_keys + cpu_select_tuning::step_keys];
  alignas(64) Rank minima[cpu_select_tuning::chunk_keys / 2];
};

// Offers a run of keys to a shortlist. The keys are read once, a chunk at a time, and become signed ranks in the
// first-level cache. Most chunks end there, because their least rank is above the list's limit.
template <class Order, class Rank>
void offer_keys(shortlist<Rank>& list, Order order, const typename Order::bits* row, index_t stride, index_t first,
                index_t last, filter_space<Rank>& space) {
  bool is_crowded = true;  // the list's own limit would let many through
  for (; first < last && !list.is_final; first += cpu_select_tuning::chunk_keys) {
    const auto count = static_cast<int>(min<index_t>(last - first, cpu_select_tuning::chunk_keys));
    const Rank least = rank_keys(order, row + first * stride, stride, count, space.ranks);
    if (least > list.limit) continue;
    if (list.is_full()) list.cut();
    for (int i = 0; i < cpu_select_tuning::step_keys; ++i) space.ranks[count + i] = std::numeric_limits<Rank>::max();
    if (list.k == 1) {
      list.limit = min(list.limit, least);
    } else if (is_crowded && count > max(list.k, cpu_select_tuning::few_entries)) {
      list.limit = min(list.limit, limit_of_chunk(list.k, space.ranks, count, least, space.minima));
    }
    is_crowded = add_within_limit(list, space.ranks, count, first) >= list.k;
  }
}

template <class Order>
struct top_k_kernel {
  using rank = signed_rank_t<Order>;
  using entry = entry_t<rank>;

  top_k_problem<Order> p;
  index_t splits;     // of each row
  index_t task_rows;  // one if they are split
  entry* lists;       // one for each thread
  entry* partial;     // (row, split, k)

  static index_t list_size(int k) {
    return round_up<index_t>(shortlist<rank>::capacity(k) + 2 * cpu_select_tuning::step_keys, line_of<entry>);
  }

  void operator()(team t) const {
    const int k = p.out.k;
    filter_space<rank> space;
    for (index_t task = t.thread; task < ceil_div(p.rows, task_rows) * splits; task = t.next_task()) {
      const index_t first = start_of_part(p.n, splits, task % splits);
      const index_t last = start_of_part(p.n, splits, task % splits + 1);
      const index_t first_row = task / splits * task_rows;
      for (index_t row = first_row; row < min(first_row + task_rows, p.rows); ++row) {
        shortlist<rank> list{lists + t.thread * list_size(k), k};
        offer_keys(list, p.order, p.keys.data + p.keys.offset(row, 0), p.keys.col_stride, first, last, space);
        splits == 1 ? write(row, list.entries, list.count) : list.copy_best(partial + task * k);
      }
    }
    if (splits == 1) return;
    t.barrier();
    const range mine = t.share(p.rows);
    for (index_t row = mine.first; row < mine.last; ++row) write(row, partial + row * splits * k, splits * k);
  }

  void write(index_t row, entry* entries, index_t count) const {
    order_entries(entries, count, 0, p.out.k);
    for (int place = 0; place < p.out.k; ++place) {
      const std::uint32_t position = position_in(entries[place]);
      typename Order::bits key;
      __builtin_memcpy(&key, p.keys.data + p.keys.offset(row, position), sizeof key);
      p.out.store(host_memory{}, row, place, key, position);
    }
  }
};

template <class Unit, class Order>
void top_k(const site<Unit>& at, const top_k_problem<Order>& p) {
  namespace tuning = cpu_select_tuning;
  using kernel = top_k_kernel<Order>;
  const index_t row_work = p.n + tuning::entry_keys * p.out.k;
  const index_t most_splits = max<index_t>(p.n / max(tuning::thread_keys, 4 * tuning::entry_keys * p.out.k), 1);
  const double rows = p.rows;
  const int threads = threads_for(rows * min(row_work, most_splits * tuning::thread_keys), tuning::thread_keys);
  // As many pieces as a multiple of the threads, so that all finish together.
  const bool is_split = p.rows < tuning::tasks_per_thread * threads && p.rows % threads != 0;
  const index_t splits = is_split ? min<index_t>(threads, most_splits) : 1;
  const index_t task_rows = splits > 1 ? 1 : ceil_div(tuning::thread_keys, row_work);
  const index_t lists = threads * kernel::list_size(p.out.k);
  const scratch<typename kernel::entry> memory(at, lists + (splits > 1 ? p.rows * splits * p.out.k : 0));
  cpu::launch(at, threads, kernel{p, splits, task_rows, memory.data(), memory.data() + lists});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
