# shellcheck shell=bash
# Sourced by the scripts: installs what they need on Debian, saying what, and builds a preset. It takes --yes out of
# their arguments.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${XDG_CACHE_HOME:-$HOME/.cache}/league
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

for argument; do
  shift
  if [[ $argument == --yes ]]; then export LEAGUE_SUDO=yes; else set -- "$@" "$argument"; fi
done

say() { echo "league: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# Prints the calling script's opening comment.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

if [[ -n ${LEAGUE_DATA_DIR:-} ]]; then
  [[ -d $LEAGUE_DATA_DIR/mtx ]] || die "LEAGUE_DATA_DIR is $LEAGUE_DATA_DIR, which holds no mtx folder; correct it or unset it"
  LEAGUE_DATA_DIR=$(realpath "$LEAGUE_DATA_DIR")
fi

# ask_for_sudo PACKAGE...
ask_for_sudo() {
  local answer remedy="as root, run: apt-get install $*"
  command -v sudo >/dev/null || die "packages are missing, and so is sudo; $remedy"
  [[ ${LEAGUE_SUDO:-} != yes ]] || return 0
  [[ -t 0 ]] || die "packages are missing; give --yes to install them with sudo, or $remedy"
  read -rp "league: install $* with sudo apt-get? [y/N] " answer || true
  [[ $answer == [yY] || $answer == [yY][eE][sS] ]] || die "nothing was installed; $remedy"
}

need_debian() {
  local package missing=() as_root=()
  command -v dpkg-query >/dev/null || die "set-up needs Debian's apt; elsewhere, use CMake as docs/internals/testing.md shows"
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  [[ ${missing[*]} != *libomp-19-dev* ]] || say "libomp-19-dev replaces any other version of libomp-dev"
  if (($(id -u) != 0)); then
    ask_for_sudo "${missing[@]}"
    as_root=(sudo)
  fi
  say "installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
    >/dev/null
}

# need_conda NAME PACKAGE[=VERSION[=BUILD]]...: installs into $tools/NAME. Fails if it cannot.
need_conda() {
  local prefix=$tools/$1 package record verb=create missing=()
  shift
  for package; do
    [[ $package == *=* ]] && record=${package//=/-} || record="$package-[0-9]"
    compgen -G "$prefix/conda-meta/$record*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  command -v micromamba >/dev/null || return 1
  say "installing with micromamba, from conda-forge into $prefix: ${missing[*]}"
  [[ ! -d $prefix/conda-meta ]] || verb=install
  micromamba "$verb" --yes --quiet --prefix "$prefix" --channel conda-forge "$@"
}

# LEAGUE_CXX names a compiler to use in place of clang 19, for this machine's own device and for a bundle.
need_toolchain() {
  [[ -z ${LEAGUE_CXX:-} ]] || command -v "$LEAGUE_CXX" >/dev/null ||
    die "LEAGUE_CXX is $LEAGUE_CXX, which is no program; correct it or unset it"
  need_debian g++ cmake ninja-build clang-19 libomp-19-dev lld-19 clang-tools-19 llvm-19 libclang-rt-19-dev catch2 \
    libbenchmark-dev
}

# A Python of league's own, in $tools/python.
need_venv() {
  need_debian python3-venv
  [[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python"
}

# need_cuda NAME MAJOR MINOR: installs into $tools/NAME. clang takes the version of PTX to write from cuda.h.
need_cuda() {
  need_conda "$1" cuda-{nvcc-tools,cuobjdump,nvdisasm}="$2.$3" || return 1
  mkdir -p "$tools/$1/include"
  [[ -e $tools/$1/include/cuda.h ]] || echo "#define CUDA_VERSION $(($2 * 1000 + $3 * 10))" >"$tools/$1/include/cuda.h"
}

# check_architectures ARCHITECTURES: refuses, before anything is installed, what the scripts' clang 19 cannot build.
check_architectures() {
  local arch
  for arch in ${1//[,;]/ }; do
    [[ $arch =~ ^(sm_[0-9]+|sm_90a|gfx[0-9a-f]+)$ ]] || die "$arch is not an architecture; give one such as sm_90a, sm_80 or gfx942"
    [[ ! $arch =~ ^(sm_1[0-9][0-9]|gfx95.|gfx12..)$ || -n ${LEAGUE_CXX:-} ]] ||
      die "$arch needs clang 22 with its GPU runtime, which Debian lacks; set LEAGUE_CXX to such a clang++"
  done
}

# need_gpu_tools ARCHITECTURES. LEAGUE_CUDA_ROOT or LEAGUE_ROCM_BITCODE names an installation to use instead.
need_gpu_tools() {
  if [[ $1 == *sm_* && -z ${LEAGUE_CUDA_ROOT:-} ]]; then
    local cuda=(cuda 12 6)
    [[ $1 != *sm_1[0-9][0-9]* ]] || cuda=(cuda-13 13 0)
    need_cuda "${cuda[@]}" ||
      die "NVIDIA code needs CUDA ${cuda[1]}: install micromamba, or set LEAGUE_CUDA_ROOT to a CUDA ${cuda[1]} of your own"
    [[ ${cuda[0]} == cuda ]] || export LEAGUE_CUDA_ROOT=$tools/${cuda[0]}
  fi
  if [[ $1 == *gfx* && -z ${LEAGUE_ROCM_BITCODE:-} ]]; then
    need_conda rocm rocm-device-libs=6.4 ||
      die "AMD code needs ROCm's device libraries: install micromamba, or set LEAGUE_ROCM_BITCODE to their folder"
  fi
}

present_gpus() {
  local bin
  bin=$(llvm-config-19 --bindir)
  [[ -z ${LEAGUE_CXX:-} ]] || bin=$("$LEAGUE_CXX" -print-resource-dir)/../../../bin
  { "$bin/nvptx-arch" || true; "$bin/amdgpu-arch" || true; } 2>/dev/null | sort -u | paste -sd ' '
}

# Sets up for this machine's own device. Sets `gpus`, which is empty if there is none.
need_native() {
  need_toolchain
  gpus=$(present_gpus)
  check_architectures "$gpus"
  if [[ -n $gpus ]]; then say "using the GPU ($gpus)"; else say "no GPU was found, so this uses the CPU"; fi
  need_gpu_tools "$gpus"
}

# configure PRESET [CMAKE_OPTION...]. A refusal of league's own is printed as its one line.
configure() {
  local preset=$1 log options=("${@:2}")
  if [[ $preset =~ ^(native|bundle)$ ]]; then
    # CMake would forget the preset's other settings on a change of compiler.
    local compiler=${LEAGUE_CXX:-clang++-19}
    grep -qsE "^CMAKE_CXX_COMPILER:[A-Z]*=(.*/)?${compiler//+/[+]}$" "$root/build/$preset/CMakeCache.txt" || options+=(--fresh)
    options+=(-DCMAKE_CXX_COMPILER="$compiler" -ULEAGUE_CUDA_ROOT -ULEAGUE_ROCM_BITCODE)
  fi
  if log=$(cmake -S "$root" --preset "$preset" --log-level=WARNING "${options[@]}" 2>&1 >/dev/null); then
    [[ -z $log ]] || echo "$log" >&2
    return
  fi
  [[ $log == *"CMake Error"*"league: "* ]] || { echo "$log" >&2 && exit 1; }
  log=${log##*league: }
  log=${log%%$'\n'Call Stack*}
  die "$(tr -s ' \n' ' ' <<<"$log")"
}

# build PRESET [TARGET...]: after configure.
build() {
  local preset=$1 targets=("${@:2}")
  say "building $preset"
  cmake --build "$root/build/$preset" --target "${targets[@]:-all}"
}
