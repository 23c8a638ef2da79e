// Reductions and scans.
#include <league/scan.hpp>

#include "call.hpp"

using namespace league;
using namespace league::c;

namespace {

// The first of the least elements in an order. Its direction and sign are run-time values, so one kernel serves the
// least and the greatest of every type of a width.
template <class Order>
struct first_in_order {
  using bits = typename Order::bits;

  Order order;

  bits operator()(bits a, bits b) const { return order.rank(b) < order.rank(a) ? b : a; }
};

// Calls visit(identity, operator), whose type is the one that the elements are to be read as.
template <class Visit>
void with_operator(league_type type, league_operation operation, const Visit& visit) {
  if (operation < LEAGUE_SUM || operation > LEAGUE_MAX) {
    refuse("operation is ", operation, ", but must be LEAGUE_SUM, LEAGUE_MIN or LEAGUE_MAX");
  }
  with_type("type", type, word_types{}, [&](auto tag) {
    using T = typename decltype(tag)::type;
    using bits = detail::unsigned_of<sizeof(T)>;
    using limits = std::numeric_limits<T>;
    if (operation == LEAGUE_SUM) return visit(std::conditional_t<std::is_integral_v<T>, bits, T>{}, std::plus<>{});
    const T last = limits::has_quiet_NaN ? limits::quiet_NaN() : limits::max();
    const T first = limits::has_infinity ? -limits::infinity() : limits::lowest();
    visit(detail::bit_cast<bits>(operation == LEAGUE_MIN ? last : first),
          first_in_order<detail::key_order_t<T>>{detail::order_of<T>(operation == LEAGUE_MAX)});
  });
}

template <class T>
void sum_words(device where, index_t n, const void* in, void* result) {
  const auto total = league::reduce(array_of<T>("in", where, in, n), T{}, std::plus<>{});
  const auto stored = static_cast<T>(total);
  if (stored != total) refuse("the sum is ", total, ", which its type cannot hold");
  std::memcpy(result, &stored, sizeof stored);
}

template <class T, class Untyped>
auto in_order(const char* name, device where, Untyped* address, index_t n, bool is_backward) {
  const auto elements = array_of<T>(name, where, address, n);
  return is_backward ? reversed(elements) : detail::as_sequence("", name, elements);
}

template <bool Inclusive>
void scan_runs(device where, league_type key_type, league_type type, league_operation operation, index_t n,
               const void* keys, const void* in, void* out, const void* init, bool is_backward) {
  with_operator(type, operation, [&](auto start, auto combine) {
    using T = decltype(start);
    if (init != nullptr) std::memcpy(&start, init, sizeof start);
    const auto terms = in_order<T>("in", where, in, n, is_backward);
    const auto results = in_order<T>("out", where, out, n, is_backward);
    if (keys == nullptr) {
      return Inclusive ? league::inclusive_scan(terms, results, combine)
                       : league::exclusive_scan(terms, results, start, combine);
    }
    with_type("key_type", key_type, type_list<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>{},
              [&](auto tag) {
                const auto labels =
                    in_order<std::make_unsigned_t<typename decltype(tag)::type>>("keys", where, keys, n, is_backward);
                if constexpr (Inclusive) {
                  inclusive_scan_by_key(labels, terms, results, combine);
                } else {
                  exclusive_scan_by_key(labels, terms, results, start, combine);
                }
              });
  });
}

}  // namespace

league_status league_reduce(int device, league_type type, league_operation operation, int64_t n, const void* in,
                            void* result) {
  return call(__func__, [&] {
    if (result == nullptr) refuse("result is null");
    if (operation == LEAGUE_SUM && type == LEAGUE_INT32)
      return sum_words<std::int32_t>(device_of(device), n, in, result);
    if (operation == LEAGUE_SUM && type == LEAGUE_UINT32)
      return sum_words<std::uint32_t>(device_of(device), n, in, result);
    with_operator(type, operation, [&](auto identity, auto combine) {
      using T = decltype(identity);
      const auto total = static_cast<T>(league::reduce(array_of<T>("in", device_of(device), in, n), identity, combine));
      std::memcpy(result, &total, sizeof total);
    });
  });
}

league_status league_inclusive_scan(int device, league_type type, league_operation operation, int64_t n, const void* in,
                                    void* out) {
  return call(__func__,
              [&] { scan_runs<true>(device_of(device), 0, type, operation, n, nullptr, in, out, nullptr, false); });
}

league_status league_exclusive_scan(int device, league_type type, league_operation operation, int64_t n, const void* in,
                                    void* out, const void* init) {
  return call(__func__,
              [&] { scan_runs<false>(device_of(device), 0, type, operation, n, nullptr, in, out, init, false); });
}

league_status league_inclusive_scan_by_key(int device, league_type key_type, league_type type,
                                           league_operation operation, int64_t n, const void* keys, const void* in,
                                           void* out, int backward) {
  return call(__func__, [&] {
    scan_runs<true>(device_of(device), key_type, type, operation, n, keys, in, out, nullptr, backward != 0);
  });
}

league_status league_exclusive_scan_by_key(int device, league_type key_type, league_type type,
                                           league_operation operation, int64_t n, const void* keys, const void* in,
                                           void* out, const void* init, int backward) {
  return call(__func__, [&] {
    scan_runs<false>(device_of(device), key_type, type, operation, n, keys, in, out, init, backward != 0);
  });
}
