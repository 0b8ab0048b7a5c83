// The driver of convolutions. It gathers patches into scratch, multiplies them by the weights with a member of the
// batch for each group, and places the results. A pointwise layer needs no patches.
#pragma once

#include "samebits/detail/convolution/cuda/patch_kernels.cuh"
#include "samebits/detail/exact_products/cuda/exact_product.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Those of a phase, as groups x outputs x depth x height x width x inputs.
template <class E>
tensor_view<const E> weights_of_phase(const convolution_form& form, const tensor_view<const E>& weight,
                                      const phase& part) {
  const index_t first = weight.step(0);
  index_list shape = {form.groups, form.outputs};
  index_list steps = {form.groups == 1 || weight.empty() ? 0 : first * (weight.size(0) / form.groups),
                      weight.step(form.transposed ? 1 : 0)};
  index_t offset = 0;
  for (int i = 1; i < image_axes; ++i) {
    const int axis = i - image_axes + weight.rank();
    const index_t step = axis < 2 || weight.empty() ? 0 : weight.step(axis);
    shape.append(part.axes[i].taps);
    steps.append(part.axes[i].taps > 1 ? part.axes[i].tap_step * step : 0);
    offset += part.axes[i].first_tap * step;
  }
  shape.append(form.inputs);
  steps.append(weight.step(form.transposed ? 0 : 1));
  return {weight.data() + offset, shape, steps};
}

/// It takes all its scratch before it writes.
template <class T, class Method>
class convolution_run {
  using stored = any_stored<T>;

 public:
  convolution_run(queue& q, const convolution_form& form, const tensor_view<const T>& x,
                  const tensor_view<const stored>& weight, const vector_view<const T>& bias,
                  const output_ending<T>& ending)
      : queue_(q), form_(form), x_(x), weight_(weight), bias_(bias), ending_(ending) {}

  void run(const tensor_view<T>& y) const {
    const phase largest =
        phase_from([&](int i) { return largest_phase(form_.axes[i], form_.transposed, ending_.y.sizes[i]); });
    const index_t depth = largest.taps() * form_.inputs;
    const bool reads_weights_in_place = !form_.transposed && is_computed(weight_.data()) &&
                                        as_runs(weights_of_phase(form_, weight_, largest), weight_runs).has_value();
    const stream_scratch weight_copy(queue_, reads_weights_in_place ? 0 : channels() * depth * size_of<T>);
    const bool is_direct =
        std::same_as<Method, blocked_t> && form_.groups > 1 && form_.outputs <= tuning::most_direct_outputs;
    const auto pixels = as_runs(x_, {1, 2});
    const auto outputs = as_runs(y, {1, 2});
    if (!is_direct && is_pointwise() && pixels && outputs && ending_.residual.data != y.data())
      return run_pointwise({image(x_), largest}, *pixels, weights_in(weight_copy, largest), *outputs);

    const index_t position_bytes = (form_.groups * depth + channels()) * size_of<T>;
    const index_t positions = phase_patches<T>{image(x_), largest}.positions();
    const index_t at_once =
        greatest(least(positions, least(queue_.spare_scratch(), tuning::most_patch_bytes) / position_bytes), 1);
    const stream_scratch room(queue_, is_direct ? 0 : at_once * position_bytes);
    for_each_phase([&](const phase& part) {
      const phase_patches<T> source = {image(x_), part};
      const sequence_view<const T> weights = weights_in(weight_copy, part);
      if (is_direct)
        return launch_items(queue_, direct_convolution_kernel<T>{{}, source, form_.inputs, weights, bias_, ending_});
      for (index_t first = 0; first < source.positions(); first += at_once)
        run_patches(source, first, least(at_once, source.positions() - first), weights, room.data<T>());
    });
  }

 private:
  static constexpr axis_runs weight_runs = {1, 2};

  index_t channels() const { return form_.groups * form_.outputs; }

  bool is_pointwise() const {
    bool all = form_.taps() == 1 && !x_.empty() && image(x_).area() == ending_.y.area();
    for (const window_axis& window : form_.axes)
      all = all && window.stride == 1 && window.before == 0 && window.after == 0;
    return all;
  }

  template <class Axis>
  static phase phase_from(Axis axis) {
    return {{axis(0), axis(1), axis(2), axis(3)}};
  }

