// The operations that span MPI ranks. Link your own MPI beside league::league.
#pragma once

#include <league/mpi/bicgstab.hpp>
#include <league/mpi/cg.hpp>
#include <league/mpi/gemm.hpp>
#include <league/mpi/gmres.hpp>
#include <league/mpi/hash_map.hpp>
#include <league/mpi/kmeans.hpp>
#include <league/mpi/sort.hpp>
