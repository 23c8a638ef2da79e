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

// The columns of a box: one line of the 128-byte swizzle.
inline constexpr int box_cols = 64;

// An array of 16-bit elements as (column, row, inner, outer), with adjacent columns. What a box covers outside it
// arrives as zeros, and is not read.
struct mapped_array {
  const void* data;
  std::array<index_t, 4> extents;
  std::array<index_t, 3> strides;  // in elements; that of an extent of 1 means nothing
  int box_rows;

  bool suits_tma() const {
    constexpr index_t most_extent = (index_t{1} << 31) - 1024;  // a box's coordinates are ints
    constexpr index_t most_stride = index_t{1} << 39;
    bool suits = reinterpret_cast<std::uintptr_t>(data) % chunk_bytes == 0;
    for (std::size_t d = 0; d < 4; ++d) {
      suits = suits && extents[d] >= 1 && extents[d] <= most_extent;
      if (d == 0 || extents[d] == 1) continue;
      suits = suits && strides[d - 1] > 0 && strides[d - 1] < most_stride && strides[d - 1] * 2 % chunk_bytes == 0;
    }
    return suits;
  }

  friend bool operator==(const mapped_array& x, const mapped_array& y) {
    return x.data == y.data && x.extents == y.extents && x.strides == y.strides && x.box_rows == y.box_rows;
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
  constexpr int as_uint16 = 1;
  constexpr int not_interleaved = 0;
  constexpr int swizzle_128_bytes = 3;
  constexpr int fetch_128_bytes = 2;
  constexpr int fill_with_zeros = 0;
  std::uint64_t extents[4];
  std::uint64_t strides[3];
  std::copy(array.extents.begin(), array.extents.end(), extents);
  for (std::size_t d = 0; d < 3; ++d) {
    strides[d] = extents[d + 1] == 1 ? chunk_bytes : 2 * static_cast<std::uint64_t>(array.strides[d]);
  }
  const unsigned box[4] = {box_cols, static_cast<unsigned>(array.box_rows), 1, 1};
  const unsigned steps[4] = {1, 1, 1, 1};
  return call(&map, as_uint16, 4, array.data, extents, strides, box, steps, not_interleaved, swizzle_128_bytes,
              fetch_128_bytes, fill_with_zeros);
}

// The maps of a kernel's two operands, on loan to one call.
class tensor_maps {
 public:
  using arrays = std::array<mapped_array, 2>;

  tensor_maps(const char* operation, device where, const arrays& wanted) : home_(&shelf::of(where)) {
    if (home_->lend(wanted, held_)) return;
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

  ~tensor_maps() { home_->take_back(held_); }

  const tensor_map* data() const { return static_cast<const tensor_map*>(held_.front().block.data()); }

 private:
  struct entry {
    arrays describes;
    buffer block;
  };

  class shelf {
   public:
    // Never destroyed, like the scratch pool.
    static shelf& of(device where) {
      static auto& shelves = *new std::vector<shelf>(static_cast<std::size_t>(omp_get_num_devices()));
      return shelves[static_cast<std::size_t>(where.number())];
    }

    // Returns whether it had those maps. If not, and it is full, it lends the oldest to be overwritten.
    bool lend(const arrays& wanted, std::list<entry>& to) {
      const std::lock_guard lock(mutex_);
      const auto found =
          std::find_if(idle_.begin(), idle_.end(), [&](const entry& e) { return e.describes == wanted; });
      const bool has_them = found != idle_.end();
      if (has_them || idle_.size() >= most_kept) to.splice(to.end(), idle_, has_them ? found : std::prev(idle_.end()));
      return has_them;
    }

    void take_back(std::list<entry>& from) {
      const std::lock_guard lock(mutex_);
      idle_.splice(idle_.begin(), from);
    }

   private:
    static constexpr std::size_t most_kept = 256;

    std::mutex mutex_;
    std::list<entry> idle_;  // the latest first
  };

  shelf* home_;
  std::list<entry> held_;
};

}  // namespace league::detail::gpu
