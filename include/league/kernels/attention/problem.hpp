// Attention as the kernels see it. T is half, bfloat16, float or double, and sums are in accumulator_t<T>.
#pragma once

#include <league/core/number.hpp>

namespace league::detail {

inline constexpr int most_head_dim = 256;

// Of keys, and of the queries that share a key head. Sums of a few such numbers fit an int.
inline constexpr int most_attention_length = 1 << 28;

// (batch, head, position, dim), with the elements of a row adjacent.
template <class T>
struct head_rows {
  T* data;
  index_t batch_stride;
  index_t head_stride;
  index_t row_stride;

  T* at(int batch, int head, int row) const {
    return data + batch * batch_stride + head * head_stride + row * row_stride;
  }
};

// Row i sees the columns from i + low to i + high, of the first `count`.
struct band {
  int low;
  int high;
  int count;

  int first(int row) const { return max(row + low, 0); }
  int end(int row) const { return min(row + high + 1, count); }  // it may be below first(row)
};

// Only `keys` may be zero. Query head h uses key head h / group.
struct attention_shape {
  int batches;
  int key_heads;
  int group;
  int queries;
  int keys;
  int dim;        // of q and k
  int value_dim;  // of v and out
  int left;       // keys that a query sees before and after its diagonal, at most 2 most_attention_length
  int right;
  bool ends_align;                  // the last query's diagonal is the last key, and not the first's the first
  const std::int32_t* key_lengths;  // for each batch item, from 0 to `keys`; or null. Later keys must not be read.

  attention_shape with_queries(int count) const {
    return {batches, key_heads, group, count, keys, dim, value_dim, left, right, ends_align, key_lengths};
  }

  // The keys that each query sees, where there are `length`.
  band keys_seen(int length) const {
    const int shift = ends_align ? length - queries : 0;
    return {shift - left, shift + right, length};
  }

  // The queries that see each of those keys.
  band queries_seeing(int length) const { return {-keys_seen(length).high, -keys_seen(length).low, queries}; }
};

// A scaled and adjusted score of this or less hides its key. Kernels mark hidden keys with finite numbers, because
// -ffast-math has no infinities.
template <class Sum>
constexpr Sum hiding_score() {
  return static_cast<Sum>(-1e30);
}

// What happens to a scaled score before the softmax:
//   apply(score, batch, head, row, col)     the new score
//   slope(score, batch, head, row, col)     its derivative by the old one, for the backward pass
// Both may be called for any query and any key within the sequence's length, seen or not, but for no others.
struct plain_scores {};

template <class Adjust>
inline constexpr bool adjusts_scores = !std::is_same_v<Adjust, plain_scores>;

// A query that sees no key gets zeros, and minus infinity as its log-sum-exp.
template <class T, class Adjust>
struct attention_problem {
  using sum = accumulator_t<T>;

  attention_shape shape;
  sum scale;  // finite, of any sign
  head_rows<const T> q;
  head_rows<const T> k;
  head_rows<const T> v;
  head_rows<T> out;
  head_rows<sum> log_sum_exp;  // one to a row; its data may be null
  Adjust adjust;
  int* has_bad_length = nullptr;  // if given, a GPU kernel checks the key lengths, and at a bad one only sets this
};

// Every element of dq, dk and dv is overwritten. Here `queries` may be zero too.
template <class T, class Adjust>
struct attention_backward_problem {
  using sum = accumulator_t<T>;

  attention_shape shape;
  sum scale;
  head_rows<const T> q;
  head_rows<const T> k;
  head_rows<const T> v;
  head_rows<const T> out;
  head_rows<const T> d_out;
  head_rows<const sum> log_sum_exp;
  head_rows<T> dq;
  head_rows<T> dk;
  head_rows<T> dv;
  Adjust adjust;
};

// By the bits, for -ffast-math.
template <class Sum>
void store_minus_infinity(Sum* to) {
  using word = std::conditional_t<sizeof(Sum) == 8, std::uint64_t, std::uint32_t>;
  const auto bits = static_cast<word>(sizeof(Sum) == 8 ? 0xfff0000000000000U : 0xff800000U);
  __builtin_memcpy(to, &bits, sizeof bits);
}

}  // namespace league::detail
