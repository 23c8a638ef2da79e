// Paged and packed attention, beside league's own attention on padded operands and beside PyTorch.
#pragma once

#include <numeric>
#include <random>

#include <league/attention.hpp>

#include "peers/python.hpp"
#include "support/attention_reference.hpp"

namespace league::bench {

struct attention_extents {
  int batches;
  int heads;
  int key_heads;
  int queries;
  int keys;
  int dim;
};

// attention(q, k, v, out, options). That call would also compile float's GPU kernels, which nothing here runs, so float
// goes to the CPU's kernels as the call would send it.
template <class T, class Q, class K, class Out>
void attend_items(const Q& q, const K& k, const K& v, Out& out, const attention_options& options) {
  if constexpr (std::is_same_v<T, float>) {
    const char* const name = "attention";
    const auto results = detail::lay_out<T>(name, "out", out, q);
    detail::layout_call<T> call(name, detail::lay_out<const T>(name, "q", q, q),
                                detail::lay_out<const T>(name, "k", k, k), detail::lay_out<const T>(name, "v", v, k),
                                results, options);
    call.check_inputs({name, out.where()}, options);
    call.check_contents(true);
    const auto rows = [](const auto& x) {
      using element = std::remove_pointer_t<decltype(x.rows.data())>;
      return x.addressed(
          detail::head_rows<element>{x.rows.data(), x.rows.stride(0), x.rows.stride(1), x.rows.stride(2)});
    };
    const detail::attention_problem<T, detail::plain_scores> p{call.shape,   call.scale,    rows(call.q), rows(call.k),
                                                               rows(call.v), rows(results), {},           {}};
    const detail::site<detail::this_unit> at(name, out.where());
    detail::has_packed_or_paged<Q, K> ? detail::cpu_attention(at, p, call.layout) : detail::cpu_attention(at, p);
  } else {
    attention(q, k, v, out, options);
  }
}

template <class T>
attention_reference<T> random_attention(const attention_extents& n, bool causal, int seed = 1) {
  return {random_tensor<T>(seed, n.batches, n.heads, n.queries, n.dim),
          random_tensor<T>(seed + 1, n.batches, n.key_heads, n.keys, n.dim),
          random_tensor<T>(seed + 2, n.batches, n.key_heads, n.keys, n.dim),
          random_tensor<T>(seed + 3, n.batches, n.heads, n.queries, n.dim), causal};
}

template <class T>
inline constexpr const char* attention_type = std::is_same_v<T, float> ? "float" : "bfloat16";

template <class T>
inline constexpr arithmetic attention_arithmetic = std::is_same_v<T, float> ? arithmetic::f32 : arithmetic::bf16;

inline contender other_way(const std::string& name, const std::function<void()>& run) {
  contender way{name, run};
  way.is_peer = false;
  return way;
}

// Decoding, or causal prefill, with the pages of (pages, heads, page size, dim) in a random order.
template <class T>
void add_paged_attention(device where, const std::vector<python_peer>& peers, const attention_extents& n,
                         int page_size) {
  const bool is_prefill = n.queries > 1;
  const auto body = [=](const measure& run) {
    const attention_reference<T> given = random_attention<T>(n, is_prefill);
    const int each = detail::ceil_div(n.keys, page_size);
    tensor<std::int32_t, 2> host_table(device::host(), n.batches, each);
    std::iota(host_table.data(), host_table.data() + host_table.size(), 0);
    std::shuffle(host_table.data(), host_table.data() + host_table.size(), std::mt19937(1));  // NOLINT(cert-msc*)
    const auto pool_of = [&](const tensor<T, 4>& x) {
      tensor<T, 4> pool = random_tensor<T>(9, host_table.size(), n.key_heads, page_size, n.dim);
      for (index_t row = 0; row < x.size() / n.dim; ++row) {
        const index_t key = row % n.keys;
        const index_t page = host_table.view()(row / n.keys / n.key_heads, key / page_size);
        std::copy_n(x.data() + row * n.dim, n.dim, &pool.view()(page, row / n.keys % n.key_heads, key % page_size, 0));
      }
      return to_device(where, pool);
    };
    const tensor<T, 4> pools[] = {pool_of(given.k), pool_of(given.v)};
    const tensor<T, 4> whole[] = {to_device(where, given.k), to_device(where, given.v)};
    const auto table = to_device(where, host_table);
    const auto lengths = to_device(where, view_of(std::vector<std::int32_t>(n.batches, n.keys)));
    const auto q = to_device(where, given.q);
    tensor<T, 4> out(where, q.extents());
    attention_options options;
    if (is_prefill) options.causal = causal_mask::bottom_right;
    attention_options with_lengths = options;
    with_lengths.key_lengths = lengths;

    const auto samples = given.query_samples()[0];
    const double query_bytes = static_cast<double>(q.size()) * sizeof(T);
    workload work{
        attention_arithmetic<T>,
        4 * static_cast<double>(q.size()) * (is_prefill ? (n.keys + 1) / 2.0 : n.keys),
        2 * (query_bytes + static_cast<double>(given.k.size()) * sizeof(T)),
        query_bytes,
        [&] { poison(out); },
        [&] { return admit_rows(samples, to_vector(out)); },
        {{"league", [&] { attend_items<T>(q, paged(pools[0], table), paged(pools[1], table), out, with_lengths); }},
         other_way("contiguous", [&] { attend_items<T>(q, whole[0], whole[1], out, options); })}};
    for (const python_peer& peer : peers)
      work.contenders.push_back(peer.solve({q, pools[0], pools[1], table}, {out}, "paged_attention", n.keys));
    run(work);
  };
  add(detail::join("attention paged ", is_prefill ? "prefill " : "decode ", attention_type<T>, " d", n.dim, " p",
                   page_size, " ", n.keys),
      body);
}

// Causal self-attention of (tokens, heads, dim). Item b has about n.keys / (b + 1) tokens.
template <class T>
void add_packed_attention(device where, const std::vector<python_peer>& peers, const attention_extents& n) {
  const auto body = [=](const measure& run) {
    std::vector<attention_reference<T>> items;
    std::vector<std::vector<reference_row>> samples;
    std::vector<std::int32_t> host_lengths;
    std::vector<std::int32_t> starts{0};
    double scores = 0;
    for (int b = 0; b < n.batches; ++b) {
      const int length = host_lengths.emplace_back(detail::ceil_div(n.keys, b + 1));
      items.push_back(random_attention<T>({1, n.heads, n.heads, length, length, n.dim}, true, 4 * b + 1));
      samples.push_back(items.back().query_samples()[0]);
      starts.push_back(starts.back() + length);
      scores += length * (length + 1.0) / 2;
    }
    // Calls visit(item, offset in it, offset if packed, offset if padded) for each row.
    const auto for_each_row = [&](const auto& visit) {
      for (index_t b = 0; b < n.batches; ++b) {
        for (index_t row = 0; row < index_t{n.heads} * host_lengths[b]; ++row) {
          const index_t head = row / host_lengths[b];
          const index_t token = row % host_lengths[b];
          visit(b, row * n.dim, ((starts[b] + token) * n.heads + head) * n.dim,
                ((b * n.heads + head) * n.keys + token) * n.dim);
        }
      }
    };
    std::vector<tensor<T, 3>> tokens;
    std::vector<tensor<T, 4>> padded;
    for (const auto part : {&attention_reference<T>::q, &attention_reference<T>::k, &attention_reference<T>::v}) {
      tensor<T, 3> x(device::host(), starts.back(), n.heads, n.dim);
      tensor<T, 4> y = random_tensor<T>(9, n.batches, n.heads, n.keys, n.dim);
      for_each_row([&](index_t b, index_t from, index_t in_x, index_t in_y) {
        std::copy_n((items[b].*part).data() + from, n.dim, x.data() + in_x);
        std::copy_n((items[b].*part).data() + from, n.dim, y.data() + in_y);
      });
      tokens.push_back(to_device(where, x));
      padded.push_back(to_device(where, y));
    }
    const auto offsets = to_device(where, view_of(starts));
    const auto lengths = to_device(where, view_of(host_lengths));
    tensor<T, 3> out(where, tokens[0].extents());
    tensor<T, 4> padded_out(where, padded[0].extents());
    const attention_options options{std::nullopt, causal_mask::top_left};
    attention_options with_lengths = options;
    with_lengths.key_lengths = lengths;

    bool was_padded = false;
    const auto is_right = [&] {
      const std::vector<T> all = was_padded ? to_vector(padded_out) : to_vector(out);
      std::vector<std::vector<T>> results(items.size());
      for_each_row([&](index_t b, index_t /*in_item*/, index_t if_packed, index_t if_padded) {
        std::copy_n(all.data() + (was_padded ? if_padded : if_packed), n.dim, std::back_inserter(results[b]));
      });
      return std::equal(samples.begin(), samples.end(), results.begin(), admit_rows<T>);
    };
    const auto reset = [&] {
      poison(out);
      poison(padded_out);
      was_padded = false;
    };
    const auto operand = [&](int i) { return packed(tokens[i], offsets); };
    const double bytes = static_cast<double>(out.size()) * sizeof(T);
    workload work{
        attention_arithmetic<T>,
        4 * scores * n.heads * n.dim,
        4 * bytes,
        bytes,
        reset,
        is_right,
        {{"league", [&] { attend_items<T>(operand(0), operand(1), operand(2), out, options); }},
         other_way("padded", [&] { attend_items<T>(padded[0], padded[1], padded[2], padded_out, with_lengths); })}};
    work.contenders.back().after = [&] { was_padded = true; };
    for (const python_peer& peer : peers)
      work.contenders.push_back(peer.solve({tokens[0], tokens[1], tokens[2], offsets}, {out}, "packed_attention"));
    run(work);
  };
  add(detail::join("attention packed ", attention_type<T>, " d", n.dim, " ", n.keys), body);
}

}  // namespace league::bench
