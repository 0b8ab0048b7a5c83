// Instantiates every kernel, for the audit. It is never run.
#include <samebits/cuda.cuh>

namespace sb = samebits;
namespace gpu = sb::gpu;

template <class T>
void call_everything(const gpu::context& ctx, sb::vector_view<T> v, sb::matrix_view<T> m, sb::sequence_view<T> s) {
  const auto sums = [&](auto method) {
    gpu::dot(ctx, v, v, v.data(), method);
    gpu::variance(ctx, v, v.data(), method);
    gpu::norm2(ctx, v, v.data(), method);
  };
  sums(sb::pairwise);
  sums(sb::kahan);
  sums(sb::exact);
  gpu::gemm(ctx, m, m, m);
  gpu::gemm(ctx, m, m, m, sb::exact);
#define CALL(f, arity) gpu::f(ctx, SAMEBITS_INPUTS_##arity(v, v, v), v);
  SAMEBITS_EACH_OPERATION(CALL)
#undef CALL

  gpu::softmax(ctx, v, v);
  gpu::log_softmax(ctx, v, v);
  gpu::layer_norm(ctx, v, v);
  gpu::rms_norm(ctx, v, v);
  gpu::random_normal(ctx, {}, 0, v);
  gpu::logsumexp(ctx, m, v);
  gpu::argmax(ctx, m, sb::vector_view<sb::index_t>());
  gpu::attention(ctx, m, m, m, m);
  gpu::gru_forward(ctx, s, sb::gru_weights<T>(), s);
  gpu::lstm_forward(ctx, s, sb::lstm_weights<T>(), s, s, s);

  const sb::tensor_view<T> t = s;
  gpu::add(ctx, m, 1, t);
  gpu::sum(ctx, t, 0, m);
  gpu::dot(ctx, t, t, 0, m);
  gpu::argmax(ctx, t, 0, sb::matrix_view<sb::index_t>());
  gpu::gemm(ctx, t, t, t);
  gpu::cumsum(ctx, v, v);
  gpu::scatter_add(ctx, m, 0, sb::vector_view<sb::index_t>(), m);
  gpu::convolution_forward(ctx, t, t, v, t, sb::exact);
  gpu::convolution<T>(ctx, t, v, {}, {.activation = sb::activation::silu})(ctx, t, t);
  gpu::adaptive_max_pool(ctx, t, t);
  gpu::instance_norm(ctx, t, t);
  gpu::key_value_cache<T> cache(ctx, {});
  cache.append(ctx, m, m);
  cache.attend(ctx, m, m);
}

void call_with_16_bits(const gpu::context& ctx, sb::matrix_view<sb::bfloat16> h, sb::matrix_view<float> m) {
  gpu::convert(ctx, h, m);
  gpu::add(ctx, h, m, h);
  gpu::softmax(ctx, h, m);
  gpu::gemm(ctx, m, h, m);
  gpu::linear<sb::bfloat16>(ctx, h)(ctx, m, m);
  gpu::attention(ctx, m, h, h, m);
  gpu::key_value_cache<sb::float16>(ctx, {}).attend(ctx, m, m);
}

template void call_everything<float>(const gpu::context&, sb::vector_view<float>, sb::matrix_view<float>,
                                     sb::sequence_view<float>);
template void call_everything<double>(const gpu::context&, sb::vector_view<double>, sb::matrix_view<double>,
                                      sb::sequence_view<double>);
