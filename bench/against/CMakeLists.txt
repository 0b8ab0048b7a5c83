set(SAMEBITS_EARLIER_HEADERS ${PROJECT_SOURCE_DIR}/include CACHE PATH "The include folder of the commit to compare with")

add_executable(against main.cpp ../support/arguments.cpp ../support/timing.cpp)
target_compile_features(against PRIVATE cxx_std_20)
target_link_libraries(against PRIVATE benchmark::benchmark CLI11::CLI11 ${CMAKE_DL_LIBS})

# With hidden symbols, so that neither commit runs the other's code.
foreach(module earlier_rows present_rows)
  add_library(${module} MODULE functions.cpp networks.cpp products.cpp rows.cpp sums.cpp)
  target_link_libraries(${module} PRIVATE samebits::samebits)
  target_compile_options(${module} PRIVATE -O2 -march=${SAMEBITS_PEER_CPU} -fvisibility=hidden -ftls-model=initial-exec)
  add_dependencies(against ${module})
endforeach()
target_include_directories(earlier_rows BEFORE PRIVATE ${SAMEBITS_EARLIER_HEADERS})
