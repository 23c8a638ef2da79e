// What a family's benchmark program is written against: it describes workloads, and the harness checks and times them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <league/core/device.hpp>

namespace league::bench {

struct settings {
  device where;
  bool tiny = false;               // small sizes
  bool timed = true;               // else each contender runs once
  bool peers = true;               // load other libraries
  bool python_peers = true;        // those in a child process too
  bool pytorch = false;            // PyTorch beside every workload that it has, as on AMD
  std::vector<int> sizes;          // in place of a family's own
  std::vector<std::string> files;  // in place of its generated data
};

// Which peak bounds a workload.
enum class arithmetic { f32, tf32, f64, f16, bf16, bytes };

struct contender {
  std::string name;
  std::function<void()> run;  // has finished when it returns

  // Untimed, for a contender with a layout of its own: after each reset, and before the check.
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};

  bool is_peer = true;  // false for another way to run league, which is shown but not compared with

  // For one in another process, which times itself: the mean seconds of as many runs as fill the argument.
  std::function<double(double)> time = nullptr;
};

// A peer's answer that it cannot do this workload, which is no failure.
struct declined : error {
  using error::error;
};

struct workload {
  arithmetic precision;
  double flops;
  double bytes;                       // the least that must cross the memory bus
  double written_bytes;               // of those
  std::function<void()> reset;        // before a checked run: poisons the output, or restores it if it is also read
  std::function<bool()> is_right;     // after it
  std::vector<contender> contenders;  // league first

  // Of a sort or a table. Its rate is then in keys, and since it may use up its input, an untimed reset precedes every
  // run.
  double keys = 0;

  // Of a table or a filter. Its limit is then one random 32-byte read for each key, from a table of this size.
  index_t table_bytes = 0;

  // Of an iterative method: a run makes so many, and the row shows the time of one.
  int steps = 1;

  // An untimed reset precedes every run, as for keys.
  bool works_in_place = false;
};

// Checks each contender, times those that are right in interleaved rounds, and prints the row.
using measure = std::function<void(const workload&)>;

// `body` makes its data and calls `measure` once, so only one workload's data is alive at a time.
void add(const std::string& name, const std::function<void(const measure&)>& body, int rounds = 7);

// Each program defines this.
void add_workloads(const settings& run);

// Names a peer library, or says that it is absent, in the heading and the JSON.
void note(const std::string& name, const std::string& text);

// Where the build and the bundle put the peers that they bring.
std::string program_folder();

}  // namespace league::bench
