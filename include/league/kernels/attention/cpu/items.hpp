// Attention on a CPU for a batch whose items differ in length. Each item is planned as a batch of its own, with its
// share of the tasks, so one call may decode some items and prefill others. The threads take the tasks from one list.
#pragma once

#include <algorithm>
#include <vector>

#include <league/core/search.hpp>
#include <league/kernels/attention/cpu/attention.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

struct cpu_item {
  batch_item item;
  attention_shape shape;  // of this item alone
  double scores;          // as cpu_attention_threads counts them

  int wanted_tasks(double all_scores) const {
    return max(1, static_cast<int>(cpu_attention_tuning::wanted_tasks * (scores / all_scores)));
  }

  index_t first_line() const { return index_t{item.batch} * shape.key_heads; }

  // Its rows, whatever the batch index.
  template <class T>
  static head_rows<T> rows_from(const head_rows<T>& x, int start) {
    return {x.data != nullptr ? x.at(start, 0, 0) : nullptr, 0, x.head_stride, x.row_stride};
  }

  template <class T>
  head_rows<T> of_queries(const head_rows<T>& x) const {
    return rows_from(x, item.query_start);
  }

  template <class T>
  head_rows<T> of_keys(const head_rows<T>& x) const {
    return rows_from(x, item.key_start);
  }

  template <class Sum>
  cpu::attention_inputs<Sum> inputs(cpu::attention_inputs<Sum> in) const {
    in.shape = shape;
    in.q = of_queries(in.q);
    if (in.k.pages.table == nullptr) in.k = {of_keys<const char>(in.k)};
    if (in.v.pages.table == nullptr) in.v = {of_keys<const char>(in.v)};
    return in;
  }
};

// The longest first, so that the last tasks are short. The forward pass does nothing for the keys past the length.
template <class Sum>
std::vector<cpu_item> cpu_items(const attention_shape& shape, const packed_layout& layout, bool is_forward,
                                double& all_scores) {
  std::vector<cpu_item> items;
  for (int batch = 0; batch < shape.batches; ++batch) {
    const batch_item item = layout.item(plain_pointers{}, shape, batch);
    if (item.queries == 0 && (is_forward || item.keys == 0)) continue;
    attention_shape own = shape.with_queries(item.queries);
    own.batches = 1;
    own.keys = is_forward ? item.length : item.keys;
    const double seen = min(item.length, shape.left + shape.right + item.queries) + 1;
    items.push_back({item, own, seen * shape.key_heads * (shape.group * item.queries + cpu::width<Sum>)});
    all_scores += items.back().scores;
  }
  std::sort(items.begin(), items.end(), [](const cpu_item& a, const cpu_item& b) {
    return a.scores != b.scores ? a.scores > b.scores : a.item.batch < b.item.batch;
  });
  return items;
}

// The one that has a task. Their first tasks rise.
template <class Part>
const Part& part_with(const std::vector<Part>& parts, index_t task) {
  const auto has_started = [&](index_t i) { return parts.data()[i].first_task <= task; };
  return parts.data()[detail::first_not(1, static_cast<index_t>(parts.size()), has_started) - 1];
}

template <class Sum>
struct cpu_forward_items {
  struct part {
    cpu_item item;
    cpu::forward_plan<Sum> plan;
    index_t first_task;
    index_t results;  // where they start, if its keys are split
  };

  std::vector<part> parts;
  double scores = 0;
  index_t tasks = 0;
  index_t work_bytes = 0;    // of a thread
  index_t result_bytes = 0;  // likewise
  index_t split_bytes = 0;

  cpu_forward_items(const attention_shape& shape, const packed_layout& layout) {
    for (const cpu_item& item : cpu_items<Sum>(shape, layout, true, scores)) {
      const cpu::forward_plan<Sum> plan(item.shape, item.wanted_tasks(scores));
      parts.push_back({item, plan, tasks, split_bytes});
      tasks += plan.tasks();
      work_bytes = max(work_bytes, plan.work_bytes(shape));
      result_bytes = max(result_bytes, plan.result_bytes(shape));
      if (plan.splits > 1) split_bytes += plan.tasks() * plan.result_bytes(shape);
    }
  }

  // `memory` has the splits' results, and then each thread's work and result.
  [[gnu::noinline]] void run(cpu::team t, const cpu::attention_inputs<Sum>& in, const head_rows<char>& out,
                             const head_rows<Sum>& log_sum_exp, char* memory) const {
    char* const mine = memory + split_bytes + t.thread * (work_bytes + result_bytes);
    const auto pass_of = [&](const part& x) {
      return cpu::forward_pass<Sum>{x.item.inputs(in),
                                    x.item.of_queries(out),
                                    x.item.of_queries(log_sum_exp),
                                    x.plan,
                                    mine,
                                    x.plan.splits > 1 ? memory + x.results : mine + work_bytes,
                                    x.item.first_line()};
    };
    for (index_t task = t.thread; task < tasks; task = t.next_task()) {
      const part& x = part_with(parts, task);
      pass_of(x).attend(task - x.first_task, cpu::arena{mine}, x.plan.splits > 1 ? task - x.first_task : 0);
    }
    if (split_bytes == 0) return;
    t.barrier();
    for (const part& x : parts) {
      const cpu::range share = t.share(x.plan.splits > 1 ? x.plan.lines * x.plan.blocks : 0);
      for (index_t block = share.first; block < share.last; ++block) pass_of(x).join_splits(block);
    }
  }
};

template <class T, class Adjust>
struct cpu_attention_items_kernel {
  using sum = accumulator_t<T>;

