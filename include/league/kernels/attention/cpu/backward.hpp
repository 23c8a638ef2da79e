// The backward pass on a CPU: a schedule in which no two threads add to the same gradient, and no score is computed
// twice.
//
// A key head's blocks of rows are dealt round into chunks, and so are its blocks of keys. In round r, chunk i of the
// rows meets chunk i + r of the keys, as in Cannon's matrix product. Dealing keeps the tasks even under a causal mask.
// A side that is too short for enough chunks has several copies of its gradients, which are added in order at the end.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/attention/cpu/gradients.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// From the shape alone.
struct backward_plan {
  static constexpr int side = cpu_attention_tuning::square_side;

  // The rows, or the keys.
  struct axis {
    int length;
    int blocks;
    int chunks = 1;
    int copies = 1;

    explicit axis(int count) : length(count), blocks(ceil_div(count, side)) {}

    run_of block(int number) const { return run_of{0, length}.block(number, side); }
  };

  index_t lines;  // key heads, over all batch items
  axis rows;
  axis keys;
  int rounds;
  int tasks;  // of one key head in one round

  explicit backward_plan(const attention_shape& shape, int all_tasks = cpu_attention_tuning::wanted_tasks)
      : lines(index_t{shape.batches} * shape.key_heads), rows(shape.group * shape.queries), keys(shape.keys) {
    using namespace cpu_attention_tuning;
    const auto most_chunks = [wanted = static_cast<int>(ceil_div<index_t>(all_tasks, lines))](const axis& of) {
      return max(1, min(of.blocks / least_chunk_blocks, wanted));
    };
    axis& shorter = rows.length < keys.length ? rows : keys;
    axis& longer = rows.length < keys.length ? keys : rows;
    rounds = shorter.chunks = most_chunks(shorter);
    shorter.copies = most_chunks(longer) / rounds;
    tasks = longer.chunks = rounds * shorter.copies;
  }
};

// One key head's sums, in scratch.
template <class Sum>
struct head_gradients {
  Sum* log_sum_exp;
  Sum* deltas;
  Sum* dq;  // these three by copy and then by row
  Sum* dk;
  Sum* dv;

  head_gradients(arena& in, const attention_shape& shape, const backward_plan& plan)
      : log_sum_exp(in.take<Sum>(plan.rows.length)),
        deltas(in.take<Sum>(plan.rows.length)),
        dq(in.take<Sum>(index_t{plan.rows.copies} * plan.rows.length * shape.dim)),
        dk(in.take<Sum>(index_t{plan.keys.copies} * plan.keys.length * shape.dim)),
        dv(in.take<Sum>(index_t{plan.keys.copies} * plan.keys.length * shape.value_dim)) {}
};

// One launch's part of the pass. Round -1 prepares the sums, and round plan.rounds stores them.
template <class Sum>
struct backward_round {
  backward_plan plan;
  index_t first_line;
  index_t lines;
  int round;
  char* work;  // for each thread
  index_t work_bytes;
  char* sums;  // for each line
  index_t sums_bytes;
};

template <class Sum>
struct backward_pass {
  using axis = backward_plan::axis;

  attention_inputs<Sum> in;
  head_rows<const char> out;
  head_rows<const char> d_out;
  head_rows<const Sum> log_sum_exp;
  head_rows<char> dq;
  head_rows<char> dk;
  head_rows<char> dv;
  backward_round<Sum> now;

  [[gnu::noinline]] void run(team t) const {
    arena mine{now.work + t.thread * now.work_bytes};
    const gradient_square<Sum> square(mine, in.shape);
    for (index_t task = t.thread; task < now.lines * now.plan.tasks; task = t.next_task()) run_task(square, task);
  }

  void run_task(const gradient_square<Sum>& square, index_t task) const {
    const index_t line = task / now.plan.tasks;
    const auto part = static_cast<int>(task % now.plan.tasks);
    const key_head of(in.shape, now.first_line + line);
    arena there{now.sums + line * now.sums_bytes};
    const head_gradients<Sum> sums(there, in.shape, now.plan);
    if (now.round < 0) {
      prepare(square, of, part, sums);
    } else if (now.round < now.plan.rounds) {
      add_chunks(square, of, part, sums);
    } else {
      finish(of, part, sums);
    }
  }

