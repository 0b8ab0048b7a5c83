find_package(benchmark REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(OpenMP REQUIRED)

set(SAMEBITS_PEERS "" CACHE PATH "A prefix that holds OpenBLAS, oneDNN, Eigen and SLEEF")
set(SAMEBITS_MKL "" CACHE PATH "A prefix that holds MKL")
set(SAMEBITS_LIBXSMM "" CACHE PATH "A prefix that holds libxsmm")
set(SAMEBITS_PEER_CPU native CACHE STRING "The -march of peers that are compiled here")
include_directories(.)

add_library(bench_support STATIC support/arguments.cpp support/machine.cpp support/plot.cpp support/timing.cpp)
target_link_libraries(bench_support PUBLIC samebits::dispatch benchmark::benchmark PRIVATE CLI11::CLI11)

add_subdirectory(against EXCLUDE_FROM_ALL)

add_executable(realtime realtime.cpp)
target_link_libraries(realtime PRIVATE bench_support)

add_executable(self_check EXCLUDE_FROM_ALL self_check.cpp)
target_link_libraries(self_check PRIVATE samebits::dispatch)

add_executable(value_cliffs EXCLUDE_FROM_ALL cliffs/values.cpp)
target_link_libraries(value_cliffs PRIVATE samebits::dispatch)

add_executable(file_cliffs EXCLUDE_FROM_ALL cliffs/files.cpp)
target_link_libraries(file_cliffs PRIVATE samebits::samebits nlohmann_json::nlohmann_json)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
find_package(ZLIB QUIET)
if(MPI_FOUND AND ZLIB_FOUND)
  add_executable(training_step training/step.cpp)
  target_link_libraries(training_step PRIVATE bench_support ZLIB::ZLIB)
  add_executable(mpi_sums training/mpi_sums.cpp)
  target_compile_options(mpi_sums PRIVATE -march=${SAMEBITS_PEER_CPU})
  target_link_libraries(mpi_sums PRIVATE bench_support MPI::MPI_CXX)
endif()

add_executable(tradeoff_report tradeoff/cases.cpp tradeoff/gru_cases.cpp tradeoff/main.cpp tradeoff/npy_column.cpp
               tradeoff/panels.cpp tradeoff/report.cpp)
samebits_compile_together(tradeoff_report 12)
target_link_libraries(tradeoff_report PRIVATE bench_support nlohmann_json::nlohmann_json)

add_executable(resnet_forward resnet/forward.cpp)
target_link_libraries(resnet_forward PRIVATE bench_support nlohmann_json::nlohmann_json)

add_executable(language_steps language/steps.cpp)
target_link_libraries(language_steps PRIVATE bench_support nlohmann_json::nlohmann_json)

add_executable(peers peers.cpp convolution_rows.cpp exact_product_rows.cpp function_rows.cpp gru_rows.cpp lstm_rows.cpp product_rows.cpp
               report.cpp report_formats.cpp sum_rows.cpp)
samebits_compile_together(peers 8)
target_link_libraries(peers PRIVATE bench_support)

# Sources with flags of their own. The linker keeps the earliest copy of a shared function, which has none.
function(add_part name)
  add_library(${name} OBJECT ${ARGN})
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_link_libraries(peers PRIVATE ${name})
endfunction()

add_part(headers_without_flags builds/headers.cpp)
add_part(headers_native builds/headers.cpp builds/peak.cpp)
target_link_libraries(headers_without_flags PRIVATE samebits::samebits)
target_link_libraries(headers_native PRIVATE samebits::samebits)
target_compile_definitions(headers_without_flags PRIVATE NAME=gemm_without_flags)
target_compile_definitions(headers_native PRIVATE NAME=native_gemm)
target_compile_options(headers_native PRIVATE -march=${SAMEBITS_PEER_CPU})

# A peer's source adds it to the list when linked. Without the library, the report says that it is missing.
add_part(peer_blas peers/blas.cpp)
target_link_libraries(peer_blas PUBLIC ${CMAKE_DL_LIBS})
target_compile_definitions(peer_blas PRIVATE OPENBLAS_PATH="${SAMEBITS_PEERS}/lib/libopenblas.so"
                                             MKL_PATH="${SAMEBITS_MKL}/lib/libmkl_rt.so")

function(add_peer source header library)
  if(EXISTS ${SAMEBITS_PEERS}/include/${header})
    add_part(peer_${source} peers/${source}.cpp)
    target_include_directories(peer_${source} SYSTEM PRIVATE ${SAMEBITS_PEERS}/include)
    target_compile_options(peer_${source} PRIVATE -march=${SAMEBITS_PEER_CPU})
    # The peers need their own, newer C++ runtime, which is beside them.
    target_link_directories(peer_${source} PUBLIC ${SAMEBITS_PEERS}/lib)
    target_link_libraries(peer_${source} PUBLIC ${library} OpenMP::OpenMP_CXX)
  endif()
endfunction()
add_peer(onednn dnnl.hpp dnnl)
add_peer(sleef sleef.h sleef)
find_path(libxsmm_headers libxsmm.h PATHS ${SAMEBITS_LIBXSMM}/include PATH_SUFFIXES libxsmm NO_CACHE NO_DEFAULT_PATH)
if(libxsmm_headers)
  add_part(peer_libxsmm peers/libxsmm.cpp)
  target_include_directories(peer_libxsmm SYSTEM PRIVATE ${libxsmm_headers})
  # The shared library would bring a BLAS of its own.
  target_link_libraries(peer_libxsmm PUBLIC ${SAMEBITS_LIBXSMM}/lib/libxsmm.a ${SAMEBITS_LIBXSMM}/lib/libxsmmnoblas.a)
endif()

find_path(SAMEBITS_EIGEN Eigen/Core HINTS ${SAMEBITS_PEERS}/include PATH_SUFFIXES eigen3 NO_CACHE)
if(SAMEBITS_EIGEN)
  add_executable(interop interop.cpp)
  target_include_directories(interop SYSTEM PRIVATE ${SAMEBITS_EIGEN})
  if(SAMEBITS_MDSPAN)
    target_include_directories(interop SYSTEM PRIVATE ${SAMEBITS_MDSPAN}/include)
  endif()
  target_link_libraries(interop PRIVATE bench_support samebits::c nlohmann_json::nlohmann_json)
  add_part(eigen_without_flags builds/eigen_without_flags.cpp)
  add_part(peer_eigen peers/eigen.cpp)
  target_include_directories(eigen_without_flags SYSTEM PRIVATE ${SAMEBITS_EIGEN})
  target_include_directories(peer_eigen SYSTEM PRIVATE ${SAMEBITS_EIGEN})
  target_compile_definitions(peers PRIVATE EIGEN_WITHOUT_FLAGS)
  # GCC 12 warns of its own AVX-512 intrinsics.
  target_compile_options(peer_eigen PRIVATE -march=${SAMEBITS_PEER_CPU}
                                            $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
  target_link_libraries(peer_eigen PUBLIC OpenMP::OpenMP_CXX)
  target_link_libraries(tradeoff_report PRIVATE peer_eigen)
endif()

# Each case once, which checks that the benchmarks run and that the peers compute what we do.
set(quickly --out report --benchmark_repetitions=1 --benchmark_min_time=0.001)
add_test(NAME "the benchmark runs" COMMAND peers ${quickly} "--benchmark_filter=( 64| 1000|10 steps, batch 1|calls)/")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/column.json [[{"name": "x", "values": [1e17, 0.5, -1e17], "account": "3 values"}]])
add_test(NAME "the trade-off report runs" COMMAND sh -c "\"$@\" <column.json >report.txt && grep 'exact sum in double is 0.5$' report.txt"
                                                  sh $<TARGET_FILE:tradeoff_report> values.csv ${quickly})
set_tests_properties("the benchmark runs" "the trade-off report runs" PROPERTIES LABELS slow)
