// The options and the result of gemm_emulated.
#pragma once

#include <optional>

#include <league/core/config.hpp>

namespace league {

struct emulation_options {
  // Rounds each row of a and column of b to so many bits, 1 to 125, counted from the top of its largest element. That
  // takes fewer products. By default nothing is rounded.
  std::optional<int> bits = std::nullopt;

  // The most working memory for residues; at least 128 KiB. A larger product is made in panels, to the same result.
  std::size_t scratch_bytes = std::size_t{2} << 30;
};

struct emulation_result {
  int products = 0;    // of int8 matrices, for the item that took most
  index_t native = 0;  // the items that gemm's own kernel multiplied
};

}  // namespace league
