// Around each test case: chooses the memory model, and checks that the kernels have left the pooled words zero.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using listener = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include <catch2/catch.hpp>
using listener = Catch::TestEventListenerBase;
#endif

#include <cstdio>
#include <cstdlib>

#include "emulator/memory.hpp"
#include "emulator/ordering.hpp"
#include "emulator/sites.hpp"

namespace league::emulator {
namespace {

class emulator_listener : public listener {
 public:
  using listener::listener;

  void testCaseStarting(const Catch::TestCaseInfo& test) override {
    const char* const wish = std::getenv("LEAGUE_EMULATOR_ORDERING");
    const auto has_tag = [&](const char* tag) { return test.tagsAsString().find(tag) != std::string::npos; };
    check_ordering(has_tag("[ordering]") || (wish != nullptr && *wish == '1' && !has_tag("[racy]")));
    name_ = test.name;
  }

  void testCaseEnded(const Catch::TestCaseStats& /*stats*/) override {
    print_sites(name_);
    if (are_pooled_words_zero()) return;
    std::printf("\nFAILED: a pooled counter is not zero after: %s\n", name_.c_str());
    std::fflush(stdout);
    std::_Exit(1);  // later kernels could wait for ever
  }

 private:
  std::string name_;
};

CATCH_REGISTER_LISTENER(emulator_listener)

}  // namespace
}  // namespace league::emulator
