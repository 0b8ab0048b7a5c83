find_package(Boost REQUIRED COMPONENTS context)

add_library(cuda_emulator STATIC runtime.cpp threads.cpp)
# Before the library's own headers, of which it replaces one.
target_include_directories(cuda_emulator BEFORE PUBLIC .)
target_link_libraries(cuda_emulator PRIVATE Boost::context)
target_compile_features(cuda_emulator PUBLIC cxx_std_20)
target_compile_options(cuda_emulator PRIVATE -O2)
set_target_properties(cuda_emulator PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The test that removes barriers must reach them all.
file(GLOB_RECURSE kernels ${PROJECT_SOURCE_DIR}/include/samebits/detail/*.cuh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
set(barrier_count 0)
foreach(file IN LISTS kernels)
  file(READ ${file} text)
  string(REGEX MATCHALL "  block_barrier\\(" barriers "${text}")
  list(LENGTH barriers count)
  math(EXPR barrier_count "${barrier_count} + ${count}")
endforeach()

set(checks -fsanitize=alignment,bounds,shift,signed-integer-overflow,integer-divide-by-zero -fno-sanitize-recover=all)
add_executable(emulated_gpu_tests ../emulated.cpp)
target_link_libraries(emulated_gpu_tests PRIVATE cuda_emulator catch_main samebits::dispatch ${checks})
target_compile_options(emulated_gpu_tests PRIVATE -Og ${checks})
target_compile_definitions(emulated_gpu_tests PRIVATE SAMEBITS_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests"
                                                      SAMEBITS_BARRIER_COUNT=${barrier_count})
catch_discover_tests(emulated_gpu_tests TEST_PREFIX "emulated GPU: ")

add_executable(emulated_example ../emulated_example.cpp)
target_link_libraries(emulated_example PRIVATE cuda_emulator samebits::dispatch)
add_test(NAME "emulated GPU: the example" COMMAND emulated_example)
set_tests_properties("emulated GPU: the example" PROPERTIES PASS_REGULAR_EXPRESSION "\n0 differing outputs")

add_library(emulated_python_back_end OBJECT EXCLUDE_FROM_ALL ../emulated_python.cpp)
target_link_libraries(emulated_python_back_end PUBLIC cuda_emulator samebits::dispatch)
target_compile_options(emulated_python_back_end PRIVATE -Og)
set_target_properties(emulated_python_back_end PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
