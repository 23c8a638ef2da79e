#include "../../../src/info/reasons.hpp"

#include "support/catch.hpp"

using namespace league::info;
using league::test::contains;

TEST_CASE("code runs on its own GPU, and NVIDIA's on later ones of its major version") {
  CHECK(runs_on("sm_80", "sm_86"));
  CHECK(runs_on("sm_90a", "sm_90"));
  CHECK(runs_on("gfx90a", "gfx90a"));
  CHECK_FALSE(runs_on("sm_86", "sm_80"));
  CHECK_FALSE(runs_on("sm_80", "sm_90"));
  CHECK_FALSE(runs_on("gfx90a", "gfx942"));
  CHECK_FALSE(runs_on("x86_64", "sm_90"));
}

TEST_CASE("each cause of an unused GPU is named, and no other") {
  const build_report build{{"gfx942"}, true, false};
  const vendor_report sound{"AMD", 2, {"gfx942", "gfx942"}, "", ""};
  const auto only = [](const std::vector<std::string>& reasons) { return reasons.size() == 1 ? reasons[0] : ""; };
  CHECK(reasons_unused(build, sound, 2).empty());
  CHECK(reasons_unused(build, {"AMD", 0, {}, "no driver", ""}, 0).empty());
  CHECK_THAT(only(reasons_unused({{"gfx90a"}, true, false}, sound, 0)), contains("add gfx942 to LEAGUE_GPU_ARCHS"));
  CHECK_THAT(only(reasons_unused({{"gfx942"}, true, true}, sound, 0)), contains("OMP_TARGET_OFFLOAD"));
  CHECK_THAT(reasons_unused({{}, false, false}, sound, 0).at(0), contains("clang 19"));
  CHECK(only(reasons_unused(build, {"AMD", 1, {}, "no driver", ""}, 0)) == "no driver");
  CHECK_THAT(only(reasons_unused(build, {"AMD", 2, {"gfx942"}, "", "X='1'"}, 1)), contains("X='1' may hide"));
  CHECK_THAT(only(reasons_unused(build, {"AMD", 2, {"gfx942"}, "", ""}, 1)), contains("does not offer every card"));
  CHECK_THAT(only(reasons_unused(build, sound, 0)), contains("did not load"));
}
