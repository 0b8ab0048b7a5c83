// The backward passes of the activations and of the row operations, and the losses.
#pragma once

#include "samebits/arith/derivatives.hpp"
#include "samebits/cpu/interface/backward.hpp"
#include "samebits/cpu/row_kernels.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
struct implementation<backward_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  using one = one_lane<T>;
  using rows = implementation<row_kernels<T>, Target>;

  static void tanh(const T* const* in, T* dx, index_t count) {
    elementwise<V>(count, dx, SAMEBITS_FORMULA(derivatives::tanh), in[0], in[1]);
  }
  static void sigmoid(const T* const* in, T* dx, index_t count) {
    elementwise<V>(count, dx, SAMEBITS_FORMULA(derivatives::sigmoid), in[0], in[1]);
  }
  static void relu(const T* const* in, T* dx, index_t count) {
    elementwise<V>(count, dx, SAMEBITS_FORMULA(derivatives::relu), in[0], in[1]);
  }

  template <class Activation>
  static void activation(const T* const* in, T* dx, index_t count) {
    constexpr index_t piece = 512;
    T f[piece];
    for (index_t first = 0; first < count; first += piece) {
      const index_t some = least(piece, count - first);
      const T* const x = in[0] + first;
      const T* const dy = in[1] + first;
      elementwise<V>(some, f, SAMEBITS_FORMULA(Activation::inner), x);
      apply_function_to<typename Activation::function, V>(f, f, some);
      if constexpr (std::same_as<Activation, formulas::gelu>) {
        T density[piece];
        elementwise<V>(some, density, SAMEBITS_FORMULA(derivatives::log_density), x);
        apply_function_to<exp_function, V>(density, density, some);
        elementwise<V>(some, dx + first, SAMEBITS_FORMULA(derivatives::gelu), x, dy, f, density);
      } else if constexpr (std::same_as<Activation, formulas::gelu_tanh>) {
        elementwise<V>(some, dx + first, SAMEBITS_FORMULA(derivatives::gelu_tanh), x, dy, f);
      } else {
        elementwise<V>(some, dx + first, SAMEBITS_FORMULA(derivatives::silu), x, dy, f);
      }
    }
  }

  __attribute__((noinline)) static one sum(const T* x, index_t count) { return rows::total(count, x); }
  __attribute__((noinline)) static one dot(const T* x, const T* y, index_t count) { return rows::total(count, x, y); }

  static void softmax(const T* const* in, T* dx, index_t count) {
    const V both = V::broadcast(dot(in[0], in[1], count).value);
    elementwise<V>(
        count, dx, [&](V y, V dy) SAMEBITS_INLINE_LAMBDA { return derivatives::softmax(y, dy, both); }, in[0], in[1]);
  }

  static void log_softmax(const T* const* in, T* dx, index_t count) {
    const V total = V::broadcast(sum(in[1], count).value);
    apply_function_to<exp_function, V>(in[0], dx, count);
    elementwise<V>(
        count, dx, [&](V p, V dy) SAMEBITS_INLINE_LAMBDA { return derivatives::log_softmax(p, dy, total); }, dx, in[1]);
  }

  /// The forward pass without a weight or a bias. Returns its scale.
  static V normalize(const norm_row<T>& row, one n) {
    T* const d = row.normalized;
    const V unit = V::broadcast(1);
    if (!row.centred) {
      const V scale = V::broadcast(
          row_formulas::inverse_deviation(statistics::mean(dot(row.x, row.x, row.count), n), one{row.epsilon}).value);
      elementwise<V>(
          row.count, d, [&](V x) SAMEBITS_INLINE_LAMBDA { return row_formulas::rms_norm(x, scale, unit); }, row.x);
      return scale;
    }
    const V mean = V::broadcast(statistics::mean(sum(row.x, row.count), n).value);
    elementwise<V>(row.count, d, [&](V x) SAMEBITS_INLINE_LAMBDA { return x - mean; }, row.x);
    const auto found = row_formulas::centring_of(sum(d, row.count), dot(d, d, row.count), n, one{row.epsilon});
    const V correction = V::broadcast(found.correction.value);
    const V scale = V::broadcast(found.scale.value);
    elementwise<V>(
        row.count, d,
        [&](V v) SAMEBITS_INLINE_LAMBDA { return row_formulas::layer_norm(v, correction, scale, unit, V::zero()); }, d);
    return scale;
  }

  static void norm(const norm_row<T>& row) {
    const one n = statistics::count_of<one>(row.count);
    const V scale = normalize(row, n);
    if (row.weight != nullptr)
      elementwise<V>(
          row.count, row.dx, [](V dy, V weight) SAMEBITS_INLINE_LAMBDA { return dy * weight; }, row.dy, row.weight);
    const T* const g = row.weight != nullptr ? row.dx : row.dy;
    const V mean = row.centred ? V::broadcast(statistics::mean(sum(g, row.count), n).value) : V::zero();
    const V mean_product = V::broadcast(statistics::mean(dot(g, row.normalized, row.count), n).value);
    elementwise<V>(
        row.count, row.dx,
        [&](V normalized, V v)
            SAMEBITS_INLINE_LAMBDA { return derivatives::norm(normalized, v, mean, mean_product, scale); },
        row.normalized, g);
  }

  static T cross_entropy(const T* logits, index_t label, T* dx, index_t count, index_t global_count) {
    const V largest = rows::largest_of(logits, count);
    const one total = rows::exponentiate(logits, dx, count, largest.first());
    const V inverse = V::broadcast(row_formulas::inverse(total).value);
    const V samples = statistics::count_of<V>(global_count);
    const auto gradient = [&](V weight, V is_label) SAMEBITS_INLINE_LAMBDA {
      return derivatives::cross_entropy(row_formulas::softmax(weight, inverse), is_label, samples);
    };
    const V at_label = gradient(V::load_broadcast(dx + label), V::broadcast(1));
    elementwise<V>(count, dx, [&](V weight) SAMEBITS_INLINE_LAMBDA { return gradient(weight, V::zero()); }, dx);
    dx[label] = at_label.first();
    return finish(
               negated(row_formulas::log_softmax(V::load_broadcast(logits + label), largest, rows::logarithm(total))))
        .first();
  }

  static T squared_error(const T* y, const T* target, T* dy, index_t count, index_t global_count) {
    elementwise<V>(count, dy, [](V a, V b) SAMEBITS_INLINE_LAMBDA { return a - b; }, y, target);
    const one loss = statistics::mean(dot(dy, dy, count), statistics::count_of<one>(count));
    const V elements = statistics::count_of<V>(global_count * count);
    elementwise<V>(count, dy, [&](V d) SAMEBITS_INLINE_LAMBDA { return derivatives::squared_error(d, elements); }, dy);
    return loss.value;
  }

  static constexpr backward_kernels<T> table = {tanh,
                                                sigmoid,
                                                relu,
                                                activation<formulas::gelu>,
                                                activation<formulas::gelu_tanh>,
                                                activation<formulas::silu>,
                                                softmax,
                                                log_softmax,
                                                norm,
                                                cross_entropy,
                                                squared_error};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
