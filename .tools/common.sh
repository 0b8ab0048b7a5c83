# shellcheck shell=bash
# What tests/run, examples/run, bench/run and .ci/run share: getting packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_root=${SAMEBITS_BUILD_DIR:-$root/.build}

say() { echo "samebits: $*" >&2; }

# need_debian PACKAGE=PROOF... installs each package whose proof, a command, a /file or a <header>, is missing.
need_debian() {
  local missing=() item proof
  for item in "$@"; do
    proof=${item#*=}
    if [[ $proof == \<*\> ]]; then
      printf '#if !__has_include(%s)\n#error\n#endif\n' "$proof" | "${CXX:-c++}" -x c++ -E - &>/dev/null && continue
    else
      { [[ $proof == /* && -e $proof ]] || command -v "$proof" >/dev/null; } && continue
    fi
    missing+=("${item%%=*}")
  done
  ((${#missing[@]})) || return 0
  local as_root=(env)
  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]}" >/dev/null; then
    say "cannot run apt-get as root; please install what Debian calls: ${missing[*]}"
    return 1
  fi
  say "installing from Debian: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME PACKAGE... installs the packages in $build_root/conda/NAME. It fails if it cannot.
need_conda() {
  local prefix=$build_root/conda/$1 tool
  shift
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return 0
  if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
    say "without micromamba, mamba or conda, these are left out: $*"
    return 1
  fi
  say "installing from conda-forge, in $prefix: $*"
  rm -rf "$prefix"
  "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return 1
  echo "$*" >"$prefix/.packages"
}

need_toolchain() {
  need_debian "g++=${CXX:-c++}" cmake=cmake ninja-build=ninja
  need_debian 'libxsimd-dev=<xsimd/xsimd.hpp>'
}

need_test_libraries() {
  need_debian 'catch2=<catch2/catch.hpp>' 'libboost-dev=<boost/multiprecision/cpp_bin_float.hpp>' \
    'nlohmann-json3-dev=<nlohmann/json.hpp>' 'libtbb-dev=<oneapi/tbb.h>'
}

need_bench_libraries() {
  need_debian 'libbenchmark-dev=<benchmark/benchmark.h>' 'nlohmann-json3-dev=<nlohmann/json.hpp>'
  # Debian's are too old. The report names any peer that is missing.
  need_conda peers openblas 'onednn=*=omp*' eigen sleef || need_debian 'libeigen3-dev=<eigen3/Eigen/Core>'
}

# configure NAME CMAKE_ARGUMENT... sets up $build_root/NAME.
configure() {
  local log
  log=$(cmake -S "$root" -B "$build_root/$1" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}" 2>&1) && return 0
  echo "$log" >&2
  return 1
}

# build NAME [TARGET] keeps standard output for the program that is then run.
build() { cmake --build "$build_root/$1" --parallel "$(nproc)" --target "${2:-all}" >&2; }
