// Convolution, pooling and the norms of channels, against the CPU.
#pragma once

#include "either_side.cuh"
#include "support/placed_image.hpp"

namespace test {

template <class T>
struct norm_values {
  norm_values(random& rng, index_t channels, int specials = 0)
      : mean(rng.values<T>(channels, 0, specials)),
        variance(rng.values<T>(channels, 2, specials)),
        weight(rng.values<T>(rng.one_in(4) ? 0 : channels, 1, specials)),
        bias(rng.values<T>(rng.one_in(4) ? 0 : channels)) {
    for (T& each : variance) each = std::abs(each);
  }

  template <class On>
  sb::batch_norm_parameters<T> viewed(On& on) const {
    return {on(mean), on(variance), on(weight), on(bias)};
  }

  std::vector<T> mean, variance, weight, bias;
};

struct convolution_sizes {
  /// A transposed one gets `more` positions than its least.
  convolution_sizes(shape of_x, shape of_weight, const sb::convolution_options& given, index_t more = 0)
      : x(std::move(of_x)), weight(std::move(of_weight)), options(given) {
    const float unread = 0;
    const sb::tensor_view<const float> sizes(&unread, weight, shape(weight.size()));
    for (std::size_t i = 0; i < x.size(); ++i)
      y.push_back(sb::convolved_size(sizes, options, i, x[i]) + (i < 2 ? 0 : more));
  }

  static convolution_sizes any(random& rng) {
    const auto each_axis = [&, dimensions = rng.pick({1, 2, 2, 3})](index_t low, index_t high) {
      const index_t all[] = {rng.between(low, high), rng.between(low, high), rng.between(low, high)};
      return dimensions == 1   ? sb::per_axis(all[0])
             : dimensions == 2 ? sb::per_axis(all[0], all[1])
                               : sb::per_axis(all[0], all[1], all[2]);
    };
    const sb::convolution_options options = {each_axis(1, 3), each_axis(0, 2),        each_axis(0, 2),
                                             each_axis(1, 3), rng.pick({1, 1, 2, 3}), rng.one_in(3)};
    const auto inputs = rng.pick<index_t>({1, 2, 3});
    const auto outputs = rng.pick<index_t>({1, 2, 5, 6});
    shape x = {rng.one_in(20) ? 0 : rng.between(1, 2), options.groups * inputs};
    shape weight = options.transposed ? shape{x[1], outputs} : shape{options.groups * outputs, inputs};
    for (int i = 0; i < options.stride.size(); ++i) {
      weight.push_back(rng.between(1, 3));
      const index_t span = (weight.back() - 1) * options.dilation[i] + 1;
      const index_t padding = options.padding[i] + options.padding_after[i];
      const index_t least =
          options.transposed ? 1 + (padding + options.stride[i] - span) / options.stride[i] : span - padding;
      x.push_back(std::max<index_t>(least, 1) + rng.between(0, options.stride.size() == 1 ? 20 : 1));
    }
    const index_t room = std::max(options.stride[0], options.dilation[0]) - 1;
    return {x, weight, options, options.transposed && x.size() == 3 ? rng.between(0, room) : 0};
  }

