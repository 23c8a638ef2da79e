// top_k on a CPU: threads take runs of rows, or pieces of a few long ones. Each key is read once.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/top_k/cpu/filter.hpp>
#include <league/kernels/top_k/problem.hpp>

namespace league::detail {
namespace cpu {
inline namespace LEAGUE_SIMD {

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

}  // namespace LEAGUE_SIMD
}  // namespace cpu

inline namespace LEAGUE_SIMD {

template <class Unit, class Order>
void cpu_top_k(const site<Unit>& at, const top_k_problem<Order>& p) {
  namespace tuning = cpu_select_tuning;
  using kernel = cpu::top_k_kernel<Order>;
  const index_t row_work = p.n + tuning::entry_keys * p.out.k;
  const index_t most_splits = max<index_t>(p.n / max(tuning::thread_keys, 4 * tuning::entry_keys * p.out.k), 1);
  const double rows = p.rows;
  const int threads = cpu::threads_for(rows * min(row_work, most_splits * tuning::thread_keys), tuning::thread_keys);
  // As many pieces as a multiple of the threads, so that all finish together.
  const bool is_split = p.rows < tuning::tasks_per_thread * threads && p.rows % threads != 0;
  const index_t splits = is_split ? min<index_t>(threads, most_splits) : 1;
  const index_t task_rows = splits > 1 ? 1 : ceil_div(tuning::thread_keys, row_work);
  const index_t lists = threads * kernel::list_size(p.out.k);
  const scratch<typename kernel::entry> memory(at, lists + (splits > 1 ? p.rows * splits * p.out.k : 0));
  cpu::launch(at, threads, kernel{p, splits, task_rows, memory.data(), memory.data() + lists});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
