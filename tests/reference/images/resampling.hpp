// The contract's resampling and its gradients in plain loops.
#pragma once

#include <samebits/resampling.hpp>
#include <tuple>

#include "reference/images/windows.hpp"
#include "reference/products.hpp"

namespace reference {

template <class T>
struct tap {
  index_t position;
  T weight;
  T slope = 0;
};

template <class T>
T keys(T d, T a) {
  return d < 1 ? std::fma(std::fma(a + 2, d, -(a + 3)) * d, d, T{1}) : a * std::fma(std::fma(d - 5, d, T{8}), d, T{-4});
}

template <class T>
T keys_slope(T d, T a) {
  return d < 1 ? std::fma(3 * (a + 2), d, -2 * (a + 3)) * d : a * std::fma(std::fma(T{3}, d, T{-10}), d, T{8});
}

template <class T>
index_t floor_index(T p) {
  return static_cast<index_t>(std::floor(p));
}

template <class T>
std::vector<tap<T>> taps_around(T p, bool cubic) {
  const index_t i = floor_index(p);
  const T t = p - std::floor(p);
  const T u = 1 - t;
  const T a = -0.75;
  if (!cubic) return {{i, u, -1}, {i + 1, t, 1}};
  return {{i - 1, keys(t + 1, a), keys_slope(t + 1, a)},
          {i, keys(t, a), keys_slope(t, a)},
          {i + 1, keys(u, a), -keys_slope(u, a)},
          {i + 2, keys(u + 1, a), -keys_slope(u + 1, a)}};
}

inline std::vector<tap<double>> resize_taps(const samebits::resize_options& options, double scale, index_t inputs,
                                            index_t outputs, index_t o) {
  using enum samebits::interpolation;
  const bool scaled = scale != 0 && !options.align_corners;
  if (inputs == outputs && (!scaled || options.mode == linear || options.antialias)) return {{o, 1}};
  auto [m, n] = scaled ? std::pair(1.0, scale) : std::pair<double, double>(inputs, outputs);
  if (options.align_corners) std::tie(m, n) = outputs == 1 ? std::pair(0.0, 1.0) : std::pair(m - 1, n - 1);
  const double edge = static_cast<double>(o) * m / n;
  const double centre = (static_cast<double>(o) + 0.5) * m / n;
  std::vector<tap<double>> taps;
  if (options.antialias) {
    const double w = std::max(m / n, 1.0);
    const double reach = options.mode == cubic ? 2 * w : w;
    double total = 0;
    for (index_t j = std::max<index_t>(floor_index(centre - reach + 0.5), 0);
         j < std::min(floor_index(centre + reach + 0.5), inputs); ++j) {
      const double d = std::abs(static_cast<double>(j) + 0.5 - centre) / w;
      taps.push_back({j, options.mode == cubic ? keys(std::min(d, 2.0), -0.5) : std::max(1 - d, 0.0)});
      total += taps.back().weight;
    }
    for (auto& each : taps) each.weight /= total;
    return total == 0 ? std::vector<tap<double>>() : taps;
  }
  const double p = options.align_corners ? edge : centre - 0.5;
  taps = options.mode < linear ? std::vector<tap<double>>{{floor_index(options.mode == nearest ? edge : centre), 1}}
                               : taps_around(options.mode == linear ? std::max(p, 0.0) : p, options.mode == cubic);
  for (auto& each : taps) each.position = std::clamp<index_t>(each.position, 0, inputs - 1);
  return taps;
}

/// `values` are X, or backwards dY.
template <class T>
std::vector<T> resize(const shape& x, const shape& y, const samebits::resize_options& options, std::vector<T> values,
                      bool backwards = false) {
  shape sizes = backwards ? y : x;
  for (std::size_t i = 2; i < x.size(); ++i) {
    const std::size_t axis = backwards ? i : x.size() + 1 - i;
    shape inputs = sizes;
    shape outputs = sizes;
    inputs[axis] = x[axis];
    outputs[axis] = y[axis];
    sizes = backwards ? inputs : outputs;
    std::vector<T> next(static_cast<std::size_t>(test::count_of(sizes)));
    for_each_place(outputs, [&](const shape& output) {
      shape input = output;
      for (const auto& each :
           resize_taps(options, options.scale[static_cast<int>(axis) - 2], x[axis], y[axis], output[axis])) {
        input[axis] = each.position;
        const std::size_t ends[] = {number_of(input, inputs), number_of(output, outputs)};
        T& sum = next[ends[backwards ? 0 : 1]];
        sum = finish(std::fma(static_cast<T>(each.weight), values[ends[backwards ? 1 : 0]], sum));
      }
    });
    values = next;
  }
  return values;
}

template <class T>
std::vector<tap<T>> grid_taps(const samebits::grid_sample_options& options, index_t size, T g) {
  using enum samebits::interpolation;
  if (std::isnan(g)) return {{0, g, g}};
  const auto span = static_cast<T>(options.align_corners ? size - 1 : size);
  const auto last = static_cast<T>(size - 1);
  const auto limit = [](T v) { return std::clamp<T>(v, -0x1p23F, 0x1p23F); };
  const auto fold = [&](T p, T rate) -> std::pair<T, T> {
    if (options.padding == samebits::outside::zeros) return {p, rate};
    if (options.padding == samebits::outside::reflection && span > 0) {
      const T low = options.align_corners ? 0 : -0.5F;
      const T d = std::abs(p - low);
      const bool odd = std::fmod(d, 2 * span) >= span;
      rate = (p < low) != odd ? -rate : rate;
      p = (odd ? span - std::fmod(d, span) : std::fmod(d, span)) + low;
    }
    return {std::clamp<T>(p, 0, last), p > 0 && p < last ? rate : 0};
  };
  const T unfolded = limit(std::fma(limit(g), span / 2, last / 2));
  const auto [p, rate] = options.mode == cubic ? std::pair(unfolded, span / 2) : fold(unfolded, span / 2);
  auto taps = options.mode == nearest ? std::vector<tap<T>>{{floor_index(std::nearbyint(p)), 1}}
                                      : taps_around(p, options.mode == cubic);
  for (auto& each : taps) {
    each.slope *= rate;
    if (options.mode == cubic) each.position = floor_index(fold(static_cast<T>(each.position), 0).first);
  }
  std::erase_if(taps, [&](const auto& each) { return each.position < 0 || each.position >= size; });
  return taps;
}

template <class T>
struct sampled {
  std::vector<T> y, dx, d_grid;
};

template <class T>
sampled<T> grid_sample(const shape& x_sizes, const shape& y_sizes, const samebits::grid_sample_options& options,
                       const std::vector<T>& x, const std::vector<T>& grid, const std::vector<T>& dy) {
  sampled<T> made = {std::vector<T>(dy.size()), std::vector<T>(x.size()), std::vector<T>(grid.size())};
  const std::size_t axes = x_sizes.size() - 2;
  shape points = y_sizes;
  points[1] = 1;
  for_each_place(points, [&](shape output) {
    const std::size_t last_coordinate = number_of(output, points) * axes + axes - 1;
    std::vector<std::vector<tap<T>>> taps;
    shape counts;
    for (std::size_t a = 0; a < axes; ++a)
      counts.push_back(std::ssize(taps.emplace_back(grid_taps(options, x_sizes[a + 2], grid[last_coordinate - a]))));
    for_each_place(counts, [&](const shape& corner) {
      shape input = output;
      const auto product = [&](std::size_t sloped) {
        T all = 1;
        for (std::size_t a = 0; a < axes; ++a)
          all *= a == sloped ? taps[a].data()[corner[a]].slope : taps[a].data()[corner[a]].weight;
        return all;
      };
      for (std::size_t a = 0; a < axes; ++a) input[a + 2] = taps[a].data()[corner[a]].position;
      const auto add = [](T& sum, T a, T b) { sum = finish(std::fma(a, b, sum)); };
      T q = 0;
      for (input[1] = output[1] = 0; input[1] < x_sizes[1]; output[1] = ++input[1]) {
        const std::size_t i = number_of(input, x_sizes);
        const std::size_t o = number_of(output, y_sizes);
        add(made.y[o], product(axes), x[i]);
        add(made.dx[i], product(axes), dy[o]);
        add(q, dy[o], x[i]);
      }
      for (std::size_t a = 0; a < axes; ++a) add(made.d_grid[last_coordinate - a], product(a), q);
    });
  });
  return made;
}

}  // namespace reference
