// Matrix products: c = alpha a b + beta c.
//
// Types: float, double and their std::complex; or half or bfloat16 in a and b, with that type or float in c. 16-bit
// products are summed in float. alpha and beta convert to the type of the sum.
//
// a, b and c are matrices, or batches of rank 3 (item, row, column) or pointer_batch, with any strides. With a batch
// in c, a matrix in a or b serves every item. a and b may be conjugated, and may alias each other; c shares no element
// with them or with itself. As in BLAS, beta = 0 never reads c, alpha = 0 never reads a or b, and an empty inner
// dimension still scales c.
//
// An epilogue is a function of (value, row, column), or of (value, row, column, item). It is called once for each
// element with alpha a b + beta c in the type of the sum, and its result is stored. Until then that element of c keeps
// its old value, which the epilogue may read.
#pragma once

#include <vector>

#include <league/copy.hpp>
#include <league/kernels/gemm/check_pointers.hpp>
#include <league/kernels/gemm/checks.hpp>
#include <league/kernels/gemm/cpu/gemm.hpp>
#include <league/kernels/gemm/gpu/gemm.hpp>

namespace league {

struct gemm_options {
  // Lets NVIDIA's tensor cores round float inputs to 11 bits. Other devices and types ignore it.
  bool tf32 = false;

