#include <complex>

#include <league/mpi/bicgstab.hpp>
#include <league/mpi/cg.hpp>
#include <league/mpi/gmres.hpp>

#include "support.hpp"
#include "support/sparse.hpp"

using namespace league;
using namespace league::test;

namespace {

template <class T, class Index>
csr_matrix<T, Index> rows_of(const mpi::communicator& ranks, const csr_matrix<T, Index>& whole, mpi::range mine) {
  if (mine.size() == 0) return {};
  const Index base = whole.base() == index_base::one ? 1 : 0;
  std::vector<Index> offsets = part_of(to_vector(whole.offsets()), {mine.first, mine.last + 1});
  const mpi::range entries{offsets.front() - base, offsets.back() - base};
  for (Index& offset : offsets) offset -= static_cast<Index>(entries.first);
  return {mine.size(),
          whole.cols(),
          placed(ranks, offsets),
          placed(ranks, part_of(to_vector(whole.columns()), entries)),
          placed(ranks, part_of(to_vector(whole.values()), entries)),
          whole.base()};
}

// Sums of these are exact in any order.
template <class T>
std::vector<T> small_integers(index_t count) {
  return generate(count, [](index_t) { return detail::convert<T>(random_below(9) - 4); });
}

template <class T, class Index>
void check_products(const row_lists& pattern, index_base base, T alpha) {
  sparse_operand<T, Index> whole(pattern, base);
  const std::vector<T> x = small_integers<T>(whole.matrix.cols());
  const std::vector<T> y = small_integers<T>(whole.matrix.rows());
  copy(view_of(small_integers<T>(whole.matrix.nonzeros())), whole.matrix.values());
  const auto on_one_rank = [&](T factor) {
    auto out = to_device(whole.matrix.where(), view_of(y));
    spmv(factor, whole.matrix, to_device(whole.matrix.where(), view_of(x)), -2, out);
    return to_vector(out);
  };
  for_each_layout(whole.matrix.rows(), [&](const mpi::communicator& ranks, mpi::range mine) {
    const bool is_square = whole.matrix.rows() == whole.matrix.cols();
    const mpi::range cols = is_square ? mine : ranks.share_of(whole.matrix.cols());
    auto rows = rows_of(ranks, whole.matrix, mine);
    mpi::spmv_plan plan(ranks, rows, {cols.size()});
    CHECK(plan.rows() == whole.matrix.rows());
    CHECK(plan.cols() == whole.matrix.cols());
    const auto product = [&] {
      auto out = placed(ranks, part_of(y, mine));
      mpi::spmv(alpha, plan, placed(ranks, part_of(x, cols)), -2, out);
      return to_vector(out);
    };
    CHECK(product() == part_of(on_one_rank(alpha), mine));
    std::vector<T> doubled = to_vector(rows.values());
    for (T& value : doubled) value += value;
    copy(view_of(doubled), rows.values());
    CHECK(product() == part_of(on_one_rank(alpha + alpha), mine));

    plan = mpi::spmv_plan(ranks, rows, {cols.size(), spmv_kernel::automatic, true});
    for (T& value : doubled) value = -value;
    copy(view_of(doubled), rows.values());
    CHECK(product() == part_of(on_one_rank(alpha + alpha), mine));
    plan.update_values();
    CHECK(product() == part_of(on_one_rank(-alpha - alpha), mine));
  });
}

csr_matrix<double> laplacian(index_t n) {
  sparse_operand<double> a(banded(n, 1));
  std::vector<double> values;
  for (index_t row = 0; row < n; ++row) {
    for (const index_t col : a.pattern.rows[row])
      values.push_back(col == row ? 2.1 + static_cast<double>(row % 7) : -1);
  }
  copy(view_of(values), a.matrix.values());
  return std::move(a.matrix);
}

}  // namespace

