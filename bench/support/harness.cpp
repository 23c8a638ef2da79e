// The main of every benchmark program. Google Benchmark selects the workloads and writes the JSON; one of its
// iterations is one round, in which every contender has a turn.
#include "support/harness.hpp"

#include <benchmark/benchmark.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>

#include "support/kernel_clock.hpp"
#include "support/limits.hpp"
#include "support/timing.hpp"

namespace league::bench {
namespace {

constexpr double cpu_turn_seconds = 0.04;
constexpr double gpu_turn_seconds = 0.02;
constexpr int traced_calls = 9;
constexpr int skipped_status = 77;

enum class mode {
  calls,    // checks, and times whole calls
  kernels,  // times the kernels alone. Tracing slows later launches too, so this has a process of its own.
  once      // runs league once, for a profiler
};

settings chosen;
mode chosen_mode = mode::calls;
std::ofstream records;
std::optional<kernel_clock> device_clock;
const limits* measured = nullptr;
bool failed = false;

bool is_on_cpu() { return chosen.where.kind() == device_kind::cpu; }

struct entrant {
  const contender* who;
  std::vector<double> seconds;
};

std::string formatted(const char* format, double value) {
  char text[32];
  std::snprintf(text, sizeof text, format, value);
  return text;
}

std::string time_text(double seconds) {
  if (seconds < 1e-6) return formatted("%.0f ns", seconds * 1e9);
  return seconds < 1e-3 ? formatted("%.1f us", seconds * 1e6) : formatted("%.2f ms", seconds * 1e3);
}

// A line of --record's file, for bench/summary.awk. It is written at once, as the program may run out of time.
void record(const std::vector<std::string>& fields) {
  if (!records.is_open()) return;
  for (const std::string& field : fields) records << (&field == fields.data() ? "" : "\t") << field;
  records << '\n' << std::flush;
}

void report_failure(const std::string& name, const std::string& why) {
  std::printf("%-34s FAILED: %s\n", name.c_str(), why.c_str());
  record({"failed", name, why});
  failed = true;
}

// The rows are printed as they are measured, in a layout of their own.
struct silent_reporter : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override {
    if (!chosen.timed || chosen_mode != mode::calls) return true;
    std::printf("\n%-34s %9s %17s %9s %8s  %s\n", "workload", "time", "league", "of limit", "vs peer", "peers");
    return true;
  }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void check(const workload& work, const contender& who) {
  work.reset();
  who.before();
  who.run();
  who.after();
  if (!work.is_right()) throw error("the result is wrong");
}

// A peer that fails is left out, and fails the program: it is more likely called wrongly than wrong.
std::vector<entrant> checked_entrants(const std::string& name, const workload& work) {
  check(work, work.contenders.front());
  std::vector<entrant> entrants{{&work.contenders.front(), {}}};
  for (auto peer = work.contenders.begin() + 1; peer != work.contenders.end(); ++peer) {
    try {
      check(work, *peer);
      entrants.push_back({&*peer, {}});
    } catch (const declined& reason) {
      std::printf("%-34s without %s: %s\n", name.c_str(), peer->name.c_str(), reason.what());
    } catch (const error& problem) {
      report_failure(name, peer->name + ": " + problem.what());
    }
  }
  return entrants;
}

// The resets count towards `least_seconds`, but not towards the mean.
double seconds_per_fresh_call(const workload& work, const contender& who, double least_seconds) {
  const double start = omp_get_wtime();
  double sum = 0;
  double calls = 0;
  do {
    work.reset();
    who.before();
    sum += seconds_per_call(who.run, 0);
    ++calls;
  } while (omp_get_wtime() - start < least_seconds);
  return sum / calls;
}

void take_turn(const workload& work, entrant& e, bool resets) {
  const auto time = [&](double least) {
    if (e.who->time) return e.who->time(least);
    return resets ? seconds_per_fresh_call(work, *e.who, least) : seconds_per_call(e.who->run, least);
  };
  const double turn_seconds = is_on_cpu() ? cpu_turn_seconds : gpu_turn_seconds;
  if (is_on_cpu()) wait_for_idle_threads();
  // The warm-up wakes the threads, and refills the caches.
  if (e.seconds.empty() || e.seconds.back() < turn_seconds) time(turn_seconds / 4);
  e.seconds.push_back(time(turn_seconds));
}

void report(benchmark::State& state, const std::string& name, const workload& work,
            const std::vector<entrant>& entrants, double limit_seconds) {
  const bool in_bytes = work.bytes > work.flops;
  const bool has_rate = work.bytes > 0;
  const auto rate_text = [&](double seconds) {
    if (!has_rate) return time_text(seconds);
    if (work.keys > 0) return formatted("%.0f", work.keys / seconds / 1e6);
    return formatted("%.1f", (in_bytes ? work.bytes : work.flops) / seconds / 1e9);
  };
  const double ours = median(entrants.front().seconds);
  const double share = limit_seconds / ours;
  state.counters = {{"seconds", ours}, {"flops", work.flops}, {"bytes", work.bytes}, {"share_of_limit", share}};
  if (work.keys > 0) state.counters["keys"] = work.keys;
  if (work.steps > 1) state.counters["steps"] = work.steps;
  double best_peer = 0;
  std::string peers;
  for (auto peer = entrants.begin() + 1; peer != entrants.end(); ++peer) {
    const double theirs = median(peer->seconds);
    peers += (peers.empty() ? "" : ", ") + peer->who->name + " " + rate_text(theirs);
    state.counters["seconds:" + peer->who->name] = theirs;
    if (!peer->who->is_peer) continue;
    best_peer = best_peer == 0 ? theirs : std::min(best_peer, theirs);
    state.counters["speed_over_best_peer"] = best_peer / ours;
  }
  const std::string time = time_text(ours / work.steps);
  const std::string rate = has_rate ? rate_text(ours) : "-";
  const std::string unit = !has_rate ? "" : work.keys > 0 ? "Mkey/s" : in_bytes ? "GB/s" : "GFLOP/s";
  const std::string of_limit = has_rate ? formatted("%.0f%%", 100 * share) : "-";
  const std::string ratio = best_peer == 0 ? "-" : formatted("%.2fx", best_peer / ours);
  std::printf("%-34s %9s %9s %-7s %9s %8s  %s\n", name.c_str(), time.c_str(), rate.c_str(), unit.c_str(),
              of_limit.c_str(), ratio.c_str(), peers.c_str());
  record({"call", name, time, has_rate ? rate + " " + unit : rate, of_limit, ratio, peers});
}

void play_rounds(benchmark::State& state, const workload& work, std::vector<entrant>& entrants,
                 std::vector<entrant>& probes) {
  for (std::size_t round = 0; state.KeepRunning(); ++round) {
    for (std::size_t turn = 0; turn < entrants.size(); ++turn)
      take_turn(work, entrants[(round + turn) % entrants.size()], work.keys > 0 || work.works_in_place);
    for (entrant& probe : probes) take_turn(work, probe, false);
    state.SetIterationTime(entrants.front().seconds.back());
  }
}

// A CPU's bandwidth drifts on a shared machine, so where it is the limit its probes have turns too. Reads cannot go
// faster than reading alone, whatever room the writes leave. A sort is far from that limit, so the first measurement
// will do.
void run_rounds(benchmark::State& state, const std::string& name, const workload& work) {
  std::vector<entrant> entrants = checked_entrants(name, work);
  double limit_seconds = work.flops / measured->flops_per_second(work.precision);
  const stream_probes& probes = measured->streams;
  std::vector<entrant> streams;
  const double moving_seconds = work.bytes / measured->bytes_per_second;
  if (work.keys > 0 || !is_on_cpu()) limit_seconds = std::max(limit_seconds, moving_seconds);
  if (moving_seconds > limit_seconds) streams = {{&probes.read, {}}, {&probes.in_place, {}}};
  play_rounds(state, work, entrants, streams);
  if (!streams.empty()) {
    const double read = median(streams[0].seconds) / probes.bytes;
    const double any = std::min(read, median(streams[1].seconds) / probes.bytes);
    limit_seconds = std::max({limit_seconds, (work.bytes - work.written_bytes) * read, work.bytes * any});
  }
  report(state, name, work, entrants, limit_seconds);
}

// The rate of random reads drifts too, and depends on the table's size, so its probe has a turn in every round.
void run_table_rounds(benchmark::State& state, const std::string& name, const workload& work) {
  std::vector<entrant> entrants = checked_entrants(name, work);
  const random_read_probe probe = probe_random_reads(chosen, work.table_bytes);
  std::vector<entrant> readers{{&probe.reader, {}}};
  play_rounds(state, work, entrants, readers);
  const double reads_per_second = probe.reads / median(readers.front().seconds);
  report(state, name, work, entrants, work.keys / reads_per_second);
  state.counters["random_reads_per_second"] = reads_per_second;
  std::printf("  table %.1f MiB, %.0f million random 32-byte reads a second\n",
              static_cast<double>(work.table_bytes) / (1 << 20), reads_per_second / 1e6);
}

void check_only(benchmark::State& state, const std::string& name, const workload& work) {
  if (work.table_bytes > 0) probe_random_reads(chosen, work.table_bytes).reader.run();
  std::string names;
  while (state.KeepRunning()) {
    for (const entrant& e : checked_entrants(name, work)) names += (names.empty() ? "" : ", ") + e.who->name;
  }
  std::printf("%-34s right: %s\n", name.c_str(), names.c_str());
  record({"right", name, names});
}

// The median of a few calls, after one that warms up.
kernel_times time_kernels(const workload& work, const contender& who) {
  std::vector<double> seconds;
  kernel_times last{};
  for (int call = 0; call <= (chosen.tiny ? 1 : traced_calls); ++call) {
    if (call == 0 || work.keys > 0 || work.works_in_place) {
      work.reset();
      who.before();
    }
    last = device_clock->time(who.run);
    if (last.launches == 0) throw error("CUPTI saw no kernel");
    if (call > 0) seconds.push_back(last.seconds);
  }
  return {median(seconds), last.launches};
}

void trace_kernels(benchmark::State& state, const std::string& name, const workload& work) {
  while (state.KeepRunning()) {
    const kernel_times ours = time_kernels(work, work.contenders.front());
    std::string peers;
    for (auto peer = work.contenders.begin() + 1; peer != work.contenders.end(); ++peer) {
      try {
        if (!peer->is_peer) continue;
        const std::string time = time_text(time_kernels(work, *peer).seconds / work.steps);
        peers += (peers.empty() ? "" : ", ") + peer->name + " " + time;
      } catch (const error& problem) {
        report_failure(name, peer->name + ": " + problem.what());
      }
    }
    const std::string time = time_text(ours.seconds / work.steps);
    const std::string launches = formatted("%.3g", static_cast<double>(ours.launches) / work.steps);
    std::printf("%-34s %9s in %s kernels  %s\n", name.c_str(), time.c_str(), launches.c_str(), peers.c_str());
    record({"kernels", name, time, launches, peers});
  }
}

void run_once(benchmark::State& state, const std::string& name, const workload& work) {
  while (state.KeepRunning()) check(work, work.contenders.front());
  std::printf("%-34s right: league\n", name.c_str());
}

void print_usage() {
  std::puts(
      "options: [--tiny [--timed]] [--no-peers | --pytorch] [--kernels | --once] [--size=N] [--record=FILE] "
      "[FILE...],\n"
      "and Google Benchmark's:");
  benchmark::PrintDefaultHelp();
}

void read_arguments(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, print_usage);
  bool wants_times = false;
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument == "--tiny") {
      chosen.tiny = true;
    } else if (argument == "--timed") {
      wants_times = true;
    } else if (argument == "--no-peers") {
      chosen.peers = false;
    } else if (argument == "--pytorch") {
      chosen.pytorch = true;
    } else if (argument == "--kernels") {
      chosen_mode = mode::kernels;
      chosen.python_peers = false;
    } else if (argument == "--once") {
      chosen_mode = mode::once;
      chosen.peers = false;
    } else if (argument.rfind("--record=", 0) == 0) {
      records.open(argument.substr(argument.find('=') + 1), std::ios::app);
      if (!records) throw argument_error(argument + ": the file cannot be written");
    } else if (argument.rfind("--size=", 0) == 0) {
      const char* const end = argument.data() + argument.size();
      int size = 0;
      if (std::from_chars(argument.data() + argument.find('=') + 1, end, size).ptr != end || size <= 0) {
        throw argument_error(argument + ": the size must be a positive integer");
      }
      chosen.sizes.push_back(size);
    } else if (argument.rfind("--", 0) == 0) {
      throw argument_error("unknown option " + argument + "; see --help");
    } else {
      chosen.files.push_back(argument);
    }
  }
  chosen.timed = chosen_mode == mode::calls && (wants_times || !chosen.tiny);
}

