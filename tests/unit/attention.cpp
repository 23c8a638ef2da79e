#include <league/attention.hpp>

#include "support/attention_error.hpp"
#include "support/line.hpp"
#include "support/operand.hpp"
#include "support/plain_attention.hpp"

namespace league::test {
namespace {

using lengths_view = decltype(attention_options::key_lengths);
static_assert(std::is_assignable_v<lengths_view&, tensor<std::int32_t, 1>&>);
static_assert(!std::is_assignable_v<lengths_view&, tensor<std::int32_t, 1>>, "it would outlive a temporary");

struct setting {
  attention_size size;
  attention_options options = {};
  std::vector<std::int32_t> lengths = {};
  layout order = rows_aligned;
};

bool sees(const setting& s, int b, int row, int col) {
  const int length = s.lengths.empty() ? s.size.keys : s.lengths[b];
  const int diagonal = row + (s.options.causal == causal_mask::bottom_right ? length - s.size.queries : 0);
  return col < length && (s.options.causal == causal_mask::none || col <= diagonal) &&
         diagonal - col <= s.options.window_left.value_or(1 << 30) &&
         col - diagonal <= s.options.window_right.value_or(1 << 30);
}

struct no_pass {
  template <class... Arguments>
  void operator()(const Arguments&... /*arguments*/) const {}
};

// Random operands, stored as (batch, length, heads, dim) with gaps, and both the library's and the reference's results.
template <class T>
class experiment {
  using sum = detail::accumulator_t<T>;

 public:
  explicit experiment(const setting& s)
      : s_(s),
        n_(s.size),
        q_(make(n_.heads, n_.queries, n_.dim)),
        k_(make(n_.key_heads, n_.keys, n_.dim)),
        v_(make(n_.key_heads, n_.keys, n_.value_dim)),
        d_out_(make(n_.heads, n_.queries, n_.value_dim)),
        out_(make(n_.heads, n_.queries, n_.value_dim)),
        dq_(make(n_.heads, n_.queries, n_.dim)),
        dk_(make(n_.key_heads, n_.keys, n_.dim)),
        dv_(make(n_.key_heads, n_.keys, n_.value_dim)),
        log_sum_exp_({n_.batches, n_.heads, n_.queries}, rows_spread),
        lengths_(s.lengths) {
    q_.set([] { return detail::convert<T>(4 * random_number<double>()); });
    definition = {n_,
                  s.options.scale ? *s.options.scale : 1 / std::sqrt(1.0L * n_.dim),
                  read(q_),
                  read(k_),
                  read(v_),
                  read(d_out_),
                  [s](int b, int /*head*/, int row, int col) { return sees(s, b, row, col); },
                  {},
                  {}};
    for (std::size_t b = 0; b < s.lengths.size(); ++b) {
      for (operand<T, 4>* padded : {&k_, &v_})
        fill(there(*padded).slice(0, b, b + 1).slice(2, s.lengths[b], n_.keys), not_a_number<T>());
    }
    s_.options.key_lengths = lengths_.there();
    s_.options.log_sum_exp = log_sum_exp_.there();
  }

  template <class... More>
  void forward(const More&... more) {
    out_.poison();
    log_sum_exp_.poison();
    attention(there(q_), there(k_), there(v_), there(out_), more..., s_.options);
    want_ = plain_attention<long double>(definition).results();
    plain_ = plain_attention<T>(definition).results();
    require_error<T>("out", read(out_), want_.out, plain_.out, 2);
    require_error<T>("log_sum_exp", widened(log_sum_exp_.result()), want_.log_sum_exp, plain_.log_sum_exp, 2,
                     unit_roundoff<sum>());
  }

  // The weights come from a rounded log-sum-exp and `out`, which plain attention does not need.
  template <class... More>
  void backward(const More&... more) {
    const auto run = [&] {
      for (operand<T, 4>* gradient : {&dq_, &dk_, &dv_}) gradient->poison();
      attention_backward(there(q_), there(k_), there(v_), there(out_), there(d_out_), there(dq_), there(dk_),
                         there(dv_), more..., s_.options);
      return attention_results{{}, {}, read(dq_), read(dk_), read(dv_)};
    };
    const attention_results got = run();
    require_error<T>("dq", got.dq, want_.dq, plain_.dq, 3);
    require_error<T>("dk", got.dk, want_.dk, plain_.dk, 3);
    require_error<T>("dv", got.dv, want_.dv, plain_.dv, 3);
    if (n_.heads == n_.key_heads) return;
    const attention_results again = run();
    const bool repeats = again.dq == got.dq && again.dk == got.dk && again.dv == got.dv;
    REQUIRE(repeats);
  }

  void shrink(numbers attention_definition::* which, float factor) {
    operand_of(which).set([&] { return detail::convert<T>(factor * random_number<float>()); });
    definition.*which = read(operand_of(which));
  }

