// A matrix in the blocked format, built on its device.
#pragma once

#include <league/kernels/algorithm/run.hpp>
#include <league/kernels/spmv/run.hpp>
#include <league/kernels/spmv/transpose.hpp>
#include <league/kernels/spmv/tuning.hpp>

namespace league::detail {

template <class... Tensors>
index_t bytes_held(const Tensors&... tensors) {
  return ((tensors.size() * index_t{sizeof(typename Tensors::value_type)}) + ...);
}

template <class Value>
class blocked_matrix {
  using layout = block_layout<Value>;

 public:
  blocked_matrix() = default;

  // Of a valid pattern that has entries, and is within the format's limits. It has no values until they are taken.
  template <class Unit, class Pattern>
  blocked_matrix(const site<Unit>& at, const Pattern& a) {
    const auto block_rows = ceil_div<index_t>(a.rows, block_side);
    const index_t piece_entries = plan_tuning::piece_entries(a.entries);
    const scratch<std::uint32_t> keys(at, a.entries);
    const scratch<std::uint32_t> numbers(at, a.entries);
    const scratch<index_t> starts(at, block_rows + 1);
    const scratch<index_t> first_pieces(at, block_rows + 1);
    detail::for_each_row(
        at, 1, block_rows, ceil_div(a.entries, block_rows),
        key_entries<Pattern>{a, piece_entries, keys.data(), numbers.data(), starts.data(), first_pieces.data()});
    if (a.entries > 1) {
      using order = key_order<std::uint32_t, false>;
      detail::run_sort<sort_reach::segments>(
          at,
          sort_problem<order, std::uint32_t>{
              keys.data(), numbers.data(), a.entries, {}, order::ones - (block_side - 1), {starts.data(), block_rows}});
    }

    const index_t count = place(at, first_pieces.data(), block_rows);
    const sorted_entries sorted{keys.data(), starts.data(), piece_entries};
    const index_t walk = ceil_div(a.entries, count);
    const scratch<index_t> units(at, count + 1);
    const scratch<index_t> blocks(at, count + 1);
    pieces_ = {at.where, count};
    later_pieces_ = {at.where, count - block_rows};
    detail::walk_pieces<measure_pieces, Value>(at, count, walk, sorted, first_pieces.data(), block_rows, pieces_.data(),
                                               units.data(), blocks.data(), later_pieces_.data());

    headers_ = {at.where, place(at, blocks.data(), count)};
    words_ = {at.where, place(at, units.data(), count) * layout::unit / 4};
    sources_ = {at.where, words_.size() * 4 / index_t{sizeof(Value)}};
    detail::set_all(at, words_.data(), words_.size(), std::uint32_t{0});
    detail::set_all(at, sources_.data(), sources_.size(), ~std::uint32_t{0});
    detail::walk_pieces<write_pieces, Value>(at, count, walk, sorted, numbers.data(), units.data(), blocks.data(),
                                             pieces_.data(), headers_.data(),
                                             reinterpret_cast<unsigned char*>(words_.data()), sources_.data());
  }

  template <class Unit>
  void take_values(const site<Unit>& at, const Value* values) {
    detail::take(at, values, sources_.data(), sources_.size(), reinterpret_cast<Value*>(words_.data()));
  }

  packed_blocks view() const {
    return {pieces_.data(),       pieces_.size(),
            headers_.data(),      reinterpret_cast<const unsigned char*>(words_.data()),
            later_pieces_.data(), later_pieces_.size()};
  }

  index_t blocks() const { return headers_.size(); }

  index_t bytes() const { return detail::bytes_held(pieces_, later_pieces_, headers_, words_, sources_); }

 private:
  // Turns `count` sizes into places, and returns their total. There is room for one more.
  template <class Unit>
  static index_t place(const site<Unit>& at, index_t* sizes, index_t count) {
    detail::upload(at, std::vector<index_t>(1), sizes + count);
    detail::prefix_sums<false>(at, sizes, count + 1);
    return detail::fetch(at.operation, at.where, sizes + count);
  }

  tensor<block_piece, 1> pieces_;
  tensor<index_t, 1> later_pieces_;
  tensor<block_header, 1> headers_;
  tensor<std::uint32_t, 1> words_;
  tensor<std::uint32_t, 1> sources_;
};

}  // namespace league::detail
