// The CPU's attention at the edges of its blocks, splits and chunks, at several thread counts.
#include <league/kernels/attention/cpu/attention.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {
namespace {

namespace tuning = cpu_attention_tuning;

using sum_types = std::tuple<float, double>;

constexpr int unlimited = 2 * most_attention_length;

attention_shape shape_of(int key_heads, int group, int queries, int keys, int dim, int value_dim, int left = unlimited,
                         int right = unlimited) {
  return {1, key_heads, group, queries, keys, dim, value_dim, left, right, true, nullptr};
}

// One batch item, with odd strides. Its storage ends at the last element.
template <class T>
struct heads : matrices<T> {
  heads(std::mt19937& random, int count, int length, int dim) : matrices<T>(random, count, length, dim, layout::rows) {}

  template <class Element>
  head_rows<Element> rows() {
    return {this->data(), 0, this->batch_stride, this->row_stride};
  }

  double operator()(int head, int row, int col) { return convert<double>(this->at(head, row, col)); }
};

// Sums in double, each with the sum of its terms' sizes.
class expected {
 public:
  expected(int count, int length, int dim)
      : length_(length), dim_(dim), terms_(std::size_t{1} * count * length * dim) {}

  void add(int head, int row, int col, double term, double size) {
    auto& [sum, sizes] = terms_[(std::size_t{1} * head * length_ + row) * dim_ + col];
    sum += term;
    sizes += std::fabs(size);
  }

  double operator()(int head, int row, int col) const {
    return terms_[(std::size_t{1} * head * length_ + row) * dim_ + col].first;
  }

  // The operands are at most 1, so a weight is within a few roundings, and a sum of these lengths adds a few more. A
  // sum of no terms must be exactly zero.
  template <class T>
  int count_wrong(heads<T>& got) const {
    const double epsilon = std::numeric_limits<T>::epsilon();
    int wrong = 0;
    for (int i = 0; i < static_cast<int>(terms_.size()); ++i) {
      const double error = got(i / dim_ / length_, i / dim_ % length_, i % dim_) - terms_[i].first;
      wrong += std::fabs(error) <= 32 * epsilon * terms_[i].second ? 0 : 1;
    }
    return wrong;
  }

 private:
  int length_;
  int dim_;
  std::vector<std::pair<double, double>> terms_;
};

template <class T>
class experiment {
 public:
  // Keys from `length` on are NaN.
  explicit experiment(const attention_shape& shape, int length = -1)
      : n_(shape), length_(length < 0 ? n_.keys : length) {
    if (length >= 0) n_.key_lengths = &length_;
    for (int h = 0; h < n_.key_heads; ++h) {
      for (int key = length_; key < n_.keys; ++key)
        k_.at(h, key, 0) = v_.at(h, key, 0) = std::numeric_limits<T>::quiet_NaN();
    }
  }

  void forward() {
    CAPTURE(n_.group, n_.queries, n_.keys, n_.dim, n_.value_dim);
    out_.poison();
    run_at_every_thread_count(out_.elements, [&] {
      cpu_attention(host_site(),
                    attention_problem<T, plain_scores>{
                        n_, scale_, input(q_), input(k_), input(v_), output(out_), output(log_sum_exp_), {}});
    });
    for_each_weight([&](int h, int row, int key, double weight) {
      for (int c = 0; c < n_.value_dim; ++c) {
        const double term = weight * v_(h / n_.group, key, c);
        want_out_.add(h, row, c, term, term);
      }
    });
    REQUIRE(want_out_.count_wrong(out_) == 0);
  }