  // Reads a pointer_batch's pointers on the host first, so that a null one or an overlap throws.
  bool check_pointers = true;
};

// One product of gemm_grouped.
template <class T, class C = T>
struct gemm_problem {
  detail::accumulator_t<T> alpha;
  view<const T, 2> a;
  view<const T, 2> b;
  detail::accumulator_t<T> beta;
  view<C, 2> c;
  bool conjugate_a = false;
  bool conjugate_b = false;
};

namespace detail {

// A call without options does not compile the TF32 kernels.
struct default_gemm_options {
  static constexpr bool check_pointers = true;
};

template <class Element>
inline constexpr bool is_gemm_problem = false;
template <class T, class C>
inline constexpr bool is_gemm_problem<gemm_problem<T, C>> = true;

template <class Problems, class List = decltype(league::view_of(std::declval<const Problems&>()))>
using if_problems = std::enable_if_t<is_gemm_problem<typename List::value_type>, int>;

template <class T, class Unit, class Work, class F, class Options>
void run_gemm(const site<Unit>& at, Work&& work, const F& function, [[maybe_unused]] const Options& options) {
  const auto epilogue = detail::epilogue_of<Unit, accumulator_t<T>>(at, function);
  if (!at.is_gpu()) return detail::cpu_gemm(at, std::forward<Work>(work), epilogue);
  if constexpr (std::is_same_v<T, float> && std::is_same_v<Options, gemm_options>) {
    if (options.tf32 && at.facts.instructions == isa_mma) {
      return gpu::gemm_with<gpu::gemm_tuning<isa_mma, gpu::tf32>>(at, std::forward<Work>(work), epilogue);
    }
  }
  gpu::gemm<number_t<T>>(at, std::forward<Work>(work), epilogue);
}

template <class Unit, class Alpha, class A, class B, class Beta, class C, class F, class Options>
void gemm(Alpha alpha, A& a_argument, B& b_argument, Beta beta, C& c_argument, const F& function,
          const Options& options) {
  const auto a = detail::operand_of(a_argument).as_input();
  const auto b = detail::operand_of(b_argument).as_input();
  const auto c = detail::operand_of(c_argument);
  using T = typename decltype(a)::value_type;
  using sum = accumulator_t<number_t<T>>;
  static_assert(std::is_same_v<T, typename decltype(b)::value_type>, "league: gemm's a and b have one element type");
  check_gemm_types<T, typename decltype(c.shape)::element_type>();
  detail::check_gemm("gemm", a, b, c);
  if (c.shape.size() == 0) return;
  const auto batch = detail::batch_of(detail::convert<sum>(alpha), a, b, detail::convert<sum>(beta), c);
  if constexpr (is_pointer_batch<plain_t<A>> || is_pointer_batch<plain_t<B>> || is_pointer_batch<plain_t<C>>) {
    if (options.check_pointers) detail::check_pointers("gemm", a, b, c, batch.shape.k > 0);
  }
  const site<Unit> at("gemm", c.shape.where());
  if (has_epilogue<F> || batch.shape.k > 0 || !is_one(batch.shape.beta))
    detail::run_gemm<T>(at, batch, function, options);
}

template <class Unit, class Problem, class F, class Options>
void gemm_grouped(view<Problem, 1> problems, const F& function, const Options& options) {
  using T = typename decltype(Problem::a)::value_type;
  using C = typename decltype(Problem::c)::element_type;
  using sum = accumulator_t<number_t<T>>;
  check_gemm_types<T, C>();
  if (!problems.where().is_host()) {
    fail("gemm_grouped: the list of problems is on ", describe(problems.where()), ", but must be on the host");
  }
  std::vector<group_entry<number_t<T>, number_t<C>>> entries;
  entries.reserve(static_cast<std::size_t>(problems.size()));
  std::vector<placed_matrix> matrices;
  matrices.reserve(3 * entries.capacity());
  device where;
  for (index_t item = 0; item < problems.size(); ++item) {
    const gemm_problem<T, C>& p = problems(item);
    auto a = detail::operand_of(p.a);
    auto b = detail::operand_of(p.b);
    const auto c = detail::operand_of(p.c);
    a.conjugate = p.conjugate_a;
    b.conjugate = p.conjugate_b;
    try {
      detail::check_gemm("gemm_grouped", a, b, c);
      if (p.c.size() == 0) continue;
      if (entries.empty()) where = p.c.where();
      check_same_device("gemm_grouped", "c", p.c.where(), "an earlier c", where);
    } catch (const argument_error& refusal) {
      fail(refusal.what(), ", in problem ", item);
    }
    entries.push_back(
        {detail::batch_of(detail::convert<sum>(p.alpha), a, b, detail::convert<sum>(p.beta), c).shape, item, 0});
    matrices.push_back(placed_matrix::of(p.c, 'c', item));
    if (p.a.size() == 0) continue;
    matrices.push_back(placed_matrix::of(p.a, 'a', item));
    matrices.push_back(placed_matrix::of(p.b, 'b', item));
  }
  detail::check_apart("gemm_grouped", "problem", matrices);
  if (!entries.empty()) detail::run_gemm<T>(site<Unit>("gemm_grouped", where), std::move(entries), function, options);
}

}  // namespace detail

template <class Alpha, class A, class B, class Beta, class C, class Unit = detail::this_unit,
          detail::if_any_operand<A, B, C> = 0>
void gemm(Alpha alpha, A&& a, B&& b, Beta beta, C&& c) {
  detail::gemm<Unit>(alpha, a, b, beta, c, detail::no_epilogue{}, detail::default_gemm_options{});
}

template <class Alpha, class A, class B, class Beta, class C, class Unit = detail::this_unit,
          detail::if_any_operand<A, B, C> = 0>
void gemm(Alpha alpha, A&& a, B&& b, Beta beta, C&& c, const gemm_options& options) {
  detail::gemm<Unit>(alpha, a, b, beta, c, detail::no_epilogue{}, options);
}

template <class Alpha, class A, class B, class Beta, class C, class F, detail::if_not<F, gemm_options> = 0,
          class Unit = detail::this_unit, detail::if_any_operand<A, B, C> = 0>
void gemm(Alpha alpha, A&& a, B&& b, Beta beta, C&& c, F epilogue) {
  detail::gemm<Unit>(alpha, a, b, beta, c, epilogue, detail::default_gemm_options{});
}

template <class Alpha, class A, class B, class Beta, class C, class F, class Unit = detail::this_unit,
          detail::if_any_operand<A, B, C> = 0>
void gemm(Alpha alpha, A&& a, B&& b, Beta beta, C&& c, F epilogue, const gemm_options& options) {
  detail::gemm<Unit>(alpha, a, b, beta, c, epilogue, options);
}

// c = a b.
template <class A, class B, class C, class Unit = detail::this_unit, detail::if_any_operand<A, B, C> = 0>
void gemm(A&& a, B&& b, C&& c) {
  detail::gemm<Unit>(1, a, b, 0, c, detail::no_epilogue{}, detail::default_gemm_options{});
}

template <class A, class B, class C, class Unit = detail::this_unit, detail::if_any_operand<A, B, C> = 0>
void gemm(A&& a, B&& b, C&& c, const gemm_options& options) {
  detail::gemm<Unit>(1, a, b, 0, c, detail::no_epilogue{}, options);
}

// Products of different sizes in one launch. `problems` is a contiguous host container of gemm_problem, whose
// matrices are all on one device. Any may be empty. No c shares an element with another problem's matrices.
template <class Problems, class Unit = detail::this_unit, detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems) {
  detail::gemm_grouped<Unit>(league::view_of(problems), detail::no_epilogue{}, detail::default_gemm_options{});
}

template <class Problems, class Unit = detail::this_unit, detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems, const gemm_options& options) {
  detail::gemm_grouped<Unit>(league::view_of(problems), detail::no_epilogue{}, options);
}

template <class Problems, class F, detail::if_not<F, gemm_options> = 0, class Unit = detail::this_unit,
          detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems, F epilogue) {
  detail::gemm_grouped<Unit>(league::view_of(problems), epilogue, detail::default_gemm_options{});
}

template <class Problems, class F, class Unit = detail::this_unit, detail::if_problems<Problems> = 0>
void gemm_grouped(const Problems& problems, F epilogue, const gemm_options& options) {
  detail::gemm_grouped<Unit>(league::view_of(problems), epilogue, options);
}

}  // namespace league
