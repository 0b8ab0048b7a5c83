# shellcheck shell=bash
# The compilers of the matrix, and what runs their programs. It is sourced after common.sh.
# shellcheck disable=SC2034,SC2154

# CMake takes a compiler as one word.
wrap_compiler() {
  cxx=$PWD/c++
  printf '#!/bin/sh\nexec %s "$@"\n' "${*@Q}" >"$cxx" && chmod +x "$cxx"
}

# Sets $cxx, $linking, $system for CMake, and $program, installing the compiler if need be.
need_compiler() {
  linking=(-pthread) system=Linux program=conformance
  case $1 in
    gcc)
      cxx=$build_root/conda/gcc/bin/$(uname -m)-conda-linux-gnu-g++
      need_conda gcc "gxx_linux-$(uname -m | sed s/x86_//)" || true
      ;;
    clang)
      cxx=$build_root/conda/clang/bin/clang++
      linking+=("-Wl,-rpath,$build_root/conda/clang/lib")
      need_conda clang clangxx libcxx-devel || true
      ;;
    clang22)
      # LTO needs the lld of the same version, and the newest Clang may not have one yet.
      cxx=$build_root/conda/clang22/bin/clang++
      linking+=(-fuse-ld=lld "-Wl,-rpath,$build_root/conda/clang22/lib")
      need_conda clang22 clangxx=22 libcxx-devel=22 lld=22 llvm-tools=22 || true
      ;;
    aarch64 | riscv64 | s390x)
      cxx=$1-linux-gnu-g++
      linking+=(-static)
      need_debian "g++-$1-linux-gnu=$cxx" || true
      ;;
    mingw | mingw-clang)
      need_x86
      cxx=x86_64-w64-mingw32-g++-posix system=Windows program=conformance.exe
      linking+=(-static)
      need_debian "g++-mingw-w64-x86-64-posix=$cxx" || true
      if [[ $1 == mingw-clang ]]; then
        need_debian clang-19=clang++-19 || true
        need "$cxx" clang++-19
        # Clang does not find the library of this flavour of GCC.
        local own
        own=$(dirname "$("$cxx" -print-libgcc-file-name)")
        wrap_compiler clang++-19 --target=x86_64-w64-mingw32 -Qunused-arguments -nostdinc++ -isystem "$own/include/c++" \
          -isystem "$own/include/c++/x86_64-w64-mingw32" -L"$own"
      fi
      ;;
    zig:*)
      alone python install_python zig ziglang==0.16.0 || skip "zig is missing"
      [[ $1 != *macos* ]] || system=Darwin
      export ZIG_GLOBAL_CACHE_DIR=$build_root/zig/cache
      wrap_compiler "$python" -m ziglang c++ -target "${1#zig:}" -g0
      ;;
    emscripten)
      need_conda emscripten emscripten || skip "Emscripten is missing"
      PATH=$build_root/conda/emscripten/bin:$PATH
      cxx=em++ system=Generic program=conformance.js
      # conda-forge pairs it with an older Binaryen, which linking with more than -O1 would run.
      linking=(-O1 -Wno-version-check -sNODERAWFS -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=256KB -sEXIT_RUNTIME)
      ;;
    *) cxx=$1 && { need_debian "${1/clang++/clang}=$1" || true; } ;;
  esac
  need "$cxx"
}

under_wine() {
  need_debian wine=wine wine64=/usr/lib/wine/wine64 || true
  need wine
  LC_ALL=C.UTF-8 WINEPREFIX=$build_root/wine WINEDEBUG=-all wine "$@" | tr -d '\r'
}
