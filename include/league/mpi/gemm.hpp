// SUMMA (van de Geijn and Watts, 1997): a product of matrices that are divided over a grid of ranks. Panels of a go
// along the grid's rows and panels of b along its columns, each while the one before is multiplied.
#pragma once

#include <league/gemm.hpp>
#include <league/mpi/communicator.hpp>

namespace league {
namespace mpi {

// The ranks, row by row. Copies share its MPI communicators.
class grid {
 public:
  // With 0 rows it is as square as the number of ranks allows.
  explicit grid(const communicator& ranks, int rows = 0) : ranks_(ranks) {
    detail::net::collective(ranks, "mpi::grid", [&](const detail::net::call& c) {
      if (rows < 0 || (rows > 0 && ranks.size() % rows != 0)) {
        detail::fail(c.operation, ": ", ranks.size(), " ranks do not make ", rows, " equal rows");
      }
      detail::net::check_agreed(c, {{"rows", rows}});
      int sides[2] = {rows, 0};
      MPI_Dims_create(ranks.size(), 2, sides);
      cols_ = sides[1];
      s_ = std::make_shared<lines>();
      c.reduce_status(detail::net::step::split);
      MPI_Comm_split(c.on.comm.handle, row(), col(), &s_->row.handle);
      MPI_Comm_split(c.on.comm.handle, col(), row(), &s_->col.handle);
    });
  }

  grid(const grid&) = default;
  grid& operator=(const grid&) = default;

  communicator ranks() const { return ranks_; }
  int rows() const { return ranks_.size() / cols_; }
  int cols() const { return cols_; }

  // This rank's place, and its even shares of a matrix's rows and columns.
  int row() const { return ranks_.rank() / cols_; }
  int col() const { return ranks_.rank() % cols_; }
  range share_of_rows(index_t count) const { return share_of(count, row(), rows()); }
  range share_of_cols(index_t count) const { return share_of(count, col(), cols()); }

 private:
  friend struct detail::net::access;

  struct lines {
    detail::net::owned_comm row;
    detail::net::owned_comm col;
  };

