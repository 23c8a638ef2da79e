// Attention, forward and backward, beside PyTorch's scaled_dot_product_attention, cuDNN's and FlashAttention.
#include <cstdio>

#include <league/attention.hpp>

#include "peers/python.hpp"
#include "support/attention_serving.hpp"

namespace league::bench {
namespace {

struct context {
  device where;
  bool shows_scratch;
  std::vector<python_peer> peers;
};

enum class variant { forward, causal, backward, decode };

// On the device. The public calls would also compile float's GPU kernels, which nothing here runs, so float goes to the
// CPU's kernels as those calls would send it.
template <class T>
struct operands {
  tensor<T, 4> q;
  tensor<T, 4> k;
  tensor<T, 4> v;
  tensor<T, 4> d_out;
  tensor<T, 4> out;
  tensor<float, 3> log_sum_exp;
  std::vector<tensor<T, 4>> gradients;
  attention_options options;

  operands(device where, const attention_reference<T>& given, bool is_backward)
      : q(to_device(where, given.q)),
        k(to_device(where, given.k)),
        v(to_device(where, given.v)),
        d_out(to_device(where, given.d_out)),
        out(like(q)),
        log_sum_exp(where, q.extent(0), q.extent(1), q.extent(2)) {
    if (given.causal) options.causal = causal_mask::top_left;
    if (!is_backward) return;
    options.log_sum_exp = log_sum_exp;
    for (const tensor<T, 4>* input : {&q, &k, &v}) gradients.push_back(like(*input));
    forward();
  }

  void forward() {
    if constexpr (std::is_same_v<T, float>) {
      const detail::attention_call<T> call("attention", q.view(), k.view(), v.view(), out.view(), options);
      detail::cpu_attention(detail::site<detail::this_unit>("attention", q.where()),
                            detail::attention_problem<T, detail::plain_scores>{
                                call.shape, call.scale, rows<const T>(q), rows<const T>(k), rows<const T>(v),
                                rows<T>(out), call.template statistics<float>(), detail::plain_scores{}});
    } else {
      attention(q, k, v, out, options);
    }
  }

  void backward() {
    if constexpr (std::is_same_v<T, float>) {
      const detail::attention_call<T> call("attention_backward", q.view(), k.view(), v.view(), out.view(), options);
      detail::cpu_attention(
          detail::site<detail::this_unit>("attention_backward", q.where()),
          detail::attention_backward_problem<T, detail::plain_scores>{
              call.shape, call.scale, rows<const T>(q), rows<const T>(k), rows<const T>(v), rows<const T>(out),
              rows<const T>(d_out), call.template statistics<const float>(), rows<T>(gradients[0]),
              rows<T>(gradients[1]), rows<T>(gradients[2]), detail::plain_scores{}});
    } else {
      attention_backward(q, k, v, out, d_out, gradients[0], gradients[1], gradients[2], options);
    }
  }

  static tensor<T, 4> like(const tensor<T, 4>& x) {
    return tensor<T, 4>(x.where(), x.extent(0), x.extent(1), x.extent(2), x.extent(3));
  }

