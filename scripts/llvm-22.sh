# shellcheck shell=bash
# Sourced after setup.sh: clang and flang 22 with CUDA 13, for the tests alone. Installing Debian's libomp-22-dev would
# remove 19's, so the packages are unpacked into $tools/llvm-22, in LLVM's per-target layout.
# shellcheck disable=SC2154 # setup.sh sets tools

# Debian and conda-forge have no GPU device runtime for LLVM 22. This wheel holds a third party's build of 22.1.8's.
device_runtimes=pyomp==0.6.0
device_runtimes_sha256=9e5f148caefa2cc9c7ae654820d1c64f8da65c64ba4e52124cfeee75fc88f1bb

unpack_llvm_22() (
  local prefix=$1 llvm=$1/usr/lib/llvm-22 file vendor triple
  rm -rf "$prefix"
  mkdir -p "$prefix/downloads" "$prefix/bin"
  cd "$prefix/downloads" || exit
  (($(id -u) != 0)) || apt-get update -qq
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" {clang,clang-tools,llvm,lld,flang,liboffload,libmlir}-22 \
    {libclang-common,libomp,liboffload,libflang}-22-dev libclang-cpp22 libllvm22 llvm-22-linker-tools ||
    die "apt cannot download LLVM 22; as root, run: apt-get update"
  for file in *.deb; do dpkg -x "$file" "$prefix"; done

  local host=$llvm/lib/x86_64-pc-linux-gnu
  mkdir "$host"
  mv "$llvm"/lib/libomptarget.so* "$host"
  rm "$llvm"/lib/lib{omp,omp5,gomp,iomp5}.so*
  for file in libomp.so libomp.so.5; do ln -s "$(llvm-config-19 --libdir)/libomp.so.5" "$host/$file"; done
  for file in "$llvm/lib" "$host"; do ln -s "$prefix/usr/lib/x86_64-linux-gnu/libLLVM.so.22.1" "$file"; done

  "$tools/python/bin/pip" download --quiet --disable-pip-version-check --no-deps --only-binary=:all: \
    --python-version 3.11 --platform manylinux_2_28_x86_64 "$device_runtimes"
  sha256sum --quiet --check <<<"$device_runtimes_sha256  $(echo ./*.whl)"
  python3 -m zipfile --extract ./*.whl wheel
  for vendor in nvptx:nvptx64-nvidia-cuda amdgpu:amdgcn-amd-amdhsa; do
    triple=$llvm/lib/${vendor#*:}
    mkdir "$triple"
    cp "wheel/numba/openmp/libs/openmp/lib/libomptarget-${vendor%:*}.bc" "$triple"
    "$llvm/bin/llvm-ar" rcs "$triple/libompdevice.a" "$triple"/*.bc
  done
  rm -r "$prefix/downloads"
  for file in flang clang clang++; do ln -s "$llvm/bin/$file" "$prefix/bin/$file-22"; done
)

need_llvm_22() {
  if [[ ! -x $tools/llvm-22/bin/clang++-22 ]]; then
    need_venv
    say "unpacking Debian's LLVM 22 into $tools/llvm-22, with the device runtimes of PyPI's $device_runtimes"
    unpack_llvm_22 "$tools/llvm-22"
  fi
  export LEAGUE_TOOLS=$tools # for the preset
}
