// A step of Arnoldi's process on a GPU, in one launch. With j vectors of n elements it reads 2 j n and writes n; teams
// that run together share their further reads of w and the last vector in L2.
#pragma once

#include <league/gpu/groups.hpp>
#include <league/gpu/sum.hpp>
#include <league/kernels/gmres/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A team takes a slice of the rows past a chunk of the basis. The last team of a chunk adds its slices in order.
template <class T>
struct basis_products_kernel {
  using wide = wide_t<T>;
  using saves_registers = void;
  static constexpr int threads = 256;
  static constexpr int teams_per_processor = 4;  // chosen: as many as the registers allow
  static constexpr int chunk = basis_chunk<T>;
  static constexpr int values = 1 + 2 * chunk;

  struct shared {
    wide of[values][threads / fewest_lanes];
    int is_last;
  };

  arnoldi_problem<T> p;
  int chunks;
  int slices;
  wide* partials;           // by chunk, value and slice
  std::uint64_t* counters;  // zeroed_words, one for each chunk

  void operator()(team t, shared& s) const {
    const int number = static_cast<int>(t.index()) % chunks;
    const int slice = static_cast<int>(t.index()) / chunks;
    wide* const parts = t.global(partials) + number * values * slices;
    sum_slice(t, s, number * chunk, slice);
    t.barrier();
    if (t.thread() < values) {
      wide total = s.of[t.thread()][0];
      LEAGUE_UNROLL
      for (int w = 1; w < threads / team::lanes; ++w) total = total + s.of[t.thread()][w];
      parts[t.thread() * slices + slice] = total;
    }
    if (gpu::is_last_team(t, counters + number, slices, s.is_last)) join_slices(t, parts, number);
  }

  // Past the end of the basis, a thread repeats the last vector.
  void sum_slice(team t, shared& s, int first_vector, int slice) const {
    local<vec<wide, values>> sums{};
    LEAGUE_NO_UNROLL
    for (index_t i = index_t{slice} * threads + t.thread(); i < p.n; i += index_t{slices} * threads) {
      const T w = t.global(p.vector(p.count))[i];
      const T last = t.global(p.vector(p.count - 1))[i];
      local<vec<T, chunk>> basis{};
      LEAGUE_UNROLL
      for (int k = 0; k < chunk; ++k) basis.v[k] = t.global(p.vector(min(first_vector + k, p.count - 1)))[i];
      sums.v[0] = sums.v[0] + convert<wide>(detail::sum_of_magnitudes(convert<wide>(w)));
      LEAGUE_UNROLL
      for (int k = 0; k < chunk; ++k) {
        sums.v[1 + 2 * k] = detail::inner_product(basis.v[k], w, sums.v[1 + 2 * k]);
        sums.v[2 + 2 * k] = detail::inner_product(basis.v[k], last, sums.v[2 + 2 * k]);
      }
    }
    LEAGUE_UNROLL
    for (int v = 0; v < values; ++v) {
      const wide total = t.warp_reduce(sums.v[v], plus{});
      if (t.lane() == 0) s.of[v][t.warp()] = total;
    }
  }

  void join_slices(team t, const wide* parts, int number) const {
    LEAGUE_NO_UNROLL
    for (int v = t.warp() + (number > 0 ? 1 : 0); v < values; v += threads / team::lanes) {
      wide total{};
      LEAGUE_UNROLL_BY(4)
      for (int i = t.lane(); i < slices; i += team::lanes) total = total + parts[v * slices + i];
      total = t.warp_reduce(total, plus{});
      if (t.lane() == 0) t.global(p.products)[2 * chunk * number + v] = total;
    }
  }
};

// A thread has a chunk of loads in flight for one element, so it takes one element at a time.
struct combined_squares {
  double squares;
};

template <>
inline constexpr int loads_in_flight<combined_squares> = 1;

template <class T>
struct combination_terms : summed<double> {
  using loaded = combined_squares;
  static constexpr int chunk = basis_chunk<T>;

  combination<T> c;

  loaded load(team t, index_t i) const {
    const arnoldi_problem<T>& p = c.p;
    const T* const factors = t.global(p.factors);
    T total = (p.count == 0 ? convert<T>(c.scale) : factors[0]) * t.global(p.vector(p.count))[i];
    LEAGUE_NO_UNROLL
    for (int first = 0; first < p.count; first += chunk) {
      local<vec<T, chunk>> basis{};
      LEAGUE_UNROLL
      for (int k = 0; k < chunk; ++k) basis.v[k] = t.global(p.vector(min(first + k, p.count - 1)))[i];
      LEAGUE_UNROLL
      for (int k = 0; k < chunk; ++k) total = detail::multiply_add(factors[1 + first + k], basis.v[k], total);
    }
    if (c.inverse_diagonal != nullptr) t.global(c.preconditioned)[i] = t.global(c.inverse_diagonal)[i] * total;
    t.global(p.vector(p.count))[i] = total;
    return {detail::real_product(total, total)};
  }

  void add(double& total, index_t /*i*/, loaded term) const { total += term.squares; }
};

LEAGUE_END_INLINE

// `most` is the largest count of the solve, by which the scratch is sized. Returns the squares of the combination.
template <class Unit, class T>
double arnoldi(const site<Unit>& at, arnoldi_part part, const combination<T>& c, int most,
               const row_pass<extend_inverse<T>>& inverse, const row_pass<find_factors<T>>& factors) {
  using kernel = basis_products_kernel<T>;
  const int resident = at.facts.processors * kernel::teams_per_processor;
  const int most_chunks = ceil_div(most, kernel::chunk);
  const int chunks = ceil_div(c.p.count, kernel::chunk);
  const auto slices =
      static_cast<int>(min<index_t>(ceil_div<index_t>(c.p.n, kernel::threads), max(1, resident / max(chunks, 1))));
  const scratch<wide_t<T>> partials(at, index_t{max(resident, most_chunks)} * kernel::values);
  const zeroed_words counters(at, most_chunks);
  const sum_space<combination_terms<T>> space(at, max<index_t>(c.p.n, 1));
  const host_result<double> squares(at);
  const bool has_products = part == arnoldi_part::all || part == arnoldi_part::products;
  auto last = space.sum({{}, c}, {squares.data()});
  if (part == arnoldi_part::products || c.p.n == 0) last.teams = 0;
  gpu::launch_phases(
      at, phase{has_products ? chunks * slices : 0, kernel{c.p, chunks, slices, partials.data(), counters.data()}},
      gpu::each_row(at, inverse), gpu::each_row(at, factors), last);
  return squares.value();
}

}  // namespace league::detail::gpu
