// Starts the blocks of a launch, interleaves their warps and detects deadlock.
#include <cfenv>
#include <list>

#include "observe.h"

namespace ptxsim {
namespace {

// Few blocks are resident, to stay in cache; more join, up to the device's limit, when all of them spin.
constexpr u64 kUsualResidents = 6;
constexpr u32 kPollsWhenStuck = 3;
// Deadlock: this many fruitless polls, or this many instructions, while memory stays the same.
constexpr u64 kDeadlockPolls = 2'000'000, kDeadlockInstructions = 1'000'000'000;
constexpr u64 kSlowInstructions = 5'000'000;

// Register files and stacks are reused, since fresh pages are slow to fault in.
struct Storage {
  std::unique_ptr<Row[]> rows;
  size_t count = 0;
};
auto& spareStorage() {
  static auto& spare = *new std::vector<Storage>;
  return spare;
}
Storage takeStorage(size_t count) {
  for (auto& spare = spareStorage(); !spare.empty();) {
    Storage s = std::move(spare.back());
    spare.pop_back();
    if (s.count >= count) return s;
  }
  return {std::unique_ptr<Row[]>(new Row[count]), count};
}

// A seeded permutation of 0..size-1 that needs no table.
u64 shuffledIndex(u64 i, u64 size, u64 key) {
  const unsigned half = (std::bit_width(size) + 1) / 2;
  do {
    u64 left = i >> half, right = i & lowBits(half);
    for (u64 round = 0; round < 4; ++round) {
      left ^= mix(right + mix(key + round)) & lowBits(half);
      std::swap(left, right);
    }
    i = left << half | right;
  } while (i >= size);
  return i;
}

// LLVM's reduction across teams makes later teams wait for earlier ones, so they must start in order.
bool reducesAcrossTeams(const Kernel& kernel) {
  constexpr size_t reductionSizeAt = 20;
  const Variable* environment = kernel.module.find(std::string(kernel.function.name) + "_kernel_environment").variable;
  u32 size = 0;
  if (environment && environment->initial.size() >= reductionSizeAt + sizeof size)
    std::memcpy(&size, &environment->initial[reductionSizeAt], sizeof size);
  return size != 0;
}

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch),
        total_(u64(launch.grid[0]) * launch.grid[1] * launch.grid[2]),
        key_(launch.random.next()),
        capacity_(options().resident
                      ? options().resident
                      : options().sms * launch.kernel.blocksPerSm(launch.threadCount(), launch.dynamicShared)) {}

  void run() {
    fillTo(kUsualResidents);
    for (u64 turns = 0; !residents_.empty();) {
      Random& random = launch_.random;
      Warp& w = *launch_.ready[random.below(launch_.ready.size())];
      if (w.turnsToSkip) {
        --w.turnsToSkip;
        continue;
      }
      w.budget = 1 + random.below(4 << random.below(10));  // from single steps to long runs
      runWarp(w);
      Block& block = *w.block;
      if (!w.live) retire(w);
      if (!block.liveWarps)
        finish(block);
      else if (block.blockedWarps == block.liveWarps)
        deadlock("every warp of the block waits at a barrier", &block);
      if (++turns > 64 + launch_.ready.size()) turns = 0, checkProgress();
    }
  }

 private:
  struct Resident {
    Block block;
    std::vector<Storage> storage;
  };

  void fillTo(u64 count) {
    while (residents_.size() < std::min(count, capacity_) && started_ < total_) start();
  }

  void start() {
    Kernel& kernel = launch_.kernel;
    const Dim& grid = launch_.grid;
    const u64 n = inOrder_ ? started_ : shuffledIndex(started_, total_, key_);
    ++started_;
    Resident& resident = residents_.emplace_back();
    Block& block = resident.block;
    block.id = {u32(n % grid[0]), u32(n / grid[0] % grid[1]), u32(n / grid[0] / grid[1])};
    block.shared.assign(kSharedStart + kernel.staticShared + launch_.dynamicShared, 0xFF);
    const u32 threads = launch_.threadCount();
    if (options().race) block.race = std::make_shared<RaceCheck>(threads, block.shared.size());
    const size_t predRows = kernel.preds * sizeof(u32) / sizeof(Row) + 1,
                 stackRows = 32 * size_t(kernel.localBytes) / sizeof(Row) + 1;
    for (u32 first = 0; first < threads; first += 32) {
      Warp& w = block.warps.emplace_back();
      w.registers = resident.storage.emplace_back(takeStorage(kernel.rows + predRows + stackRows)).rows.get();
      w.preds = reinterpret_cast<u32*>(w.registers + kernel.rows);
      w.localMemory = reinterpret_cast<u8*>(w.registers + kernel.rows + predRows);
      w.constants = kernel.constants.data();
      w.block = &block;
      w.launch = &launch_;
      w.index = block.liveWarps++;
      w.live = lowBits(std::min(32u, threads - first));
      w.preds[kTruePred] = kAllLanes;
      w.stackTop.fill(kLocalStart);
      w.groups.push_back({kernel.root.routine->entry, w.live, &kernel.root});
      enterFrame(w, w.live, *kernel.root.routine);
      launch_.ready.push_back(&w);
    }
    ++launch_.epoch;
  }

