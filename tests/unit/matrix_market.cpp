// Reading Matrix Market files: every form of the format, the errors, and public matrices with known products.
#include <league/matrix_market.hpp>

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <locale>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "support/catch.hpp"
#include "support/market_files.hpp"
#include "support/public_data.hpp"

namespace {

using league::index_t;
using league::test::contains;
using namespace league::test::market;

template <class T = double, class I = std::int32_t, class Offset = I>
auto parse(const std::string& content, const league::matrix_market_options& options = {}) {
  return league::read_matrix_market<T, I, Offset>(temporary_file(content).path, league::device::preferred(), options);
}

template <class T>
using entry_list = std::vector<std::tuple<index_t, index_t, T>>;

// In stored order, and one-based like the file.
template <class T, class I, class Offset>
entry_list<T> entries_of(const league::csr_matrix<T, I, Offset>& a) {
  const auto offsets = on_host(a.offsets());
  const auto columns = on_host(a.columns());
  const auto values = on_host(a.values());
  REQUIRE(offsets.front() == 0);
  REQUIRE(offsets.back() == a.nonzeros());
  entry_list<T> list;
  for (index_t row = 0; row < a.rows(); ++row) {
    for (auto e = offsets[row]; e < offsets[row + 1]; ++e) list.emplace_back(row + 1, columns[e] + 1, values[e]);
  }
  return list;
}

template <class T = double>
void check_reads(const std::string& content, const entry_list<T>& expected) {
  INFO(content.substr(0, 200));
  CHECK(entries_of(parse<T>(content)) == expected);
}

template <class T = double>
void check_refuses(const std::string& content, index_t line, const std::string& reason) {
  INFO(content.substr(0, 200));
  const temporary_file bad(content);
  CHECK_THROWS_AS(league::read_matrix_market<T>(bad.path), league::parse_error);
  CHECK_THROWS_WITH(league::read_matrix_market<T>(bad.path),
                    contains(bad.path + ":" + std::to_string(line) + ": ") && contains(reason));
}

}  // namespace

TEST_CASE("Matrix Market: symmetry is expanded without doubling the diagonal", "[matrix_market]") {
  const entry_list<double> symmetric{{1, 1, 4}, {1, 2, 1}, {2, 1, 1}, {2, 2, 3}};
  check_reads(file("coordinate real symmetric", "2 2 3\n1 1 4\n2 1 1\n2 2 3\n"), symmetric);
  check_reads(file("coordinate integer symmetric", "2 2 3\n1 1 4\n1 2 1\n2 2 3\n"), symmetric);
  check_reads(file("coordinate real hermitian", "2 2 3\n1 1 4\n2 1 1\n2 2 3\n"), symmetric);
  check_reads(file("coordinate real skew-symmetric", "2 2 1\n2 1 5\n"), {{1, 2, -5}, {2, 1, 5}});
  check_reads(file("coordinate pattern symmetric", "3 3 2\n2 1\n2 3\n"), {{1, 2, 1}, {2, 1, 1}, {2, 3, 1}, {3, 2, 1}});
  const std::string body = "2 2 1\n2 1 3 4\n";
  check_reads<complex>(file("coordinate complex symmetric", body), {{1, 2, {3, 4}}, {2, 1, {3, 4}}});
  check_reads<complex>(file("coordinate complex hermitian", body), {{1, 2, {3, -4}}, {2, 1, {3, 4}}});
  check_reads<complex>(file("coordinate complex skew-symmetric", body), {{1, 2, {-3, -4}}, {2, 1, {3, 4}}});
}

TEST_CASE("Matrix Market: an array is read by columns", "[matrix_market]") {
  check_reads(file("array real general", "2 3\n1\n2\n3\n0\n5\n6\n"),
              {{1, 1, 1}, {1, 2, 3}, {1, 3, 5}, {2, 1, 2}, {2, 2, 0}, {2, 3, 6}});
  check_reads(file("array integer symmetric", "2 2\n1\n2\n3\n"), {{1, 1, 1}, {1, 2, 2}, {2, 1, 2}, {2, 2, 3}});
  check_reads(file("array real skew-symmetric", "3 3\n1\n2\n3\n"),
              {{1, 2, -1}, {1, 3, -2}, {2, 1, 1}, {2, 3, -3}, {3, 1, 2}, {3, 2, 3}});
  check_reads<complex>(file("array complex hermitian", "2 2\n1 0\n2 7\n3 0\n"),
                       {{1, 1, 1}, {1, 2, {2, -7}}, {2, 1, {2, 7}}, {2, 2, 3}});
}

