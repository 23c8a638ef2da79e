// Equal parts of the merge path for a product with several vectors, and the rows that cross between them.
#pragma once

#include <league/core/row_pass.hpp>
#include <league/core/scratch.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// A part writes the rows that it ends, but for its first. Of that it leaves a head, and of the row that it does not end
// a tail.
template <class Product>
struct path_parts {
  using sum = typename Product::sum;

  Product product;
  index_t steps;  // of each
  index_t count;
  index_t* first_rows;  // of each
  sum* ends;            // (part, head or tail, vector)

  path_point start(const Product& p, index_t part) const { return p.locate(min(part * steps, p.rows + p.entries)); }
  sum* head(index_t part) const { return ends + 2 * part * product.width; }
  sum* tail(index_t part) const { return head(part) + product.width; }
};

template <class Product>
struct finish_first_rows {
  path_parts<Product> parts;

  template <class Group>
  void operator()(Group g, index_t part, index_t vector) const {
    const index_t* const first_rows = g.global(parts.first_rows);
    const index_t row = first_rows[part];
    if (!g.leads() || (part + 1 < parts.count && first_rows[part + 1] == row)) return;
    typename Product::sum total = g.global(parts.head(part))[vector];
    for (index_t later = part; later > 0 && first_rows[later] == row; --later) {
      total = total + g.global(parts.tail(later - 1))[vector];
    }
    parts.product.in(g).write(row, vector, total);
  }
};

LEAGUE_END_INLINE

// The memory of parts of so many steps.
template <class Product>
class path_space {
 public:
  template <class Unit>
  path_space(const site<Unit>& at, const Product& p, index_t steps)
      : count_(ceil_div(p.rows + p.entries, steps)),
        first_rows_(at, count_),
        ends_(at, 2 * count_ * p.width),
        parts_{p, steps, count_, first_rows_.data(), ends_.data()} {}

  const path_parts<Product>& parts() const { return parts_; }
  row_pass<finish_first_rows<Product>> finishing() const { return {count_, parts_.product.width, 1, {parts_}}; }

 private:
  index_t count_;
  scratch<index_t> first_rows_;
  scratch<typename Product::sum> ends_;
  path_parts<Product> parts_;
};

}  // namespace league::detail
