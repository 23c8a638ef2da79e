// Sweeps the tilings of attention's forward pass in bfloat16.
#include <league/attention.hpp>

#include "support/attention_reference.hpp"
#include "tuning/sweep.hpp"

namespace league::bench {
namespace {

namespace gpu = detail::gpu;
using gpu::group_attention_tiling;
using gpu::warp_shape;

using T = bfloat16;

template <class Element>
detail::head_rows<Element> rows_of(tensor<T, 4>& x) {
  return {x.data(), x.stride(0), x.stride(1), x.stride(2)};
}

template <detail::isa Isa, int Dim, class... Choices>
void sweep_forward(const tuning_run& on, const std::string& name, const candidate<Choices>&... choices) {
  const int heads = on.tiny ? 1 : 64;
  const int length = on.tiny ? 300 : 4096;
  const auto draw = [&](int seed) { return random_tensor<T>(seed, 1, heads, length, Dim); };
  const attention_reference<T> given{draw(1), draw(2), draw(3), draw(4), false};
  const std::vector<reference_row> samples = given.query_samples()[0];
  auto q = to_device(on.where, given.q);
  auto k = to_device(on.where, given.k);
  auto v = to_device(on.where, given.v);
  tensor<T, 4> out(on.where, 1, heads, length, Dim);
  const detail::site<detail::this_unit> at("attention", on.where);
  const attention_options options;
  const detail::attention_call<T> call(at.operation, q.view(), k.view(), v.view(), out.view(), options);
  const detail::attention_problem<T, detail::plain_scores> p{
      call.shape, call.scale, rows_of<const T>(q), rows_of<const T>(k), rows_of<const T>(v), rows_of<T>(out), {}, {}};
  sweep(
      {"attention/gpu/tuning.hpp", name, detail::join(heads, " heads of ", length), [&] { poison(out); },
       [&] { return admit_rows(samples, to_vector(out)); }},
      [&](const auto& choice) {
        using chosen = typename std::decay_t<decltype(choice)>::type;
        if constexpr (Isa == detail::isa_wgmma) {
          gpu::attend_on_hopper<chosen>(at, p);
        } else {
          gpu::attend_with<gpu::attention_tiling<Isa, T, Dim, gpu::attention_pass::forward, false, chosen>>(at, p);
        }
      },
      choices...);
}

// clang-format off
template <detail::isa Isa>
void sweep_warps(const tuning_run& on) {
  sweep_forward<Isa, 64>(on, "forward_shape<64>",
      LEAGUE_CANDIDATE(warp_shape<2, 64>),
      LEAGUE_CANDIDATE(warp_shape<2, 32>),
      LEAGUE_CANDIDATE(warp_shape<1, 64>));
  sweep_forward<Isa, 128>(on, "forward_shape<128>",
      LEAGUE_CANDIDATE(warp_shape<2, 16>),
      LEAGUE_CANDIDATE(warp_shape<2, 32>),
      LEAGUE_CANDIDATE(warp_shape<1, 32>));
}

void sweep_hopper(const tuning_run& on) {
  sweep_forward<detail::isa_wgmma, 64>(on, "hopper_attention_tuning<T, 64>",
      LEAGUE_CANDIDATE(group_attention_tiling<T, 64, 128, 2, 6>),
      LEAGUE_CANDIDATE(group_attention_tiling<T, 64, 128, 3, 6>),
      LEAGUE_CANDIDATE(group_attention_tiling<T, 64, 64, 4, 8>));
  sweep_forward<detail::isa_wgmma, 128>(on, "hopper_attention_tuning<T, 128>",
      LEAGUE_CANDIDATE(group_attention_tiling<T, 128, 128, 2, 5>),
      LEAGUE_CANDIDATE(group_attention_tiling<T, 128, 128, 2, 4>),
      LEAGUE_CANDIDATE(group_attention_tiling<T, 128, 64, 2, 8>));
}
// clang-format on

}  // namespace

void sweep_family(const tuning_run& run) {
  const detail::site<detail::this_unit> at("tuning", run.where);
  if (at.facts.instructions == detail::isa_mma) sweep_warps<detail::isa_mma>(run);
  if (at.facts.instructions == detail::isa_mfma) sweep_warps<detail::isa_mfma>(run);
  if (gpu::uses_hopper(at)) sweep_hopper(run);
}

}  // namespace league::bench