  shape x, weight, y;
  sb::convolution_options options;
};

template <class T, class On>
using ending_for =
    std::conditional_t<std::same_as<On, in_place>, sb::convolution_ending<T>, sb::gpu::convolution_ending<T>>;

/// From views and then packed, with each part of an ending now and then.
template <class W, class On>
auto convolved(On& on, random& rng, const convolution_sizes& s) {
  using T = sb::detail::computed_as<W>;
  const placed_image<T> x(rng, rng.values<T>(count_of(s.x), 0, rng.one_in(4) ? 2 : 0), s.x);
  const placed_image<W> weight(rng, stored_values<W>(rng, count_of(s.weight), rng.one_in(4) ? 1 : 0), s.weight);
  const auto bias = rng.values<T>(rng.one_in(3) ? 0 : s.y[1]);
  const placed_image<T> y(rng, s.y);
  const placed_image<T> residual(rng, rng.values<T>(count_of(s.y)), s.y);
  const norm_values<T> norm(rng, s.y[1]);
  results found{on};
  rng.one_in(3)
      ? convolution_forward(on.ctx, on(x.view()), on(weight.view()), on(bias), on(y.view()), sb::exact, s.options)
      : convolution_forward(on.ctx, on(x.view()), on(weight.view()), on(bias), on(y.view()), s.options);
  found.keep(y);

  ending_for<T, On> ending;
  if (rng.one_in(2)) ending.norm = norm.viewed(on);
  if (rng.one_in(2)) ending.activation = sb::activation::relu;
  if (rng.one_in(3)) ending.activation = sb::activation::hardswish;
  const auto layer =
      layer_for<sb::convolution<W>, sb::gpu::convolution<W>>(on, on(weight.view()), on(bias), s.options, ending);
  rng.one_in(3) ? layer(on.ctx, on(x.view()), on(y.view()))
                : layer(on.ctx, on(x.view()), on((rng.one_in(2) ? y : residual).view()), on(y.view()));
  found.keep(y);
  return found.all;
}

TEMPLATE_TEST_CASE("convolutions have the CPU's bits", "", float, double, sb::bfloat16) {
  const auto require_for = [](const convolution_sizes& s, std::uint64_t rounds, index_t scratch_bytes = -1) {
    require_cpu_bits(rounds, [&](auto& on, random& rng) { return convolved<TestType>(on, rng, s); }, scratch_bytes);
  };
  require_cpu_bits(sizeof(TestType) == 4 ? 60 : 15,
                   [](auto& on, random& rng) { return convolved<TestType>(on, rng, convolution_sizes::any(rng)); });
  // Pointwise, deep with and without a product, without inputs, and in several rounds of patches.
  require_for({{2, 14, 3, 4}, {12, 7, 1, 1}, {.groups = 2}}, 12);
  require_for({{2, 40, 3, 3}, {5, 40, 3, 3}, {.padding = 1}}, 3);
  require_for({{1, 60, 3, 3}, {4, 30, 3, 3}, {.padding = 1, .groups = 2}}, 3);
  require_for({{2, 0, 4}, {3, 0, 3}, {.padding = 1}}, 3);
  require_for({{2, 3, 6, 5}, {5, 3, 3, 3}, {.padding = 1}}, 3, 4096);
}

TEST_CASE("a convolution's activation reaches an output whose five axes do not merge") {
  require_cpu_bits(3, [](auto& on, random& rng) {
    const auto x = any_tensor<float>(rng, {2, 3, 3, 2, 3});
    const auto weight = any_tensor<float>(rng, {3, 3, 1, 1, 1});
    const auto whole = any_tensor<float>(rng, {2, 4, 4, 3, 4});
    auto y = on(whole.view());
    for (int axis = 1; axis < 5; ++axis) y = y.slice(axis, 1, y.size(axis) - 1);
    ending_for<float, std::remove_cvref_t<decltype(on)>> ending;
    ending.activation = sb::activation::hardswish;
    layer_for<sb::convolution<float>, sb::gpu::convolution<float>>(
        on, on(weight.view()), sb::vector_view<float>(), sb::convolution_options(), ending)(on.ctx, on(x.view()), y);
    on.fetch();
    return whole.result();
  });
}

TEMPLATE_TEST_CASE("pooling has the CPU's bits", "", float, double) {
  require_cpu_bits(60, [](auto& on, random& rng) {
    using T = TestType;
    const index_t dimensions = rng.between(1, 3);
    const index_t size = dimensions == 1 && rng.one_in(3) ? 300 : rng.between(1, 3);
    const sb::pooling_options options = {
        size,          rng.between(1, 3), rng.between(0, size / 2), rng.between(0, size / 2), rng.between(1, 2),
        rng.one_in(2), rng.one_in(2)};
    shape in = {rng.between(0, 2), rng.between(1, 5)};
    shape out = in;
    shape adapted = in;
    for (index_t i = 0; i < dimensions; ++i) {
      in.push_back(2 * size + rng.between(0, 4));
      out.push_back(sb::pooled_size(options, static_cast<int>(dimensions) + 2, i + 2, in.back()));
      adapted.push_back(rng.between(1, 4));
    }
    const placed_image<T> x(rng, rng.values<T>(count_of(in), 0, rng.one_in(2) ? 9 : 0), in);
    const placed_image<T> y(rng, out);
    const placed_image<T> z(rng, adapted);
    results found{on};
    (max_pool(on.ctx, on(x.view()), on(y.view()), options), found.keep(y));
    (average_pool(on.ctx, on(x.view()), on(y.view()), options), found.keep(y));
    (adaptive_max_pool(on.ctx, on(x.view()), on(z.view())), found.keep(z));
    (adaptive_average_pool(on.ctx, on(x.view()), on(z.view())), found.keep(z));
    return found.all;
  });
}

TEMPLATE_TEST_CASE("the norms of channels have the CPU's bits", "", float, double) {
  require_cpu_bits(30, [](auto& on, random& rng) {
    using T = TestType;
    const index_t groups = rng.between(1, 3);
    shape sizes = {rng.between(0, 2), groups * rng.between(1, 3)};
    for (index_t left = rng.between(0, 3); left > 0; --left) sizes.push_back(rng.between(1, 7));
    const placed_image<T> x(rng, rng.values<T>(count_of(sizes), 0, rng.one_in(3) ? 2 : 0), sizes);
    const placed_image<T> y(rng, sizes);
    const norm_values<T> parameters(rng, sizes[1], rng.one_in(3) ? 1 : 0);
    const auto norm = parameters.viewed(on);
    results found{on};
    (batch_norm(on.ctx, on(x.view()), norm, on(y.view())), found.keep(y));
    (group_norm(on.ctx, on(x.view()), groups, on(y.view()), {norm.weight, norm.bias, norm.epsilon}), found.keep(y));
    (instance_norm(on.ctx, on(x.view()), on(x.view()), {norm.weight}), found.keep(x));
    return found.all;
  });
}

}  // namespace test
