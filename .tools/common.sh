# shellcheck shell=bash
# What tests/run, examples/run, bench/run and .ci/run share: getting packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_root=${SAMEBITS_BUILD_DIR:-$root/.build}

# alone NAME COMMAND... lets two scripts at once install the same kind of thing.
alone() {
  mkdir -p "$build_root"
  {
    if command -v flock >/dev/null; then flock 9; fi
    "${@:2}"
  } 9>"$build_root/$1.lock"
}

say() { echo "samebits: $*" >&2; }

# need_debian PACKAGE=PROOF... installs each package whose proof, a command, a /file or a <header>, is missing.
need_debian() { alone apt install_debian "$@"; }
install_debian() {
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
need_conda() { alone conda install_conda "$@"; }
install_conda() {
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
    'nlohmann-json3-dev=<nlohmann/json.hpp>' 'libtbb-dev=<oneapi/tbb.h>' \
    libboost-context-dev=/usr/share/doc/libboost-context-dev 'libeigen3-dev=<eigen3/Eigen/Core>' \
    libopenblas-serial-dev=/usr/share/doc/libopenblas-serial-dev
  need_conda mdspan mdspan || true
}

need_mpi() {
  need_debian libopenmpi-dev=mpicxx openmpi-bin=mpirun
}

# With --data among its arguments, it leaves out the images.
# shellcheck disable=SC2120
need_training_example() {
  need_mpi
  need_debian 'zlib1g-dev=<zlib.h>' 'nlohmann-json3-dev=<nlohmann/json.hpp>'
  [[ $* == *--data* ]] || need_debian dataset-fashion-mnist=/usr/share/datasets/fashion-mnist
}

# Lets Open MPI start as root and with more ranks than cores, and leaves each rank all cores for its threads. It looks for
# no network, since all the ranks are here. MPICH needs none of this.
allow_local_ranks() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
    PRTE_MCA_hwloc_default_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_plm_rsh_agent='' \
    OMPI_MCA_btl_vader_single_copy_mechanism=none
}

# Sets $python to that of an environment in the build folder, with .tools/requirements.txt. uv installs it faster than pip.
need_python() { alone python install_python venv "$(<"$root/.tools/requirements.txt")"; }
# Likewise, with only the packages that read the trade-off report's text files.
need_reader() { alone python install_python reader "$(grep '# reader$' "$root/.tools/requirements.txt")"; }
# Likewise, with the oldest PyTorch. CompressAI asks for NumPy 1, but runs on the NumPy 2 that TensorFlow needs.
need_oldest_python() {
  local list=$root/.tools/requirements-oldest.txt
  UV_OVERRIDE=$list alone python install_python oldest "$(<"$list")"
}
install_python() {
  local prefix=$build_root/$1
  python=$prefix/bin/python
  cmp -s - "$prefix/requirements.txt" <<<"$2" && return 0
  python3 -c 'import ensurepip' 2>/dev/null || need_debian python3-venv=/usr/share/doc/python3-venv python3-dev=python3-config
  say "installing from PyPI, in $prefix: $(grep -o '^[a-z][^=]*' <<<"$2" | xargs)"
  python3 -m venv "$prefix"
  "$python" -m pip install --quiet --disable-pip-version-check uv >&2
  "$python" -m uv pip install --quiet --python "$python" -r - <<<"$2" >&2
  echo "$2" >"$prefix/requirements.txt"
}

need_bench_libraries() {
  need_debian 'libbenchmark-dev=<benchmark/benchmark.h>' 'libcli11-dev=<CLI/CLI.hpp>' 'nlohmann-json3-dev=<nlohmann/json.hpp>'
  # Debian's are too old. The report names any peer that is missing.
  need_conda peers openblas 'onednn=*=omp*' eigen sleef || need_debian 'libeigen3-dev=<eigen3/Eigen/Core>'
  # The build of version 2 needs a newer C library than Debian 12's.
  need_conda xsmm 'libxsmm<2' || true
}

# configure NAME CMAKE_ARGUMENT... sets up $build_root/NAME.
configure() {
  local log
  command -v ninja >/dev/null && export CMAKE_GENERATOR=Ninja
  log=$(cmake -S "$root" -B "$build_root/$1" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}" 2>&1) && return 0
  echo "$log" >&2
  return 1
}

# build NAME [TARGET...] keeps standard output for the program that is then run. nproc would obey a benchmark's limit on threads.
build() { cmake --build "$build_root/$1" --parallel "$(env -u OMP_NUM_THREADS nproc)" --target "${2:-all}" "${@:3}" >&2; }

