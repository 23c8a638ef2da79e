// The CPU's matrix product on every method and across every block boundary, at several thread counts.
#include <league/league.hpp>

#include "cpu/support.hpp"

// A program's own functions, with the names of league's public and internal ones.
namespace user {

struct own {};
using numbers = std::vector<float>;

// Each is a worse match for a mutable vector than a forwarding reference would be.
own dot(const numbers&, const numbers&);
own norm2(const numbers&);
own axpy(float, const numbers&, const numbers&);
own ger(float, const numbers&, const numbers&, const numbers&);
own gemv(float, const numbers&, const numbers&, float, const numbers&);
own gemm(const numbers&, const numbers&, const numbers&);
own gemm(float, const numbers&, const numbers&, float, const numbers&);
own gemm_grouped(numbers, double);
own to_vector(const numbers&);
own to_device(league::device, const numbers&);
own transposed(const numbers&);
own conjugated(const numbers&);
own permuted(const numbers&, int);
own reshaped(const numbers&, int);

// NOLINTBEGIN(misc-unused-using-decls): they are here to be passed over
using league::axpy, league::conjugated, league::dot, league::gemm, league::gemm_grouped, league::gemv, league::ger,
    league::norm2, league::permuted, league::reshaped, league::to_device, league::to_vector, league::transposed;
// NOLINTEND(misc-unused-using-decls)

extern numbers v;

template <class... Results>
inline constexpr bool all_own = (std::is_same_v<Results, own> && ...);

static_assert(
    all_own<decltype(dot(v, v)), decltype(norm2(v)), decltype(axpy(1, v, v)), decltype(ger(1, v, v, v)),
            decltype(gemv(1, v, v, 0, v)), decltype(gemm(v, v, v)), decltype(gemm(1, v, v, 0, v)),
            decltype(gemm_grouped(v, 1)), decltype(to_vector(v)), decltype(to_device({}, v)), decltype(transposed(v)),
            decltype(conjugated(v)), decltype(permuted(v, 0)), decltype(reshaped(v, 1))>);

// Argument-dependent lookup would find these from the epilogue's type.
template <class... Arguments>
void run(Arguments&&...) = delete;
template <class... Arguments>
void run_thread(Arguments&&...) = delete;
template <class... Arguments>
void run_task(Arguments&&...) = delete;
template <class... Arguments>
void finish(Arguments&&...) = delete;
template <class... Arguments>
void store_sum(Arguments&&...) = delete;

// Lets the compiler regroup the sum, as -ffast-math would.
struct add_biases {
  const float* bias;

  float operator()(float value, league::index_t row, league::index_t col, league::index_t /*item*/) const {
#ifdef __clang__
#pragma clang fp reassociate(on)
#endif
    return value + bias[row] + bias[col];
  }
};

}  // namespace user

namespace league::detail::cpu_test {
namespace {

namespace tuning = cpu_gemm_tuning;

// Shows where it was applied, and how often.
struct mark_place {
  template <class Acc>
  Acc operator()(Acc value, index_t row, index_t col, index_t item) const {
    return value + convert<Acc>(1 + row % 7 + 2 * (col % 5) + 3 * item);
  }
};

struct gemm_case {
  index_t m;
  index_t n;
  index_t k;
  layout a = layout::rows;
  layout b = layout::rows;
  layout c = layout::rows;
  index_t count = 1;
};

template <class T>
class gemm_check {
 public:
  using accumulator = accumulator_t<T>;

