// Runs a GPU kernel as a target region.
//
// A kernel is a trivially copyable class template with its arguments, `threads` (a multiple of 64), a `shared` struct
// and `void operator()(team, shared&) const`. It may name the instructions it needs in `runs_on`, and in other images
// then only reports that it is not there. A barrier follows it, so threads return together or after their last barrier.
// A user's type may be among its template arguments only as a named_t (core/unit.hpp).
#pragma once

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <vector>

#include <league/core/scratch.hpp>
#include <league/core/words.hpp>
#include <league/gpu/host_result.hpp>
#include <league/gpu/team.hpp>
#include <league/gpu/team_memory.hpp>

namespace league::detail::gpu {

// AMD's runtime launches at most 2^22 - 1 teams.
inline constexpr int most_teams_at_once = 1 << 21;

// Unoptimised code keeps some scalars on the OpenMP runtime's heap (see `local`), which has 8 MiB for all threads.
inline constexpr int most_unoptimised_threads = 4096;

struct no_shared {};

template <class Kernel, class = void>
inline constexpr unsigned isa_of = isa_any;

template <class Kernel>
inline constexpr unsigned isa_of<Kernel, std::void_t<decltype(Kernel::runs_on)>> = Kernel::runs_on;

// Told a team's size, ptxas takes all the registers that two such teams leave it. Otherwise it aims for more teams at
// once, and still does not spill. A kernel that must cover long waits asks for that with `using saves_registers =
// void`.
template <class Kernel, class = void>
inline constexpr bool hides_team_size = false;

template <class Kernel>
inline constexpr bool hides_team_size<Kernel, typename Kernel::saves_registers> = true;

// The base of a kernel that runs others.
template <class Kernel, class... Others>
struct traits_of {
  static_assert(((Others::threads == Kernel::threads) && ...), "league: the kernels of a launch have one team size");
  static constexpr int threads = Kernel::threads;
  static constexpr unsigned runs_on = (isa_of<Kernel> & ... & isa_of<Others>);
  using saves_registers = std::conditional_t<(hides_team_size<Kernel> || ... || hides_team_size<Others>), void, int>;
};

// libomptarget silently shrinks a launch to these variables, which it reads once.
struct environment_limits {
  int teams = read("OMP_NUM_TEAMS", most_teams_at_once);
  int threads = read("OMP_TEAMS_THREAD_LIMIT", 1024);

  static const environment_limits& get() {
    static const environment_limits limits;
    return limits;
  }

  static int read(const char* variable, int most) {
    const char* const text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): league never sets one
    int value = 0;
    if (text != nullptr) std::from_chars(text + std::strspn(text, " \t\n\v\f\r+"), text + std::strlen(text), value);
    return value > 0 && value < most ? value : most;
  }
};

// Calls run(std::integral_constant<isa, ...>) with the device's instructions.
template <class Unit, class Run>
void with_isa(const site<Unit>& at, const Run& run) {
  if (at.facts.instructions == isa_mma) {
    run(std::integral_constant<isa, isa_mma>{});
  } else if (at.facts.instructions == isa_mfma) {
    run(std::integral_constant<isa, isa_mfma>{});
  } else {
    run(std::integral_constant<isa, isa_plain>{});
  }
}

// Whether to run the kernels for isa_wgmma. LEAGUE_HOPPER=0 turns them off.
template <class Unit>
bool uses_hopper(const site<Unit>& at) {
  static const char* const wish = std::getenv("LEAGUE_HOPPER");  // NOLINT(concurrency-mt-unsafe)
  if (!at.facts.has_wgmma || wish == nullptr || *wish == '\0') return at.facts.has_wgmma;
  const std::string_view text = wish;
  if (text != "0" && text != "1") fail<device_error>(at.operation, ": LEAGUE_HOPPER is '", wish, "'; set it to 0 or 1");
  return text == "1";
}

// What a kernel writes to `report` in an image that lacks its instructions. The machine-code check looks for it;
// its halves are NaNs, so that ptxas cannot spell it as a pair of 16-bit floats.
inline constexpr int kernel_is_missing = 0x7fe17fe3;

// As `first_team`: do not run, but write the runtime's share of team memory to `report`.
inline constexpr index_t measure_shared = -1;

template <unsigned Isa, class Arch>
inline constexpr bool is_in_image = (Isa & (Arch::instructions | (LEAGUE_HOPPER_PASS ? isa_wgmma : 0U))) != 0;

// Whether a kernel's ring may be shorter than its type says, in this image. Hopper's never are.
template <class Kernel>
inline constexpr bool is_measured = whole_shared_bytes<Kernel> > sure_shared_bytes&& isa_of<Kernel> != isa_wgmma &&
                                    !has_static_array<Kernel>(LEAGUE_HOPPER_PASS != 0);

