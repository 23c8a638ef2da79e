// Light passes that are written once, as operations on rows (gpu/groups.hpp), and run on any device.
#pragma once

#include <vector>

#include <league/core/search.hpp>
#include <league/core/strided_rows.hpp>
#include <league/cpu/groups.hpp>
#include <league/gpu/groups.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

struct greater_of {
  template <class T>
  T operator()(T a, T b) const {
    return max(a, b);
  }
};

struct lesser_of {
  template <class T>
  T operator()(T a, T b) const {
    return min(a, b);
  }
};

template <class T>
struct set_elements {
  strided_rows<T> to;
  T value;

  template <class Group>
  void operator()(Group g, index_t row, index_t col) const {
    if (g.leads()) g.global(to.data)[to.offset(row, col)] = value;
  }
};

// A pass over one long line takes a stretch of it as each row, so that finding the row is a small part of the work.
inline constexpr index_t line_stretch = 512;

template <class T>
struct set_stretches {
  T* to;
  index_t count;
  T value;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t number) const {
    T* const first = g.global(to) + number * line_stretch;
    const index_t length = min(count - number * line_stretch, +line_stretch);
    for (index_t i = g.first; i < length; i += g.step) first[i] = value;
  }
};

LEAGUE_END_INLINE

template <class Operation>
row_pass<Operation> in_stretches(const Operation& operation) {
  return {1, ceil_div(operation.count, +line_stretch), line_stretch, operation};
}

template <class Unit, class Operation>
void for_each_row(const site<Unit>& at, const row_pass<Operation>& pass) {
  at.is_gpu() ? gpu::launch(at, gpu::each_row(at, pass)) : cpu::run_pass(at, pass);
}

template <class Unit, class Operation>
void for_each_row(const site<Unit>& at, index_t items, index_t rows, index_t length, const Operation& operation) {
  detail::for_each_row(at, row_pass<Operation>{items, rows, length, operation});
}

// The passes in turn, which on a GPU is one launch.
template <class Unit, class... Operations>
void run_passes(const site<Unit>& at, const row_pass<Operations>&... p) {
  at.is_gpu() ? gpu::launch_phases(at, gpu::each_row(at, p)...) : (cpu::run_pass(at, p), ...);
}

// The same, for passes that count in a tally. Returns its value.
template <class Unit, class T, class... Operations>
T run_passes(const site<Unit>& at, const gpu::tally<T>& counts, const row_pass<Operations>&... p) {
  at.is_gpu() ? gpu::launch_phases(at, counts, gpu::each_row(at, p)...) : (cpu::run_pass(at, p), ...);
  return counts.value();
}

// The length to give for rows that one lane walks alone. A CPU chooses its threads by it.
template <class Unit>
index_t serial_length(const site<Unit>& at, index_t length) {
  return at.is_gpu() ? 1 : length;
}

template <class Unit, class T>
void set_all(const site<Unit>& at, T* data, index_t count, T value) {
  detail::for_each_row(at, detail::in_stretches(set_stretches<T>{data, count, value}));
}

template <class Unit, class T>
std::vector<T> download(const site<Unit>& at, const T* from, index_t count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  detail::transfer(at.operation, at.where, from, device::host(), values.data(), values.size() * sizeof(T));
  return values;
}

template <class Unit, class T>
void upload(const site<Unit>& at, const std::vector<T>& values, T* to) {
  detail::transfer(at.operation, device::host(), values.data(), at.where, to, values.size() * sizeof(T));
}

}  // namespace league::detail
