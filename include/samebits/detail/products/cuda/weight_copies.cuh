// A layer's own copy of its weights.
#pragma once

#include "samebits/detail/gpu/device_buffer.cuh"
#include "samebits/detail/gpu/tuning.cuh"
#include "samebits/detail/layouts/cuda/copy_elements.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Copies views into one buffer, with each row on a packet.
class weight_copier {
 public:
  /// Without a queue it only counts.
  weight_copier(const queue* q, void* buffer) : queue_(q), pieces_(buffer) {}

  template <class T>
  matrix_view<const T> operator()(const matrix_view<const T>& from) {
    return as<T>(from);
  }
  template <class T>
  vector_view<const T> operator()(const vector_view<const T>& from) {
    return as<T>(from);
  }

  template <class To, class From>
  matrix_view<const To> as(const matrix_view<const From>& from) {
    const index_t step = round_up(from.cols(), packet_size<To>);
    const auto to = strided(take<To>(from.rows() * step), from.rows(), from.cols(), step, 1);
    fill<To>(from, to);
    return to;
  }
  template <class To, class From>
  vector_view<const To> as(const vector_view<const From>& from) {
    return {as<To>(as_row(from)).data(), from.size(), 1};
  }

  /// For a layout of the caller's own.
  template <class To>
  To* take(index_t count) {
    return pieces_.take<To>(count);
  }
  template <class To>
  void fill(const tensor_in<any_stored<computed_as<To>>>& from, const tensor_view<To>& to) const {
    if (queue_ != nullptr) copy_elements<any_stored<computed_as<To>>>(*queue_, from, to);
  }

  index_t bytes() const { return pieces_.used(); }

 private:
  const queue* queue_;
  scratch_layout pieces_;
};

/// Calls `copy_all(weight_copier&)` to count, and again to copy. It waits, so that any stream may use the copies.
template <class CopyAll>
std::shared_ptr<void> copy_weights(const queue& q, CopyAll copy_all) {
  weight_copier counter(nullptr, nullptr);
  copy_all(counter);
  std::shared_ptr<void> buffer = device_buffer(q.call(), counter.bytes());
  weight_copier copier(&q, buffer.get());
  copy_all(copier);
  q.synchronize();
  return buffer;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
