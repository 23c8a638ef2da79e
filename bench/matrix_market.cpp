// read_matrix_market on generated files of 200 MB that are in the page cache, beside SciPy's mmread(path).tocsr().
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <league/matrix_market.hpp>

#include "peers/python.hpp"
#include "support/matrices.hpp"

namespace league::bench {
namespace {

struct temporary_file {
  std::string path = std::filesystem::temp_directory_path() / detail::join("league-bench-", getpid(), ".mtx");

  ~temporary_file() { std::remove(path.c_str()); }
};

// Keeps the banner and the sizes first.
void shuffle_entries(const std::string& path) {
  std::string text(std::filesystem::file_size(path), '\0');
  std::ifstream(path).read(text.data(), static_cast<std::streamsize>(text.size()));
  std::vector<std::string_view> lines;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(lines.back().size()))
    lines.push_back(rest.substr(0, rest.find('\n') + 1));
  for (std::size_t i = 3; i < lines.size(); ++i) std::swap(lines[i], lines[2 + random_word(6, i) % (i - 1)]);
  std::ofstream out(path);
  for (const std::string_view line : lines) out << line;
  if (!out.flush()) throw error("cannot write " + path);
}

template <class T>
bool are_equal(view<const T, 1> a, view<const T, 1> b) {
  return std::equal(a.data(), a.data() + a.size(), b.data(), b.data() + b.size());
}

void measure_reading(const csr_matrix<double>& a, bool shuffles, const std::optional<python_peer>& scipy,
                     const measure& run) {
  const temporary_file file;
  write_matrix_market(file.path, a);
  if (shuffles) shuffle_entries(file.path);
  csr_matrix<double> got;
  const auto is_right = [&] {
    return are_equal(got.offsets(), a.offsets()) && are_equal(got.columns(), a.columns()) &&
           are_equal<double>(got.values(), a.values());
  };
  const auto bytes = static_cast<double>(std::filesystem::file_size(file.path));
  workload work{arithmetic::f64, 0, bytes, 0, [&] { got = {}; }, is_right, {}};
  work.contenders.push_back({"league", [&] { got = read_matrix_market<double>(file.path); }});
  tensor<std::int32_t, 1> offsets(device::host(), a.rows() + 1);
  tensor<std::int32_t, 1> columns(device::host(), a.nonzeros());
  tensor<double, 1> values(device::host(), a.nonzeros());
  if (scipy) {
    contender peer = scipy->solve({}, {offsets, columns, values}, "read_matrix_market", file.path);
    peer.after = [&, fetch = peer.after] {
      fetch();
      got = csr_matrix<double>{a.rows(), a.cols(), to_device(device::host(), offsets),
                               to_device(device::host(), columns), to_device(device::host(), values)};
    };
    work.contenders.push_back(peer);
  }
  run(work);
  std::printf("  file %.1f MB\n", bytes / 1e6);
}

}  // namespace

void add_workloads(const settings& run) {
  if (!run.files.empty() || (run.where.kind() != device_kind::cpu && !run.tiny)) return;
  const auto scipy = python_peer::open(run, "SciPy");
  const int side = run.tiny ? 9 : 61;
  for (const bool shuffles : {false, true}) {
    add(
        shuffles ? "read_matrix_market shuffled" : "read_matrix_market by rows",
        [=](const measure& m) { measure_reading(stencil_27(side), shuffles, scipy, m); }, 5);
  }
}

}  // namespace league::bench
