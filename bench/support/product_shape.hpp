// The shape of a dense product, as the peers take it.
#pragma once

namespace league::bench {

// Of c = a b, where a is m by k and b is k by n. Either may be stored as its transpose.
struct product_shape {
  int m;
  int n;
  int k;
  bool transposes_a = false;
  bool transposes_b = false;
};

}  // namespace league::bench
