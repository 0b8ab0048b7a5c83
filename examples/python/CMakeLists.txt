# The native part of the Python package. pip builds it from here, and the tests as a part of the whole project.
cmake_minimum_required(VERSION 3.25)
project(samebits_python LANGUAGES CXX)

# An sdist holds its own copy of the headers.
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
  include(include/samebits/cmake/targets.cmake)
else()
  include(../../include/samebits/cmake/targets.cmake)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# The project's warnings are not for nanobind's own sources.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(samebits_python NB_SUPPRESS_WARNINGS NOMINSIZE STABLE_ABI src/aligned_copies.cpp src/cpu_calls.cpp
                    src/cpu_products.cpp src/forward.cpp src/import.cpp src/module.cpp src/numpy_arrays.cpp src/random.cpp
                    src/shortcuts.cpp src/small_calls.cpp src/training.cpp src/accumulator.cpp
                    src/calls/convolution.cpp src/calls/factorizations.cpp src/calls/images.cpp src/calls/lstm.cpp
                    src/calls/scans.cpp src/calls/sorting.cpp)
set_target_properties(samebits_python PROPERTIES OUTPUT_NAME _core UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
target_link_libraries(samebits_python PRIVATE samebits::dispatch Python::NumPy)
target_compile_options(samebits_python PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;${warnings}>")

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(has_nvcc ON)
endif()
option(SAMEBITS_PYTHON_CUDA "Take CUDA tensors" ${has_nvcc})
if(SAMEBITS_PYTHON_CUDA)
  # The driver compiles this for any newer GPU.
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
  set_target_properties(samebits_python PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  target_sources(samebits_python PRIVATE src/cuda.cu)
else()
  target_sources(samebits_python PRIVATE src/no_cuda.cpp)
  set_source_files_properties(src/no_cuda.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# A package to put on PYTHONPATH: the module, and links to the sources.
function(lay_out_package module package)
  set_target_properties(${module} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/samebits samebits/*.py samebits/_startup samebits/torch)
  foreach(part IN LISTS parts)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/samebits/${part} ${package}/${part} SYMBOLIC)
  endforeach()
endfunction()

if(SKBUILD)
  install(TARGETS samebits_python LIBRARY DESTINATION samebits)
else()
  lay_out_package(samebits_python ${CMAKE_CURRENT_BINARY_DIR}/samebits)
endif()

if(TARGET emulated_python_back_end)
  # For the tests: the same bindings, on the emulated GPU.
  nanobind_add_module(samebits_python_emulated NB_SUPPRESS_WARNINGS NOMINSIZE EXCLUDE_FROM_ALL
                      $<FILTER:$<TARGET_OBJECTS:samebits_python>,INCLUDE,unity_0_cxx>)
  target_link_libraries(samebits_python_emulated PRIVATE emulated_python_back_end)
  lay_out_package(samebits_python_emulated ${CMAKE_CURRENT_BINARY_DIR}/emulated/samebits)
endif()
