// Attention by its definition, a row at a time, with every intermediate stored as `Stored` and summed as `Sum`. In long
// double it is the reference, and in an operand's own precision it is the error that a kernel is held to.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include <league/core/number.hpp>

namespace league::test {

struct attention_size {
  int batches;
  int heads;
  int key_heads;
  int queries;
  int keys;
  int dim;
  int value_dim;
};

using numbers = std::vector<long double>;

// Operands are row-major.
struct attention_definition {
  attention_size size;
  long double scale;
  numbers q;
  numbers k;
  numbers v;
  numbers d_out;
  std::function<bool(int batch, int head, int row, int col)> sees;
  std::function<long double(long double score, int batch, int head, int row, int col)> adjust;  // these may be empty
  std::function<long double(long double score, int batch, int head, int row, int col)> slope;
};

struct attention_results {
  numbers out;
  numbers log_sum_exp;
  numbers dq;
  numbers dk;
  numbers dv;
};

template <class Stored, class Sum = detail::accumulator_t<Stored>>
class plain_attention {
 public:
  explicit plain_attention(const attention_definition& given)
      : a_(given),
        q_(a_.q.begin(), a_.q.end()),
        k_(a_.k.begin(), a_.k.end()),
        v_(a_.v.begin(), a_.v.end()),
        d_out_(a_.d_out.begin(), a_.d_out.end()),
        out_(d_out_.size()),
        dq_(q_.size()),
        dk_(k_.size()),
        dv_(v_.size()) {
    for (int b = 0; b < a_.size.batches; ++b) {
      for (int h = 0; h < a_.size.heads; ++h) {
        for (int i = 0; i < a_.size.queries; ++i) attend(b, h, i);
      }
    }
  }

  attention_results results() const { return {stored(out_), log_sum_exp_, stored(dq_), stored(dk_), stored(dv_)}; }

 private:
  struct seen_key {
    std::size_t number;
    Sum weight;
    Sum slope;
    Sum change;
  };

  static Sum round(Sum x) { return detail::convert<Sum>(detail::convert<Stored>(x)); }

  static numbers stored(const std::vector<Sum>& sums) {
    numbers all;
    for (const Sum x : sums) all.push_back(round(x));
    return all;
  }

  static Sum dot(const Sum* x, const Sum* y, int n) {
    Sum total = 0;
    for (int i = 0; i < n; ++i) total += x[i] * y[i];
    return total;
  }

  static void add(Sum* to, Sum factor, const Sum* x, int n) {
    for (int i = 0; i < n; ++i) to[i] += factor * x[i];
  }

  void attend(int b, int h, int i) {
    const attention_size& n = a_.size;
    const std::size_t row = log_sum_exp_.size();
    const auto scale = static_cast<Sum>(a_.scale);
    std::vector<seen_key> keys;
    Sum peak = -std::numeric_limits<Sum>::infinity();
    for (int j = 0; j < n.keys; ++j) {
      if (!a_.sees(b, h, i, j)) continue;
      const std::size_t key = (std::size_t{1} * b * n.key_heads + h / (n.heads / n.key_heads)) * n.keys + j;
      const Sum score = round(scale * dot(&q_[row * n.dim], &k_[key * n.dim], n.dim));
      keys.push_back({key, a_.adjust ? round(static_cast<Sum>(a_.adjust(score, b, h, i, j))) : score,
                      a_.slope ? static_cast<Sum>(a_.slope(score, b, h, i, j)) : 1, 0});
      peak = std::max(peak, keys.back().weight);
    }
    Sum total = 0;
    for (seen_key& key : keys) total += key.weight = std::exp(key.weight - peak);
    log_sum_exp_.push_back(peak + std::log(total));

    const Sum* const d_out = &d_out_[row * n.value_dim];
    Sum overlap = 0;
    for (seen_key& key : keys) {
      key.weight = round(key.weight / total);
      key.change = round(dot(d_out, &v_[key.number * n.value_dim], n.value_dim));
      overlap += key.weight * key.change;
      add(&out_[row * n.value_dim], key.weight, &v_[key.number * n.value_dim], n.value_dim);
      add(&dv_[key.number * n.value_dim], key.weight, d_out, n.value_dim);
    }
    for (const seen_key& key : keys) {
      const Sum change = scale * round(key.weight * (key.change - overlap) * key.slope);
      add(&dq_[row * n.dim], change, &k_[key.number * n.dim], n.dim);
      add(&dk_[key.number * n.dim], change, &q_[row * n.dim], n.dim);
    }
  }

  const attention_definition& a_;
  std::vector<Sum> q_;
  std::vector<Sum> k_;
  std::vector<Sum> v_;
  std::vector<Sum> d_out_;
  std::vector<Sum> out_;
  std::vector<Sum> dq_;
  std::vector<Sum> dk_;
  std::vector<Sum> dv_;
  numbers log_sum_exp_;
};

}  // namespace league::test
