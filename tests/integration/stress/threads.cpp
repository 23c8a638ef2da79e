#include <future>

#include "stress/operations.hpp"
#include "support/catch.hpp"

namespace league::test {

TEST_CASE("eight host threads that call every operation at once get one thread's bits", "[stress]") {
  constexpr std::size_t threads = 8;
  const device where = device::preferred();
  const std::vector<operation>& list = all_operations();

  // Threads start in pairs, so that an operation meets itself as well as others. The emulator has time for a part.
  const std::size_t turns = where.is_host() ? list.size() : 3;
  const auto place = [&](std::size_t thread, std::size_t turn) { return (thread / 2 * 3 + turn) % list.size(); };
  std::future<std::vector<std::string>> futures[threads];
  for (std::size_t thread = 0; thread < threads; ++thread) {
    futures[thread] = std::async(std::launch::async, [&, thread] {
      std::vector<std::string> results(turns);
      for (std::size_t turn = 0; turn < turns; ++turn) results[turn] = run_plainly(list[place(thread, turn)], where);
      return results;
    });
  }
  for (const auto& future : futures) future.wait();

  std::vector<std::string> alone(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) alone[i] = run_plainly(list[i], where);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    const std::vector<std::string> results = futures[thread].get();
    for (std::size_t turn = 0; turn < turns; ++turn) {
      CAPTURE(thread, list[place(thread, turn)].name);
      const bool has_same_bits = results[turn] == alone[place(thread, turn)];
      CHECK(has_same_bits);
    }
  }
}

}  // namespace league::test
