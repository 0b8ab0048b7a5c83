// The model of batches.cpp on a GPU, per sample and in batches, beside the CPU. Exits with 1 if any bit differs.
#include <cinttypes>
#include <cstdio>
#include <samebits/cuda.cuh>

#include "small_model.hpp"

namespace {

using namespace small_model;

void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

/// A copy on the device, made on the default stream.
class device_array {
 public:
  explicit device_array(const std::vector<float>& values) : size_(values.size()) {
    check(cudaMalloc(&data_, size_ * sizeof(float)));
    check(cudaMemcpyAsync(data_, values.data(), size_ * sizeof(float), cudaMemcpyHostToDevice, nullptr));
  }
  device_array(const device_array&) = delete;
  device_array& operator=(const device_array&) = delete;
  ~device_array() { cudaFree(data_); }

  float* data() const { return static_cast<float*>(data_); }

  std::vector<float> fetch() const {
    std::vector<float> values(size_);
    check(cudaMemcpyAsync(values.data(), data_, size_ * sizeof(float), cudaMemcpyDeviceToHost, nullptr));
    check(cudaStreamSynchronize(nullptr));
    return values;
  }

 private:
  std::size_t size_;
  void* data_ = nullptr;
};

std::vector<float> run_on_gpu(const sb::gpu::context& ctx, const weights& w, sb::index_t batch) {
  // The layers keep copies of their weights.
  const sb::gpu::gru<float> gru(ctx, gru_views(device_array(w.weight_ih).data(), device_array(w.weight_hh).data(),
                                               device_array(w.bias_ih).data(), device_array(w.bias_hh).data()));
  const sb::gpu::linear<float> head(ctx, sb::row_major(device_array(w.head_weight).data(), outputs, hidden),
                                    sb::strided(device_array(w.head_bias).data(), outputs, 1));
  const device_array x(input_values());
  const device_array states(std::vector(samples * hidden, 0.0F));
  const device_array results(std::vector(samples * outputs, 0.0F));
  for (sb::index_t first = 0; first < samples; first += batch) {
    const sb::index_t count = std::min(batch, samples - first);
    const auto h = sb::time_major(states.data(), 1, samples, hidden).slice_rows(first, count);
    gru(ctx, sb::batch_major(x.data(), samples, steps, inputs).slice_rows(first, count), h);
    head(ctx, h.step(0), sb::row_major(results.data(), samples, outputs).slice_rows(first, count));
  }
  return results.fetch();
}

int compare() {
  const model net;
  const auto data = input_values();
  const std::vector<float> expected = net.run(sb::context(), sb::batch_major(data.data(), samples, steps, inputs), 1);
  int total = 0;
  const auto show = [&](const char* where, int batch, const std::vector<float>& results) {
    std::printf("%-6s %5d %10d  %016" PRIx64 "\n", where, batch, count_differing(results, expected),
                sb::digest(results));
    total += count_differing(results, expected);
  };
  std::printf("%-6s %5s %10s  %s\n", "device", "batch", "differing", "digest");
  show("CPU", 1, expected);
  int devices = 0;
  if (const cudaError_t code = cudaGetDeviceCount(&devices); code != cudaSuccess) {
    std::printf("\nThe GPU's part is skipped: %s\n", cudaGetErrorString(code));
    return 0;
  }
  const sb::gpu::context ctx;
  for (const int batch : {1, 2, 7, 32}) show("GPU", batch, run_on_gpu(ctx, net.values, batch));
  std::printf("\n%d differing outputs\n", total);
  return total == 0 ? 0 : 1;
}

}  // namespace

int main() try { return compare(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
