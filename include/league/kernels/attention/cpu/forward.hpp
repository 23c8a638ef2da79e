// The forward pass on a CPU: its tasks, and the rows that they finish. A task is a block of one key head's rows with a
// split of the keys that they see. It reads those keys and values once.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/attention/cpu/decode.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// From the shape alone.
template <class Sum>
struct forward_plan {
  index_t lines;  // key heads, over all batch items
  int rows;       // of each
  int seen;       // the most keys that a block of rows sees
  bool has_few_rows;
  int block_rows;
  int blocks;
  int splits;

  explicit forward_plan(const attention_shape& shape, int wanted = cpu_attention_tuning::wanted_tasks)
      : lines(index_t{shape.batches} * shape.key_heads),
        rows(shape.group * shape.queries),
        has_few_rows(cpu::has_few_rows<Sum>(shape)) {
    using namespace cpu_attention_tuning;
    const index_t cached = row_block_bytes / ((shape.dim + shape.value_dim) * sizeof(Sum));
    const auto most = static_cast<int>(max<index_t>(min(cached, lines * rows / wanted), least_row_block));
    block_rows = has_few_rows ? rows : round_up(ceil_div(rows, ceil_div(rows, most)), tile_cols<Sum>);
    blocks = ceil_div(rows, block_rows);
    seen = min(shape.keys, shape.left + shape.right + block_rows);
    splits = max(1, min(static_cast<int>(wanted / (lines * blocks)), seen / least_split_keys));
  }

  index_t tasks() const { return lines * blocks * splits; }

  // The scratch for a task's results, and for a thread's other work.
  index_t result_bytes(const attention_shape& shape) const {
    return arena_bytes<softmax_rows<Sum>>(block_rows, shape.value_dim);
  }

  index_t work_bytes(const attention_shape& shape) const {
    return has_few_rows ? arena_bytes<keys_in_lanes<Sum>>(shape, block_rows)
                        : arena_bytes<rows_in_lanes<Sum>>(shape, block_rows);
  }
};

template <class Sum>
struct forward_pass {
  attention_inputs<Sum> in;
  head_rows<char> out;
  head_rows<Sum> log_sum_exp;
  forward_plan<Sum> plan;
  char* work;     // for each thread
  char* results;  // for each thread, or for each task if keys are split
  index_t first_line = 0;

  [[gnu::noinline]] void run(team t) const {
    const arena mine{work + t.thread * plan.work_bytes(in.shape)};
    for (index_t task = t.thread; task < plan.tasks(); task = t.next_task())
      attend(task, mine, plan.splits > 1 ? task : t.thread);
    if (plan.splits == 1) return;
    t.barrier();
    const range share = t.share(plan.lines * plan.blocks);
    for (index_t block = share.first; block < share.last; ++block) join_splits(block);
  }

  void attend(index_t task, arena mine, index_t slot) const {
    const auto [of, rows] = place_of(task / plan.splits);
    const run_of keys = split_of(of.seen_by_any(rows), static_cast<int>(task % plan.splits));
    const softmax_rows<Sum> result = result_in(slot);
    plan.has_few_rows ? keys_in_lanes<Sum>(mine, in.shape, plan.block_rows).attend(in, of, rows, keys, result)
                      : rows_in_lanes<Sum>(mine, in.shape, plan.block_rows).attend(in, of, rows, keys, result);
    if (plan.splits == 1) finish(of, rows, result);
  }

  void join_splits(index_t block) const {
    const auto [of, rows] = place_of(block);
    const softmax_rows<Sum> all = result_in(block * plan.splits);
    for (int split = 1; split < plan.splits; ++split) join(all, result_in(block * plan.splits + split), rows.count());
    finish(of, rows, all);
  }

  // Where later rows see more keys, they go first, so that the last tasks are short. Otherwise a key head's blocks are
  // consecutive, and find its keys in the cache.
  std::pair<key_head, run_of> place_of(index_t number) const {
    const bool is_uneven = in.shape.right < in.shape.keys;
    const index_t block = is_uneven ? plan.blocks - 1 - number / plan.lines : number % plan.blocks;
    return {key_head(in.shape, first_line + (is_uneven ? number % plan.lines : number / plan.blocks)),
            run_of{0, plan.rows}.block(static_cast<int>(block), plan.block_rows)};
  }

  run_of split_of(run_of keys, int split) const {
    return keys.block(split, round_up(ceil_div(max(keys.count(), 0), plan.splits), width<Sum>));
  }

  softmax_rows<Sum> result_in(index_t slot) const {
    arena there{results + slot * plan.result_bytes(in.shape)};
    return {there, plan.block_rows, in.shape.value_dim};
  }

  void join(const softmax_rows<Sum>& all, const softmax_rows<Sum>& part, int rows) const {
    for (int row = 0; row < rows; ++row) {
      const Sum maximum = greater(all.maxima[row], part.maxima[row]);
      const vec<Sum> factors = softmax_exp_of<Sum>(alternate(all.maxima[row], part.maxima[row]) - maximum);
      all.maxima[row] = maximum;
      all.totals[row] = all.totals[row] * factors[0] + part.totals[row] * factors[1];
      for (index_t at = row * all.stride; at < row * all.stride + in.shape.value_dim; at += width<Sum>)
        store(all.sums + at, load(all.sums + at) * factors[0] + load(part.sums + at) * factors[1]);
    }
  }

  void finish(const key_head& of, run_of rows, const softmax_rows<Sum>& result) const {
    for (int i = 0; i < rows.count(); ++i) {
      const Sum total = result.totals[i];
      const bool sees_none = has_bits_of(total, Sum{0});
      Sum* const sums = result.sums + i * result.stride;
      for (int col = 0; col < in.shape.value_dim; col += width<Sum>)
        store(sums + col, sees_none ? vec<Sum>{} : load(sums + col) / total);
      in.narrow(sums, in.shape.value_dim, of.query_row(out, rows.first + i));
      if (log_sum_exp.data == nullptr) continue;
      Sum* const to = of.query_row(log_sum_exp, rows.first + i);
      if (sees_none) {
        store_minus_infinity(to);
      } else {
        *to = has_nan_bits(total) ? total : static_cast<Sum>(result.maxima[i] - minus_log<double>(total));
      }
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
