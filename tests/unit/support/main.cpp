// The tests' entry point. It includes nothing of league, so it is built without offload or optimisation.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using listener = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
using listener = Catch::TestEventListenerBase;
#endif

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "support/random_bits.hpp"

struct data_restarter : listener {
  using listener::listener;
  void testCaseStarting(const Catch::TestCaseInfo& /*test*/) override { league::test::restart_random_bits(); }
};

CATCH_REGISTER_LISTENER(data_restarter)

// With LEAGUE_TEST_SECONDS, a test that takes longer ends the program, and is named.
struct time_limiter : listener {
  using listener::listener;

  void testCaseStarting(const Catch::TestCaseInfo& test) override {
    const char* const seconds = std::getenv("LEAGUE_TEST_SECONDS");
    if (seconds == nullptr) return;
    static std::string last_words;
    alarm(0);
    last_words = "\nFAILED: out of time: " + test.name + "\n";
    std::fflush(stdout);
    std::signal(SIGALRM, [](int /*signal*/) {
      _exit(write(STDERR_FILENO, last_words.data(), last_words.size()) < 0 ? 1 : 124);
    });
    alarm(static_cast<unsigned>(std::strtoul(seconds, nullptr, 10)));
  }
};

CATCH_REGISTER_LISTENER(time_limiter)

int main(int argc, char** argv) {
  Catch::Session session;
#ifdef CATCH_CONFIG_RUNNER  // a filter that matches no test fails, as it does in version 3
  session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
  return session.run(argc, argv);
}
