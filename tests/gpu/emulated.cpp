// The cases, in the emulator. They are one file, so that each kernel is compiled once.
#include "bits_cases.cuh"
#include "emulator_cases.cuh"
#include "habits_cases.cuh"
#include "memory_cases.cuh"
#include "plan_cases.cuh"
#include "release_cases.cuh"
#include "runtime_cases.cuh"
