// Runs gemm_emulated on its device: a survey chooses the moduli, and then each panel is converted to residues,
// multiplied as one batch of int8 products, and reconstructed. gemm_emulated.hpp has the contract.
#pragma once

#include <league/kernels/gemm/run.hpp>
#include <league/kernels/gemm_emulated/cpu/passes.hpp>
#include <league/kernels/gemm_emulated/gpu/passes.hpp>
#include <league/kernels/gemm_emulated/options.hpp>

namespace league::detail::ozaki {

inline constexpr std::size_t least_scratch_bytes = std::size_t{128} << 10;

// The sides of a panel, in whole chunks.
struct panel_shape {
  index_t rows;
  index_t cols;
  index_t depth;

  // Halves the longest side until the residues of a, b and c fit.
  static panel_shape within(std::size_t bytes, index_t planes, index_t m, index_t n, index_t k) {
    constexpr index_t most_side = 1 << 16;  // int32 holds a sum so deep, and tiles are numbered in 32 bits
    const auto whole = [](index_t side) { return round_up<index_t>(side, side > 1024 ? 256 : gpu::chunk_bytes); };
    panel_shape s{whole(min(m, most_side)), whole(min(n, most_side)), whole(min(k, most_side))};
    while (static_cast<std::size_t>(planes * s.plane_bytes()) > bytes) {
      index_t& longer = s.rows >= s.cols ? s.rows : s.cols;
      index_t& longest = longer >= s.depth ? longer : s.depth;
      longest = whole(longest / 2);
    }
    return s;
  }

  index_t plane_bytes() const { return (rows + cols) * depth + rows * cols; }
};

template <class Unit, class T>
class emulated_product {
 public:
  emulated_product(const site<Unit>& at, const product<T, T>& p)
      : at_(at),
        p_(p),
        highs_(at, p.m + p.n),
        a_{p.a, p.m, p.k, highs_.data()},
        b_{p.b.transposed(), p.n, p.k, highs_.data() + p.m} {}

  // Returns the number of int8 products, or 0 if the data cannot be emulated, and c is then untouched.
  int run(const emulation_options& options) {
    survey();
    if (max(a_bits_, b_bits_) > far_exponent / 2) return 0;
    a_bits_ = min(a_bits_, options.bits.value_or(a_bits_));
    b_bits_ = min(b_bits_, options.bits.value_or(b_bits_));
    const int count = moduli_for(a_bits_, b_bits_, parts_of<T> * p_.k);
    if (count == 0) return 0;
    const crt_constants constants(count);
    const index_t planes = count * planes_of<T>;
    const panel_shape panel = panel_shape::within(options.scratch_bytes, planes, p_.m, p_.n, p_.k);
    const scratch<modulus_terms> terms(at_, constants.size());
    const scratch<std::int8_t> residues(at_, planes * panel.plane_bytes());
    transfer(at_.operation, device::host(), constants.data(), at_.where, terms.data(),
             static_cast<std::size_t>(constants.size()) * sizeof(modulus_terms));
    for (index_t col = 0; col < p_.n; col += panel.cols) {
      for (index_t row = 0; row < p_.m; row += panel.rows)
        multiply_panel(constants.table_at(terms.data()), panel, residues.data(), row, col);
    }
    return static_cast<int>(planes);
  }

 private:
  void survey() {
    const index_t a_blocks = ceil_div<index_t>(p_.m, survey_lines);
    const index_t blocks = a_blocks + ceil_div<index_t>(p_.n, survey_lines);
    const gpu::host_result<int> bits(at_, blocks);
    if (at_.is_gpu()) {
      gpu::launch(at_, blocks, gpu::span_survey<T>{a_, b_, bits.data()});
    } else {
      detail::launch_residue_pass(at_, p_.m + p_.n, p_.k, cpu_span_survey<T>{a_, b_, bits.data()});
    }
    a_bits_ = *std::max_element(bits.data(), bits.data() + a_blocks);
    b_bits_ = *std::max_element(bits.data() + a_blocks, bits.data() + blocks);
  }

