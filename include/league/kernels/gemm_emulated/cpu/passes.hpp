// gemm_emulated's passes on the CPU. A task is a block of lines or a row, in runs that the compiler vectorises.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/gemm_emulated/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

inline constexpr int cpu_residue_run = 16;         // chosen: a vector of int32 at the widest
inline constexpr double cpu_residue_grain = 4096;  // chosen: the elements that pay for a thread

template <class T>
struct cpu_span_survey {
  ozaki::operand_lines<T> a;
  ozaki::operand_lines<T> b;
  int* bits;  // of each block

  void operator()(cpu::team t) const {
    const index_t a_blocks = ceil_div<index_t>(a.count, ozaki::survey_lines);
    for (index_t block = t.thread; block < a_blocks + ceil_div<index_t>(b.count, ozaki::survey_lines);
         block = t.next_task()) {
      const index_t first = (block < a_blocks ? block : block - a_blocks) * ozaki::survey_lines;
      bits[block] = survey((block < a_blocks ? a : b).part(first, ozaki::survey_lines, 0, a.depth));
    }
  }

  static int survey(const ozaki::operand_lines<T>& lines) {
    ozaki::bit_span spans[ozaki::survey_lines];
    std::fill_n(spans, ozaki::survey_lines, ozaki::bit_span::none());
    for (index_t first = 0; first < lines.depth; first += cpu_residue_run) {
      for (index_t line = 0; line < lines.count; ++line) {
        ozaki::bit_span span = spans[line];
        for (index_t depth = first; depth < min(first + cpu_residue_run, lines.depth); ++depth)
          span = span.with(ozaki::bit_span::of(*lines.elements.at(line, depth)));
        spans[line] = span;
      }
    }
    int most = 0;
    for (index_t line = 0; line < lines.count; ++line) {
      lines.highs[line] = spans[line].high;
      most = max(most, spans[line].bits());
    }
    return most;
  }
};

template <class T>
struct cpu_residue_conversion {
  ozaki::conversion<T> a;
  ozaki::conversion<T> b;
  ozaki::crt_table crt;

  void operator()(cpu::team t) const {
    convert(a, t.share(a.from.count));
    convert(b, t.share(b.from.count));
  }

  // Adjacent lines share their cache lines, so they take turns.
  LEAGUE_WHOLE_VECTORS [[gnu::noinline]] void convert(const ozaki::conversion<T> job, cpu::range lines) const {
    constexpr index_t stretch = 256;
    const index_t together = job.from.runs_in_depth() ? 1 : ozaki::survey_lines;
    for (index_t first = lines.first; first < lines.last; first += together) {
      for (index_t start = 0; start < job.to.pitch; start += stretch) {
        for (index_t line = first; line < min(first + together, lines.last); ++line) {
          for (index_t depth = start; depth < min(start + stretch, job.to.pitch); depth += cpu_residue_run)
            job.template convert<cpu_residue_run>(host_memory{}, crt, line, depth);
        }
      }
    }
  }
};

template <class T>
struct cpu_residue_reconstruction {
  ozaki::reconstruction<T> job;
  ozaki::crt_table crt;

  LEAGUE_WHOLE_VECTORS void operator()(cpu::team t) const {
    const cpu::range rows = t.share(job.p.m);
    for (index_t row = rows.first; row < rows.last; ++row) {
      for (index_t col = 0; col < job.p.n; col += cpu_residue_run)
        job.template reconstruct<cpu_residue_run>(host_memory{}, crt, row, col);
    }
  }
};

template <class Unit, class Kernel>
void launch_residue_pass(const site<Unit>& at, index_t lines, index_t length, const Kernel& kernel) {
  cpu::launch(at, cpu::threads_for(static_cast<double>(lines) * static_cast<double>(length), cpu_residue_grain),
              kernel);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
