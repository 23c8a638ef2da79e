# shellcheck shell=bash
# Sourced after setup.sh: installs and builds the benchmarks' peers, all of which they run without.
# shellcheck disable=SC2154 # setup.sh sets root and tools

without() { say "carrying on without $*; conda-forge's packages need micromamba on the PATH"; }

# LEAGUE_PEERS_DIR names a folder of libraries to use instead.
need_cpu_peers() {
  [[ -z ${LEAGUE_PEERS_DIR:-} ]] || return 0
  need_conda peers openblas mkl libhwy libboost-headers || without "OpenBLAS, MKL, Highway and Boost"
  export LEAGUE_PEERS_DIR=$tools/peers/lib
}

# PyTorch, FAISS and scikit-learn for the CPU. LEAGUE_PYTHON names an interpreter to use instead.
need_python_peers() {
  [[ -z ${LEAGUE_PYTHON:-} ]] || return 0
  if need_conda torch pytorch-cpu numpy; then export LEAGUE_PYTHON=$tools/torch/bin/python; else without PyTorch; fi
  [[ -z ${LEAGUE_FAISS_PYTHON:-} ]] || return 0
  # Apart, because FAISS's build for MKL does not load with the MKL that PyTorch brings.
  if need_conda faiss faiss-cpu 'libfaiss=*=cpu_openblas*' 'libopenblas=*=openmp*' scikit-learn; then
    export LEAGUE_FAISS_PYTHON=$tools/faiss/bin/python
  else
    without "FAISS and scikit-learn"
  fi
}

# need_nvidia_peers ARCHITECTURES FOLDER: puts the CUB peer beside the benchmarks, with CUPTI, which times kernels, and
# flash-kmeans.
need_nvidia_peers() {
  local arch codes=() source=$root/bench/peers/cub.cu library=$root/build/cub/${1//[ ,]/-}/libleague_cub.so
  local name=nvcc version=12.6
  for arch in ${1//,/ }; do
    [[ $arch != sm_* ]] || codes+=("--generate-code=arch=compute_${arch#sm_},code=$arch")
    [[ $arch != sm_1[0-9][0-9] ]] || name=nvcc-13 version=13.0
  done
  ((${#codes[@]} > 0)) || return 0
  if [[ ! -d $2/league_peers/flash_kmeans ]]; then
    need_venv
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile \
      --target "$2/league_peers" flash-kmeans==0.3.1 || say "carrying on without flash-kmeans"
  fi
  need_conda $name cuda-{nvcc-impl,cudart-static,cccl,cupti}=$version || { without "CUB and CUPTI" && return; }
  mkdir -p "${library%/*}" "$2"
  ln -sf "$tools/$name/lib/libcupti.so.${version%.*}" "$2"
  if [[ ! $library -nt $source ]]; then
    say "building the CUB peer"
    "$tools/$name/bin/nvcc" -std=c++17 -O3 --shared --cudart=static -ccbin g++ -Xcompiler -fPIC "${codes[@]}" \
      "$source" -o "$library" || { say "carrying on without CUB" && return; }
  fi
  ln -sf "$library" "$2"
}
