// Brings a copy between two layouts to a box of items, rows and columns, with as few dimensions as will describe it.
#pragma once

#include <algorithm>
#include <array>

#include <league/core/number.hpp>
#include <league/core/raw.hpp>
#include <league/core/strided_rows.hpp>
#include <league/core/view.hpp>

namespace league::detail {

struct copy_dimension {
  index_t extent;
  index_t from;  // strides
  index_t to;
};

struct offset_pair {
  index_t from;
  index_t to;
};

// The last dimension is the destination's fastest. If the source has a faster one, that is the one before it.
template <int Dimensions>
struct copy_plan {
  copy_dimension dimensions[Dimensions];
  bool transposes;

  copy_dimension cols() const { return dimensions[Dimensions - 1]; }
  copy_dimension rows() const { return dimensions[Dimensions - 2]; }

  index_t items() const {
    index_t count = 1;
    for (int d = 0; d < Dimensions - 2; ++d) count *= dimensions[d].extent;
    return count;
  }

  index_t size() const { return items() * rows().extent * cols().extent; }

  offset_pair offsets(index_t item, index_t row, index_t col) const {
    const offset_pair within{row * rows().from + col * cols().from, row * rows().to + col * cols().to};
    return add_item<Dimensions - 3>(within, item);
  }

  // Whether one side, &copy_dimension::from or ::to, is a single run in the destination's order.
  bool is_dense(index_t copy_dimension::* side) const {
    index_t step = 1;
    for (int d = Dimensions - 1; d >= 0; --d) {
      if (dimensions[d].extent > 1 && dimensions[d].*side != step) return false;
      step *= dimensions[d].extent;
    }
    return true;
  }

  copy_plan with_dense(index_t copy_dimension::* side) const {
    copy_plan plan = *this;
    index_t step = 1;
    for (int d = Dimensions - 1; d >= 0; --d) {
      plan.dimensions[d].*side = step;
      step *= dimensions[d].extent;
    }
    return plan;
  }

  // Call last: it gives up the destination's order.
  copy_plan with_source_rows() const {
    copy_plan plan = *this;
    int fastest = Dimensions - 1;
    for (int d = 0; d < Dimensions - 1; ++d) {
      const copy_dimension& other = dimensions[d];
      if (other.extent > 1 && other.from > 0 && other.from < dimensions[fastest].from) fastest = d;
    }
    plan.transposes = fastest != Dimensions - 1;
    if (plan.transposes) std::swap(plan.dimensions[fastest], plan.dimensions[Dimensions - 2]);
    return plan;
  }

 private:
  template <int D>
  offset_pair add_item(offset_pair sum, index_t item) const {
    const index_t i = D == 0 ? item : item % dimensions[D].extent;
    sum = {sum.from + i * dimensions[D].from, sum.to + i * dimensions[D].to};
    if constexpr (D > 0) {
      return add_item<D - 1>(sum, item / dimensions[D].extent);
    } else {
      return sum;
    }
  }
};

// In the destination's order, with neighbours merged where both sides step evenly. No extent is zero.
template <std::size_t Rank>
copy_plan<max<int>(Rank, 3)> plan_copy(const std::array<index_t, Rank>& extents, const std::array<index_t, Rank>& from,
                                       const std::array<index_t, Rank>& to) {
  std::array<copy_dimension, Rank> rising{};
  for (std::size_t d = 0; d < Rank; ++d) {
    rising[d] = {extents[d], from[d], to[d]};
    if constexpr (Rank > 1) {  // or g++ warns of a subscript that is never reached
      for (std::size_t e = d; e > 0 && rising[e].to < rising[e - 1].to; --e) std::swap(rising[e], rising[e - 1]);
    }
  }
  constexpr int count = max<int>(Rank, 3);
  copy_plan<count> plan{};
  for (copy_dimension& unused : plan.dimensions) unused = {1, 0, 0};
  int used = count - 1;
  for (const copy_dimension& next : rising) {
    copy_dimension& last = plan.dimensions[used];
    if (next.extent == 1) continue;
    if (last.extent == 1) {
      last = next;
    } else if (next.from == last.from * last.extent && next.to == last.to * last.extent) {
      last.extent *= next.extent;
    } else {
      plan.dimensions[--used] = next;
    }
  }
  return plan;
}

// Where a copy reads: memory, conjugated on request, or one value.
template <class E, bool Conjugates = false>
struct memory_source {
  const E* data;

  E operator[](index_t offset) const {
    if constexpr (Conjugates) {
      return {data[offset].re, -data[offset].im};
    } else {
      return data[offset];
    }
  }

  template <class Team>
  memory_source in(Team t, index_t /*item*/) const {
    return {t.global(data)};
  }
};

template <class E>
struct constant_source {
  E value;

  E operator[](index_t /*offset*/) const { return value; }

  template <class Team>
  constant_source in(Team /*t*/, index_t /*item*/) const {
    return *this;
  }
};

// Either side of a copy with a pointer_batch. Without pointers, the plan steps from item to item.
template <class E>
struct item_places {
  E* data;
  E* const* pointers;
  bool conjugate;
  int* bad_pointer;  // gpu/pointer_check.hpp

  std::remove_const_t<E> operator[](index_t offset) const { return conjugate_if(conjugate, data[offset]); }

  template <class Team>
  item_places in(Team t, index_t item) const {
    return {t.global(pointers != nullptr ? t.global(pointers)[item] : data), nullptr, conjugate, bad_pointer};
  }
};

// What a plan's offsets into the destination count from.
template <class Team, class E>
E* origin_of(Team t, E* to, index_t /*item*/) {
  return t.global(to);
}

template <class Team, class E>
E* origin_of(Team t, const item_places<E>& to, index_t item) {
  return to.in(t, item).data;
}

// A destination is a pointer, or item_places.
template <class Target>
using copied_t = std::remove_pointer_t<decltype(detail::origin_of(host_memory{}, std::declval<Target>(), 0))>;

}  // namespace league::detail
