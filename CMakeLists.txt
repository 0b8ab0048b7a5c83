cmake_minimum_required(VERSION 3.25)
project(samebits VERSION 0.1.0 LANGUAGES CXX)

option(SAMEBITS_TESTS "Build the tests" OFF)
option(SAMEBITS_EXAMPLES "Build the examples" OFF)
option(SAMEBITS_BENCH "Build the benchmarks" OFF)
option(SAMEBITS_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(include/samebits/cmake/targets.cmake)

if(SAMEBITS_INSTALL)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(samebits-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/samebits DESTINATION include)
  install(FILES include/samebits/cmake/samebits-config.cmake ${PROJECT_BINARY_DIR}/samebits-config-version.cmake
          DESTINATION share/cmake/samebits)
endif()

if(SAMEBITS_TESTS OR SAMEBITS_EXAMPLES OR SAMEBITS_BENCH)
  set(CMAKE_CXX_EXTENSIONS OFF)
  # GCC 12 gives false -Wrestrict warnings on std::string.
  add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endif()
if(SAMEBITS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SAMEBITS_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SAMEBITS_BENCH)
  add_subdirectory(bench)
endif()