  const attention_problem<T, Adjust>* p;
  const paged_layout* layout;
  const cpu_forward_items<sum>* items;
  char* memory;

  void operator()(cpu::team t) const {
    cpu::attention_inputs<sum> in(*p);
    in.k.pages = layout->k;
    in.v.pages = layout->v;
    items->run(t, in, cpu::bytes_of(p->out), p->log_sum_exp, memory);
  }
};

template <class Unit, class T, class Adjust>
void cpu_attention(const site<Unit>& at, const attention_problem<T, Adjust>& p, const paged_layout& layout) {
  using sum = accumulator_t<T>;
  const cpu_forward_items<sum> items(p.shape, layout);
  if (items.tasks == 0) return;
  const int threads = detail::cpu_attention_threads<sum>(p.shape, items.scores, 2, items.tasks);
  const scratch<char> memory(at, items.split_bytes + threads * (items.work_bytes + items.result_bytes));
  cpu::launch(at, threads, cpu_attention_items_kernel<T, Adjust>{&p, &layout, &items, memory.data()});
}

// Some key heads of one item, whose sums are in scratch together.
struct cpu_gradient_part {
  cpu_item item;
  cpu::backward_plan plan;
  index_t first_line;  // of the item's
  index_t lines;
  index_t first_task;  // these two in its wave
  index_t sums;
  index_t line_bytes;
};

struct cpu_gradient_wave {
  std::vector<cpu_gradient_part> parts;
  index_t tasks = 0;
  index_t bytes = 0;
  int rounds = 0;  // the most of any part
};

template <class T, class Adjust>
struct cpu_attention_backward_items_kernel {
  using sum = accumulator_t<T>;

  const attention_backward_problem<T, Adjust>* p;
  const cpu_gradient_wave* wave;
  int round;
  char* sums;
  char* work;
  index_t work_bytes;  // of a thread

  void operator()(cpu::team t) const {
    const cpu::attention_inputs<sum> in(*p);
    for (index_t task = t.thread; task < wave->tasks; task = t.next_task()) {
      const cpu_gradient_part& part = part_with(wave->parts, task);
      if (round > part.plan.rounds) continue;
      const cpu_item& x = part.item;
      const cpu::backward_round<sum> now{
          part.plan,      x.first_line() + part.first_line, part.lines, round, work, work_bytes, sums + part.sums,
          part.line_bytes};
      cpu::arena mine{work + t.thread * work_bytes};
      cpu::backward_pass<sum>{x.inputs(in),
                              x.of_queries(cpu::bytes_of(p->out)),
                              x.of_queries(cpu::bytes_of(p->d_out)),
                              x.of_queries(p->log_sum_exp),
                              x.of_queries(cpu::bytes_of(p->dq)),
                              x.of_keys(cpu::bytes_of(p->dk)),
                              x.of_keys(cpu::bytes_of(p->dv)),
                              now}
          .run_task(cpu::gradient_square<sum>(mine, x.shape), task - part.first_task);
    }
  }
};

// A wave ends when it has enough key heads for the threads, and enough bytes.
template <class Sum>
std::vector<cpu_gradient_wave> cpu_gradient_waves(const std::vector<cpu_item>& items, double scores, int threads) {
  std::vector<cpu_gradient_wave> waves;
  index_t lines = 0;  // of the last wave
  for (const cpu_item& item : items) {
    const cpu::backward_plan plan(item.shape, item.wanted_tasks(scores));
    const index_t line_bytes = cpu::arena_bytes<cpu::head_gradients<Sum>>(item.shape, plan);
    for (index_t line = 0; line < plan.lines; ++line, ++lines) {
      if (waves.empty() || (lines >= cpu_attention_tuning::wave_heads_per_thread * threads &&
                            waves.back().bytes >= cpu_attention_tuning::wave_bytes)) {
        waves.emplace_back();
        lines = 0;
      }
      cpu_gradient_wave& wave = waves.back();
      if (line == 0 || lines == 0) wave.parts.push_back({item, plan, line, 0, wave.tasks, wave.bytes, line_bytes});
      ++wave.parts.back().lines;
      wave.tasks += plan.tasks;
      wave.bytes += line_bytes;
      wave.rounds = max(wave.rounds, plan.rounds);
    }
  }
  return waves;
}

template <class Unit, class T, class Adjust>
void cpu_attention(const site<Unit>& at, const attention_backward_problem<T, Adjust>& p, const packed_layout& layout) {
  using sum = accumulator_t<T>;
  double scores = 0;
  const std::vector<cpu_item> items = cpu_items<sum>(p.shape, layout, false, scores);
  if (items.empty()) return;
  const index_t tasks = static_cast<index_t>(items.size()) * p.shape.key_heads + cpu_attention_tuning::wanted_tasks;
  const int threads = detail::cpu_attention_threads<sum>(p.shape, scores, 5, tasks);
  const std::vector<cpu_gradient_wave> waves = cpu_gradient_waves<sum>(items, scores, threads);
  const index_t work = cpu::arena_bytes<cpu::gradient_square<sum>>(p.shape.with_queries(0));  // few rows take the most
  index_t sums = 0;
  for (const cpu_gradient_wave& wave : waves) sums = max(sums, wave.bytes);
  const scratch<char> memory(at, sums + threads * work);
  for (const cpu_gradient_wave& wave : waves) {
    for (int round = -1; round <= wave.rounds; ++round) {
      cpu::launch(
          at, threads,
          cpu_attention_backward_items_kernel<T, Adjust>{&p, &wave, round, memory.data(), memory.data() + sums, work});
    }
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
