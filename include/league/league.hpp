// All of league's public API.
#pragma once

#include <league/algorithm.hpp>
#include <league/attention.hpp>
#include <league/blas.hpp>
#include <league/bloom_filter.hpp>
#include <league/copy.hpp>
#include <league/cuckoo_filter.hpp>
#include <league/gemm.hpp>
#include <league/gemm_emulated.hpp>
#include <league/hash_map.hpp>
#include <league/hash_multimap.hpp>
#include <league/hash_set.hpp>
#include <league/kmeans.hpp>
#include <league/knn.hpp>
#include <league/lu.hpp>
#include <league/matrix_market.hpp>
#include <league/quantized.hpp>
#include <league/random.hpp>
#include <league/sort.hpp>
#include <league/sparse.hpp>
#include <league/top_k.hpp>
