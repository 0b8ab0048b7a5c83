// Copies of host views on the device, with the same strides and whatever lies in their gaps.
#pragma once

#include <algorithm>
#include <list>

#include "setups.cuh"

namespace test {

class mirror {
 public:
  explicit mirror(const gpu_setup& setup, samebits::gpu::workspace* scratch = nullptr) : ctx(setup.enter(scratch)) {}
  mirror(const mirror&) = delete;
  mirror& operator=(const mirror&) = delete;
  ~mirror() {
    cudaStreamSynchronize(stream());
    for (const copy& each : copies_) cudaFree(each.allocation);
  }

  /// A number stays as it is. Views of the same bytes share a copy.
  template <class Data>
  auto operator()(Data&& data) {
    if constexpr (std::is_arithmetic_v<std::remove_cvref_t<Data>>) {
      return data;
    } else if constexpr (requires { data.rank(); }) {
      return tensor(data);
    } else {
      return moved(samebits::detail::view_of(data));
    }
  }

  template <class T>
  samebits::tensor_view<T> tensor(const samebits::tensor_view<T>& view) {
    const samebits::detail::tensor_argument whole("mirror", "view", view);
    return samebits::detail::shaped_like(view, moved_data(view.data(), whole.place()),
                                         [&](int i) { return view.step(i); });
  }

  template <class T>
  std::vector<samebits::lstm_weights<T>> layers(std::vector<samebits::lstm_weights<T>> all) {
    for (auto& w : all)
      w = {moved(w.weight_ih), moved(w.weight_hh), moved(w.bias_ih), moved(w.bias_hh), moved(w.weight_hr)};
    return all;
  }

  template <class T>
  std::vector<samebits::gru_weights<T>> layers(std::vector<samebits::gru_weights<T>> all) {
    for (auto& w : all) w = {moved(w.weight_ih), moved(w.weight_hh), moved(w.bias_ih), moved(w.bias_hh)};
    return all;
  }

  /// Copies the host's values to the device again.
  void send() const {
    for (const copy& each : copies_) send(each);
  }

  /// Waits, and copies the mutable views back.
  void fetch() const {
    for (const copy& each : copies_) {
      if (each.is_mutable)
        require_cuda(cudaMemcpyAsync(each.host, each.device, each.bytes, cudaMemcpyDeviceToHost, stream()));
    }
    require_cuda(cudaStreamSynchronize(stream()));
  }

  const samebits::gpu::context ctx;

 private:
  struct copy {
    char* host;
    std::size_t bytes;
    void* allocation = nullptr;
    char* device = nullptr;
    bool is_mutable = false;
  };

  static void send(const copy& each) {
    require_cuda(cudaMemcpyAsync(each.device, each.host, each.bytes, cudaMemcpyHostToDevice, stream()));
  }

  template <class Place>
  const copy& copy_of(const Place& place, bool is_mutable) {
    char* const host = reinterpret_cast<char*>(place.low);  // NOLINT(performance-no-int-to-ptr)
    const std::size_t bytes = place.high - place.low;
    auto found =
        std::ranges::find_if(copies_, [&](const copy& each) { return each.host == host && each.bytes == bytes; });
    if (found == copies_.end()) {
      found = copies_.insert(found, {host, bytes});
      // As misaligned as the original.
      require_cuda(cudaMalloc(&found->allocation, place.low % 16 + bytes));
      found->device = static_cast<char*>(found->allocation) + place.low % 16;
      send(*found);
    }
    found->is_mutable = found->is_mutable || is_mutable;
    return *found;
  }

  template <class T, class Place>
  T* moved_data(T* data, const Place& place) {
    if (place.empty()) return nullptr;
    const copy& own = copy_of(place, !std::is_const_v<T>);
    return reinterpret_cast<T*>(own.device + (reinterpret_cast<const char*>(data) - own.host));
  }

  template <class View>
  View moved(const View& view) {
    const samebits::detail::argument whole("mirror", "view", view);
    const auto s = samebits::detail::as_sequence(view);
    auto* const data = moved_data(s.data(), whole.place());
    if constexpr (samebits::detail::rank_of<View> == 1) {
      return {data, s.width(), s.col_step()};
    } else if constexpr (samebits::detail::rank_of<View> == 2) {
      return {data, s.batch(), s.width(), s.row_step(), s.col_step()};
    } else {
      return {data, s.steps(), s.batch(), s.width(), s.time_step(), s.row_step(), s.col_step()};
    }
  }

  std::list<copy> copies_;
};

}  // namespace test