  gemm_check(std::mt19937& random, gemm_case size)
      : a_(random, size.count, size.m, size.k, size.a),
        b_(random, size.count, size.k, size.n, size.b),
        c_(random, size.count, size.m, size.n, size.c),
        old_(c_) {
    const auto coin = [&] { return random() % 2 == 0; };
    const product<T, T> shape{size.m,
                              size.n,
                              size.k,
                              {a_.data(), a_.row_stride, a_.col_stride},
                              {b_.data(), b_.row_stride, b_.col_stride},
                              {c_.data(), c_.row_stride, c_.col_stride},
                              size.k == 0 ? accumulator{} : random_number<accumulator>(random),
                              coin() ? accumulator{} : random_number<accumulator>(random),
                              coin(),
                              coin(),
                              coin()};
    batch_ = {shape, size.count, {a_.batch_stride, nullptr}, {b_.batch_stride, nullptr}, {c_.batch_stride, nullptr}};
    if (is_zero(shape.beta)) c_.poison();
    old_ = c_;
  }

  const uniform_batch<T, T>& batch() const { return batch_; }
  std::vector<T>& output() { return c_.elements; }

  // Of a large c, a sample that meets every row and every column. The gaps between elements must be untouched.
  void verify() {
    const product<T, T>& p = batch_.shape;
    const index_t spacing = p.m * p.n * p.k < 100000 ? 1 : min(p.m, p.n);
    int wrong = 0;
    for (index_t item = 0; item < batch_.count; ++item) {
      for (index_t i = 0; i < p.m; ++i) {
        for (index_t j = 0; j < p.n; ++j) {
          const bool sampled = (i + j) % spacing == 0 || (i + 2 >= p.m && j + 2 >= p.n);
          if (sampled && !expected(item, i, j).admits(c_.at(item, i, j))) ++wrong;
          old_.at(item, i, j) = c_.at(item, i, j);
        }
      }
    }
    CHECK(wrong == 0);
    CHECK(same_bits(old_.elements, c_.elements));
  }

 private:
  reference expected(index_t item, index_t i, index_t j) {
    const product<T, T>& p = batch_.shape;
    reference sum;
    for (index_t l = 0; l < p.k; ++l) {
      sum.add(conjugate_if(p.conjugate_a, a_.at(item, i, l)), conjugate_if(p.conjugate_b, b_.at(item, l, j)));
    }
    sum.scale(p.alpha);
    if (!is_zero(p.beta)) sum.add(p.beta, old_.at(item, i, j));
    sum.add(1, mark_place{}(0.0, p.swapped ? j : i, p.swapped ? i : j, item));
    return sum;
  }

