// A step of Arnoldi's process on the CPU. A block of w stays in the first-level cache while the basis streams past it,
// four vectors at a time. The length alone decides the blocks and the parts, which are added in order.
#pragma once

#include <algorithm>

#include <league/cpu/groups.hpp>
#include <league/kernels/blas/cpu/reduce.hpp>
#include <league/kernels/gmres/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

inline constexpr int basis_streams = 4;  // chosen: their sums fit 16 registers

template <class T>
inline constexpr index_t basis_block = 8192 / sizeof(T);  // chosen: long enough for the prefetchers to follow

// Calls step(read, i, count) for each vector of [first, last), where read(pointer) gives it, padded with zeros.
template <class T, class Step>
[[gnu::always_inline]] inline void for_vectors_of(index_t first, index_t last, Step step) {
  index_t i = first;
  for (; i + cpu::width<T> <= last; i += cpu::width<T>)
    step([i](const T* v) { return cpu::load(v + i); }, i, cpu::width<T>);
  const auto rest = static_cast<int>(last - i);
  if (rest > 0) step([i, rest](const T* v) { return cpu::load_first(v + i, rest); }, i, rest);
}

template <class T>
struct cpu_basis_products_kernel {
  using wide = wide_t<T>;

  arnoldi_problem<T> p;
  index_t part_length;
  wide* partials;  // the products of each part

  index_t values() const { return 1 + 2 * p.padded_count(); }

  void operator()(cpu::team t) const {
    const cpu::range mine = t.share(ceil_div(p.n, part_length));
    for (index_t part = mine.first; part < mine.last; ++part) {
      wide* const sums = partials + part * values();
      std::fill_n(sums, values(), wide{});
      const index_t end = min(p.n, (part + 1) * part_length);
      for (index_t first = part * part_length; first < end; first += basis_block<T>) {
        const index_t last = min(end, first + basis_block<T>);
        const T* const w = p.vector(p.count) + first;
        const auto magnitude = [w](index_t i) { return static_cast<double>(detail::sum_of_magnitudes(w[i])); };
        sums[0] = sums[0] + convert<wide>(cpu::lone_lane::sum(last - first, magnitude));
        for (int k = 0; k < p.count; k += basis_streams) add_products(k, first, last, sums + 1 + 2 * k);
      }
    }
  }

  void add_products(int first_vector, index_t first, index_t last, wide* sums) const {
    const T* const right[2] = {p.vector(p.count), p.vector(p.count - 1)};
    const T* left[basis_streams];
    for (int k = 0; k < basis_streams; ++k) left[k] = p.vector(min(first_vector + k, p.count - 1));
    cpu::product_sum<T> products[2 * basis_streams] = {};
    for_vectors_of<T>(first, last, [&](auto read, index_t /*i*/, int /*count*/) {
      LEAGUE_EACH_REGISTER
      for (int k = 0; k < 2 * basis_streams; ++k) products[k].add(read(left[k / 2]), read(right[k % 2]));
    });
    LEAGUE_EACH_REGISTER
    for (int k = 0; k < 2 * basis_streams; ++k) sums[k] = sums[k] + convert<wide>(products[k].total(true, false));
  }
};

template <class T>
struct combination_blocks {
  using sum = double;
  static constexpr index_t block = basis_block<T>;

  arnoldi_problem<T> p;
  combination<T> c;

  static bool is_contiguous() { return true; }

  template <bool Contiguous>
  sum of(index_t first, index_t last) const {
    T* const w = p.vector(p.count);
    const T scale = p.count == 0 ? convert<T>(c.scale) : p.factors[0];
    if (p.count == 0) std::for_each(w + first, w + last, [scale](T& x) { x = scale * x; });
    for (int k = 0; k < p.count; k += basis_streams) add_vectors(k, k == 0 ? scale : convert<T>(1), first, last);
    if (c.inverse_diagonal != nullptr) {
      std::transform(w + first, w + last, c.inverse_diagonal + first, c.preconditioned + first,
                     [](T x, T y) { return x * y; });
    }
    return cpu::lone_lane::sum(last - first, [v = w + first](index_t i) { return detail::real_product(v[i], v[i]); });
  }

  void add_vectors(int first_vector, T scale, index_t first, index_t last) const {
    T* const w = p.vector(p.count);
    const cpu::factor<T> own(scale);
    const T* vectors[basis_streams];
    cpu::factor<T> factors[basis_streams];
    for (int k = 0; k < basis_streams; ++k) {
      vectors[k] = p.vector(min(first_vector + k, p.count - 1));
      factors[k] = cpu::factor<T>(p.factors[1 + first_vector + k]);
    }
    for_vectors_of<T>(first, last, [&](auto read, index_t i, int count) {
      cpu::vec<T> total = own.times(read(w));
      LEAGUE_EACH_REGISTER
      for (int k = 0; k < basis_streams; ++k) total = factors[k].times_plus(read(vectors[k]), total);
      count == cpu::width<T> ? cpu::store(w + i, total) : cpu::store_first(w + i, total, count);
    });
  }
};

// Every step takes the same threads, so that a row stays in one core's cache.
template <class T>
int threads_for_basis(index_t n, int most) {
  return threads_to_stream<T>(static_cast<double>(n) * max(most, 11));
}

template <class Unit, class T>
void cpu_basis_products(const site<Unit>& at, const arnoldi_problem<T>& p, int most) {
  constexpr index_t most_parts = 256;  // chosen: each has a row of sums, which one thread adds
  const index_t part_length = round_up(ceil_div(p.n, most_parts), basis_block<T>);
  const index_t parts = ceil_div(p.n, part_length);
  const scratch<wide_t<T>> partials(at, parts * (1 + 2 * round_up(most, basis_chunk<T>)));
  const cpu_basis_products_kernel<T> kernel{p, part_length, partials.data()};
  cpu::launch(at, threads_for_basis<T>(p.n, most), kernel);
  std::fill_n(p.products, kernel.values(), wide_t<T>{});  // a CPU device shares the host's address space
  for (index_t part = 0; part < parts; ++part) {
    for (index_t v = 0; v < kernel.values(); ++v)
      p.products[v] = p.products[v] + partials.data()[part * kernel.values() + v];
  }
}

template <class Unit, class T>
double cpu_combine(const site<Unit>& at, const combination<T>& c, int most) {
  return detail::cpu_reduce_parts(at, combination_blocks<T>{c.p, c}, threads_for_basis<T>(c.p.n, most));
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
