// One pass of Lloyd's algorithm. The shape alone cuts each item into parts, each with a table of sums, and the tables
// are added in order. The points are read once.
//
// Where the tables would be large, the sums are a second pass in which each task owns some clusters. That needs no
// scratch, and so many centroids make the second read cheap beside the distances.
#pragma once

#include <league/kernels/kmeans/cpu/part.hpp>
#include <league/kernels/top_k/cpu/list.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

struct lloyd_plan {
  index_t table;  // the sums of one item
  bool is_fused;  // the parts do the sums
  index_t parts;  // of each item

  template <class T>
  explicit lloyd_plan(const lloyd_problem<T>& p) : table(p.centroids.rows * (p.points.cols + 1)) {
    namespace tuning = cpu_kmeans_tuning;
    const index_t k = p.centroids.rows;
    is_fused = p.sums != nullptr && (table <= tuning::table_sums || k <= tuning::table_centroids);
    const index_t least =
        max(max(tuning::part_work / table, tuning::block_points), is_fused ? tuning::part_points_per_centroid * k : 0);
    parts = max<index_t>(min(p.points.rows / least, tuning::most_parts / p.points.items), 1);
    // A power of two divides evenly among the usual numbers of threads.
    if (parts < tuning::most_parts / 8) parts = index_t{1} << (ceil_log2(parts + 1) - 1);
  }

  bool has_tables() const { return is_fused && parts > 1; }
  index_t table_stride() const { return round_up(table, line_of<double>); }
};

template <class T>
struct lloyd_kernel {
  using sum = accumulator_t<T>;

  lloyd_problem<T> p;
  lloyd_plan plan;
  char* spaces;
  index_t space_bytes;
  char* forms;
  index_t form_bytes;
  double* tables;  // (item, part)

  void operator()(team t) const {
    arena mine{spaces + t.thread * space_bytes};
    const lloyd_space<sum> space(mine, p.points.cols);
    if (p.changed != nullptr && form_bytes > 0) {
      prepare_centroids(t, space);
      t.barrier();
    }
    if (p.changed != nullptr || plan.is_fused) run_parts(t, space);
    if (plan.has_tables()) {
      t.barrier();
      add_tables(t);
    } else if (p.sums != nullptr && !plan.is_fused) {
      t.barrier();
      sum_clusters(t, space);
    }
  }

  // Calls f(item, range) for this thread's share of `length` things in each active item.
  template <class F>
  void for_share(team t, index_t length, F f) const {
    const range mine = t.share(p.points.items * length);
    for (index_t item = mine.first / length; item * length < mine.last; ++item) {
      const range within{max<index_t>(mine.first - item * length, 0), min(mine.last - item * length, length)};
      if (!p.skips(item) && within.first < within.last) f(item, within);
    }
  }

  centroid_forms<sum> forms_of(index_t item) const {
    arena memory{forms + item * form_bytes};
    return {memory, p.centroids};
  }

  void prepare_centroids(team t, lloyd_space<sum> space) const {
    for_share(t, p.centroids.rows,
              [&](index_t item, range rows) { forms_of(item).fill(item_of(p.centroids, item), rows, space.rows); });
  }

  void run_parts(team t, lloyd_space<sum> space) const {
    const index_t all = p.points.items * plan.parts;
    const index_t each = max<index_t>(all / (cpu_kmeans_tuning::most_parts * t.threads), 1);
    for (index_t task = t.thread; task * each < all; task = t.next_task()) {
      for (index_t part = task * each; part < min((task + 1) * each, all); ++part) run_part(part, space);
    }
  }

  void run_part(index_t number, lloyd_space<sum> space) const {
    constexpr index_t lanes = tile_cols<sum>;
    const index_t item = number / plan.parts;
    if (p.skips(item)) return;
    double* table = plan.is_fused ? p.sums + item * plan.table : nullptr;
    if (plan.has_tables()) {
      table = tables + number * plan.table_stride();
      __builtin_memset(table, 0, static_cast<std::size_t>(plan.table) * sizeof(double));
    }
    const auto start = [&](index_t part) {
      return min(start_of_part(ceil_div(p.points.rows, lanes), plan.parts, part) * lanes, p.points.rows);
    };
    const index_t part = number % plan.parts;
    const index_t changed = lloyd_part<T>(p, item, forms_of(item), space, table).run({start(part), start(part + 1)});
    if (changed != 0) __atomic_fetch_add(p.changed + item, changed, __ATOMIC_RELAXED);
  }

  void add_tables(team t) const {
    for_share(t, plan.table, [&](index_t item, range sums) {
      for (index_t part = 0; part < plan.parts; ++part) {
        add_table(tables + (item * plan.parts + part) * plan.table_stride(), sums, p.sums + item * plan.table);
      }
    });
  }

  // Not inlined, so that -ffast-math cannot reorder the parts.
  [[gnu::noinline]] static void add_table(const double* from, range sums, double* to) {
    for (index_t i = sums.first; i < sums.last; ++i) to[i] += from[i];
  }

  void sum_clusters(team t, lloyd_space<sum> space) const {
    for_share(t, p.centroids.rows, [&](index_t item, range clusters) {
      point_adder<T>(p, item, space.rows)
          .add_clusters(p.labels.data + p.labels.offset(item, 0), p.labels.col_stride, clusters.first, clusters.last,
                        p.sums + item * plan.table);
    });
  }
};

template <class Unit, class T>
void lloyd(const site<Unit>& at, const lloyd_problem<T>& p) {
  using sum = accumulator_t<T>;
  const lloyd_plan plan(p);
  const index_t parts = p.points.items * plan.parts;
  const int threads = cpu::kmeans_threads(p.points, p.changed == nullptr ? 0 : p.centroids.rows, parts);
  const index_t space = arena_bytes<lloyd_space<sum>>(p.points.cols);
  const index_t form = arena_bytes<centroid_forms<sum>>(p.centroids);
  const index_t forms = threads * space;
  const index_t tables = forms + p.points.items * form;
  const index_t sums = plan.has_tables() ? parts * plan.table_stride() : 0;
  const scratch<char> memory(at, tables + sums * index_t{sizeof(double)});
  cpu::launch(at, threads,
              lloyd_kernel<T>{p, plan, memory.data(), space, memory.data() + forms, form,
                              reinterpret_cast<double*>(memory.data() + tables)});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