# build_python_package NAME CMAKE_ARGUMENT... builds it in $build_root/NAME, and lets $python find it there.
build_python_package() {
  configure "$1" -DSAMEBITS_PYTHON=ON -DPython_EXECUTABLE="$python" -DSAMEBITS_PYTHON_CUDA=OFF "${@:2}"
  build "$1" samebits_python
  export PYTHONPATH=$build_root/$1/examples/python PYTHONPYCACHEPREFIX=$build_root/pycache
  # Otherwise each worker process compiles PyTorch again.
  unset PYTHONDONTWRITEBYTECODE
}

has_nvcc() {
  command -v nvcc >/dev/null || PATH+=:/usr/local/cuda/bin
  command -v nvcc >/dev/null
}

# All that the GPU's programs need beside the toolkit and CMake. A machine without a network takes a copy.
dependencies=${SAMEBITS_DEPENDENCIES:-$root/.dependencies}

fetch_dependencies() {
  need_toolchain
  need_debian 'catch2=<catch2/catch.hpp>'
  mkdir -p "$dependencies/include"
  local header
  for header in xsimd/xsimd.hpp catch2/catch.hpp; do
    header=$(echo "#include <$header>" | "${CXX:-c++}" -std=c++20 -x c++ -M - | grep -om1 "[^ ]*/$header")
    cp -rL "$(dirname "$header")" "$dependencies/include"
  done
  say "the headers are in $dependencies"
}

# For Python 3.12 on this kind of processor. A wheel is unpacked where it is needed, since that machine may lack pip.
fetch_wheels() {
  local wanted
  mapfile -t wanted < <(grep -E '^(nanobind|numpy|pytest)==' "$root/.tools/requirements.txt")
  rm -rf "$dependencies/wheels"
  python3 -m pip download --quiet --disable-pip-version-check --dest "$dependencies/wheels" --only-binary :all: \
    --python-version 3.12 --platform "manylinux_2_28_$(uname -m)" "${wanted[@]}" >&2
  say "the Python packages are there too, and the whole takes $(du -sm "$dependencies" | cut -f 1) MB"
}

gpu_options=()

# Sets up $build_root/gpu, for this machine's GPU if it has one. Without nvcc it exits.
configure_for_gpu() {
  has_nvcc || { echo "SKIPPED: nvcc is missing" && exit 0; }
  [[ -d $dependencies/include ]] || fetch_dependencies
  local architecture
  architecture=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -d .) || true
  [[ $architecture =~ ^[0-9]+$ ]] || architecture=80
  configure gpu -DSAMEBITS_GPU=ON -DSAMEBITS_EXAMPLES=ON -DCMAKE_PREFIX_PATH="$dependencies" \
    -DCMAKE_CUDA_ARCHITECTURES="$architecture" -DCMAKE_CUDA_FLAGS=-O1 "${gpu_options[@]}"
}

# build_for_gpu TARGET...
build_for_gpu() {
  configure_for_gpu
  cmake --build "$build_root/gpu" --parallel "$(nproc)" --target "$@" >&2
}

# Whether this machine's own python3 can build the package. What it lacks is taken from the fetched wheels.
has_python_for_gpu() {
  local wheel name
  python_for_gpu_options=(-DSAMEBITS_PYTHON=ON -DSAMEBITS_PYTHON_CUDA=ON -DPython_EXECUTABLE="$(command -v python3)")
  export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$build_root/wheels
  for wheel in "$dependencies"/wheels/*.whl; do
    name=${wheel##*/} && name=${name%%-*}
    [[ ! -f $wheel ]] || python3 -c "import $name" 2>/dev/null || python3 -m zipfile -e "$wheel" "$build_root/wheels"
  done
  python3 -c 'import nanobind, numpy, sysconfig, torch; open(sysconfig.get_path("include") + "/Python.h")'
}

# Builds the package for that python3. It installs nothing.
build_python_for_gpu() {
  has_nvcc || { echo "SKIPPED: nvcc is missing" && exit 0; }
  has_python_for_gpu || { say "python3 needs PyTorch, NumPy, nanobind and its own headers" && exit 1; }
  gpu_options=("${python_for_gpu_options[@]}")
  build_for_gpu samebits_python
  export PYTHONPATH=$build_root/gpu/examples/python${PYTHONPATH:+:$PYTHONPATH}
}
