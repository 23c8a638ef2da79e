// Stands in for CUPTI. Whatever runs, it reports kernels of 1.5 and 2 microseconds, and a copy between them.
#include <cstdint>
#include <cstring>

namespace {

struct record {
  std::uint32_t kind;
  std::uint32_t unused[3];
  std::uint64_t start;
  std::uint64_t end;
  char rest[96];
};

void (*request)(std::uint8_t**, std::size_t*, std::size_t*) = nullptr;
void (*complete)(void*, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) = nullptr;

}  // namespace

extern "C" {

int cuptiActivityRegisterCallbacks(decltype(request) asks, decltype(complete) gives) {
  request = asks;
  complete = gives;
  return 0;
}

int cuptiActivityEnable(std::uint32_t kind) { return kind == 3 ? 0 : 1; }
int cuptiActivityDisable(std::uint32_t kind) { return kind == 3 ? 0 : 1; }

int cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  const record records[] = {{3, {}, 1000, 2500, {}}, {1, {}, 3000, 8000, {}}, {3, {}, 9000, 11000, {}}};
  std::uint8_t* buffer = nullptr;
  std::size_t bytes = 0;
  std::size_t most = 0;
  request(&buffer, &bytes, &most);
  std::memcpy(buffer, records, sizeof records);
  complete(nullptr, 0, buffer, bytes, sizeof records);
  return 0;
}

int cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t bytes, std::uint8_t** place) {
  constexpr int no_more = 12;
  *place = *place == nullptr ? buffer : *place + sizeof(record);
  return *place < buffer + bytes ? 0 : no_more;
}

}  // extern "C"
