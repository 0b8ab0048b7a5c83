// Seeded images and parameters, and the library's forms of the reference's.
#pragma once

#include <samebits/channel_norms.hpp>
#include <samebits/pooling.hpp>

#include "reference/images/channel_norms.hpp"
#include "support/harness.hpp"
#include "support/placed_image.hpp"

namespace test {

template <class Item, class Pick>
sb::per_axis on_each_axis(const std::vector<Item>& items, Pick pick) {
  const auto at = [&](std::size_t i) { return std::invoke(pick, items[i]); };
  return items.size() == 1   ? sb::per_axis(at(0))
         : items.size() == 2 ? sb::per_axis(at(0), at(1))
                             : sb::per_axis(at(0), at(1), at(2));
}

template <class T>
reference::channel_parameters<T> any_norm(random& rng, index_t channels, int specials = 0) {
  auto variance = rng.values<T>(channels, 2, specials);
  for (T& v : variance) v = std::abs(v);
  return {rng.values<T>(channels, 0, specials), variance, rng.values<T>(rng.one_in(4) ? 0 : channels, 1, specials),
          rng.values<T>(rng.one_in(4) ? 0 : channels), rng.pick<T>({0, static_cast<T>(1e-5), 1})};
}

template <class T>
sb::batch_norm_parameters<T> viewed(const reference::channel_parameters<T>& p) {
  return {p.mean, p.variance, p.weight, p.bias, p.epsilon};
}

}  // namespace test
