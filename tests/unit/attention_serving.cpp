// Attention on packed and paged operands.
#include "support/serving_experiment.hpp"

namespace league::test {
namespace {

using T = bfloat16;

// float and double have the GPU's kernels on FMA, with other numbers of rows in a warp.
#if defined(LEAGUE_TEST_FEW_KERNELS)
using serving_types = std::tuple<T>;
#elif defined(LEAGUE_GPU_EMULATOR)
using serving_types = std::tuple<T, double>;
#else
using serving_types = std::tuple<T, float>;
#endif

constexpr auto unset = std::nullopt;
const attention_options causal{unset, causal_mask::bottom_right};

template <class Element, form Queries = form::packed, form Keys = form::packed>
void check_both_passes(const serving_batch& batch) {
  CAPTURE(batch.queries, batch.keys, batch.dim, static_cast<int>(batch.options.causal));
  serving_experiment<Element, Queries, Keys> run(batch);
  run.forward();
  run.backward();
}

template <class Element, form Queries, form Keys = form::paged, form Values = form::paged>
void check_paged(serving_batch batch, int page_size) {
  CAPTURE(batch.queries, batch.keys, batch.dim, page_size);
  batch.page_size = page_size;
  serving_experiment<Element, Queries, Keys, Values>(batch).forward();
}

TEMPLATE_LIST_TEST_CASE("paged keys are right in each size of head, with few keys and many", "[attention][serving]",
                        serving_types) {
  const int dim = GENERATE(24, 128, 136);
  check_paged<TestType, form::padded>({{2, 2, 2}, {37, 0, 5}, 4, 2, dim, dim - 8}, 3);
  check_paged<TestType, form::packed>({{3, 1}, {150, 17}, 2, 1, dim, dim, causal}, 16);
}

TEST_CASE("pages have any size, and items may share them", "[attention][serving]") {
  serving_batch batch{{1, 1, 1}, {300, 257, 270}, 4, 2};
  batch.shared_keys = 256;
  check_paged<T, form::padded>(batch, GENERATE(1, 7, 8, 24, 32, 64, 128, 256));
}

TEST_CASE("k and v may have pages of different sizes", "[attention][serving]") {
  serving_batch batch{{2, 2}, {141, 50}, 2, 1, 16, 16, causal};
  batch.value_page_size = GENERATE(5, 24);
  check_paged<T, form::padded>(batch, 32);
}

TEST_CASE("paged keys are split, and a window may start inside a page", "[attention][serving]") {
  const int page_size = GENERATE(5, 16, 64);
  check_paged<T, form::padded>({{1}, {1100}, 4, 1}, page_size);
  check_paged<T, form::padded>({{3}, {1100}, 1, 1, 16, 16, {unset, causal_mask::bottom_right, 600}}, page_size);
}

TEST_CASE("one call prefills a chunk of some items and decodes others", "[attention][serving]") {
  serving_batch batch{{1, 70, 0, 1, 9}, {131, 200, 40, 33, 9}, 2, 1, 16, 16, causal};
  batch.spoiled_item = 3;
  check_paged<T, form::packed>(batch, GENERATE(6, 32));
}

TEST_CASE("k or v may be paged alone, and operands may be unaligned", "[attention][serving]") {
  check_paged<T, form::padded, form::paged, form::padded>({{2, 2}, {141, 20}}, 16);
  check_paged<T, form::padded, form::padded, form::paged>({{2, 2}, {41, 20}}, 9);
  serving_batch odd{{3, 2}, {21, 30}, 2, 2, 5, 7};
  odd.order = rows_odd;
  check_paged<T, form::packed>(odd, 8);
  check_both_passes<T>(odd);
}

TEMPLATE_LIST_TEST_CASE("packed sequences and their gradients are right in each size of head", "[attention][serving]",
                        serving_types) {
  const int dim = GENERATE(24, 128, 136);
  check_both_passes<TestType>({{5, 0, 18, 2}, {7, 3, 18, 0}, 2, 1, dim, dim - 8});
}

// On Hopper these take wgmma in both passes. Every item's tiles overhang into a neighbour's NaNs.
TEST_CASE("long packed sequences are right beside one that is all NaN", "[attention][serving]") {
  serving_batch batch{{70, 9, 0, 66}, {140, 100, 10, 270}, 2, 1, 16, 16, causal};
  batch.spoiled_item = 1;
  check_both_passes<T>(batch);
  batch = {{35, 5, 60}, {130, 130, 131}, 2, 2, 72, 72};
  batch.spoiled_item = 1;
  check_both_passes<T>(batch);
}

TEST_CASE("packed sequences take windows, key lengths and a padded other side", "[attention][serving]") {
  serving_batch batch{{140, 33}, {150, 133}, 1, 1, 16, 16, {unset, causal_mask::none, 130, 3}};
  batch.spare_keys = 5;
  check_both_passes<T>(batch);
  check_both_passes<T, form::packed, form::padded>({{40, 30}, {129, 20}});
  check_both_passes<T, form::padded, form::packed>({{33, 33}, {20, 240}, 2, 1, 16, 16, causal});
  serving_experiment<T, form::packed, form::packed>({{1, 1}, {900, 3}}).forward();
}

TEST_CASE("a team finds its item among many, and all may be empty", "[attention][serving]") {
  const counts lengths = generate(70, [](index_t b) { return static_cast<std::int32_t>(b % 5 == 0 ? b % 4 + 1 : 0); });
  check_both_passes<T>({lengths, lengths, 1, 1, 8, 8});
  check_both_passes<T>({{0, 0}, {0, 0}});
  check_paged<T, form::packed>({{2, 0}, {0, 0}}, 16);
}

#if !defined(LEAGUE_TEST_FEW_KERNELS) && !defined(LEAGUE_GPU_EMULATOR)
TEST_CASE("uneven batches have the same bits at any number of threads", "[attention][serving]") {
  const serving_batch batch = GENERATE(serving_batch{{600, 1, 90, 1}, {600, 2500, 640, 30}, 2, 1, 16, 24, causal},
                                       serving_batch{counts(40, 30), counts(40, 70), 4, 4, 32, 32});
  const auto seed = random_bits();
  const auto results_with = [&](int threads) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    random_bits() = seed;
    serving_experiment<float, form::packed, form::packed> run(batch);
    run.forward();
    run.backward();
    omp_set_num_threads(usual);
    return run.all_results;
  };
  const bool repeats = results_with(1) == results_with(3);
  REQUIRE(repeats);
  check_paged<float, form::packed>(batch, 16);
}
#endif

#ifndef LEAGUE_TEST_FEW_KERNELS
struct tilt {
  float operator()(float score, int b, int head, int row, int col) const {
    return score / 2 + static_cast<float>((b + 1) * (row - col) + head) / 16;
  }
};

struct half_slope {
  float operator()(float /*score*/, int /*b*/, int /*head*/, int /*row*/, int /*col*/) const { return 0.5F; }
};

// Of (batch, 1, queries, keys), with room to spare.
struct checkered {
  static bool sees(int b, int /*head*/, int row, int col) { return (b + row + col) % 3 != 0; }

