// The algorithms that only move elements, and so are compiled for each width.
#include <league/algorithm.hpp>

#include "call.hpp"

using namespace league;
using namespace league::c;

namespace {

// The sign and the direction are run-time values, so one kernel serves every type of a width.
template <class Order>
struct key_precedes {
  using bits = typename Order::bits;

  Order order;

  bool operator()(bits a, bits b) const { return order.rank(a) < order.rank(b); }

  template <class Value>
  bool operator()(const std::tuple<bits, Value>& a, const std::tuple<bits, Value>& b) const {
    return (*this)(std::get<0>(a), std::get<0>(b));
  }
};

struct same_element {
  template <class T>
  T operator()(T x) const {
    return x;
  }
};

template <class Visit>
void with_order(const char* name, league_type type, int descending, const Visit& visit) {
  with_type(name, type, word_types{}, [&](auto tag) {
    using T = typename decltype(tag)::type;
    visit(key_precedes<detail::key_order_t<T>>{detail::order_of<T>(descending != 0)});
  });
}

index_t total_of(index_t m, index_t n) {
  if (count_of("m", m) > std::numeric_limits<index_t>::max() - count_of("n", n)) refuse("m + n is too large");
  return m + n;
}

}  // namespace

league_status league_merge(int device, league_type type, int64_t m, const void* a, int64_t n, const void* b, void* out,
                           int descending) {
  return call(__func__, [&] {
    with_order("type", type, descending, [&, where = device_of(device), total = total_of(m, n)](auto less) {
      using T = typename decltype(less)::bits;
      league::merge(array_of<T>("a", where, a, m), array_of<T>("b", where, b, n), array_of<T>("out", where, out, total),
                    less);
    });
  });
}

league_status league_merge_pairs(int device, league_type key_type, league_type value_type, int64_t m,
                                 const void* a_keys, const void* a_values, int64_t n, const void* b_keys,
                                 const void* b_values, void* keys, void* values, int descending) {
  return call(__func__, [&] {
    with_order("key_type", key_type, descending, [&, where = device_of(device), total = total_of(m, n)](auto less) {
      with_width(width_of("value_type", value_type), [&](auto tag) {
        using Key = typename decltype(less)::bits;
        using Value = typename decltype(tag)::type;
        league::merge(
            zipped(array_of<Key>("a_keys", where, a_keys, m), array_of<Value>("a_values", where, a_values, m)),
            zipped(array_of<Key>("b_keys", where, b_keys, n), array_of<Value>("b_values", where, b_values, n)),
            zipped(array_of<Key>("keys", where, keys, total), array_of<Value>("values", where, values, total)), less);
      });
    });
  });
}

league_status league_scatter_if(int device, league_type type, league_type index_type, int64_t n, const void* from,
                                const void* indices, const uint8_t* stencil, int64_t to_size, void* to) {
  return call(__func__, [&] {
    with_width(width_of("type", type), [&, where = device_of(device)](auto tag) {
      with_type("index_type", index_type, index_types{}, [&](auto index_tag) {
        using T = typename decltype(tag)::type;
        scatter_if(array_of<T>("from", where, from, n),
                   array_of<typename decltype(index_tag)::type>("indices", where, indices, n),
                   array_of<std::uint8_t>("stencil", where, stencil, n), array_of<T>("to", where, to, to_size));
      });
    });
  });
}

league_status league_reverse(int device, league_type type, int64_t n, const void* in, void* out) {
  return call(__func__, [&] {
    with_width(width_of("type", type), [&, where = device_of(device)](auto tag) {
      using T = typename decltype(tag)::type;
      league::transform(reversed(array_of<T>("in", where, in, n)), array_of<T>("out", where, out, n), same_element{});
    });
  });
}
