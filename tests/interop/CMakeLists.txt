# Beside the other libraries themselves.
find_path(SAMEBITS_TEST_EIGEN Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)
find_library(SAMEBITS_TEST_OPENBLAS openblas REQUIRED)

add_executable(interop_tests cblas_test.cpp views_test.cpp)
samebits_compile_together(interop_tests 2)
target_include_directories(interop_tests SYSTEM PRIVATE ${SAMEBITS_TEST_EIGEN})
if(EXISTS "${SAMEBITS_MDSPAN}/include")
  target_include_directories(interop_tests SYSTEM PRIVATE ${SAMEBITS_MDSPAN}/include)
endif()
target_compile_definitions(interop_tests PRIVATE EIGEN_DONT_VECTORIZE)
target_link_libraries(interop_tests PRIVATE catch_main samebits::c samebits::dispatch ${SAMEBITS_TEST_OPENBLAS})
catch_discover_tests(interop_tests PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED:)

add_script("std::mdspan, and CBLAS-style calls from a C project without MPI" slow elsewhere ${CMAKE_CURRENT_BINARY_DIR}/elsewhere ${SAMEBITS_TEST_EIGEN})
