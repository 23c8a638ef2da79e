// top_k on a GPU, after the k-selection of Johnson, Douze and Jegou (arXiv 1702.08734): a warp reads its span of a row
// once, and lists only what beats the k-th best that it knows. When rows are too few to fill the device each is split,
// and the spans' lists are the next level's rows. All levels are steps of one launch.
#pragma once

#include <league/gpu/steps.hpp>
#include <league/kernels/top_k/gpu/shortlist.hpp>
#include <league/kernels/top_k/gpu/tuning.hpp>
#include <league/kernels/top_k/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Order>
struct top_k_kernel {
  using bits = typename Order::bits;
  using key = list_key_t<bits>;
  using saves_registers = void;
  static constexpr int threads = 64;
  static constexpr int most_warps = threads / fewest_lanes;
  static constexpr int entry_bytes = bytes_of<key> + 4;

  struct shared {
    digit_bins bins[most_warps];
    alignas(key) unsigned char lists[most_warps * (most_selected + select_tuning::room) * entry_bytes];
  };

  top_k_problem<Order> p;  // with no keys, the values come back from their ranks
  shortlist<key> from;     // rows of p.n, or null to read the problem's keys
  shortlist<key> lists;    // k for each span of the first level, and then of the second; later ones reuse these
  int first_splits;        // of a row
  int capacity;            // even

  static int least_span(int k) { return max(+select_tuning::least_span, select_tuning::least_span_per_k * k); }
  static int splits_after(int splits, int k) { return max(1, splits * k / least_span(k)); }

  void operator()(team t, shared& s, int level) const {
    index_t n = p.n;
    int splits = first_splits;
    LEAGUE_NO_UNROLL
    for (int i = 0; i < level; ++i) {
      n = index_t{splits} * p.out.k;
      splits = splits_after(splits, p.out.k);
    }
    const index_t span = t.index() * (threads / t.lanes) + t.warp();
    if (span >= p.rows * splits) return;
    const index_t row = span / splits;
    const index_t split = span - row * splits;
    const index_t each = n / splits;
    const index_t second = p.rows * first_splits * p.out.k;
    key* const keys = reinterpret_cast<key*>(s.lists + t.warp() * capacity * entry_bytes);
    const shortlist<key> list{keys, reinterpret_cast<std::uint32_t*>(keys + capacity)};
    digit_bins& bins = s.bins[t.warp()];

    const index_t offset = row * n + (level > 0 && level % 2 == 0 ? second : 0);
    int count =
        scan(t, list, bins, level == 0, offset, row, split * each, split + 1 == splits ? n : (split + 1) * each);
    if (count > p.out.k && (splits > 1 || count > select_tuning::most_sorted_whole)) {
      count = list.keep(t, count, list.find_cutoff(t, count, p.out.k, bins));
    }
    if (splits == 1) return store_sorted(t, list, count, row);
    t.sync_warp();
    list.copy(t, p.out.k, lists, level % 2 * second + span * p.out.k);
  }