  communicator ranks_;
  int cols_ = 1;
  std::shared_ptr<lines> s_;
};

struct gemm_options {
  index_t panel = 1024;  // the most of the depth that one step sends and multiplies; the same on every rank
  bool tf32 = false;
};

}  // namespace mpi

namespace detail::net {

struct block_sizes {
  index_t rows;  // of c and a
  index_t cols;  // of c and b
  index_t a_depth;
  index_t b_depth;
};

// A stretch of the depth that one column of the grid has of a, and one row of b.
struct panel {
  int a_owner;
  int b_owner;
  index_t a_first;  // in the owners' blocks
  index_t b_first;
  index_t depth;
};

// There is at least one, so that a product of no depth still scales c.
inline std::vector<panel> find_panels(const call& c, const mpi::grid& grid, block_sizes mine, index_t widest) {
  const std::vector<block_sizes> all = net::gather(c, mine);
  const block_sizes& left = all[grid.row() * grid.cols()];
  const block_sizes& top = all[grid.col()];
  if (mine.rows != left.rows || mine.b_depth != left.b_depth || mine.cols != top.cols || mine.a_depth != top.a_depth) {
    fail(c.operation, ": a is ", mine.rows, "x", mine.a_depth, " and b is ", mine.b_depth, "x", mine.cols,
         " here, but the grid's first row and column make them ", left.rows, "x", top.a_depth, " and ", left.b_depth,
         "x", top.cols);
  }
  std::vector<index_t> a_starts{0};
  std::vector<index_t> b_starts{0};
  for (int col = 0; col < grid.cols(); ++col) a_starts.push_back(a_starts.back() + all[col].a_depth);
  for (int row = 0; row < grid.rows(); ++row) b_starts.push_back(b_starts.back() + all[row * grid.cols()].b_depth);
  if (a_starts.back() != b_starts.back()) {
    fail(c.operation, ": a has ", a_starts.back(), " columns in all, but b has ", b_starts.back(), " rows");
  }
  std::vector<panel> panels;
  int col = 0;
  int row = 0;
  for (index_t done = 0; done < a_starts.back(); done += panels.back().depth) {
    while (a_starts[col + 1] <= done) ++col;
    while (b_starts[row + 1] <= done) ++row;
    panels.push_back({col, row, done - a_starts[col], done - b_starts[row],
                      min(min(a_starts[col + 1], b_starts[row + 1]) - done, widest)});
  }
  if (panels.empty()) panels.push_back({});
  return panels;
}

template <class Unit, class Alpha, class A, class B, class Beta, class C>
void summa(const call& c, const mpi::grid& grid, Alpha alpha, const A& a, const B& b, Beta beta,
           const view<C, 2>& result, const mpi::gemm_options& options) {
  using T = typename A::value_type;
  const index_t m = result.extent(0);
  const index_t n = result.extent(1);
  const std::vector<panel> panels = find_panels(c, grid, {m, n, a.extent(1), b.extent(0)}, options.panel);
  index_t widest = 0;
  for (const panel& p : panels) widest = max(widest, p.depth);
  // Both panels have the depth as their row, which keeps a rank's pitch aligned if its block's sides are.
  const work_array<T> a_room[2] = {{c, widest * m}, {c, widest * m}};
  const work_array<T> b_room[2] = {{c, widest * n}, {c, widest * n}};
  const auto a_of = [&](std::size_t i) {
    return transposed(view_of(c.on.where, a_room[i % 2].data(), panels[i].depth, m));
  };
  const auto b_of = [&](std::size_t i) { return view_of(c.on.where, b_room[i % 2].data(), panels[i].depth, n); };

  std::optional<broadcast> next;
  const auto start = [&](std::size_t i) {
    const panel& p = panels[i];
    const bool has_a = grid.col() == p.a_owner;
    const bool has_b = grid.row() == p.b_owner;
    if (has_a) league::copy(a.slice(1, p.a_first, p.a_first + p.depth), a_of(i));
    if (has_b) league::copy(b.slice(0, p.b_first, p.b_first + p.depth), b_of(i));
    const auto& lines = *access::state(grid);
    const index_t bytes = p.depth * index_t{sizeof(T)};
    next.emplace(c, std::vector<announcement>{
                        {lines.row.handle, p.a_owner, has_a, a_of(i).data(), grid.cols() > 1 ? bytes * m : 0},
                        {lines.col.handle, p.b_owner, has_b, b_of(i).data(), grid.rows() > 1 ? bytes * n : 0}});
  };
  start(0);
  for (std::size_t i = 0; i < panels.size(); ++i) {
    next->finish();
    if (i + 1 < panels.size()) start(i + 1);
    league::gemm(alpha, a_of(i), b_of(i), detail::convert<C>(i == 0 ? beta : Beta{1}), result,
                 league::gemm_options{options.tf32});
  }
}

}  // namespace detail::net

namespace mpi {

// c = alpha a b + beta c, where the rank in row i and column j of the grid has block (i, j) of each matrix. Blocks may
// have any sizes that line up, and any strides. Types are league::gemm's, but c is float for 16-bit a and b.
template <class Alpha, class A, class B, class Beta, class C, class Unit = detail::this_unit>
void gemm(const grid& on, Alpha alpha, A&& a, B&& b, Beta beta, C&& c, const gemm_options& options = {}) {
  static_assert(detail::rank_of<A> == 2 && detail::rank_of<B> == 2 && detail::rank_of<C> == 2,
                "league: a product over ranks takes matrices, not batches");
  static_assert(std::is_same_v<detail::value_of<C>, detail::accumulator_t<detail::value_of<A>>>,
                "league: c holds the sums between panels, so it has a's type, or is float for 16-bit a and b");
  detail::net::collective(on.ranks(), "mpi::gemm", [&](const detail::net::call& call) {
    const auto result = detail::output_view(c);
    const auto check = [&](const char* name, const auto& in, int shared) {
      if (in.extent(shared) != result.extent(shared)) detail::fail_shapes(call.operation, name, in, "c", result);
      detail::net::check_here(call, name, in);
      detail::check_no_overlap(call.operation, "c", result, name, in);
    };
    check("a", detail::stored_view(a), 0);
    check("b", detail::stored_view(b), 1);
    detail::net::check_here(call, "c", result);
    detail::check_distinct_elements(call.operation, "c", result);
    if (options.panel < 1) detail::fail(call.operation, ": panel is ", options.panel, ", but must be positive");
    detail::net::check_agreed(
        call, {{"the type of a", detail::net::type_code<detail::value_of<A>>}, {"panel", options.panel}});
    const auto as_view = [](auto& v) { return detail::adapt<decltype(v)>(v, [](auto base) { return base; }); };
    detail::net::summa<Unit>(call, on, alpha, as_view(a), as_view(b), beta, result, options);
  });
}

// c = a b.
template <class A, class B, class C, class Unit = detail::this_unit>
void gemm(const grid& on, A&& a, B&& b, C&& c, const gemm_options& options = {}) {
  mpi::gemm<int, A&, B&, int, C&, Unit>(on, 1, a, b, 0, c, options);
}

}  // namespace mpi
}  // namespace league