template <unsigned Isa, class Kernel, class Arch = current_arch, class... Words>
[[gnu::always_inline]] inline void enter([[maybe_unused]] index_t first_team, [[maybe_unused]] std::uint64_t report,
                                         [[maybe_unused]] Words... words) {
#if LEAGUE_GPU_PASS || defined(LEAGUE_GPU_EMULATOR)
  if constexpr (is_in_image<Isa, Arch>) {
    if (is_measured<Kernel> && first_team == measure_shared) {
      *Arch::global(bit_cast<int*>(report)) = Arch::static_shared_bytes();
    } else {
      from_words<Kernel>(words...).kernel(team(first_team + Arch::team_id()), *shared_of<Kernel, Arch>());
    }
  } else {
    *Arch::global(bit_cast<int*>(report)) = kernel_is_missing;
  }
#endif
}

// `report` is otherwise a flag on the host, set if the region runs on the host or in an image that lacks the kernel.
[[gnu::always_inline]] inline void report_host([[maybe_unused]] index_t first_team,
                                               [[maybe_unused]] std::uint64_t report) {
#if !LEAGUE_GPU_PASS
  if (first_team != measure_shared) __atomic_store_n(bit_cast<int*>(report), 1, __ATOMIC_RELAXED);
#endif
}

// The `if` clause of the region's `parallel`. Every thread of the team evaluates it (core/probe.hpp checks that), and
// so does the host.
//
// A kernel that holds no type of the user's runs here, to nearly the same code as in the body. LLVM's link inlines
// every body into the runtime's dispatcher, 35 times, and then the dispatcher into every kernel, which takes quadratic
// time. A user's code must be in the body: there a `parallel` of its own is nested, and omp_get_thread_num counts the
// team.
//
// A static array of team memory is reserved here for all. When a program nests a `parallel`, every kernel may call
// every body, and would get the static arrays of them all.
template <unsigned Isa, class Kernel, class Arch = current_arch, class... Words>
[[gnu::always_inline]] inline bool clause([[maybe_unused]] index_t first_team, [[maybe_unused]] std::uint64_t report,
                                          [[maybe_unused]] Words... words) {
  if constexpr (is_in_image<Isa, Arch> && has_static_array<Kernel>(LEAGUE_HOPPER_PASS != 0))
    Arch::template reserve_large_memory<whole_shared_bytes<Kernel>>();
  if constexpr (!may_hold_users_code<Kernel>) enter<Isa, Kernel>(first_team, report, words...);
  return true;
}

template <class Unit, unsigned Isa, class Kernel, class... Words>
void region([[maybe_unused]] int number, [[maybe_unused]] int teams, [[maybe_unused]] int shared_bytes,
            index_t first_team, std::uint64_t report, [[maybe_unused]] Words... words) {
#if defined(LEAGUE_GPU_EMULATOR)
  current_arch::run(number, teams, Kernel::threads, shared_bytes, Isa,
                    [&] { enter<Isa, Kernel>(first_team, report, words...); });
#elif LEAGUE_TARGET_REGIONS
  if constexpr (hides_team_size<Kernel>) {
    int threads = Kernel::threads;
#pragma omp target teams num_teams(teams) thread_limit(threads) device(number) ompx_dyn_cgroup_mem(shared_bytes)
#pragma omp parallel if (clause<Isa, Kernel>(first_team, report, words...))
    {
      if constexpr (may_hold_users_code<Kernel>) enter<Isa, Kernel>(first_team, report, words...);
      report_host(first_team, report);
    }
  } else {
#pragma omp target teams num_teams(teams) thread_limit(Kernel::threads) device(number) ompx_dyn_cgroup_mem(shared_bytes)
#pragma omp parallel if (clause<Isa, Kernel>(first_team, report, words...))
    {
      if constexpr (may_hold_users_code<Kernel>) enter<Isa, Kernel>(first_team, report, words...);
      report_host(first_team, report);
    }
  }
#else
  report_host(first_team, report);
#endif
}

LEAGUE_BEGIN_INLINE

// Runs a kernel that is too large for a launch's parameters, from a copy in device memory.
template <class Kernel>
struct stored_kernel : traits_of<Kernel> {
  using shared = typename Kernel::shared;

  const Kernel* kernel;

  void operator()(team t, shared& s) const { (*t.global(kernel))(t, s); }
};

LEAGUE_END_INLINE

