// A stable radix sort on the CPU, whole or by segments.
//
// One partition cuts the items into buckets that fit in the cache (cpu/partition.hpp), and each is sorted there on its
// way back (cpu/leaf.hpp). Random items are read twice and written twice, and their keys are read once more.
#pragma once

#include <league/core/scratch.hpp>
#include <league/core/search.hpp>
#include <league/kernels/sort/cpu/partition.hpp>
#include <league/kernels/sort/cpu/tally.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Order, class Value>
struct cpu_sort_kernel {
  using items = cpu_sorting::items<typename Order::bits, Value>;
  using sorter = cpu_sorting::sorter<Order, Value>;

  sort_problem<Order, Value> p;
  items spare;
  char* spaces;
  index_t space_bytes;
  cpu_sorting::space_sizes sizes;
  index_t team_keys;  // the most that one thread sorts by itself

  // Such a problem takes one thread and no scratch.
  static bool is_small(const sort_problem<Order, Value>& p) {
    return p.segments.offsets == nullptr && p.n <= cpu_sort_tuning::stack_keys;
  }

  void operator()(cpu::team t) const {
    if (is_small(p)) return sort_on_stack();
    if constexpr (!items::has_values) {
      using counting = cpu_sorting::tally_sorter<Order>;
      const counting few{{p.order, p.mask}, p.keys, p.n, reinterpret_cast<typename counting::tally*>(spare.keys)};
      if (p.segments.offsets == nullptr && few.sort(t)) return;
    }
    const sorter s({p.order, p.mask}, sizes, {spaces + t.thread * space_bytes}, team_keys);
    if (p.segments.offsets != nullptr) {
      sort_short_segments(t, s);
      sort_long_segments(t, s);
    } else if (s.needs_team(t, p.n)) {
      s.sort_together(t, part_of(0, p.n, 0), 0);
    } else if (t.thread == 0) {
      s.sort_alone(part_of(0, p.n, 0), 0);
    }
  }

  [[gnu::noinline]] void sort_on_stack() const {
    constexpr int most = cpu_sort_tuning::stack_keys;
    const cpu_sorting::ranking<Order> rank{p.order, p.mask};
    const items all{p.keys, p.values};
    if (p.n <= cpu_sort_tuning::few_keys) return cpu_sorting::sort_few(rank, all, all, static_cast<int>(p.n));
    alignas(cpu::cache_line) std::uint32_t words[2][most];
    std::uint32_t counts[most];
    typename Order::bits keys[most];
    Value values[most];
    cpu_sorting::leaf_sorter<Order, items>{rank, {words[0], words[1], counts}, nullptr}.sort_by_codes(
        {all, {keys, values}, p.n, true});
  }

  cpu_sorting::part<items> part_of(index_t first, index_t last, index_t first_spare) const {
    return {items{p.keys, p.values} + first, spare + first_spare, last - first, true};
  }

  // The first segment s for which offsets[s] + weight * s reaches `position`, or the number of segments.
  index_t segment_from(index_t position, index_t weight) const {
    const index_t* const offsets = p.segments.offsets;
    return detail::first_not(0, p.segments.count, [=](index_t s) { return offsets[s] + weight * s < position; });
  }

  // A segment counts as one more key, so that empty ones are shared out too. A task's segments all use the start of its
  // spare room, which then stays in the cache.
  void sort_short_segments(cpu::team t, const sorter& s) const {
    const index_t* const offsets = p.segments.offsets;
    const index_t steps = p.n + p.segments.count;
    const index_t each = max(cpu_sort_tuning::task_steps, steps / (t.threads * cpu_sort_tuning::tasks_per_thread));
    for (index_t task = t.thread; task * each < steps; task = t.next_task()) {
      const index_t first = segment_from(task * each, 1);
      const index_t last = segment_from((task + 1) * each, 1);
      for (index_t i = first; i < last; ++i) {
        const index_t n = offsets[i + 1] - offsets[i];
        if (n > 1 && !s.needs_team(t, n)) s.sort_alone(part_of(offsets[i], offsets[i + 1], offsets[first]), 0);
      }
    }
  }

  // No long segment fits between two probes, so the offsets need not all be read.
  void sort_long_segments(cpu::team t, const sorter& s) const {
    const index_t* const offsets = p.segments.offsets;
    for (index_t probe = 0; probe < p.n; probe += team_keys) {
      const index_t i = segment_from(probe + 1, 0) - 1;
      if (i < 0 || offsets[i + 1] <= probe || !s.needs_team(t, offsets[i + 1] - offsets[i])) continue;
      t.barrier();  // a task may still be using this segment's spare room
      s.sort_together(t, part_of(offsets[i], offsets[i + 1], offsets[i]), 0);
      probe = offsets[i + 1] - 1;
    }
  }
};

// The scratch is one block: spare keys, spare values, and a space for each thread.
template <class Order, class Value>
struct cpu_sort_plan {
  using kernel = cpu_sort_kernel<Order, Value>;
  using bits = typename Order::bits;

  index_t team_keys;
  cpu_sorting::space_sizes sizes;
  index_t space_bytes;
  index_t values_at;
  index_t spaces_at;
  index_t scratch_bytes;

  cpu_sort_plan(index_t n, int threads)
      : team_keys(threads == 1 ? n
                               : max(cpu_sort_tuning::thread_keys, n / (threads * cpu_sort_tuning::parts_per_thread))),
        sizes(cpu_sorting::space_sizes::of<bits, Value>(n, min(team_keys, cpu_sort_tuning::leaf_keys))),
        space_bytes(cpu::arena_bytes<cpu_sorting::thread_space>(sizes)),
        values_at(round_up(n * index_t{sizeof(bits)}, cpu::cache_line)),
        spaces_at(values_at + round_up(n * kernel::items::value_bytes, cpu::cache_line)),
        scratch_bytes(spaces_at + threads * space_bytes) {}

  kernel kernel_for(const sort_problem<Order, Value>& p, char* block) const {
    const typename kernel::items spare{reinterpret_cast<bits*>(block), reinterpret_cast<Value*>(block + values_at)};
    return {p, spare, block + spaces_at, space_bytes, sizes, team_keys};
  }
};

template <class Unit, class Order, class Value>
void cpu_sort(const site<Unit>& at, const sort_problem<Order, Value>& p) {
  using kernel = cpu_sort_kernel<Order, Value>;
  if (kernel::is_small(p)) return cpu::launch(at, 1, kernel{p, {}, nullptr, 0, {}, 0});
  const index_t segments = p.segments.offsets != nullptr ? p.segments.count : 0;
  const int threads = cpu::threads_for(static_cast<double>(p.n + segments), cpu_sort_tuning::thread_keys);
  const cpu_sort_plan<Order, Value> plan(p.n, threads);
  const scratch<char> block(at, plan.scratch_bytes);
  cpu::launch(at, threads, plan.kernel_for(p, block.data()));
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
