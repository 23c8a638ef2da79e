// A Python library as a peer: a child process that lives as long as the benchmark, and answers one request at a time.
// It is sent the same inputs, is checked as any contender is, and times its own turns. python/serve.py is the other
// end.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <league/core/number.hpp>
#include <league/core/tensor.hpp>

#include "support/harness.hpp"

namespace league::bench {

// As PyTorch names it. Wider unsigned integers go as signed ones of the same bits.
template <class T>
constexpr const char* python_type() {
  if constexpr (detail::is_complex<T>) {
    return sizeof(T) == 8 ? "complex64" : "complex128";
  } else if constexpr (std::is_same_v<T, float8_e4m3>) {
    return "float8_e4m3fn";
  } else if constexpr (sizeof(T) == 1) {
    return std::is_signed_v<T> ? "int8" : "uint8";
  } else if constexpr (std::is_integral_v<T>) {
    return sizeof(T) == 4 ? "int32" : "int64";
  } else if constexpr (sizeof(T) == 2) {
    return std::is_same_v<T, half> ? "float16" : "bfloat16";
  } else {
    return sizeof(T) == 4 ? "float32" : "float64";
  }
}

// An input or a result, with no gaps, on any device. It must outlive the contender.
struct python_array {
  const char* type;
  std::vector<index_t> extents;
  device where;
  void* data;
  std::size_t bytes;

  template <class T, int Rank>
  python_array(view<T, Rank> x)
      : type(python_type<std::remove_const_t<T>>()),
        where(x.where()),
        data(const_cast<std::remove_const_t<T>*>(x.data())),
        bytes(x.size() * sizeof(T)) {
    for (int d = 0; d < Rank; ++d) extents.push_back(x.extent(d));
  }

  template <class T, int Rank>
  python_array(const tensor<T, Rank>& x) : python_array(x.view()) {}

  template <class T>
  explicit python_array(T* number) : type(python_type<T>()), data(number), bytes(sizeof(T)) {}
};

class python_child;

class python_peer {
 public:
  // Nothing, with a note in the heading, if it does not load. The interpreter is LEAGUE_PYTHON, or else python3; the
  // CPU's NumPy libraries look at LEAGUE_FAISS_PYTHON first.
  static std::optional<python_peer> open(const settings& run, const std::string& library);

  // Those that load.
  static std::vector<python_peer> open_all(const settings& run, const std::vector<std::string>& libraries);

  // PyTorch, where it is the way to the vendor's libraries: on AMD, and with --pytorch.
  static std::optional<python_peer> open_for_vendor(const settings& run);

  const std::string& name() const { return name_; }

  template <class... Words>
  contender solve(const std::vector<python_array>& inputs, const std::vector<python_array>& results,
                  const char* operation, const Words&... words) const {
    return load((detail::join("load\t", operation) + ... + detail::join("\t", words)), inputs, results);
  }

 private:
  python_peer(std::string name, std::shared_ptr<python_child> child)
      : name_(std::move(name)), child_(std::move(child)) {}

  contender load(const std::string& request, const std::vector<python_array>& inputs,
                 const std::vector<python_array>& results) const;

  std::string name_;
  std::shared_ptr<python_child> child_;
};

}  // namespace league::bench