  template <class Element>
  static detail::head_rows<Element> rows(tensor<T, 4>& x) {
    return {x.data(), x.stride(0), x.stride(1), x.stride(2)};
  }
};

template <class T>
void add_attention(const context& on, variant kind, const attention_extents& n) {
  const char* const kinds[] = {"", "causal ", "backward ", "decode "};
  add(detail::join("attention ", kinds[static_cast<int>(kind)], attention_type<T>, " d", n.dim, " ", n.keys),
      [=](const measure& run) {
        const bool is_backward = kind == variant::backward;
        const attention_reference<T> given = random_attention<T>(n, kind == variant::causal);
        operands<T> x(on.where, given, is_backward);
        std::vector<tensor<T, 4>*> results{&x.out};
        auto samples = given.query_samples();
        if (is_backward) {
          results = {&x.gradients[0], &x.gradients[1], &x.gradients[2]};
          const auto of_keys = given.key_samples(to_vector(x.out), to_vector(x.log_sum_exp));
          samples = {samples[1], of_keys[0], of_keys[1]};
        }
        const auto reset = [&] {
          for (tensor<T, 4>* result : results) poison(*result);
        };
        const auto is_right = [&] {
          for (std::size_t i = 0; i < results.size(); ++i) {
            if (!admit_rows(samples[i], to_vector(*results[i]))) return false;
          }
          return true;
        };

        const double query_bytes = static_cast<double>(x.q.size()) * sizeof(T);
        const double key_bytes = static_cast<double>(x.k.size()) * sizeof(T);
        const double product = 2 * static_cast<double>(x.q.size()) * (given.causal ? (n.keys + 1) / 2.0 : n.keys);
        workload work{attention_arithmetic<T>,
                      (is_backward ? 5 : 2) * product,
                      (is_backward ? 4 : 2) * (query_bytes + key_bytes),
                      query_bytes + (is_backward ? 2 * key_bytes : 0),
                      reset,
                      is_right,
                      {{"league", [&] { is_backward ? x.backward() : x.forward(); }}}};
        std::vector<python_array> theirs;
        theirs.reserve(results.size());
        for (const tensor<T, 4>* result : results) theirs.emplace_back(*result);
        for (const python_peer& peer : on.peers) {
          work.contenders.push_back(peer.solve({given.q, given.k, given.v, given.d_out}, theirs, "attention",
                                               given.causal ? 1 : 0, is_backward ? 1 : 0));
        }
        release_scratch(on.where);
        run(work);
        if (on.shows_scratch) std::printf("  with %zu KiB of scratch\n", scratch_size(on.where) / 1024);
      });
}

// A size that is given gets every dim.
template <class T>
void add_serving(const context& on, const settings& run, bool is_gpu) {
  std::vector<python_peer> peers;
  std::copy_if(on.peers.begin(), on.peers.end(), std::back_inserter(peers),
               [](const python_peer& x) { return x.name() == "PyTorch"; });
  const int length = run.tiny ? 40 : (is_gpu ? 4096 : 2048);
  const int heads = run.tiny ? 1 : (is_gpu ? 16 : 8);
  const int batches = is_gpu && !run.tiny ? 4 : 1;
  const std::vector<int> dims =
      !is_gpu ? std::vector{64} : (run.sizes.empty() ? std::vector{128} : std::vector{64, 128, 256});
  for (const int n : run.sizes.empty() ? std::vector{length} : run.sizes) {
    for (const int dim : dims) {
      for (const int page_size : {16, 256}) {
        add_paged_attention<T>(on.where, peers, {batches, heads, heads, n, n, dim}, page_size);
        const attention_extents decode{run.tiny ? 2 : 8 * batches, run.tiny ? 4 : 32, run.tiny ? 1 : 8, 1, n,
                                       is_gpu ? dim : 128};
        add_paged_attention<T>(on.where, peers, decode, page_size);
      }
      add_packed_attention<T>(on.where, peers, {run.tiny ? 3 : 16, heads, heads, n, n, dim});
    }
  }
}

}  // namespace

void add_workloads(const settings& run) {
  const bool is_gpu = run.where.kind() != device_kind::cpu;
  std::vector<std::string> libraries{"PyTorch"};
  if (is_gpu) libraries.emplace_back("FlashAttention-2");
  if (run.where.kind() == device_kind::nvidia) libraries.insert(libraries.end(), {"FlashAttention-3", "cuDNN"});
  const context on{run.where, !is_gpu && !run.sizes.empty(), python_peer::open_all(run, libraries)};
  const int batches = is_gpu && !run.tiny ? 4 : 1;
  const int heads = run.tiny ? 1 : (is_gpu ? 16 : 8);
  for (const int n : run.sizes.empty() ? std::vector{run.tiny ? 40 : (is_gpu ? 4096 : 2048)} : run.sizes) {
    for (const int dim : is_gpu ? std::vector{64, 128, 256} : std::vector{64}) {
      for (const variant kind : {variant::forward, variant::causal, variant::backward})
        (is_gpu ? add_attention<bfloat16> : add_attention<float>)(on, kind, {batches, heads, heads, n, n, dim});
    }
  }
#ifndef LEAGUE_BENCH_SWEEP  // which times none of these
  (is_gpu ? add_serving<bfloat16> : add_serving<float>)(on, run, is_gpu);
#endif
  if (!run.sizes.empty()) return;
  const attention_extents decode = run.tiny ? attention_extents{1, 4, 1, 1, 70, 128}
                                            : attention_extents{is_gpu ? 8 : 1, 32, 8, 1, is_gpu ? 32768 : 16384, 128};
  (is_gpu ? add_attention<bfloat16> : add_attention<float>)(on, variant::decode, decode);
}

}  // namespace league::bench
