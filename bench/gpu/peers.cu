// samebits::gpu beside cuBLAS, CUB and cuDNN. With --once, each is called a few times, as a check.
#if defined(HAS_CUBLAS)
#include <cublas_v2.h>
#endif

#include <cub/device/device_reduce.cuh>
#include <samebits/cuda.cuh>

#include "gru_problem.cuh"
#include "race.cuh"
#if defined(HAS_CUDNN)
#include "cudnn_convolution.cuh"
#include "cudnn_gru.cuh"
#endif

namespace {

namespace sb = samebits;
using bench::device_array;
using std::to_string;

#if defined(HAS_CUBLAS)
/// With `as_linear`, B is stored as a linear layer's weights are.
void time_product(bench::race& race, const sb::gpu::context& ctx, int m, int n, int k, bool as_linear, double target) {
  static cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    CHECKED(cublasCreate(&made));
    // The default mode uses no TF32.
    CHECKED(cublasSetMathMode(made, CUBLAS_DEFAULT_MATH));
    return made;
  }();
  const device_array<float> a(m * k, 1, -1, 1);
  const device_array<float> b(k * n, 2, -1, 1);
  const device_array<float> ours(m * n);
  const device_array<float> theirs(m * n);
  const auto right = as_linear ? sb::col_major(b.data(), k, n) : sb::row_major(b.data(), k, n);
  const float one = 1;
  const float zero = 0;
  race.run((as_linear ? "float linear " : "float GEMM ") + to_string(m) + " x " + to_string(n) + " x " + to_string(k),
           target, [&] { sb::gpu::gemm(ctx, sb::row_major(a.data(), m, k), right, sb::row_major(ours.data(), m, n)); },
           ours, "cuBLAS", {[&] {
             CHECKED(cublasSgemm(handle, as_linear ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.data(),
                                 as_linear ? k : n, a.data(), k, &zero, theirs.data(), n));
           }},
           theirs);
}
#endif

void time_sums(bench::race& race, const sb::gpu::context& ctx) {
  constexpr int count = 1 << 28;
  const device_array<float> x(count, 3, -1, 2);
  const device_array<float> ours(1);
  const device_array<float> theirs(1);
  std::size_t bytes = 0;
  CHECKED(cub::DeviceReduce::Sum(nullptr, bytes, x.data(), theirs.data(), count));
  const device_array<char> scratch(static_cast<std::int64_t>(bytes));
  const auto under = [&](const std::string& name, auto method, double target) {
    race.run(
        name + " sum of 2^28 floats", target,
        [&] { sb::gpu::sum(ctx, sb::strided(x.data(), count, 1), ours.data(), method); }, ours, "CUB",
        {[&] { CHECKED(cub::DeviceReduce::Sum(scratch.data(), bytes, x.data(), theirs.data(), count)); }}, theirs);
  };
  under("pairwise", sb::pairwise, 0.95);
  under("kahan", sb::kahan, 0);
  under("exact", sb::exact, 0.7);
}

#if defined(HAS_CUDNN)
void time_gru(bench::race& race, const sb::gpu::context& ctx, const bench::gru_problem& problem, double target) {
  const device_array<float> theirs(problem.steps * problem.batch * problem.hidden);
  const auto by = [&](cudnnRNNAlgo_t algorithm) {
    return bench::cudnn_gru(algorithm, problem.weights(), problem.steps, problem.batch, problem.x.data(),
                            theirs.data());
  };
  std::vector<bench::task> ways = {by(CUDNN_RNN_ALGO_STANDARD)};
  for (const cudnnRNNAlgo_t algorithm : {CUDNN_RNN_ALGO_PERSIST_STATIC, CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H}) {
    try {
      ways.push_back(by(algorithm));
    } catch (const std::runtime_error&) {
      std::fprintf(stderr, "cuDNN's algorithm %d does not take hidden size %d\n", algorithm, problem.hidden);
    }
  }
  const sb::gpu::gru<float> net(ctx, problem.weights());
  race.run(
      problem.name(), target, [&] { net(ctx, problem.inputs(), problem.cleared_state(), problem.outputs()); },
      problem.y, "cuDNN", ways, theirs);
}