TEST_CASE("a product over ranks is one rank's") {
  const row_lists reversed = where_holds(40, 40, [](index_t row, index_t col) { return row + col == 39; });
  for (const row_lists& pattern :
       {banded(101, 4), skewed(), reversed, scattered(9, {0, 3, 0, 0}), scattered(5, {0, 0})}) {
    check_products<double, std::int32_t>(pattern, index_base::zero, 3);
  }
  check_products<std::complex<float>, std::int64_t>(scattered(90, std::vector<index_t>(90, 5)), index_base::one,
                                                    {1, 2});
}

TEST_CASE("a halo holds each column that a rank needs once") {
  const mpi::communicator ranks = communicators()[0];
  const sparse_operand<double> whole(banded(90, 4));
  const mpi::spmv_plan plan(ranks, rows_of(ranks, whole.matrix, ranks.share_of(90)));
  CHECK(plan.halo_size() == (ranks.rank() > 0 ? 4 : 0) + (is_last(ranks) ? 0 : 4));
}

TEST_CASE("one rank's bad matrix or vector is refused on all, and no y changes") {
  const mpi::communicator ranks = communicators()[0];
  const mpi::range mine = ranks.share_of(30);
  const auto rows = rows_of(ranks, laplacian(30), mine);
  CHECK_THROWS_WITH(mpi::spmv_plan(ranks, rows, {mine.size() + 1}), contains("a has 30 columns, but the ranks have"));
  std::vector<int> columns = to_vector(rows.columns());
  if (is_last(ranks)) columns[1] = 30;
  const auto bad = placed(ranks, columns);
  CHECK_THROWS_WITH(mpi::spmv_plan(ranks, csr_view(rows.rows(), 30, rows.offsets(), bad, rows.values())),
                    contains("columns[1]"));

  const mpi::spmv_plan plan(ranks, rows);
  const std::vector<double> ones(mine.size(), 1);
  auto y = placed(ranks, ones);
  const auto x = placed(ranks, ones);
  CHECK_THROWS_AS(mpi::spmv(1, plan, x.slice(0, is_last(ranks) ? 1 : 0, x.size()), 0, y), argument_error);
  CHECK_THROWS_WITH(mpi::spmv(1, plan, is_last(ranks) ? view_of(ones) : x.view(), 0, y), contains("x is on the host"));
  CHECK_THROWS_WITH(mpi::spmv(1, plan, is_last(ranks) ? std::as_const(y).view() : x.view(), 0, y),
                    contains("y overlaps x"));
  CHECK(to_vector(y) == ones);
}

TEST_CASE("cg over ranks takes one rank's steps to one rank's solution") {
  const auto whole = laplacian(200);
  const std::vector<double> b = generate(200, [](index_t) { return random_number<double>(); });
  const cg_options options{1e-10, 1000, GENERATE(false, true)};
  auto alone = to_device(whole.where(), view_of(std::vector<double>(200)));
  const cg_result wanted = cg(whole, to_device(whole.where(), view_of(b)), alone, options);
  const std::vector<double> solution = to_vector(alone);
  for_each_layout(200, [&](const mpi::communicator& ranks, mpi::range mine) {
    const mpi::spmv_plan a(ranks, rows_of(ranks, whole, mine));
    auto x = placed(ranks, std::vector<double>(mine.size()));
    const cg_result got = mpi::cg(a, placed(ranks, part_of(b, mine)), x, options);
    CHECK(got.converged);
    CHECK(got.iterations == wanted.iterations);
    const std::vector<double> found = to_vector(x);
    for (index_t i = 0; i < mine.size(); ++i) CHECK(std::abs(found[i] - solution[mine.first + i]) < 1e-12);
  });
}

