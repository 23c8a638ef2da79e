// Merge path (Odeh, Green, Mwassi, Shmueli and Birk, 2012) on a GPU: n reads and n writes. In a first step, a thread
// searches for where each tile starts in each input. A team then copies both parts of its tile to shared memory, where
// each thread searches again and merges a run into its registers.
#pragma once

#include <league/core/search.hpp>
#include <league/gpu/steps.hpp>
#include <league/kernels/algorithm/gpu/terms.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Named>
struct merge_kernel {
  using problem = problem_of<Named>;
  using value = typename problem::value;
  using saves_registers = void;
  static constexpr int threads = algorithm_tuning::threads / (sizeof(value) <= 96 ? 1 : 2);
  // Odd, which puts the threads' runs in different banks.
  static constexpr int items =
      (algorithm_tuning::items<value, typename decltype(problem::a)::loaded, typename decltype(problem::b)::loaded>(
           4 * algorithm_tuning::merge_words, algorithm_tuning::merge_words) -
       1) |
      1;
  static constexpr int tile = threads * items;

  struct shared {
    value slots[tile + 1];  // a's part, then b's; a thread may read one past its last
  };

  struct global_probe {
    const problem& p;
    index_t count;

    bool operator()(index_t i) const { return p.is_within(device_access{}, i, count); }
  };

  Named named;
  index_t tiles;
  index_t* splits;  // for each tile but the first, how many of the results before it are a's

  void operator()(team t, shared& s, int step) const { step == 0 ? split(t) : merge_tile(t, s); }

  // No tile holds the pairs of neighbours that a split parts, so their order is checked here.
  void split(team t) const {
    const problem& p = named.value;
    const index_t number = t.index() * threads + t.thread();
    if (number >= tiles - 1) return;
    const index_t count = (number + 1) * tile;
    const index_t from_a =
        detail::first_not(max<index_t>(0, count - p.b.size()), min(count, p.a.size()), global_probe{p, count});
    t.global(splits)[number] = from_a;
    if (p.falls_at(device_access{}, p.a, from_a) || p.falls_at(device_access{}, p.b, count - from_a))
      report_disorder(t);
  }

  void merge_tile(team t, shared& s) const {
    const problem& p = named.value;
    const index_t first = t.index() * tile;
    const auto count = static_cast<int>(min<index_t>(p.out.size() - first, tile));
    const index_t a_first = t.index() > 0 ? t.global(splits)[t.index() - 1] : 0;
    const index_t a_length = (t.index() < tiles - 1 ? t.global(splits)[t.index()] : p.a.size()) - a_first;
    if (a_length < 0 || a_length > count) return report_disorder(t);
    const auto a_count = static_cast<int>(a_length);
    load(t, p.a, a_first, a_count, s.slots);
    load(t, p.b, first - a_first, count - a_count, s.slots + a_count);
    t.barrier();
    const int mine = min(t.thread() * items, count);
    check_run(t, s.slots, mine, a_count, count);
    const auto& merged = merge_run(s.slots, mine, a_count, count);
    t.barrier();
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) s.slots[t.thread() * items + k] = merged.v[k];
    t.barrier();
    store(s.slots + t.thread(), first + t.thread(), count - t.thread());
  }

  void report_disorder(team t) const { *t.global(named.value.disorder) = 1; }

  template <class Sequence>
  static void load(team t, const Sequence& in, index_t first, int count, value* to) {
    const auto& batch = gpu::load_spaced<items, threads>(in, first + t.thread(), count - t.thread());
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const int at = k * threads + t.thread();
      if (at < count) to[at] = detail::hold(in.finish(device_access{}, first + at, batch.v[k]));
    }
  }

  void check_run(team t, const value* slots, int first, int a_count, int count) const {
    bool falls = false;
    LEAGUE_UNROLL
    for (int k = 1; k <= items; ++k) {
      const int at = min(first + k, count - 1);
      falls |= named.value.is_less(slots[at], slots[max(at - 1, 0)]) && at != a_count && at > 0;
    }
    if (falls) report_disorder(t);
  }

  // The results from number `first` of the tile. Those past its end have no meaning.
  vec<value, items> merge_run(const value* slots, int first, int a_count, int count) const {
    const problem& p = named.value;
    int i = max(0, first - (count - a_count));
    for (int high = min(first, a_count); i < high;) {
      const int middle = (i + high) / 2;
      const bool is_within = !p.is_less(slots[a_count + first - 1 - middle], slots[middle]);
      i = is_within ? middle + 1 : i;
      high = is_within ? high : middle;
    }
    int j = a_count + first - i;
    local<value> x = value(slots[i]);
    local<value> y = value(slots[j]);
    local<vec<value, items>> merged{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const bool takes_b = j < count && (i >= a_count || p.is_less(y, x));
      merged.v[k] = gpu::choose(takes_b, y, x);
      i += takes_b ? 0 : 1;
      j += takes_b ? 1 : 0;
      const value& next = value(slots[takes_b ? j : i]);
      x = gpu::choose(takes_b, x, next);
      y = gpu::choose(takes_b, next, y);
    }
    return merged;
  }

  void store(const value* slots, index_t first, int left) const {
    const auto& out = named.value.out;
    using element = typename problem::element;
    if (left > (items - 1) * threads) {
      LEAGUE_UNROLL
      for (int at = 0; at < tile; at += threads)
        out.store(device_access{}, first + at, detail::unhold<element>(slots[at]));
    } else {
      LEAGUE_NO_UNROLL
      for (int at = 0; at < left; at += threads)
        out.store(device_access{}, first + at, detail::unhold<element>(slots[at]));
    }
  }
};

LEAGUE_END_INLINE

template <class Unit, class Problem>
void merge(const site<Unit>& at, const Problem& p) {
  using kernel = merge_kernel<named_t<Unit, Problem>>;
  const auto tiles = ceil_div<index_t>(p.out.size(), kernel::tile);
  const scratch<index_t> splits(at, tiles - 1);
  const kernel steps{gpu::name_problem(at, p), tiles, splits.data()};
  gpu::launch_steps(at, tally_words{}, phase{ceil_div<index_t>(tiles - 1, kernel::threads), steps}, tiles);
}

}  // namespace league::detail::gpu
