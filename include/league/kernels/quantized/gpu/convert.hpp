// quantize and dequantize on a GPU. Each reads its input from device memory once.
#pragma once

#include <league/gpu/groups.hpp>
#include <league/kernels/quantized/encode.hpp>
#include <league/kernels/quantized/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A group of lanes takes a block. Its second reading of the weights comes from the cache.
template <class T, class Format>
struct quantize_block {
  strided_rows<const T> w;
  new_weights<Format> q;
  weight_report* report;

  struct larger {
    std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const { return max(a, b); }
  };

  template <class Group>
  void operator()(Group g, index_t row, index_t block) const {
    const index_t first = block << q.block_bits;
    const index_t count = min(q.cols - first, index_t{1} << q.block_bits);
    const T* const from = g.global(w.at(row, first));
    std::uint32_t largest = 0;
    LEAGUE_UNROLL_BY(4)
    for (index_t i = g.first; i < count; i += g.step) largest = max(largest, size_bits(weight(from, i)));
    largest = g.reduce(largest, larger{});
    if (largest >= infinite_size) {
      for (index_t i = g.first; i < count; i += g.step) {
        if (size_bits(weight(from, i)) < infinite_size) continue;
        return g.raise(&report->not_finite, (q.rows - row) * q.cols - first - i);
      }
      return;
    }
    local<block_encoder<Format>> encoder = block_encoder<Format>(largest);
    if (g.leads()) *g.global(q.scales.at(row, block)) = encoder.scale();
    constexpr int each = codes_per_byte<Format>;
    for (index_t byte = g.first; byte < ceil_div<index_t>(count, each); byte += g.step) {
      unsigned codes = encoder.code(weight(from, byte * each));
      if (each == 2 && 2 * byte + 1 < count) codes |= encoder.code(weight(from, 2 * byte + 1)) << 4;
      g.global(q.codes_at(row, first))[byte] = static_cast<std::uint8_t>(codes);
    }
  }

  float weight(const T* from, index_t i) const { return convert<float>(from[i * w.col_stride]); }
};

// A thread takes the weights of one 16-byte store.
template <class Weights, class T>
struct dequantize_kernel {
  using shared = no_shared;
  using format = typename Weights::format;
  static constexpr int threads = 256;
  static constexpr int run = per_chunk<T>;
  static constexpr int run_bytes = run / codes_per_byte<format>;

  Weights q;
  strided_rows<T> out;
  index_t row_runs;

  void operator()(team t, shared& /*none*/) const {
    const index_t number = t.index() * threads + t.thread();
    const index_t row = number / row_runs;
    const index_t col = (number - row * row_runs) * run;
    if (row >= q.rows) return;
    const std::uint8_t* const from = t.global(q.codes_at(row, col));
    const float scale = scale_value(*t.global(q.scale_at(row, col)));
    T* const to = t.global(out.at(row, col));
    if (col + run <= q.cols && out.col_stride == 1 && rows_aligned(to, 0, chunk_bytes) &&
        rows_aligned(from, 0, run_bytes)) {
      local<vec<std::uint8_t, run_bytes>> bytes = load<run_bytes>(from);
      local<vec<T, run>> values{};
      LEAGUE_UNROLL
      for (int i = 0; i < run; ++i) values.v[i] = value(bytes.v[i / codes_per_byte<format>], i, scale);
      store(to, values);
    } else {
      LEAGUE_NO_UNROLL
      for (int i = 0; i < run && col + i < q.cols; ++i)
        to[i * out.col_stride] = value(from[i / codes_per_byte<format>], i, scale);
    }
  }

  // Pinned, or AMD's compiler would round the product to half in one step, where other devices take two.
  template <class Team = team>
  static T value(unsigned byte, int i, float scale) {
    const float product = code_value<format>(format::bits == 8 ? byte : byte >> (i % 2 * 4) & 15U) * scale;
    return convert<T>(Team::arch::pinned(product));
  }
};

LEAGUE_END_INLINE

template <class Unit, class T, class Format>
weight_report quantize_weights(const site<Unit>& at, strided_rows<const T> w, const new_weights<Format>& q) {
  const tally<weight_report> report(at);
  const index_t length = min(q.cols, index_t{1} << q.block_bits);
  gpu::launch_phases(at, report,
                     gpu::each_row(at, q.rows, q.row_blocks(), length, quantize_block<T, Format>{w, q, report.data()}));
  return report.value();
}

template <class Unit, class Weights, class T>
void dequantize_weights(const site<Unit>& at, const Weights& q, strided_rows<T> out) {
  using kernel = dequantize_kernel<Weights, T>;
  const index_t row_runs = ceil_div<index_t>(q.cols, kernel::run);
  gpu::launch(at, ceil_div<index_t>(q.rows * row_runs, kernel::threads), kernel{q, out, row_runs});
}

}  // namespace league::detail::gpu
