// CUB, through the library that the scripts build from cub.cu. Its working memory is allocated before any timed call.
#pragma once

#include <cstdint>
#include <memory>

#include <league/copy.hpp>

#include "peers/library.hpp"

namespace league::bench {

class cub_library {
 public:
  static std::optional<cub_library> open(const settings& run) {
    if (!run.peers || run.where.kind() != device_kind::nvidia) return std::nullopt;
    const auto code = library::open("CUB", {"libleague_cub.so"});
    if (!code) return std::nullopt;
    int version = 0;
    if (const int status = code->get<int(int, int*)>("league_cub_start")(run.where.number(), &version); status != 0) {
      note("CUB", detail::join("does not start (status ", status, "); it may be built for another GPU"));
      return std::nullopt;
    }
    note("CUB", detail::join(version / 100000, ".", version / 100 % 1000));
    return cub_library(*code, run.where);
  }

  contender store_one(float* to) const { return {"CUDA", code_.bind("league_cub_store_one", to)}; }

  template <class Key>
  contender sort(tensor<Key, 1>& keys) const {
    const char* const type = std::is_same_v<Key, float> ? "float" : (sizeof(Key) == 4 ? "uint32" : "uint64");
    const auto spare = on_device<Key>(keys.size());
    const auto in_spare = std::make_shared<int>();
    contender result = bound(detail::join("sort_", type), keys.data(), spare->data(), length(keys), in_spare.get());
    result.after = [&keys, spare, in_spare] {
      if (*in_spare != 0) league::copy(*spare, keys);
    };
    return result;
  }

  contender sort_pairs(tensor<std::uint32_t, 1>& keys, tensor<std::uint32_t, 1>& values) const {
    const auto spare_keys = on_device<std::uint32_t>(keys.size());
    const auto spare_values = on_device<std::uint32_t>(keys.size());
    const auto in_spare = std::make_shared<int>();
    contender result = bound("sort_pairs", keys.data(), spare_keys->data(), values.data(), spare_values->data(),
                             length(keys), in_spare.get());
    result.after = [&keys, &values, spare_keys, spare_values, in_spare] {
      if (*in_spare == 0) return;
      league::copy(*spare_keys, keys);
      league::copy(*spare_values, values);
    };
    return result;
  }

  template <class T>
  contender inclusive_sum(const tensor<T, 1>& in, tensor<T, 1>& out) const {
    const char* const name = std::is_same_v<T, float> ? "inclusive_sum_float" : "inclusive_sum_int32";
    return bound(name, in.data(), out.data(), length(in));
  }

  contender inclusive_sum_by_key(const tensor<std::int32_t, 1>& keys, const tensor<float, 1>& in,
                                 tensor<float, 1>& out) const {
    return bound("inclusive_sum_by_key", keys.data(), in.data(), out.data(), length(in));
  }

  contender merge(const tensor<std::int32_t, 1>& a, const tensor<std::int32_t, 1>& b,
                  tensor<std::int32_t, 1>& out) const {
    return bound("merge", a.data(), length(a), b.data(), length(b), out.data());
  }

  contender sum(const tensor<float, 1>& in, float& total) const {
    const auto result = on_device<float>(1);
    return keeping(result, bound("sum", in.data(), length(in), result->data(), &total));
  }

  contender select_positive(const tensor<float, 1>& in, tensor<float, 1>& out, index_t& count) const {
    const auto result = on_device<index_t>(1);
    return keeping(result, bound("select_positive", in.data(), out.data(), length(in), result->data(), &count));
  }

 private:
  cub_library(const library& code, device where) : code_(code), where_(where) {}

  template <class T>
  static int length(const tensor<T, 1>& v) {
    return static_cast<int>(v.size());
  }

  template <class T>
  std::shared_ptr<tensor<T, 1>> on_device(index_t count) const {
    return std::make_shared<tensor<T, 1>>(where_, count);
  }

  static contender keeping(const std::shared_ptr<void>& memory, const contender& user) {
    return {user.name, [memory, run = user.run] { run(); }};
  }

  template <class... Arguments>
  contender bound(const std::string& name, Arguments... arguments) const {
    const std::string symbol = "league_cub_" + name;
    const auto bytes = std::make_shared<std::size_t>();
    code_.call(symbol, static_cast<void*>(nullptr), bytes.get(), arguments...);
    const auto work = on_device<char>(static_cast<index_t>(*bytes) + 1);  // never null, which would ask for the size
    const auto call = code_.bind(symbol, static_cast<void*>(work->data()), bytes.get(), arguments...);
    return {code_.name(), [bytes, work, call] { call(); }};
  }

  library code_;
  device where_;
};

}  // namespace league::bench
