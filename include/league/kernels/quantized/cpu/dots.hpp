// The product of a few rows and quantised weights, as register-blocked dot products. The codes are read from memory
// once, in place, and become floats in registers.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/quantized/cpu/decode.hpp>
#include <league/kernels/quantized/cpu/tuning.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

inline constexpr int weight_dot_rows = 4;
inline constexpr int weight_dot_cols = vector_registers / 8;

// Rows of x, as ordered_x leaves them, by the weights' rows from `col`. A tile that overhangs repeats the last row.
template <int Rows, class Weights>
[[gnu::noinline]] void multiply_weight_dots(const float* x, index_t x_pitch, const Weights& w, index_t col,
                                            float (*out)[weight_dot_cols]) {
  using decoder = block_decoder<typename Weights::format>;
  constexpr int cols = weight_dot_cols;
  constexpr int chains = Rows == 1 ? 2 : 1;  // of each sum, to cover the latency of an addition
  const std::uint8_t* codes[cols];
  const typename Weights::scale* scales[cols];
  LEAGUE_EACH_REGISTER
  for (int j = 0; j < cols; ++j) {
    codes[j] = w.codes_at(min(col + j, w.rows - 1), 0);
    scales[j] = w.scale_at(min(col + j, w.rows - 1), 0);
  }
  vec<float> sums[Rows][cols][chains] = {};
  const auto add_run = [&](int j, const vec<float>(&run)[2], const float* at) __attribute__((always_inline)) {
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < 2 * Rows; ++i)
      sums[i / 2][j][i % chains] += load(at + i / 2 * x_pitch + i % 2 * width<float>) * run[i % 2];
  };
  const index_t runs = w.cols / weight_run;
  const index_t block_runs = (index_t{1} << w.block_bits) / weight_run;
  const index_t ahead = cols * w.pitch;
  for (index_t r = 0, scale = 0; r < runs; scale += w.scales.col_stride) {
    decoder blocks[cols];
    LEAGUE_EACH_REGISTER
    for (int j = 0; j < cols; ++j) blocks[j] = decoder(scales[j][scale]);
    const index_t end = min(runs, r + block_runs);
    do {
      // The next tile's codes, in the order of their addresses, so that the hardware follows one stream.
      for (int i = 0; i < cols * decoder::run_bytes; i += cache_line)
        prefetch(codes[0], ahead + r * cols * decoder::run_bytes + i);
      LEAGUE_EACH_REGISTER
      for (int j = 0; j < cols; ++j) {
        vec<float> run[2];
        blocks[j].read(codes[j] + r * decoder::run_bytes, run);
        add_run(j, run, x + r * weight_run);
      }
    } while (++r < end);
  }
  if (const index_t k = runs * weight_run; k < w.cols) {
    vec<float> last[cols][2];
    for (int j = 0; j < cols; ++j) {
      const index_t row = min(col + j, w.rows - 1);
      decoder(*w.scale_at(row, k)).read(w.codes_at(row, k), w.cols - k, last[j]);
      // A code that is not there could be worth more than any that is, and overflow.
      for (int i = 0; i < weight_run; ++i) {
        if (k + place_in_run<typename Weights::format>(i % 2, i / 2) >= w.cols) last[j][i % 2][i / 2] = 0;
      }
    }
    LEAGUE_EACH_REGISTER
    for (int j = 0; j < cols; ++j) add_run(j, last[j], x + k);
  }
  LEAGUE_EACH_REGISTER
  for (int i = 0; i < Rows * cols; ++i) {
    const vec<float>* const parts = sums[i / cols][i % cols];
    out[i / cols][i % cols] = sum_of<float>(chains == 2 ? parts[0] + parts[chains - 1] : parts[0]);
  }
}

template <class T, class C, class Weights, class Epilogue>
struct weight_dots_kernel {
  weight_product<T, C, Weights> problem;
  float* ordered_x;  // as floats, in the order of the decoder's runs, and with zeros to the end of the last
  index_t x_pitch;
  Epilogue epilogue;

  void operator()(team t) const {
    const product<T, C>& p = problem.shape;
    const index_t runs = ceil_div<index_t>(p.k, weight_run);
    const range mine = t.share(runs);
    for (index_t row = 0; row < p.m; ++row) {
      for (index_t run = mine.first; run < mine.last; ++run) order_run(row, run * weight_run);
    }
    t.barrier();
    constexpr index_t task_cols = cpu_weight_tuning::dot_task_cols;
    const range tasks = t.share(ceil_div(p.n, task_cols));
    for (index_t col = tasks.first * task_cols; col < min(p.n, tasks.last * task_cols); col += weight_dot_cols) {
      for (index_t row = 0; row < p.m; row += weight_dot_rows) multiply_tile<weight_dot_rows>(row, col);
    }
  }

  void order_run(index_t row, index_t k) const {
    const product<T, C>& p = problem.shape;
    vec<float> run[2] = {};
    for (int v = 0; v < 2 && k + v * width<float> < p.k; ++v) {
      const T* const from = p.a.at(row, k + v * width<float>);
      const int count = next_count<float>(p.k - k - v * width<float>);
      run[v] = p.a.col_stride == 1 ? load_first(from, count) : gather(from, p.a.col_stride, count);
    }
    store(ordered_x + row * x_pitch + k, as_decoded<0>(run, lane_numbers<vec<float>>{}));
    store(ordered_x + row * x_pitch + k + width<float>, as_decoded<1>(run, lane_numbers<vec<float>>{}));
  }

  template <int Vector, int... L>
  static vec<float> as_decoded(const vec<float> (&run)[2], std::integer_sequence<int, L...> /*lanes*/) {
    return __builtin_shufflevector(run[0], run[1], place_in_run<typename Weights::format>(Vector, L)...);
  }

  template <int Rows>
  void multiply_tile(index_t row, index_t col) const {
    const product<T, C>& p = problem.shape;
    if constexpr (Rows > 1) {
      if (p.m - row < Rows) return multiply_tile<Rows - 1>(row, col);
    }
    float sums[Rows][weight_dot_cols];
    cpu::multiply_weight_dots<Rows>(ordered_x + row * x_pitch, x_pitch, problem.w, col, sums);
    for (int i = 0; i < Rows; ++i) {
      for (int j = 0; j < weight_dot_cols && col + j < p.n; ++j)
        detail::store_sum(p, epilogue, sums[i][j], row + i, col + j, 0);
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
