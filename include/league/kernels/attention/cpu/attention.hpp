// Attention on a CPU: scratch, threads and launches.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/attention/cpu/backward.hpp>
#include <league/kernels/attention/cpu/forward.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// For `scores` pairs of a row and a key, in each of `products` products as deep as the mean dim.
template <class Sum>
int cpu_attention_threads(const attention_shape& shape, double scores, int products, index_t tasks) {
  const double work = scores * products * (shape.dim + shape.value_dim) / (2 * cpu::width<Sum>);
  return cpu::threads_for(min(work, static_cast<double>(tasks) * cpu_attention_tuning::thread_work),
                          cpu_attention_tuning::thread_work);
}

template <class T, class Adjust>
struct cpu_attention_kernel {
  using sum = accumulator_t<T>;

  const attention_problem<T, Adjust>* p;  // the host's: with a mask and functions it may be too large for an argument
  char* work;
  char* results;

  void operator()(cpu::team t) const {
    const cpu::forward_plan<sum> plan(p->shape);
    cpu::forward_pass<sum>{cpu::attention_inputs<sum>(*p), cpu::bytes_of(p->out), p->log_sum_exp, plan, work, results}
        .run(t);
  }
};

template <class Unit, class T, class Adjust>
void cpu_attention(const site<Unit>& at, const attention_problem<T, Adjust>& p) {
  using sum = accumulator_t<T>;
  const cpu::forward_plan<sum> plan(p.shape);
  // Reading a key takes about as long as scoring it for a vector of rows.
  const double scores = static_cast<double>(plan.lines) * (plan.rows + cpu::width<sum>)*(plan.seen + 1);
  const int threads = detail::cpu_attention_threads<sum>(p.shape, scores, 2, plan.tasks());
  const index_t work = threads * plan.work_bytes(p.shape);
  const scratch<char> memory(at, work + (plan.splits > 1 ? plan.tasks() : threads) * plan.result_bytes(p.shape));
  cpu::launch(at, threads, cpu_attention_kernel<T, Adjust>{&p, memory.data(), memory.data() + work});
}

template <class T, class Adjust>
struct cpu_attention_backward_kernel {
  using sum = accumulator_t<T>;

  const attention_backward_problem<T, Adjust>* p;
  cpu::backward_round<sum> now;

  void operator()(cpu::team t) const {
    cpu::backward_pass<sum>{
        cpu::attention_inputs<sum>(*p), cpu::bytes_of(p->out), cpu::bytes_of(p->d_out), p->log_sum_exp,
        cpu::bytes_of(p->dq),           cpu::bytes_of(p->dk),  cpu::bytes_of(p->dv),    now}
        .run(t);
  }
};

// Key heads go in waves, so that a large batch needs no more scratch than keeps the threads busy.
template <class Unit, class T, class Adjust>
void cpu_attention(const site<Unit>& at, const attention_backward_problem<T, Adjust>& p) {
  using sum = accumulator_t<T>;
  const cpu::backward_plan plan(p.shape);
  const double scores = static_cast<double>(plan.lines) * (plan.rows.length + 1) * (plan.keys.length + 1);
  const int threads = detail::cpu_attention_threads<sum>(p.shape, scores, 5, plan.lines * plan.tasks);
  const index_t work = cpu::arena_bytes<cpu::gradient_square<sum>>(p.shape);
  const index_t sums = cpu::arena_bytes<cpu::head_gradients<sum>>(p.shape, plan);
  const index_t fewest = max<index_t>(cpu_attention_tuning::wave_heads_per_thread * threads,
                                      cpu_attention_tuning::wave_bytes / (sums + 1));
  const index_t wave = ceil_div(plan.lines, max<index_t>(plan.lines / fewest, 1));
  const scratch<char> memory(at, threads * work + wave * sums);
  for (index_t first = 0; first < plan.lines; first += wave) {
    for (int round = -1; round <= plan.rounds; ++round) {
      const cpu::backward_round<sum> now{plan,          first, min(wave, plan.lines - first),  round,
                                         memory.data(), work,  memory.data() + threads * work, sums};
      cpu::launch(at, threads, cpu_attention_backward_kernel<T, Adjust>{&p, now});
    }
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
