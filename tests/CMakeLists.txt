find_package(Catch2 2 REQUIRED)
find_package(Boost REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(OpenMP QUIET)
find_package(TBB QUIET)
include(Catch)

set(SAMEBITS_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH "Public data sets; tests skip those absent")
option(SAMEBITS_FURTHER_BUILDS "Build the programs that compile the library again with other flags" ON)
option(SAMEBITS_SLOW_TESTS "Build the programs of the slow tests" ON)

include_directories(.)
target_compile_options(samebits_dispatch PRIVATE ${warnings})
set(SAMEBITS_SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all CACHE STRING "Flags for the Catch2 cases")

add_library(catch_main STATIC support/main.cpp)
target_link_libraries(catch_main PUBLIC Catch2::Catch2)

add_library(test_support STATIC support/data.cpp support/harness.cpp reference/exact.cpp reference/functions.cpp)
target_link_libraries(test_support PUBLIC samebits_headers catch_main Boost::headers nlohmann_json::nlohmann_json)
target_link_options(test_support PUBLIC LINKER:--wrap=pthread_mutex_lock,--wrap=pthread_mutex_trylock
                    LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_thread_atexit)
target_compile_definitions(test_support PUBLIC SAMEBITS_DISPATCH SAMEBITS_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                                        PRIVATE SAMEBITS_DATA_DIR="${SAMEBITS_DATA_DIR}")
# The reference's plain loops must mean what they say.
target_compile_options(test_support PUBLIC -ffp-contract=off)
set_source_files_properties(support/data.cpp reference/exact.cpp reference/functions.cpp PROPERTIES COMPILE_OPTIONS -O2)

set(report_sources ../bench/support/plot.cpp ../bench/tradeoff/npy_column.cpp ../bench/tradeoff/panels.cpp ../bench/tradeoff/report.cpp)

# The cases are compiled once, with the sanitizers, and linked with three sets of kernels.
add_library(test_cases OBJECT
  sums/accumulators_test.cpp attention/attention_test.cpp conformance/conformance_test.cpp runtime/context_test.cpp exact_products/exact_products_test.cpp products/gemm_test.cpp products/small_products_test.cpp
  recurrent/gru_calls_test.cpp recurrent/gru_test.cpp recurrent/second_cell_test.cpp interop/executors_test.cpp io/safetensors_test.cpp lanes/lanes_test.cpp layouts/tensor_test.cpp products/linear_test.cpp
  elementwise/math_test.cpp recurrent/lstm_test.cpp recurrent/models_test.cpp rows/rows_test.cpp
  convolution/convolution_test.cpp convolution/backward_test.cpp images/channel_norms_test.cpp images/pooling_test.cpp
  images/norms_backward_test.cpp images/resampling_test.cpp recurrent/lstm_backward_test.cpp
  scans/cumsum_test.cpp scans/scatter_test.cpp attention/grouped_test.cpp attention/cache_test.cpp attention/gradients_test.cpp elementwise/rotary_test.cpp
  sums/statistics_test.cpp sums/sum_test.cpp support/workload.cpp runtime/threads_test.cpp
  tradeoff_test.cpp base/views_test.cpp ${report_sources} io/checkpoint_test.cpp base/compare_test.cpp interop/gru_layouts_test.cpp
  io/loaders_test.cpp io/npy_test.cpp io/writers_test.cpp self_check/self_check_test.cpp training/calls_test.cpp
  storage/sixteen_bits_test.cpp io/sixteen_bit_files_test.cpp mixed_products/mixed_products_test.cpp
  elementwise/formulas_test.cpp elementwise/two_arguments_test.cpp
  sorting/sort_test.cpp random/categorical_test.cpp factorizations/qr_test.cpp runtime/modes_test.cpp
  training/differences_test.cpp random/random_test.cpp training/reference_test.cpp training/exact_gradient_test.cpp)
samebits_compile_together(test_cases 12)
target_include_directories(test_cases PRIVATE ../bench)
target_compile_definitions(test_cases PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(test_cases PUBLIC test_support)
# With calls in place of inline checks, GCC compiles the cases in two thirds of the time. The checks that are left out
# would take two fifths of the rest, and AddressSanitizer finds the accesses that their faults lead to.
target_compile_options(test_cases PRIVATE -Og ${SAMEBITS_SANITIZERS} -fno-sanitize=null,object-size,vptr,pointer-overflow
                       $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(test_cases PUBLIC ${SAMEBITS_SANITIZERS})

if(OpenMP_CXX_FOUND)
  target_link_libraries(test_cases PUBLIC OpenMP::OpenMP_CXX)
endif()
if(TBB_FOUND)
  target_link_libraries(test_cases PUBLIC TBB::tbb)
  target_compile_definitions(test_cases PRIVATE HAS_TBB)
endif()

# The kernels are the same for all ISAs but for their lanes, so one of vectors will do. The others come from the usual library.
samebits_dispatch_sources(kernel_sources)
list(FILTER kernel_sources INCLUDE REGEX "_(portable|avx2|neon)\\.cpp$")
add_library(sanitized_kernels OBJECT ${kernel_sources})
target_link_libraries(sanitized_kernels PRIVATE samebits::samebits)
# These checks would triple the compile time, and have nothing to find in the lanes' small values.
target_compile_options(sanitized_kernels PRIVATE -Og ${SAMEBITS_SANITIZERS} -fno-sanitize=null,alignment,object-size,vptr,pointer-overflow
                       -fno-sanitize-address-use-after-scope)

add_library(usable_contexts OBJECT support/usable_contexts.cpp)
target_link_libraries(usable_contexts PRIVATE test_support)

function(add_suite name prefix selection)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  catch_discover_tests(${name} TEST_PREFIX "${prefix}" TEST_SPEC "${selection}" PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED:)
endfunction()
add_suite(unit_tests "" "*" test_cases usable_contexts samebits::dispatch)
add_suite(sanitized_tests "sanitized kernels: " "[kernels]" test_cases usable_contexts sanitized_kernels samebits::dispatch)

# The limits of docs/threads.md. Each program has a folder of its own for the files that it writes.
function(add_stack_test name level kibibytes label)
  add_executable(${name} runtime/small_stack.cpp)
  target_compile_options(${name} PRIVATE ${level})
  target_compile_definitions(${name} PRIVATE SAMEBITS_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json ${ARGN})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_files)
  set(title "every call runs on a stack of ${kibibytes} KiB at ${level}")
  add_test(NAME ${title} COMMAND ${name} ${kibibytes} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_files)
  set_tests_properties(${title} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

if(SAMEBITS_FURTHER_BUILDS)
  add_stack_test(small_stack -O2 64 builds samebits::dispatch)

  add_library(race_kernels OBJECT support/race_contexts.cpp)
  target_link_libraries(race_kernels PRIVATE samebits::samebits)
  target_compile_options(race_kernels PUBLIC -Og -fsanitize=thread)
  add_executable(race_tests runtime/threads_test.cpp support/workload.cpp)
  target_link_libraries(race_tests PRIVATE race_kernels test_support samebits::dispatch -fsanitize=thread)
  # ThreadSanitizer cannot start under the address randomisation of newer kernels.
  add_test(NAME "ThreadSanitizer is clean" COMMAND sh -c "setarch -R true && exec setarch -R \"$@\"; exec \"$@\"" sh $<TARGET_FILE:race_tests> [races])
  set_tests_properties("ThreadSanitizer is clean" PROPERTIES LABELS builds)
endif()

add_subdirectory(gpu/emulator)

if(SAMEBITS_SLOW_TESTS)
  add_library(emulated_kernels OBJECT support/emulated_contexts.cpp)
  target_link_libraries(emulated_kernels PRIVATE samebits::samebits)
  target_compile_options(emulated_kernels PRIVATE -O1)
  add_executable(emulated_tests)
  target_link_libraries(emulated_tests PRIVATE test_cases emulated_kernels samebits::dispatch)
  catch_discover_tests(emulated_tests TEST_PREFIX "emulated avx512: " TEST_SPEC [kernels] PROPERTIES LABELS slow)

  # The widest vectors take the most stack.
  add_stack_test(unoptimized_stack -O0 128 slow samebits::samebits)
  target_compile_options(unoptimized_stack PRIVATE -march=native)

  add_executable(slow_tests slow/all_floats_test.cpp slow/many_doubles_test.cpp slow/many_terms_test.cpp)
  samebits_compile_together(slow_tests 3)
  target_compile_options(slow_tests PRIVATE -O2)
  target_link_libraries(slow_tests PRIVATE test_support usable_contexts samebits::dispatch)
  catch_discover_tests(slow_tests PROPERTIES LABELS slow TIMEOUT 7200 SKIP_REGULAR_EXPRESSION SKIPPED:)
endif()

add_executable(convert EXCLUDE_FROM_ALL io/convert.cpp)
target_link_libraries(convert PRIVATE samebits_headers nlohmann_json::nlohmann_json)

add_executable(run_lstm EXCLUDE_FROM_ALL io/run_lstm.cpp)
target_link_libraries(run_lstm PRIVATE samebits::dispatch nlohmann_json::nlohmann_json)

add_executable(report_isas support/report_isas.cpp)
target_link_libraries(report_isas PRIVATE samebits::dispatch)

# Each generator must print its file as it stands.
foreach(generator all_floats constants self_check training_vectors vectors)
  add_executable(generate_${generator} generators/${generator}.cpp)
  target_link_libraries(generate_${generator} PRIVATE test_support)
endforeach()
function(add_generated file generator)
  add_test(NAME "generated: ${file}" COMMAND sh -c "\"$0\" ${ARGN} | diff - \"$1\"" $<TARGET_FILE:${generator}> ${PROJECT_SOURCE_DIR}/${file})
endfunction()
foreach(name exp log erf erfc sin atan)
  add_generated(include/samebits/detail/elementwise/formula/constants/${name}.hpp generate_constants ${name})
endforeach()
add_generated(include/samebits/detail/self_check/expected.hpp generate_self_check)
add_generated(tests/vectors/derived-v1.txt generate_vectors)
add_generated(tests/vectors/training-v1.txt generate_training_vectors)

function(add_script name label)
  add_test(NAME "${name}" COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${ARGN})
  set_tests_properties("${name}" PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 7200 COST 100)
endfunction()

add_subdirectory(interop)
add_subdirectory(mpi)
add_subdirectory(compatibility)

set(work ${CMAKE_CURRENT_BINARY_DIR}/builds)
foreach(way include pkg-config add_subdirectory FetchContent find_package)
  add_script("way in: ${way}" builds builds/ways_in ${way})
endforeach()
foreach(way add_subdirectory FetchContent find_package)
  add_script("way in: ${way}, dispatch" slow builds/ways_in ${way} dispatch)
endforeach()
foreach(way fetched-xsimd parents-xsimd)
  add_script("way in: ${way}" slow builds/ways_in ${way})
endforeach()
add_script("way in: one family" slow builds/ways_in one-family dispatch)
add_script("public headers compile alone" builds builds/headers_alone public g++)
add_script("all headers compile alone under Clang" slow builds/headers_alone all clang++-19 -march=native)
add_script("builds that cannot keep the contract, or lack a kernel, are refused" code builds/refusals)
add_script("the macros of Windows and macOS break no header" builds builds/macros)
add_script("includes go down the layers" code builds/layers)
add_script("no name is public by accident" builds builds/public_names)
add_script("the manual's C++" builds manual/snippets $<TARGET_FILE:samebits_dispatch> ${SAMEBITS_TEST_EIGEN})
add_script("the manual's commands" slow manual/commands)
add_script("build: mixed flags" builds builds/mix_flags ${work}/mixed ${SAMEBITS_XSIMD_INCLUDE_DIR})
add_script("PTX audit: sm_80" slow gpu/audit ${work}/sm_80 sm_80)
add_script("PTX audit: sm_90" slow gpu/audit ${work}/sm_90 sm_90)
add_script("PTX audit: sm_80, fast math" slow gpu/audit ${work}/sm_80_fast sm_80 --use_fast_math)
add_script("PTX audit: sm_90, fast math" builds gpu/audit ${work}/sm_90_fast sm_90 --use_fast_math)
add_script("the register tiles do not spill" code builds/spills $<TARGET_FILE:samebits_dispatch>
           ${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION})
foreach(parser accumulator npy safetensors)
  add_script("fuzzing: ${parser}" slow fuzz/run ${work}/fuzz ${parser} 20)
endforeach()
foreach(kind formulas kernels platforms guards)
  add_script("planted faults: ${kind}" slow slow/planted_faults ${kind} ${PROJECT_BINARY_DIR})
endforeach()
if(SAMEBITS_EXAMPLES)
  add_script("the main example, and SAMEBITS_ISA" examples builds/environment $<TARGET_FILE:batches>)
endif()
