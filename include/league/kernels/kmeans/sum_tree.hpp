// Sums of long rows in double, through a tree whose shape depends on the length alone. k-means++ also draws from it.
#pragma once

#include <vector>

#include <league/kernels/kmeans/problem.hpp>
#include <league/kernels/knn/rows.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Each level is (row, node). Level 0 has the sums of blocks of terms, and the last has one node.
struct sum_tree {
  static constexpr int fan = trial_block;

  double* nodes;
  index_t rows;
  index_t terms;  // of a row

  index_t width(int level) const { return ((terms - 1) >> (ceil_log2(fan) * (level + 1))) + 1; }

  int top() const {
    int level = 0;
    while (width(level) > 1) ++level;
    return level;
  }

  index_t offset(int level) const {
    index_t before = 0;
    for (int lower = 0; lower < level; ++lower) before += rows * width(lower);
    return before;
  }

  index_t size() const { return offset(top() + 1); }
  double* roots() const { return nodes + offset(top()); }
};

// The values of a row times their weights. Either may be null, for ones.
template <class T>
struct weighted {
  strided_rows<const T> values;
  strided_rows<const T> weights;

  template <class Group>
  struct stretch {
    Group g;
    weighted all;
    index_t row;
    index_t first;

    double operator()(index_t i) const {
      return static_cast<double>(factor_of(g, all.values, row, first + i)) * factor_of(g, all.weights, row, first + i);
    }
  };

  template <class Group>
  stretch<Group> from(Group g, index_t row, index_t first) const {
    return {g, *this, row, first};
  }
};

template <class T>
struct add_blocks {
  weighted<T> terms;
  index_t count;
  double* sums;

  template <class Group>
  void operator()(Group g, index_t row, index_t block) const {
    const index_t first = block * sum_tree::fan;
    const double total = g.sum(min<index_t>(count - first, sum_tree::fan), terms.from(g, row, first));
    if (g.leads()) g.global(sums)[row * ceil_div<index_t>(count, sum_tree::fan) + block] = total;
  }
};

LEAGUE_END_INLINE

// Fills the levels above the first.
template <class Unit>
void add_up(const site<Unit>& at, const sum_tree& tree) {
  for (int level = 0; level < tree.top(); ++level) {
    const index_t count = tree.width(level);
    detail::for_each_row(
        at, tree.rows, tree.width(level + 1), min<index_t>(count, sum_tree::fan),
        add_blocks<double>{
            {{tree.nodes + tree.offset(level), count, 1}, {}}, count, tree.nodes + tree.offset(level + 1)});
  }
}

template <class Unit, class T>
void add_up(const site<Unit>& at, const sum_tree& tree, const weighted<T>& terms) {
  detail::for_each_row(at, tree.rows, tree.width(0), min<index_t>(tree.terms, sum_tree::fan),
                       add_blocks<T>{terms, tree.terms, tree.nodes});
  detail::add_up(at, tree);
}

// Adds each row's sum to its total, on the host.
template <class Unit, class T>
void add_rows(const site<Unit>& at, const weighted<T>& terms, index_t length, std::vector<double>& totals) {
  sum_tree tree{nullptr, static_cast<index_t>(totals.size()), length};
  const scratch<double> nodes(at, tree.size());
  tree.nodes = nodes.data();
  detail::add_up(at, tree, terms);
  const std::vector<double> sums = detail::download(at, tree.roots(), tree.rows);
  for (std::size_t row = 0; row < totals.size(); ++row) totals[row] += sums[row];
}

}  // namespace league::detail
