// Device memory with seeded values, and CUDA's status codes as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// Success is 0 in the runtime, in cuBLAS and in cuDNN.
template <class Status>
void check(Status status, const char* call) {
  if (static_cast<int>(status) != 0)
    throw std::runtime_error(std::string(call) + " failed with status " + std::to_string(static_cast<int>(status)));
}
#define CHECKED(call) bench::check(call, #call)

template <class T>
class device_array {
 public:
  /// Zeros.
  explicit device_array(std::int64_t size) : size_(static_cast<std::size_t>(size)) {
    void* memory = nullptr;
    CHECKED(cudaMalloc(&memory, bytes() + 1));
    data_.reset(static_cast<T*>(memory), cudaFree);
    CHECKED(cudaMemset(memory, 0, bytes()));
  }

  device_array(std::int64_t size, unsigned seed, T low, T high) : device_array(size) {
    std::minstd_rand engine(seed);
    std::uniform_real_distribution<T> uniform(low, high);
    std::vector<T> values(size_);
    for (T& value : values) value = uniform(engine);
    CHECKED(cudaMemcpy(data(), values.data(), bytes(), cudaMemcpyHostToDevice));
  }

  T* data() const { return data_.get(); }
  std::size_t bytes() const { return size_ * sizeof(T); }

  std::vector<T> fetch() const {
    std::vector<T> values(size_);
    CHECKED(cudaMemcpy(values.data(), data(), bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  std::size_t size_;
  std::shared_ptr<T> data_;
};

}  // namespace bench
