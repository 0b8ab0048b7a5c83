find_package(benchmark REQUIRED)

set(SAMEBITS_PEERS "" CACHE PATH "A prefix that holds the other libraries")
set(SAMEBITS_PEER_CPU native CACHE STRING "The -march of peers that are compiled here")

add_library(bench_support STATIC support/machine.cpp support/timing.cpp)
target_include_directories(bench_support PUBLIC .)
target_link_libraries(bench_support PUBLIC samebits::dispatch benchmark::benchmark)

add_executable(peers peers.cpp comparison.cpp function_rows.cpp gru_rows.cpp product_rows.cpp sum_rows.cpp)
target_link_libraries(peers PRIVATE bench_support)

# A peer's source adds it to the list when linked. Without the library, the report says that it is missing.
function(add_peer source header library)
  if(EXISTS ${SAMEBITS_PEERS}/include/${header})
    add_library(peer_${source} OBJECT peers/${source}.cpp)
    target_include_directories(peer_${source} SYSTEM PRIVATE ${SAMEBITS_PEERS}/include)
    # The peers need their own, newer C++ runtime, which is beside them.
    target_link_directories(peer_${source} PUBLIC ${SAMEBITS_PEERS}/lib)
    target_link_libraries(peer_${source} PUBLIC bench_support ${library})
    target_link_libraries(peers PRIVATE peer_${source})
  endif()
endfunction()
add_peer(openblas openblas_config.h openblas)
add_peer(onednn dnnl.hpp dnnl)
add_peer(sleef sleef.h sleef)
if(TARGET peer_sleef)
  target_compile_options(peer_sleef PRIVATE -march=${SAMEBITS_PEER_CPU})
endif()

find_package(nlohmann_json 3 REQUIRED)
add_executable(tradeoff_report tradeoff/cases.cpp tradeoff/column.cpp tradeoff/gru_cases.cpp tradeoff/main.cpp tradeoff/numbers.cpp tradeoff/plot.cpp
               tradeoff/report.cpp tradeoff/table.cpp tradeoff/text.cpp)
target_link_libraries(tradeoff_report PRIVATE bench_support nlohmann_json::nlohmann_json)

find_path(SAMEBITS_EIGEN Eigen/Core HINTS ${SAMEBITS_PEERS}/include PATH_SUFFIXES eigen3 NO_CACHE)
if(SAMEBITS_EIGEN)
  add_library(peer_eigen OBJECT peers/eigen.cpp)
  target_include_directories(peer_eigen SYSTEM PRIVATE ${SAMEBITS_EIGEN})
  # GCC 12 warns of its own AVX-512 intrinsics.
  target_compile_options(peer_eigen PRIVATE -march=${SAMEBITS_PEER_CPU} $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
  target_link_libraries(peer_eigen PUBLIC bench_support)
  target_link_libraries(peers PRIVATE peer_eigen)
  target_link_libraries(tradeoff_report PRIVATE peer_eigen)
endif()
