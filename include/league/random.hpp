// Reproducible random numbers, after OpenRAND (arXiv 2310.19925). Nothing is stored between calls: a number
// depends only on its seed, its stream and its place in that stream.
#pragma once

#include <array>
#include <limits>

#include <league/copy.hpp>
#include <league/kernels/random/run.hpp>

namespace league {

// Philox4x32-10, as in Random123.
constexpr std::array<std::uint32_t, 4> philox4x32(std::array<std::uint32_t, 4> counter,
                                                  std::array<std::uint32_t, 2> key) {
  const detail::philox_block b = detail::philox({counter[0], counter[1], counter[2], counter[3]}, key[0], key[1]);
  return {b.w0, b.w1, b.w2, b.w3};
}

// A sequence of 2^64 random words, cheap enough to make one for each particle inside a target region. Different seeds
// and different streams are independent. It is a UniformRandomBitGenerator, and trivially copyable.
class random_engine {
 public:
  using result_type = std::uint32_t;

  // `counter` is the number of words to skip.
  explicit random_engine(std::uint64_t seed, std::uint64_t stream = 0, std::uint64_t counter = 0)
      : seed_(seed), stream_(stream), counter_(counter) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  result_type operator()() {
    if (!has_block_) block_ = detail::random_block(seed_, stream_, counter_ / 4);
    const std::uint64_t place = counter_++ % 4;
    has_block_ = place < 3;
    const std::uint64_t low = detail::joined_words(block_.w0, block_.w1);
    const std::uint64_t high = detail::joined_words(block_.w2, block_.w3);
    return detail::low_word((place < 2 ? low : high) >> (place % 2 * 32));
  }

  // The words used so far, with which a new engine carries on.
  std::uint64_t counter() const { return counter_; }

  // In [0, 1). It takes one word, or two for double.
  template <class T = double>
  T uniform() {
    static_assert(detail::is_random_real<T>, "league: random numbers are float, double, half or bfloat16");
    return detail::unit_uniform<T>(bits<T>());
  }

  // With mean 1. It takes one word, or two for double.
  template <class T = double>
  T exponential() {
    static_assert(detail::is_random_real<T>, "league: random numbers are float, double, half or bfloat16");
    return detail::convert<T>(detail::unit_exponential<detail::accumulator_t<T>>(bits<T>()));
  }

  // With mean 0 and variance 1. It takes two words, or four for double.
  template <class T = double>
  T normal() {
    static_assert(detail::is_random_real<T>, "league: random numbers are float, double, half or bfloat16");
    const auto for_radius = bits<T>();
    return detail::convert<T>(detail::unit_normals<detail::accumulator_t<T>>(for_radius, bits<T>()).first);
  }

  // From low to high, both included, each equally likely, in the type named or else their common one. The two may come
  // in either order. By Lemire's method (ACM TOMACS 29(1), 2019), which rarely divides and rarely draws again.
  template <class Wanted = void, class Low, class High,
            class Integer = std::conditional_t<std::is_void_v<Wanted>, std::common_type_t<Low, High>, Wanted>>
  Integer uniform_int(Low low, High high) {
    static_assert(detail::all_integers<Low, High, Integer> && sizeof(Integer) <= 8,
                  "league: uniform_int takes two integers");
    using word = detail::random_bits_t<Integer>;
    using wide = std::conditional_t<sizeof(word) == 8, __uint128_t, std::uint64_t>;
    const bool is_reversed = static_cast<__int128_t>(high) < static_cast<__int128_t>(low);
    const word least = is_reversed ? static_cast<word>(high) : static_cast<word>(low);
    const word count = (is_reversed ? static_cast<word>(low) : static_cast<word>(high)) - least + 1;
    if (count == 0) return static_cast<Integer>(bits<word>());  // the whole range
    wide scaled = static_cast<wide>(bits<word>()) * count;
    if (static_cast<word>(scaled) < count) {
      const word surplus = (word{0} - count) % count;
      while (static_cast<word>(scaled) < surplus) scaled = static_cast<wide>(bits<word>()) * count;
    }
    return static_cast<Integer>(least + static_cast<word>(scaled >> (8 * sizeof(word))));
  }

 private:
  template <class T>
  detail::random_bits_t<T> bits() {
    const std::uint32_t low = operator()();
    if constexpr (sizeof(T) == 8) {
      return detail::joined_words(low, operator()());
    } else {
      return low;
    }
  }

  std::uint64_t seed_;
  std::uint64_t stream_;
  std::uint64_t counter_;
  detail::philox_block block_{};
  bool has_block_ = false;
};

// Element i of v, in row-major order, becomes draw offset + i of the seed: the number in [0, 1) that
// random_engine(seed).uniform<T>() gives at that turn. The bits are the same on every device and at every thread count.
// A view that is not dense and row-major takes scratch of its own size.
template <class V, class Unit = detail::this_unit, detail::if_any_operand<V> = 0>
void fill_uniform(V&& v, std::uint64_t seed, std::uint64_t offset = 0) {
  detail::run_random_fill<detail::uniform_draws, Unit>("fill_uniform", detail::output_view(v), seed, offset);
}

// The same with normal numbers of mean 0 and variance 1. Devices may differ in their last bits.
template <class V, class Unit = detail::this_unit, detail::if_any_operand<V> = 0>
void fill_normal(V&& v, std::uint64_t seed, std::uint64_t offset = 0) {
  detail::run_random_fill<detail::normal_draws, Unit>("fill_normal", detail::output_view(v), seed, offset);
}

}  // namespace league
