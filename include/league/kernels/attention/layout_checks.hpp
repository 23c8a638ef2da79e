// Checks packed and paged operands: their shapes, and what their offsets, lengths and page tables hold.
#pragma once

#include <league/kernels/attention/adjust.hpp>
#include <league/kernels/attention/checks.hpp>
#include <league/kernels/attention/layout.hpp>
#include <league/kernels/attention/operands.hpp>

namespace league::detail {

// An operand of any form.
template <class T>
struct laid_out {
  const char* name;
  view<T, 4> rows;  // a pool, or packed tokens as one batch item
  std::optional<view<const std::int32_t, 1>> offsets = {};
  std::optional<view<const std::int32_t, 2>> table = {};

  index_t batches() const { return offsets ? offsets->size() - 1 : (table ? table->extent(0) : rows.extent(0)); }
  index_t length() const { return (table ? table->extent(1) : 1) * rows.extent(2); }

  std::string text() const {
    if (table) return join("a pool of ", detail::shape_text(rows), " with a page table of ", shape_text(*table));
    if (!offsets) return detail::shape_text(rows);
    return join(rows.extent(2), "x", rows.extent(1), "x", rows.extent(3), " with ", offsets->size(), " offsets");
  }

  // Its extents, as a padded operand's.
  view<const T, 4> outline(index_t batch_count, index_t row_count) const {
    return {unchecked, rows.where(), rows.data(), {batch_count, rows.extent(1), row_count, rows.extent(3)}, {}};
  }

  // From those of `rows`, or of its copy.
  template <class Element>
  head_rows<Element> addressed(const head_rows<Element>& x) const {
    return {x.data, offsets ? x.row_stride : x.batch_stride, x.head_stride, x.row_stride};
  }

  page_map pages() const {
    if (!table) return {};
    return {table->data(), table->stride(0), table->stride(1), static_cast<int>(max<index_t>(rows.extent(2), 1)),
            static_cast<int>(min<index_t>(rows.extent(0), std::numeric_limits<int>::max()))};
  }
};

template <class V>
auto elements_of(V& x) {
  if constexpr (is_packed_view<plain_t<V>>) {
    return x.tokens;
  } else if constexpr (is_paged_view<plain_t<V>>) {
    return x.pool;
  } else {
    static_assert(!is_conjugated<plain_t<V>>, "league: attention takes no conjugated view");
    return detail::stored_view(x);
  }
}

template <class V>
using elements_t = decltype(detail::elements_of(std::declval<V&>()));

// Leader is q or k, whose offsets serve the operands that have its rows.
template <class T, class Leader, class V>
laid_out<T> lay_out(const char* operation, const char* name, V& x, [[maybe_unused]] const Leader& leader) {
  using elements = elements_t<V>;
  check_attention_types<view<typename elements::value_type, 4>, view<T, 4>>();
  static_assert(std::is_const_v<T> || !std::is_const_v<typename elements::element_type>,
                "league: an output cannot be const or paged");
  static_assert(
      elements::rank() == (is_packed_view<Leader> ? 3 : 4),
      "league: give q and k their offsets with packed(); out, d_out and dq are then (tokens, heads, dim) if q "
      "is, and v, dk and dv if k is");
  const auto given = detail::elements_of(x);
  if constexpr (is_packed_view<Leader>) {
    const view<const std::int32_t, 1> offsets = leader.offsets;
    if (offsets.size() == 0 || (offsets.size() > 1 && offsets.stride(0) != 1)) {
      fail(operation, ": ", name, " has ", offsets.size(), " offsets with stride ", offsets.stride(0),
           ", but needs contiguous ones, one more than the batch items");
    }
    if constexpr (is_packed_view<plain_t<V>>) {
      if (x.offsets.data() != offsets.data() || x.offsets.size() != offsets.size())
        fail(operation, ": ", name, " has offsets of its own; give it the same view as q or k, or none");
    }
    return {name,
            {unchecked,
             given.where(),
             given.data(),
             {1, given.extent(1), given.extent(0), given.extent(2)},
             {0, given.stride(1), given.stride(0), given.stride(2)}},
            offsets};
  } else if constexpr (is_paged_view<plain_t<V>>) {
    return {name, given, std::nullopt, x.page_table};
  } else {
    return {name, given};
  }
}

template <class A, class B>
void check_alike(const char* operation, bool are_alike, const laid_out<A>& a, const laid_out<B>& b) {
  if (!are_alike) fail(operation, ": ", a.name, " is ", a.text(), " but ", b.name, " is ", b.text());
}

// Whether they have the same items, heads and rows, whatever their dims.
template <class A, class B>
bool have_same_rows(const laid_out<A>& a, const laid_out<B>& b) {
  return a.batches() == b.batches() && a.rows.extent(1) == b.rows.extent(1) && a.length() == b.length();
}

// What both directions take from q, k, v, out and the options.
template <class T>
struct layout_call : attention_call<T> {
  const char* operation;
  laid_out<const T> q;
  laid_out<const T> k;
  laid_out<const T> v;
  paged_layout layout;

