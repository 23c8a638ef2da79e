// knn on a CPU. A task is a block of queries, which reads the points once; with few queries it is a share of the points
// too. Every distance that is reported is direct, so the way that work is dealt out changes no bit.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/knn/cpu/search.hpp>

namespace league::detail {
namespace cpu {
inline namespace LEAGUE_SIMD {

template <class T>
struct knn_kernel {
  using sum = accumulator_t<T>;
  using entry = entry_t<signed_of<sum>>;

  knn_problem<T> p;
  index_t block;   // of queries
  index_t splits;  // of the points
  char* memory;
  index_t thread_bytes;
  entry* partial;  // (query, split, k)

  void operator()(team t) const {
    const int k = p.out.k;
    carver mine{memory + t.thread * thread_bytes};
    neighbour_search<T> search(mine, p, block);
    for (index_t task = t.thread; task < ceil_div(p.queries.rows, block) * splits; task = t.next_task()) {
      const index_t split = task % splits;
      const range queries{task / splits * block, min((task / splits + 1) * block, p.queries.rows)};
      auto* list = search.run(
          queries, {start_of_part(p.points.rows, splits, split), start_of_part(p.points.rows, splits, split + 1)});
      for (index_t q = queries.first; q < queries.last; ++q, ++list) {
        splits == 1 ? write(q, list->entries, list->count) : list->copy_best(partial + (q * splits + split) * k);
      }
    }
    if (splits == 1) return;
    t.barrier();
    const range queries = t.share(p.queries.rows);
    for (index_t q = queries.first; q < queries.last; ++q) write(q, partial + q * splits * k, splits * k);
  }

  void write(index_t query, entry* entries, index_t count) const {
    order_entries(entries, count, 0, p.out.k);
    for (int place = 0; place < p.out.k; ++place) {
      const auto rank = rank_in(entries[place]);
      const sum value = value_of_rank<sum>(p.measure == metric::inner_product ? -rank : rank);
      p.out.store(host_memory{}, query, place, p.measure == metric::cosine ? value / 2 : value,
                  position_in(entries[place]));
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace cpu

inline namespace LEAGUE_SIMD {

template <class Unit, class T>
void cpu_knn(const site<Unit>& at, const knn_problem<T>& p) {
  namespace tuning = cpu_nearest_tuning;
  using sum = accumulator_t<T>;
  using entry = typename cpu::knn_kernel<T>::entry;
  constexpr index_t lanes = cpu::tile_cols<sum>;
  const index_t queries = p.queries.rows;
  const double work = static_cast<double>(queries + 1) * p.points.rows * (p.points.cols + 4) / cpu::width<sum>;
  const index_t wanted = cpu::threads_for(work, tuning::thread_work);

  // Splitting the points costs each query a list for each share, so it waits until the blocks would be too small.
  const index_t most_splits = max<index_t>(p.points.rows / (tuning::split_points * p.out.k), 1);
  const index_t splits = min(max<index_t>(wanted / ceil_div(queries, tuning::least_queries), 1), most_splits);
  const index_t fit = tuning::panel_bytes / (p.points.cols * index_t{sizeof(sum)});
  const index_t largest = min(max(fit, tuning::least_queries), tuning::most_queries);
  const index_t blocks = round_up(ceil_div(queries, largest), wanted / splits);
  const index_t block = min(round_up(ceil_div(queries, blocks), lanes), queries);

  const index_t each = cpu::carved_bytes<cpu::neighbour_search<T>>(p, block);
  const index_t partial = splits > 1 ? queries * splits * p.out.k : 0;
  const scratch<char> memory(at, wanted * each + partial * index_t{sizeof(entry)});
  cpu::launch(at, static_cast<int>(wanted),
              cpu::knn_kernel<T>{p, block, splits, memory.data(), each,
                                 reinterpret_cast<entry*>(memory.data() + wanted * each)});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
