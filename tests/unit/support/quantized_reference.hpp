// Quantised weights as their specifications define them, and the plain product that a kernel's must match.
#pragma once

#include <cmath>

#include <league/quantized.hpp>

#include "support/devices.hpp"
#include "support/operand.hpp"
#include "support/random_bits.hpp"

namespace league::test {

// The specifications' tables.
template <class Format>
double worth(int code) {
  constexpr double normal[] = {-1.0,
                               -0.6961928009986877,
                               -0.5250730514526367,
                               -0.39491748809814453,
                               -0.28444138169288635,
                               -0.18477343022823334,
                               -0.09105003625154495,
                               0.0,
                               0.07958029955625534,
                               0.16093020141124725,
                               0.24611230194568634,
                               0.33791524171829224,
                               0.44070982933044434,
                               0.5626170039176941,
                               0.7229568362236023,
                               1.0};
  constexpr double e2m1[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  if (std::is_same_v<Format, nf4>) return normal[code];
  if (std::is_same_v<Format, mxfp4>) return code < 8 ? e2m1[code] : -e2m1[code - 8];
  return code < 1 << (Format::bits - 1) ? code : code - (1 << Format::bits);
}

template <class Scale>
double scale_worth(Scale scale) {
  if constexpr (std::is_same_v<Scale, std::uint8_t>) {
    return scale == 255 ? NAN : std::ldexp(1.0, scale - 127);
  } else {
    return static_cast<float>(scale);
  }
}

template <class T>
tensor<T, 2> matrix_of(const std::vector<T>& elements, index_t rows, device where = device::preferred()) {
  return to_device(where, view_of(device::host(), elements.data(), rows, static_cast<index_t>(elements.size()) / rows));
}

// A user's own bytes, all random, which end at the last code. Its scales lie block by block.
template <class Format, class Scale = typename Format::scale_type>
struct own_weights {
  using code = typename Format::code_type;
  static constexpr int each = 8 / Format::bits;

  index_t rows;
  index_t cols;
  index_t block;
  index_t start;
  index_t bytes = (cols + each - 1) / each;
  index_t pitch = start == 0 ? (bytes / 16 + 1) * 16 : (bytes + 2) | 1;
  index_t blocks = (cols + block - 1) / block;
  std::vector<code> codes = std::vector<code>(start + (rows - 1) * pitch + bytes);
  std::vector<Scale> scales = std::vector<Scale>(rows * blocks);
  tensor<code, 1> codes_there;
  tensor<Scale, 1> scales_there;

  own_weights(index_t n, index_t k, index_t block_size, bool aligned = true)
      : rows(n), cols(k), block(std::is_same_v<Format, mxfp4> ? 32 : block_size), start(aligned ? 0 : 1) {
    for (code& c : codes) c = static_cast<code>(random_bits()());
    for (Scale& s : scales) {
      if constexpr (std::is_same_v<Format, mxfp4>) {
        s = static_cast<Scale>(122 + random_bits()() % 5);
      } else {
        s = Scale(random_number<float>() / 8);
      }
    }
  }

  int code_at(index_t row, index_t col) const {
    const auto byte = static_cast<std::uint8_t>(codes[start + row * pitch + col / each]);
    return each == 1 ? byte : byte >> (col % 2 * 4) & 15;
  }

  double scale_at(index_t row, index_t col) const { return scale_worth(scales[col / block * rows + row]); }

  quantized_view<Format, Scale> there() {
    const device where = device::preferred();
    codes_there = to_device(where, view_of(codes));
    scales_there = to_device(where, view_of(scales));
    return {strided(where, codes_there.data() + start, {rows, bytes}, {pitch, 1}),
            strided(where, scales_there.data(), {rows, blocks}, {1, rows}),
            cols,
            {block}};
  }
};

// What a code is worth in a product. Only nf4's values do not fit 16 bits.
template <class Format, class T>
double worth_beside(int code) {
  const bool on_matrix_units = site_of(device::preferred()).facts.instructions != detail::isa_plain;
  return on_matrix_units ? static_cast<float>(T(static_cast<float>(worth<Format>(code)))) : worth<Format>(code);
}

// y = alpha x w' + beta y + shift(row, col), within the bound of k float roundings and one of y's.
template <class Format, class Scale, class T, class C, class Shift>
void require_product(float alpha, operand<T, 2>& x, const own_weights<Format, Scale>& w, float beta, operand<C, 2>& y,
                     Shift shift) {
  std::vector<double> values(1 << Format::bits);
  for (std::size_t code = 0; code < values.size(); ++code)
    values[code] = worth_beside<Format, T>(static_cast<int>(code));
  const index_t m = y.here().extent(0);
  std::vector<double> inputs;
  for (const T element : to_vector(x.here())) inputs.push_back(static_cast<float>(element));
  const std::vector<C> got = y.result();
  const auto old = y.here();
  const double last_place = sizeof(C) == 4 ? 0 : (std::is_same_v<C, half> ? 0x1p-11 : 0x1p-8);
  std::vector<double> row(w.cols);
  for (index_t j = 0; j < w.rows; ++j) {
    for (index_t k = 0; k < w.cols; ++k) row[k] = alpha * values[w.code_at(j, k)] * w.scale_at(j, k);
    const double* const b = row.data();
    for (index_t i = 0; i < m; ++i) {
      double sum = beta == 0 ? 0 : double{beta} * static_cast<float>(old(i, j));
      double size = std::fabs(sum) + std::fabs(shift(i, j));
      const double* const a = inputs.data() + i * w.cols;
      for (index_t k = 0; k < w.cols && alpha != 0; ++k) {
        const double term = a[k] * b[k];
        sum += term;
        size += term < 0 ? -term : term;
      }
      sum += shift(i, j);
      const double bound = static_cast<double>(w.cols + 4) * 0x1p-23 * size + last_place * std::fabs(sum);
      require_close(got[i * w.rows + j], {sum, 0}, bound + (std::is_same_v<C, half> ? 0x1p-25 : 0), i * w.rows + j);
    }
  }
}

}  // namespace league::test
