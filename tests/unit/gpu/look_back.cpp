// The look-back on its own, where a tile costs so little that there can be several blocks of them.
#include <league/gpu/launch.hpp>
#include <league/gpu/look_back.hpp>

#include "support/devices.hpp"
#include "support/line.hpp"
#include "support/spans.hpp"

namespace league::test {
namespace {

namespace gpu = detail::gpu;

template <class Span = span>
struct earlier_tiles_kernel {
  static constexpr int threads = 128;
  using shared = typename gpu::look_back<Span>::shared;

  gpu::look_back<Span> chain;
  join_spans join;
  Span* earlier;

  void operator()(gpu::team t, shared& s) const {
    const auto tile = static_cast<int>(chain.next_tile(t, s));
    const Span before = chain.exchange(t, s, tile, unit_span{}(tile), join);
    if (t.thread() == threads - 1) earlier[tile] = tile > 0 ? before : Span{0, 0};
  }
};

TEST_CASE("each tile gets the total of all earlier tiles, in order", "[gpu]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  for (const index_t tiles : {1, 2, 33, 1024, 2200}) {
    CAPTURE(tiles);
    line<int> misused(std::vector{0});
    line<span> earlier(tiles);
    const gpu::look_back_space<span> space(at, tiles);
    gpu::launch(at, tiles, earlier_tiles_kernel<>{space.chain(), {misused.there().data()}, earlier.there().data()});
    REQUIRE(first_difference(earlier.result(),
                             generate(tiles, [](index_t i) { return span{0, static_cast<int>(i)}; })) == -1);
    misused.require_untouched();
  }
}

}  // namespace
}  // namespace league::test
