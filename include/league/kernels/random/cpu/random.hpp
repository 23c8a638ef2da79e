// Random fills on a CPU. Vector lanes take consecutive blocks, and the only traffic is the output.
#pragma once

#include <cstring>

#include <league/cpu/launch.hpp>
#include <league/cpu/simd_integer.hpp>
#include <league/kernels/random/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Consecutive blocks of stream 0, with each of the four words in an array of its own.
class philox_run {
 public:
  static constexpr int length = 64;  // chosen: several of the widest vectors, in a small part of L1

  philox_block operator[](int i) const { return {words_[0][i], words_[1][i], words_[2][i], words_[3][i]}; }

  // A word is the low half of a 64-bit lane. What collects in the high half never reaches it.
  void make(std::uint64_t seed, std::uint64_t first_block) {
    namespace constants = philox_constants;
    cpu::wide_words counters{};
    for (int lane = 0; lane < lanes; ++lane) counters[lane] = first_block + static_cast<std::uint64_t>(lane);
    for (int first = 0; first < length; first += side_by_side * lanes) {
      cpu::wide_words c[side_by_side][4] = {};
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < side_by_side; ++v, counters += lanes) {
        c[v][0] = counters;
        c[v][1] = counters >> 32;
      }
      cpu::wide_words key0 = cpu::wide_words{} + low_word(seed);
      cpu::wide_words key1 = cpu::wide_words{} + high_word(seed);
      LEAGUE_EACH_REGISTER
      for (int round = 0; round < constants::rounds;
           ++round, key0 += constants::key_step0, key1 += constants::key_step1) {
        LEAGUE_EACH_REGISTER
        for (int v = 0; v < side_by_side; ++v) {
          const cpu::wide_words product0 = cpu::multiply_low_words(c[v][0], constants::factor0);
          const cpu::wide_words product1 = cpu::multiply_low_words(c[v][2], constants::factor1);
          c[v][0] = (product1 >> 32) ^ c[v][1] ^ key0;
          c[v][1] = product1;
          c[v][2] = (product0 >> 32) ^ c[v][3] ^ key1;
          c[v][3] = product0;
        }
      }
      LEAGUE_EACH_REGISTER
      for (int i = 0; i < 4 * side_by_side; ++i) {
        const auto low = __builtin_convertvector(c[i / 4][i % 4], narrow_words);
        std::memcpy(&words_[i % 4][first + i / 4 * lanes], &low, sizeof low);
      }
    }
  }

 private:
  static constexpr int lanes = cpu::lane_count<cpu::wide_words>;
  static constexpr int side_by_side = 2;  // chosen: covers a product's latency within 16 registers
  using narrow_words = cpu::vector_of<std::uint32_t, lanes>::type;

  std::uint32_t words_[4][length];
};

// A build in which the loop cannot be vectorised, as under a sanitizer, is still right.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

template <class Draws, class T>
struct cpu_random_kernel {
  static constexpr int run_blocks = philox_run::length;
  static constexpr int run = run_blocks * draws_per_block<T>;

  fill_problem<T> p;

  index_t runs() const { return ceil_div<index_t>(p.blocks(), run_blocks); }

  void operator()(cpu::team t) const {
    const cpu::range mine = t.share(runs());
    for (index_t r = mine.first; r < mine.last; ++r) {
      const std::uint64_t block = p.first_block + static_cast<std::uint64_t>(r) * run_blocks;
      const index_t start = r * run - p.skipped;
      const index_t first = max<index_t>(start, 0);
      const index_t count = min(start + run, p.count) - first;
      if (count == run) {
        draw_run(p.seed, block, p.data + first);
      } else {
        T whole[run];
        draw_run(p.seed, block, whole);
        std::memcpy(p.data + first, whole + (first - start), static_cast<std::size_t>(count) * sizeof(T));
      }
    }
  }

  // Not inlined, so that a draw meets the same instructions wherever it falls.
  // For Intel's AVX-512, clang would otherwise choose vectors of half the width.
  [[gnu::noinline]] LEAGUE_WHOLE_VECTORS static void draw_run(std::uint64_t seed, std::uint64_t first_block, T* to) {
    philox_run blocks;
    blocks.make(seed, first_block);
    LEAGUE_VECTORIZE(cpu::vector_bytes / 4)
    for (int i = 0; i < run_blocks; ++i) Draws::write(blocks[i], to + i * draws_per_block<T>);
  }
};

#ifdef __clang__
#pragma clang diagnostic pop
#endif

template <class Draws, class Unit, class T>
void cpu_fill_random(const site<Unit>& at, const fill_problem<T>& p) {
  constexpr double blocks_worth_a_thread = 2048;  // chosen: about ten microseconds
  cpu::launch(at, cpu::threads_for(static_cast<double>(p.blocks()), blocks_worth_a_thread),
              cpu_random_kernel<Draws, T>{p});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
