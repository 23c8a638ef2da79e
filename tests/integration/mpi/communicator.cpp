#include <future>

#include "support.hpp"

using namespace league;
using namespace league::test;
namespace net = league::detail::net;

TEST_CASE("the ranks of a node take its devices in turn") {
  const mpi::communicator ranks = communicators()[0];
  REQUIRE(omp_get_num_devices() > 1);
  CHECK(ranks.where() == device(ranks.rank() % omp_get_num_devices()));
  CHECK(mpi::communicator(MPI_COMM_SELF).where() == device(0));
  CHECK(ranks.sum(ranks.rank() + 1) == ranks.size() * (ranks.size() + 1) / 2.0);
}

TEST_CASE("shares are nearly equal and leave no gap") {
  CHECK(mpi::share_of(11, 0, 3).last == 4);
  CHECK(mpi::share_of(11, 1, 3).first == 4);
  CHECK(mpi::share_of(11, 2, 3).first == 8);
  CHECK(mpi::share_of(11, 2, 3).last == 11);
  CHECK(mpi::share_of(1, 2, 3).size() == 0);
  CHECK_THROWS_AS(mpi::share_of(5, 3, 3), argument_error);
}

TEST_CASE("an error on one rank reaches all, with its kind, and the ranks carry on") {
  const mpi::communicator ranks = communicators()[0];
  const auto failing = [&](auto fault) {
    ranks.together([&] {
      if (is_last(ranks)) throw fault;
    });
  };
  CHECK_THROWS_WITH(failing(parse_error("x: bad")), from_last(ranks, "x: bad"));
  CHECK_THROWS_AS(failing(parse_error("")), parse_error);
  CHECK_THROWS_AS(failing(write_error("")), write_error);
  CHECK_THROWS_AS(failing(memory_error("")), memory_error);
  CHECK_THROWS_AS(failing(device_error("")), device_error);
  CHECK_THROWS_AS(failing(argument_error("")), argument_error);
  if (is_last(ranks)) {
    CHECK_THROWS_AS(failing(std::bad_alloc()), std::bad_alloc);
    CHECK_THROWS_AS(failing(7), int);
  } else {
    CHECK_THROWS_AS(failing(std::bad_alloc()), memory_error);
    CHECK_THROWS_AS(failing(7), error);
  }
  CHECK(ranks.together([&] { return ranks.sum(1); }) == ranks.size());
}

TEST_CASE("a rank that fails before, in or after a nested call does not hang the others") {
  const mpi::communicator ranks = communicators()[0];
  for (int when = 0; when < 4; ++when) {
    const auto reach = [&](int point) {
      if (point == when && is_last(ranks)) throw error("here");
    };
    const auto nest = [&] {
      reach(0);
      ranks.together([&] {
        reach(1);
        ranks.sum(1);
        reach(2);
      });
      reach(3);
    };
    CHECK_THROWS_WITH(ranks.together(nest), from_last(ranks, "here"));
    CHECK(ranks.sum(1) == ranks.size());
  }
}

TEST_CASE("ranks that catch a nested call's error still hear of a rank that does not") {
  const mpi::communicator ranks = communicators()[0];
  for (const bool fails_inside : {false, true}) {
    const auto nest = [&] {
      if (is_last(ranks) && !fails_inside) throw std::range_error("here");
      try {
        ranks.together([&] {
          if (is_last(ranks)) throw std::range_error("here");
        });
      } catch (const error&) {  // which the last rank's is not
        return;
      }
    };
    CHECK_THROWS_WITH(ranks.together(nest), from_last(ranks, "here"));
    CHECK(ranks.sum(1) == ranks.size());
  }
  const auto recover = [&] {
    CHECK_THROWS_AS(ranks.together([&] { return mpi::share_of(1, 0, is_last(ranks) ? 0 : 1); }), argument_error);
    return ranks.sum(1);
  };
  CHECK(ranks.together(recover) == ranks.size());
}

TEST_CASE("ranks that disagree are told so") {
  const mpi::communicator ranks = communicators()[0];
  CHECK_THROWS_WITH(mpi::communicator(MPI_COMM_NULL), contains("is null"));
  CHECK_THROWS_WITH(mpi::communicator(MPI_COMM_WORLD, {std::nullopt, false, is_last(ranks) ? index_t{1} << 31 : 8}),
                    contains("message_bytes is 2147483648"));
  if (ranks.size() == 1) return;
  CHECK_THROWS_WITH(mpi::communicator(MPI_COMM_WORLD, {std::nullopt, false, 8 + ranks.rank()}),
                    "mpi::communicator: message_bytes differs between ranks");
  CHECK_THROWS_WITH(is_last(ranks) ? ranks.sum(1) : ranks.together([] { return 0.0; }),
                    contains("not all in this call"));
  const auto nothing = [](const net::call& /*c*/) {};
  CHECK_THROWS_WITH(
      net::collective(ranks, "mpi::spmv", nothing, is_last(ranks) ? net::type_code<float> : net::type_code<double>),
      contains("the same options and types"));
  CHECK(ranks.sum(1) == ranks.size());
}

