// A batch of items of different lengths, stored padded, packed or paged, and compared item by item with plain
// attention.
#pragma once

#include <algorithm>
#include <numeric>

#include <league/attention.hpp>

#include "support/attention_error.hpp"
#include "support/operand.hpp"

namespace league::test {

using counts = std::vector<std::int32_t>;

struct serving_batch {
  counts queries;
  counts keys;
  int heads = 2;
  int key_heads = 1;
  int dim = 16;
  int value_dim = 16;
  attention_options options = {};
  int page_size = 16;
  int value_page_size = 0;  // if it differs
  int spare_keys = 0;       // after each item's packed keys, which key_lengths then leaves out
  int spoiled_item = -1;    // all of whose numbers are NaN
  int shared_keys = 0;      // of all items, whose whole pages are shared
  layout order = rows_aligned;

  int size() const { return static_cast<int>(keys.size()); }

  serving_batch of_values() const {
    serving_batch x = *this;
    if (value_page_size > 0) x.page_size = value_page_size;
    return x;
  }

  bool sees(int b, int row, int col) const {
    const int diagonal = row + (options.causal == causal_mask::bottom_right ? keys[b] - queries[b] : 0);
    return (options.causal == causal_mask::none || col <= diagonal) &&
           diagonal - col <= options.window_left.value_or(1 << 30) &&
           col - diagonal <= options.window_right.value_or(1 << 30);
  }
};

enum class form { padded, packed, paged };

// One operand, stored as (items or pages, rows, heads, dim). Every row that no item has holds NaN.
template <class T, form Form>
class stored_items {
 public:
  stored_items(const serving_batch& batch, const counts& lengths, int heads, int dim, int spare = 0)
      : lengths_(lengths),
        spare_(spare),
        heads_(heads),
        dim_(dim),
        rows_(Form == form::paged ? batch.page_size : std::max(1, *std::max_element(lengths.begin(), lengths.end()))),
        pitch_(detail::ceil_div(*std::max_element(lengths.begin(), lengths.end()), rows_) + 1),
        starts_(1, 0),
        table_(lengths.size() * pitch_, -7) {
    for (const int length : lengths) starts_.push_back(starts_.back() + length + spare);
    int outer = batch.size();
    if (Form == form::packed) std::tie(outer, rows_) = std::pair{1, starts_.back() + 3};
    if (Form == form::paged) outer = deal_pages(batch.shared_keys / rows_);
    data_.emplace(std::array<index_t, 4>{outer, rows_, heads, dim}, batch.order);
    data_->poison();
    flat_ = data_->result();
    offsets_.emplace(starts_);
    entries_.emplace(table_, 2);
  }

  auto there() {
    if constexpr (Form == form::packed) {
      return packed(detail::first_item(data_->there()), offsets_->there());
    } else if constexpr (Form == form::paged) {
      return paged(permuted(data_->there(), 0, 2, 1, 3), reshaped(entries_->there(), lengths_.size(), pitch_));
    } else {
      return permuted(data_->there(), 0, 2, 1, 3);
    }
  }

  // For an operand that takes its offsets from q or k.
  auto rows() {
    if constexpr (Form == form::packed) {
      return there().tokens;
    } else {
      return there();
    }
  }

  // Without the last dimension.
  auto statistics() {
    const view<T, 4> x = data_->there();
    const view<T, 3> all =
        strided(x.where(), x.data(), {x.extent(0), x.extent(1), x.extent(2)}, {x.stride(0), x.stride(1), x.stride(2)});
    if constexpr (Form == form::packed) {
      return detail::first_item(all);
    } else {
      return permuted(all, 0, 2, 1);
    }
  }

  void draw(float factor, int spoiled_item) {
    for (int b = 0; b < static_cast<int>(lengths_.size()); ++b) {
      for_each_place(b, [&](std::size_t at) {
        flat_[at] = b == spoiled_item ? not_a_number<T>() : detail::convert<T>(factor * random_number<float>());
      });
    }
    data_->set([&, at = std::size_t{0}]() mutable { return flat_[at++]; });
  }

  // Reads the results, and requires that no other row was written. Spare keys get zeros.
  void fetch() {
    std::vector<T> rest = flat_ = data_->result();
    for (int b = 0; b < static_cast<int>(lengths_.size()); ++b) {
      for_each_place(b, [&](std::size_t at) { rest[at] = not_a_number<T>(); });
      const int room = Form == form::padded ? rows_ : lengths_[b] + spare_;
      for (std::size_t at = row_start(b, lengths_[b]); at < row_start(b, room); ++at) {
        if (widen(rest[at]).re == 0) rest[at] = not_a_number<T>();
      }
    }
    REQUIRE(same_bits(rest, std::vector<T>(rest.size(), not_a_number<T>())));
  }

  // As (heads, rows, dim).
  numbers item(int b) const {
    numbers all;
    for_each_place(b, [&](std::size_t at) { all.push_back(widen(flat_[at]).re); });
    return all;
  }

 private:
  // In a random order, with two left over. Returns how many there are.
  int deal_pages(int shared) {
    counts pages(table_.size() + 2);
    std::iota(pages.begin(), pages.end(), 0);
    std::shuffle(pages.begin(), pages.end(), random_bits());
    for (std::size_t b = 0; b < lengths_.size(); ++b) {
      for (int i = 0; i * rows_ < lengths_[b]; ++i) table_[b * pitch_ + i] = pages[(i < shared ? 0 : b * pitch_) + i];
    }
    return static_cast<int>(pages.size());
  }

