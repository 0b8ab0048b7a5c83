set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED)
find_package(TBB REQUIRED)

add_executable(compatibility main.cpp)
target_include_directories(compatibility SYSTEM PRIVATE ${SAMEBITS_TEST_EIGEN})
target_link_libraries(compatibility PRIVATE samebits::c samebits::dispatch MPI::MPI_CXX OpenMP::OpenMP_CXX TBB::tbb
                                            nlohmann_json::nlohmann_json)
target_compile_definitions(compatibility PRIVATE SAMEBITS_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
add_script("the program of each release gives what it gave" code ../mpi/on_ranks $<TARGET_FILE:compatibility> 1)
