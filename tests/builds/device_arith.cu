// Every formula of arith/, as device code.
#include <samebits/arith/blocked.hpp>
#include <samebits/arith/elementwise.hpp>
#include <samebits/arith/gru_gates.hpp>
#include <samebits/arith/long_sum.hpp>
#include <samebits/arith/rows.hpp>
#include <samebits/arith/settle.hpp>
#include <samebits/arith/statistics.hpp>
#include <samebits/arith/sum_orders.hpp>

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

template <class Method, class T>
__device__ T ordered_sum(const T* in) {
  using V = sb::one_lane<T>;
  using order = sb::sum_order<Method>;
  typename order::template partial<V> p = {};
  p = order::template add<false>(p, V::load(in));
  if constexpr (order::parts < 3) p = order::template add<true>(p, V::load(in + 1), V::load(in + 2));
  return order::result(order::join(p, p)).value;
}

template <class T>
__global__ void sums(const T* in, T* out, int count) {
  using V = sb::one_lane<T>;
  out[0] = ordered_sum<samebits::pairwise_t>(in);
  out[1] = ordered_sum<samebits::kahan_t>(in);
  out[2] = ordered_sum<samebits::exact_t>(in);
  sb::long_sum<T> sum = {};
  sb::add_term(sum, in[0]);
  sb::add_product_term(sum, in[1], in[2]);
  out[3] = sb::rounded_affine(sb::merged(sum, sum), in[3], in[4], in + 5);
  const V n = sb::statistics::count_of<V>(count);
  const V mean = sb::statistics::mean(V::load(in), n);
  sb::statistics::norm(sb::statistics::variance(mean, V::load(in + 1), n, n), n).store(out + 4);
}

template <class T>
__global__ void functions(const T* in, T* out) {
  using V = sb::one_lane<T>;
  namespace f = sb::formulas;
  namespace r = sb::row_formulas;
  const V a = sb::exp_function::apply(V::load(in));
  const V b = sb::log_function::apply(V::load(in + 1));
  const V c = f::gelu::outer(a, sb::erf_function::apply(f::gelu::inner(b)));
  const V d = f::lerp(f::relu(a), f::gelu_tanh::inner(b), f::silu::outer(a, c));
  const V e =
      r::layer_norm(r::softmax(a, b), r::log_softmax(a, b, c), r::inverse_deviation(c, d), r::rms_norm(a, b, c), d);
  r::attention_output(r::attention_score(e, r::default_attention_scale(a), b), r::logsumexp(r::logsumexp_shift(a), b))
      .store(out);
}

__global__ void settle(const double* in, double* out) {
  using D = sb::one_lane<double>;
  sb::enclose_affine<double, D>({{in[0]}, {in[1]}}, {in[2]}, {in[3]}, {in[4]}, {in[5]}).low.store(out);
}

template __global__ void sums(const float*, float*, int);
template __global__ void sums(const double*, double*, int);
template __global__ void product(const float*, float*);
template __global__ void product(const double*, double*);
template __global__ void gru(const float*, float*);
template __global__ void gru(const double*, double*);
template __global__ void functions(const float*, float*);
template __global__ void functions(const double*, double*);
