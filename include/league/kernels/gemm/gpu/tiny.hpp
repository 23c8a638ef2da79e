// GEMM for batches of tiny matrices, which is bound by memory: every element is read once, along its operand's fastest
// dimension. A team takes as many products as its threads cover at 2 by 2 results each.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/gemm/gpu/place.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, class C, class Epilogue>
struct tiny_gemm {
  using sum = gemm_sum_t<T>;
  static constexpr int threads = 256;
  static constexpr int capacity = 36 * 1024 / bytes_of<sum>;

  // For each depth, a line of every product's column of a, and later a line of every product's row of b. Two elements
  // of padding spread a column of lines over the banks.
  struct shared {
    alignas(chunk_bytes) sum lines[capacity];
  };

  uniform_batch<T, C> batch;
  Epilogue epilogue;
  int row_bits;  // m, n and the depth in shared memory, as powers of two
  int col_bits;
  int depth_bits;

  int thread_bits() const { return row_bits + col_bits - 2; }  // of one product
  int items() const { return threads >> thread_bits(); }
  int pitch(int bits) const { return (items() << bits) + 2; }
  int elements() const { return (pitch(row_bits) + pitch(col_bits)) << depth_bits; }

  void operator()(team t, shared& s) const {
    const int place = t.thread() >> thread_bits();
    const int mine = t.thread() & ((1 << thread_bits()) - 1);
    const index_t item = t.index() * items() + place;
    const bool live = item < batch.count;
    local<product<T, C>> p = item_of(t, batch, live ? item : 0);
    sum* const a_lines = s.lines + (place << row_bits);
    sum* const b_lines = s.lines + (pitch(row_bits) << depth_bits) + (place << col_bits);
    const int row = (mine >> (col_bits - 1)) * 2;
    const int col = (mine * 2) & ((1 << col_bits) - 1);

    local<vec<sum, 4>> sums{};
    for (index_t first = 0; first < p.k; first += 1 << depth_bits) {
      const auto depth = static_cast<int>(min<index_t>(p.k - first, 1 << depth_bits));
      if (first > 0) t.barrier();
      stage(a_lines, row_bits, mine,
            {p.a.at(0, first), p.a.row_stride, p.a.col_stride, live ? static_cast<int>(p.m) : 0}, depth, p.conjugate_a);
      stage(b_lines, col_bits, mine,
            {p.b.at(first, 0), p.b.col_stride, p.b.row_stride, live ? static_cast<int>(p.n) : 0}, depth, p.conjugate_b);
      t.barrier();
      LEAGUE_UNROLL_BY(4)
      for (int d = 0; d < depth; ++d) {
        local<vec<sum, 2>> a = load_pair(a_lines + d * pitch(row_bits) + row);
        local<vec<sum, 2>> b = load_pair(b_lines + d * pitch(col_bits) + col);
        LEAGUE_UNROLL
        for (int e = 0; e < 4; ++e) sums.v[e] = multiply_add(a.v[e / 2], b.v[e % 2], sums.v[e]);
      }
    }
    LEAGUE_UNROLL
    for (int e = 0; e < 4; ++e) {
      if (live && row + e / 2 < p.m && col + e % 2 < p.n) {
        detail::store_sum(p, epilogue, sums.v[e], row + e / 2, col + e % 2, item);
      }
    }
  }

  static vec<sum, 2> load_pair(const sum* from) {
    if constexpr (per_chunk<sum> >= 2) {
      return load<2>(from);
    } else {
      return {{load<1>(from).v[0], load<1>(from + 1).v[0]}};
    }
  }

  // The product's own threads copy one of its operands, four elements at a time so that the loads overlap.
  void stage(sum* lines, int bits, int mine, operand_strip<T> from, int depth, bool conjugate) const {
    // Element i's coordinates are two fields of its bits. No lambdas for them: LLVM 19's OpenMP pass lost a captured
    // bool in the unrolled loop.
    const bool depth_runs = from.order() == contiguous::depth;
    const int outer_shift = depth_runs ? depth_bits : 0;
    const int depth_shift = depth_runs ? 0 : bits;
    const int count = 1 << (bits + depth_bits);
    LEAGUE_NO_UNROLL
    for (int first = mine; first < count; first += 4 << thread_bits()) {
      local<vec<T, 4>> values{};
      local<vec<int, 4>> places{};
      LEAGUE_UNROLL
      for (int j = 0; j < 4; ++j) {
        const int i = first + (j << thread_bits());
        const int outer = (i >> outer_shift) & ((1 << bits) - 1);
        const int d = (i >> depth_shift) & ((1 << depth_bits) - 1);
        places.v[j] = d * pitch(bits) + outer;
        if (i < count && outer < from.outer && d < depth) {
          values.v[j] = from.data[outer * from.outer_stride + d * from.depth_stride];
        }
      }
      LEAGUE_UNROLL
      for (int j = 0; j < 4; ++j) {
        if (first + (j << thread_bits()) < count)
          lines[places.v[j]] = conjugate_if(conjugate, convert<sum>(values.v[j]));
      }
    }
  }
};

// Multiplies the batch if it is tiny, and says whether it was.
template <class Unit, class T, class C, class Epilogue>
bool multiply_if_tiny(const site<Unit>& at, const uniform_batch<T, C>& batch, const Epilogue& epilogue) {
  const product<T, C>& p = batch.shape;
  if (max(p.m, p.n) > gemm_thresholds::tiny_side) return false;
  tiny_gemm<T, C, Epilogue> kernel{batch, epilogue, max(1, ceil_log2(p.m)), max(1, ceil_log2(p.n)),
                                   ceil_log2(min<index_t>(p.k, gemm_thresholds::tiny_side))};
  const auto teams = ceil_div<index_t>(batch.count, kernel.items());
  const bool any_depth = max(p.m, p.n) <= gemm_thresholds::tiny_side / 2 && teams >= at.facts.processors;
  if (p.k > gemm_thresholds::tiny_depth && !any_depth) return false;
  while (kernel.elements() > kernel.capacity) --kernel.depth_bits;
  gpu::launch(at, teams, kernel, kernel.elements() * bytes_of<gemm_sum_t<T>>);
  return true;
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