  std::size_t row_start(int b, int row) const {
    const int place = Form == form::packed  ? starts_[b] + row
                      : Form == form::paged ? table_[b * pitch_ + row / rows_] * rows_ + row % rows_
                                            : b * rows_ + row;
    return std::size_t{1} * place * heads_ * dim_;
  }

  template <class Visit>
  void for_each_place(int b, Visit visit) const {
    for (int head = 0; head < heads_; ++head) {
      for (int row = 0; row < lengths_[b]; ++row) {
        for (std::size_t at = row_start(b, row) + head * dim_, end = at + dim_; at < end; ++at) visit(at);
      }
    }
  }

  counts lengths_;
  int spare_;
  int heads_;
  int dim_;
  int rows_;
  int pitch_;  // of the table
  counts starts_;
  counts table_;
  std::vector<T> flat_;
  std::optional<operand<T, 4>> data_;
  std::optional<line<std::int32_t>> offsets_;
  std::optional<line<std::int32_t>> entries_;
};

template <class T, form Queries, form Keys, form Values = Keys>
class serving_experiment {
  using sum = detail::accumulator_t<T>;
  using score_function = decltype(attention_definition::adjust);
  using oracle = std::conditional_t<sizeof(T) == 8, long double, double>;

 public:
  explicit serving_experiment(const serving_batch& given)
      : n_(given),
        q_(n_, n_.queries, n_.heads, n_.dim),
        k_(n_, n_.keys, n_.key_heads, n_.dim, n_.spare_keys),
        v_(n_.of_values(), n_.keys, n_.key_heads, n_.value_dim, n_.spare_keys),
        d_out_(n_, n_.queries, n_.heads, n_.value_dim),
        out_(n_, n_.queries, n_.heads, n_.value_dim),
        log_sum_exp_(n_, n_.queries, n_.heads, 1),
        lengths_(n_.keys) {
    q_.draw(4, n_.spoiled_item);
    k_.draw(1, n_.spoiled_item);
    v_.draw(1, n_.spoiled_item);
    d_out_.draw(1, n_.spoiled_item);
    if (Keys != form::packed || n_.spare_keys > 0) n_.options.key_lengths = lengths_.there();
    n_.options.log_sum_exp = log_sum_exp_.statistics();
  }

  template <class... More>
  void forward(const More&... more) {
    attention(q_.there(), k_.there(), v_.rows(), out_.rows(), more..., n_.options);
    for (int b = 0; b < n_.size(); ++b) {
      const attention_definition a = definition_of(b);
      want_.push_back(plain_attention<oracle>(a).results());
      plain_.push_back(plain_attention<T>(a).results());
    }
    compare("out", out_, &attention_results::out, 2);
    compare("log_sum_exp", log_sum_exp_, &attention_results::log_sum_exp, 2);
  }

  template <class... More>
  void backward(const More&... more) {
    stored_items<T, Queries> dq(n_, n_.queries, n_.heads, n_.dim);
    stored_items<T, Keys> dk(n_, n_.keys, n_.key_heads, n_.dim, n_.spare_keys);
    stored_items<T, Keys> dv(n_, n_.keys, n_.key_heads, n_.value_dim, n_.spare_keys);
    attention_backward(q_.there(), k_.there(), v_.rows(), out_.rows(), d_out_.rows(), dq.rows(), dk.rows(), dv.rows(),
                       more..., n_.options);
    compare("dq", dq, &attention_results::dq, 3);
    compare("dk", dk, &attention_results::dk, 3);
    compare("dv", dv, &attention_results::dv, 3);
  }

  std::function<bool(int batch, int head, int row, int col)> also_sees;  // these may be empty
  score_function adjust;
  score_function slope;
  numbers all_results;

 private:
  attention_definition definition_of(int b) const {
    const auto of_item = [b](const score_function& f) -> score_function {
      if (!f) return {};
      return [=](long double score, int /*batch*/, int head, int row, int col) { return f(score, b, head, row, col); };
    };
    const int queries = b == n_.spoiled_item ? 0 : n_.queries[b];
    return {{1, n_.heads, n_.key_heads, queries, n_.keys[b], n_.dim, n_.value_dim},
            1 / std::sqrt(1.0L * n_.dim),
            q_.item(b),
            k_.item(b),
            v_.item(b),
            d_out_.item(b),
            [this, b](int /*batch*/, int head, int row, int col) {
              return n_.sees(b, row, col) && (!also_sees || also_sees(b, head, row, col));
            },
            of_item(adjust),
            of_item(slope)};
  }

  // Over all items together: one item's error may be a few numbers', which are too few to compare.
  template <class Element, form Form>
  void compare(const char* name, stored_items<Element, Form>& result, numbers attention_results::* part, int times) {
    result.fetch();
    numbers all[3];
    for (int b = 0; b < n_.size(); ++b) {
      if (b == n_.spoiled_item) continue;
      const numbers its[] = {result.item(b), want_[b].*part, plain_[b].*part};
      for (int i = 0; i < 3; ++i) all[i].insert(all[i].end(), its[i].begin(), its[i].end());
    }
    all_results.insert(all_results.end(), all[0].begin(), all[0].end());
    require_error<Element>(name, all[0], all[1], all[2], times);
  }

  serving_batch n_;
  stored_items<T, Queries> q_;
  stored_items<T, Keys> k_;
  stored_items<T, Values> v_;
  stored_items<T, Queries> d_out_;
  stored_items<T, Queries> out_;
  stored_items<sum, Queries> log_sum_exp_;
  line<std::int32_t> lengths_;
  std::vector<attention_results> want_;
  std::vector<attention_results> plain_;
};

}  // namespace league::test