  // One element of an operand, in every head of the first batch item, for the positions from `first` up to `end`.
  struct spoiled {
    numbers attention_definition::* operand;
    int first;
    int end;
    float value;
  };

  // After the inputs are spoiled, the results that the reference leaves finite are finite and no others are, and those
  // that it leaves unchanged keep their bits.
  template <class Forward, class Backward>
  void check_reach(const std::vector<spoiled>& changes, const Forward& run_forward, const Backward& run_backward) {
    const auto run = [&] {
      run_forward(there(q_), there(k_), there(v_), there(out_), s_.options);
      run_backward(there(q_), there(k_), there(v_), there(out_), there(d_out_), there(dq_), there(dk_), there(dv_),
                   s_.options);
      return attention_results{read(out_), {}, read(dq_), read(dk_), read(dv_)};
    };
    const attention_results got_before = run();
    const attention_results want_before = plain_attention<double>(definition).results();
    for (const spoiled& change : changes) spoil(change);
    const attention_results got = run();
    const attention_results want = plain_attention<double>(definition).results();
    using results = attention_results;
    for (const auto& [name, part] :
         {std::pair{"out", &results::out}, {"dq", &results::dq}, {"dk", &results::dk}, {"dv", &results::dv}}) {
      if (std::is_same_v<Backward, no_pass> && part != &results::out) continue;
      for (std::size_t i = 0; i < (want.*part).size(); ++i) {
        const long double x = (got.*part)[i];
        const bool is_right = (want.*part)[i] == (want_before.*part)[i]              ? x == (got_before.*part)[i]
                              : part == &results::out && std::isinf((want.*part)[i]) ? x == (want.*part)[i]
                                                                                     : !std::isfinite(x);
        if (!is_right) FAIL(name << "[" << i << "] is " << x << ", but " << (want.*part)[i] << " in the reference");
      }
    }
  }

  attention_definition definition;

 private:
  operand<T, 4>& operand_of(numbers attention_definition::* which) {
    using given = attention_definition;
    return which == &given::q ? q_ : (which == &given::k ? k_ : (which == &given::v ? v_ : d_out_));
  }

  void spoil(const spoiled& change) {
    const auto which = change.operand;
    operand<T, 4>& x = operand_of(which);
    const index_t col = (change.first + 3) % there(x).extent(3);
    fill(there(x).slice(0, 0, 1).slice(2, change.first, change.end).slice(3, col, col + 1),
         detail::convert<T>(change.value));
    const auto shape = there(x).extents();
    for (index_t head = 0; head < shape[1]; ++head) {
      for (index_t row = change.first; row < change.end; ++row)
        (definition.*which)[(head * shape[2] + row) * shape[3] + col] = change.value;
    }
  }

  operand<T, 4> make(int heads, int length, int dim) const { return {{n_.batches, length, heads, dim}, s_.order}; }
  static view<T, 4> there(operand<T, 4>& x) { return permuted(x.there(), 0, 2, 1, 3); }

  static numbers read(operand<T, 4>& x) {
    const std::vector<T> stored = x.result();
    const auto shape = x.there().extents();
    return widened(to_vector(
        permuted(view_of(device::host(), stored.data(), shape[0], shape[1], shape[2], shape[3]), 0, 2, 1, 3)));
  }

