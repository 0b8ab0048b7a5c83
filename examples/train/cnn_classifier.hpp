// Two convolutions, each with max pooling and a ReLU, then dropout and a linear layer. All its arithmetic is the
// library's.
#pragma once

#include <array>
#include <cmath>

#include "parameter.hpp"

namespace train {

/// It has the calls of gru_classifier.
class cnn_classifier {
 public:
  cnn_classifier(const sb::context& ctx, std::uint64_t seed, std::optional<sb::ordered> order)
      : parameters{{{"conv1.weight", channels[1], channels[0] * taps * taps, order, {"velocity"}},
                    {"conv1.bias", 1, channels[1], order, {"velocity"}},
                    {"conv2.weight", channels[2], channels[1] * taps * taps, order, {"velocity"}},
                    {"conv2.bias", 1, channels[2], order, {"velocity"}},
                    {"head.weight", classes, features, order, {"velocity"}},
                    {"head.bias", 1, classes, order, {"velocity"}}}},
        ctx_(ctx),
        seed_(seed) {
    for (std::size_t i = 0; i < parameters.size(); i += 2)
      sb::initialize(ctx, {.seed = seed, .purpose = parameters[i].name}, parameters[i].matrix(),
                     sb::initializer::kaiming_uniform);
  }

  void accumulate(const images& data, std::span<const index_t> ids, index_t epoch, index_t first, index_t global_count,
                  sb::exact_accumulator<float>& loss) {
    const sb::random_stream mask = {.seed = seed_, .purpose = "dropout", .epoch = epoch};
    const auto gradients_of = [&](std::size_t layer) {
      return sb::layer_gradients<float>{&parameters[2 * layer].sums, &parameters[2 * layer + 1].sums, first};
    };
    const auto rows = [&](std::vector<float>& values) { return sb::row_major(values.data(), ids.size(), features); };
    const sb::matrix_view<float> found = find_features(data, ids);
    kept_.resize(pooled_[1].size());
    sb::dropout(ctx_, mask, ids, found, rows(kept_), dropped);
    const sb::matrix_view<float> logits = classify(rows(kept_));

    sb::cross_entropy(ctx_, logits, batch_.labels, global_count, batch_.losses, logits);
    loss.add(ctx_, batch_.losses);
    d_pooled_.resize(kept_.size());
    sb::linear_backward(ctx_, rows(kept_), parameters[4].matrix(), logits, rows(d_pooled_), gradients_of(2));
    sb::dropout(ctx_, mask, ids, rows(d_pooled_), rows(d_pooled_), dropped);
    for (const std::size_t layer : {1U, 0U}) {
      sb::relu_backward(ctx_, pooled_[layer], d_pooled_, d_pooled_);
      const sb::tensor_view<float> dy = image(d_convolved_, layer + 1, layer);
      sb::max_pool_backward(ctx_, image(convolved_[layer], layer + 1, layer), image(d_pooled_, layer + 1, layer + 1),
                            dy, halving());
      const auto dx = layer > 0 ? std::optional(image(d_pooled_, layer, layer)) : std::nullopt;
      sb::convolution_backward(ctx_, input_of(layer), weight_of(layer), dy, dx, padded(), gradients_of(layer));
    }
  }

  /// SGD with momentum. Halving is exact, so the rate too is the same everywhere.
  void update(index_t /*step*/, index_t epoch) {
    const double rate = std::ldexp(0.04, -static_cast<int>(std::min<index_t>(epoch * epoch, 6)));
    for (parameter& each : parameters) {
      each.take_gradient(ctx_);
      sb::sgd_step(ctx_, each.values, each.gradient, each.state[0].second, {.learning_rate = rate, .momentum = 0.9});
    }
  }

  index_t count_correct(const images& data, std::span<const index_t> ids) {
    return batch_.count_correct(ctx_, classify(find_features(data, ids)));
  }

  std::array<parameter, 6> parameters;

 private:
  static constexpr index_t taps = 3;
  static constexpr index_t channels[] = {1, 32, 64};
  static constexpr index_t features = channels[2] * (side / 4) * (side / 4);
  static constexpr sb::dropout_options dropped = {.probability = 0.1};

  static sb::convolution_options padded() { return {.padding = taps / 2}; }
  static sb::pooling_options halving() { return {.size = 2}; }

  /// The batch with the channels last, after so many convolutions and poolings.
  sb::tensor_view<float> image(std::vector<float>& values, std::size_t convolutions, std::size_t poolings) const {
    const index_t length = side >> poolings;
    values.resize(batch_.labels.size() * static_cast<std::size_t>(length * length * channels[convolutions]));
    return sb::tensor_view(values.data(), {batch_.labels.size(), length, length, channels[convolutions]})
        .permuted({0, 3, 1, 2});
  }

  sb::tensor_view<float> input_of(std::size_t layer) {
    return image(layer == 0 ? batch_.pixels : pooled_[0], layer, layer);
  }
  sb::tensor_view<float> weight_of(std::size_t layer) {
    return {parameters[2 * layer].values.data(), {channels[layer + 1], channels[layer], taps, taps}};
  }

  sb::matrix_view<float> find_features(const images& data, std::span<const index_t> ids) {
    batch_.load(ctx_, data, ids);
    for (const std::size_t layer : {0U, 1U}) {
      const sb::tensor_view<float> y = image(convolved_[layer], layer + 1, layer);
      sb::convolution_forward(ctx_, input_of(layer), weight_of(layer), parameters[2 * layer + 1].values, y, padded());
      sb::max_pool(ctx_, y, image(pooled_[layer], layer + 1, layer + 1), halving());
      sb::relu(ctx_, pooled_[layer], pooled_[layer]);
    }
    return sb::row_major(pooled_[1].data(), ids.size(), features);
  }

  sb::matrix_view<float> classify(const sb::matrix_view<float>& x) {
    logits_.resize(static_cast<std::size_t>(x.rows() * classes));
    const auto logits = sb::row_major(logits_.data(), x.rows(), classes);
    sb::linear_forward(ctx_, x, parameters[4].matrix(), parameters[5].values, logits);
    return logits;
  }

  sb::context ctx_;
  std::uint64_t seed_;
  samples batch_;
  std::vector<float> convolved_[2], pooled_[2], kept_, logits_, d_pooled_, d_convolved_;
};

}  // namespace train
