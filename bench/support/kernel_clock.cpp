#include "support/kernel_clock.hpp"

#include <atomic>
#include <cstdint>
#include <cstring>

namespace league::bench {
namespace {

// CUPTI_ACTIVITY_KIND_KERNEL. It runs kernels one at a time, as they are here, and adds no code to their teams.
constexpr std::uint32_t serial_kernel = 3;
constexpr std::uint32_t flush_all = 1;  // CUPTI_ACTIVITY_FLAG_FLUSH_FORCED

// How CUpti_ActivityKernel9 and 10 start, in CUDA 12 and 13.
struct kernel_record {
  std::uint32_t kind;
  std::uint32_t settings[3];
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

// CUPTI's callbacks take no context, and may come from its own thread.
int (*next_record)(std::uint8_t*, std::size_t, void**) = nullptr;
std::atomic<std::uint64_t> total_ns = 0;
std::atomic<int> total_launches = 0;

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = 1 << 20;
  *buffer = new std::uint8_t[*bytes];
  *most_records = 0;  // as many as fit
}

void take_buffer(void* /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*bytes*/,
                 std::size_t used_bytes) {
  for (void* place = nullptr; next_record(buffer, used_bytes, &place) == 0;) {
    if (*static_cast<const std::uint32_t*>(place) != serial_kernel) continue;
    kernel_record record{};
    std::memcpy(&record, place, sizeof record);
    if (record.end_ns <= record.start_ns) continue;  // a forced flush may give an incomplete one
    total_ns += record.end_ns - record.start_ns;
    ++total_launches;
  }
  delete[] buffer;
}

}  // namespace

std::optional<kernel_clock> kernel_clock::open(const settings& run) {
  if (run.where.kind() != device_kind::nvidia) {
    note("kernels", "timed apart only on NVIDIA's GPUs; on AMD's, see bench/gpu-report --profile");
    return std::nullopt;
  }
  const auto code = library::open("CUPTI", {"libcupti.so.13", "libcupti.so.12"});
  if (!code) return std::nullopt;
  try {
    next_record = code->get<int(std::uint8_t*, std::size_t, void**)>("cuptiActivityGetNextRecord");
    code->call("cuptiActivityRegisterCallbacks", &give_buffer, &take_buffer);
    const kernel_clock clock(*code);
    clock.time([] {});
    note("CUPTI", "times the kernels");
    return clock;
  } catch (const error& problem) {
    note("CUPTI", detail::join("does not start: ", problem.what()));
    return std::nullopt;
  }
}

kernel_times kernel_clock::time(const std::function<void()>& call) const {
  total_ns = 0;
  total_launches = 0;
  code_.call("cuptiActivityEnable", serial_kernel);
  call();
  code_.call("cuptiActivityDisable", serial_kernel);
  code_.call("cuptiActivityFlushAll", flush_all);
  return {static_cast<double>(total_ns) * 1e-9, total_launches};
}

}  // namespace league::bench
