#include "support.hpp"

// MPI's profiling interface lets a program stand in front of any of its functions.
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  if (count == 8 && type == MPI_DOUBLE) ++league::test::status_reductions;
  return PMPI_Allreduce(from, to, count, type, op, comm);
}

// The tests of thread levels have MPI report a lower level than it granted.
int MPI_Query_thread(int* level) {
  *level = league::test::thread_level;
  return MPI_SUCCESS;
}

int MPI_Finalized(int* is_over) {
  *is_over = 1;
  return league::test::seems_finalised ? MPI_SUCCESS : PMPI_Finalized(is_over);
}

namespace league::test {

std::vector<mpi::communicator> communicators() {
  int granted = 0;
  static const bool has_begun = MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &granted) == MPI_SUCCESS &&
                                std::atexit([] { MPI_Finalize(); }) == 0;
  REQUIRE(has_begun);
  const mpi::communicator usual;
  return {usual, mpi::communicator(MPI_COMM_WORLD, {std::nullopt, usual.where().kind() == device_kind::cpu, 100}),
          mpi::communicator(MPI_COMM_WORLD, {device::host(), false, 1000})};
}

std::vector<std::vector<index_t>> divisions(index_t count, int parts) {
  const auto by = [&](auto start) {
    return generate(parts + 1, [&](index_t i) { return i == 0 ? 0 : (i == parts ? count : index_t{start(i)}); });
  };
  std::vector<std::vector<index_t>> all{by([&](index_t i) { return count * i / parts; }),
                                        by([&](index_t i) { return count * i * i / (parts * parts + 1); }),
                                        by([&](index_t i) { return count * (i - 1) / parts; }),
                                        by([&](index_t) { return count / 3; }),
                                        by([&](index_t) { return index_t{0}; })};
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace league::test
