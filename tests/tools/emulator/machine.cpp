#include "emulator/machine.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "emulator/clock.hpp"
#include "emulator/fiber.hpp"
#include "emulator/memory.hpp"
#include "emulator/ordering.hpp"

namespace league::emulator {
namespace {

constexpr int teams_in_flight = 3;
constexpr int most_threads = 1024;

struct team_state;

struct pending_copy {
  void* to;
  std::array<char, 16> data;
  int bytes;
  int group;
};

struct thread_state {
  fiber stack;
  team_state* team = nullptr;
  int id = 0;
  int groups = 0;
  std::vector<pending_copy> copies;
};

struct warp_state {
  std::vector<thread_state*> waiting;
  const char* instruction = nullptr;
  int side = 0;  // a fast lane fills one side while slow lanes still read the other
  alignas(16) std::array<std::array<char, lanes * most_exchanged_bytes>, 2> operands{};
};

struct free_memory {
  void operator()(void* memory) const { std::free(memory); }
};

struct team_state {
  int id = 0;
  int running = 0;
  std::unique_ptr<void, free_memory> shared;
  std::vector<thread_state*> at_barrier;
  std::array<thread_state, most_threads> threads;
  std::array<thread_order, most_threads> orders;
  std::array<warp_state, most_threads / lanes> warps;
};

struct machine {
  std::mt19937 random{seed()};
  std::array<team_state, teams_in_flight> teams;
  fiber scheduler;
  thread_state* current = nullptr;
  std::vector<thread_state*> ready;
  std::string failure;
  const std::function<void()>* body = nullptr;
  int team_size = 0;
  bool runs_ahead = false;
  std::size_t taken = 0;  // from `ready`, since a warp or team last joined it
};

machine& the_machine() {
  static machine& instance = *new machine;
  return instance;
}

// Threads that are picked evenly keep nearly in step, which hides a missing barrier. So in half of the launches the
// warp that last became ready goes on for as long as it can.
thread_state* take_ready() {
  machine& m = the_machine();
  const std::size_t choices =
      m.runs_ahead ? std::min<std::size_t>(m.ready.size(), lanes - m.taken++ % lanes) : m.ready.size();
  std::swap(m.ready[m.ready.size() - 1 - m.random() % choices], m.ready.back());
  thread_state* const next = m.ready.back();
  m.ready.pop_back();
  return next;
}

void return_to_scheduler() { the_machine().current->stack.switch_to(the_machine().scheduler); }

void resume() { start_turn(&the_machine().current->team->orders[static_cast<std::size_t>(thread_id())]); }

void suspend() {
  machine& m = the_machine();
  end_turn();
  if (m.ready.empty()) {
    return_to_scheduler();
  } else if (thread_state* const mine = std::exchange(m.current, take_ready()); mine != m.current) {
    mine->stack.switch_to(m.current->stack);
  }
  resume();
}

// Empties the queue, with its warps in a new order.
void make_ready(std::vector<thread_state*>& queue) {
  machine& m = the_machine();
  if (const std::size_t warps = queue.size() / lanes; warps > 1) {
    std::rotate(queue.begin(), queue.begin() + static_cast<int>(m.random() % warps) * lanes, queue.end());
    if (m.random() % 2 == 0) std::reverse(queue.begin(), queue.end());
  }
  m.ready.insert(m.ready.end(), queue.begin(), queue.end());
  m.taken = 0;
  queue.clear();
}

// Blocks until `count` threads are in the queue.
void meet(std::vector<thread_state*>& queue, int count) {
  queue.push_back(the_machine().current);
  if (static_cast<int>(queue.size()) == count) make_ready(queue);
  suspend();
}

void thread_main() {
  fiber::arrive();
  machine& m = the_machine();
  resume();
  (*m.body)();
  end_turn();
  if (!m.current->copies.empty()) raise("a thread ended with asynchronous copies in flight");
  --m.current->team->running;
  return_to_scheduler();
}

void start_team(team_state& team, int id, int shared_bytes) {
  machine& m = the_machine();
  void* shared = nullptr;
  if (posix_memalign(&shared, 128, static_cast<std::size_t>(shared_bytes)) != 0) throw std::bad_alloc();
  team.shared.reset(std::memset(shared, 0xFF, static_cast<std::size_t>(shared_bytes)));
  team.id = id;
  team.running = m.team_size;
  team.at_barrier.clear();
  for (warp_state& warp : team.warps) warp.waiting.clear();
  for (int i = 0; i < m.team_size; ++i) {
    thread_state& thread = team.threads.at(static_cast<std::size_t>(i));
    thread.team = &team;
    thread.id = i;
    thread.copies.clear();
    thread_order& order = team.orders.at(static_cast<std::size_t>(i)) = {};
    order.id = thread_agent(id, i);
    thread.stack.restart(thread_main);
    team.at_barrier.push_back(&thread);
  }
  make_ready(team.at_barrier);
}

}  // namespace

std::uint32_t seed() {
  const char* const text = std::getenv("LEAGUE_EMULATOR_SEED");
  return text != nullptr ? static_cast<std::uint32_t>(std::stoul(text)) : 1;
}

void run(int device, int teams, int threads, int shared_bytes, const std::function<void()>& body) {
  if (teams < 1 || threads > most_threads) throw fault("the launch is not valid");
  const device_access access(device);
  machine& m = the_machine();
  m.body = &body;
  m.team_size = threads;
  m.runs_ahead = m.random() % 2 == 0;
  m.ready.clear();
  m.failure.clear();
  start_launch_order();
  std::vector<int> unstarted(static_cast<std::size_t>(teams));
  std::iota(unstarted.begin(), unstarted.end(), 0);
  std::shuffle(unstarted.begin(), unstarted.end(), m.random);

  int unfinished = teams;
  const auto start_next = [&](team_state& place) {
    if (unstarted.empty()) return;
    start_team(place, unstarted.back(), shared_bytes);
    unstarted.pop_back();
  };
  for (team_state& place : m.teams) start_next(place);
  while (!m.ready.empty() && m.failure.empty()) {
    m.current = take_ready();
    m.scheduler.switch_to(m.current->stack);
    if (m.current->team->running == 0) {
      --unfinished;
      start_next(*m.current->team);
    }
  }
  if (!m.failure.empty()) throw fault(m.failure);
  if (unfinished > 0) throw fault("deadlock: threads wait at a barrier or a warp instruction that others never reach");
}

int thread_id() { return the_machine().current->id; }
int team_id() { return the_machine().current->team->id; }
void* shared_memory() { return the_machine().current->team->shared.get(); }

void barrier() {
  team_state& team = *the_machine().current->team;
  const int size = the_machine().team_size;
  if (static_cast<int>(team.at_barrier.size()) == size - 1) order_at_barrier(team.orders.data(), size, true);
  meet(team.at_barrier, size);
}

void sync_warp() {
  team_state& team = *the_machine().current->team;
  const std::size_t warp = static_cast<std::size_t>(thread_id()) / lanes;
  if (team.warps[warp].waiting.size() == lanes - 1) order_at_barrier(&team.orders[warp * lanes], lanes, false);
  exchange("sync", &warp, sizeof warp);
}

void yield() {
  machine& m = the_machine();
  m.ready.push_back(m.current);
  std::swap(m.ready[m.random() % m.ready.size()], m.ready.back());  // or a warp that runs ahead could spin for ever
  suspend();
}

void raise(const char* what) {
  start_turn(nullptr);
  the_machine().failure =
      what + (" (team " + std::to_string(team_id()) + ", thread " + std::to_string(thread_id()) + ")");
  return_to_scheduler();
  std::abort();  // never resumed
}

const void* exchange(const char* instruction, const void* mine, std::size_t bytes) {
  const auto id = static_cast<std::size_t>(thread_id());
  warp_state& warp = the_machine().current->team->warps[id / lanes];
  if (warp.waiting.empty()) {
    warp.instruction = instruction;
    warp.side ^= 1;
  } else if (warp.instruction != instruction && std::strcmp(warp.instruction, instruction) != 0) {
    raise("the lanes of a warp are at different instructions");
  }
  char* const all = warp.operands[static_cast<std::size_t>(warp.side)].data();
  std::memcpy(all + id % lanes * bytes, mine, bytes);
  meet(warp.waiting, lanes);
  return all;
}

std::uint64_t ballot(bool vote) {
  const auto* const votes = static_cast<const bool*>(exchange("ballot", &vote, sizeof vote));
  std::uint64_t mask = 0;
  for (int lane = 0; lane < lanes; ++lane) mask |= std::uint64_t{votes[lane]} << lane;
  return mask;
}

void copy_async(void* to, const void* from, int bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from)) % size != 0) {
    raise("an asynchronous copy is not aligned");
  }
  thread_state& thread = *the_machine().current;
  pending_copy copy{to, {}, bytes, thread.groups};
  if (from != nullptr) {
    note_load(from, size);
    std::memcpy(copy.data.data(), from, size);
  }
  thread.copies.push_back(copy);
  std::memset(to, 0xFF, size);
}

void commit_copies() { ++the_machine().current->groups; }

void wait_for_copies(int pending_groups) {
  thread_state& thread = *the_machine().current;
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && copy->group + pending_groups < thread.groups; ++copy) {
    std::memcpy(copy->to, copy->data.data(), static_cast<std::size_t>(copy->bytes));
  }
  thread.copies.erase(thread.copies.begin(), copy);
}

}  // namespace league::emulator
