// The compiler's vector types at the target's width, and arithmetic on vectors of real or complex numbers.
#pragma once

#include <utility>

#include <league/core/number.hpp>
#include <league/cpu/target.hpp>

// For a loop of at most 16 steps over an array of vectors, which stays in registers only if the loop is unrolled.
#ifdef __clang__
#define LEAGUE_EACH_REGISTER LEAGUE_PRAGMA(unroll)
#else
#define LEAGUE_EACH_REGISTER LEAGUE_PRAGMA(GCC unroll 16)
#endif

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <class Lane, int Count>
struct vector_of {
  using type [[gnu::vector_size(Count * sizeof(Lane))]] = Lane;
};

template <class T>
using lane_t = real_t<accumulator_t<T>>;

// Elements of T as they are computed on: 16-bit floats widened, complex numbers with their parts interleaved.
template <class T>
using vec = typename vector_of<lane_t<T>, vector_bytes / sizeof(lane_t<T>)>::type;

// The elements of T in a vec<T>.
template <class T>
inline constexpr int width = vector_bytes / sizeof(accumulator_t<T>);

// The lanes that one element takes.
template <class T>
inline constexpr int parts = is_complex<T> ? 2 : 1;

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(std::declval<V>()[0]);

template <class V>
using lane_numbers = std::make_integer_sequence<int, lane_count<V>>;

template <class V, class Lane, int... L>
inline V alternate(Lane even, Lane odd, std::integer_sequence<int, L...> /*lanes*/) {
  return V{(L % 2 == 0 ? even : odd)...};
}

template <class Lane>
inline vec<Lane> alternate(Lane even, Lane odd) {
  return alternate<vec<Lane>>(even, odd, lane_numbers<vec<Lane>>{});
}

template <class Lane>
inline vec<Lane> broadcast(Lane x) {
  return alternate(x, x);
}

template <int Distance, class V, int... L>
inline V swap_lanes(V v, std::integer_sequence<int, L...> /*lanes*/) {
  return __builtin_shufflevector(v, v, (L ^ Distance)...);
}

// Lane l takes the value of lane l ^ Distance. At distance 1 that exchanges real and imaginary parts.
template <int Distance, class V>
inline V swap_lanes(V v) {
  return swap_lanes<Distance>(v, lane_numbers<V>{});
}

template <int Distance, class V>
inline V fold_lanes(V v) {
  if constexpr (Distance < lane_count<V>) {
    v = fold_lanes<2 * Distance>(v);
    v += swap_lanes<Distance>(v);
  }
  return v;
}

// The sum of a vector's elements.
template <class T>
inline accumulator_t<T> sum_of(vec<T> v) {
  v = fold_lanes<parts<T>>(v);
  if constexpr (is_complex<T>) {
    return {v[0], v[1]};
  } else {
    return v[0];
  }
}

template <int Run, class V, int... L>
inline void exchange_runs(V& a, V& b, std::integer_sequence<int, L...> /*lanes*/) {
  constexpr int count = sizeof...(L);
  const V low = __builtin_shufflevector(a, b, ((L & Run) == 0 ? L : count + L - Run)...);
  b = __builtin_shufflevector(a, b, ((L & Run) == 0 ? L + Run : count + L)...);
  a = low;
}

// Transposes a square of elements, by exchanging the off-diagonal quarters of ever larger squares.
template <class T, int Side = 1>
inline void transpose(vec<T> (&rows)[width<T>]) {
  if constexpr (Side < width<T>) {
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < width<T>; ++r) {
      if ((r & Side) == 0) exchange_runs<Side * parts<T>>(rows[r], rows[r | Side], lane_numbers<vec<T>>{});
    }
    transpose<T, 2 * Side>(rows);
  }
}

// Lane l of the result is the sum of the lanes of v[l], and every vector is summed in the same order. It uses v up.
template <class Sum, int Run = 1>
[[gnu::always_inline]] inline vec<Sum> sums_of_each(vec<Sum>* v) {
  if constexpr (Run < width<Sum>) {
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < width<Sum>; i += 2 * Run) {
      exchange_runs<Run>(v[i], v[i + Run], lane_numbers<vec<Sum>>{});
      v[i] += v[i + Run];
    }
    return sums_of_each<Sum, 2 * Run>(v);
  } else {
    return v[0];
  }
}

// A number, spread out to multiply vectors or their conjugates.
template <class T, bool Complex = is_complex<T>>
struct factor {
  vec<T> value;

  factor() = default;
  explicit factor(T x, bool /*conjugate_vectors*/ = false) : value(broadcast(x)) {}

  vec<T> times(vec<T> v) const { return value * v; }
  vec<T> times_plus(vec<T> v, vec<T> addend) const { return value * v + addend; }
};

template <class T>
struct factor<T, true> {
  vec<T> straight;
  vec<T> crossed;

  factor() = default;
  explicit factor(T x, bool conjugate_vectors = false)
      : straight(alternate(x.re, conjugate_vectors ? -x.re : x.re)),
        crossed(alternate(conjugate_vectors ? x.im : -x.im, x.im)) {}

  vec<T> times(vec<T> v) const {
    const vec<T> first = straight * v;
    return crossed * swap_lanes<1>(v) + first;
  }
  vec<T> times_plus(vec<T> v, vec<T> addend) const { return crossed * swap_lanes<1>(v) + (straight * v + addend); }
};

// A caller's alpha or beta. One that is real scales each part alone, as `scaled` does.
template <class T, bool Complex = is_complex<T>>
struct scalar : factor<T> {
  using factor<T>::factor;
};

template <class T>
struct scalar<T, true> {
  factor<T> whole;
  bool is_real;

  explicit scalar(T x, bool conjugate_vectors = false) : whole(x, conjugate_vectors), is_real(is_zero(x.im)) {}

  vec<T> times(vec<T> v) const { return is_real ? whole.straight * v : whole.times(v); }
  vec<T> times_plus(vec<T> v, vec<T> addend) const {
    return is_real ? whole.straight * v + addend : whole.times_plus(v, addend);
  }
};

// A running sum of elementwise products. Complex ones keep their four real products apart until the end, so that a
// step is two multiply-adds and conjugation is free.
template <class T>
struct product_sum {
  vec<T> sums[parts<T>];

  void add(vec<T> a, vec<T> b) {
    sums[0] += a * b;
    if constexpr (is_complex<T>) sums[1] += swap_lanes<1>(a) * b;
  }

  void merge(const product_sum& other) {
    sums[0] += other.sums[0];
    if constexpr (is_complex<T>) sums[1] += other.sums[1];
  }

  // Element by element. For complex numbers, sums[0] holds (re re, im im) and sums[1] (im re, re im).
  vec<T> products() const {
    if constexpr (is_complex<T>) {
      const vec<T> real = sums[0] - swap_lanes<1>(sums[0]);
      const vec<T> imaginary = sums[1] + swap_lanes<1>(sums[1]);
      return alternate<lane_t<T>>(1, 0) != 0 ? real : imaginary;
    } else {
      return sums[0];
    }
  }

  accumulator_t<T> total([[maybe_unused]] bool conjugate_a, [[maybe_unused]] bool conjugate_b) const {
    if constexpr (is_complex<T>) {
      const T like = conjugate_if(conjugate_a == conjugate_b, sum_of<T>(sums[0]));
      const T unlike = sum_of<T>(sums[1]);
      return {like.re + like.im, (conjugate_a ? -unlike.re : unlike.re) + (conjugate_b ? -unlike.im : unlike.im)};
    } else {
      return sum_of<T>(sums[0]);
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
