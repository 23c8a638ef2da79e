// Finds an output that shares an element with another matrix, among the many of a group or of batches of pointers.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <league/core/overlap.hpp>

namespace league::detail {

// A matrix that is not empty, as runs of bytes.
struct placed_matrix {
  std::uintptr_t begin;
  std::uintptr_t end;
  std::array<index_t, 3> extents;  // two that count runs, and a run's bytes
  std::array<index_t, 3> strides;
  char name;  // 'c' is an output
  index_t item;

  template <class T>
  static placed_matrix of(const view<T, 2>& v, char name, index_t item) {
    const auto begin = reinterpret_cast<std::uintptr_t>(v.data());
    constexpr index_t bytes = sizeof(T);
    placed_matrix m{begin, begin + static_cast<std::size_t>(detail::span_of(v) * bytes), {1, 1, bytes}, {0, 0, 1}, name,
                    item};
    for (const int d : {v.stride(0) < v.stride(1) ? 0 : 1, v.stride(0) < v.stride(1) ? 1 : 0}) {
      if (v.extent(d) == 1 || v.stride(d) == 0) continue;
      if (v.stride(d) * bytes == m.extents[2]) {
        m.extents[2] *= v.extent(d);
      } else {
        m.extents[static_cast<std::size_t>(d)] = v.extent(d);
        m.strides[static_cast<std::size_t>(d)] = v.stride(d) * bytes;
      }
    }
    return m;
  }

  bool is_output() const { return name == 'c'; }
  index_t runs() const { return extents[0] * extents[1]; }
  view<const char, 3> bytes() const { return {unchecked, {}, bit_cast<const char*>(begin), extents, strides}; }
};

struct collision {
  const placed_matrix* output;
  const placed_matrix* other;
};

inline std::optional<collision> compare_pairs(const placed_matrix* first, const placed_matrix* last) {
  for (const placed_matrix* a = first; a != last; ++a) {
    for (const placed_matrix* b = a + 1; b != last && b->begin < a->end; ++b) {
      if ((a->is_output() || b->is_output()) && detail::share_a_byte(a->bytes(), b->bytes())) {
        return a->is_output() ? collision{a, b} : collision{b, a};
      }
    }
  }
  return std::nullopt;
}

// An output's own runs are known to be disjoint.
template <class Matrix>
std::optional<collision> sweep_runs(const Matrix* first, const Matrix* last) {
  struct run {
    std::uintptr_t begin;
    std::uintptr_t end;
    const Matrix* matrix;
  };
  std::vector<run> runs;
  for (const placed_matrix* m = first; m != last; ++m) {
    for (index_t r = 0; r < m->runs(); ++r) {
      const std::uintptr_t begin =
          m->begin + static_cast<std::size_t>(r / m->extents[1] * m->strides[0] + r % m->extents[1] * m->strides[1]);
      runs.push_back({begin, begin + static_cast<std::size_t>(m->extents[2]), m});
    }
  }
  std::sort(runs.begin(), runs.end(), [](const run& a, const run& b) { return a.begin < b.begin; });
  run output{};  // of each kind, the one so far that ends last
  run input{};
  for (const run& next : runs) {
    if (next.begin < output.end) return collision{output.matrix, next.matrix};
    if (next.matrix->is_output() && next.begin < input.end) return collision{next.matrix, input.matrix};
    run& latest = next.matrix->is_output() ? output : input;
    if (next.end > latest.end) latest = next;
  }
  return std::nullopt;
}

// Matrices whose address ranges chain together are compared in pairs, or run by run if that is less work. Matrix is
// placed_matrix: as templates, these sorts are compiled only by the programs that need them.
template <class Matrix>
void check_disjoint(const char* operation, const char* item, std::vector<Matrix>& all) {
  const auto begins_first = [](const placed_matrix& a, const placed_matrix& b) { return a.begin < b.begin; };
  if (!std::is_sorted(all.begin(), all.end(), begins_first)) std::sort(all.begin(), all.end(), begins_first);
  const Matrix* const stop = all.data() + all.size();
  for (const Matrix *first = all.data(), *last = first; first != stop; first = last) {
    bool has_output = false;
    index_t runs = 0;
    for (std::uintptr_t end = first->end; last != stop && last->begin < end; ++last) {
      end = max(end, last->end);
      has_output = has_output || last->is_output();
      runs += last->runs();
    }
    const index_t count = last - first;
    if (!has_output || count == 1) continue;
    if (const auto found = count * count <= 2 * runs ? compare_pairs(first, last) : sweep_runs(first, last)) {
      fail(operation, ": c of ", item, " ", found->output->item, " overlaps ", found->other->name, " of ", item, " ",
           found->other->item);
    }
  }
}

}  // namespace league::detail
