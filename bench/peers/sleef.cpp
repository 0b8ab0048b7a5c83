// SLEEF's 1-ulp float functions, at the widest vectors of this machine's CPU.
#include <sleef.h>

#include <cstring>

#include "library.hpp"

#if defined(__AVX512F__)
#define VECTOR __m512
#define VECTOR_FUNCTION(name) Sleef_##name##f16_u10avx512f
#elif defined(__AVX2__)
#define VECTOR __m256
#define VECTOR_FUNCTION(name) Sleef_##name##f8_u10avx2
#else
#define VECTOR float __attribute__((vector_size(16)))
#define VECTOR_FUNCTION(name) Sleef_##name##f4_u10
#endif

namespace bench {
namespace {

/// The size must be a multiple of the width.
template <class Function>
task each_vector(function_problem<float>& p, Function f) {
  return [&p, f] {
    VECTOR v;
    const float* const x = p.x.data();
    float* const out = p.out.data();
    for (std::size_t i = 0, count = p.x.size(); i < count; i += sizeof v / sizeof(float)) {
      std::memcpy(&v, x + i, sizeof v);
      v = f(v);
      std::memcpy(out + i, &v, sizeof v);
    }
  };
}

task apply(function_problem<float>& p) {
  switch (p.f) {
    case function::exp: return each_vector(p, [](auto v) { return VECTOR_FUNCTION(exp)(v); });
    case function::log: return each_vector(p, [](auto v) { return VECTOR_FUNCTION(log)(v); });
    case function::tanh: return each_vector(p, [](auto v) { return VECTOR_FUNCTION(tanh)(v); });
    case function::erf: return each_vector(p, [](auto v) { return VECTOR_FUNCTION(erf)(v); });
    case function::sigmoid: break;
  }
  return each_vector(p, [](auto v) { return 1.0F / (1.0F + VECTOR_FUNCTION(exp)(-v)); });
}

const bool added = add_peer({"SLEEF",
                             std::to_string(SLEEF_VERSION_MAJOR) + "." + std::to_string(SLEEF_VERSION_MINOR) + "." +
                                 std::to_string(SLEEF_VERSION_PATCHLEVEL),
                             &apply});

}  // namespace
}  // namespace bench
