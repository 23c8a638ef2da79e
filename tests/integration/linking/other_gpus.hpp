// A call that runs a Hopper kernel where its own file has one, and says which kernel ran.
#pragma once

#include <string>

#include <league/gpu/launch.hpp>

template <unsigned Isa>
struct write_isa {
  static constexpr int threads = 128;
  static constexpr unsigned runs_on = Isa;

  struct shared {
    unsigned unused;
  };

  unsigned* out;

  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    if (t.thread() == 0) *t.global(out) = Isa;
  }
};

template <class Unit = league::detail::this_unit>
std::string kernel_that_runs(bool insists_on_hopper = false) {
  using namespace league::detail;
  try {
    const site<Unit> at("test", league::device(0));
    const scratch<unsigned> out(at, 1);
    if (at.facts.has_wgmma || insists_on_hopper) {
      gpu::launch(at, 1, write_isa<isa_wgmma>{out.data()});
    } else {
      gpu::launch(at, 1, write_isa<isa_any>{out.data()});
    }
    const unsigned written = fetch("test", at.where, out.data());
    return written == isa_wgmma ? "Hopper's" : (written == isa_any ? "the general one" : "none");
  } catch (const league::device_error& refusal) {
    return refusal.what();
  }
}

std::string in_library(bool insists_on_hopper);
