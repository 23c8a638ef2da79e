// The potential of charged particles on a square grid whose edges are grounded.
#include <cstdio>
#include <vector>

#include <league/cg.hpp>
#include <league/sort.hpp>

constexpr int side = 32;
constexpr int cells = side * side;
constexpr int particles = 20000;

void sort_by_cell(int* cell, double* charge) {
  const auto dev = league::device::preferred();
  league::sort_pairs(league::mapped(dev, cell, particles), league::mapped(dev, charge, particles));
}

// The first particle of each cell adds up that cell's charges.
void deposit(const int* cell, const double* charge, double* density) {
#pragma omp target teams distribute parallel for
  for (int p = 0; p < particles; ++p) {
    if (p > 0 && cell[p - 1] == cell[p]) continue;
    for (int q = p; q < particles && cell[q] == cell[p]; ++q) density[cell[p]] += charge[q];
  }
}

void solve(const int* offsets, const int* columns, const double* values, const double* density, double* potential) {
  const auto dev = league::device::preferred();
  const league::csr_view a(cells, cells, league::mapped(dev, offsets, cells + 1),
                           league::mapped(dev, columns, offsets[cells]), league::mapped(dev, values, offsets[cells]));
  league::cg_options options;
  options.tolerance = 1e-10;
  const auto b = league::mapped(dev, density, cells);
  const auto result = league::cg(a, b, league::mapped(dev, potential, cells), options);
  std::printf("%s after %ld iterations on %s\n", to_string(result.stop), result.iterations, dev.name().c_str());
}

int main() {
  // The five-point Laplacian, in CSR.
  std::vector<int> row_starts{0};
  std::vector<int> neighbours;
  std::vector<double> weights;
  for (int i = 0; i < cells; ++i) {
    for (const int j : {i - side, i - 1, i, i + 1, i + side}) {
      if (j < 0 || j >= cells || (j / side != i / side && j % side != i % side)) continue;
      neighbours.push_back(j);
      weights.push_back(j == i ? 4 : -1);
    }
    row_starts.push_back(static_cast<int>(neighbours.size()));
  }
  std::vector<int> places(particles);
  std::vector<double> charges(particles);
  for (int p = 0; p < particles; ++p) {
    places[p] = (p * 7919 + p / 7) % cells;
    charges[p] = (1.0 + p % 3) / particles;
  }
  std::vector<double> grids(2 * cells);

  const int* const offsets = row_starts.data();
  const int* const columns = neighbours.data();
  const double* const values = weights.data();
  const int entries = offsets[cells];
  int* const cell = places.data();
  double* const charge = charges.data();
  double* const density = grids.data();
  double* const potential = density + cells;
#pragma omp target data map(to : offsets[ : cells + 1], columns[ : entries], values[ : entries]) \
    map(cell[ : particles], charge[ : particles], density[ : cells], potential[ : cells])
  {
    sort_by_cell(cell, charge);
    deposit(cell, charge, density);
    solve(offsets, columns, values, density, potential);
  }
  std::printf("the potential at the centre is %.6f\n", potential[cells / 2 + side / 2]);
}
