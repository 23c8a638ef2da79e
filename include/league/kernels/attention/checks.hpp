// Checks attention's arguments, and brings its operands to the layout that the kernels read.
#pragma once

#include <vector>

#include <league/kernels/attention/problem.hpp>
#include <league/kernels/copy/run.hpp>

namespace league::detail {

template <class V>
inline constexpr bool is_attention_operand = rank_of<V> == 4 && !is_conjugated<plain_t<V>> &&
                                             !is_complex<value_of<V>> && is_blas_number<accumulator_t<value_of<V>>>;

template <class First, class... Others>
constexpr void check_attention_types() {
  static_assert((is_attention_operand<First> && ... && is_attention_operand<Others>),
                "league: attention takes views of (batch, heads, length, dim), of half, bfloat16, float or double");
  static_assert((std::is_same_v<value_of<First>, value_of<Others>> && ...),
                "league: attention's operands have one element type");
}

// A call's outputs so far. Each new one, and then each input, is checked against them.
template <class T>
class attention_outputs {
 public:
  attention_outputs(const char* operation, device where) : operation_(operation), where_(where) {}

  template <class V>
  void check_input(const char* name, const V& v) const {
    if (v.size() > 0) detail::check_same_device(operation_, "q", where_, name, v.where());
    for (const auto& [output_name, output] : operands_)
      detail::check_no_overlap(operation_, output_name, output, name, v);
    detail::check_no_overlap(operation_, "log_sum_exp", log_sum_exp_, name, v);
  }

  template <class V>
  void add(const char* name, const V& v) {
    detail::check_distinct_elements(operation_, name, v);
    check_input(name, v);
    if constexpr (V::rank() == 4) {
      operands_.emplace_back(name, v);
    } else {
      log_sum_exp_ = v;
    }
  }

 private:
  const char* operation_;
  device where_;
  std::vector<std::pair<const char*, view<T, 4>>> operands_;
  view<accumulator_t<T>, 3> log_sum_exp_;
};

// The shape, with every key seen.
template <class T>
attention_shape shape_of_attention(const char* operation, const view<const T, 4>& q, const view<const T, 4>& k,
                                   const view<const T, 4>& v, const view<const T, 4>& out) {
  if (k.extent(0) != q.extent(0) || k.extent(3) != q.extent(3)) detail::fail_shapes(operation, "q", q, "k", k);
  for (int d = 0; d < 3; ++d) {
    if (v.extent(d) != k.extent(d)) detail::fail_shapes(operation, "k", k, "v", v);
    if (out.extent(d) != q.extent(d)) detail::fail_shapes(operation, "q", q, "out", out);
  }
  if (out.extent(3) != v.extent(3)) detail::fail_shapes(operation, "v", v, "out", out);
  if (k.extent(1) == 0 ? q.extent(1) > 0 : q.extent(1) % k.extent(1) != 0 || q.extent(1) == 0) {
    fail(operation, ": q has ", q.extent(1), " heads, which is not a positive multiple of k's ", k.extent(1));
  }
  for (const index_t dim : {q.extent(3), v.extent(3)}) {
    if (dim < 1 || dim > most_head_dim)
      fail(operation, ": a head dimension is ", dim, ", but must be from 1 to ", most_head_dim);
  }
  const index_t group = k.extent(1) > 0 ? q.extent(1) / k.extent(1) : 1;
  if (max(max(q.extent(0), q.extent(1)), max(group * q.extent(2), k.extent(2))) > most_attention_length) {
    fail(operation, ": q is ", detail::shape_text(q), " and k is ", detail::shape_text(k),
         ", but batch items, heads, keys and the queries of one key head are limited to 2^28 each");
  }
  const auto narrow = [](index_t extent) { return static_cast<int>(extent); };
  return {narrow(q.extent(0)),
          narrow(k.extent(1)),
          narrow(group),
          narrow(q.extent(2)),
          narrow(k.extent(2)),
          narrow(q.extent(3)),
          narrow(v.extent(3)),
          2 * most_attention_length,
          2 * most_attention_length,
          false,
          nullptr};
}

inline void check_key_lengths(const char* operation, const view<const std::int32_t, 1>& lengths,
                              const attention_shape& shape) {
  if (lengths.size() != shape.batches || (lengths.size() > 1 && lengths.stride(0) != 1)) {
    fail(operation, ": key_lengths has ", lengths.size(), " elements with stride ", lengths.stride(0), ", but needs ",
         shape.batches, " contiguous ones");
  }
  std::vector<std::int32_t> here(static_cast<std::size_t>(lengths.size()));
  transfer(operation, lengths.where(), lengths.data(), device::host(), here.data(), here.size() * sizeof here[0]);
  for (std::size_t b = 0; b < here.size(); ++b) {
    if (here[b] < 0 || here[b] > shape.keys)
      fail(operation, ": key_lengths(", b, ") is ", here[b], ", but k has ", shape.keys, " keys");
  }
}

// A GPU reads and writes rows in aligned 16-byte chunks.
template <class T, class Unit>
int padded_dim(const site<Unit>& at, int dim) {
  return at.is_gpu() ? round_up(dim, static_cast<int>(16 / sizeof(T))) : dim;
}

// An operand where it is, if the kernels can take it so, and else a copy in scratch, with zeros after each row.
template <class Unit, class T>
class packed_rows {
  using element = std::remove_const_t<T>;

 public:
  packed_rows(const site<Unit>& at, const view<T, 4>& home)
      : at_(at),
        home_(home),
        dim_(detail::padded_dim<T>(at, static_cast<int>(home.extent(3)))),
        room_(at, fits() ? 0 : home.size() / home.extent(3) * dim_) {
    if constexpr (std::is_const_v<T>) {
      if (room_.data() == nullptr) return;
      if (dim_ > home.extent(3)) detail::run_fill<Unit>(packed(), element{});
      detail::run_copy<Unit>(home_, packed().slice(3, 0, home.extent(3)));
    }
  }

  head_rows<T> rows() const {
    const view<T, 4> v = room_.data() != nullptr ? view<T, 4>(packed()) : home_;
    return {v.data(), v.stride(0), v.stride(1), v.stride(2)};
  }

  void put_back() const {
    if (room_.data() != nullptr) detail::run_copy<Unit>(packed().slice(3, 0, home_.extent(3)), home_);
  }

 private:
  bool fits() const {
    bool aligned = dim_ == home_.extent(3) && reinterpret_cast<std::uintptr_t>(home_.data()) % 16 == 0;
    for (int d = 0; d < 3; ++d) aligned = aligned && (home_.extent(d) == 1 || home_.stride(d) * sizeof(T) % 16 == 0);
    return (home_.stride(3) == 1 || home_.extent(3) == 1) && (aligned || !at_.is_gpu());
  }

  view<element, 4> packed() const {
    return league::view_of(at_.where, room_.data(), home_.extent(0), home_.extent(1), home_.extent(2), dim_);
  }

  const site<Unit>& at_;
  view<T, 4> home_;
  int dim_;
  scratch<element> room_;
};

}  // namespace league::detail
