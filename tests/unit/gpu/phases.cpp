// The mechanisms that put a call into one launch: phases, tallies, the last team, and the pooled words under them.
#include <league/gpu/box.hpp>
#include <league/gpu/last_team.hpp>
#include <league/gpu/phases.hpp>

#include "support/devices.hpp"
#include "support/line.hpp"
#include "support/spans.hpp"

namespace league::test {
namespace {

namespace gpu = detail::gpu;

constexpr int team_size = 128;

// Element i of `to` becomes one more than the element as far from the end of `from`, which another team wrote.
template <class T = index_t>
struct mirror_kernel {
  using shared = gpu::no_shared;
  static constexpr int threads = team_size;

  const T* from;
  T* to;
  index_t n;
  T* teams_run;

  void operator()(gpu::team t, shared& /*none*/) const {
    const index_t i = t.index() * threads + t.thread();
    t.global(to)[i] = t.global(from)[n - 1 - i] + 1;
    if (t.thread() == threads - 1) gpu::atomic_ref(t.global(teams_run)).fetch_add(1);
  }
};

template <class Span = span>
struct join_kernel {
  static constexpr int threads = team_size;
  using shared = typename gpu::partial_totals<Span>::template shared<threads>;

  gpu::partial_totals<Span> partials;
  join_spans join;
  Span* result;

  void operator()(gpu::team t, shared& s) const {
    if (t.thread() == threads - 1) partials.store(t, t.index(), unit_span{}(static_cast<int>(t.index())));
    detail::local<Span> total{};
    if (partials.combine(t, s, join, total) && t.thread() == 0) *t.global(result) = total;
  }
};

// Its arguments fill a launch's parameters by themselves.
template <class T = index_t>
struct wide_kernel {
  using shared = gpu::no_shared;
  static constexpr int threads = team_size;
  static constexpr int count = detail::max_kernel_words - 1;

  T terms[count];
  T* total;

  void operator()(gpu::team t, shared& /*none*/) const {
    if (t.thread() < count) gpu::atomic_ref(t.global(total)).fetch_add(terms[t.thread()]);
  }
};

// Counts the stores of a line's team that lies 2^32 elements further on.
template <class T = index_t>
struct far_team_kernel {
  struct counted : gpu::moves<T> {
    using loaded = T;

    T* stores;

    static index_t size() { return 100; }
    static T load(gpu::team /*t*/, index_t /*i*/) { return 1; }
    void store(gpu::team t, index_t /*i*/, T x) const { gpu::atomic_ref(t.global(stores)).fetch_add(x); }
  };

  using kernel = gpu::line_kernel<counted>;
  using shared = gpu::no_shared;
  static constexpr int threads = kernel::threads;

  kernel visit;

  void operator()(gpu::team t, shared& s) const { visit(t.as((index_t{1} << 32) / kernel::tile), s); }
};

TEST_CASE("each phase sees all that the earlier ones wrote, call after call", "[gpu][ordering]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  for (const index_t teams : {index_t{1}, index_t{2}, index_t{7}, index_t{40}, gpu::most_queued_teams / 3 + 1}) {
    CAPTURE(teams);
    const index_t n = teams * team_size;
    line<index_t> a(generate(n, [](index_t i) { return 10 * i; }));
    line<index_t> b(n);
    const gpu::tally<index_t> run(at);
    const gpu::phase there{teams, mirror_kernel<>{a.there().data(), b.there().data(), n, run.data()}};
    const gpu::phase back{teams, mirror_kernel<>{b.there().data(), a.there().data(), n, run.data()}};
    gpu::launch_phases(at, run, there, back, there);
    REQUIRE(run.value() == 3 * teams);
    REQUIRE(first_difference(b.result(), generate(n, [&](index_t i) { return 10 * (n - 1 - i) + 3; })) == -1);
  }
}

TEST_CASE("a guarded phase runs only if no earlier one set its word", "[gpu][ordering]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  const index_t first_teams = GENERATE(0, 3);
  const index_t n = 3 * team_size;
  line<index_t> a(std::vector<index_t>(n, 5));
  line<index_t> b(n);
  line<index_t> c(std::vector<index_t>(n, 0));
  const gpu::tally<gpu::vec<index_t, 2>> run(at);
  auto* const words = reinterpret_cast<index_t*>(run.data());
  gpu::launch_phases(
      at, run, gpu::phase{first_teams, mirror_kernel<>{a.there().data(), b.there().data(), n, words}},
      gpu::unless_set(words, gpu::phase{3, mirror_kernel<>{a.there().data(), c.there().data(), n, words + 1}}));
  CHECK(run.value().v[0] == first_teams);
  CHECK(run.value().v[1] == 3 - first_teams);
  CHECK(c.result() == std::vector<index_t>(n, first_teams == 0 ? 6 : 0));
}

TEST_CASE("phases run whose arguments are more than a launch's parameters hold", "[gpu]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  const gpu::tally<index_t> total(at);
  wide_kernel<> kernel{{}, total.data()};
  for (int i = 0; i < kernel.count; ++i) kernel.terms[i] = i + 1;
  gpu::launch_phases(at, total, gpu::phase{2, kernel}, gpu::phase{1, kernel});
  CHECK(total.value() == 3 * kernel.count * (kernel.count + 1) / 2);
}

TEST_CASE("a team stores nothing, however far past a line's end it lies", "[gpu]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  const gpu::tally<index_t> stores(at);
  gpu::launch_phases(at, stores, gpu::phase{1, far_team_kernel<>{{{{}, stores.data()}}}});
  CHECK(stores.value() == 0);
}

TEST_CASE("the last team combines every team's part, in order", "[gpu][ordering]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  for (const int teams : {1, 2, 3, 33, team_size, team_size + 1, 300}) {
    line<int> misused(std::vector{0});
    const gpu::host_result<span> result(at);
    const gpu::partial_space<span> space(at, teams, teams);
    gpu::launch(at, teams, join_kernel<>{space.totals(), {misused.there().data()}, result.data()});
    REQUIRE(result.value() == span{0, teams});
    misused.require_untouched();
  }
}

TEST_CASE("words that an exception passes do not return to the pool", "[gpu]") {
  const auto at = site_of(device::preferred());
  const auto spoil_and_throw = [&] {
    const gpu::zeroed_words words(at, 1);
    const std::uint64_t one = 1;
    detail::transfer("test", device::host(), &one, at.where, words.data(), sizeof one);
    throw device_error("an early end");
  };
  release_scratch(at.where);
  REQUIRE_THROWS_AS(spoil_and_throw(), device_error);
  const gpu::zeroed_words words(at, 1);
  CHECK(detail::fetch("test", at.where, words.data()) == 0);
}

TEST_CASE("a block of tagged words is replaced before its tags repeat", "[gpu]") {
  const auto at = site_of(device::preferred());
  release_scratch(at.where);
  static_cast<void>(gpu::tagged_words(at, 1));
  detail::scratch_block block = detail::scratch_pool::of(at.where).take(1, detail::block_contents::tagged);
  block.uses = 0xfffffffeU;
  detail::scratch_pool::give_back(std::move(block));
  CHECK(gpu::tagged_words(at, 1).tag() == 0xffffffffU);
  CHECK(gpu::tagged_words(at, 1).tag() == 1);
}

}  // namespace
}  // namespace league::test
