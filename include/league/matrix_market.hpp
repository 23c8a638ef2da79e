// Reads and writes Matrix Market files. Neither compiles a kernel.
#pragma once

#include <limits>
#include <new>
#include <string>

#include <league/core/csr.hpp>
#include <league/io/compress_rows.hpp>
#include <league/io/market_writer.hpp>

namespace league {

struct matrix_market_options {
  // Empty rows cost memory but no bytes of the file, so the file's size does not bound them.
  index_t max_empty_rows = index_t{1} << 26;
};

// A matrix, or a vector as one column; coordinate or array; real, integer, complex or pattern (each entry is 1); any
// symmetry, which is expanded. The result is zero-based, with each row's columns in rising order. Duplicates are summed
// in file order, and explicit zeros stay.
//
// T is float, double or a complex number of either. Throws parse_error, with the path and line, for a file that is
// malformed or does not fit T, Index or Offset, and memory_error if it does not fit in memory.
template <class T, class Index = std::int32_t, class Offset = Index>
csr_matrix<T, Index, Offset> read_matrix_market(const std::string& path, device where = device::host(),
                                                const matrix_market_options& options = {}) {
  static_assert(detail::is_blas_number<T>, "league: a matrix is read as float, double, or a complex number of either");
  namespace io = detail::io;
  constexpr auto largest = [](auto zero) {  // less one, so that rows + 1 cannot overflow
    constexpr std::uint64_t cap = std::numeric_limits<index_t>::max() - 1;
    return static_cast<index_t>(detail::min<std::uint64_t>(std::numeric_limits<decltype(zero)>::max(), cap));
  };
  const io::market_limits limits{detail::is_complex<T>, largest(Index{}), largest(Offset{}), options.max_empty_rows};
  try {
    io::text_reader text(io::market_operation, path);
    const io::market_header header = io::read_header(text, limits);
    auto entries = io::read_entries<detail::number_t<T>, Index>(text, header);
    const index_t expanded = io::expanded_count(header, entries);
    io::check_offsets(text, header, expanded, limits);
    return io::compress_rows<T, Index, Offset>(header, std::move(entries), expanded, where);
  } catch (const std::bad_alloc&) {
    detail::fail<memory_error>(io::market_operation, ": the host has no room for the entries of ", path);
  }
}

// Writes a csr_view or a csr_matrix, from any device, as a general coordinate file of its entries in stored order.
// Every value is read back with the same bits, but for a NaN's payload. Throws argument_error for a bad offset or
// column, and write_error if the file cannot be written; a file that was there is then as it was.
template <class Matrix, detail::if_csr<Matrix> = 0>
void write_matrix_market(const std::string& path, const Matrix& a) {
  detail::check_sparse_value<typename Matrix::value_type>();
  detail::io::market_writer(detail::csr_view_of(a)).write(path);
}

}  // namespace league