TEST_CASE("Matrix Market: a vector is one column", "[matrix_market]") {
  const std::string banner = "%%MatrixMarket vector ";
  for (const char* size : {"3\n", "3 % one size\n", "3 1\n"}) {
    const auto a = parse(banner + "array real general\n" + size + "6\n0\n9\n");
    CHECK((a.rows() == 3 && a.cols() == 1));
    CHECK(entries_of(a) == entry_list<double>{{1, 1, 6}, {2, 1, 0}, {3, 1, 9}});
  }
  check_reads(banner + "coordinate integer general\n5 2\n4 1\n2 7\n", {{2, 1, 7}, {4, 1, 1}});
  check_reads(banner + "coordinate real general\n5 1 2\n4 1 1\n2 1 7\n", {{2, 1, 7}, {4, 1, 1}});
  check_reads(banner + "coordinate pattern general\n5 2\n4\n2", {{2, 1, 1}, {4, 1, 1}});
  check_reads<complex>(banner + "coordinate complex general\n2 1\n2 1 3\n", {{2, 1, {1, 3}}});
  check_refuses(banner + "array real symmetric\n3\n6\n0\n9\n", 2, "not square");
  check_refuses(banner + "coordinate real general\n3 1\n4 1\n", 3, "the row is 4, outside 1 to 3");
}

TEST_CASE("Matrix Market: entries that are shorter than the banner says are not called truncated", "[matrix_market]") {
  check_refuses(general("2 2 2\n1 1\n2 2\n"), 3, "field should be pattern");
  check_refuses(general("2 2 1\n1 1\n"), 3, "field should be pattern");
  check_refuses(general("2000 2000 2\n1000 1000\n2000 2000\n"), 3, "field should be pattern");
  check_refuses(general("3 3 3\n1 1 1\n2 2\n3 3\n"), 4, "has no value");
  check_refuses(general("2 1 2\n5\n6\n"), 3, "format should be array");
  check_refuses<complex>(file("coordinate complex general", "2 2 2\n1 1 1\n2 2 1\n"), 3, "field should be real");
  check_refuses<complex>(file("array complex general", "2 1\n1\n2\n"), 3, "field should be real");
  check_refuses(general("3 3 3\n1 1 1\n2 2"), 2, "truncated");
}

TEST_CASE("Matrix Market: columns are sorted, duplicates are summed in file order, and zeros stay", "[matrix_market]") {
  check_reads(general("3 4 6\n3 4 1\n1 2 0\n3 1 2\n3 4 -1\n1 1 7\n3 2 5\n"),
              {{1, 1, 7}, {1, 2, 0}, {3, 1, 2}, {3, 2, 5}, {3, 4, 0}});
  // Each 1 is lost in 1e30 unless it comes after the -1e30.
  std::string body = "1 2 83\n1 2 1e30\n";
  for (int i = 0; i < 40; ++i) body += "1 2 1\n1 1 1\n";
  check_reads(general(body + "1 2 -1e30\n1 2 3\n"), {{1, 1, 40}, {1, 2, 3}});
}

TEST_CASE("Matrix Market: a matrix may be empty", "[matrix_market]") {
  for (const char* sizes : {"0 0 0", "0 5 0\n", "5 0 0\n", "3 3 0\n"}) check_reads(general(sizes), {});
  check_reads(file("array real general", "0 3\n"), {});
  check_reads(file("array real skew-symmetric", "1 1\n"), {});
}

TEST_CASE("Matrix Market: the result has the types, shape and device asked for", "[matrix_market]") {
  const auto a = parse<float, std::int64_t>(general("2 5000000000 1\n2 5000000000 0.1\n"));
  CHECK(a.where() == league::device::preferred());
  CHECK(a.rows() == 2);
  CHECK(a.cols() == 5000000000);
  CHECK(entries_of(a) == entry_list<float>{{2, 5000000000, 0.1F}});
  CHECK(entries_of(parse<complex, std::int32_t, std::int64_t>(general("1 1 1\n1 1 2\n"))) ==
        entry_list<complex>{{1, 1, {2, 0}}});
}

TEST_CASE("Matrix Market: letter case, line ends, blanks and comments do not matter", "[matrix_market]") {
  for (const char* content : {"%%matrixmarket MATRIX Coordinate REAL General\n2 2 2\n1 1 1.5\n2 1 -2",
                              "%%MatrixMarket matrix coordinate real general\r\n%\r\n2 2 2\r\n1 1 1.5\r\n2 1 -2\r\n",
                              "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1.5\r2 1 -2\r",
                              "\xef\xbb\xbf%%MatrixMarket\tmatrix coordinate real general \n\n 2\t2  2\n\t\n"
                              "1\t1\t1.5 % first\n% second\n  +2 01 -2.\t\n\n% end"}) {
    check_reads(content, {{1, 1, 1.5}, {2, 1, -2}});
  }
}

