// The cost of one launch of one idle team, from the call until the host knows that it has ended: with the runtime
// asleep in its wait, and spinning. Beside a CUDA launch that waits in the same way.
#include <league/gpu/launch.hpp>

#include "peers/cub.hpp"
#include "peers/cuda_driver.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

namespace gpu = detail::gpu;

template <class = void>
struct store_one {
  static constexpr int threads = 64;
  using shared = gpu::no_shared;

  float* to;

  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    *t.global(to) = 1;
  }
};

void measure_launch(device where, const std::optional<cub_library>& cuda, const measure& run) {
  const detail::site<detail::this_unit> at("launch", where);
  tensor<float, 1> result(where, 1);
  workload work{arithmetic::f32, 0, 0, 0, [&] { poison(result); }, [&] { return to_vector(result)[0] == 1; }, {}};
  work.contenders.push_back({"league", [&] { gpu::launch(at, 1, store_one<>{result.data()}); }});
  if (cuda) work.contenders.push_back(cuda->store_one(result.data()));
  run(work);
}

std::string row_name(bool spins) { return spins ? "empty launch, spinning" : "empty launch, sleeping"; }

}  // namespace

void add_workloads(const settings& run) {
  if (run.where.kind() == device_kind::amd) {
    // The runtime reads it once: the microseconds that a wait spins for before it sleeps, by default two million.
    const char* const spin_time = std::getenv("LIBOMPTARGET_AMDGPU_STREAM_BUSYWAIT");
    add(row_name(spin_time == nullptr || std::string(spin_time) != "0"),
        [=](const measure& m) { measure_launch(run.where, std::nullopt, m); });
  } else if (run.where.kind() == device_kind::nvidia) {
    const cuda_driver driver = cuda_driver::open().value();
    const auto cuda = cub_library::open(run);
    for (const bool spins : {false, true}) {
      add(row_name(spins), [=](const measure& m) {
        driver.make_waits_spin(run.where, spins);
        measure_launch(run.where, cuda, m);
      });
    }
  }
}

}  // namespace league::bench