  line<std::uint8_t> bytes{generate(2 * 12 * 50, [](index_t i) -> std::uint8_t {
    return sees(static_cast<int>(i / 600), 0, static_cast<int>(i / 50 % 12), static_cast<int>(i % 50)) ? 1 : 0;
  })};

  view<std::uint8_t, 4> mask() { return reshaped(bytes.there(), 2, 1, 12, 50); }
};

template <form Keys>
void check_mask_and_function() {
  checkered board;
  serving_experiment<T, form::packed, Keys> run({{11, 4}, {20, 45}, 2, 1, 16, 16, causal});
  run.also_sees = checkered::sees;
  run.adjust = [](long double s, int b, int head, int row, int col) { return s / 2 + tilt{}(0, b, head, row, col); };
  run.slope = [](long double, int, int, int, int) { return 0.5L; };
  run.forward(board.mask(), tilt{});
  if constexpr (Keys == form::packed) run.backward(board.mask(), tilt{}, half_slope{});

  serving_experiment<T, form::packed, Keys> many_queries({{1, 13}, {20, 45}});
  REQUIRE_THROWS_WITH(many_queries.forward(board.mask(), tilt{}), "attention: item 1 has 13 queries, but mask has 12");
  serving_experiment<T, form::packed, Keys> many_keys({{1, 2}, {51, 45}});
  REQUIRE_THROWS_WITH(many_keys.forward(board.mask(), tilt{}), "attention: item 0 has 51 keys, but mask has 50");
}

TEST_CASE("masks and score functions count rows and keys from each item's first", "[attention][serving]") {
  check_mask_and_function<form::paged>();
  check_mask_and_function<form::packed>();
}
#endif

// Page 0's last value is the first item's last, which only its last query sees. All the second item's queries see it.
TEST_CASE("an infinity in a page reaches only the queries that see it", "[attention][serving]") {
  const index_t page_size = GENERATE(67, 72);
  operand<T, 4> k({2, 1, page_size, 8}, rows_aligned);
  operand<T, 4> v({2, 1, page_size, 8}, rows_aligned);
  operand<T, 4> q({2, 1, 4, 8}, rows_aligned);
  operand<T, 4> out({2, 1, 4, 8}, rows_aligned);
  line<std::int32_t> entries({1, 0, 0, 1});
  const auto table = reshaped(entries.there(), 2, 2);
  const T infinity = detail::convert<T>(std::numeric_limits<float>::infinity());
  attention(q.there(), paged(k.there(), table), paged(v.there(), table), out.there(), causal);
  std::vector<T> want = out.result();
  v.set([old = v.result(), at = index_t{0}, spoiled = 8 * page_size - 3, infinity]() mutable {
    const T x = old[at];
    return at++ == spoiled ? infinity : x;
  });
  attention(q.there(), paged(k.there(), table), paged(v.there(), table), out.there(), causal);
  for (int row = 3; row < 8; ++row) want[8 * row + 5] = infinity;
  REQUIRE(same_bits(out.result(), want));
}

TEST_CASE("a page outside the pool is named, unless no query sees it", "[attention][serving]") {
  const index_t page_size = GENERATE(3, 64);
  const std::int32_t bad = GENERATE(-1, 4, std::numeric_limits<std::int32_t>::max());
  operand<T, 4> pool({4, 1, page_size, 8}, rows_aligned);
  operand<T, 4> q({2, 1, 1, 8}, rows_aligned);
  operand<T, 4> out({2, 1, 1, 8}, rows_aligned);
  line<std::int32_t> good({0, 1, 2, 3, 3, 2, 1, 0});
  line<std::int32_t> entries({0, 1, 2, 3, bad, 2, 1, 0});
  const auto k = paged(pool.there(), reshaped(good.there(), 2, 4));
  const auto v = paged(pool.there(), reshaped(entries.there(), 2, 4));
  const std::string rest =
      detail::join("'s page_table(1, 0) is ", bad, ", but item 1 reads that page and the pool has 4");
  REQUIRE_THROWS_WITH(attention(q.there(), k, v, out.there()), "attention: v" + rest);
  REQUIRE_THROWS_WITH(attention(q.there(), v, k, out.there()), "attention: k" + rest);

  const attention_options window{unset, causal_mask::bottom_right, 3 * page_size - 1};
  attention(q.there(), k, k, out.there(), window);
  const std::vector<T> want = out.result();
  attention(q.there(), v, v, out.there(), window);
  REQUIRE(same_bits(out.result(), want));
}

TEST_CASE("no other page is read in place of a bad one", "[attention][serving]") {
  const index_t page_size = GENERATE(3, 64);
  operand<T, 4> pool({3, 1, page_size, 8}, rows_aligned);
  operand<T, 4> q({1, 1, 4, 8}, rows_aligned);
  operand<T, 4> out({1, 1, 4, 8}, rows_aligned);
  fill(pool.there(), 0);
  fill(pool.there().slice(0, 0, 1), 1);
  fill(out.there(), 0);
  line<std::int32_t> entries({1, 3, 2});
  const auto pages = paged(pool.there(), reshaped(entries.there(), 1, 3));
  REQUIRE_THROWS_AS(attention(q.there(), pages, pages, out.there()), argument_error);
  REQUIRE(same_bits(out.result(), std::vector<T>(32, detail::convert<T>(0.0F))));
}

TEST_CASE("bad offsets are named, in both passes", "[attention][serving]") {
  const auto [offsets, message] = GENERATE(table<counts, std::string>(
      {{{2, 100, 200, 400}, "'s offsets(0) is 2, but item 0 must start at 0"},
       {{0, 100, 400, 300}, "'s offsets(3) is 300, but item 2 starts at 400 and offsets cannot fall"},
       {{0, -5, 390, 400}, "'s offsets(1) is -5, but item 0 starts at 0 and offsets cannot fall"},
       {{0, 10, 1 << 30, 400}, "'s offsets(2) is 1073741824, so item 1 ends past its 400 tokens"}}));
  operand<T, 3> x({400, 1, 8}, rows_aligned);
  operand<T, 3> results[] = {{{400, 1, 8}, rows_aligned}, {{400, 1, 8}, rows_aligned}, {{400, 1, 8}, rows_aligned}};
  operand<float, 2> log_sum_exp({400, 1}, rows_aligned);
  line<std::int32_t> wrong(offsets);
  line<std::int32_t> right({0, 1, 2, 3});
  const auto bad = packed(x.there(), wrong.there());
  const auto good = packed(x.there(), right.there());
  attention_options options;
  options.log_sum_exp = log_sum_exp.there();
  REQUIRE_THROWS_WITH(attention(bad, good, x.there(), results[0].there()), "attention: q" + message);
  REQUIRE_THROWS_WITH(attention(good, bad, x.there(), results[0].there()), "attention: k" + message);
  REQUIRE_THROWS_WITH(attention_backward(good, bad, x.there(), x.there(), x.there(), results[0].there(),
                                         results[1].there(), results[2].there(), options),
                      "attention_backward: k" + message);
  REQUIRE_THROWS_WITH(attention_backward(bad, good, x.there(), x.there(), x.there(), results[0].there(),
                                         results[1].there(), results[2].there(), options),
                      "attention_backward: q" + message);
  for (operand<T, 3>& result : results) result.result();  // which checks around it
}

TEST_CASE("packed and paged operands of the wrong shapes are refused", "[attention][serving]") {
  const device dev = device::preferred();
  tensor<T, 3> x(dev, 6, 2, 8);
  tensor<T, 3> out(dev, 6, 2, 8);
  tensor<T, 4> pool(dev, 3, 2, 4, 8);
  line<std::int32_t> offsets({0, 2, 6});
  line<std::int32_t> same({0, 2, 6});
  line<std::int32_t> entries({0, 1, 2});
  const auto q = packed(x, offsets.there());
  const auto three = paged(pool, reshaped(entries.there(), 3, 1));
  const auto two = paged(pool, reshaped(entries.there().slice(0, 0, 2), 2, 1));
  REQUIRE_THROWS_WITH(attention(q, three, three, out),
                      "attention: q is 6x2x8 with 3 offsets but k is a pool of 3x2x4x8 with a page table of 3x1");
  REQUIRE_THROWS_WITH(attention(q, q, x, out.slice(0, 0, 5)), contains("but out is 5x2x8"));
  REQUIRE_THROWS_WITH(attention(q, q, packed(x, same.there()), out), contains("v has offsets of its own"));
  REQUIRE_THROWS_WITH(attention(packed(x, same.there().slice(0, 0, 0)), q, x, out), contains("q has 0 offsets"));
  REQUIRE_THROWS_WITH(attention(q, q, x, x), "attention: out overlaps q");
  const auto none = paged(pool.slice(0, 0, 0), two.page_table);
  REQUIRE_THROWS_WITH(attention(q, none, none, out), contains("page_table(0, 0) is 0, but item 0 reads that page"));

  attention_options options;
  line<std::int32_t> lengths({0, 5});
  options.key_lengths = lengths.there();
  REQUIRE_THROWS_WITH(attention(q, two, two, out, options),
                      "attention: key_lengths(1) is 5, but that item has room for 4 keys");
  tensor<float, 2> turned(dev, 2, 6);
  options.log_sum_exp = turned;
  REQUIRE_THROWS_WITH(attention(q, q, x, out, options), contains("log_sum_exp must be (tokens, heads), which is 6x2"));
}

// Row 0 of page 2 is element 2^31, and so is token 256.
TEST_CASE("pages and packed tokens may lie past element 2^31", "[.large][huge]") {
  const device dev = device::preferred();
  constexpr index_t pitch = index_t{1} << 23;
  tensor<T, 1> memory(dev, 258 * pitch);
  operand<T, 3> near({258, 1, 8}, rows_aligned);
  const view<T, 3> far = strided(dev, memory.data(), {258, 1, 8}, {pitch, 8, 1});
  copy(near.there(), far);
  line<std::int32_t> offsets({0, 1, 258});
  line<std::int32_t> entries({128, 0, 5, 128});
  const auto results_from = [&](const view<T, 3>& x) {
    tensor<T, 4> out(dev, 2, 258, 1, 8);
    const auto tokens = packed(x, offsets.there());
    const auto pages = paged(permuted(reshaped(x, 129, 2, 1, 8), 0, 2, 1, 3), reshaped(entries.there(), 2, 2));
    attention(tokens, tokens, tokens, reshaped(out.slice(0, 0, 1), 258, 1, 8));
    attention(tokens, pages, pages, reshaped(out.slice(0, 1, 2), 258, 1, 8));
    return to_vector(out);
  };
  REQUIRE(same_bits(results_from(far), results_from(near.there())));
}

template <class View, class Owner>
constexpr bool needs_a_name =
    std::is_convertible_v<Owner&, View> && !std::is_constructible_v<View, Owner> && !std::is_assignable_v<View&, Owner>;

static_assert(needs_a_name<packed_view<T>, decltype(packed(view<T, 3>{}, tensor<std::int32_t, 1>{}))>);
static_assert(needs_a_name<paged_view<T>, decltype(paged(view<T, 4>{}, tensor<std::int32_t, 2>{}))>);

TEST_CASE("packed and paged keep temporary tensors alive", "[attention][serving]") {
  const device dev = device::preferred();
  operand<T, 4> value({1, 1, 1, 8}, rows_aligned);
  const auto cache = paged(to_device(dev, value.here()), reshaped(to_device(dev, view_of(counts{0})), 1, 1));
  const auto q = packed(to_device(dev, detail::first_item(value.here())), to_device(dev, view_of(counts{0, 1})));
  tensor<T, 3> out(dev, 1, 1, 8);
  attention(q, cache, cache, packed(out, q.offsets));
  REQUIRE(same_bits(to_vector(out), value.result()));
}

}  // namespace
}  // namespace league::test
