// For libFuzzer: any bytes are refused with a parse_error, or give a valid matrix that is written and read back whole.
#include <sys/mman.h>
#include <unistd.h>

#include <complex>
#include <cstdlib>

#include <league/matrix_market.hpp>

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

// A file in memory.
struct file {
  int descriptor = memfd_create("matrix", 0);
  std::string path = "/proc/self/fd/" + std::to_string(descriptor);

  void assign(const std::uint8_t* bytes, std::size_t size) const {
    require(ftruncate(descriptor, 0) == 0 && lseek(descriptor, 0, SEEK_SET) == 0);
    require(size == 0 || pwrite(descriptor, bytes, size, 0) == static_cast<ssize_t>(size));
  }
};

template <class Real>
bool is_same(Real a, Real b) {
  return std::signbit(a) == std::signbit(b) && (a == b || (std::isnan(a) && std::isnan(b)));
}

template <class Matrix>
void require_same(const Matrix& a, const Matrix& b) {
  require(a.rows() == b.rows() && a.cols() == b.cols() && a.nonzeros() == b.nonzeros());
  for (league::index_t row = 0; row <= a.rows(); ++row) require(a.offsets()(row) == b.offsets()(row));
  for (league::index_t e = 0; e < a.nonzeros(); ++e) {
    require(a.columns()(e) == b.columns()(e));
    require(is_same(std::real(a.values()(e)), std::real(b.values()(e))));
    require(is_same(std::imag(a.values()(e)), std::imag(b.values()(e))));
  }
}

// The writer checks the offsets and columns. Columns that did not rise would come back in another order.
template <class T, class Index>
void check(const file& given, const file& written) {
  const auto read = [](const file& from, league::index_t most_empty_rows) {
    return league::read_matrix_market<T, Index>(from.path, league::device::host(), {most_empty_rows});
  };
  league::csr_matrix<T, Index> a;
  try {
    a = read(given, 1000);
  } catch (const league::parse_error&) {
    return;
  }
  written.assign(nullptr, 0);
  league::write_matrix_market(written.path, a);
  require_same(a, read(written, a.rows()));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const file given;
  static const file written;
  given.assign(bytes, size);
  check<float, std::int32_t>(given, written);
  check<std::complex<double>, std::int64_t>(given, written);
  return 0;
}