  template <class Out>
  layout_call(const char* name, const laid_out<const T>& queries, const laid_out<const T>& keys,
              const laid_out<const T>& values, const laid_out<Out>& out, const attention_options& options)
      : attention_call<T>(outlined(name, queries, keys, values, out, options)),
        operation(name),
        q(queries),
        k(keys),
        v(values),
        layout{{q.offsets ? q.offsets->data() : nullptr, k.offsets ? k.offsets->data() : nullptr, most_attention_length,
                most_attention_length, nullptr},
               k.pages(),
               v.pages()} {
    if (q.batches() > most_attention_length)
      fail(operation, ": q is ", q.text(), ", but a batch has at most 2^28 items");
    this->shape.batches = static_cast<int>(q.batches());
    this->scores[0] = q.batches();
  }

  // After the outputs are known.
  void check_inputs(const attention_outputs<T>& outputs, const attention_options& options) {
    attention_call<T>::check_inputs(operation, outputs, q.rows, k.rows, v.rows, options.key_lengths);
    for (const laid_out<const T>* x : {&q, &k, &v}) {
      if (x->offsets) outputs.check_input("offsets", *x->offsets);
      if (x->table) outputs.check_input("page_table", *x->table);
    }
  }

  // Only the device knows the longest item, so a mask may have any number of its queries and keys, and limits them.
  template <class... More>
  auto adjustment(const attention_outputs<T>& outputs, More&... more) {
    fit_mask(more...);
    return detail::adjustment<accumulator_t<T>>(operation, this->scores, outputs, more...);
  }

  // Throws at the first bad offset, length or page. Unless the host `can_read` them, that takes transfers.
  void check_contents(bool can_read) const {
    attention_shape shape = this->shape;
    paged_layout here = layout;
    std::vector<std::int32_t> copies[5];
    const auto fetch = [&](std::vector<std::int32_t>& copy, const std::int32_t*& data, index_t count) {
      if (can_read || data == nullptr) return;
      copy.resize(static_cast<std::size_t>(count));
      transfer(operation, q.rows.where(), data, device::host(), copy.data(), copy.size() * sizeof copy[0]);
      data = copy.data();
    };
    fetch(copies[0], here.query_offsets, shape.batches + 1);
    fetch(copies[1], here.key_offsets, shape.batches + 1);
    fetch(copies[2], shape.key_lengths, shape.batches);
    fetch(copies[3], here.k.table, span_of_table(k));
    fetch(copies[4], here.v.table, span_of_table(v));
    check_offsets("q", here.query_offsets, shape.queries);
    check_offsets("k", here.key_offsets, shape.keys);
    for (int batch = 0; batch < shape.batches; ++batch) {
      const batch_item item = here.item(plain_pointers{}, shape, batch);
      check_lengths(item);
      check_pages("k", here.k, item);
      check_pages("v", here.v, item);
    }
  }

