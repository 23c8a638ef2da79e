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
  return call(__func__, [&] {
    with_operator(type, operation, [&, where = device_of(device)](auto identity, auto combine) {
      using T = decltype(identity);
      league::inclusive_scan(array_of<T>("in", where, in, n), array_of<T>("out", where, out, n), combine);
    });
  });
}

league_status league_exclusive_scan(int device, league_type type, league_operation operation, int64_t n, const void* in,
                                    void* out, const void* init) {
  return call(__func__, [&] {
    with_operator(type, operation, [&, where = device_of(device)](auto start, auto combine) {
      using T = decltype(start);
      if (init != nullptr) std::memcpy(&start, init, sizeof start);
      league::exclusive_scan(array_of<T>("in", where, in, n), array_of<T>("out", where, out, n), start, combine);
    });
  });
}