TEST_CASE("Matrix Market: numbers are read as C and Fortran write them, in any locale", "[matrix_market]") {
  struct decimal_comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new decimal_comma));
  const std::pair<const char*, double> numbers[] = {
      {"1.5D3", 1500},         {"-1.5d-1", -0.15}, {"+.5E+01", 5},
      {"0.25-100", 0.25e-100}, {"1.+200", 1e200},  {"1e-999", 0},
      {"-1D-999", 0},          {"5e-324", 5e-324}, {"-Inf", -std::numeric_limits<double>::infinity()}};
  for (const auto& [text, value] : numbers) check_reads(general("1 1 1\n1 1 ") + text, {{1, 1, value}});
  std::locale::global(before);
}

TEST_CASE("Matrix Market: a number's size, not its exponent's sign, tells overflow from underflow", "[matrix_market]") {
  const std::string zeros(400, '0');
  const std::string nines(30, '9');
  for (const std::string& text : {"0." + zeros + "1", "-." + zeros + "1E5", zeros + "1e-400", "1e-" + nines})
    check_reads(general("1 1 1\n1 1 " + text), {{1, 1, 0}});
  for (const std::string& text : {"1" + zeros, "1" + zeros + "e-5", "-1" + zeros + ".D-5", "0.01e+" + nines})
    check_refuses(general("1 1 1\n1 1 " + text), 3, "too large for a double");
}

TEST_CASE("Matrix Market: lines may straddle the reader's blocks", "[matrix_market]") {
  const std::string head = general("1 2 2\r\n%");
  const std::string tail = "\r\n1 1 1.5\r\n1 2 2.5\r\n";
  for (std::size_t cut = 3; cut <= tail.size() + 1; ++cut) {
    const std::string content =
        head + std::string(league::detail::io::text_reader::longest_line - head.size() - cut, ' ') + tail;
    check_reads(content, {{1, 1, 1.5}, {1, 2, 2.5}});
    if (cut == 10) check_refuses(content + "1 1 1\r\n", 6, "more than");  // the block ends inside a CRLF
  }
  check_refuses(general(std::string(2 << 20, '%')), 2, "longer than");
}

TEST_CASE("Matrix Market: a pipe is read, and its header is not trusted", "[matrix_market]") {
  const auto through_pipe = [](const std::string& content) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    REQUIRE(write(ends[1], content.data(), content.size()) == static_cast<ssize_t>(content.size()));
    close(ends[1]);
    return "/dev/fd/" + std::to_string(ends[0]);
  };
  CHECK(league::read_matrix_market<double>(through_pipe(general("1 1 1\n1 1 2\n"))).nonzeros() == 1);
  CHECK_THROWS_WITH(league::read_matrix_market<double>(through_pipe(general("1 1 2000000000\n1 1 2\n"))),
                    contains("ends after 1 of"));
  CHECK_THROWS_WITH(league::read_matrix_market<double>(through_pipe(general("1 1 3000000000\n"))),
                    contains("too many for offsets"));
}

TEST_CASE("Matrix Market: a file of another kind is named for what it is", "[matrix_market]") {
  CHECK_THROWS_WITH(league::read_matrix_market<double>("no/such.mtx"), contains("cannot read no/such.mtx"));
  CHECK_THROWS_WITH(league::read_matrix_market<double>("."), contains("cannot read ."));
  check_refuses("", 1, "empty");
  check_refuses("\x1f\x8b\x08", 1, "gzip");
  check_refuses("BZh91AY&SY", 1, "bzip2");
  check_refuses("\3757zXZ", 1, "with xz");
  check_refuses("\x28\xb5\x2f\xfd", 1, "zstd");
  check_refuses("PK\3\4", 1, "zip archive");
  check_refuses("a.mtx" + std::string(252, '\0') + "ustar", 1, "tar archive");
  check_refuses(std::string("\xff\xfe%\0%\0", 6), 1, "UTF-16");
  check_refuses("2 2 1\n1 1 1\n", 1, "starts with '2'");
}

