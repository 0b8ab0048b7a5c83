// The CUDA example, in the emulator.
#include "../../examples/cuda.cu"