  template <class Visit>
  void for_each_phase(Visit visit) const {
    const auto count = [&](int i) { return phase_count(form_.axes[i], form_.transposed, ending_.y.sizes[i]); };
    index_t at[image_axes] = {};
    for (at[1] = 0; at[1] < count(1); ++at[1]) {
      for (at[2] = 0; at[2] < count(2); ++at[2]) {
        for (at[3] = 0; at[3] < count(3); ++at[3])
          visit(
              phase_from([&](int i) { return phase_of(form_.axes[i], form_.transposed, ending_.y.sizes[i], at[i]); }));
      }
    }
  }

  /// Groups x outputs x k. Without memory in `copy`, they are read where they lie.
  sequence_view<const T> weights_in(const stream_scratch& copy, const phase& part) const {
    const tensor_view<const stored> given = weights_of_phase(form_, weight_, part);
    index_list shape = {};
    for (int i = 0; i < given.rank(); ++i) shape.append(given.size(i));
    tensor_view<const T> values = shaped_like(given, as_computed(given.data()), [&](int i) { return given.step(i); });
    if (copy.data() != nullptr) {
      const tensor_view<T> dense(copy.data<T>(), shape);
      copy_elements<stored>(queue_, given, dense);
      values = dense;
    }
    return as_runs(values, weight_runs).value_or(sequence_view<const T>());
  }

  /// The columns of `patches` and `results` are those of all groups.
  product<T> product_of(const matrix_view<const T>& patches, const sequence_view<const T>& weights,
                        const matrix_view<T>& results) const {
    product<T> all = linear_product<T>(patches.slice_cols(0, weights.width()), weights.step(0), bias_,
                                       results.slice_cols(0, form_.outputs));
    all.batch.outer = form_.groups;
    all.batch.outer_step = {weights.width() * patches.col_step(), weights.time_step(), form_.outputs * bias_.step(),
                            form_.outputs * results.col_step()};
    return all;
  }

  /// `x` and `y` are samples x channels x positions.
  void run_pointwise(const phase_patches<T>& source, const sequence_view<const T>& x,
                     const sequence_view<const T>& weights, const sequence_view<T>& y) const {
    product<T> all = product_of(transposed(x.step(0)), weights, transposed(y.step(0)));
    all.batch.inner = x.steps();
    all.batch.inner_step = {x.time_step(), 0, 0, y.time_step()};
    multiply(queue_, all, Method());
    if (ending_.changes_values())
      launch_items(queue_,
                   place_outputs_kernel<T>{{}, source, 0, {nullptr, source.positions(), channels(), 0, 0}, ending_});
  }

  /// The scratch has the order of X and of Y, so that no kernel here transposes.
  void run_patches(const phase_patches<T>& source, index_t first, index_t count, const sequence_view<const T>& weights,
                   T* room) const {
    const auto laid_out = [&](T* data, index_t cols, bool by_rows) {
      return by_rows ? row_major(data, count, cols) : col_major(data, count, cols);
    };
    const matrix_view<T> results = laid_out(room, channels(), has_near_channels(ending_.y));
    const matrix_view<T> patches =
        laid_out(room + count * channels(), form_.groups * weights.width(), has_near_channels(source.x));
    if (!patches.empty())
      launch_items(queue_, gather_patches_kernel<T>{{}, source, first, form_.groups, form_.inputs, patches});
    multiply(queue_, product_of(patches, weights, results), Method());
    launch_items(queue_, place_outputs_kernel<T>{{}, source, first, results, ending_});
  }

  queue& queue_;
  const convolution_form& form_;
  tensor_view<const T> x_;
  tensor_view<const stored> weight_;
  vector_view<const T> bias_;
  output_ending<T> ending_;
};

/// `residual` may be null.
template <class Method, class T>
void convolve(queue& q, const convolution_form& form, const tensor_view<const T>& x,
              const tensor_view<const any_stored<T>>& weight, const vector_view<const T>& bias, const tensor_view<T>& y,
              const batch_norm_parameters<T>& norm = {}, const tensor_view<const T>* residual = nullptr,
              bool has_relu = false) {
  if (y.empty()) return;
  output_ending<T> ending = {image(y), norm, image<const T>(residual == nullptr ? tensor_view<const T>(y) : *residual),
                             has_relu};
  if (residual == nullptr) ending.residual.data = nullptr;
  convolution_run<T, Method>(q, form, x, weight, bias, ending).run(y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