TEST_CASE("Matrix Market: a bad header is refused at its line", "[matrix_market]") {
  check_refuses("%%MatrixMarket tensor array real general\n", 1, "'tensor'");
  check_refuses(file("coordinate real", "1 1 0\n"), 1, "symmetry is missing");
  check_refuses(file("coordinate quaternion general", "1 1 0\n"), 1, "'quaternion'");
  check_refuses(file("array pattern general", "1 1\n"), 1, "cannot be a pattern");
  check_refuses(file("coordinate complex general", "1 1 1\n1 1 1 0\n"), 1, "the file is complex");
  check_refuses(general("% only\n"), 2, "ends before");
  check_refuses(general("2 2\n"), 2, "the number of entries is due");
  check_refuses(general("-2 2 0\n"), 2, "negative");
  check_refuses(general("99999999999999999999 2 0\n"), 2, "64 bits");
  check_refuses(file("array real general", "1 1 1\n1\n"), 2, "unexpected '1'");
  check_refuses(file("coordinate real symmetric", "2 3 0\n"), 2, "not square");
}

TEST_CASE("Matrix Market: a header's claims are checked before anything is allocated", "[matrix_market]") {
  check_refuses(general("9 9 1000000000000\n1 1 1\n"), 2, "claims 1000000000000 entries");
  check_refuses(file("array real general", "100000 100000\n1\n"), 2, "claims 10000000000 entries");
  check_refuses(file("array real general", "5000000000 5000000000\n1\n"), 2, "2^63");
  check_refuses(general("2 2147483648 0\n"), 2, "std::int64_t");
  check_refuses(general("2000000000 2 1\n1 1 1\n"), 2, "max_empty_rows");
  CHECK(parse(general("5 1 1\n1 1 1"), {4}).rows() == 5);
  CHECK_THROWS_AS(parse(general("5 1 1\n1 1 1"), {3}), league::parse_error);
}

TEST_CASE("Matrix Market: a bad entry is refused at its line", "[matrix_market]") {
  check_refuses(general("2 2 2\n1 1 1.000000\n"), 3, "ends after 1 of the 2 entries");
  check_refuses(general("2 2 2\n1 1 1.000000\n2 2"), 4, "the value is due");
  check_refuses(general("2 2 1\n1 1 1\n\n2 2 1\n"), 5, "more than the 1 entries");
  check_refuses(general("2 2 1\n1 1 1\n\x1a"), 4, "claims: '\\x1a'");
  check_refuses(general("2 2 1\n3 1 1\n"), 3, "the row is 3, outside 1 to 2");
  check_refuses(general("2 2 1\n1 0 1\n"), 3, "counts from 1");
  check_refuses(general("2 2 1\n1.5 1 1\n"), 3, "whole number");
  check_refuses(general("2 2 1\n1 1 1 2\n"), 3, "unexpected '2'");
  check_refuses(general("2 2 1\n1 1 1,5\n"), 3, "decimal point");
  for (const char* text : {"x", "1e", "1-2", "+-1", "+", "1.2.3", "0x10", "1D"}) {
    check_refuses(general("2 2 1\n1 1 ") + text, 3, "must be a number");
  }
  check_refuses(general("2 2 1\n1 1 1e999\n"), 3, "too large for a double");
  check_refuses<complex>(file("coordinate complex general", "1 1 1\n1 1 1.00\n"), 3, "imaginary part is due");
  check_refuses(file("coordinate pattern general", "2 2 1\n1 1 5\n"), 3, "pattern");
  check_refuses(file("coordinate real skew-symmetric", "2 2 1\n1 1 5\n"), 3, "diagonal");
  check_refuses(file("coordinate real symmetric", "2 2 2\n2 1 5\n1 2 5\n"), 4, "mirror image");
  CHECK_THROWS_WITH((parse<float, std::int64_t>(general("1 1 1\n1 1 1e39\n"))), contains("too large for a float"));
}

