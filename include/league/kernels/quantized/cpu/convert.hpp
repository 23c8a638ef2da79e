// quantize and dequantize on the CPU. Threads share the blocks.
#pragma once

#include <league/cpu/groups.hpp>
#include <league/kernels/quantized/cpu/decode.hpp>
#include <league/kernels/quantized/encode.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <class T, class Format>
struct quantize_block {
  strided_rows<const T> w;
  new_weights<Format> q;
  weight_report* report;

  LEAGUE_WHOLE_VECTORS void operator()(lone_lane g, index_t row, index_t block) const {
    const index_t first = block << q.block_bits;
    const index_t last = min(q.cols, first + (index_t{1} << q.block_bits));
    int_vec sizes{};
    for (index_t col = first; col < last; col += width<float>) {
      const int_vec next = detail::bit_cast<int_vec>(weights_at(row, col, last)) & 0x7fffffff;
      sizes = next > sizes ? next : sizes;
    }
    std::uint32_t largest = 0;
    for (int lane = 0; lane < width<float>; ++lane) largest = max(largest, static_cast<std::uint32_t>(sizes[lane]));
    if (largest >= infinite_size) {
      index_t col = first;
      while (is_finite(convert<float>(*w.at(row, col)))) ++col;
      return g.raise(&report->not_finite, (q.rows - row) * q.cols - col);
    }
    const block_encoder<Format> encoder(largest);
    *q.scales.at(row, block) = encoder.scale();
    for (index_t col = first; col < last; col += weight_slice) encode_slice(encoder, row, col, last);
  }

  // Zeros from `last` on.
  [[gnu::always_inline]] vec<float> weights_at(index_t row, index_t col, index_t last) const {
    return w.col_stride == 1 && col + width<float> <= last ? load(w.at(row, col)) : gathered(row, col, last);
  }

  [[gnu::noinline]] vec<float> gathered(index_t row, index_t col, index_t last) const {
    return col < last ? gather(w.at(row, col), w.col_stride, next_count<float>(last - col)) : vec<float>{};
  }

  [[gnu::always_inline]] void encode_slice(const block_encoder<Format>& encoder, index_t row, index_t col,
                                           index_t last) const {
    constexpr int each = codes_per_byte<Format>;
    float weights[weight_slice];
    for (int i = 0; i < weight_slice; i += width<float>) store(weights + i, weights_at(row, col + i, last));
    const auto count = static_cast<int>(min<index_t>(last - col, weight_slice));
    std::uint8_t bytes[weight_slice];
#pragma omp simd
    for (int i = 0; i < weight_slice; ++i) bytes[i] = static_cast<std::uint8_t>(encoder.code(weights[i]));
    if constexpr (each == 2) {
      if (count % 2 == 1) bytes[count] = 0;
      vector_of<std::uint16_t, weight_slice / 2>::type pairs;
      __builtin_memcpy(&pairs, bytes, sizeof pairs);
      const auto packed = __builtin_convertvector(pairs | pairs >> 4, vector_of<std::uint8_t, weight_slice / 2>::type);
      __builtin_memcpy(bytes, &packed, sizeof packed);
    }
    if (count == weight_slice) {
      __builtin_memcpy(q.codes_at(row, col), bytes, weight_slice / each);
    } else {
      __builtin_memcpy(q.codes_at(row, col), bytes, static_cast<std::size_t>(ceil_div(count, each)));
    }
  }
};

template <class Weights, class T>
struct dequantize_block {
  using format = typename Weights::format;

  Weights q;
  strided_rows<T> out;

  void operator()(lone_lane /*g*/, index_t row, index_t block) const {
    const index_t first = block << q.block_bits;
    const index_t last = min(q.cols, first + (index_t{1} << q.block_bits));
    const block_decoder<format> decoder(*q.scales.at(row, block));
    for (index_t col = first; col < last; col += weight_run) {
      vec<float> run[2];
      decoder.read(q.codes_at(row, col), last - col, run);
      put(row, col, last, in_order<0>(run, lane_numbers<vec<float>>{}));
      put(row, col + width<float>, last, in_order<1>(run, lane_numbers<vec<float>>{}));
    }
  }

  template <int Half, int... L>
  static vec<float> in_order(const vec<float> (&run)[2], std::integer_sequence<int, L...> /*lanes*/) {
    if constexpr (format::bits == 8) return run[Half];
    return __builtin_shufflevector(run[0], run[1], (L % 2 * width<float> + (Half * width<float> + L) / 2)...);
  }

  void put(index_t row, index_t col, index_t last, vec<float> v) const {
    if (col >= last) return;
    if (out.col_stride == 1 && col + width<float> <= last) return store(out.at(row, col), v);
    scatter(out.at(row, col), out.col_stride, v, next_count<float>(last - col));
  }
};

template <class Unit, class Layout, class Operation>
void each_block(const site<Unit>& at, const Layout& q, const Operation& operation) {
  cpu::run_pass(at, row_pass{q.rows, q.row_blocks(), min(q.cols, index_t{1} << q.block_bits), operation});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
