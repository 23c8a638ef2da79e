// Analyses a triangle, and sends sweeps to their device's kernel.
#pragma once

#include <league/kernels/sort/run.hpp>
#include <league/kernels/triangular_plan/checks.hpp>
#include <league/kernels/triangular_plan/cpu/schedule.hpp>
#include <league/kernels/triangular_plan/cpu/sweeps.hpp>
#include <league/kernels/triangular_plan/gpu/levels.hpp>
#include <league/kernels/triangular_plan/gpu/sweeps.hpp>
#include <league/kernels/triangular_plan/options.hpp>
#include <league/kernels/triangular_plan/pack.hpp>

namespace league::detail {

// The arrays of a packed_triangle. T is a kernel's number.
template <class T, class Offset>
class ordered_triangle {
 public:
  using word = unsigned_of<sizeof(Offset)>;

  ordered_triangle() = default;

  // Of a square matrix that is valid, and has the diagonal that the options ask for. It borrows the values.
  template <class Unit, class Index>
  ordered_triangle(const site<Unit>& at, const sparse_rows<T, Index, Offset>& a, const triangular_options& options,
                   bool copies_values)
      : options_(options), source_(a.values) {
    if (a.rows == 0) return;
    triangle_of<sparse_pattern<Index, Offset>> triangle{a, options.upper};
    const scratch<Offset> offsets(at, a.entries == 0 ? a.rows + 1 : 0);  // such a matrix need have none
    if (a.entries == 0) {
      detail::upload(at, std::vector<Offset>(static_cast<std::size_t>(a.rows + 1)), offsets.data());
      triangle.pattern = {a.rows, 0, offsets.data(), nullptr, 0};
    }
    order_rows(at, triangle);
    pack_rows(at, triangle);
    if (copies_values) copy_ = {at.where, places_.size()};
  }

  // Renews the copy, if there is one.
  template <class Unit>
  void take_values(const site<Unit>& at) {
    if (copy_.size() == 0) return;
    detail::for_each_row(at, 1, rows_.size(), ceil_div(places_.size(), rows_.size()),
                         copy_spans<T, word>{starts_.data(), origins_.data(), source_, copy_.data()});
  }

  packed_triangle<T, word> packed() const {
    const bool copies = copy_.size() > 0;
    return {rows_.data(),
            positions_.data(),
            starts_.data(),
            copies ? starts_.data() : origins_.data(),
            places_.data(),
            copies ? copy_.data() : source_,
            options_.unit_diagonal ? 0 : 1,
            width_bits_};
  }

  task_list tasks() const {
    return {tasks_.data(), max<index_t>(tasks_.size() - 1, 0), threads_, options_.upper, is_regular_};
  }

  index_t bytes() const { return bytes_in(rows_, starts_, origins_, positions_, places_, tasks_, copy_); }

  template <class... Element>
  static index_t bytes_in(const tensor<Element, 1>&... held) {
    return ((held.size() * index_t{sizeof(Element)}) + ...);
  }

 private:
  template <class Unit, class Pattern>
  void order_rows(const site<Unit>& at, const triangle_of<Pattern>& a) {
    const index_t n = a.pattern.rows;
    rows_ = {at.where, n};
    if (!at.is_gpu()) {
      threads_ = cpu_schedule_threads(n, a.pattern.entries);
      tasks_ = detail::cpu_schedule(at, a, threads_, rows_.data());
      return;
    }
    const scratch<row_number> levels(at, n);
    gpu::find_levels(at, a, levels.data(), rows_.data());
    using order = key_order<row_number, false>;
    const sort_problem<order, word> by_level{levels.data(), rows_.data(), n, {}, order::ones, {}};
    if (n > 1) gpu::onesweep(at, by_level, gpu::plan_whole(by_level));
  }

  template <class Unit, class Pattern>
  void pack_rows(const site<Unit>& at, const triangle_of<Pattern>& a) {
    const index_t n = a.pattern.rows;
    const bool has_diagonal = !options_.unit_diagonal;
    starts_ = {at.where, n + 1};
    origins_ = {at.where, n};
    positions_ = {at.where, n};
    detail::for_each_row(
        at, 1, n, a.pattern.entries / n + 1,
        find_spans<Pattern, word>{a, has_diagonal, rows_.data(), starts_.data(), origins_.data(), positions_.data()});
    detail::prefix_sums<true>(at, starts_.data(), n + 1);
    places_ = {at.where, static_cast<index_t>(detail::fetch(at.operation, at.where, starts_.data() + n))};

    const gpu::tally<index_t> is_irregular(at);
    const list_places<Pattern, word> list{a,
                                          has_diagonal,
                                          rows_.data(),
                                          starts_.data(),
                                          origins_.data(),
                                          at.is_gpu() ? positions_.data() : nullptr,
                                          places_.data(),
                                          is_irregular.data()};
    is_regular_ = detail::run_passes(at, is_irregular, row_pass{1, n, places_.size() / n + 1, list}) == 0;
    width_bits_ = gpu::triangular_tuning::width_bits<T>(places_.size(), n, at.facts.lanes);
  }

  triangular_options options_;
  const T* source_ = nullptr;
  tensor<word, 1> rows_;
  tensor<word, 1> starts_;
  tensor<word, 1> origins_;
  tensor<row_number, 1> positions_;
  tensor<row_number, 1> places_;
  tensor<row_task, 1> tasks_;  // on a CPU
  tensor<T, 1> copy_;
  int threads_ = 1;
  int width_bits_ = 0;
  bool is_regular_ = false;
};

// Returns false if a diagonal or a result is not finite. The vectors are not empty.
template <class Unit, class T, class Offset>
bool run_sweeps(const site<Unit>& at, sweep_kind kind, const ordered_triangle<number_t<T>, Offset>& first,
                const ordered_triangle<number_t<T>, Offset>& second, const sweep_vectors<T>& v) {
  const index_t n = v.x.size();
  const scratch<number_t<T>> old_sums(at, kind == sweep_kind::smooth ? n : 0);
  const gpu::host_result<int> is_suspect(at);
  const sweep_problem<number_t<T>, unsigned_of<sizeof(Offset)>> p{n,
                                                                  kind,
                                                                  first.packed(),
                                                                  second.packed(),
                                                                  detail::as_numbers(v.b.data()),
                                                                  v.b.stride(0),
                                                                  detail::as_numbers(v.x.data()),
                                                                  v.x.stride(0),
                                                                  old_sums.data(),
                                                                  is_suspect.data()};
  at.is_gpu() ? gpu::sweep(at, p) : detail::cpu_sweep(at, p, first.tasks(), second.tasks());
  return is_suspect.value() == 0;
}

}  // namespace league::detail
