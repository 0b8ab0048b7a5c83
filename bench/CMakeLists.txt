find_package(benchmark REQUIRED)

set(SAMEBITS_PEERS "" CACHE PATH "A prefix that holds the other libraries")
set(SAMEBITS_PEER_CPU native CACHE STRING "The -march of peers that are compiled here")

add_library(bench_support STATIC support/machine.cpp support/timing.cpp)
target_include_directories(bench_support PUBLIC .)
target_link_libraries(bench_support PUBLIC samebits::dispatch benchmark::benchmark)

add_executable(peers peers.cpp comparison.cpp gru_rows.cpp product_rows.cpp)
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
