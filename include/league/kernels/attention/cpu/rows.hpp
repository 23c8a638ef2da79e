// How both CPU passes number rows and keys, and lay out their blocks.
//
// A key head's rows are the queries of all its query heads, by position and then by head. So a run of rows sees a run
// of keys, and grouped heads share every block of keys.
#pragma once

#include <limits>

#include <league/core/series.hpp>
#include <league/cpu/arena.hpp>
#include <league/kernels/attention/layout.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

struct run_of {
  int first;
  int end;  // it may be below first

  int count() const { return end - first; }
  bool empty() const { return end <= first; }
  run_of within(run_of other) const { return {max(first, other.first), min(end, other.end)}; }
  run_of block(int number, int size) const { return within({first + number * size, first + (number + 1) * size}); }
};

struct key_head {
  int batch;
  int number;
  int group;
  band visible;

  key_head(const attention_shape& shape, index_t line)
      : batch(static_cast<int>(line / shape.key_heads)),
        number(static_cast<int>(line % shape.key_heads)),
        group(shape.group),
        visible(shape.keys_seen(shape.key_lengths != nullptr ? shape.key_lengths[batch] : shape.keys)) {}

  int head(int row) const { return number * group + row % group; }
  int position(int row) const { return row / group; }

  run_of seen_by_any(run_of rows) const {
    return {visible.first(position(rows.first)), visible.end(position(rows.end - 1))};
  }

  run_of seen_by_all(run_of rows) const {
    return {visible.first(position(rows.end - 1)), visible.end(position(rows.first))};
  }

  template <class T>
  T* query_row(const head_rows<T>& operand, int row) const {
    return operand.at(batch, head(row), position(row));
  }

  template <class T>
  T* key_row(const head_rows<T>& operand, int key) const {
    return operand.at(batch, number, key);
  }
};

// With strides in bytes.
template <class T>
auto bytes_of(const head_rows<T>& operand) {
  using byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  constexpr index_t size = sizeof(T);
  return head_rows<byte>{reinterpret_cast<byte*>(operand.data), operand.batch_stride * size, operand.head_stride * size,
                         operand.row_stride * size};
}

// Keys or values, which may be paged.
struct key_rows : head_rows<const char> {
  page_map pages = {};

  const char* row(const key_head& of, int key) const {
    if (pages.table == nullptr) return of.key_row(*this, key);
    return at(pages.page_of(of.batch, key), of.number, key % pages.page_size);
  }

  // Those of `keys` that are in the first one's page.
  run_of in_one_page(run_of keys) const {
    if (pages.table == nullptr) return keys;
    return {keys.first, min(keys.end, keys.first - keys.first % pages.page_size + pages.page_size)};
  }
};

// The stride of a copy's rows: an odd number of cache lines, so that a column is spread over all the cache's sets.
template <class Sum>
constexpr index_t padded_row(index_t cols) {
  return (ceil_div(cols, line_of<Sum>) | 1) * line_of<Sum>;
}

template <class Sum>
void set_all(Sum* to, index_t count, Sum value) {
  for (index_t i = 0; i < count; ++i) to[i] = value;
}

// These two go by the bits, for -ffast-math.
template <class Sum>
bool has_nan_bits(Sum x) {
  constexpr auto ones = ~unsigned_of<sizeof(Sum)>{};
  return bit_cast<unsigned_of<sizeof(Sum)>>(x) << 1 > ones << (fraction_bits<Sum> + 1);
}

template <class Sum>
bool has_bits_of(Sum x, Sum constant) {
  return bit_cast<unsigned_of<sizeof(Sum)>>(x) == bit_cast<unsigned_of<sizeof(Sum)>>(constant);
}

template <class Sum>
struct score_block {
  // Far apart, far below any score that is seen, and with a finite sum.
  static constexpr Sum hidden() { return std::numeric_limits<Sum>::lowest() / 2; }
  static constexpr Sum initial_max() { return std::numeric_limits<Sum>::lowest() / 4; }

  run_of rows;
  run_of keys;
  index_t row_stride;
  index_t key_stride;
  Sum* scores;
  Sum* slopes;  // laid out alike, for the backward pass

  index_t offset(int row, int key) const { return (row - rows.first) * row_stride + (key - keys.first) * key_stride; }

  // Once the block is masked.
  bool is_seen(int row, int key) const {
    return key >= keys.first && key < keys.end && !has_bits_of(scores[offset(row, key)], hidden());
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
