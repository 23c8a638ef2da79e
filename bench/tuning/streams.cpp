// Sweeps the tile sizes of the kernels that memory bounds: the sort, the scan and SpMV.
#include <numeric>

#include <league/scan.hpp>
#include <league/sort.hpp>
#include <league/spmv.hpp>

#include "support/matrices.hpp"
#include "tuning/sweep.hpp"

namespace league::bench {
namespace {

namespace gpu = detail::gpu;
using unit = detail::this_unit;

template <class Choice>
constexpr int number_of = std::decay_t<Choice>::type::value;

// Distinct, and as good as random.
template <class Key>
Key key_at(index_t i) {
  const auto mixed = static_cast<Key>(static_cast<Key>(i) * static_cast<Key>(0x9e3779b97f4a7c15U));
  return static_cast<Key>((mixed ^ mixed >> 15) * 0x85ebca6bU);
}

template <class Key, class Value, int... Items>
void sweep_sort(const tuning_run& on, const std::string& name) {
  using order = detail::key_order_t<Key>;
  constexpr bool has_values = !std::is_same_v<Value, detail::no_value>;
  const index_t n = on.tiny ? 9000 : index_t{1} << 26;
  std::vector<Key> drawn(n);
  for (index_t i = 0; i < n; ++i) drawn[i] = key_at<Key>(i);
  const auto unsorted = to_device(on.where, view_of(drawn));
  tensor<Key, 1> keys(on.where, n);
  tensor<Key, 1> values(on.where, has_values ? n : 0);
  const auto reset = [&] {
    league::copy(unsorted, keys);
    if (has_values) league::copy(unsorted, values);
  };
  const auto is_right = [&] {
    const std::vector<Key> got = to_vector(keys);
    const auto digest = [](std::uint64_t sum, Key key) { return sum + random_word(0, static_cast<index_t>(key)); };
    return std::is_sorted(got.begin(), got.end()) && (!has_values || to_vector(values) == got) &&
           std::accumulate(got.begin(), got.end(), std::uint64_t{0}, digest) ==
               std::accumulate(drawn.begin(), drawn.end(), std::uint64_t{0}, digest);
  };
  const detail::site<unit> at("sort", on.where);
  const detail::sort_problem<order, Value> p{
      keys.data(), reinterpret_cast<Value*>(values.data()), n, detail::order_of<Key>(), order::ones, {}};
  sweep_numbers<Items...>({"sort/gpu/tuning.hpp", name, detail::join(n, " keys"), reset, is_right},
                          [&](const auto& choice) {
                            constexpr int items = number_of<decltype(choice)>;
                            gpu::onesweep<unit, order, Value, items>(at, p, gpu::plan_whole<order, Value, items>(p));
                          });
}

void sweep_scan(const tuning_run& on) {
  const index_t n = on.tiny ? 20000 : index_t{1} << 26;
  std::vector<std::uint32_t> sums(n);
  for (index_t i = 0; i < n; ++i) sums[i] = key_at<std::uint32_t>(i);
  const auto in = to_device(on.where, view_of(sums));
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  tensor<std::uint32_t, 1> out(on.where, n);
  const auto terms = detail::input("scan", "in", in).items;
  const auto results = detail::output("scan", "out", out).items;
  const detail::scan_problem<detail::fold<decltype(terms), std::uint32_t, std::plus<>>,
                             detail::scan_output<std::uint32_t, decltype(results), true>, false>
      p{{terms, {}}, {results}, {}};
  const detail::site<unit> at("scan", on.where);
  sweep_numbers<12, 16, 24, 32>({"algorithm/gpu/tuning.hpp", "tile_words", detail::join(n, " words"),
                                 [&] { fill(out, 0); }, [&] { return to_vector(out) == sums; }},
                                [&](const auto& choice) { gpu::scan<number_of<decltype(choice)>>(at, p); });
}

template <bool ByRows, int... Entries>
void sweep_spmv(const tuning_run& on, const std::string& name, const std::string& workload,
                const csr_matrix<double>& host_a) {
  const auto host_x = random_tensor<double>(1, host_a.cols());
  const csr_matrix<double> a(host_a.rows(), host_a.cols(), to_device(on.where, host_a.offsets()),
                             to_device(on.where, host_a.columns()), to_device(on.where, host_a.values()));
  const auto x = to_device(on.where, host_x);
  tensor<double, 1> y(on.where, a.rows());
  const auto p = detail::product_of(a.view(), view_of(on.where, x.data(), a.cols(), 1),
                                    view_of(on.where, y.data(), a.rows(), 1), 1.0, 0.0);
  using matrix = decltype(detail::sparse_rows_of(a.view()));
  const detail::site<unit> at("spmv", on.where);
  sweep_numbers<Entries...>({"spmv/gpu/tuning.hpp", name, workload, [&] { poison(y); },
                             [&] { return is_product(host_a, host_x, to_vector(y)); }},
                            [&](const auto& choice) {
                              constexpr int entries = number_of<decltype(choice)>;
                              if constexpr (ByRows) {
                                gpu::spmv_by_rows<false, unit, double, matrix, entries>(at, p, nullptr);
                              } else {
                                gpu::spmv_by_path<unit, double, matrix, entries>(at, p);
                              }
                            });
}

}  // namespace

void sweep_family(const tuning_run& run) {
  sweep_sort<std::uint32_t, detail::no_value, 16, 22, 28>(run, "key_items");
  sweep_sort<std::uint64_t, detail::no_value, 8, 11, 14>(run, "wide_key_items");
  sweep_sort<std::uint32_t, std::uint32_t, 14, 18, 22>(run, "pair_items");
  sweep_scan(run);
  sweep_spmv<true, 4, 8, 16>(run, "row_entries", "a 27-point stencil", stencil_27(run.tiny ? 7 : 100));
  sweep_spmv<false, 5, 7, 11>(run, "double_steps", "a power-law graph", power_law_graph(run.tiny ? 9 : 21));
}

}  // namespace league::bench
