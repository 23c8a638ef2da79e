// reduce_by_key as one scan, which counts the runs and totals the last of them.
#pragma once

#include <league/kernels/algorithm/run.hpp>

namespace league::detail {

template <class T>
struct run_total {
  index_t starts;
  held_t<T> total;  // since the last start
};

template <class T>
struct run_step {
  template <class Access, class Pair>
  run_total<T> operator()(Access /*a*/, index_t /*i*/, const Pair& pair) const {
    return {std::get<0>(pair) ? 1 : 0, detail::hold(detail::value_cast<T>(std::get<1>(pair)))};
  }
};

template <class T, class Op>
struct join_runs {
  Op op;

  run_total<T> operator()(const run_total<T>& a, const run_total<T>& b) const {
    return {a.starts + b.starts, b.starts > 0 ? b.total : detail::combine_as<T>(op, a.total, b.total)};
  }
};

// The start of a run writes its own key and the total of the run before.
template <class T, class Keys, class KeysOut, class ValuesOut>
struct run_output {
  Keys keys;
  KeysOut keys_out;
  ValuesOut values_out;
  index_t* count;

  template <class Access>
  void store(Access a, index_t i, const run_total<T>& before, const run_total<T>& through) const {
    if (i == 0 || through.starts != before.starts) start_run(a, i, through.starts - 1, before.total);
    if (i == keys.size() - 1) end_last_run(a, through);
  }

  template <class Access>
  void start_run(Access a, index_t i, index_t number, const held_t<T>& total_before) const {
    keys_out.store(a, number, detail::read(keys, a, i));
    if (i > 0) values_out.store(a, number - 1, detail::unhold<T>(total_before));
  }

  template <class Access>
  void end_last_run(Access a, const run_total<T>& all) const {
    values_out.store(a, all.starts - 1, detail::unhold<T>(all.total));
    a.element(count, 1, 0) = all.starts;
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    keys_out.for_each_view(visit);
    values_out.for_each_view(visit);
  }
};

template <class T, class Unit, class Starts, class Keys, class Values, class KeysOut, class ValuesOut, class Op>
index_t reduce_runs(const site<Unit>& at, const Starts& starts, const Keys& keys, const Values& values,
                    const KeysOut& keys_out, const ValuesOut& values_out, const Op& op) {
  const gpu::host_result<index_t> count(at);
  const auto terms = detail::derive(detail::zip(starts, values), run_step<T>{});

  using problem = scan_problem<fold<plain_t<decltype(terms)>, run_total<T>, join_runs<T, Op>>,
                               run_output<T, Keys, KeysOut, ValuesOut>, false>;
  detail::run_by_key(at, problem{{terms, {op}}, {keys, keys_out, values_out, count.data()}, {}});
  return count.value();
}

}  // namespace league::detail