  matrices<T> a_;
  matrices<T> b_;
  matrices<T> c_;
  matrices<T> old_;
  uniform_batch<T, T> batch_{};
};

template <class T>
std::vector<gemm_case> cases_across_blocks() {
  constexpr index_t bytes = sizeof(accumulator_t<T>);
  constexpr index_t depth = tuning::depth_bytes / sizeof(cpu::lane_t<T>) + 9;
  const index_t wide = 2 * cpu::cached_block_bytes() / tuning::depth_bytes + 37;
  constexpr index_t streamed = tuning::streamed_bytes / bytes + 83;
  constexpr index_t deep = 3 * tuning::slice_depth + 5;
  constexpr layout rows = layout::rows;
  constexpr layout columns = layout::columns;
  constexpr layout spread = layout::spread;
  return {
      {max(tuning::row_block, tuning::shallow_rows) + 7, wide, depth},  // blocks of rows, columns and depth
      {max(tuning::row_block, tuning::shallow_rows) + 7, wide, depth, columns,
       columns},                                                     // transposed as they are packed
      {tuning::row_block + 5, wide, depth, spread, spread, spread},  // gathered, and c staged over the depth
      {tuning::task_rows + 13, 19, 37, columns},                     // more rows than a task
      {15, tuning::staged_side + 700, 29, rows, rows, spread},       // more columns than a staged task
      {17, tuning::pack_a_cols + 3, depth},                          // shallow blocks
      {3, streamed, 43},                                             // b streamed in place
      {tuning::few_rows, streamed, 43},
      {2, tuning::streamed_slice_depth + 1, 2 * tuning::streamed_slice_depth + 3},
      {1, streamed, 67, rows, columns},  // dot products
      {5, 11, tuning::dot_depth_bytes / bytes + 21, columns, columns, rows, tuning::most_slices},
      {301, 1, 131},                          // transposed, to dot products
      {streamed, 5, 43, columns},             // transposed, to streaming
      {13, 27, deep, columns, rows, spread},  // slices of the depth
      {2, 7, deep, rows, columns, rows, 3},
      {16, 16, 16, rows, rows, rows, 301},  // runs of a batch
      {9, 21, 10, columns, columns, rows, 301},
      {tuning::row_block + 5, 700, 0, rows, rows, spread},  // no depth
  };
}

template <class T>
void check_batch(std::mt19937& random, gemm_case size) {
  CAPTURE(size.m, size.n, size.k, size.a, size.b, size.c, size.count);
  gemm_check<T> check(random, size);
  run_at_every_thread_count(check.output(), [&] { cpu_gemm(host_site(), check.batch(), mark_place{}); });
  check.verify();
}

using tested_types = std::tuple<float, complex_double, half>;

TEMPLATE_LIST_TEST_CASE("the CPU's gemm has the same, right bits across blocks and thread counts", "[cpu]",
                        tested_types) {
  std::mt19937 random(2);
  for (const gemm_case& size : cases_across_blocks<TestType>()) check_batch<TestType>(random, size);
}

TEMPLATE_LIST_TEST_CASE("the CPU's gemm is right on every height and width of tile", "[cpu]", tested_types) {
  std::mt19937 random(3);
  for (index_t m = 1; m <= 2 * cpu::tile_rows<TestType> + 1; ++m) {
    for (index_t n = 1; n <= 2 * cpu::tile_cols<TestType> + 1; ++n) {
      check_batch<TestType>(random,
                            {m, n, 1 + (m + n) % 6, layout::rows, m % 2 == n % 2 ? layout::rows : layout::columns});
    }
  }
}

TEST_CASE("a CPU group shares out its large products, and has the same bits at every thread count", "[cpu]") {
  std::mt19937 random(4);
  for (gemm_case size : cases_across_blocks<float>()) {
    CAPTURE(size.m, size.n, size.k);
    size.count = max<index_t>(size.count, 2);
    gemm_check<float> check(random, size);
    std::vector<group_entry<float, float>> entries;
    entries.reserve(static_cast<std::size_t>(size.count));
    for (index_t item = 0; item < size.count; ++item) entries.push_back({check.batch()[item], item, 0});
    run_at_every_thread_count(check.output(), [&] { cpu_gemm(host_site(), entries, mark_place{}); });
    check.verify();
  }
}

TEST_CASE("an epilogue that may be regrouped has the same bits in ragged columns at every thread count", "[cpu]") {
  std::mt19937 random(5);
  matrices<float> bias(random, 1, 1, 200, layout::rows);
  for (const gemm_case size : {gemm_case{41, 41, 600}, {13, 130, 600}, {200, 9, 600}, {41, 33, 600}}) {
    CAPTURE(size.m, size.n);
    gemm_check<float> check(random, size);
    run_at_every_thread_count(check.output(),
                              [&] { cpu_gemm(host_site(), check.batch(), user::add_biases{bias.data()}); });
  }
}

TEST_CASE("gemm takes options without alpha and beta, and a group takes a list of mutable problems", "[cpu]") {
  float a = 2;
  float c = 0;
  const auto matrix = [](float& x) { return view_of(device::host(), &x, 1, 1); };
  league::gemm(matrix(a), matrix(a), matrix(c), gemm_options{});
  CHECK(c == 4);
  std::vector<gemm_problem<float>> group{{1, matrix(a), matrix(a), 1, matrix(c)}};
  league::gemm_grouped(view_of(group));
  CHECK(c == 8);
}

}  // namespace
}  // namespace league::detail::cpu_test
