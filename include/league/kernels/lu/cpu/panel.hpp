// Factors a panel on one thread, by halving it (Toledo's recursive LU) down to leaves of a few columns. A leaf is
// turned, so that the search for a pivot and the elimination run along vectors.
#pragma once

#include <league/cpu/simd_mask.hpp>
#include <league/kernels/lu/cpu/blocks.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T>
class panel_factoriser {
 public:
  panel_factoriser(cpu::arena& memory, index_t n)
      : columns_(memory.take<T>(cpu_lu_tuning::widest_leaf * padded_rows<T>::pitch_for(n))) {}

  struct panel {
    padded_rows<T> a;  // from its corner
    int rows;
    int cols;
    std::int32_t* pivots;  // counted from the corner
  };

  // Columns [first, last), whose earlier updates are done.
  void factor(const block_solver<T>& solver, const panel& p, int first,
              int last) const {  // NOLINT(misc-no-recursion): halves its columns
    if (last - first <= leaf) return factor_leaf(p, first, last - first);
    const int middle = first + round_up((last - first) / 2, leaf);
    factor(solver, p, first, middle);
    const padded_rows<T> u = p.a.from(first, middle);
    solver.substitute({p.a.from(first, first).strided(), true, false}, middle - first, u, last - middle);
    solver.subtract_product(p.a.from(middle, first).strided(), false, u, p.a.from(middle, middle), p.rows - middle,
                            last - middle, middle - first);
    factor(solver, p, middle, last);
  }

 private:
  using vector = cpu::vec<T>;
  using keys = pivot_key_t<vector>;
  static constexpr int width = cpu::width<T>;
  static constexpr int leaf = max(8 / cpu::parts<T>, width);

  // The first row with the greatest key, among the vectors that it has seen.
  struct search {
    keys best = keys{} - 1;
    keys start{};

    void see(vector v, int row) {
      keys key = pivot_key(v);
      if constexpr (is_complex<T>) key = pivot_key(bit_cast<vector>(key) + cpu::swap_lanes<1>(bit_cast<vector>(key)));
      start = key > best ? keys{} + row : start;
      best = cpu::greater(key, best);
    }

    int row() const {
      const keys rows = best == greatest(best) ? start + offsets(cpu::lane_numbers<keys>{}) : keys{} + (1 << 30);
      return static_cast<int>(-greatest(-rows)[0]);
    }

    template <int Distance = cpu::parts<T>>
    static keys greatest(keys k) {
      if constexpr (Distance < cpu::lane_count<keys>) {
        return greatest<2 * Distance>(cpu::greater(k, cpu::swap_lanes<Distance>(k)));
      } else {
        return k;
      }
    }

    template <int... L>
    static keys offsets(std::integer_sequence<int, L...> /*lanes*/) {
      return keys{(L / cpu::parts<T>)...};
    }
  };

  // A finished row of U leaves zeros behind, so whole aligned vectors need no mask.
  [[gnu::noinline]] void factor_leaf(const panel& p, int first, int cols) const {
    const int rows = p.rows - first;
    const padded_rows<T> a = p.a.from(first, first);
    const padded_rows<T> columns{columns_, padded_rows<T>::pitch_for(rows)};
    columns.load(a.strided().transposed(), cols, rows);
    if (const int whole = rows / width * width; whole < rows) {
      for (int j = 0; j < cols; ++j)
        cpu::store(columns.row(j) + whole, cpu::load_first(columns.row(j) + whole, rows - whole));
    }
    T u[leaf][leaf];
    search next;
    for (int r = 0; r < rows; r += width) next.see(cpu::load(columns.data + r), r);
    for (int k = 0; k < cols; ++k) {
      const int found = next.row();
      const int pivot = found > k && found < rows ? found : k;  // a column of zeros or NaNs may point anywhere
      p.pivots[first + k] = first + pivot;
      for (int j = 0; j < cols; ++j) {
        T* const column = columns.row(j);
        u[k][j] = column[pivot];
        column[pivot] = column[k];
        column[k] = T{};
      }
      p.a.exchange(first + k, first + pivot, p.cols);
      next = eliminate(columns.from(k, 0), rows, u[k] + k, cols - k - 1);
    }
    columns.store({a.data, 1, a.pitch}, cols, rows);
    for (int k = 0; k < cols; ++k) {
      for (int j = 0; j < cols; j += width)
        cpu::store_first(a.row(k) + j, cpu::load_first(u[k] + j, min(width, cols - j)), min(width, cols - j));
    }
  }

  // Scales the first column by u[0], and takes it from the `later` ones. Returns the search of the second.
  static search eliminate(padded_rows<T> columns, int rows, const T* u, int later) {
    const vector_divisor<T> by(is_zero(u[0]) ? convert<T>(1) : u[0]);
    search next;
    for (int r = 0; r < rows; r += width) {
      T* at = columns.data + r;
      const vector multipliers = by.into(cpu::load(at));
      cpu::store(at, multipliers);
      LEAGUE_EACH_REGISTER
      for (int j = 1; j < leaf; ++j) {
        if (j > later) break;
        at += columns.pitch;
        const vector updated = cpu::factor<T>(u[j]).times_plus(-multipliers, cpu::load(at));
        cpu::store(at, updated);
        if (j == 1) next.see(updated, r);
      }
    }
    return next;
  }

  T* columns_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
