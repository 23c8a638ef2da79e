// Sums and prefix sums of real numbers in cache, in SIMD vectors.
#pragma once

#include <league/kernels/algorithm/cpu/piece.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Op, class T = typename Op::accumulator>
inline constexpr bool sums_in_vectors = Op::commutes && (std::is_same_v<T, float> || std::is_same_v<T, double> ||
                                                         (std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)));

// Sums of T, a vector at a time. Integers are unsigned here, so that they wrap.
template <class T>
struct vector_sums {
  using lane = std::conditional_t<std::is_integral_v<T>, unsigned_of<sizeof(T)>, T>;
  static constexpr int width = cpu::vector_bytes / sizeof(T);
  static constexpr int group = 16 / sizeof(T);
  using number = std::make_signed_t<unsigned_of<sizeof(T)>>;
  using vec = typename cpu::vector_of<lane, width>::type;
  using lanes = std::make_integer_sequence<int, width>;

  // Adding -0 changes nothing, where +0 would change a -0.
  static vec nothing() { return -vec{}; }

  static vec load(const T* from) {
    vec v;
    __builtin_memcpy(&v, from, sizeof v);
    return v;
  }

  template <int... L>
  static auto lane_numbers(std::integer_sequence<int, L...> /*lanes*/) {
    return typename cpu::vector_of<number, width>::type{L...};
  }

  // Lanes from `first` up to `last`, and nothing in the others. A whole vector is read.
  static vec load_lanes(const T* from, index_t first, index_t last) {
    const auto numbers = lane_numbers(lanes{});
    return ((numbers >= static_cast<number>(first)) & (numbers < static_cast<number>(last))) != 0 ? load(from)
                                                                                                  : nothing();
  }

  // Shuffles are cheapest within a group of 16 bytes, so each group is scanned by itself first.
  template <int Distance, int... L>
  static vec scan_groups(vec v, std::integer_sequence<int, L...> all) {
    if constexpr (Distance < group) {
      const vec shifted = __builtin_shufflevector(
          v, nothing(), (L % group >= Distance ? L - Distance : width + L + group - Distance)...);
      return scan_groups<2 * Distance>(v + shifted, all);
    } else {
      return v;
    }
  }

  // Every lane of `totals` has the sum of its group. The groups double until they are the whole vector.
  template <int Group, int... L>
  static void join_groups(vec& prefixes, vec& totals, std::integer_sequence<int, L...> all) {
    if constexpr (Group < width) {
      const vec other = cpu::swap_lanes<Group>(totals);
      prefixes += __builtin_shufflevector(other, nothing(), ((L & Group) != 0 ? L : width + L)...);
      totals += other;
      join_groups<2 * Group>(prefixes, totals, all);
    }
  }

  template <int... L>
  static vec last_of_group(vec v, std::integer_sequence<int, L...> /*lanes*/) {
    return __builtin_shufflevector(v, v, (L | (group - 1))...);
  }

  // At most `short_segment` values, with no branch on their number. That many can be read.
  static T reduce_few(const T* from, index_t count) {
    vec sum = load_lanes(from, 0, count);
    LEAGUE_EACH_REGISTER
    for (int i = width; i < cpu_algorithm_tuning::short_segment; i += width) sum += load_lanes(from + i, 0, count - i);
    return static_cast<T>(cpu::fold_lanes<1>(sum)[0]);
  }

  static T reduce(const T* from, index_t count) {
    if (count < width) {
      lane sum = nothing()[0];
      LEAGUE_SCALAR_LOOP
      for (index_t i = 0; i < count; ++i) sum += static_cast<lane>(from[i]);
      return static_cast<T>(sum);
    }
    constexpr int chains = cpu_algorithm_tuning::vector_chains;
    vec sums[chains];
    LEAGUE_EACH_REGISTER
    for (int c = 0; c < chains; ++c) sums[c] = nothing();
    index_t i = 0;
    LEAGUE_SCALAR_LOOP
    for (; i + chains * width <= count; i += chains * width) {
      LEAGUE_EACH_REGISTER
      for (int c = 0; c < chains; ++c) sums[c] += load(from + i + c * width);
    }
    if (i < count) {
      LEAGUE_EACH_REGISTER
      for (int c = 0; c < chains; ++c) {  // a vector that would pass the end moves back, and drops what it repeats
        const index_t at = min(i + c * width, count - width);
        sums[c] += load_lanes(from + at, i + c * width - at, width);
      }
    }
    LEAGUE_EACH_REGISTER
    for (int c = 1; c < chains; ++c) sums[0] += sums[c];
    return static_cast<T>(cpu::fold_lanes<1>(sums[0])[0]);
  }

  LEAGUE_ONE_COPY static T reduce_streams(const T* from, index_t apart) {
    return sum_streams([=](int stream, index_t i) { return load(from + stream * apart + i); });
  }

  // One turn of each stream, side by side. read(stream, i) gives a vector.
  template <class Read>
  [[gnu::always_inline]] static T sum_streams(Read read) {
    constexpr int streams = cpu_algorithm_tuning::streams;
    vec sums[2 * streams];
    LEAGUE_EACH_REGISTER
    for (int c = 0; c < 2 * streams; ++c) sums[c] = read(c / 2, c % 2 * width);
    LEAGUE_SCALAR_LOOP
    for (index_t i = 2 * width; i < turn_of<T>; i += 2 * width) {
      LEAGUE_EACH_REGISTER
      for (int c = 0; c < 2 * streams; ++c) sums[c] += read(c / 2, c % 2 * width + i);
    }
    vec sum = sums[0] + sums[1];
    LEAGUE_EACH_REGISTER
    for (int c = 2; c < 2 * streams; c += 2) sum += sums[c] + sums[c + 1];
    return static_cast<T>(cpu::fold_lanes<1>(sum)[0]);
  }

  static void scan(const T* from, index_t count, T* to, std::uintptr_t ahead) {
    constexpr index_t line = cpu::line_of<T>;
    vec carry = nothing();
    index_t i = 0;
    LEAGUE_SCALAR_LOOP
    for (; i + line <= count; i += line) {
      prefetch_byte(ahead, i * index_t{sizeof(T)});
      LEAGUE_EACH_REGISTER
      for (int j = 0; j < line; j += width) {
        vec prefixes = scan_groups<1>(load(from + i + j), lanes{});
        vec totals = last_of_group(prefixes, lanes{});
        join_groups<group>(prefixes, totals, lanes{});
        prefixes += carry;
        __builtin_memcpy(to + i + j, &prefixes, sizeof prefixes);
        carry += totals;
      }
    }
    lane sum = carry[0];
    LEAGUE_SCALAR_LOOP
    for (; i < count; ++i) to[i] = static_cast<T>(sum += static_cast<lane>(from[i]));
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
