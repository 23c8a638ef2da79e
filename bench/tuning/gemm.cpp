// Sweeps GEMM's tilings for the real types: large ones on a product that fills the GPU, and small ones on one that does
// not.
#include <league/gemm.hpp>

#include "support/product_reference.hpp"
#include "tuning/sweep.hpp"

namespace league::bench {
namespace {

using detail::isa;
using detail::isa_mfma;
using detail::isa_mma;
using detail::isa_wgmma;
using detail::gpu::fma_engine;
using detail::gpu::group_tiling;
using detail::gpu::ldmatrix_mma_engine;
using detail::gpu::mfma_engine;
using detail::gpu::mma_engine;
using detail::gpu::tiling;

using T = bfloat16;  // the rows for 16-bit floats serve half too

constexpr int large = 4096;
constexpr int small = 1024;

template <isa Isa, class Number, class... Tilings>
void sweep_product(const tuning_run& on, const std::string& name, int side, const candidate<Tilings>&... tilings) {
  const int n = on.tiny ? 136 : side;
  auto a = random_tensor<Number>(1, 1, n, n);
  auto b = random_tensor<Number>(2, 1, n, n);
  const auto samples = sample_products(a, b);
  a = to_device(on.where, a);
  b = to_device(on.where, b);
  tensor<Number, 3> c(on.where, 1, n, n);
  const detail::site<detail::this_unit> at("gemm", on.where);
  using sum = detail::accumulator_t<Number>;
  const auto batch = detail::batch_of(sum{1}, detail::operand_of(a).as_input(), detail::operand_of(b).as_input(),
                                      sum{0}, detail::operand_of(c));
  const bool is_tf32 = (std::is_same_v<Number, float> && name.find("tf32") != std::string::npos);
  sweep(
      {"gemm/gpu/tuning.hpp", name, detail::join(n, "^3"), [&] { poison(c); },
       [&] { return admit_product(samples, to_vector(c), is_tf32); }},
      [&](const auto& choice) {
        using chosen = typename std::decay_t<decltype(choice)>::type;
        detail::gpu::multiply_tiled<Isa, chosen>(at, batch, detail::no_epilogue{});
      },
      tilings...);
}

// clang-format off
void sweep_hopper(const tuning_run& on) {
  sweep_product<isa_wgmma, T>(on, "hopper_gemm_tiling", large,
      LEAGUE_CANDIDATE(group_tiling<T, 128, 256, 2, 3>),
      LEAGUE_CANDIDATE(group_tiling<T, 256, 128, 2, 3>),
      LEAGUE_CANDIDATE(group_tiling<T, 128, 128, 2, 4>),
      LEAGUE_CANDIDATE(group_tiling<T, 128, 128, 1, 3>));
}

void sweep_mma(const tuning_run& on) {
  sweep_product<isa_mma, T>(on, "gemm_tuning<isa_mma, T>::large", large,
      LEAGUE_CANDIDATE(tiling<ldmatrix_mma_engine<T>, 128, 128, 32, 2, 2, 3>),
      LEAGUE_CANDIDATE(tiling<ldmatrix_mma_engine<T>, 128, 128, 32, 2, 4, 3>),
      LEAGUE_CANDIDATE(tiling<ldmatrix_mma_engine<T>, 128, 64, 32, 2, 2, 4>));
  sweep_product<isa_mma, T>(on, "gemm_tuning<isa_mma, T>::small", small,
      LEAGUE_CANDIDATE(tiling<ldmatrix_mma_engine<T>, 64, 64, 32, 2, 2, 4>),
      LEAGUE_CANDIDATE(tiling<ldmatrix_mma_engine<T>, 64, 64, 64, 2, 2, 3>));
  sweep_product<isa_mma, float>(on, "gemm_tuning<isa_mma, tf32>::large", large,
      LEAGUE_CANDIDATE(tiling<mma_engine<float>, 128, 128, 8, 2, 2, 4>),
      LEAGUE_CANDIDATE(tiling<mma_engine<float>, 128, 128, 16, 2, 2, 3>),
      LEAGUE_CANDIDATE(tiling<mma_engine<float>, 128, 128, 16, 2, 4, 3>));
  sweep_product<isa_mma, float>(on, "gemm_tuning<isa_mma, float>::large", large,
      LEAGUE_CANDIDATE(tiling<fma_engine<float>, 128, 128, 8, 2, 2, 4>),
      LEAGUE_CANDIDATE(tiling<fma_engine<float>, 128, 128, 16, 4, 2, 2>),
      LEAGUE_CANDIDATE(tiling<fma_engine<float>, 128, 128, 8, 4, 2, 4>));
  sweep_product<isa_mma, double>(on, "gemm_tuning<isa_mma, double>::large", large,
      LEAGUE_CANDIDATE(tiling<mma_engine<double>, 128, 128, 8, 2, 4, 3>),
      LEAGUE_CANDIDATE(tiling<mma_engine<double>, 128, 64, 8, 2, 2, 4>),
      LEAGUE_CANDIDATE(tiling<mma_engine<double>, 64, 64, 16, 2, 2, 3>));
}

void sweep_mfma(const tuning_run& on) {
  sweep_product<isa_mfma, T>(on, "gemm_tuning<isa_mfma, T>::large", large,
      LEAGUE_CANDIDATE(tiling<mfma_engine<T, 4>, 128, 128, 32, 2, 2, 2>),
      LEAGUE_CANDIDATE(tiling<mfma_engine<T, 2>, 128, 128, 32, 2, 2, 2>),
      LEAGUE_CANDIDATE(tiling<mfma_engine<T, 2>, 128, 64, 32, 2, 2, 2>));
  sweep_product<isa_mfma, float>(on, "gemm_tuning<isa_mfma, float>::large", large,
      LEAGUE_CANDIDATE(tiling<mfma_engine<float, 4>, 128, 128, 16, 2, 2, 2>),
      LEAGUE_CANDIDATE(tiling<mfma_engine<float, 2>, 128, 64, 16, 2, 2, 2>));
  sweep_product<isa_mfma, double>(on, "gemm_tuning<isa_mfma, double>::large", large,
      LEAGUE_CANDIDATE(tiling<mfma_engine<double, 2>, 128, 128, 8, 2, 2, 2>),
      LEAGUE_CANDIDATE(tiling<mfma_engine<double, 2>, 128, 64, 8, 2, 2, 2>));
}
// clang-format on

}  // namespace

void sweep_family(const tuning_run& run) {
  const detail::site<detail::this_unit> at("tuning", run.where);
  if (at.facts.instructions == isa_mma) sweep_mma(run);
  if (at.facts.instructions == isa_mfma) sweep_mfma(run);
  if (detail::gpu::uses_hopper(at)) sweep_hopper(run);
}

}  // namespace league::bench