TEST_CASE("Matrix Market: the public matrices have their known shapes and products", "[matrix_market]") {
  const auto folder = league::test::public_data("mtx");
  if (!folder) return;
  std::ifstream index(*folder + "/INDEX.tsv");
  std::string line;
  REQUIRE(std::getline(index, line));
  int checked = 0;
  for (; std::getline(index, line); ++checked) {
    std::string name;
    std::string unused;
    std::array<index_t, 6> listed{};  // rows, columns, entries, explicit zeros, empty rows, longest row
    std::istringstream(line) >> name >> listed[0] >> listed[1] >> listed[2] >> unused >> unused >> unused >> unused >>
        listed[3] >> listed[4] >> listed[5];
    INFO(name);
    const auto a = league::read_matrix_market<complex>(*folder + "/" + name + ".mtx");
    std::array<index_t, 6> found{a.rows(), a.cols(), a.nonzeros(), 0, 0, 0};
    std::ifstream products(*folder + "/" + name + ".y.txt");
    index_t wrong_rows = 0;
    for (index_t row = 0; row < a.rows(); ++row) {
      const index_t first = a.offsets()(row);
      const index_t length = a.offsets()(row + 1) - first;
      complex sum;
      double scale = 0;
      bool rising = true;
      for (index_t e = first; e < first + length; ++e) {
        const complex value = a.values()(e);
        const double x = 1 + (a.columns()(e) % 7) / 8.0;
        sum = {sum.re + value.re * x, sum.im + value.im * x};
        scale += std::hypot(value.re, value.im) * x;
        rising = rising && (e == first || a.columns()(e - 1) < a.columns()(e));
        found[3] += value == complex{} ? 1 : 0;
      }
      found[4] += length == 0 ? 1 : 0;
      found[5] = std::max(found[5], length);
      complex y;
      products >> y.re >> y.im;
      // This sum and the listed one each round `length` times, by half an epsilon.
      const double bound = static_cast<double>(length) * std::numeric_limits<double>::epsilon() * scale;
      wrong_rows += products && rising && std::hypot(sum.re - y.re, sum.im - y.im) <= bound ? 0 : 1;
    }
    CHECK(found == listed);
    CHECK(wrong_rows == 0);
  }
  CHECK(checked > 0);
}

TEST_CASE("Matrix Market: threads change neither the result nor a message's line", "[matrix_market]") {
  constexpr int count = 70000;  // three blocks
  std::mt19937 random(3);
  std::map<std::pair<index_t, index_t>, double> sums;
  std::string body = "% a comment\n\n";
  for (int e = 0; e < count; ++e) {
    const index_t row = 2 + static_cast<index_t>(random() % 299);
    const index_t col = 1 + static_cast<index_t>(random()) % row;
    const auto digits = std::to_string(random());
    const double value = std::stod(digits + "e-7");
    sums[{row, col}] += value;
    if (row != col) sums[{col, row}] += value;
    // Fortran's form sends the middle block the slow way.
    body += std::to_string(row) + " " + std::to_string(col) + "            " + digits + (e == 45000 ? "D-7" : "e-7") +
            "\r\n";
  }
  entry_list<double> expected;
  for (const auto& [place, sum] : sums) expected.emplace_back(place.first, place.second, sum);
  const auto claiming = [&](int entries) {
    return file("coordinate real symmetric", "300 300 " + std::to_string(entries) + "\n" + body);
  };
  const int usual = omp_get_max_threads();
  for (const int threads : {1, 3}) {
    omp_set_num_threads(threads);
    const bool is_same = entries_of(parse(claiming(count))) == expected;
    CHECK(is_same);
  }
  check_refuses(claiming(count + 1) + "301 1 1\n", count + 5, "the row is 301");
  check_refuses(claiming(count + 1) + "1 2 1\n", count + 5, "mirror image");
  check_refuses(claiming(count + 1), count + 4, "ends after 70000");
  check_refuses(claiming(20000), 20005, "more than");
  omp_set_num_threads(usual);
  check_refuses(general("2 2 1\n18446744073709551617 1 1\n"), 3, "64 bits");
}

TEST_CASE("Matrix Market: every decimal goes to the nearest double", "[matrix_market]") {
  std::vector<std::string> numbers{"9007199254740993",
                                   "9007199254740995",
                                   "9007199254740993.001",
                                   "-0.0",
                                   "0e9",
                                   "9999999999999999999",
                                   "18446744073709551616",
                                   "0.18446744073709551616",
                                   "1e23",
                                   "0.9999999999999999999",
                                   "1.e27",
                                   "1E-27",
                                   "1e+28",
                                   "1e-00028"};
  std::mt19937_64 random(5);
  while (numbers.size() < 60000) {
    // Within a few units of the 19th digit from a tie, and then cut anywhere.
    const double x = std::ldexp(static_cast<double>(random() >> 11 | std::uint64_t{1} << 52),
                                static_cast<int>(random() % 200) - 130);
    char text[40];
    std::snprintf(text, sizeof text, "%.*Le", random() % 2 == 0 ? 18 : static_cast<int>(random() % 21),
                  (static_cast<long double>(x) + std::nextafter(x, 0)) / 2);
    numbers.emplace_back(text);
  }
  std::string body = "1 60000 60000\n";
  for (std::size_t i = 0; i < numbers.size(); ++i) body += "1 " + std::to_string(i + 1) + " " + numbers[i] + "\n";
  const auto parsed = parse(general(body));
  const std::vector<double> got = on_host<double>(parsed.values());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    using league::detail::bit_cast;
    if (bit_cast<std::uint64_t>(got[i]) != bit_cast<std::uint64_t>(std::stod(numbers[i]))) FAIL(numbers[i]);
  }
}