  void prepare(const gradient_square<Sum>& square, const key_head& of, int part,
               const head_gradients<Sum>& sums) const {
    const backward_plan& plan = now.plan;
    for (int block = part; block < plan.rows.blocks; block += plan.tasks) {
      const run_of rows = plan.rows.block(block);
      square.find_deltas(in, out, d_out, of, rows, sums.deltas + rows.first);
      // A row that sees no key, and a lane that is no row, get weights of zero from finite arithmetic.
      constexpr Sum above_all = -score_block<Sum>::initial_max();
      for (int row = rows.first; row < rows.end; ++row) {
        const Sum* const given = of.query_row(log_sum_exp, row);
        sums.log_sum_exp[row] = holds_minus_infinity(given) ? above_all : *given;
      }
      const int spare = round_up(rows.count(), width<Sum>) - rows.count();
      set_all(sums.log_sum_exp + rows.end, spare, above_all);
      set_all(sums.deltas + rows.end, spare, Sum{0});
      clear(plan.rows, rows, sums.dq, in.shape.dim);
    }
    for (int block = part; block < plan.keys.blocks; block += plan.tasks) {
      clear(plan.keys, plan.keys.block(block), sums.dk, in.shape.dim);
      clear(plan.keys, plan.keys.block(block), sums.dv, in.shape.value_dim);
    }
  }

  static bool holds_minus_infinity(const Sum* x) {
    Sum infinity;
    store_minus_infinity(&infinity);
    return __builtin_memcmp(x, &infinity, sizeof infinity) == 0;
  }

  static void clear(const axis& along, run_of block, Sum* sums, int cols) {
    for (index_t copy = 0; copy < along.copies; ++copy)
      set_all(sums + (copy * along.length + block.first) * cols, block.count() * cols, Sum{0});
  }

  void add_chunks(const gradient_square<Sum>& square, const key_head& of, int part,
                  const head_gradients<Sum>& sums) const {
    const backward_plan& plan = now.plan;
    const bool rows_turn = plan.rows.length < plan.keys.length;
    const int turning_chunk = (part + now.round) % plan.rounds;
    const index_t copy = part / plan.rounds;
    const index_t first_row = rows_turn ? copy * plan.rows.length : 0;
    const index_t first_key = rows_turn ? 0 : copy * plan.keys.length;
    for (int block = rows_turn ? turning_chunk : part; block < plan.rows.blocks; block += plan.rows.chunks) {
      const run_of rows = plan.rows.block(block);
      const run_of seen = of.seen_by_any(rows);
      const index_t dq_row = first_row + rows.first;
      const typename gradient_square<Sum>::row_terms terms{sums.log_sum_exp + rows.first, sums.deltas + rows.first,
                                                           sums.dq + dq_row * in.shape.dim};
      bool is_set = false;
      const int skipped = seen.first / plan.side / plan.keys.chunks * plan.keys.chunks;
      for (int b = skipped + (rows_turn ? part : turning_chunk); b * plan.side < seen.end; b += plan.keys.chunks) {
        const run_of keys = plan.keys.block(b).within(seen);
        if (keys.empty()) continue;
        if (!std::exchange(is_set, true)) square.set_rows(in, d_out, of, rows);
        const index_t key = first_key + keys.first;
        square.add(in, of, rows, terms, keys, sums.dk + key * in.shape.dim, sums.dv + key * in.shape.value_dim,
                   in.look_ahead(of, plan.keys.block(b + plan.keys.chunks).within(seen)));
      }
    }
  }

  void finish(const key_head& of, int part, const head_gradients<Sum>& sums) const {
    const backward_plan& plan = now.plan;
    for (int block = part; block < plan.rows.blocks; block += plan.tasks) {
      const run_of rows = plan.rows.block(block);
      for (int row = rows.first; row < rows.end; ++row)
        store_row(plan.rows, row, sums.dq, in.shape.dim, of.query_row(dq, row));
    }
    for (int block = part; block < plan.keys.blocks; block += plan.tasks) {
      const run_of keys = plan.keys.block(block);
      for (int key = keys.first; key < keys.end; ++key) {
        store_row(plan.keys, key, sums.dk, in.shape.dim, of.key_row(dk, key));
        store_row(plan.keys, key, sums.dv, in.shape.value_dim, of.key_row(dv, key));
      }
    }
  }

  void store_row(const axis& along, index_t row, const Sum* sums, int cols, char* to) const {
    Sum total[most_head_dim];
    for (int col = 0; col < cols; col += width<Sum>) {
      vec<Sum> sum{};
      for (index_t copy = 0; copy < along.copies; ++copy)
        sum += load_first(sums + (copy * along.length + row) * cols + col, next_count<Sum>(cols - col));
      store(total + col, sum);
    }
    in.narrow(total, cols, to);
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