TEST_CASE("gmres and bicgstab over ranks take one rank's iterations, and solve with block ILU(0)") {
  constexpr index_t n = 45;
  csr_matrix<double> whole = laplacian(n);
  std::vector<double> values = to_vector(whole.values());
  for (std::size_t e = 1; e < values.size(); e += 3) values[e] *= 0.5;
  copy(view_of(values), whole.values());
  const std::vector<double> b = small_integers<double>(n);
  const auto all_b = to_device(whole.where(), view_of(b));
  const auto zeros = [&] { return to_device(whole.where(), view_of(std::vector<double>(n))); };
  auto all_x = zeros();
  const index_t gmres_steps = gmres(whole, all_b, all_x, {1e-10, 100, true}).iterations;
  const index_t bicgstab_steps = bicgstab(whole, all_b, zeros(), {1e-10, 100, true}).iterations;
  const std::vector<double> solution = to_vector(all_x);
  for_each_layout(n, [&](const mpi::communicator& ranks, mpi::range mine) {
    const mpi::spmv_plan a(ranks, rows_of(ranks, whole, mine));
    const auto my_b = placed(ranks, part_of(b, mine));
    const auto iterations_of = [&](const auto& solve) {
      auto x = placed(ranks, std::vector<double>(mine.size()));
      const cg_result got = solve(x);
      CHECK(got.converged);
      const std::vector<double> found = to_vector(x);
      for (index_t i = 0; i < mine.size(); ++i) CHECK(std::abs(found[i] - solution[mine.first + i]) < 1e-8);
      return got.iterations;
    };
    CHECK(iterations_of([&](auto& x) { return mpi::gmres(a, my_b, x, {1e-10, 100, true}); }) == gmres_steps);
    CHECK(iterations_of([&](auto& x) { return mpi::bicgstab(a, my_b, x, {1e-10, 100, true}); }) == bicgstab_steps);
    const auto m = ilu0(a.diagonal_block());
    CHECK(iterations_of([&](auto& x) { return mpi::gmres(a, my_b, x, m, {1e-10}); }) < 2 * ranks.size());
  });
}

TEST_CASE("cg over ranks solves with the values that its plan's matrix has now") {
  const mpi::communicator ranks = communicators()[0];
  auto rows = rows_of(ranks, laplacian(60), ranks.share_of(60));
  const mpi::spmv_plan a(ranks, rows);
  const auto b = placed(ranks, std::vector<double>(a.local_rows(), 1));
  const auto solution = [&] {
    auto x = placed(ranks, std::vector<double>(a.local_rows()));
    mpi::cg(a, b, x, {1e-10, 1000, true});
    return to_vector(x);
  };
  std::vector<double> halved = solution();
  for (double& x : halved) x /= 2;
  std::vector<double> values = to_vector(rows.values());
  for (double& value : values) value *= 2;
  copy(view_of(values), rows.values());
  CHECK(solution() == halved);
}

TEST_CASE("a plan whose matrix one rank has assigned to is refused on all, unless it is a copy") {
  const mpi::communicator ranks = communicators()[0];
  auto rows = rows_of(ranks, laplacian(60), ranks.share_of(60));
  const mpi::spmv_plan a(ranks, rows);
  mpi::spmv_plan copied(ranks, rows, {std::nullopt, spmv_kernel::automatic, true});
  const auto x = placed(ranks, std::vector<double>(a.local_rows(), 1));
  auto y = placed(ranks, std::vector<double>(a.local_rows()));
  CHECK_THROWS_WITH(mpi::spmv(1, a, x, 0, rows.values().slice(0, 0, y.size())),
                    contains("y overlaps the matrix's values"));
  if (is_last(ranks)) rows = rows_of(ranks, laplacian(60), ranks.share_of(60));
  CHECK_THROWS_WITH(mpi::spmv(1, a, x, 0, y), contains("destroyed or assigned to"));
  CHECK_NOTHROW(mpi::spmv(1, copied, x, 0, y));
  CHECK_THROWS_WITH(copied.update_values(), contains("destroyed or assigned to"));
}