int run(int argc, char** argv) {
  read_arguments(argc, argv);
  chosen.where = device::preferred();
  note("device", chosen.where.name() + (is_on_cpu() ? detail::join(", ", omp_get_max_threads(), " threads") : ""));
#ifdef __clang__
  note("compiler", __VERSION__);
#else
  note("compiler", "g++ " __VERSION__);
#endif
  std::optional<limits> found;  // a local, so that its memory is freed while the device is there
  if (chosen_mode == mode::calls) measured = &found.emplace(measure_limits(chosen));
  if (chosen_mode == mode::kernels) {
    device_clock = kernel_clock::open(chosen);
    if (!device_clock) return skipped_status;
  }
  add_workloads(chosen);
  if (chosen.tiny) note("sizes", "tiny: the results are checked, and no rate or time means anything");
  silent_reporter display;
  benchmark::RunSpecifiedBenchmarks(&display);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace

void note(const std::string& name, const std::string& text) {
  std::printf("%-10s %s\n", name.c_str(), text.c_str());
  benchmark::AddCustomContext(name, text);
  record({"note", name, text});
}

std::string program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

void add(const std::string& name, const std::function<void(const measure&)>& body, int rounds) {
  const auto whole = [name, body](benchmark::State& state) {
    try {
      body([&](const workload& work) {
        if (chosen_mode == mode::kernels) return trace_kernels(state, name, work);
        if (chosen_mode == mode::once) return run_once(state, name, work);
        if (!chosen.timed) return check_only(state, name, work);
        (work.table_bytes > 0 ? run_table_rounds : run_rounds)(state, name, work);
      });
    } catch (const error& problem) {
      report_failure(name, problem.what());
      state.SkipWithError(problem.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), whole)
      ->Iterations(chosen.tiny || !chosen.timed ? 1 : rounds)
      ->UseManualTime();
}

}  // namespace league::bench

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return league::bench::run(argc, argv);
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s: %s\n", argv[0], problem.what());
    return EXIT_FAILURE;
  }
}
