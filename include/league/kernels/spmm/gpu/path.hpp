// CSR times several vectors on a GPU, balanced by merge path (after Yang, Buluc and Owens, Euro-Par 2018). A group of
// lanes walks a part, with its lanes across the vectors. It loads as many entries as it has lanes and passes them
// round, and each entry then scales one row of x, which is read coalesced.
#pragma once

#include <league/gpu/groups.hpp>
#include <league/kernels/spmm/parts.hpp>
#include <league/kernels/spmm/tuning.hpp>
#include <league/kernels/spmv/validate.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Matrix, class In, class Out>
struct merge_spmm {
  using product = sparse_product<Matrix, In, Out>;
  using sum = typename product::sum;
  using shared = no_shared;
  static constexpr int threads = 128;
  static constexpr int narrowest = 8;  // groups: a sector of columns
  static constexpr int widest = fewest_lanes;
  static constexpr int per_lane = sizeof(sum) <= 8 ? 4 : 2;  // vectors
  static constexpr int in_flight = 4;                        // entries
  using totals = vec<sum, per_lane>;

  path_parts<product> parts;
  int width_bits;  // of a group
  unsigned teams;  // that take the same vectors

  struct walk {
    index_t part;
    index_t vector;  // this lane's first
    index_t row;
    index_t row_end;
    bool is_first;
  };

  void operator()(team t, shared& /*none*/) const {
    local<product> p = parts.product.in(t);
    const int width = 1 << width_bits;
    const int place = t.lane() & (width - 1);
    const unsigned strip = static_cast<unsigned>(t.index()) / teams;
    const index_t part = ((t.index() - index_t{strip} * teams) * threads + t.thread()) >> width_bits;
    const path_point bound = parts.start(p, part + (place & 1));
    const int leader = t.lane() - place;
    const index_t first_row = t.shuffle(bound.row, leader);
    const index_t first = t.shuffle(bound.entry, leader);
    const path_point end{t.shuffle(bound.row, leader + 1), t.shuffle(bound.entry, leader + 1)};
    local<walk> w{part, index_t{strip} * width * per_lane + place, first_row, p.row_end(min(first_row, p.rows - 1)),
                  true};
    if (w.vector == 0 && part < parts.count) t.global(parts.first_rows)[part] = first_row;

    local<totals> total{};
    LEAGUE_NO_UNROLL
    for (index_t entry = first; t.ballot(entry < end.entry) != 0; entry += width) {
      const index_t mine = min(entry + place, p.entries - 1);
      const index_t offset = p.column(mine) * p.x_stride;
      const sum value = convert<sum>(p.values[mine]);
      LEAGUE_NO_UNROLL
      for (int j = 0; j < width; j += in_flight) {
        local<vec<vec<In, per_lane>, in_flight>> x{};
        LEAGUE_UNROLL
        for (int i = 0; i < in_flight; ++i) x.v[i] = load_row(p, w, t.shuffle(offset, leader + j + i));
        LEAGUE_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const sum factor = t.shuffle(value, leader + j + i);
          if (entry + j + i >= end.entry) continue;
          LEAGUE_NO_UNROLL
          while (entry + j + i >= w.row_end) end_row(t, p, w, total);
          LEAGUE_UNROLL
          for (int c = 0; c < per_lane; ++c)
            total.v[c] = multiply_add(factor, convert<sum>(In(x.v[i].v[c])), sum(total.v[c]));
        }
      }
    }
    LEAGUE_NO_UNROLL
    while (w.row < end.row) end_row(t, p, w, total);
    if (part < parts.count) put_aside(t, p, w, total, parts.tail(part));
  }

  vec<In, per_lane> load_row(const product& p, const walk& w, index_t offset) const {
    local<vec<In, per_lane>> x{};
    LEAGUE_UNROLL
    for (int c = 0; c < per_lane; ++c) {
      if (w.vector + (c << width_bits) < p.width) x.v[c] = p.x[offset + w.vector + (c << width_bits)];
    }
    return x;
  }

  void put_aside(team t, const product& p, const walk& w, const totals& total, sum* to) const {
    LEAGUE_UNROLL
    for (int c = 0; c < per_lane; ++c) {
      if (w.vector + (c << width_bits) < p.width) t.global(to)[w.vector + (c << width_bits)] = total.v[c];
    }
  }

  void end_row(team t, const product& p, walk& w, totals& total) const {
    if (w.is_first) {
      put_aside(t, p, w, total, parts.head(w.part));
    } else {
      LEAGUE_UNROLL
      for (int c = 0; c < per_lane; ++c) {
        if (w.vector + (c << width_bits) < p.width) p.write(w.row, w.vector + (c << width_bits), total.v[c]);
      }
    }
    total = {};
    w.is_first = false;
    w.row_end = p.row_end(min(++w.row, p.rows - 1));
  }
};

LEAGUE_END_INLINE

// Returns false, with y untouched, if an offset or a column is out of order or range.
template <class Unit, class Matrix, class In, class Out>
bool spmm_by_path(const site<Unit>& at, const sparse_product<Matrix, In, Out>& p, bool is_known_valid) {
  using kernel = merge_spmm<Matrix, In, Out>;
  const int width_bits = ceil_log2(min<index_t>(max<index_t>(p.width, kernel::narrowest), kernel::widest));
  const auto strips = ceil_div<index_t>(p.width, kernel::per_lane << width_bits);
  const index_t steps = ceil_div((p.rows + p.entries) * strips << width_bits,
                                 at.facts.processors * spmm_tuning::gpu_threads_per_processor);
  const path_space<typename kernel::product> space(at, p, max(steps, spmm_tuning::gpu_least_steps));
  const auto teams = ceil_div<index_t>(space.parts().count << width_bits, kernel::threads);
  const tally<pattern_report> report(at);
  auto inspect = detail::inspection<typename Matrix::pattern>(p, p.cols, report.data());
  if (is_known_valid) inspect.rows = 0;
  const index_t* const fault = &report.data()->is_faulty;
  gpu::launch_phases(
      at, report, gpu::each_row<kernel::threads>(at, inspect),
      gpu::unless_set(fault, phase{teams * strips, kernel{space.parts(), width_bits, static_cast<unsigned>(teams)}}),
      gpu::unless_set(fault, gpu::each_row<kernel::threads>(at, space.finishing())));
  return report.value().is_faulty == 0;
}

}  // namespace league::detail::gpu