  setting s_;
  attention_size n_;
  operand<T, 4> q_;
  operand<T, 4> k_;
  operand<T, 4> v_;
  operand<T, 4> d_out_;
  operand<T, 4> out_;
  operand<T, 4> dq_;
  operand<T, 4> dk_;
  operand<T, 4> dv_;
  operand<sum, 3> log_sum_exp_;
  line<std::int32_t> lengths_;
  attention_results want_;
  attention_results plain_;
};

template <class T>
void check(const setting& s) {
  CAPTURE(s.size.heads, s.size.queries, s.size.keys, s.size.dim, static_cast<int>(s.options.causal));
  experiment<T> run(s);
  run.forward();
  run.backward();
}

constexpr auto unset = std::nullopt;

#ifdef LEAGUE_TEST_FEW_KERNELS
using attention_types = std::tuple<bfloat16>;
using main_type = bfloat16;
#else
using attention_types = std::tuple<half, bfloat16, float, double>;
using main_type = half;
#endif

TEST_CASE("the reference's gradients are those of finite differences", "[attention]") {
  const auto random = [](index_t n) { return generate(n, [](index_t) { return random_number<long double>(); }); };
  attention_definition a{{1, 2, 1, 3, 4, 2, 3},
                         0.7L,
                         random(12),
                         random(8),
                         random(12),
                         random(18),
                         [](int, int, int row, int col) { return col <= row + 1; },
                         [](long double s, int, int h, int, int col) { return s * s * s + h * col; },
                         [](long double s, int, int, int, int) { return 3 * s * s; }};
  const attention_results at = plain_attention<long double>(a).results();
  const auto loss = [&] {
    const numbers out = plain_attention<long double>(a).results().out;
    long double total = 0;
    for (std::size_t i = 0; i < out.size(); ++i) total += out[i] * a.d_out[i];
    return total;
  };
  for (const auto& [input, gradient] : {std::pair{&a.q, &at.dq}, {&a.k, &at.dk}, {&a.v, &at.dv}}) {
    for (std::size_t i = 0; i < input->size(); ++i) {
      const long double step = 0x1p-20L;
      (*input)[i] += step;
      const long double above = loss();
      (*input)[i] -= 2 * step;
      const long double below = loss();
      (*input)[i] += step;
      REQUIRE(std::fabs((above - below) / (2 * step) - (*gradient)[i]) < 1e-9);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("attention and its gradients are as accurate as plain attention, in each size of head",
                        "[attention]", attention_types) {
  check<TestType>({{1, 2, 1, 67, 70, 64, 64}});
  check<TestType>({{1, 1, 1, 35, 49, 128, 96}, {unset, causal_mask::bottom_right}});
  check<TestType>({{1, 1, 1, 17, 19, 200, 256}, {unset, causal_mask::top_left}});
  check<TestType>({{2, 1, 1, 9, 21, 13, 5}, {}, {}, cols_spread});
}

TEST_CASE("attention is right at the edges of its tiles, and with nothing to do", "[attention]") {
  for (const auto& [queries, keys] :
       {std::pair{1, 63}, {32, 64}, {33, 65}, {128, 16}, {129, 17}, {257, 5}, {5, 257}, {0, 9}, {9, 0}}) {
    check<main_type>({{1, 1, 1, queries, keys, 16, 8}});
  }
  check<main_type>({{0, 2, 1, 3, 3, 8, 8}});
}

TEST_CASE("causal masks, windows and key lengths hide the right keys", "[attention]") {
  check<main_type>({{1, 1, 1, 150, 200, 8, 8}, {unset, causal_mask::top_left}});
  check<main_type>({{1, 1, 1, 200, 90, 8, 8}, {unset, causal_mask::bottom_right}});
  check<main_type>({{1, 1, 1, 300, 310, 8, 8}, {unset, causal_mask::bottom_right, 70}});
  check<main_type>({{1, 1, 1, 290, 140, 8, 72}, {unset, causal_mask::none, 3, 20}, {}, rows_odd});
  check<main_type>({{4, 3, 1, 20, 150, 8, 8}, {unset, causal_mask::bottom_right}, {150, 0, 7, 65}});
  check<main_type>({{2, 4, 2, 11, 80, 8, 8}, {}, {33, 80}});
}

TEST_CASE("a window may reach a single key of a tile", "[attention]") {
  check<main_type>({{1, 1, 1, 140, 140, 8, 8}, {unset, causal_mask::none, 1, 1}});
}

TEST_CASE("the scale may be negative or zero", "[attention]") {
  for (const float scale : {-0.5F, 0.0F, 1.0F}) check<main_type>({{1, 1, 1, 20, 130, 8, 8}, {scale}});
}

TEST_CASE("few queries and many keys are split and joined", "[attention][ordering]") {
  experiment<main_type>(setting{{1, 2, 1, 3, 1300, 8, 8}}).forward();  // five splits, which are joined four at a time
  experiment<main_type>(setting{{1, 8, 2, 1, 2100, 64, 64}}).forward();
  experiment<main_type>(setting{{2, 2, 1, 3, 1100, 8, 72}, {unset, causal_mask::bottom_right}, {1030, 2}}).forward();
}

#ifdef LEAGUE_TEST_FEW_KERNELS
using hopper_types = std::tuple<bfloat16>;
#else
using hopper_types = std::tuple<half, bfloat16>;
#endif

// Hopper's kernel has tiles of 128 queries and 128 keys, and a ring of 5 or 6.
TEMPLATE_LIST_TEST_CASE("attention is right for many keys, in tiles that are whole or ragged", "[attention][hopper]",
                        hopper_types) {
  const setting cases[] = {
      {{1, 1, 1, 128, 128, 64, 64}},
      {{1, 4, 4, 3, 900, 128, 128}},  // the ring goes round twice
      {{1, 2, 1, 65, 257, 80, 120}, {-0.1F}},
      {{1, 1, 1, 300, 290, 40, 16}, {unset, causal_mask::top_left}},
      {{1, 1, 1, 270, 130, 8, 128}, {unset, causal_mask::bottom_right}},  // a whole team sees no key
      {{1, 1, 1, 140, 700, 8, 8}, {unset, causal_mask::bottom_right, 200}},
      {{4, 6, 2, 11, 400, 16, 72}, {unset, causal_mask::bottom_right}, {400, 0, 7, 257}},
      {{1, 3, 1, 2, 1300, 64, 8}, {}, {1101}},  // split
      {{1, 1, 1, 4, 520, 8, 64}, {0.01F}},      // so even that any key shows if two splits count it
  };
  for (const setting& s : cases) {
    CAPTURE(s.size.queries, s.size.keys);
    experiment<TestType>(s).forward();
  }
}

// One head whose dim is 1.
tensor<bfloat16, 4> rows(const std::vector<float>& column) {
  const auto narrowed = generate(static_cast<index_t>(column.size()), [&](index_t i) { return bfloat16(column[i]); });
  return to_device(device::preferred(), view_of(device::host(), narrowed.data(), 1, 1, narrowed.size(), 1));
}

// The output of one query, for keys whose products with it are given.
float attend_once(const std::vector<float>& scores, const std::vector<float>& values,
                  const attention_options& options) {
  auto out = rows({not_a_number<float>()});
  attention(rows({1}), rows(scores), rows(values), out, options);
  return static_cast<float>(to_vector(out)[0]);
}

TEST_CASE("one query sees the first key or all of them, by the causal alignment", "[attention]") {
  REQUIRE(attend_once({0, 0, 0}, {3, 6, 9}, {unset, causal_mask::bottom_right}) == 6);
  REQUIRE(attend_once({0, 0, 0}, {3, 6, 9}, {unset, causal_mask::top_left}) == 3);
}

TEST_CASE("large scores do not overflow, and a NaN is not hidden", "[attention]") {
  for (const float peak : {-0x1p90F, -3e4F, 3e4F, 0x1.8p33F, 0x1.8p100F}) {
    CAPTURE(peak);
    std::vector<float> scores(700, peak - std::fabs(peak) / 2);
    std::vector<float> values(700, 100);
    scores[300] = scores[650] = peak;
    values[300] = 5;
    values[650] = 9;
    REQUIRE(attend_once(scores, values, {0.3F}) == 7);
  }
  REQUIRE(std::isnan(attend_once({1, not_a_number<float>(), 2}, {3, 6, 9}, {})));
}

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr auto in_q = &attention_definition::q;
constexpr auto in_k = &attention_definition::k;
constexpr auto in_v = &attention_definition::v;
constexpr auto in_d_out = &attention_definition::d_out;
const auto plain_forward = [](const auto&... arguments) { attention(arguments...); };
const auto plain_backward = [](const auto&... arguments) { attention_backward(arguments...); };

TEST_CASE("a NaN in the last value reaches only the last causal row", "[attention]") {
  auto out = rows({9, 9, 9});
  attention(rows({0, 0, 0}), rows({0, 0, 0}), rows({1, 3, nan}), out, {unset, causal_mask::top_left});
  const numbers got = widened(to_vector(out));
  REQUIRE(numbers{got[0], got[1]} == numbers{1, 2});
  REQUIRE(std::isnan(got[2]));
  REQUIRE(attend_once({nan, 0, 0}, {nan, 1, 3}, {unset, causal_mask::bottom_right, 1}) == 2);
}

TEMPLATE_LIST_TEST_CASE("NaNs and infinities reach only the results that see them, in each size of head", "[attention]",
                        attention_types) {
  for (const auto& [length, dim, value_dim] : {std::tuple{75, 24, 64}, {37, 128, 72}, {21, 136, 250}}) {
    CAPTURE(length);
    const int last = length - 1;
    experiment<TestType>(setting{{1, 2, 1, length, length, dim, value_dim}, {unset, causal_mask::top_left, 2}})
        .check_reach({{in_v, 0, 1, -infinity},
                      {in_q, 7, 8, nan},
                      {in_d_out, 12, 13, infinity},
                      {in_k, last, length, nan},
                      {in_v, last - 2, last - 1, nan}},
                     plain_forward, plain_backward);
  }
}

TEST_CASE("a cache may hold anything before the window, and so may queries that see no key", "[attention]") {
  const auto junk = [](int first, int end) {
    using change = experiment<main_type>::spoiled;
    return std::vector<change>{{in_k, first, end, nan}, {in_v, first, end, infinity}};
  };
  for (const int queries : {1, 3, 40}) {
    CAPTURE(queries);
    experiment<main_type>(setting{{1, 2, 1, queries, 300, 8, 8}, {unset, causal_mask::bottom_right, 150}})
        .check_reach(junk(0, 150 - queries), plain_forward, plain_backward);
  }
  experiment<main_type>(setting{{1, 1, 1, 50, 20, 8, 8}, {unset, causal_mask::bottom_right}})
      .check_reach({{in_q, 0, 30, infinity}, {in_d_out, 0, 30, nan}}, plain_forward, plain_backward);
}

TEST_CASE("NaNs and infinities reach only the rows that see them, over many tiles and splits", "[attention]") {
  using run = experiment<main_type>;
  run(setting{{1, 1, 1, 290, 300, 8, 16}, {unset, causal_mask::bottom_right}})
      .check_reach({{in_v, 100, 101, infinity}, {in_v, 201, 202, nan}, {in_k, 299, 300, nan}}, plain_forward,
                   no_pass{});
  run(setting{{1, 1, 1, 140, 700, 8, 128}, {unset, causal_mask::bottom_right, 400}})
      .check_reach({{in_v, 0, 162, nan}, {in_v, 270, 271, -infinity}, {in_v, 601, 602, infinity}}, plain_forward,
                   no_pass{});
  run(setting{{1, 1, 1, 150, 330, 8, 136}, {unset, causal_mask::bottom_right, 140}})
      .check_reach({{in_v, 0, 42, nan}, {in_v, 110, 111, -infinity}, {in_v, 250, 251, infinity}}, plain_forward,
                   no_pass{});
  run(setting{{1, 2, 1, 3, 1500, 8, 8}, {unset, causal_mask::bottom_right, 1100}})
      .check_reach({{in_v, 0, 398, nan}, {in_v, 900, 901, infinity}, {in_v, 1499, 1500, nan}}, plain_forward,
                   no_pass{});
}

// The emulator has no Hopper kernels, and would take minutes over these sizes.
#ifndef LEAGUE_GPU_EMULATOR

// There Hopper's kernel has tiles of 64 keys, a ring of 4, and half of q in shared memory.
TEMPLATE_LIST_TEST_CASE("attention is right for many keys above a dim of 128", "[attention][hopper]", hopper_types) {
  const setting cases[] = {
      {{1, 1, 1, 70, 330, 256, 256}},
      {{1, 1, 1, 200, 190, 136, 8}, {unset, causal_mask::bottom_right, 100}},
      {{2, 2, 1, 3, 700, 8, 200}, {}, {700, 65}},  // split
  };
  for (const setting& s : cases) {
    CAPTURE(s.size.queries, s.size.keys);
    experiment<TestType>(s).forward();
  }
}

// Hopper's kernel has blocks of 128 keys, and tiles of 128 queries, or of 64 above a dim of 64. With the few
// processors of a simulated GPU, the first of two key heads takes its blocks in reverse.
TEMPLATE_LIST_TEST_CASE("the gradients are right, and repeat, where several blocks of keys add to dq",
                        "[attention][hopper]", hopper_types) {
  const setting cases[] = {
      {{1, 1, 1, 64, 128, 128, 128}},                                // one block, which takes no turns
      {{1, 2, 1, 130, 520, 64, 24}, {-0.1F}},                        // three blocks add between the first and the last
      {{1, 3, 1, 70, 385, 72, 16}},                                  // the last block has one key
      {{1, 4, 2, 300, 390, 8, 72}, {unset, causal_mask::top_left}},  // no query sees the last block
      {{1, 6, 2, 410, 270, 16, 8}, {unset, causal_mask::bottom_right}},   // a whole tile sees no key
      {{1, 4, 2, 400, 520, 72, 8}, {unset, causal_mask::none, 140, 30}},  // each block opens and closes tiles
      {{1, 2, 1, 40, 700, 8, 8}, {unset, causal_mask::bottom_right, 200}},
      {{5, 4, 2, 33, 400, 8, 72}, {unset, causal_mask::bottom_right}, {257, 0, 7, 400, 128}},  // bundles of 4 and 6
  };
  for (const setting& s : cases) check<TestType>(s);
}

TEST_CASE("NaNs and infinities reach only the gradients that see them, over many blocks of keys",
          "[attention][hopper]") {
  for (const int dim : {16, 72}) {
    CAPTURE(dim);
    experiment<main_type>(setting{{1, 2, 1, 420, 430, dim, 8}, {unset, causal_mask::top_left, 40}})
        .check_reach({{in_q, 70, 71, nan},
                      {in_d_out, 140, 141, infinity},
                      {in_k, 200, 201, nan},
                      {in_v, 300, 301, -infinity},
                      {in_k, 420, 430, infinity},
                      {in_v, 420, 430, nan}},
                     plain_forward, plain_backward);
  }
  experiment<main_type>(setting{{1, 1, 1, 300, 260, 8, 8}, {unset, causal_mask::bottom_right}})
      .check_reach({{in_q, 0, 40, infinity}, {in_d_out, 0, 40, nan}, {in_d_out, 290, 291, nan}}, plain_forward,
                   plain_backward);
}

#endif

TEST_CASE("a key whose scores are minus infinity has no weight in dk and dv", "[attention][hopper]") {
  const auto draw = [](index_t n) { return generate(n, [](index_t) { return random_number<float>(); }); };
  const auto q = rows(std::vector<float>(40, 1));
  const auto v = rows(draw(130));
  const auto d_out = rows(draw(40));
  std::vector<float> keys = draw(130);
  const auto gradients = [&](float low_key) {
    keys[5] = low_key;
    const auto k = rows(keys);
    auto out = rows(draw(40));
    auto dq = rows(draw(40));
    auto dk = rows(draw(130));
    auto dv = rows(draw(130));
    tensor<float, 3> log_sum_exp(q.where(), 1, 1, 40);
    attention_options options;
    options.log_sum_exp = log_sum_exp;
    attention(q, k, v, out, options);
    attention_backward(q, k, v, out, d_out, dq, dk, dv, options);
    return std::pair{widened(to_vector(dk)), widened(to_vector(dv))};
  };
  const auto got = gradients(-infinity);
  REQUIRE(got.second[5] == 0);
  const bool is_as_with_a_finite_key = got == gradients(-1e6F);
  REQUIRE(is_as_with_a_finite_key);
}

// Each weight is below the least normal half, which gfx90a's matrix instructions take as zero.
#ifndef LEAGUE_TEST_FEW_KERNELS
TEST_CASE("half keeps its accuracy where weights and operands are subnormal", "[attention]") {
  check<half>({{1, 1, 1, 2, 16384, 8, 8}});
  for (const auto small : {in_q, in_k, in_v, in_d_out}) {
    experiment<half> run(setting{{1, 1, 1, 20, 40, 8, 8}, {small == in_q || small == in_k ? 0x1p13F : 1}});
    run.shrink(small, 0x1p-14F);
    run.forward();
    run.backward();
  }
}
#endif

TEST_CASE("a very large score keeps its gradient, and keys past the length get none", "[attention]") {
  for (const float change : {1.0F, std::numeric_limits<float>::infinity()}) {
    const auto q = rows({1});
    const auto k = rows({7e9F, 0, 0});
    auto out = rows({0});
    auto dq = rows({9});
    auto dk = rows({9, 9, 9});
    auto dv = rows({9, 9, 9});
    tensor<float, 3> log_sum_exp(q.where(), 1, 1, 1);
    line<std::int32_t> lengths({2});
    attention_options options{0.3F, causal_mask::none, unset, unset, lengths.there(), log_sum_exp};
    attention(q, k, k, out, options);
    options.log_sum_exp = std::as_const(log_sum_exp);
    REQUIRE_THROWS_WITH(attention(q, k, k, out, options), "attention: log_sum_exp is an output, but is const");
    attention_backward(q, k, k, out, rows({change}), dq, dk, dv, options);
    REQUIRE(widened(to_vector(dv)).front() == change);
    REQUIRE(widened(to_vector(dv)).back() == 0);
    REQUIRE(widened(to_vector(dk)).back() == 0);
  }
}

#ifndef LEAGUE_TEST_FEW_KERNELS
// Its one weight is exactly 1 only if both passes round the score alike.
TEST_CASE("a lone key gets all of d_out, however many queries there are", "[attention]") {
  for (const index_t queries : {1, 3, 17, 70}) {
    CAPTURE(queries);
    operand<float, 4> q({1, 1, queries, 200}, rows_aligned);
    operand<float, 4> k({1, 1, 1, 200}, rows_aligned);
    const device where = device::preferred();
    const auto room = [&](index_t length, index_t dim) { return tensor<float, 4>(where, 1, 1, length, dim); };
    auto v = room(1, 4);
    auto out = room(queries, 4);
    auto d_out = room(queries, 4);
    auto dq = room(queries, 200);
    auto dk = room(1, 200);
    auto dv = room(1, 4);
    tensor<float, 3> log_sum_exp(where, 1, 1, queries);
    fill(v, 1);
    fill(d_out, 1);
    attention_options options{16.0F};
    options.log_sum_exp = log_sum_exp;
    attention(q.there(), k.there(), v, out, options);
    attention_backward(q.there(), k.there(), v, out, d_out, dq, dk, dv, options);
    REQUIRE(to_vector(dv) == std::vector<float>(4, static_cast<float>(queries)));
  }
}
#endif

struct cap_and_bias {
  static constexpr int hidden_col = 200;  // by a term of minus infinity

  template <class Real>
  Real operator()(Real score, index_t batch, index_t head, index_t row, index_t col) const {
    return score / (1 + (score < 0 ? -score : score) / 8) -
           static_cast<Real>((head + batch + 1) * (row + 2 * col)) / 256 -
           (col == hidden_col ? std::numeric_limits<Real>::infinity() : 0);
  }
};

struct slope_of_cap {
  template <class Real>
  Real operator()(Real score, index_t /*batch*/, index_t /*head*/, index_t /*row*/, index_t /*col*/) const {
    const Real denominator = 1 + (score < 0 ? -score : score) / 8;
    return 1 / (denominator * denominator);
  }
};

TEST_CASE("a boolean mask broadcasts, and follows a score function", "[attention]") {
  // The last splits its keys.
  const setting s = GENERATE(setting{{2, 4, 2, 37, 75, 8, 8}, {unset, causal_mask::none, unset, 50}, {75, 60}},
                             setting{{1, 2, 1, 9, 21, 128, 8}}, setting{{1, 2, 2, 7, 18, 8, 256}},
                             setting{{1, 2, 1, 6, 900, 8, 8}, {unset, causal_mask::bottom_right, 600}});
  const attention_size n = s.size;
  CAPTURE(n.keys);
  const auto flags = generate(n.heads * n.queries * n.keys, [&](index_t i) {
    return static_cast<std::uint8_t>(i / n.keys != 5 && random_below(3) > 0);
  });
  const auto mask =
      to_device(device::preferred(), view_of(device::host(), flags.data(), 1, n.heads, n.queries, n.keys));
  experiment<main_type> run(s);
  run.definition.sees = [&](int b, int head, int row, int col) {
    return sees(s, b, row, col) && flags[(head * n.queries + row) * n.keys + col] != 0;
  };
  run.definition.adjust = cap_and_bias{};
  run.definition.slope = slope_of_cap{};
  run.forward(mask, cap_and_bias{});
#ifndef LEAGUE_TEST_FEW_KERNELS
  run.backward(mask, cap_and_bias{}, slope_of_cap{});
#endif
}

TEST_CASE("what a mask or a score function hides may hold anything", "[attention]") {
  const int queries = GENERATE(2, 37);
  constexpr int keys = 210;
  const auto is_seen = [](index_t row, index_t col) {
    return row != 1 && (col < 60 || col >= 170) && (row + col) % 3 > 0;
  };
  const auto flags =
      generate(queries * keys, [&](index_t i) { return static_cast<std::uint8_t>(is_seen(i / keys, i % keys)); });
  const auto mask = to_device(device::preferred(), view_of(device::host(), flags.data(), 1, 1, queries, keys));
  const cap_and_bias function;
  experiment<main_type> run(setting{{1, 2, 1, queries, keys, 8, 8}});
  run.definition.sees = [&](int /*b*/, int /*head*/, int row, int col) {
    return is_seen(row, col) && col != cap_and_bias::hidden_col;
  };
  run.definition.adjust = function;
  run.definition.slope = slope_of_cap{};
  const auto forward = [&](auto q, auto k, auto v, auto out, const attention_options& options) {
    attention(q, k, v, out, mask, function, options);
  };
#ifdef LEAGUE_TEST_FEW_KERNELS
  const no_pass backward;
#else
  const auto backward = [&](auto q, auto k, auto v, auto out, auto d_out, auto dq, auto dk, auto dv,
                            const attention_options& options) {
    attention_backward(q, k, v, out, d_out, dq, dk, dv, mask, function, slope_of_cap{}, options);
  };
#endif
  run.check_reach({{in_k, 60, 170, nan},
                   {in_v, 60, 170, infinity},
                   {in_k, 200, 201, nan},
                   {in_v, 200, 201, nan},
                   {in_q, 1, 2, nan},
                   {in_d_out, 1, 2, nan},
                   {in_v, 180, 181, nan}},
                  forward, backward);
}

#ifndef LEAGUE_TEST_FEW_KERNELS

TEST_CASE("an additive mask may leave one key with a very low score, or none, whatever the rest hold", "[attention]") {
  const device where = device::preferred();
  tensor<float, 4> q(where, 1, 1, 3, 4);
  tensor<float, 4> k(where, 1, 1, 512, 4);
  tensor<float, 4> v(where, 1, 1, 512, 1);
  tensor<float, 4> out(where, 1, 1, 3, 1);
  tensor<float, 3> log_sum_exp(where, 1, 1, 3);
  fill(q, 0);
  fill(k, nan);
  fill(k.slice(2, 256, 257), 1);
  fill(v, infinity);
  fill(v.slice(2, 256, 257), 7);
  std::vector<float> terms(3 * 512, -infinity);
  std::fill_n(terms.begin() + 1024, 512, -1e9F);
  terms[256] = -500;
  attention_options options;
  options.log_sum_exp = log_sum_exp;
  attention(q, k, v, out, to_device(where, view_of(device::host(), terms.data(), 3, 512)), options);
  REQUIRE(to_vector(out) == std::vector<float>{7, 0, 0});
  REQUIRE(to_vector(log_sum_exp) == std::vector<float>{-500, -infinity, -infinity});

  tensor<float, 2> wrong(where, 2, 512);
  REQUIRE_THROWS_WITH(attention(q, k, v, out, wrong),
                      "attention: mask is 2x512, which does not broadcast to the scores' 1x1x3x512");
}

#endif

TEST_CASE("attention refuses bad arguments, and touches nothing", "[attention]") {
  using T = main_type;
  const auto make = [](index_t heads, index_t length, index_t dim) {
    return tensor<T, 4>(device::preferred(), 2, heads, length, dim);
  };
  operand<T, 4> result({2, 4, 5, 8}, rows_aligned);
  const std::vector<T> before = result.result();
  const view<T, 4> out = result.there();
  auto q = make(4, 5, 8);
  auto k = make(2, 6, 8);
  REQUIRE_THROWS_WITH(attention(q, make(2, 6, 7), k, out), "attention: q is 2x4x5x8 but k is 2x2x6x7");
  REQUIRE_THROWS_WITH(attention(q, k, make(2, 7, 8), out), "attention: k is 2x2x6x8 but v is 2x2x7x8");
  REQUIRE_THROWS_WITH(attention(q, k, make(2, 6, 9), out), "attention: v is 2x2x6x9 but out is 2x4x5x8");
  REQUIRE_THROWS_WITH(attention(q, make(3, 6, 8), make(3, 6, 8), out),
                      "attention: q has 4 heads, which is not a positive multiple of k's 3");
  REQUIRE_THROWS_WITH(attention(make(4, 5, 257), make(2, 6, 257), k, out),
                      "attention: a head dimension is 257, but must be from 1 to 256");
  REQUIRE_THROWS_WITH(attention(out, k, k, out), "attention: out overlaps q");
  REQUIRE_THROWS_WITH(attention(q, k, k, out, {not_a_number<float>()}), "attention: scale is nan, but must be finite");
  REQUIRE_THROWS_WITH(attention(q, k, k, out, {unset, causal_mask::none, -1}), contains("window_left is -1"));
  const auto endless = strided(k.where(), k.data(), {2, 2, 1 << 29, 8}, {0, 0, 0, 1});
  REQUIRE_THROWS_WITH(attention(q, endless, endless, out), contains("limited to 2^28"));

  attention_options options;
  line<std::int32_t> lengths({6, 7});
  options.key_lengths = lengths.there();
  REQUIRE_THROWS_WITH(attention(q, k, k, out, options), "attention: key_lengths(1) is 7, but k has 6 keys");
  tensor<double, 3> wide(q.where(), 2, 4, 5);
  options = {};
  REQUIRE_THROWS_WITH(attention_backward(q, k, k, q, q, out, make(2, 6, 8), make(2, 6, 8), options),
                      contains("log_sum_exp is not set"));
  options.log_sum_exp = wide;
  REQUIRE_THROWS_WITH(attention(q, k, k, out, options), "attention: log_sum_exp must hold float for these operands");
  REQUIRE(same_bits(result.result(), before));
}

// A GPU's forward kernels check the lengths of a small batch themselves.
TEST_CASE("a bad key length is named, and no item's result is written", "[attention]") {
  const index_t batches = GENERATE(3, 70, 300);
  const std::int32_t bad = GENERATE(-1, 601);
  operand<main_type, 4> result({batches, 1, 1, 8}, rows_aligned);
  const std::vector<main_type> before = result.result();
  const tensor<main_type, 4> q(device::preferred(), batches, 1, 1, 8);
  const tensor<main_type, 4> k(device::preferred(), batches, 1, 600, 8);
  line<std::int32_t> lengths(generate(batches, [&](index_t b) { return b < batches - 2 ? 600 : bad; }));
  attention_options options;
  options.key_lengths = lengths.there();
  const std::string message =
      detail::join("attention: key_lengths(", batches - 2, ") is ", bad, ", but k has 600 keys");
  REQUIRE_THROWS_WITH(attention(q, k, k, result.there(), options), message);
  REQUIRE_THROWS_WITH(attention(q.slice(2, 0, 0), k, k, result.there().slice(2, 0, 0), options), message);
  REQUIRE(same_bits(result.result(), before));
}

TEST_CASE("attention fills a GPU", "[attention][.large]") {
  check<main_type>({{2, 8, 2, 700, 900, 128, 128}, {unset, causal_mask::bottom_right}});
}

// With a step for each of an H100's processors, two of the key heads take their blocks in reverse.
TEST_CASE("the gradients are right, and repeat, for many query heads in a group", "[attention][.large]") {
  check<main_type>({{1, 264, 4, 130, 260, 8, 8}, {unset, causal_mask::bottom_right}});
}

}  // namespace
}  // namespace league::test