  void both() {
    forward();
    CAPTURE(n_.group, n_.queries, n_.keys, n_.dim, n_.value_dim);
    heads<T> got[] = {q_, k_, v_};
    std::vector<T> all(q_.elements.size() + k_.elements.size() + v_.elements.size());
    run_at_every_thread_count(all, [&] {
      for (heads<T>& gradient : got) gradient.poison();
      cpu_attention(host_site(),
                    attention_backward_problem<T, plain_scores>{
                        n_, scale_, input(q_), input(k_), input(v_), input(out_), input(d_out_), input(log_sum_exp_),
                        output(got[0]), output(got[1]), output(got[2]), plain_scores{}});
      auto to = all.begin();
      for (const heads<T>& gradient : got) to = std::copy(gradient.elements.begin(), gradient.elements.end(), to);
    });
    expected dq(heads_, n_.queries, n_.dim);
    expected dk(n_.key_heads, n_.keys, n_.dim);
    expected dv(n_.key_heads, n_.keys, n_.value_dim);
    for_each_weight([&](int h, int row, int key, double weight) {
      double change = 0;
      double size = 0;
      for (int c = 0; c < n_.value_dim; ++c) {
        const double d = weight * d_out_(h, row, c);
        dv.add(h / n_.group, key, c, d, d);
        change += scale_ * d * (v_(h / n_.group, key, c) - want_out_(h, row, c));
        size += scale_ * std::fabs(d);
      }
      for (int c = 0; c < n_.dim; ++c) {
        dq.add(h, row, c, change * k_(h / n_.group, key, c), size * k_(h / n_.group, key, c));
        dk.add(h / n_.group, key, c, change * q_(h, row, c), size * q_(h, row, c));
      }
    });
    REQUIRE(dq.count_wrong(got[0]) == 0);
    REQUIRE(dk.count_wrong(got[1]) == 0);
    REQUIRE(dv.count_wrong(got[2]) == 0);
  }

 private:
  static head_rows<const T> input(heads<T>& x) { return x.template rows<const T>(); }
  static head_rows<T> output(heads<T>& x) { return x.template rows<T>(); }

  template <class Visit>
  void for_each_weight(Visit visit) {
    for (int h = 0; h < heads_; ++h) {
      for (int row = 0; row < n_.queries; ++row) {
        const int diagonal = row + length_ - n_.queries;
        const int first = std::max(diagonal - n_.left, 0);
        std::vector<double> weights(std::max(std::min(diagonal + n_.right + 1, length_) - first, 0));
        double total = 0;
        int key = first;
        for (double& weight : weights) {
          for (int c = 0; c < n_.dim; ++c) weight += q_(h, row, c) * k_(h / n_.group, key, c);
          total += weight = std::exp(scale_ * weight);
          ++key;
        }
        key = first;
        for (const double weight : weights) visit(h, row, key++, weight / total);
      }
    }
  }

