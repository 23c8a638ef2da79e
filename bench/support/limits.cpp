// Sizes the probes for the device, and keeps each one's best time: a limit is what the device can do.
#include "support/limits.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>

#include <league/copy.hpp>

#include "support/probes.hpp"
#include "support/random_reads.hpp"
#include "support/timing.hpp"

namespace league::bench {
namespace {

namespace cpu = detail::cpu;
namespace gpu = detail::gpu;

constexpr int trials = 7;
constexpr float factor = 0.6180339F;  // keeps the sums finite and normal, with bits that vary

class prober {
 public:
  explicit prober(const settings& run) : at_("limits", run.where), tiny_(run.tiny) {}

  limits measure() const {
    limits found = measure_streams();
    const double f32 = fma_peak<float>();
    const double f64 = fma_peak<double>();
    // The peak for bytes has no probe: it is four times float's, or on matrix units twice that for 16 bits.
    found.peaks = {f32, f32, f64, f32, f32, 4 * f32};
    if (at_.facts.instructions == detail::isa_plain) return found;
    const double tf32 = std::max(f32, matrix_peak<float>());
    const bool float_uses_matrices = at_.facts.instructions == detail::isa_mfma;
    found.peaks = {float_uses_matrices ? tf32 : f32, tf32, std::max(f64, matrix_peak<double>()), matrix_peak<half>(),
                   matrix_peak<bfloat16>()};
    found.peaks.back() = 2 * found.flops_per_second(arithmetic::f16);
    return found;
  }

  // A large table is read about once over, so that a run does not leave the next one's blocks in the cache.
  random_read_probe random_reads(index_t table_bytes) const {
    const index_t blocks = std::clamp<index_t>(table_bytes / detail::random_block_bytes, 1, 0xffffffff);
    const index_t least = tiny_ ? 1 : index_t{1} << (is_gpu() ? 26 : 22);
    const index_t batches = detail::ceil_div(std::max(least, blocks), detail::random_batch);
    const auto memory = std::make_shared<tensor<std::uint64_t, 2>>(at_.where, blocks, detail::random_block_words);
    fill(*memory, 1);
    const auto read = [at = at_, memory, blocks, batches] {
      const detail::random_blocks table{memory->data(), static_cast<std::uint32_t>(blocks), batches};
      if (at.is_gpu()) return gpu::launch(at, batches, gpu::random_probe{{}, table});
      cpu::launch(at, omp_get_max_threads(), detail::cpu_random_reads{table});
    };
    return {static_cast<double>(batches * detail::random_batch), {"random reads", read}};
  }

  bool is_gpu() const { return at_.is_gpu(); }

 private:
  template <class Call>
  double best_rate(double work, const Call& call) const {
    double best = 0;
    for (int trial = 0; trial < (tiny_ ? 1 : trials); ++trial) best = std::max(best, work / seconds_per_call(call, 0));
    return best;
  }

  // A CPU also reads the lines that the plain triad writes, so that one is only noted.
  limits measure_streams() const {
    const index_t count = tiny_ ? 2 * detail::stream_block : index_t{1} << (is_gpu() ? 26 : 25);
    const index_t pitch = count + 13 * detail::stream_block + 128;  // arrays a power of two apart collide in the caches
    const auto memory = std::make_shared<tensor<double, 2>>(at_.where, 3, pitch);
    fill(*memory, factor);
    const auto stream = [&](index_t out, bool only_reads) {
      return [at = at_, memory, count, pitch, out, only_reads] {
        double* const first = memory->data();
        const detail::stream_arrays arrays{first + out * pitch, first + pitch, first + 2 * pitch, count, only_reads};
        if (at.is_gpu()) return gpu::launch(at, count / detail::stream_block, gpu::stream_probe{{}, arrays});
        cpu::launch(at, omp_get_max_threads(), detail::cpu_stream{arrays});
      };
    };
    const stream_probes probes{
        3.0 * sizeof(double) * static_cast<double>(count), {"read", stream(0, true)}, {"in place", stream(1, false)}};
    const double triad = best_rate(probes.bytes, stream(0, false));
    const double in_place = best_rate(probes.bytes, probes.in_place.run);
    const double read = best_rate(probes.bytes, probes.read.run);
    char text[128];
    std::snprintf(text, sizeof text, "triad %.1f, in place %.1f, read %.1f GB/s", triad / 1e9, in_place / 1e9,
                  read / 1e9);
    note("bandwidth", text);
    return {probes, std::max(in_place, read), {}};
  }

  template <class Kernel>
  double gpu_peak(const Kernel& kernel, double flops_per_lane) const {
    const index_t teams = tiny_ ? 1 : 32 * at_.facts.processors;
    const double lanes = static_cast<double>(teams) * Kernel::threads;
    return best_rate(lanes * detail::probe_chains * kernel.steps * flops_per_lane,
                     [&] { gpu::launch(at_, teams, kernel); });
  }

  template <class T>
  double fma_peak() const {
    tensor<T, 1> sink(at_.where, 1);
    if (is_gpu()) return gpu_peak(gpu::fma_probe<T>{{}, sink.data(), factor, tiny_ ? 4 : 1 << 13}, 2);
    const int threads = omp_get_max_threads();
    const detail::cpu_peak<T> kernel{sink.data(), factor, tiny_ ? 4 : 1 << 23};
    return best_rate(2.0 * threads * cpu::width<T> * detail::probe_chains * kernel.steps,
                     [&] { cpu::launch(at_, threads, kernel); });
  }

  template <class T>
  double matrix_peak() const {
    tensor<detail::accumulator_t<T>, 1> sink(at_.where, 1);
    if constexpr (detail::is_16_bit_float<T>) {
      if (gpu::uses_hopper(at_)) {
        const gpu::wgmma_probe<T> kernel{sink.data(), tiny_ ? 1 : 1 << 13};
        const index_t teams = tiny_ ? 1 : at_.facts.processors;
        return best_rate(static_cast<double>(teams) * kernel.flops_per_team(),
                         [&] { gpu::launch(at_, teams, kernel); });
      }
    }
    return gpu_peak(gpu::matrix_probe<T>{{}, sink.data(), static_cast<T>(factor), tiny_ ? 1 : 1 << 10},
                    gpu::matrix_probe<T>::flops_per_lane(at_.facts.instructions));
  }

  detail::site<detail::this_unit> at_;
  bool tiny_;
};

}  // namespace

limits measure_limits(const settings& run) {
  const prober probes(run);
  limits found = probes.measure();
  const auto peak = [&](const char* name, arithmetic precision) {
    return detail::join(name, " ", static_cast<index_t>(found.flops_per_second(precision) / 1e9));
  };
  std::string text = peak("float", arithmetic::f32) + peak(", double", arithmetic::f64);
  if (probes.is_gpu()) {
    text += peak(", TF32", arithmetic::tf32) + peak(", half", arithmetic::f16) + peak(", bfloat16", arithmetic::bf16);
  }
  note("peak", text + " GFLOP/s");
  return found;
}

random_read_probe probe_random_reads(const settings& run, index_t table_bytes) {
  return prober(run).random_reads(table_bytes);
}

}  // namespace league::bench
