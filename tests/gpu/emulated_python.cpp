// The Python package's back end for a GPU, in the emulator, and what tests/python/emulated_gpu.py needs of the runtime.
#include "../../examples/python/src/cuda.cu"

#pragma GCC visibility push(default)
extern "C" {

void* emulator_allocate(std::size_t bytes) {
  void* data = nullptr;
  cudaMalloc(&data, bytes);
  return data;
}

void emulator_free(void* data) { cudaFreeAsync(data, nullptr); }

void emulator_synchronize() { cudaDeviceSynchronize(); }
}
#pragma GCC visibility pop
