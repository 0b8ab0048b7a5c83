find_package(CUDAToolkit REQUIRED)
add_executable(gpu_peers peers.cu)
target_link_libraries(gpu_peers PRIVATE samebits_headers)
add_executable(gpu_sweep EXCLUDE_FROM_ALL sweep.cu)
target_link_libraries(gpu_sweep PRIVATE samebits_headers)

# The report says which rows are missing for want of a library.
if(TARGET CUDA::cublas)
  target_link_libraries(gpu_peers PRIVATE CUDA::cublas)
  target_compile_definitions(gpu_peers PRIVATE HAS_CUBLAS)
endif()

# pip installs cuDNN with PyTorch, and gives its library no name without a version. It must be for this toolkit.
execute_process(
  COMMAND python3 -c "import importlib.metadata as m, sys; print(m.distribution(sys.argv[1]).locate_file('nvidia/cudnn'))"
          nvidia-cudnn-cu${CUDAToolkit_VERSION_MAJOR}
  OUTPUT_VARIABLE pips_cudnn OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(SAMEBITS_CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${pips_cudnn} PATH_SUFFIXES include)
find_library(SAMEBITS_CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 NAMES_PER_DIR HINTS ${CUDAToolkit_LIBRARY_DIR} ${pips_cudnn}
             PATH_SUFFIXES lib)
if(SAMEBITS_CUDNN_INCLUDE_DIR AND SAMEBITS_CUDNN_LIBRARY)
  target_include_directories(gpu_peers SYSTEM PRIVATE ${SAMEBITS_CUDNN_INCLUDE_DIR})
  target_link_libraries(gpu_peers PRIVATE ${SAMEBITS_CUDNN_LIBRARY})
  target_compile_definitions(gpu_peers PRIVATE HAS_CUDNN)
endif()

add_test(NAME "the GPU benchmark runs" COMMAND gpu_peers --once)
set_tests_properties("the GPU benchmark runs" PROPERTIES LABELS builds SKIP_REGULAR_EXPRESSION SKIPPED:)
