// Pooling, the norms of channels and resampling, with their gradients. samebits/_core.pyi documents them.
#include "../accumulator.hpp"
#include "../on_backend.hpp"
#include "image_calls.hpp"

namespace binding {
namespace {

/// The size, the stride, the padding before and after, the dilation, `round_up` and `count_padding`.
using pooling_form = std::tuple<sizes, sizes, sizes, sizes, sizes, bool, bool>;

sb::pooling_options pooling_of(const pooling_form& given) {
  const auto& [size, stride, before, after, dilation, round_up, count_padding] = given;
  return {on_axes("size", size),
          on_axes("stride", stride),
          on_axes("padding", before),
          on_axes("padding", after),
          on_axes("dilation", dilation),
          round_up,
          count_padding};
}

sizes pooled_shape(const sizes& x, const pooling_form& how) {
  sizes shape = x;
  for (std::size_t axis = 0; axis < x.size(); ++axis)
    shape[axis] = sb::pooled_size(pooling_of(how), static_cast<int>(x.size()), axis, x[axis]);
  return shape;
}

void pool(const sb::context& ctx, nb::handle x, bool averages, const std::optional<pooling_form>& how, nb::handle out) {
  arguments given;
  const array all[] = {given.in("x", x), given.out("out", out)};
  const auto window = how ? std::optional(pooling_of(*how)) : std::nullopt;
  on_backend(ctx, given, [&](const backend& on) { on.pool(all[0], averages, window, all[1]); });
}

void pool_backward(const sb::context& ctx, nb::handle x, nb::handle dy, bool averages,
                   const std::optional<pooling_form>& how, nb::handle dx) {
  auto given = arguments::for_cpu();
  const array in[] = {given.in("x", x), given.in("dy", dy)};
  const array result = given.out("dx", dx);
  given.run_with_type(in[0].type, [&]<class T>(T) {
    const auto from = in[0].tensor<const T>();
    const auto gradient = in[1].tensor<const T>();
    const auto to = result.tensor<T>();
    if (!how)
      return averages ? sb::adaptive_average_pool_backward(ctx, gradient, to)
                      : sb::adaptive_max_pool_backward(ctx, from, gradient, to);
    averages ? sb::average_pool_backward(ctx, gradient, to, pooling_of(*how))
             : sb::max_pool_backward(ctx, from, gradient, to, pooling_of(*how));
  });
}

norm_arrays norm_arrays_of(arguments& given, nb::handle four) {
  return {given.optional_in("mean", four[0]), given.optional_in("variance", four[1]),
          given.optional_in("weight", four[2]), given.optional_in("bias", four[3])};
}

void channel_norm(const sb::context& ctx, nb::handle x, std::optional<index_t> groups, nb::handle parameters,
                  double epsilon, nb::handle out) {
  arguments given;
  const array in = given.in("x", x);
  const norm_arrays norm = norm_arrays_of(given, parameters);
  const array y = given.out("out", out);
  on_backend(ctx, given, [&](const backend& on) { on.channel_norm(in, groups, norm, epsilon, y); });
}

/// Each channel's number of values in all the processes, and what merges an Accumulator over them.
using batch_holders = std::pair<index_t, nb::callable>;
using sharing = std::optional<batch_holders>;

auto shared_batch_of(const batch_holders& given) {
  return sb::shared_batch{given.first, [&]<class T>(sb::gradient_accumulator<T>& sums) {
                            const nb::gil_scoped_acquire held;
                            const nb::object lent = nb::cast(accumulator{std::move(sums)});
                            given.second(lent);
                            sums = std::move(*sums_of<T>(nb::cast<accumulator*>(lent)));
                          }};
}

void batch_statistics(const sb::context& ctx, nb::handle x, nb::handle mean, nb::handle variance, nb::handle shared) {
  auto given = arguments::for_cpu();
  const auto holders = nb::cast<sharing>(shared);
  const array all[] = {given.in("x", x), given.out("mean", mean), given.out("variance", variance)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    const auto from = all[0].tensor<const T>();
    holders ? sb::batch_statistics(ctx, shared_batch_of(*holders), from, all[1].vector<T>(), all[2].vector<T>())
            : sb::batch_statistics(ctx, from, all[1].vector<T>(), all[2].vector<T>());
  });
}

void channel_norm_backward(const sb::context& ctx, nb::handle x, nb::handle dy, std::optional<index_t> groups,
                           bool frozen, nb::handle parameters, double epsilon, nb::handle shared, nb::handle dx,
                           accumulator* d_weight, accumulator* d_bias) {
  auto given = arguments::for_cpu();
  const auto holders = nb::cast<sharing>(shared);
  const array all[] = {given.in("x", x), given.in("dy", dy), given.out("dx", dx)};
  const norm_arrays norm = norm_arrays_of(given, parameters);
  given.run_with_type(all[0].type, [&]<class T>(T) {
    const auto p = norm.parameters<T>(epsilon);
    const auto from = all[0].tensor<const T>();
    const auto gradient = all[1].tensor<const T>();
    const auto out = all[2].tensor<T>();
    const sb::layer_gradients<T> to = {sums_of<T>(d_weight), sums_of<T>(d_bias)};
    if (groups) {
      sb::group_norm_backward(ctx, from, *groups, gradient, out, {p.weight, p.bias, p.epsilon}, to);
    } else if (frozen) {
      sb::frozen_batch_norm_backward(ctx, from, p, gradient, out, to);
    } else if (holders) {
      sb::batch_norm_backward(ctx, shared_batch_of(*holders), from, p, gradient, out, to);
    } else {
      sb::batch_norm_backward(ctx, from, p, gradient, out, to);
    }
  });
}

void resize(const sb::context& ctx, nb::handle x, bool backwards, int mode, bool align_corners, bool antialias,
            const std::vector<double>& scale, nb::handle out) {
  auto given = arguments::for_cpu();
  const array in = given.in(backwards ? "dy" : "x", x);
  const array result = given.out("out", out);
  sb::resize_options options = {static_cast<sb::interpolation>(mode), align_corners, antialias};
  if (!scale.empty()) options.scale = on_axes<decltype(options.scale)>("scale", scale);
  given.run_with_type(in.type, [&]<class T>(T) {
    backwards ? sb::resize_backward(ctx, in.tensor<const T>(), result.tensor<T>(), options)
              : sb::resize(ctx, in.tensor<const T>(), result.tensor<T>(), options);
  });
}

/// The mode, the padding, and `align_corners`.
using grid_form = std::tuple<int, int, bool>;

sb::grid_sample_options sampling_of(const grid_form& how) {
  return {static_cast<sb::interpolation>(std::get<0>(how)), static_cast<sb::outside>(std::get<1>(how)),
          std::get<2>(how)};
}

void grid_sample(const sb::context& ctx, nb::handle x, nb::handle grid, const grid_form& how, nb::handle out) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("x", x), given.in("grid", grid), given.out("out", out)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    sb::grid_sample(ctx, all[0].tensor<const T>(), all[1].tensor<const T>(), all[2].tensor<T>(), sampling_of(how));
  });
}

void grid_sample_backward(const sb::context& ctx, nb::handle x, nb::handle grid, nb::handle dy, const grid_form& how,
                          nb::handle dx, nb::handle d_grid) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("x", x), given.in("grid", grid), given.in("dy", dy), given.out("dx", dx),
                       given.out("d_grid", d_grid)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    sb::grid_sample_backward(ctx, all[0].tensor<const T>(), all[1].tensor<const T>(), all[2].tensor<const T>(),
                             {all[3].tensor<T>(), all[4].tensor<T>()}, sampling_of(how));
  });
}

}  // namespace

void bind_images(nb::module_& module) {
  define(module, "pooled_shape", pooled_shape);
  define(module, "pool", pool);
  define(module, "pool_backward", pool_backward);
  define(module, "channel_norm", channel_norm);
  define(module, "batch_statistics", batch_statistics);
  define(module, "channel_norm_backward", channel_norm_backward);
  define(module, "resize", resize);
  define(module, "grid_sample", grid_sample);
  define(module, "grid_sample_backward", grid_sample_backward);
}

}  // namespace binding