template <class Unit, class Kernel, std::size_t... W>
void start(const site<Unit>& at, int teams, int shared_bytes, index_t first_team, void* report, const Kernel& kernel,
           std::index_sequence<W...> /*words*/) {
  static_assert(Kernel::threads % 64 == 0, "league: a team is whole warps on both vendors");
  static_assert(whole_shared_bytes<Kernel> <= most_shared_bytes,
                "league: a team has at most 164 KiB, or 222 KiB from LLVM 22 on");
  if constexpr (word_count<Kernel> > max_kernel_words) {
    const scratch<Kernel> copy(at, 1);
    transfer(at.operation, device::host(), &kernel, at.where, copy.data(), sizeof kernel);
    gpu::start(at, teams, shared_bytes, first_team, report, stored_kernel<Kernel>{{}, copy.data()},
               std::index_sequence<0>{});
  } else {
    const auto packed = to_words(kernel);
    region<Unit, isa_of<Kernel>, Kernel>(at.where.number(), teams, shared_bytes, first_team,
                                         bit_cast<std::uint64_t>(report), packed.words[W]...);
  }
}

// Throws if no team of this size can run.
template <class Unit>
int teams_at_once(const site<Unit>& at, int threads) {
  if (!at.facts.is_spmd) {
    fail<device_error>(at.operation, ": the compiler of ", Unit::file,
                       " does not start all of a team's threads with its kernel (SPMD mode); use clang 19 or 22");
  }
  const environment_limits& limits = environment_limits::get();
  if (limits.threads < threads) {
    fail<device_error>(at.operation, ": OMP_TEAMS_THREAD_LIMIT is ", limits.threads, ", but the kernel needs teams of ",
                       threads, " threads; raise it or unset it");
  }
  if (at.facts.optimised) return limits.teams;
  if (at.facts.kind == device_kind::amd) {
    fail<device_error>(
        at.operation, ": the GPU code of ", Unit::file,
        " is not optimised, and would exhaust the heap of AMD's OpenMP runtime, which never frees; compile with "
        "-O2 -Xarch_host -O0 and link with -O2, or use league::league");
  }
  return min(limits.teams, most_unoptimised_threads / threads);
}

// Returns when all `teams` have finished. They may run in any order, and not all at once. Each has the first
// `shared_bytes` of its `shared` struct.
template <class Unit, class Kernel>
void launch(const site<Unit>& at, index_t teams, const Kernel& kernel, int shared_bytes = whole_shared_bytes<Kernel>) {
  const index_t at_once = teams_at_once(at, Kernel::threads);
  const int asked = gpu::bytes_to_ask<Kernel>(at, shared_bytes);
  const host_result<int> is_missing(at);
  for (index_t first = 0; first < teams; first += at_once) {
    gpu::start(at, static_cast<int>(min(teams - first, at_once)), asked, first, is_missing.data(), kernel,
               std::make_index_sequence<word_count<Kernel>>{});
    if (is_missing.value() != 0) {
      fail<device_error>(at.operation, ": the code of ", Unit::file, " that ", describe(at.where),
                         " has loaded lacks a kernel; if that file is built twice into this program, for different "
                         "GPUs, compile one with -DLEAGUE_UNIT=2");
    }
  }
}

// The team memory that the OpenMP runtime takes in a kernel. Measured once for each kernel and device.
template <class Unit, class Kernel>
int shared_bytes_taken(const site<Unit>& at, const Kernel& kernel) {
  static auto& known = *new std::vector<std::atomic<int>>(static_cast<std::size_t>(omp_get_num_devices()));
  std::atomic<int>& one_more = known[static_cast<std::size_t>(at.where.number())];
  if (one_more == 0) {
    const host_result<int> taken(at);
    gpu::start(at, 1, 0, measure_shared, taken.data(), kernel, std::make_index_sequence<word_count<Kernel>>{});
    one_more = taken.value() + 1;
  }
  return one_more - 1;
}

// How many stages a kernel gets of the ring that ends its `shared` struct, and has `most`. Beyond two, it gets only
// what leaves room for `teams` on a processor.
template <class Stage, class Unit, class Kernel>
int stages_that_fit(const site<Unit>& at, const Kernel& kernel, int most, int teams) {
  constexpr int whole = whole_shared_bytes<Kernel>;
  if (has_static_array<Kernel>(at.facts.has_wgmma) || whole <= at.facts.team_bytes / teams - most_runtime_bytes)
    return most;
  // Where the runtime holds a team to 48 KiB, a processor has room for two.
  const int share = max(at.facts.team_bytes / teams, default_shared_bytes);
  const int lacking = is_measured<Kernel> ? whole + gpu::shared_bytes_taken(at, kernel) - share : 0;
  return max(2, most - ceil_div(max(lacking, 0), bytes_of<Stage>));
}

}  // namespace league::detail::gpu
