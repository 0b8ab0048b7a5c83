cmake_minimum_required(VERSION 3.25)
project(samebits VERSION 0.1.0 LANGUAGES CXX)

option(SAMEBITS_TESTS "Build the tests" OFF)
option(SAMEBITS_EXAMPLES "Build the examples" OFF)
option(SAMEBITS_BENCH "Build the benchmarks" OFF)
option(SAMEBITS_GPU "Build the tests, the example and the benchmark that need nvcc" OFF)
option(SAMEBITS_PYTHON "Build the Python package in the build folder" OFF)
option(SAMEBITS_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(include/samebits/cmake/targets.cmake)

if(SAMEBITS_INSTALL)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(samebits-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/samebits DESTINATION include)
  install(FILES include/samebits/cmake/samebits-config.cmake ${PROJECT_BINARY_DIR}/samebits-config-version.cmake
          DESTINATION share/cmake/samebits)
endif()

if(NOT (SAMEBITS_TESTS OR SAMEBITS_EXAMPLES OR SAMEBITS_BENCH OR SAMEBITS_GPU OR SAMEBITS_PYTHON))
  return()
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
# GCC 12 gives false -Wrestrict warnings on std::string.
set(warnings -Wall -Wextra -Wconversion -Wshadow $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<BOOL:${SAMEBITS_TESTS}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

# Most of the time of a small source goes to its headers, in the compiler and in the linter.
function(samebits_compile_together target count)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${count}
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

enable_testing()
if(SAMEBITS_TESTS)
  add_subdirectory(tests)
endif()
if(SAMEBITS_GPU)
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
  add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${SAMEBITS_TESTS}>>:--Werror=all-warnings>")
  add_subdirectory(tests/gpu)
  add_subdirectory(bench/gpu)
endif()
if(SAMEBITS_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SAMEBITS_BENCH)
  add_subdirectory(bench)
endif()
if(SAMEBITS_PYTHON)
  add_subdirectory(examples/python)
endif()
