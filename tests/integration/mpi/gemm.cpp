#include <complex>

#include <league/mpi/gemm.hpp>

#include "support.hpp"

using namespace league;
using namespace league::test;

namespace {

// Small integers, whose sums are exact in any order.
template <class T>
tensor<T, 2> whole_matrix(index_t rows, index_t cols) {
  const auto values = generate(rows * cols, [](index_t) {
    const auto x = static_cast<float>(random_below(9) - 4);
    if constexpr (detail::is_complex<T>) {
      return T(x, static_cast<float>(random_below(3)));
    } else {
      return T(x);
    }
  });
  return to_device(device::host(), reshaped(view_of(values), rows, cols));
}

template <class T, class C>
void check_product(const mpi::grid& grid, index_t m, index_t n, index_t k, index_t panel) {
  const auto a = whole_matrix<T>(m, k);
  const auto b_turned = whole_matrix<T>(n, k);
  const auto before = whole_matrix<C>(m, n);
  auto wanted = to_device(device::host(), before);
  gemm(3, a, conjugated(transposed(b_turned)), -2, wanted);
  for (std::size_t turn = 0; turn < 5; ++turn) {
    const auto share = [&](index_t count, std::size_t shift, int part, int parts) {
      const auto all = divisions(count, parts);
      const std::vector<index_t>& starts = all[(turn + shift) % all.size()];
      return mpi::range{starts[part], starts[part + 1]};
    };
    const auto block = [&](const auto& whole, mpi::range rows, mpi::range cols) {
      return to_device(grid.ranks().where(), whole.slice(0, rows.first, rows.last).slice(1, cols.first, cols.last));
    };
    const mpi::range rows = share(m, 0, grid.row(), grid.rows());
    const mpi::range cols = share(n, 1, grid.col(), grid.cols());
    const auto b = block(b_turned, cols, share(k, 2, grid.row(), grid.rows()));
    auto c = block(before, rows, cols);
    mpi::gemm(grid, 3, block(a, rows, share(k, 3, grid.col(), grid.cols())), conjugated(transposed(b)), -2, c, {panel});
    CHECK(to_vector(c) == to_vector(block(wanted, rows, cols)));
  }
}

}  // namespace

TEST_CASE("a product over any grid is one rank's") {
  for (const mpi::communicator& ranks : communicators()) {
    for (int rows = 1; rows <= ranks.size(); ++rows) {
      if (ranks.size() % rows != 0) continue;
      const mpi::grid grid(ranks, rows);
      CAPTURE(ranks.rank(), rows);
      check_product<double, double>(grid, 37, 29, 53, 8);
      check_product<double, double>(grid, 2, 1, 0, 8);
      check_product<std::complex<float>, std::complex<float>>(grid, 9, 20, 31, 1024);
      check_product<half, float>(grid, 24, 16, 40, 16);
    }
  }
}

TEST_CASE("blocks that do not line up are refused on all ranks, and no c changes") {
  const mpi::communicator ranks = communicators()[0];
  CHECK_THROWS_WITH(mpi::grid(ranks, 5), contains("do not make 5 equal rows"));
  const mpi::grid square(ranks);
  CHECK(square.rows() == (ranks.size() == 4 ? 2 : ranks.size()));
  const mpi::grid grid(ranks, ranks.size());
  const auto ones = [&](index_t rows, index_t cols) {
    tensor<double, 2> made(ranks.where(), rows, cols);
    fill(made, 1);
    return made;
  };
  auto c = ones(2, 3);
  const index_t k = 4 * ranks.size();
  CHECK_THROWS_WITH(mpi::gemm(grid, ones(is_last(ranks) ? 1 : 2, k), ones(4, 3), c), contains("but c is 2x3"));
  CHECK_THROWS_WITH(mpi::gemm(grid, ones(2, k + 1), ones(4, 3), c), contains("columns in all, but b has"));
  CHECK_THROWS_AS(mpi::gemm(grid, ones(2, is_last(ranks) ? k + 1 : k), ones(4, 3), c), argument_error);
  CHECK(to_vector(c) == std::vector<double>(6, 1));
  mpi::gemm(grid, ones(2, k), ones(grid.share_of_rows(k).size(), grid.share_of_cols(3).size()), c);
  CHECK(to_vector(c) == std::vector<double>(6, static_cast<double>(k)));
}

TEST_CASE("a product takes three small all-reduces, and one for each panel") {
  const mpi::communicator ranks = communicators()[0];
  const mpi::grid grid(ranks, ranks.size());
  const auto a = to_device(ranks.where(), whole_matrix<double>(2, 4 * index_t{ranks.size()}));
  const auto b = to_device(ranks.where(), whole_matrix<double>(4, 3));
  tensor<double, 2> c(ranks.where(), 2, 3);
  CHECK(status_reductions_in([&] { mpi::gemm(grid, a, b, c, {2}); }) == 3 + 2 * ranks.size());
}