TEST_CASE("gpu_aware is refused on all ranks if MPI reports no support for one's GPU") {
  const mpi::communicator ranks = communicators()[0];
  const auto make = [&] { mpi::communicator(MPI_COMM_WORLD, {std::nullopt, is_last(ranks)}); };
  const device_kind kind = ranks.where().kind();
  if (kind == device_kind::cpu || net::reports_gpu_support(kind)) {
    CHECK_NOTHROW(make());
  } else {
    CHECK_THROWS_WITH(make(), contains("gpu_aware is set, but this MPI reports no support for"));
  }
}

TEST_CASE("a call that needs a higher thread level than MPI granted is refused") {
  const mpi::communicator ranks = communicators()[0];
  const mpi::communicator second;
  const auto in_a_thread = [](const auto& f) { std::async(std::launch::async, f).get(); };
  const auto beside_a_call = [&](const mpi::communicator& on) {
    ranks.together([&] { in_a_thread([&] { on.sum(1); }); });
  };
  for (const int level : {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED}) {
    thread_level = level;
    CHECK_THROWS_WITH(in_a_thread([&] { ranks.sum(1); }), contains("needs the thread level MPI_THREAD_SERIALIZED"));
    CHECK_THROWS_AS(in_a_thread([] { mpi::communicator(); }), argument_error);
  }
  thread_level = MPI_THREAD_SERIALIZED;
  CHECK_NOTHROW(in_a_thread([&] { ranks.sum(1); }));
  CHECK_THROWS_WITH(beside_a_call(second), contains("needs the thread level MPI_THREAD_MULTIPLE"));
  thread_level = MPI_THREAD_MULTIPLE;
  CHECK_NOTHROW(beside_a_call(second));
  CHECK_THROWS_WITH(beside_a_call(ranks), contains("another thread is in a call on this communicator"));
  thread_level = MPI_THREAD_SINGLE;
  CHECK(ranks.sum(1) == ranks.size());
}

TEST_CASE("a call after MPI_Finalize is refused") {
  const mpi::communicator ranks = communicators()[0];
  seems_finalised = true;
  CHECK_THROWS_WITH(ranks.sum(1), "mpi::sum: this is not between MPI_Init and MPI_Finalize");
  seems_finalised = false;
}

TEST_CASE("a sum of integers that a double might round is refused") {
  const mpi::communicator ranks = communicators()[0];
  CHECK(ranks.sum(index_t{1} << 50) == 0x1p50 * ranks.size());
  CHECK_THROWS_WITH(ranks.sum(is_last(ranks) ? (index_t{1} << 53) + 1 : 0), contains("a double may not hold"));
}

TEST_CASE("sums and gathers are split into messages") {
  for_each_layout(700, [](const mpi::communicator& ranks, mpi::range mine) {
    const std::vector<index_t> all = generate(700, [](index_t i) { return i * i; });
    std::vector<double> values(all.begin(), all.end());
    net::collective(ranks, "test", [&](const net::call& c) {
      CHECK(net::concatenate(c, part_of(all, mine)) == all);
      net::sum(c, values.data(), 700);
    });
    CHECK(values == generate(700, [&](index_t i) { return static_cast<double>(i * i * ranks.size()); }));
  });
}

TEST_CASE("more than 2^31 bytes go from one rank to another", "[.large]") {
  communicators();
  const mpi::communicator ranks(MPI_COMM_WORLD, {device::host()});
  REQUIRE(ranks.size() == 2);
  constexpr index_t count = (index_t{1} << 31) + 12345;
  tensor<std::uint8_t, 1> bytes(device::host(), count);
  const auto wanted = [](index_t i) { return static_cast<std::uint8_t>(i % 251); };
  for (index_t i = 0; i < count; ++i) bytes.data()[i] = ranks.rank() == 0 ? wanted(i) : 255;
  net::collective(ranks, "test", [&](const net::call& c) {
    const auto way = net::route::from_sent(c, {0, 0, ranks.rank() == 0 ? count : 0});
    net::exchange(c, way, {{bytes.data(), bytes.data()}}).finish();
  });
  index_t wrong = 0;
  for (index_t i = 0; i < count; ++i) wrong += bytes.data()[i] != wanted(i) ? 1 : 0;
  CHECK(wrong == 0);
}
