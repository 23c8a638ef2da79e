// A call of every operation, on seeded data, for tests of what they all promise.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <league/core/device.hpp>

namespace league::test {

// The bytes of some tensors.
using snapshot = std::function<std::string()>;

// Makes the call, perhaps after tries that fail. Those must leave `inputs` as they were.
using caller = std::function<void(const std::function<void()>& call, const snapshot& inputs)>;

struct operation {
  const char* name;

  // Makes its data on the device, and returns the bytes of its results.
  std::string (*run)(device where, const caller& make);
};

const std::vector<operation>& all_operations();

inline std::string run_plainly(const operation& what, device where) {
  return what.run(where, [](const std::function<void()>& call, const snapshot& /*inputs*/) { call(); });
}

}  // namespace league::test