  void multiply_panel(crt_table crt, panel_shape panel, std::int8_t* space, index_t row, index_t col) const {
    const index_t planes = crt.count * planes_of<T>;
    std::int8_t* const b_space = space + planes * panel.rows * panel.depth;
    const byte_planes sums{b_space + planes * panel.cols * panel.depth, panel.cols, panel.rows * panel.cols};
    product<T, T> part = p_;
    part.m = min(p_.m - row, panel.rows);
    part.n = min(p_.n - col, panel.cols);
    part.c.data = p_.c.at(row, col);
    for (index_t first = 0; first < p_.k; first += panel.depth) {
      const index_t depth = round_up<index_t>(min(p_.k - first, panel.depth), gpu::chunk_bytes);
      const index_t new_cols = row > 0 && panel.depth >= p_.k ? 0 : part.n;  // b's residues may be there already
      const conversion<T> a{
          a_.part(row, part.m, first, depth), {space, depth, part.m * depth}, a_bits_, 0, p_.conjugate_a};
      const conversion<T> b{
          b_.part(col, new_cols, first, depth), {b_space, depth, part.n * depth}, b_bits_, 1, p_.conjugate_b};
      if (at_.is_gpu()) {
        gpu::convert_to_residues(at_, a, b, crt);
      } else {
        detail::launch_residue_pass(at_, part.m + new_cols, depth, cpu_residue_conversion<T>{a, b, crt});
      }
      multiply_residues(crt, a.to, b.to, sums, part, first > 0);
    }
    const reconstruction<T> job{part, sums, a_.highs + row, b_.highs + col, a_bits_ + b_bits_};
    if (at_.is_gpu()) return gpu::reconstruct(at_, job, crt);
    detail::launch_residue_pass(at_, part.m, part.n, cpu_residue_reconstruction<T>{job, crt});
  }

  void multiply_residues(crt_table crt, byte_planes a, byte_planes b, byte_planes c, const product<T, T>& part,
                         bool adds) const {
    const uniform_batch<std::int8_t, std::int8_t> batch{{part.m,
                                                         part.n,
                                                         a.pitch,
                                                         {a.data, a.pitch, 1},
                                                         {b.data, 1, b.pitch},
                                                         {c.data, c.pitch, 1},
                                                         1,
                                                         adds ? 1 : 0,
                                                         false,
                                                         false,
                                                         false},
                                                        crt.count * planes_of<T>,
                                                        {a.plane_stride, nullptr},
                                                        {b.plane_stride, nullptr},
                                                        {c.plane_stride, nullptr}};
    detail::run_products<std::int8_t, std::int8_t>(
        at_, batch, no_epilogue{}, default_gemm_options{},
        [&](no_epilogue /*none*/) { return to_residue{crt.terms, is_complex<T>}; });
  }

  const site<Unit>& at_;
  product<T, T> p_;
  scratch<int> highs_;
  operand_lines<T> a_;
  operand_lines<T> b_;
  int a_bits_ = 0;
  int b_bits_ = 0;
};

inline void check_options(const emulation_options& options) {
  if (options.bits && (*options.bits < 1 || *options.bits > most_bits))
    fail("gemm_emulated: bits is ", *options.bits, ", but must be from 1 to ", most_bits);
  if (options.scratch_bytes < least_scratch_bytes)
    fail("gemm_emulated: scratch_bytes is ", options.scratch_bytes, ", but must be at least ", least_scratch_bytes);
}

}  // namespace league::detail::ozaki

namespace league::detail {

template <class Unit, class Alpha, class A, class B, class Beta, class C>
emulation_result run_gemm_emulated(const Alpha& alpha, A& a_argument, B& b_argument, const Beta& beta, C& c_argument,
                                   const emulation_options& options) {
  static_assert(!any_pointer_batch<A, B, C> && !is_per_item<Alpha> && !is_per_item<Beta>,
                "league: gemm_emulated takes no pointer_batch, and one alpha and one beta");
  const auto a = detail::operand_of(a_argument).as_input();
  const auto b = detail::operand_of(b_argument).as_input();
  const auto c = detail::operand_of(c_argument);
  using T = typename decltype(a)::value_type;
  using number = number_t<T>;
  static_assert(
      is_blas_number<T> && std::is_same_v<T, typename decltype(b)::value_type> &&
          std::is_same_v<T, typename decltype(c.shape)::element_type>,
      "league: gemm_emulated's a, b and c are all float, all double, or all std::complex of one; c is not const");
  ozaki::check_options(options);
  detail::check_gemm("gemm_emulated", a, b, c);
  if (c.shape.size() == 0) return {};
  const auto batch = detail::batch_of(detail::convert<number>(alpha), a, b, detail::convert<number>(beta), c);
  const site<Unit> at("gemm_emulated", c.shape.where());
  emulation_result result;
  if (batch.shape.k == 0 && is_one(batch.shape.beta)) return result;
  for (index_t item = 0; item < batch.count; ++item) {
    const product<number, number> p = batch[item];
    const int products = p.k > 0 ? ozaki::emulated_product<Unit, number>(at, p).run(options) : 0;
    result.products = max(result.products, products);
    if (products > 0) continue;
    detail::run_products<T, T>(at, uniform_batch<number, number>{p, 1, {}, {}, {}}, no_epilogue{},
                               default_gemm_options{});
    ++result.native;
  }
  return result;
}

}  // namespace league::detail