  // `offset` is that of the row in the lists that its level reads.
  int scan(team t, shortlist<key> list, digit_bins& bins, bool is_first, index_t offset, index_t row, index_t start,
           index_t end) const {
    constexpr int batch = select_tuning::in_flight;
    local<cutoff<key>> last{static_cast<key>(~key{0}), ~0U};
    int count = 0;
    const scattered_order blocks{static_cast<unsigned>((end - start - 1) / (batch * team::lanes))};
    LEAGUE_NO_UNROLL
    for (unsigned block = blocks.last; block != scattered_order::end; block = blocks.after(block)) {
      const index_t first = start + index_t{block} * (batch * team::lanes);
      const auto left = static_cast<int>(min<index_t>(end - first, batch * team::lanes)) - t.lane();
      local<entries> mine = !is_first || from.keys != nullptr ? load_list(t, is_first, offset + first, left)
                                                              : load_keys(t, row, first, left);
      unsigned passing = 0;
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) {
        passing |= (i * team::lanes < left && last.admits(mine.keys[i], mine.indices[i]) ? 1U : 0U) << i;
      }
      if (t.ballot(passing != 0) == 0) continue;
      const int through_me = t.warp_inclusive_scan(__builtin_popcount(passing), plus{});
      const int arriving = t.shuffle(through_me, team::lanes - 1);
      if (count + arriving > capacity) {
        last = list.find_cutoff(t, count, p.out.k, bins);
        count = list.keep(t, count, last);
      }
      int place = count + through_me - __builtin_popcount(passing);
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if ((passing >> i & 1U) == 0) continue;
        list.keys[place] = mine.keys[i];
        list.indices[place++] = mine.indices[i];
      }
      count += arriving;
    }
    return count;
  }

  struct entries {
    key keys[select_tuning::in_flight];
    std::uint32_t indices[select_tuning::in_flight];
  };

  entries load_keys(team t, index_t row, index_t first, int left) const {
    const bits* const mine = t.global(p.keys.data) + p.keys.offset(row, first + t.lane());
    local<entries> found{};
    LEAGUE_UNROLL
    for (int i = 0; i < select_tuning::in_flight; ++i) {
      if (i * team::lanes < left) found.keys[i] = mine[i * team::lanes * p.keys.col_stride];
    }
    LEAGUE_UNROLL
    for (int i = 0; i < select_tuning::in_flight; ++i) {
      found.keys[i] = p.order.rank(static_cast<bits>(found.keys[i]));
      found.indices[i] = static_cast<std::uint32_t>(first + t.lane() + i * team::lanes);
    }
    return found;
  }

  entries load_list(team t, bool is_first, index_t first, int left) const {
    const index_t mine = first + t.lane();
    local<entries> found{};
    LEAGUE_UNROLL
    for (int i = 0; i < select_tuning::in_flight; ++i) {
      if (i * team::lanes >= left) continue;
      found.keys[i] = t.global(is_first ? from.keys : lists.keys)[mine + i * team::lanes];
      found.indices[i] = t.global(is_first ? from.indices : lists.indices)[mine + i * team::lanes];
    }
    return found;
  }

  void store_sorted(team t, shortlist<key> list, int count, index_t row) const {
    list.sort(t, count);
    for (int i = t.lane(); i < p.out.k; i += team::lanes) {
      const std::uint32_t index = list.indices[i];
      const bits value = p.keys.data != nullptr ? t.global(p.keys.data)[p.keys.offset(row, index)]
                                                : p.order.key_of(static_cast<bits>(list.keys[i]));
      p.out.store(t, row, i, value, index);
    }
  }
};

LEAGUE_END_INLINE

// From p.keys, or from lists of ranks if there are any. Either way a row has p.n entries.
template <class Unit, class Order>
void top_k(const site<Unit>& at, const top_k_problem<Order>& p, shortlist<list_key_t<typename Order::bits>> from = {}) {
  using kernel = top_k_kernel<Order>;
  using tuning = select_tuning;
  const int k = p.out.k;
  const index_t wanted = min(at.facts.processors * tuning::warps_per_processor / p.rows, +tuning::most_splits);
  const auto splits = static_cast<int>(max<index_t>(1, min(p.n / kernel::least_span(k), wanted)));
  const index_t listed = splits > 1 ? p.rows * (splits + kernel::splits_after(splits, k)) * k : 0;
  const scratch<typename kernel::key> keys(at, listed);
  const scratch<std::uint32_t> indices(at, listed);
  const int warps = kernel::threads / at.facts.lanes;
  const int capacity = round_up(static_cast<int>(min<index_t>(p.n, k + tuning::room)), 2);
  index_t teams[6] = {};
  for (int level = 0, now = splits; now > 0; now = now > 1 ? kernel::splits_after(now, k) : 0)
    teams[level++] = ceil_div<index_t>(p.rows * now, warps);
  gpu::launch_steps(at, {},
                    phase{teams[0], kernel{p, from, {keys.data(), indices.data()}, splits, capacity},
                          kernel::most_warps * bytes_of<digit_bins> + warps * capacity * kernel::entry_bytes},
                    teams[1], teams[2], teams[3], teams[4], teams[5]);
}

}  // namespace league::detail::gpu
