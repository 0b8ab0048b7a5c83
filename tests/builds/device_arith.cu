// Every formula of arith/, as device code.
#include <samebits/arith/blocked.hpp>
#include <samebits/arith/gru_gates.hpp>

namespace sb = samebits::detail;

template <class T>
__global__ void product(const T* in, T* out) {
  using V = sb::one_lane<T>;
  const V a = V::load(in);
  const V b = V::load(in + 1);
  const V p = sb::blocked_order::step(V::load(in + 2), a, b);
  sb::finish(sb::blocked_order::join(sb::blocked_order::start(a, b), b, p)).store(out);
}

template <class T>
__global__ void gru(const T* in, T* out) {
  using V = sb::one_lane<T>;
  using namespace sb::gru_equations;
  const V x = V::load(in);
  const V h = V::load(in + 1);
  const V r = gate(x, h);
  next_state(r, candidate_reset_after(r, x, h), candidate_reset_before(x, reset_state(r, h))).store(out);
}

template __global__ void product(const float*, float*);
template __global__ void product(const double*, double*);
template __global__ void gru(const float*, float*);
