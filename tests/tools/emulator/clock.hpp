// Happens-before between the threads of one launch, as vector clocks. A clock has entries for whole teams and warps as
// well as for threads, so that a barrier adds one entry.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <vector>

#include "emulator/machine.hpp"

namespace league::emulator {

// A thread, a warp or a team.
using agent = std::uint32_t;

inline agent thread_agent(int team, int thread) { return static_cast<agent>(team) << 11 | static_cast<agent>(thread); }
inline agent warp_of(agent thread) { return thread >> 11 << 11 | 1024 | thread % 1024 / lanes; }
inline agent team_of(agent thread) { return thread | 2047; }

// For some agents, a time before which all their accesses are known. Copies share their entries.
class vector_clock {
 public:
  using entry = std::pair<agent, std::uint32_t>;

  vector_clock() = default;

  // In rising order.
  explicit vector_clock(std::vector<entry> entries)
      : entries_(std::make_shared<const std::vector<entry>>(std::move(entries))) {}

  bool is_empty() const { return entries_ == nullptr; }
  bool is_copy_of(const vector_clock& other) const { return entries_ == other.entries_; }

  bool knows(agent thread, std::uint32_t time) const {
    return !is_empty() && (time < at(team_of(thread)) || time < at(warp_of(thread)) || time < at(thread));
  }

  void join(const vector_clock& other) {
    if (other.is_empty() || is_copy_of(other)) return;
    if (is_empty()) {
      entries_ = other.entries_;
      return;
    }
    std::vector<entry> all;
    all.reserve(entries_->size() + other.entries_->size());
    std::merge(entries_->begin(), entries_->end(), other.entries_->begin(), other.entries_->end(),
               std::back_inserter(all));
    const auto same_agent = [](const entry& a, const entry& b) { return a.first == b.first; };
    all.erase(all.begin(), std::unique(all.rbegin(), all.rend(), same_agent).base());  // keeps the later times
    *this = vector_clock(std::move(all));
  }

 private:
  std::uint32_t at(agent who) const {
    const auto found = std::lower_bound(entries_->begin(), entries_->end(), entry{who, 0});
    return found != entries_->end() && found->first == who ? found->second : 0;
  }

  std::shared_ptr<const std::vector<entry>> entries_;
};

// What one thread is ordered after.
struct thread_order {
  agent id = 0;
  std::uint32_t team_time = 0;  // of its last barrier
  std::uint32_t warp_time = 0;
  vector_clock acquired;
  vector_clock released;           // by its last fence, for its later atomics to publish
  std::vector<vector_clock> read;  // by relaxed atomics, for its next fence to acquire

  bool is_after(agent thread, std::uint32_t time) const {
    return thread == id || (team_of(thread) == team_of(id) && time < team_time) ||
           (warp_of(thread) == warp_of(id) && time < warp_time) || acquired.knows(thread, time);
  }

  vector_clock snapshot(std::uint32_t now) const {
    vector_clock all({{id, now}, {warp_of(id), warp_time}, {team_of(id), team_time}});
    all.join(acquired);
    return all;
  }
};

}  // namespace league::emulator
