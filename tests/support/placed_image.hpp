// A batch of images, placed as a placed_tensor is.
#pragma once

#include "support/assertions.hpp"
#include "support/placed_tensor.hpp"

namespace test {

/// Often with adjacent channels, which a random order of the axes seldom gives.
template <class T>
class placed_image {
 public:
  placed_image(random& rng, const std::vector<T>& values, const shape& sizes)
      : order_(choose_order(rng, sizes)), sizes_(sizes), placed_(rng, reordered(values), in_order(sizes)) {}
  placed_image(random& rng, const shape& sizes) : placed_image(rng, filled<T>(count_of(sizes), 7), sizes) {}

  sb::tensor_view<T> view() const {
    shape back(order_.size());
    for (std::size_t i = 0; i < back.size(); ++i) back[static_cast<std::size_t>(order_[i])] = static_cast<index_t>(i);
    return placed_.view().permuted(back);
  }

  std::vector<bits_t<T>> result() const {
    const auto stored = placed_.result();
    auto found = stored;
    const auto offsets = offsets_of(in_order(sizes_), in_order(dense_steps(sizes_)));
    for (std::size_t i = 0; i < offsets.size(); ++i) found.data()[offsets[i]] = stored[i];
    return found;
  }

 private:
  static shape choose_order(random& rng, const shape& sizes) {
    shape order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    if (!rng.one_in(3)) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return order;
  }

  shape in_order(const shape& all) const {
    shape ordered = order_;
    for (index_t& axis : ordered) axis = all.data()[axis];
    return ordered;
  }

  std::vector<T> reordered(const std::vector<T>& values) const {
    std::vector<T> stored;
    for (const index_t offset : offsets_of(in_order(sizes_), in_order(dense_steps(sizes_))))
      stored.push_back(values.data()[offset]);
    return stored;
  }

  shape order_;
  shape sizes_;
  placed_tensor<T> placed_;
};

}  // namespace test
