// Uniform and normal fills, beside MKL's and cuRAND's Philox.
#include <league/random.hpp>

#include "peers/cpu.hpp"
#include "peers/cuda_driver.hpp"
#include "peers/python.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

// A stream for each thread, skipped ahead as MKL's manual advises. Its normals are by the inverse distribution, its
// fastest method.
template <class T>
contender mkl_fill(const library& mkl, bool normal, T* data, int count) {
  constexpr int philox = 16 << 20;
  constexpr int inverse_distribution = 2;
  const auto make = mkl.get<int(void**, int, unsigned)>("vslNewStream");
  const auto skip = mkl.get<int(void*, long long)>("vslSkipAheadStream");
  const auto drop = mkl.get<int(void**)>("vslDeleteStream");
  const auto draw = mkl.get<int(int, void*, int, T*, T, T)>(
      detail::join(sizeof(T) == 4 ? "vsRng" : "vdRng", normal ? "Gaussian" : "Uniform"));
  return {"MKL", [=] {
#pragma omp parallel
            {
              const auto mine = detail::cpu::team{omp_get_thread_num(), omp_get_num_threads(), nullptr}.share(count);
              void* stream = nullptr;
              make(&stream, philox, 1);
              skip(stream, mine.first);
              draw(normal ? inverse_distribution : 0, stream, static_cast<int>(mine.last - mine.first),
                   data + mine.first, 0, 1);
              drop(&stream);
            }
          }};
}

// cuRAND runs in the device's primary context, which is libomptarget's too.
struct curand_philox {
  library code;
  cuda_driver driver;
  void* generator;

  static std::optional<curand_philox> open(const settings& run) {
    if (!run.peers || run.where.kind() != device_kind::nvidia) return std::nullopt;
    const auto driver = cuda_driver::open();
    const auto code = library::open("cuRAND", {"libcurand.so.10"});
    if (!driver || !code) return std::nullopt;
    constexpr int philox = 161;
    void* generator = nullptr;
    int status = code->get<int(void**, int)>("curandCreateGenerator")(&generator, philox);
    if (status == 0) status = code->get<int(void*)>("curandGenerateSeeds")(generator);
    if (status != 0) {
      note("cuRAND", detail::join("does not start (status ", status, "); it may be newer than the driver"));
      return std::nullopt;
    }
    int version = 0;
    code->call("curandGetVersion", &version);
    note("cuRAND", detail::join(version / 1000, ".", version % 1000 / 100));
    return curand_philox{*code, *driver, generator};
  }

  template <class T>
  contender fill(bool normal, T* data, std::size_t count) const {
    const std::string symbol =
        detail::join("curandGenerate", normal ? "Normal" : "Uniform", sizeof(T) == 4 ? "" : "Double");
    std::function<void()> start = code.bind(symbol, generator, data, count);
    if (normal) start = code.bind(symbol, generator, data, count, T{0}, T{1});
    return {code.name(), driver.waiting(start)};
  }
};

// The mean and the variance, within six standard errors. A poisoned element fails both.
template <class T>
bool has_moments(const std::vector<T>& draws, double mean, double variance) {
  double sum = 0;
  double squares = 0;
  for (const double x : draws) {
    sum += x - mean;
    squares += (x - mean) * (x - mean);
  }
  const auto n = static_cast<double>(draws.size());
  return std::fabs(sum / n) < 6 * std::sqrt(variance / n) &&
         std::fabs(squares / n / variance - 1) < 6 * std::sqrt(2 / n);
}

template <class T>
void add_fill(device where, const std::optional<library>& mkl, const std::optional<curand_philox>& curand,
              const std::optional<python_peer>& pytorch, bool normal, int log_n) {
  const char* const type = sizeof(T) == 4 ? "float" : "double";
  add(detail::join(normal ? "fill_normal " : "fill_uniform ", type, " 2^", log_n), [=](const measure& run) {
    tensor<T, 1> values(where, 1 << log_n);
    const double bytes = static_cast<double>(values.size()) * sizeof(T);
    const auto is_right = [&] { return has_moments(to_vector(values), normal ? 0 : 0.5, normal ? 1 : 1.0 / 12); };
    workload work{arithmetic::f32, 0, bytes, bytes, [&] { poison(values); }, is_right, {}};
    work.contenders.push_back({"league", [&] { normal ? fill_normal(values, 1) : fill_uniform(values, 1); }});
    if (mkl) work.contenders.push_back(mkl_fill(*mkl, normal, values.data(), 1 << log_n));
    if (curand) work.contenders.push_back(curand->fill(normal, values.data(), std::size_t{1} << log_n));
    if (pytorch) work.contenders.push_back(pytorch->solve({values}, {values}, "fill", normal ? 1 : 0));
    run(work);
  });
}

}  // namespace

void add_workloads(const settings& run) {
  const auto mkl = run.peers && run.where.is_host() ? open_mkl() : std::nullopt;
  const auto curand = curand_philox::open(run);
  const auto pytorch = python_peer::open_for_vendor(run);
  const int log_n = run.tiny ? 13 : (run.where.kind() == device_kind::cpu ? 24 : 27);
  for (const bool normal : {false, true}) {
    add_fill<float>(run.where, mkl, curand, pytorch, normal, log_n);
    add_fill<double>(run.where, mkl, curand, pytorch, normal, log_n);
  }
}

}  // namespace league::bench
