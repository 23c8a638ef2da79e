// Tensor maps: the descriptions from which Hopper's TMA copies boxes of an array. The driver encodes them.
//
// A kernel parameter of an OpenMP region has no address, so the maps are kept in device memory, and a kernel acquires
// each one before its first copy. Recent ones stay there, so that a repeated call transfers nothing.
#pragma once

#include <algorithm>
#include <array>
#include <list>

#include <league/core/scratch.hpp>
#include <league/gpu/vec.hpp>

namespace league::detail::gpu {

// The 16-bit columns of a box: one line of the 128-byte swizzle.
inline constexpr int box_cols = 64;

// An array as (column, row, inner, outer), with adjacent columns. What a box covers outside it
// arrives as zeros, and is not read.
struct mapped_array {
  const void* data;
  std::array<index_t, 4> extents;
  std::array<index_t, 3> strides;  // in elements; that of an extent of 1 means nothing
  int box_rows;
  int element_bytes = 2;  // or 1; or 4, for floats that arrive rounded to TF32. A box is always 128 bytes wide

  bool suits_tma() const {
    constexpr index_t most_extent = (index_t{1} << 31) - 1024;  // a box's coordinates are ints
    constexpr index_t most_stride = index_t{1} << 38;
    bool suits = reinterpret_cast<std::uintptr_t>(data) % chunk_bytes == 0;
    for (std::size_t d = 0; d < 4; ++d) {
      suits = suits && extents[d] >= 1 && extents[d] <= most_extent;
      if (d == 0 || extents[d] == 1) continue;
      suits = suits && strides[d - 1] > 0 && strides[d - 1] < most_stride &&
              strides[d - 1] * element_bytes % chunk_bytes == 0;
    }
    return suits;
  }

  friend bool operator==(const mapped_array& x, const mapped_array& y) {
    return x.data == y.data && x.extents == y.extents && x.strides == y.strides && x.box_rows == y.box_rows &&
           x.element_bytes == y.element_bytes;
  }
};

struct alignas(64) tensor_map {
  std::uint64_t opaque[16];
};

// Returns the driver's error code. The arguments and their constants are those of cuda.h.
inline int encode(const char* operation, const mapped_array& array, tensor_map& map) {
  static const auto call =
      cuda_function<tensor_map*, int, unsigned, const void*, const std::uint64_t*, const std::uint64_t*,
                    const unsigned*, const unsigned*, int, int, int, int>("cuTensorMapEncodeTiled");
  if (call == nullptr) {
    fail<device_error>(operation,
                       ": libcuda.so.1 has no cuTensorMapEncodeTiled; update the driver, or set LEAGUE_HOPPER=0");
  }
  constexpr int as_uint8 = 0;
  constexpr int as_uint16 = 1;
  constexpr int as_tf32 = 11;
  constexpr int not_interleaved = 0;
  constexpr int swizzle_128_bytes = 3;
  constexpr int fetch_128_bytes = 2;
  constexpr int fill_with_zeros = 0;
  std::uint64_t extents[4];
  std::uint64_t strides[3];
  std::copy(array.extents.begin(), array.extents.end(), extents);
  for (std::size_t d = 0; d < 3; ++d) {
    strides[d] = extents[d + 1] == 1 ? chunk_bytes : static_cast<std::uint64_t>(array.strides[d] * array.element_bytes);
  }
  const unsigned box[4] = {static_cast<unsigned>(2 * box_cols / array.element_bytes),
                           static_cast<unsigned>(array.box_rows), 1, 1};
  const unsigned steps[4] = {1, 1, 1, 1};
  const int type = array.element_bytes == 4 ? as_tf32 : (array.element_bytes == 2 ? as_uint16 : as_uint8);
  return call(&map, type, 4, array.data, extents, strides, box, steps, not_interleaved, swizzle_128_bytes,
              fetch_128_bytes, fill_with_zeros);
}

// The maps of a kernel's two operands, on loan to one call.
class tensor_maps {
 public:
  using arrays = std::array<mapped_array, 2>;

  tensor_maps(const char* operation, device where, const arrays& wanted) : cache_(cache_of(where)) {
    if (take(wanted)) return;
    if (held_.empty()) held_.push_back({{}, allocate(operation, where, 2, sizeof(tensor_map))});
    tensor_map maps[2] = {};
    const auto send = [&] {
      transfer(operation, device::host(), maps, where, held_.front().block.data(), sizeof maps);
    };
    for (std::size_t i = 0; i < 2; ++i) {
      if (encode(operation, wanted[i], maps[i]) == 0) continue;
      send();  // the encoder needs a current context, which a thread has only once it has used the device
      if (const int code = encode(operation, wanted[i], maps[i]); code != 0) {
        fail<device_error>(operation, ": the driver refuses a tensor map, with error ", code,
                           "; LEAGUE_HOPPER=0 turns off the kernels that need one");
      }
    }
    send();
    held_.front().describes = wanted;
  }

  tensor_maps(const tensor_maps&) = delete;
  tensor_maps& operator=(const tensor_maps&) = delete;

  ~tensor_maps() {
    const std::lock_guard lock(cache_.mutex);
    cache_.idle.splice(cache_.idle.begin(), held_);
  }

  const tensor_map* data() const { return static_cast<const tensor_map*>(held_.front().block.data()); }

 private:
  struct entry {
    arrays describes;
    buffer block;
  };

  struct cache {
    static constexpr std::size_t capacity = 256;

    std::mutex mutex;
    std::list<entry> idle;  // the most recently used first
  };

  // Never destroyed, like the scratch pool.
  static cache& cache_of(device where) {
    static auto& caches = *new std::vector<cache>(static_cast<std::size_t>(omp_get_num_devices()));
    return caches[static_cast<std::size_t>(where.number())];
  }

  // Returns whether the cache had those maps. If not, and it is full, this takes the oldest to overwrite.
  bool take(const arrays& wanted) {
    const std::lock_guard lock(cache_.mutex);
    std::list<entry>& idle = cache_.idle;
    const auto found = std::find_if(idle.begin(), idle.end(), [&](const entry& e) { return e.describes == wanted; });
    const bool is_hit = found != idle.end();
    if (is_hit || idle.size() >= cache::capacity)
      held_.splice(held_.end(), idle, is_hit ? found : std::prev(idle.end()));
    return is_hit;
  }

  cache& cache_;
  std::list<entry> held_;
};

}  // namespace league::detail::gpu
