// Where a batch item's rows are, if they are packed or paged. The kernels take a layout beside their problem.
#pragma once

#include <league/kernels/attention/problem.hpp>

namespace league::detail {

// Every operand is (batch, heads, length, dim).
struct padded_layout {};

// One batch item. A start takes the place of the batch index in head_rows::at: it is the first token of a packed
// operand, whose batch stride is its row stride, and otherwise the item's number.
struct batch_item {
  int batch;
  int queries;
  int keys;    // that have room
  int length;  // the keys that exist
  int query_start;
  int key_start;
};

// The shape's `queries` and `keys` are then those of all items together, on a side that has offsets.
struct packed_layout {
  const std::int32_t* query_offsets;  // one more than there are items; or null, if that side is padded
  const std::int32_t* key_offsets;
  int most_queries;  // of one item: a mask's extents
  int most_keys;
  int* has_fault;  // which a GPU kernel sets at a bad offset, length or page

  // Nothing is checked.
  template <class Memory>
  [[gnu::always_inline]] batch_item item(Memory m, const attention_shape& shape, int batch) const {
    const int query_start = query_offsets != nullptr ? m.global(query_offsets)[batch] : batch;
    const int key_start = key_offsets != nullptr ? m.global(key_offsets)[batch] : batch;
    const int queries =
        query_offsets != nullptr ? distance(query_start, m.global(query_offsets)[batch + 1]) : shape.queries;
    const int keys = key_offsets != nullptr ? distance(key_start, m.global(key_offsets)[batch + 1]) : shape.keys;
    const int length = shape.key_lengths != nullptr ? m.global(shape.key_lengths)[batch] : keys;
    return {batch, queries, keys, length, query_start, key_start};
  }

  // If every item is, the offsets start at 0, never fall, and end within the tokens.
  [[gnu::always_inline]] bool is_valid(const batch_item& x, const attention_shape& shape) const {
    return (query_offsets == nullptr || is_inside(x.batch, x.query_start, x.queries, shape.queries)) &&
           (key_offsets == nullptr || is_inside(x.batch, x.key_start, x.keys, shape.keys)) && x.length >= 0 &&
           x.length <= min(x.keys, most_keys) && x.queries <= most_queries;
  }

 private:
  static int distance(int from, int to) { return from < 0 || to < from ? -1 : to - from; }

  static bool is_inside(int batch, int start, int count, int tokens) {
    return count >= 0 && count <= tokens - start && (batch > 0 || start == 0);
  }
};

// For packed_layout::item, on a CPU.
struct plain_pointers {
  template <class T>
  static T* global(T* pointer) {
    return pointer;
  }
};

// A page takes the place of the batch index in head_rows::at. Without a table, each item is one page.
struct page_map {
  const std::int32_t* table = nullptr;
  index_t batch_stride = 0;
  index_t entry_stride = 0;
  int page_size = most_attention_length;
  int pages = most_attention_length;

  int page_of(int batch, int key) const {
    return table != nullptr ? table[batch * batch_stride + key / page_size * entry_stride] : batch;
  }
};

// Only the pages that hold a key which the options let some query see are looked up.
struct paged_layout : packed_layout {
  page_map k;
  page_map v;
};

template <class Layout>
inline constexpr bool is_padded = std::is_same_v<Layout, padded_layout>;

template <class Layout>
inline constexpr bool has_pages = std::is_same_v<Layout, paged_layout>;

}  // namespace league::detail
