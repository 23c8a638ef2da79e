// Reads and masks blocks for both CPU passes. The element type and the adjustment are behind function pointers, so the
// passes are compiled once for float and once for double.
#pragma once

#include <league/cpu/pack.hpp>
#include <league/kernels/attention/cpu/rows.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <class Sum, class Adjust, bool WithSlopes>
void adjust_block(const void* adjustment, const key_head& of, const score_block<Sum> block) {
  const Adjust adjust = *static_cast<const Adjust*>(adjustment);
  const int batch = of.batch;
  for (int row = block.rows.first; row < block.rows.end; ++row) {
    const int head = of.head(row);
    const int position = of.position(row);
    const run_of keys = of.seen_by_any({row, row + 1}).within(block.keys);
    for (int key = keys.first; key < keys.end; ++key) {
      const index_t at = block.offset(row, key);
      const Sum score = adjust.apply(block.scores[at], batch, head, position, key);
      const bool hides = score <= hiding_score<Sum>();
      if constexpr (WithSlopes)
        block.slopes[at] = hides ? 0 : adjust.slope(block.scores[at], batch, head, position, key);
      block.scores[at] = hides ? block.hidden() : score;
    }
  }
}

template <class T>
void widen_rows(const char* from, index_t stride, int rows, int cols, accumulator_t<T>* to, index_t to_stride) {
  pack_rows<T, line_of<T>>({reinterpret_cast<const T*>(from), stride / index_t{sizeof(T)}, 1, rows, cols},
                           {to, to_stride, line_of<T>});
}

template <class T>
void narrow_row(const accumulator_t<T>* from, int cols, char* to) {
  unpack<T>(from, 0, {reinterpret_cast<T*>(to), 0, 1, 1, cols});
}

// Prefetches the next block's keys and values a little at a time, from a loop that leaves the memory system idle.
class lookahead {
 public:
  struct rows {
    const char* data;
    index_t stride;
    int bytes;
  };

  lookahead(rows k, rows v, int count) : now_(k), then_(v), count_(count) {}

  // One key, or once they are done one value.
  void ask_for_some() {
    if (done_ >= count_) return;
    for (int byte = 0; byte < now_.bytes; byte += cache_line) prefetch(now_.data, done_ * now_.stride + byte);
    if (++done_ < count_ || then_.bytes == 0) return;
    now_ = std::exchange(then_, {});
    done_ = 0;
  }

 private:
  rows now_;
  rows then_;
  int count_;
  int done_ = 0;
};

// What both passes read. It holds addresses of functions, so it is made on the device that uses it.
template <class Sum>
struct attention_inputs {
  attention_shape shape;
  Sum scale;
  head_rows<const char> q;
  key_rows k;
  key_rows v;
  int element_size;
  void (*widen)(const char* from, index_t stride, int rows, int cols, Sum* to, index_t to_stride);
  void (*narrow)(const Sum* from, int cols, char* to);
  void (*adjust)(const void* adjustment, const key_head& of, score_block<Sum> block) = nullptr;
  const void* adjustment;

  template <template <class, class> class Problem, class T, class Adjust>
  explicit attention_inputs(const Problem<T, Adjust>& p)
      : shape(p.shape),
        scale(p.scale),
        q(bytes_of(p.q)),
        k{bytes_of(p.k)},
        v{bytes_of(p.v)},
        element_size(sizeof(T)),
        widen(widen_rows<T>),
        narrow(narrow_row<T>),
        adjustment(&p.adjust) {
    constexpr bool is_backward = std::is_same_v<Problem<T, Adjust>, attention_backward_problem<T, Adjust>>;
    if constexpr (adjusts_scores<Adjust>) adjust = adjust_block<Sum, Adjust, is_backward>;
  }

  // Copies have rows padded_row(cols) apart, with zeros up to a whole vector.
  void copy_queries(const head_rows<const char>& from, const key_head& of, run_of rows, int cols, Sum* to) const {
    const index_t stride = padded_row<Sum>(cols);
    const int together = of.group == 1 ? rows.count() : 1;
    for (int row = rows.first; row < rows.end; row += together, to += stride)
      widen(of.query_row(from, row), from.row_stride, together, cols, to, stride);
  }

  [[gnu::noinline]] void copy_keys(const key_rows& from, const key_head& of, run_of keys, int cols, Sum* to) const {
    while (!keys.empty()) {
      const int count = from.in_one_page(keys).count();
      widen(from.row(of, keys.first), from.row_stride, count, cols, to, padded_row<Sum>(cols));
      to += count * padded_row<Sum>(cols);
      keys.first += count;
    }
  }

  // As far as the end of the first key's page.
  [[gnu::noinline]] lookahead look_ahead(const key_head& of, run_of keys) const {
    if (keys.empty()) return {{}, {}, 0};
    return {{k.row(of, keys.first), k.row_stride, shape.dim * element_size},
            {v.row(of, keys.first), v.row_stride, shape.value_dim * element_size},
            v.in_one_page(k.in_one_page(keys)).count()};
  }

  bool may_hide(const key_head& of, run_of rows, run_of keys) const {
    return adjust != nullptr || of.seen_by_all(rows).within(keys).count() != keys.count();
  }

  // Adjusts scaled scores, and marks those that are hidden.
  void mask(const key_head& of, const score_block<Sum>& block) const {
    if (adjust != nullptr) adjust(adjustment, of, block);
    if (of.seen_by_all(block.rows).within(block.keys).count() == block.keys.count()) return;
    for (int row = block.rows.first; row < block.rows.end; ++row) {
      const run_of seen = of.seen_by_any({row, row + 1});
      for (const run_of outside : {run_of{0, seen.first}, run_of{seen.end, block.keys.end}}) {
        const run_of keys = outside.within(block.keys);
        for (int key = keys.first; key < keys.end; ++key) {
          block.scores[block.offset(row, key)] = block.hidden();
          if (block.slopes != nullptr) block.slopes[block.offset(row, key)] = 0;
        }
      }
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
