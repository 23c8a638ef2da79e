// Applies the caller's epilogue to a block of finished sums while it is still in cache.
#pragma once

#include <league/cpu/micro_kernel.hpp>
#include <league/cpu/pack.hpp>
#include <league/kernels/gemm/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// An epilogue for a task, whose (0, 0) is (row, col) of the product.
template <class Epilogue>
struct placed_epilogue {
  const Epilogue* epilogue;
  index_t row;
  index_t col;
  index_t item;
  bool swapped;

  // Tasks are cut between tiles, so an element is in the same piece of its row however they are cut.
  template <class Acc>
  void operator()(cpu::strided_block<Acc> sums, index_t first_row, index_t first_col) const {
    swapped ? finish_rows<true>(sums, row + first_row, col + first_col)
            : finish_rows<false>(sums, row + first_row, col + first_col);
  }

  template <bool Swapped, class Acc>
  void finish_rows(cpu::strided_block<Acc> sums, index_t top, index_t left) const {
    const index_t whole = sums.cols - sums.cols % cpu::tile_cols<Acc>;
    for (index_t i = 0; i < sums.rows; ++i) {
      Acc* const line = sums.at(i, 0);
      for (index_t j = 0; j < whole; j += cpu::tile_cols<Acc>)
        finish_piece<Swapped, true>(line + j, cpu::tile_cols<Acc>, top + i, left + j);
      if (whole < sums.cols) finish_piece<Swapped, false>(line + whole, sums.cols - whole, top + i, left + whole);
    }
  }

  // One row of a tile. Not inlined: the compiler would make versions of the loops around it for different sizes of
  // block, and under -ffast-math each version may round differently.
  template <bool Swapped, bool Whole, class Acc>
  [[gnu::noinline]] void finish_piece(Acc* sums, [[maybe_unused]] index_t count, index_t i, index_t left) const {
    const Epilogue function = *epilogue;
    const index_t which = item;
    const auto finished = [&](Acc sum, index_t j) {
      return detail::convert<Acc>(function(sum, Swapped ? j : i, Swapped ? i : j, which));
    };
    if constexpr (Whole) {
      Acc tile[cpu::tile_cols<Acc>];  // no pointer of the epilogue's can alias it
      __builtin_memcpy(tile, sums, sizeof tile);
      for (int j = 0; j < cpu::tile_cols<Acc>; ++j) tile[j] = finished(tile[j], left + j);
      __builtin_memcpy(sums, tile, sizeof tile);
    } else {
      for (index_t j = 0; j < count; ++j) sums[j] = finished(sums[j], left + j);
    }
  }
};

// A placed_epilogue without its type, so that one copy of the blocked product serves every epilogue.
template <class Acc>
struct block_finisher {
  void (*apply)(const void*, cpu::strided_block<Acc>, index_t, index_t) = nullptr;
  const void* state = nullptr;

  block_finisher() = default;

  template <class Epilogue>
  explicit block_finisher([[maybe_unused]] const placed_epilogue<Epilogue>& epilogue) {
    if constexpr (has_epilogue<Epilogue>) {
      state = &epilogue;
      apply = [](const void* self, cpu::strided_block<Acc> sums, index_t row, index_t col) {
        (*static_cast<const placed_epilogue<Epilogue>*>(self))(sums, row, col);
      };
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