  void retire(Warp& w) {
    std::erase(launch_.ready, &w);
    --w.block->liveWarps;
    releaseBarriers(*w.block);
  }

  void finish(Block& block) {
    finishAsync(block);
    const auto it = std::find_if(residents_.begin(), residents_.end(), [&](Resident& r) { return &r.block == &block; });
    for (Storage& s : it->storage)
      if (spareStorage().size() < 256) spareStorage().push_back(std::move(s));
    residents_.erase(it);
    fillTo(kUsualResidents);
  }

  void checkProgress() {
    if (launch_.epoch != quietEpoch_) {
      quietEpoch_ = launch_.epoch;
      quietSince_ = launch_.instructions;
      launch_.idlePolls = 0;
      return;
    }
    const u64 quiet = launch_.instructions - quietSince_;
    const bool stuck = std::all_of(launch_.ready.begin(), launch_.ready.end(), [&](const Warp* w) {
      return w->idleEpoch == launch_.epoch && w->idlePolls >= kPollsWhenStuck;
    });
    if (started_ < total_ && residents_.size() < capacity_) {
      if (stuck || quiet > kSlowInstructions) fillTo(residents_.size() * 5 / 4 + 1);
    } else if ((stuck && launch_.idlePolls > kDeadlockPolls) || quiet > kDeadlockInstructions) {
      std::string why = "all resident blocks spin and memory no longer changes";
      if (started_ < total_)
        why += format("; %lu of %lu blocks have not started, as only %lu fit at once", total_ - started_, total_,
                      capacity_) +
               (inOrder_ ? "" : " (blocks start in random order; see PTXSIM_ORDER)");
      deadlock(why, launch_.ready[0]->block);
    }
  }

  [[noreturn]] void deadlock(const std::string& why, const Block* block) {
    std::map<const Instr*, std::string> places;
    const Warp* example = nullptr;
    for (const Warp& w : block->warps) {
      if (!w.live || !w.at) continue;
      places[w.at] += format(" %u", w.index);
      if (!example) example = &w;
    }
    std::string text = "deadlock: " + why;
    for (const auto& [at, warps] : places) text += "\n  warps" + warps + " are at " + describe(*at);
    fault(*example, std::countr_zero(example->live), text);
  }

  Launch& launch_;
  const u64 total_, key_, capacity_;
  const bool inOrder_ = options().risingOrder || reducesAcrossTeams(launch_.kernel);
  u64 started_ = 0, quietEpoch_ = 0, quietSince_ = 0;
  std::list<Resident> residents_;
};

}  // namespace

void runLaunch(Launch& launch) {
  std::fenv_t hostMode;  // the program may have changed rounding or turned subnormals off
  std::fegetenv(&hostMode);
  std::fesetenv(FE_DFL_ENV);
  Scheduler(launch).run();
  std::fesetenv(&hostMode);
  if (launch.stats) ++launch.stats->launches, launch.stats->instructions += launch.instructions;
}

void suspend(Warp& w) {
  auto& ready = w.launch->ready;
  *std::find(ready.begin(), ready.end(), &w) = ready.back();
  ready.pop_back();
  ++w.block->blockedWarps;
  w.budget = 0;
}

void resume(Warp& w) {
  w.launch->ready.push_back(&w);
  --w.block->blockedWarps;
}

void noteIdle(Warp& w) {
  if (w.idleEpoch != w.launch->epoch) w.idleEpoch = w.launch->epoch, w.idlePolls = 0;
  ++w.idlePolls;
  ++w.launch->idlePolls;
}

void notePoll(Warp& w, u64 signature) {
  auto& seen = w.recentPolls[mix(signature) % w.recentPolls.size()];
  if (std::find(seen.begin(), seen.end(), signature) == seen.end()) {
    seen = {signature, seen[0], seen[1], seen[2]};
    w.idlePolls = 0;
    return;
  }
  noteIdle(w);
  w.budget = 0;
  w.parkRequested = ++w.repeats % 8 == 0;
}

std::string describe(const Instr& instr) { return instr.routine->function->unit->quote(instr.line); }

void fault(const Warp& w, int lane, const std::string& what) {
  const Kernel& kernel = w.launch->kernel;
  const Dim &id = w.block->id, &size = w.launch->threads;
  const u32 t = w.thread(lane);
  std::string text = what + "\n  kernel " + readable(kernel.function.name) +
                     format("\n  block (%u,%u,%u) thread (%u,%u,%u) PTXSIM_SEED=%lu", id[0], id[1], id[2], t % size[0],
                            t / size[0] % size[1], t / size[0] / size[1], options().seed);
  if (w.at) text += "\n  " + describe(*w.at);
  for (const Group& g : w.groups)
    for (const CallPath* p = g.path; g.mask >> lane & 1 && p->caller && p->depth + 8 > g.path->depth; p = p->caller)
      text += format("\n  in %s, called at line %u", readable(p->routine->function->name).c_str(),
                     kernel.code[p->site].line);
  die(text);
}

}  // namespace ptxsim
