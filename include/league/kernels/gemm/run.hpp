// Runs a product, or a group of them, on its device. gemm.hpp has the contracts.
#pragma once

#include <league/kernels/gemm/checks.hpp>
#include <league/kernels/gemm/cpu/batch.hpp>
#include <league/kernels/gemm/cpu/bytes.hpp>
#include <league/kernels/gemm/cpu/group.hpp>
#include <league/kernels/gemm/gpu/gemm.hpp>
#include <league/kernels/gemm/gpu/pointers.hpp>

namespace league::detail {

// A call without options does not compile the TF32 kernels.
struct default_gemm_options {
  static constexpr bool check_pointers = true;
};

struct same_epilogue {
  template <class Epilogue>
  Epilogue operator()(const Epilogue& epilogue) const {
    return epilogue;
  }
};

// `work` is a uniform_batch or a vector of group_entry. `wrap` makes the kernel's epilogue of the user's.
template <class T, class C, class Unit, class Work, class F, class Options, class Wrap = same_epilogue>
void run_products(const site<Unit>& at, Work&& work, const F& function, [[maybe_unused]] const Options& options,
                  const Wrap& wrap = {}) {
  const auto epilogue = wrap(detail::epilogue_of<Unit, gemm_sum_t<C>>(function));
  if (!at.is_gpu()) return detail::cpu_gemm(at, std::forward<Work>(work), epilogue);
  if constexpr (has_epilogue<F>) named_t<Unit, F>::check_unique(at.operation);
  if constexpr (std::is_same_v<T, float> && !std::is_same_v<Options, default_gemm_options>) {
    if (options.tf32 && at.facts.instructions == isa_mma)
      return gpu::gemm_with<gpu::gemm_tuning<isa_mma, gpu::tf32>>(at, std::forward<Work>(work), epilogue);
  }
  gpu::with_isa(at, [&](auto set) {
    gpu::gemm_with<gpu::gemm_tuning_of<set(), number_t<T>>>(at, std::forward<Work>(work), epilogue);
  });
}

template <class Options>
bool has_scales(const Options& options) {
  return options.a_scales.size() > 0 || options.b_scales.size() > 0;
}

template <class T, class C, class Out, class Options>
void set_scales([[maybe_unused]] product<T, C>& p, [[maybe_unused]] const gemm_operand<Out>& c,
                const Options& options) {
  if constexpr (takes_scales<T, C>) {
    const product_scales scales{detail::scales_of("a_scales", options.a_scales, c, 1),
                                detail::scales_of("b_scales", options.b_scales, c, 2)};
    if (p.k > 0) p.scales = p.swapped ? scales.transposed() : scales;
  } else if (has_scales(options)) {
    fail("gemm: a_scales and b_scales are for 8-bit a and b, and a c of float, half or bfloat16");
  }
}

// Finding an overlap takes a sort, so the host does it. A CPU device shares the host's address space.
template <class Unit, class T, class C>
void check_pointers_at(const site<Unit>& at, gemm_operand<const T> a, gemm_operand<const T> b, gemm_operand<C> c,
                       bool reads_inputs) {
  const index_t count = c.shape.extent(0);
  const scratch<std::uintptr_t> copies(at.operation, device::host(), at.is_gpu() ? 3 * count : 0);
  const auto use_copy = [&](auto& operand, int row) -> const std::uintptr_t* {
    if (operand.pointers == nullptr || (row < 2 && !reads_inputs)) return nullptr;
    auto* const copy = reinterpret_cast<decltype(operand.pointers)>(copies.data() + row * count);
    return reinterpret_cast<const std::uintptr_t*>(std::exchange(operand.pointers, copy));
  };
  if (at.is_gpu()) gpu::fetch_pointers(at, {{use_copy(a, 0), use_copy(b, 1), use_copy(c, 2)}}, count, copies.data());
  detail::check_pointers(at.operation, a, b, c, reads_inputs);
}

template <class Unit, class Alpha, class A, class B, class Beta, class C, class F = no_epilogue,
          class Options = default_gemm_options>
void run_gemm(const Alpha& alpha, A& a_argument, B& b_argument, const Beta& beta, C& c_argument, const F& function = {},
              const Options& options = {}) {
  const auto a = detail::operand_of(a_argument).as_input();
  const auto b = detail::operand_of(b_argument).as_input();
  const auto c = detail::operand_of(c_argument);
  using T = typename decltype(a)::value_type;
  using out = typename decltype(c)::value_type;
  using sum = gemm_sum_t<number_t<out>>;
  static_assert(std::is_same_v<T, typename decltype(b)::value_type>, "league: gemm's a and b have one element type");
  check_gemm_types<T, typename decltype(c.shape)::element_type>();
  detail::check_gemm("gemm", a, b, c);
  if constexpr (std::is_integral_v<sum>) detail::check_integer_alpha(alpha);
  const auto alphas = detail::item_scalars_of<sum>("gemm", "alpha", alpha, "c", c.shape);
  const auto betas = detail::item_scalars_of<sum>("gemm", "beta", beta, "c", c.shape);
  if (c.shape.size() == 0) return;
  constexpr bool scales_items = is_per_item<Alpha> || is_per_item<Beta>;
  auto batch = scales_items ? detail::batch_of(detail::convert<sum>(alphas.is_always_zero() ? 0 : 1), a, b, sum{}, c)
                            : detail::batch_of(alphas.value, a, b, betas.value, c);
  detail::check_depth("gemm", batch.shape);
  if constexpr (!std::is_same_v<Options, default_gemm_options>) detail::set_scales(batch.shape, c, options);
  const site<Unit> at("gemm", c.shape.where());
  if constexpr (any_pointer_batch<A, B, C>) {
    if (options.check_pointers) detail::check_pointers_at(at, a, b, c, batch.shape.k > 0);
  }
  if constexpr (scales_items) {
    detail::run_products<T, out>(at, batch, function, options, [&](auto then) {
      return item_scaling<number_t<out>, decltype(then)>{alphas, betas, c.first(), c.addresses(), then};
    });
  } else if (has_epilogue<F> || batch.shape.k > 0 || !is_one(batch.shape.beta)) {
    detail::run_products<T, out>(at, batch, function, options);
  }
}

template <class Unit, class Problem, class F = no_epilogue, class Options = default_gemm_options>
void run_gemm_grouped(view<Problem, 1> problems, const F& function = {}, const Options& options = {}) {
  using T = typename decltype(Problem::a)::value_type;
  using C = typename decltype(Problem::c)::element_type;
  if constexpr (!std::is_same_v<Options, default_gemm_options>) {
    if (has_scales(options))
      fail("gemm_grouped: a group takes no a_scales or b_scales; use each alpha, or an epilogue");
  }
  auto group = detail::check_group<T, C>("gemm_grouped", problems);
  if (group.entries.empty()) return;
  detail::run_products<T, C>(site<Unit>("gemm_grouped", group.where), std::move(group.entries), function, options);
}

}  // namespace league::detail
