// Multiplies a run of repeated rows through its first row's columns, so the others' columns are never read. Rows with
// the same columns share each gathered vector of x. Rows that shift read adjacent elements of x, so they are the lanes
// of a vector, and their values are transposed to match.
#pragma once

#include <league/cpu/simd_memory.hpp>
#include <league/kernels/spmv/cpu/tuning.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T, class Matrix>
class row_run {
  using product = sparse_product<Matrix, T>;
  using value = typename Matrix::value;
  static constexpr int width = cpu::width<T>;

 public:
  row_run(const product& p, index_t leader)
      : p_(p),
        leader_(leader),
        length_(p.row_end(leader) - p.row_start(leader)),
        columns_(p.columns + p.row_start(leader)) {}

  [[gnu::always_inline]] void multiply(index_t end, bool shifts) const {
    index_t row = leader_;
    if (shifts && end - row >= width) {
      // The last step repeats some rows, and does not write them.
      for (; row < end; row += width) multiply_shifted(min(row, end - width), row);
      return;
    }
    for (; shifts && row < end; ++row) multiply_alike<1>(row, row - leader_);
    for (; end - row >= 4; row += 4) multiply_alike<4>(row, 0);
    if (end - row == 3) multiply_alike<3>(row, 0);
    if (end - row == 2) multiply_alike<2>(row, 0);
    if (end - row == 1) multiply_alike<1>(row, 0);
  }

 private:
  const T* x_of(index_t j, index_t shift) const {
    return p_.x + (static_cast<index_t>(columns_[j]) + (shift - p_.base));
  }

  // For Count values from `place` of the stream.
  template <int Count>
  static void prefetch_values(const value* values, index_t place) {
    for (index_t line = 0; line < Count; line += cpu::line_of<value>) {
      cpu::prefetch_in_streams(values, place + line);
    }
  }

  [[gnu::always_inline]] void multiply_shifted(index_t top, index_t first_written) const {
    const value* const values = p_.values + p_.row_start(top);
    cpu::product_sum<T> sums[2] = {};
    index_t j = 0;
    for (; j + width <= length_; j += width) {
      prefetch_values<width * width>(values, j * width);
      cpu::vec<T> tile[width];
      LEAGUE_EACH_REGISTER
      for (int r = 0; r < width; ++r) tile[r] = cpu::load_as<T>(values + r * length_ + j);
      cpu::transpose<T>(tile);
      LEAGUE_EACH_REGISTER
      for (int c = 0; c < width; ++c) sums[c % 2].add(tile[c], cpu::load(x_of(j + c, top - leader_)));
    }
    for (; j < length_; ++j) {
      prefetch_values<width>(values, j * width);
      const auto column = lanes([&](int r) { return convert<T>(values[r * length_ + j]); });
      sums[0].add(column, cpu::load(x_of(j, top - leader_)));
    }
    cpu::prefetch(x_of(length_ - 1, top - leader_), cpu_spmv_tuning::shifted_lookahead);
    cpu::prefetch(p_.y, (top + cpu_spmv_tuning::shifted_lookahead) * p_.y_stride);
    sums[0].merge(sums[1]);
    T totals[width];
    cpu::store(totals, sums[0].products());
    for (index_t row = first_written; row < top + width; ++row) p_.write(row, 0, totals[row - top]);
  }

  template <int Count>
  [[gnu::always_inline]] void multiply_alike(index_t top, index_t shift) const {
    const value* const values = p_.values + p_.row_start(top);
    cpu::product_sum<T> sums[Count] = {};
    index_t j = 0;
    for (; j + width <= length_; j += width) {
      prefetch_values<Count * width>(values, j * Count);
      cpu::prefetch(columns_, j + Count * length_ * cpu_spmv_tuning::run_lookahead);
      const cpu::vec<T> x = lanes([&](int c) { return *x_of(j + c, shift); });
      LEAGUE_EACH_REGISTER
      for (int r = 0; r < Count; ++r) sums[r].add(cpu::load_as<T>(values + r * length_ + j), x);
    }
    prefetch_values<Count * width>(values, j * Count);
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Count; ++r) {
      T total = sums[r].total(false, false);
      for (index_t rest = j; rest < length_; ++rest)
        total = multiply_add(convert<T>(values[r * length_ + rest]), *x_of(rest, shift), total);
      p_.write(top + r, 0, total);
    }
  }

  template <class Element>
  [[gnu::always_inline]] static cpu::vec<T> lanes(Element element) {
    T elements[width];
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < width; ++i) elements[i] = element(i);
    return cpu::gather(elements, 1);
  }

  const product& p_;
  index_t leader_;
  index_t length_;
  const typename Matrix::index* columns_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
