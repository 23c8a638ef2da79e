// The memory model must be able to fail: each link of a chain between two teams is left out in turn. And the checks
// between tests must see a counter that was not cleared.
#include <league/gpu/counters.hpp>
#include <league/gpu/task_queue.hpp>

#include "emulator/memory.hpp"
#include "support/devices.hpp"
#include "support/line.hpp"

namespace league::test {
namespace {

namespace gpu = detail::gpu;

enum class missing { nothing, first_barrier, release, acquire, second_barrier };
enum class hazard { load_after_store, store_after_load, store_after_store, same_store, atomics };

// The last thread of team 0 touches a word, and then that of team 1 does. Their first threads pass a flag.
template <class Word = int>
struct message_kernel {
  using shared = gpu::no_shared;
  static constexpr int threads = 128;

  Word* words;  // the message, the flag and what was read, 8 bytes apart
  missing link;
  hazard kind;

  void operator()(gpu::team t, shared& /*none*/) const { t.index() == 0 ? send(t) : receive(t); }

  void send(gpu::team t) const {
    if (t.thread() == threads - 1) {
      if (kind == hazard::atomics) {
        gpu::atomic_ref(words).store_relaxed(1);
      } else {
        kind == hazard::store_after_load ? words[4] = words[0] + 1 : words[0] = 1;
      }
    }
    if (link != missing::first_barrier) t.barrier();
    if (t.thread() > 0) return;
    if (link != missing::release) gpu::fence();
    gpu::atomic_ref(words + 2).store_relaxed(1);
  }

  void receive(gpu::team t) const {
    if (t.thread() == 0) {
      while (gpu::atomic_ref(words + 2).load_relaxed() == 0) continue;
      if (link != missing::acquire) gpu::fence();
    }
    if (link != missing::second_barrier) t.barrier();
    if (t.thread() < threads - 1) return;
    if (kind == hazard::atomics) {
      words[4] = gpu::atomic_ref(words).load_relaxed();
    } else {
      kind == hazard::load_after_store ? words[4] = words[0] : words[0] = kind == hazard::same_store ? 1 : 2;
    }
  }
};

int pass_message(missing link, hazard kind) {
  const std::vector<int> zeros(5);
  auto words = to_device(device(0), view_of(zeros));
  gpu::launch(site_of(device(0)), 2, message_kernel<>{words.data(), link, kind});
  return to_vector(words)[4];
}

TEST_CASE("the emulator reports a race if any link between two teams is missing", "[ordering]") {
  const hazard kind = GENERATE(hazard::load_after_store, hazard::store_after_load, hazard::store_after_store);
  CHECK_NOTHROW(pass_message(missing::nothing, kind));
  for (const missing link : {missing::first_barrier, missing::release, missing::acquire, missing::second_barrier}) {
    CHECK_THROWS_WITH(pass_message(link, kind), contains("data race"));
    CHECK_NOTHROW(pass_message(link, hazard::same_store));
  }
}

TEST_CASE("an atomic load is sometimes out of date, unless a chain orders it", "[ordering]") {
  const missing link = GENERATE(missing::nothing, missing::release, missing::acquire);
  int fresh = 0;
  for (int i = 0; i < 40; ++i) fresh += pass_message(link, hazard::atomics);
  CHECK((fresh == 40) == (link == missing::nothing));
  CHECK(fresh > 0);
}

TEST_CASE("a pooled counter that is left above zero is found") {
  const auto at = site_of(device(1));
  const auto spoil = [&](std::uint64_t* word) {
    const std::uint64_t one = 1;
    detail::transfer("test", device::host(), &one, at.where, word, sizeof one);
  };
  spoil(gpu::tagged_words(at, 9).data() + 8);
  CHECK(emulator::are_pooled_words_zero());
  GENERATE(false, true) ? spoil(gpu::tagged_words(at, 9).data()) : spoil(gpu::zeroed_words(at, 9).data() + 8);
  CHECK_FALSE(emulator::are_pooled_words_zero());
  release_scratch(at.where);
}

}  // namespace
}  // namespace league::test
