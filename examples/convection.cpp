// Solves an unsymmetric system by GMRES with ILU(0): convection and diffusion, or a Matrix Market file of real numbers.
//
//   convection [FILE.mtx]
//
// Built with WITH_MPI, it divides the rows among the ranks, each of which factorises its own diagonal block.
#include <cstdio>
#include <vector>

#include <league/matrix_market.hpp>
#include <league/reduce.hpp>
#include <league/sparse.hpp>
#ifdef WITH_MPI
#include <league/mpi/gmres.hpp>
#endif

using league::index_t;
using matrix = league::csr_matrix<double>;

namespace {

// -(u_xx + u_yy) + 40 u_x + 20 u_y on n by n inner points of the unit square, with upwind differences.
matrix convection_diffusion(int n) {
  const double east_wind = 40.0 / (n + 1);
  const double north_wind = 20.0 / (n + 1);
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;
  const auto add = [&](bool is_inside, int column, double value) {
    if (!is_inside) return;
    columns.push_back(column);
    values.push_back(value);
  };
  for (int point = 0; point < n * n; ++point) {
    add(point >= n, point - n, -1 - north_wind);
    add(point % n > 0, point - 1, -1 - east_wind);
    add(true, point, 4 + east_wind + north_wind);
    add(point % n < n - 1, point + 1, -1);
    add(point < n * (n - 1), point + n, -1);
    offsets.push_back(static_cast<int>(columns.size()));
  }
  const auto owned = [](const auto& elements) { return to_device(league::device::host(), league::view_of(elements)); };
  return {n * n, n * n, owned(offsets), owned(columns), owned(values)};
}

matrix load(int argc, char** argv) {
  if (argc > 2) throw league::argument_error("usage: convection [FILE.mtx]");
  matrix a = argc == 2 ? league::read_matrix_market<double>(argv[1]) : convection_diffusion(32);
  if (a.rows() != a.cols()) throw league::argument_error("the matrix is not square");
  return a;
}

// Copies rows `first` up to `last` of a matrix on the host.
matrix rows_of(const matrix& a, index_t first, index_t last, league::device dev) {
  std::vector<int> offsets = to_vector(a.offsets().slice(0, first, last + 1));
  const int begin = offsets.front();
  const int end = offsets.back();
  for (int& offset : offsets) offset -= begin;
  return {last - first, a.cols(), to_device(dev, league::view_of(offsets)),
          to_device(dev, a.columns().slice(0, begin, end)), to_device(dev, a.values().slice(0, begin, end))};
}

// For the b whose solution is all ones. solve(b, x, options) returns the solver's result.
template <class Solve>
bool report(const matrix& rows, bool prints, const Solve& solve) {
  league::tensor<double, 1> b(rows.where(), rows.rows());
  league::tensor<double, 1> x(rows.where(), rows.rows());
  league::segmented_reduce(rows.values(), rows.offsets(), b);
  league::fill(x, 0);
  league::gmres_options options;
  options.progress = [prints](const league::cg_progress& state) {
    if (prints && state.iteration % 10 == 0) std::printf("%6ld  %.3e\n", state.iteration, state.relative_residual);
    return true;
  };
  const league::cg_result result = solve(b, x, options);
  if (prints) {
    std::printf("%s after %ld iterations on %s, with a relative residual of %.3e\n", to_string(result.stop),
                result.iterations, rows.where().name().c_str(), result.relative_residual);
  }
  return result.converged;
}

#ifdef WITH_MPI

bool run(int argc, char** argv) {
  const league::mpi::communicator ranks;
  const matrix rows = ranks.together([&] {
    const matrix whole = load(argc, argv);
    const league::mpi::range mine = ranks.share_of(whole.rows());
    return rows_of(whole, mine.first, mine.last, ranks.where());
  });
  const league::mpi::spmv_plan a(ranks, rows);
  const auto m = ranks.together([&] { return league::ilu0(a.diagonal_block()); });
  return report(rows, ranks.rank() == 0,
                [&](auto& b, auto& x, const auto& options) { return league::mpi::gmres(a, b, x, m, options); });
}

#else

bool run(int argc, char** argv) {
  const matrix whole = load(argc, argv);
  const matrix rows = rows_of(whole, 0, whole.rows(), league::device::preferred());
  const league::spmv_plan a(rows);
  const auto m = league::ilu0(rows);
  return report(rows, true, [&](auto& b, auto& x, const auto& options) { return league::gmres(a, b, x, m, options); });
}

#endif

}  // namespace

int main(int argc, char** argv) {
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
#endif
  bool is_solved = false;
  try {
    is_solved = run(argc, argv);
  } catch (const league::error& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
  }
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return is_solved ? 0 : 1;
}
