// All of the sparse algebra.
#pragma once

#include <league/bicgstab.hpp>
#include <league/cg.hpp>
#include <league/copy.hpp>
#include <league/gmres.hpp>
#include <league/preconditioners.hpp>
#include <league/sparse_assembly.hpp>
#include <league/spgemm.hpp>
#include <league/spmm.hpp>
#include <league/spmv.hpp>
#include <league/triangular_plan.hpp>
