// Sums of long rows in double, through a tree whose shape depends on the length alone. k-means++ also draws from it.
#pragma once

#include <vector>

#include <league/kernels/kmeans/problem.hpp>
#include <league/kernels/knn/rows.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Its levels are each (row, node): the sums of blocks of `fan` terms, of groups of `fan` blocks, and of all groups.
struct sum_tree {
  static constexpr int fan = trial_block;

  double* nodes;
  index_t rows;
  index_t terms;  // of a row

  index_t blocks() const { return ceil_div<index_t>(terms, fan); }
  index_t groups() const { return ceil_div<index_t>(blocks(), fan); }
  index_t size() const { return rows * (blocks() + groups() + 1); }
  double* group_sums() const { return nodes + rows * blocks(); }
  double* totals() const { return group_sums() + rows * groups(); }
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
struct add_terms {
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

struct add_nodes {
  const double* from;
  double* to;
  int count;  // in a row of `from`
  int fan;

  template <class Group>
  void operator()(Group g, index_t row, index_t node) const {
    const index_t first = node * fan;
    const double total =
        g.sum(min<index_t>(count - first, fan), point<double>{g.global(from) + row * count + first, 1, 1});
    if (g.leads()) g.global(to)[row * ceil_div(count, fan) + node] = total;
  }
};

LEAGUE_END_INLINE

// The passes that fill the three levels.
template <class T>
row_pass<add_terms<T>> sum_blocks(const sum_tree& tree, const weighted<T>& terms) {
  return {tree.rows, tree.blocks(), min<index_t>(tree.terms, sum_tree::fan), {terms, tree.terms, tree.nodes}};
}

inline row_pass<add_nodes> sum_groups(const sum_tree& tree) {
  const auto count = static_cast<int>(tree.blocks());
  return {tree.rows, tree.groups(), min(count, +sum_tree::fan), {tree.nodes, tree.group_sums(), count, sum_tree::fan}};
}

inline row_pass<add_nodes> sum_totals(const sum_tree& tree, double* totals) {
  const auto count = static_cast<int>(tree.groups());
  return {tree.rows, 1, count, {tree.group_sums(), totals, count, count}};
}

// Adds each row's sum to its total, on the host. The passes that make the terms come first, in the same launch.
template <class Unit, class T, class... Earlier>
void add_rows(const site<Unit>& at, const weighted<T>& terms, index_t length, std::vector<double>& totals,
              const Earlier&... earlier) {
  sum_tree tree{nullptr, static_cast<index_t>(totals.size()), length};
  const scratch<double> nodes(at, tree.size());
  const gpu::host_result<double> sums(at, tree.rows);
  tree.nodes = nodes.data();
  detail::run_passes(at, earlier..., detail::sum_blocks(tree, terms), sum_groups(tree), sum_totals(tree, sums.data()));
  for (std::size_t row = 0; row < totals.size(); ++row) totals[row] += sums.data()[row];
}

}  // namespace league::detail
