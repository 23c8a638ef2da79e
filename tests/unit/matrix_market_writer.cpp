// Writing Matrix Market files: round trips, and what happens to the file that was there.
#include <fcntl.h>
#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <limits>
#include <numeric>
#include <random>
#include <sstream>

#include "support/market_files.hpp"

namespace {

using league::index_t;
using league::test::contains;
using namespace league::test::market;

template <class T>
league::tensor<T, 1> on_device(const std::vector<T>& elements) {
  league::tensor<T, 1> result(league::device::preferred(), elements.size());
  league::detail::transfer("test", league::device::host(), elements.data(), result.where(), result.data(),
                           elements.size() * sizeof(T));
  return result;
}

// One-based, with the values in the second of three rows.
template <class T>
league::csr_matrix<T> one_row(const std::vector<T>& values) {
  const int n = static_cast<int>(values.size());
  std::vector<int> columns(values.size());
  std::iota(columns.begin(), columns.end(), 1);
  return {3, n, on_device<int>({1, 1, n + 1, n + 1}), on_device(columns), on_device(values), league::index_base::one};
}

template <class T, class Read = T>
void check_round_trip(const std::vector<T>& values) {
  const temporary_file out("");
  league::write_matrix_market(out.path, one_row(values));
  const auto back = league::read_matrix_market<Read>(out.path);
  REQUIRE(back.nonzeros() == static_cast<index_t>(values.size()));
  CHECK(on_host(back.offsets()) == std::vector<int>{0, 0, static_cast<int>(values.size()), back.offsets()(2)});
  const std::vector<Read> expected(values.begin(), values.end());
  CHECK(std::memcmp(static_cast<const void*>(back.values().data()), static_cast<const void*>(expected.data()),
                    values.size() * sizeof(Read)) == 0);
}

// The edges of the type, and random bits.
template <class T, class Bits>
std::vector<T> awkward_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T x : {T{0}, limits::denorm_min(), limits::min() - limits::denorm_min(), limits::min(), limits::max(),
                    limits::infinity(), limits::quiet_NaN(), T{7.038531e-26F}}) {
    values.insert(values.end(), {x, -x});
  }
  std::mt19937_64 random(7);
  while (values.size() < 12000) {
    const auto x = league::detail::bit_cast<T>(static_cast<Bits>(random()));
    if (!std::isnan(x)) values.push_back(x);
  }
  return values;
}

std::string content_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

TEST_CASE("Matrix Market: what is written is read back with the same bits", "[matrix_market]") {
  const std::vector<double> doubles = awkward_values<double, std::uint64_t>();
  check_round_trip(doubles);
  check_round_trip(awkward_values<float, std::uint32_t>());
  std::vector<complex> pairs;
  for (std::size_t i = 1; i < 500; ++i) pairs.emplace_back(doubles[i - 1], doubles[i]);
  check_round_trip(pairs);
  check_round_trip<league::half, float>({league::half(0.1F), league::half(-0.0F), league::half(0x1p-24F)});
  check_round_trip<league::bfloat16, float>({league::bfloat16(0.1F), league::bfloat16(3e38F)});

  const temporary_file out("");
  const auto floats = one_row<float>({0.1F, -2});
  league::write_matrix_market(out.path, floats.view());
  CHECK(content_of(out.path) == general("3 2 2\n2 1 0.1\n2 2 -2\n"));
  league::write_matrix_market(out.path, league::csr_view<double>(2, 5, {}, {}, {}));
  CHECK(content_of(out.path) == general("2 5 0\n"));
}

TEST_CASE("Matrix Market: a write replaces a file whole, or not at all", "[matrix_market]") {
  namespace fs = std::filesystem;
  std::string folder = P_tmpdir "/league-XXXXXX";
  REQUIRE(mkdtemp(folder.data()) != nullptr);
  const std::string path = folder + "/a.mtx";
  const auto a = one_row<double>({1, 2});
  league::write_matrix_market(path, a);
  const std::string before = content_of(path);

  CHECK_THROWS_AS(league::write_matrix_market(folder, a), league::write_error);
  CHECK_THROWS_WITH(league::write_matrix_market(folder + "/no/a.mtx", a),
                    contains("cannot write " + folder + "/no/a.mtx"));
  const auto write_bad = [&](const std::vector<int>& offsets, const std::vector<int>& columns) {
    const auto starts = on_device(offsets);
    const auto places = on_device(columns);
    league::write_matrix_market(path, league::csr_view(2, 2, starts, places, a.values()));
  };
  CHECK_THROWS_WITH(write_bad({0, 3, 2}, {0, 1}), contains("offsets[1] is 3"));
  CHECK_THROWS_WITH(write_bad({0, 1, 2}, {0, 2}), contains("columns[1], in row 1, is 2"));

  const auto large = one_row(std::vector<double>(1000, 0.5));
  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{1000, usual.rlim_max};  // as a disk that fills
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string message;
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  try {
    league::write_matrix_market(path, large);
  } catch (const league::write_error& problem) {
    message = problem.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK(message == "write_matrix_market: cannot write " + path + ": " + std::strerror(EFBIG));
  CHECK(content_of(path) == before);
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 1);

  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(path, mode);
  fs::create_symlink("a.mtx", folder + "/link");
  league::write_matrix_market(folder + "/link", large);
  CHECK(league::read_matrix_market<double>(path).nonzeros() == 1000);
  CHECK(fs::status(path).permissions() == mode);
  fs::remove_all(folder);

  int ends[2];
  REQUIRE(pipe(ends) == 0);
  league::write_matrix_market("/dev/fd/" + std::to_string(ends[1]), a);
  close(ends[1]);
  CHECK(content_of("/dev/fd/" + std::to_string(ends[0])) == before);
  close(ends[0]);
}

TEST_CASE("Matrix Market: a write goes through links, and adds to an open descriptor", "[matrix_market]") {
  namespace fs = std::filesystem;
  std::string folder = P_tmpdir "/league-XXXXXX";
  REQUIRE(mkdtemp(folder.data()) != nullptr);
  const auto a = one_row<double>({7});
  const std::string text = general("3 1 1\n2 1 7\n");

  fs::create_directory(folder + "/store");
  fs::create_symlink(folder + "/store/second", folder + "/first");
  fs::create_symlink("new.mtx", folder + "/store/second");
  league::write_matrix_market(folder + "/first", a);
  CHECK(content_of(folder + "/store/new.mtx") == text);
  CHECK(fs::is_symlink(folder + "/first"));

  fs::create_symlink("loop", folder + "/loop");
  CHECK_THROWS_AS(league::write_matrix_market(folder + "/loop", a), league::write_error);

  // As /dev/stdout is, when the shell sends it to a file.
  const int log = open((folder + "/log").c_str(), O_WRONLY | O_CREAT, 0600);
  fs::create_symlink("/dev/fd/" + std::to_string(log), folder + "/stdout");
  REQUIRE(write(log, "before\n", 7) == 7);
  league::write_matrix_market(folder + "/stdout", a);
  REQUIRE(write(log, "after\n", 6) == 6);
  close(log);
  CHECK(content_of(folder + "/log") == "before\n" + text + "after\n");
  fs::remove_all(folder);
}
