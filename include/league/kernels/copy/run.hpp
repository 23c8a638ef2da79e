// Checks a copy or a fill, and sends it to its devices' kernels. copy.hpp has the contracts.
#pragma once

#include <league/core/check.hpp>
#include <league/core/narrowing.hpp>
#include <league/core/pointer_batch.hpp>
#include <league/kernels/copy/cpu/copy.hpp>
#include <league/kernels/copy/gpu/copy.hpp>

namespace league::detail {

template <class Unit, class Source, class E, int Dimensions>
void copy_within(const site<Unit>& at, Source from, E* to, const copy_plan<Dimensions>& plan) {
  if (at.is_gpu()) {
    gpu::copy(at, from, to, plan.with_source_rows());
  } else {
    cpu_copy(at, from, to, plan.with_source_rows());
  }
}

// Packs on the source's device, makes one transfer, and unpacks on the destination's. A side that is one run already
// is used in place, unless the two overlap.
template <class Unit, bool Conjugates, class E, int Dimensions>
void copy_staged(device source, const E* from, device target, E* to, const copy_plan<Dimensions>& plan) {
  const bool crosses = source != target;
  const bool packs = Conjugates || !crosses || !plan.is_dense(&copy_dimension::from);
  const bool unpacks = !crosses || !plan.is_dense(&copy_dimension::to);
  const scratch<E> packed("copy", source, packs ? plan.size() : 0);
  const scratch<E> arrived("copy", target, unpacks && crosses ? plan.size() : 0);
  if (packs) {
    copy_within(site<Unit>("copy", source), memory_source<E, Conjugates>{from}, packed.data(),
                plan.with_dense(&copy_dimension::to));
    from = packed.data();
  }
  if (crosses) {
    transfer("copy", source, from, target, unpacks ? arrived.data() : to,
             static_cast<std::size_t>(plan.size()) * sizeof(E));
    from = arrived.data();
  }
  if (unpacks) {
    copy_within(site<Unit>("copy", target), memory_source<E>{from}, to, plan.with_dense(&copy_dimension::from));
  }
}

// Larger values reach the kernel through memory.
inline constexpr std::size_t largest_fill_argument = 64;

template <class Unit, class From, class To>
void run_copy(From&& from, To&& to) {
  using T = value_of<To>;
  static_assert(std::is_same_v<value_of<From>, T>, "league: copy needs the same element type on both sides");
  static_assert(rank_of<From> == rank_of<To>, "league: copy needs the same rank on both sides");
  static_assert(copies_as_bytes<T>, "league: elements must be trivially copyable");
  const auto in = detail::stored_view(from);
  const auto out = detail::output_view(to);
  if (in.extents() != out.extents()) detail::fail_shapes("copy", "from", in, "to", out);
  detail::check_distinct_elements("copy", "to", out);
  if (out.size() == 0) return;

  constexpr bool conjugates = is_conjugated<plain_t<From>>;
  using element = std::conditional_t<conjugates, number_t<T>, raw_t<T>>;
  const auto* const source = reinterpret_cast<const element*>(in.data());
  auto* const target = reinterpret_cast<element*>(out.data());
  const auto plan = detail::plan_copy(out.extents(), in.strides(), out.strides());
  if (in.where() != out.where() || detail::ranges_meet(in, out)) {
    detail::copy_staged<Unit, conjugates>(in.where(), source, out.where(), target, plan);
  } else {
    detail::copy_within(site<Unit>("copy", out.where()), memory_source<element, conjugates>{source}, target, plan);
  }
}

// One side of a copy with a pointer_batch, as (item, row, column) or, beside a view of rank 2, as (item, element).
template <int Rank, class V>
auto layout_of_side([[maybe_unused]] const char* name, V& v) {
  if constexpr (!is_pointer_batch<plain_t<V>>) {
    return detail::stored_view(v);
  } else if constexpr (Rank == 2) {
    return detail::vector_layout_of("copy", name, v);
  } else {
    return detail::layout_of(v);
  }
}

template <class E, class V>
item_places<E> places_of_side(V& v) {
  if constexpr (is_pointer_batch<plain_t<V>>) {
    return {nullptr, reinterpret_cast<E* const*>(v.pointers()), v.is_conjugated(), nullptr};
  } else {
    return {reinterpret_cast<E*>(detail::stored_view(v).data()), nullptr, is_conjugated<plain_t<V>>, nullptr};
  }
}

template <class V>
constexpr int rank_of_side() {
  if constexpr (is_pointer_batch<plain_t<V>>) {
    return 3;
  } else {
    static_assert(rank_of<V> == 2 || rank_of<V> == 3,
                  "league: beside a pointer_batch, copy takes a view of rank 2 or 3");
    return rank_of<V>;
  }
}

template <class Unit, class From, class To>
void run_copy_items(From& from, To& to) {
  using T = batch_value_t<To>;
  using element = std::conditional_t<is_complex<T>, number_t<T>, raw_t<T>>;
  constexpr int rank = min(rank_of_side<From>(), rank_of_side<To>());
  static_assert(std::is_same_v<batch_value_t<From>, T>, "league: copy needs the same element type on both sides");
  static_assert(copies_as_bytes<T>, "league: elements must be trivially copyable");
  const auto in = detail::layout_of_side<rank>("from", from);
  const auto out = detail::output_view(detail::layout_of_side<rank>("to", to));
  const auto source = detail::places_of_side<const element>(from);
  auto target = detail::places_of_side<element>(to);
  if (in.extents() != out.extents()) detail::fail_shapes("copy", "from", in, "to", out);
  if (target.conjugate) fail("copy: to is an output, and cannot be conjugated");
  if (out.size() == 0) return;
  check_same_device("copy", "from", in.where(), "to", out.where());
  target.pointers != nullptr ? detail::check_distinct_elements("copy", "to", detail::first_item(out))
                             : detail::check_distinct_elements("copy", "to", out);

  auto plan = detail::plan_copy(first_item(out).extents(), first_item(in).strides(), first_item(out).strides())
                  .with_source_rows();
  plan.dimensions[0] = {out.extent(0), in.stride(0), out.stride(0)};
  const site<Unit> at("copy", out.where());
  gpu::with_checked_pointers(at, out.extent(0), {{"from", source.pointers}, {"to", target.pointers}}, [&](int* flag) {
    target.bad_pointer = flag;
    at.is_gpu() ? gpu::copy(at, source, target, plan) : detail::cpu_copy(at, source, target, plan);
  });
}

template <class Unit, class To, class Value>
void run_fill(To&& to, const Value& value) {
  using T = value_of<To>;
  using element = raw_t<T>;
  static_assert(copies_as_bytes<T>, "league: elements must be trivially copyable");
  const auto out = detail::output_view(to);
  if (out.size() == 0) return;

  const site<Unit> at("fill", out.where());
  auto extents = out.extents();
  for (int d = 0; d < out.rank(); ++d) {
    if (out.stride(d) == 0) extents[static_cast<std::size_t>(d)] = 1;
  }
  const auto plan = detail::plan_copy(extents, {}, out.strides());
  auto* const target = reinterpret_cast<element*>(out.data());
  const auto bytes = detail::bit_cast<element>(detail::hold(detail::checked_cast<T>("fill", "the value", value)));
  if constexpr (sizeof(T) <= largest_fill_argument) {
    detail::copy_within(at, constant_source<element>{bytes}, target, plan);
  } else {
    const scratch<element> one(at, 1);
    detail::transfer("fill", device::host(), &bytes, at.where, one.data(), sizeof bytes);
    detail::copy_within(at, memory_source<element>{one.data()}, target, plan);
  }
}

}  // namespace league::detail
