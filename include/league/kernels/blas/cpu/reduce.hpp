// dot and norm2 on the CPU, in one pass. The length alone decides the blocks that are summed in registers and the parts
// that threads take, and parts are added in order.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/blas/cpu/stream.hpp>
#include <league/kernels/blas/square_sum.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Calls add(sum, read) for each vector of [first, last), where read(sequence) gives that vector, padded with zeros.
template <class T, class Sum, class Add>
[[gnu::always_inline]] inline Sum sum_vectors(index_t first, index_t last, Add add) {
  constexpr int chains = cpu_blas_tuning::chains;
  constexpr index_t width = cpu::width<T>;
  Sum sums[chains] = {};
  index_t i = first;
  for (; i + chains * width <= last; i += chains * width) {
    LEAGUE_EACH_REGISTER
    for (int c = 0; c < chains; ++c) add(sums[c], [at = i + c * width](auto x) { return x.get(at); });
  }
  for (; i < last; i += width) add(sums[0], [&](auto x) { return x.get(i, cpu::next_count<T>(last - i)); });
  LEAGUE_EACH_REGISTER
  for (int c = 1; c < chains; ++c) sums[0].merge(sums[c]);
  return sums[0];
}

template <class T>
struct dot_blocks {
  using element = T;
  using sum = accumulator_t<T>;
  static constexpr index_t block = cpu_blas_tuning::block_bytes / sizeof(T);

  dot_problem<T> p;

  bool is_contiguous() const { return p.x.stride == 1 && p.y.stride == 1; }

  template <bool Contiguous>
  sum of(index_t first, index_t last) const {
    const cpu::sequence<const T, Contiguous> x{p.x.data, p.x.stride};
    const cpu::sequence<const T, Contiguous> y{p.y.data, p.y.stride};
    const auto add = [&](auto& products, auto read) { products.add(read(x), read(y)); };
    return sum_vectors<T, cpu::product_sum<T>>(first, last, add).total(p.x.conjugate, p.y.conjugate);
  }
};

template <class Real>
struct square_vectors;

// In double, where no square can overflow or underflow.
template <>
struct square_vectors<float> {
  using wide_vec = cpu::vector_of<double, cpu::width<float>>::type;

  cpu::vec<double> sums[2];

  void add(cpu::vec<float> v) { add(v, cpu::lane_numbers<cpu::vec<double>>{}); }

  template <int... L>
  void add(cpu::vec<float> v, std::integer_sequence<int, L...> /*lanes*/) {
    const auto wide = __builtin_convertvector(v, wide_vec);
    const cpu::vec<double> low = __builtin_shufflevector(wide, wide, L...);
    const cpu::vec<double> high = __builtin_shufflevector(wide, wide, (L + cpu::width<double>)...);
    sums[0] += low * low;
    sums[1] += high * high;
  }

  void merge(const square_vectors& other) {
    sums[0] += other.sums[0];
    sums[1] += other.sums[1];
  }

  bool finish(square_sum<float>& result) const {
    result.sum = cpu::sum_of<double>(sums[0] + sums[1]);
    return true;
  }
};

// Unscaled, which is right whenever the total is far from both ends of the range: then nothing overflowed, and whatever
// underflowed is too small to matter.
template <>
struct square_vectors<double> {
  using words = cpu::vector_of<std::uint64_t, cpu::width<double>>::type;

  cpu::vec<double> sum;
  words bits_seen;  // tells a block of zeros from one that underflowed

  void add(cpu::vec<double> v) {
    sum += v * v;
    bits_seen |= bit_cast<words>(v);
  }

  void merge(const square_vectors& other) {
    sum += other.sum;
    bits_seen |= other.bits_seen;
  }