  attention_shape n_;
  std::int32_t length_;
  int heads_ = n_.key_heads * n_.group;
  T scale_ = 1 / std::sqrt(static_cast<T>(n_.dim));
  std::mt19937 random_{11};
  heads<T> q_{random_, heads_, n_.queries, n_.dim};
  heads<T> k_{random_, n_.key_heads, n_.keys, n_.dim};
  heads<T> v_{random_, n_.key_heads, n_.keys, n_.value_dim};
  heads<T> d_out_{random_, heads_, n_.queries, n_.value_dim};
  heads<T> out_ = d_out_;
  heads<T> log_sum_exp_{random_, heads_, n_.queries, 1};
  expected want_out_{heads_, n_.queries, n_.value_dim};
};

TEMPLATE_LIST_TEST_CASE("the CPU's attention is right at the edges of its panels and blocks", "[cpu][attention]",
                        sum_types) {
  constexpr int panel = cpu::tile_cols<TestType>;
  constexpr int vector = cpu::width<TestType>;
  experiment<TestType>(shape_of(1, 1, panel / 2 + 1, tuning::key_block - 1, 1, 7)).both();
  experiment<TestType>(shape_of(1, 1, panel, tuning::key_block + 1, vector + 1, 1)).both();
  experiment<TestType>(shape_of(2, 1, panel + 1, 2, 3, panel + 1)).both();
  experiment<TestType>(shape_of(1, 3, tuning::square_side / 3 + 1, tuning::square_side + 9, 2, 3, 30, 0), 99).both();
  experiment<TestType>(shape_of(1, 1, panel + 1, 5, most_head_dim, most_head_dim)).both();
}

TEMPLATE_LIST_TEST_CASE("the CPU's decoding is right at the edges of its steps", "[cpu][attention]", sum_types) {
  constexpr int vector = cpu::width<TestType>;
  constexpr int step = tuning::streamed_sums * vector;
  experiment<TestType>(shape_of(1, 1, 1, 1, 1, 1)).both();
  experiment<TestType>(shape_of(2, 2, 1, tuning::streamed_keys + 1, 2 * vector, step)).forward();
  experiment<TestType>(shape_of(1, 1, 2, 70, vector + 1, step + 3, 40, 0), 67).forward();
  experiment<TestType>(shape_of(1, cpu::tile_cols<TestType> / 2, 1, 9, most_head_dim, most_head_dim)).forward();
}

TEST_CASE("the CPU's splits of the keys are joined, even those that are empty", "[cpu][attention]") {
  for (const int queries : {1, cpu::tile_cols<float>}) {
    const attention_shape shape = shape_of(2, 1, queries, 3 * tuning::least_split_keys + 5, 8, 9, unlimited, 0);
    REQUIRE(cpu::forward_plan<float>(shape).splits == 3);
    for (const int length : {shape.keys, 3, 0}) experiment<float>(shape, length).forward();
  }
}

TEST_CASE("the CPU's backward pass meets each chunk of rows with each chunk of keys once", "[cpu][attention]") {
  constexpr int chunk = tuning::least_chunk_blocks * tuning::square_side;
  const attention_shape square = shape_of(1, 2, chunk + 3, 2 * chunk + 1, 1, 2);
  const attention_shape banded = shape_of(1, 1, 3 * chunk + 1, 6 * chunk, 2, 1, 120, 0);
  const attention_shape few_keys = shape_of(1, 1, 3 * chunk, 20, 3, 4);
  REQUIRE(cpu::backward_plan(square).rounds == 2);
  REQUIRE(cpu::backward_plan(banded).rounds == 3);
  REQUIRE(cpu::backward_plan(banded).rows.copies == 2);
  REQUIRE(cpu::backward_plan(few_keys).keys.copies == 3);
  experiment<float>(square).both();
  experiment<float>(banded, 5 * chunk + 7).both();
  experiment<float>(few_keys).both();
}

TEST_CASE("the CPU's backward pass takes many heads in waves", "[cpu][attention]") {
  const attention_shape shape = shape_of(2 * tuning::wave_heads_per_thread + 1, 1, 1, 600, 32, 32);
  REQUIRE(tuning::wave_heads_per_thread * shape.keys * 64 * int{sizeof(float)} > tuning::wave_bytes);
  experiment<float>(shape, 9).both();
}

TEMPLATE_LIST_TEST_CASE("the softmax's exponential is within 1.5 units in the last place, and never subnormal",
                        "[cpu][attention]", sum_types) {
  using limits = std::numeric_limits<TestType>;
  const auto exp_of = [](TestType x) { return cpu::softmax_exp_of<TestType>(cpu::broadcast(x))[0]; };
  const double lowest = -(cpu::exp_depth<TestType> - 1) * ln_2();
  std::mt19937 random(12);
  long double worst = 0;
  for (int i = 0; i < 20000; ++i) {
    const auto x = static_cast<TestType>(std::fabs(random_number<double>(random)) * (i % 2 == 0 ? lowest : -1.1));
    const long double want = std::exp(static_cast<long double>(x));
    const long double error = std::fabs(exp_of(x) - want) / std::ldexp(limits::epsilon(), std::ilogb(want));
    if (!(error <= worst) && !std::isnan(worst)) worst = error;
  }
  REQUIRE(worst <= 1.5);
  REQUIRE(exp_of(0) == 1);
  REQUIRE(exp_of(-limits::denorm_min()) == 1);
  for (const TestType x : {static_cast<TestType>(lowest - 1), TestType{-720}, limits::lowest(), -limits::infinity()})
    REQUIRE(exp_of(x) == 0);
  for (const TestType x : {limits::quiet_NaN(), -limits::quiet_NaN()}) REQUIRE(std::isnan(exp_of(x)));
}

}  // namespace
}  // namespace league::detail::cpu_test
