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

// It holds only what it reads, because the phases of a launch share its room for arguments.
template <class Sum, class Out>
struct finish_first_rows {
  strided_rows<Out> y;
  Sum alpha;
  Sum beta;
  index_t width;
  index_t count;
  const index_t* first_rows;
  const Sum* ends;

  template <class Group>
  void operator()(Group g, index_t part, index_t vector) const {
    const index_t* const rows = g.global(first_rows);
    const index_t row = rows[part];
    if (!g.leads() || (part + 1 < count && rows[part + 1] == row)) return;
    Sum total = g.global(ends)[2 * part * width + vector];
    for (index_t later = part; later > 0 && rows[later] == row; --later)
      total = total + g.global(ends)[(2 * later - 1) * width + vector];
    Out* const place = g.global(y.data) + y.offset(row, vector);
    *place = convert<Out>(scale_and_add(alpha, total, beta, place));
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

  auto finishing() const {
    const Product& p = parts_.product;
    using finish = finish_first_rows<typename Product::sum, std::remove_pointer_t<decltype(p.y)>>;
    return row_pass{
        count_, p.width, 1,
        finish{
            {p.y, p.y_stride, p.y_vector_stride}, p.alpha, p.beta, p.width, count_, first_rows_.data(), ends_.data()}};
  }

 private:
  index_t count_;
  scratch<index_t> first_rows_;
  scratch<typename Product::sum> ends_;
  path_parts<Product> parts_;
};

}  // namespace league::detail