  // False if the block needs scaling.
  bool finish(square_sum<double>& result) const {
    constexpr std::uint64_t bias = 1023;
    constexpr std::uint64_t safe_exponent = 900;
    const double total = cpu::sum_of<double>(sum);
    const std::uint64_t exponent = bit_cast<std::uint64_t>(total) >> 52;
    if (exponent > bias - safe_exponent && exponent < bias + safe_exponent) {
      result.middle = total;
      return true;
    }
    std::uint64_t seen = 0;
    for (int lane = 0; lane < cpu::width<double>; ++lane) seen |= bits_seen[lane];
    return seen << 1 == 0;
  }
};

template <class T>
struct norm_blocks {
  using element = T;
  using sum = square_sum_for<T>;
  static constexpr index_t block = cpu_blas_tuning::block_bytes / sizeof(T);

  norm_problem<T> p;

  bool is_contiguous() const { return p.x.stride == 1; }

  template <bool Contiguous>
  sum of(index_t first, index_t last) const {
    const cpu::sequence<const T, Contiguous> x{p.x.data, p.x.stride};
    const auto add = [&](auto& squares, auto read) { squares.add(read(x)); };
    sum result{};
    if (sum_vectors<T, square_vectors<cpu::lane_t<T>>>(first, last, add).finish(result)) return result;
    for (index_t i = first; i < last; ++i) add_square(result, *p.x.at(0, i));
    return result;
  }
};

template <class Blocks>
struct cpu_reduce_kernel {
  static constexpr index_t block = Blocks::block;

  Blocks blocks;
  index_t part_length;
  index_t parts;
  typename Blocks::sum* part_sums;

  void operator()(cpu::team t) const {
    const cpu::range mine = t.share(parts);
    for (index_t part = mine.first; part < mine.last; ++part) {
      const index_t end = min(blocks.p.n, (part + 1) * part_length);
      typename Blocks::sum sum{};
      for (index_t first = part * part_length; first < end; first += block) {
        const index_t last = min(end, first + block);
        sum = sum +
              (blocks.is_contiguous() ? blocks.template of<true>(first, last) : blocks.template of<false>(first, last));
      }
      part_sums[part] = sum;
    }
  }
};

template <class Unit, class Blocks>
typename Blocks::sum cpu_reduce_parts(const site<Unit>& at, const Blocks& blocks, int threads) {
  using sum = typename Blocks::sum;
  using kernel = cpu_reduce_kernel<Blocks>;
  const index_t part_length = round_up(ceil_div(blocks.p.n, cpu_blas_tuning::most_parts), kernel::block);
  const index_t parts = ceil_div(blocks.p.n, part_length);
  sum sums[cpu_blas_tuning::most_parts];  // a CPU device shares the host's address space
  cpu::launch(at, threads, kernel{blocks, part_length, parts, sums});
  sum total{};
  for (index_t part = 0; part < parts; ++part) total = total + sums[part];
  return total;
}

// Not inlined, so that every caller gets the same bits.
template <class Blocks>
[[gnu::noinline]] typename Blocks::sum sum_one_block(const Blocks& blocks) {
  return typename Blocks::sum{} + blocks.template of<true>(0, blocks.p.n);
}

// One contiguous block on the host takes less time than a launch.
template <class Unit, class Blocks>
inline typename Blocks::sum cpu_reduce_blocks(const site<Unit>& at, const Blocks& blocks, double elements) {
  if (at.where.is_host() && blocks.p.n <= cpu_reduce_kernel<Blocks>::block && blocks.is_contiguous())
    return sum_one_block(blocks);
  return cpu_reduce_parts(at, blocks, threads_to_stream<typename Blocks::element>(elements));
}

template <class Unit, class T>
accumulator_t<T> cpu_dot(const site<Unit>& at, const dot_problem<T>& p) {
  return cpu_reduce_blocks(at, dot_blocks<T>{p}, 2 * static_cast<double>(p.n));
}

template <class Unit, class T>
real_t<accumulator_t<T>> cpu_norm2(const site<Unit>& at, const norm_problem<T>& p) {
  return cpu_reduce_blocks(at, norm_blocks<T>{p}, static_cast<double>(p.n)).root();
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