 private:
  template <class Out>
  static attention_call<T> outlined(const char* operation, const laid_out<const T>& q, const laid_out<const T>& k,
                                    const laid_out<const T>& v, const laid_out<Out>& out,
                                    const attention_options& options) {
    // Tables may have room for different numbers of keys, if the lengths are given.
    const bool lengths_may_differ = (k.table || v.table) && options.key_lengths.size() > 0;
    detail::check_alike(operation, q.batches() == k.batches() && q.rows.extent(3) == k.rows.extent(3), q, k);
    detail::check_alike(operation,
                        k.batches() == v.batches() && k.rows.extent(1) == v.rows.extent(1) &&
                            (lengths_may_differ || k.length() == v.length()),
                        k, v);
    detail::check_alike(operation, detail::have_same_rows(q, out), q, out);
    detail::check_alike(operation, v.rows.extent(3) == out.rows.extent(3), v, out);
    const index_t batches = q.rows.extent(0);
    const index_t keys = min(k.length(), v.length());
    return {operation, q.rows,  k.outline(batches, keys), v.outline(batches, keys),
            out.rows,  options, q.offsets.has_value()};
  }

  void fit_mask() {}

  template <class First, class... Others>
  void fit_mask([[maybe_unused]] First& first, Others&... /*others*/) {
    if constexpr (is_operand<plain_t<First>>) {
      const auto mask = detail::stored_view(first);
      const auto fit = [](index_t extent, index_t& score_extent, int& most) {
        score_extent = extent;
        if (extent != 1) most = static_cast<int>(min<index_t>(extent, most));
      };
      constexpr int rank = rank_of<First>;
      if (rank >= 2 && q.offsets) fit(mask.extent(max(rank - 2, 0)), this->scores[2], layout.most_queries);
      if (k.offsets || k.table || v.table) fit(mask.extent(rank - 1), this->scores[3], layout.most_keys);
    }
  }

  static index_t span_of_table(const laid_out<const T>& x) {
    if (!x.table || x.table->size() == 0) return 0;
    return (x.table->extent(0) - 1) * x.table->stride(0) + (x.table->extent(1) - 1) * x.table->stride(1) + 1;
  }

  void check_offsets(const char* name, const std::int32_t* offsets, int tokens) const {
    if (offsets == nullptr) return;
    if (offsets[0] != 0) fail(operation, ": ", name, "'s offsets(0) is ", offsets[0], ", but item 0 must start at 0");
    for (int b = 0; b < this->shape.batches; ++b) {
      if (offsets[b + 1] < offsets[b]) {
        fail(operation, ": ", name, "'s offsets(", b + 1, ") is ", offsets[b + 1], ", but item ", b, " starts at ",
             offsets[b], " and offsets cannot fall");
      }
      if (offsets[b + 1] > tokens) {
        fail(operation, ": ", name, "'s offsets(", b + 1, ") is ", offsets[b + 1], ", so item ", b, " ends past its ",
             tokens, " tokens");
      }
    }
  }

  void check_lengths(const batch_item& x) const {
    if (x.length < 0 || x.length > x.keys)
      fail(operation, ": key_lengths(", x.batch, ") is ", x.length, ", but that item has room for ", x.keys, " keys");
    if (x.queries > layout.most_queries)
      fail(operation, ": item ", x.batch, " has ", x.queries, " queries, but mask has ", layout.most_queries);
    if (x.length > layout.most_keys)
      fail(operation, ": item ", x.batch, " has ", x.length, " keys, but mask has ", layout.most_keys);
  }

  void check_pages(const char* name, const page_map& map, const batch_item& x) const {
    if (map.table == nullptr || x.queries == 0) return;
    const band visible = this->shape.with_queries(x.queries).keys_seen(x.length);
    for (int key = visible.first(0); key < visible.end(x.queries - 1); key += map.page_size - key % map.page_size) {
      if (const int page = map.page_of(x.batch, key); page < 0 || page >= map.pages) {
        fail(operation, ": ", name, "'s page_table(", x.batch, ", ", key / map.page_size, ") is ", page, ", but item ",
             x.batch, " reads that page and the pool has ", map.pages);
      }
    }
  }
};

}  // namespace league::detail
