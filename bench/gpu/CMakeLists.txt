find_package(CUDAToolkit REQUIRED)
add_executable(gpu_peers peers.cu)
target_link_libraries(gpu_peers PRIVATE samebits_headers CUDA::cublas)

# Without cuDNN, the report says that its rows are missing.
find_path(SAMEBITS_CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(SAMEBITS_CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
if(SAMEBITS_CUDNN_INCLUDE_DIR AND SAMEBITS_CUDNN_LIBRARY)
  target_include_directories(gpu_peers SYSTEM PRIVATE ${SAMEBITS_CUDNN_INCLUDE_DIR})
  target_link_libraries(gpu_peers PRIVATE ${SAMEBITS_CUDNN_LIBRARY})
  target_compile_definitions(gpu_peers PRIVATE HAS_CUDNN)
endif()

add_test(NAME "the GPU benchmark runs" COMMAND gpu_peers --once)
set_tests_properties("the GPU benchmark runs" PROPERTIES LABELS builds SKIP_REGULAR_EXPRESSION SKIPPED:)