TEST_CASE("one rank's callback stops cg, or fails it, on all") {
  const mpi::communicator ranks = communicators()[0];
  const mpi::range mine = ranks.share_of(60);
  const mpi::spmv_plan a(ranks, rows_of(ranks, laplacian(60), mine));
  const auto b = placed(ranks, std::vector<double>(mine.size(), 1));
  const auto zeros = [&] { return placed(ranks, std::vector<double>(mine.size())); };
  cg_options options;
  if (is_last(ranks)) options.progress = [](const cg_progress& state) { return state.iteration < 3; };
  CHECK(mpi::cg(a, b, zeros(), options).stop == cg_stop::callback);

  int calls = 0;
  const auto fails_later = [&](view<const double, 1> r, view<double, 1> z) {
    if (++calls == 4 && is_last(ranks)) throw memory_error("no room");
    copy(r, z);
  };
  CHECK_THROWS_WITH(mpi::cg(a, b, zeros(), fails_later), from_last(ranks, "no room"));
  CHECK(mpi::cg(a, b, zeros(), fails_later).converged);
  if (ranks.size() > 1)
    CHECK_THROWS_WITH(mpi::cg(a, b, zeros(), {1e-8, 5 + ranks.rank()}), contains("max_iterations differs"));
}

TEST_CASE("a plan that one rank has moved from is refused on all") {
  const mpi::communicator ranks = communicators()[0];
  const auto rows = rows_of(ranks, laplacian(60), ranks.share_of(60));
  mpi::spmv_plan a(ranks, rows);
  std::optional<decltype(a)> taken;
  if (is_last(ranks)) taken.emplace(std::move(a));
  CHECK_THROWS_WITH(a.update_values(),  // NOLINT(bugprone-use-after-move)
                    from_last(ranks, "mpi::spmv_plan::update_values: the plan was moved from"));
}

TEST_CASE("a product and the solvers' iterations take the small all-reduces that the manual gives") {
  const mpi::communicator ranks = communicators()[0];
  const mpi::range mine = ranks.share_of(60);
  const mpi::spmv_plan a(ranks, rows_of(ranks, laplacian(60), mine));
  const auto b = placed(ranks, std::vector<double>(mine.size(), 1));
  const auto zeros = [&] { return placed(ranks, std::vector<double>(mine.size())); };
  const auto solve = [&](index_t steps) { return status_reductions_in([&] { mpi::cg(a, b, zeros(), {0, steps}); }); };
  CHECK(status_reductions_in([&] { mpi::spmv(1, a, b, 0, zeros()); }) == 2);
  CHECK(solve(4) - solve(3) == 2);
  const auto by_gmres = [&](index_t steps) {
    return status_reductions_in([&] { mpi::gmres(a, b, zeros(), {0, steps}); });
  };
  const auto by_bicgstab = [&](index_t steps) {
    return status_reductions_in([&] { mpi::bicgstab(a, b, zeros(), {0, steps}); });
  };
  CHECK(by_gmres(4) - by_gmres(3) == 3);
  CHECK(by_bicgstab(4) - by_bicgstab(3) == 5);
}

TEST_CASE("a rank that has no memory to copy cg's options fails it on all") {
  struct uncopied {
    uncopied() = default;
    uncopied(uncopied&&) = default;
    uncopied(const uncopied& /*other*/) { throw memory_error("no room"); }
    bool operator()(const cg_progress& /*state*/) const { return true; }
  };
  const mpi::communicator ranks = communicators()[0];
  const mpi::range mine = ranks.share_of(60);
  const mpi::spmv_plan a(ranks, rows_of(ranks, laplacian(60), mine));
  const std::vector<double> ones(mine.size(), 1);
  cg_options options;
  if (is_last(ranks)) options.progress = uncopied{};
  CHECK_THROWS_WITH(mpi::cg(a, placed(ranks, ones), placed(ranks, ones), options), from_last(ranks, "no room"));
}