void time_convolution(bench::race& race, const sb::gpu::context& ctx, const bench::convolution_sizes& s) {
  const auto channels_last = [](const device_array<float>& all, int count, int channels, int side) {
    return sb::tensor_view(all.data(), {count, side, side, channels}).permuted({0, 3, 1, 2});
  };
  const int side = s.output_side();
  const device_array<float> x(s.batch * s.inputs * s.side * s.side, 4, -1, 1);
  const device_array<float> weight(s.outputs * s.inputs * s.taps * s.taps, 5, -1, 1);
  const device_array<float> ours(s.batch * s.outputs * side * side);
  const device_array<float> theirs(s.batch * s.outputs * side * side);
  const sb::gpu::convolution<float> layer(ctx, channels_last(weight, s.outputs, s.inputs, s.taps), {},
                                          {.stride = s.stride, .padding = s.taps / 2});
  race.run(
      "convolution of " + to_string(s.taps) + "^2 taps, stride " + to_string(s.stride) + ", " + to_string(s.inputs) +
          " to " + to_string(s.outputs) + " channels, " + to_string(s.batch) + " images of " + to_string(s.side) + "^2",
      0.7,
      [&] { layer(ctx, channels_last(x, s.batch, s.inputs, s.side), channels_last(ours, s.batch, s.outputs, side)); },
      ours, "cuDNN", bench::cudnn_convolutions(s, x.data(), weight.data(), theirs.data()), theirs);
}
#endif

void time_all(bool once) {
  sb::gpu::workspace space(std::int64_t{128} << 20);
  const sb::gpu::context ctx({.scratch = &space});
  cudaDeviceProp properties = {};
  CHECKED(cudaGetDeviceProperties(&properties, ctx.device()));
  std::printf("%s. Speed is the peer's time over ours: medians of interleaved rounds.\n\n", properties.name);
  bench::race race(once);
#if defined(HAS_CUBLAS)
  for (const auto [side, target] : {std::pair(256, 0.0), {1024, 0.8}, {2048, 0.0}, {4096, 0.9}})
    time_product(race, ctx, side, side, side, false, target);
  for (const int rows : {1, 16, 64, 512}) time_product(race, ctx, rows, 4096, 4096, true, 0);
  time_product(race, ctx, 64, 64, 1 << 16, false, 0);
#endif
  time_sums(race, ctx);
#if defined(HAS_CUDNN)
  time_gru(race, ctx, {256, 2, 10, 32}, 2);
  time_gru(race, ctx, {256, 256, 50, 32}, 1);
  time_gru(race, ctx, {256, 256, 50, 1}, 0);
  time_gru(race, ctx, {512, 512, 50, 32}, 0);
  time_gru(race, ctx, {1024, 1024, 50, 64}, 0.8);
  time_gru(race, ctx, {2048, 2048, 20, 32}, 0);
  // Layers of ResNet-50.
  for (const bench::convolution_sizes& sizes : {bench::convolution_sizes{32, 3, 64, 224, 7, 2},
                                                {32, 64, 64, 56, 3, 1},
                                                {32, 64, 256, 56, 1, 1},
                                                {32, 128, 128, 56, 3, 2},
                                                {32, 256, 256, 14, 3, 1},
                                                {32, 1024, 256, 14, 1, 1},
                                                {32, 512, 512, 7, 3, 1}})
    time_convolution(race, ctx, sizes);
#else
  std::printf("\nThe rows of GRUs and convolutions are missing, since cuDNN was not found.\n");
#endif
#if !defined(HAS_CUBLAS)
  std::printf("\nThe products' rows are missing, since cuBLAS was not found.\n");
#endif
}

}  // namespace

int main(int argc, char** argv) try {
  const bool once = argc == 2 && std::string(argv[1]) == "--once";
  if (argc > 1 && !once) throw std::invalid_argument("usage: bench/run gpu [--once]");
  if (bench::has_device()) time_all(once);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
