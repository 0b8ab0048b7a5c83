// A GRU that reads an image row by row, then dropout and a linear layer. All its arithmetic is the library's.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <samebits/samebits.hpp>
#include <span>

#include "fashion_mnist.hpp"

namespace train {

namespace sb = samebits;
using sb::index_t;

inline constexpr index_t hidden = 64;
inline constexpr index_t batch_size = 64;

struct parameter {
  parameter(std::string called, index_t rows, index_t cols, std::optional<sb::ordered> order)
      : name(std::move(called)),
        sums(order ? sb::gradient_accumulator<float>(rows, cols, *order) : sb::gradient_accumulator<float>(rows, cols)),
        values(static_cast<std::size_t>(rows * cols)),
        gradient(values),
        mean(values),
        square(values) {}

  sb::matrix_view<float> matrix() { return sb::row_major(values.data(), sums.rows(), sums.cols()); }

  std::string name;
  sb::gradient_accumulator<float> sums;
  std::vector<float> values, gradient, mean, square;
};

class classifier {
 public:
  /// Without an `order`, gradients are exact.
  classifier(const sb::context& ctx, std::uint64_t seed, std::optional<sb::ordered> order)
      : parameters{{{"gru.weight_ih_l0", 3 * hidden, side, order},
                    {"gru.weight_hh_l0", 3 * hidden, hidden, order},
                    {"gru.bias_ih_l0", 1, 3 * hidden, order},
                    {"gru.bias_hh_l0", 1, 3 * hidden, order},
                    {"head.weight", classes, hidden, order},
                    {"head.bias", 1, classes, order}}},
        ctx_(ctx),
        seed_(seed) {
    for (parameter& each : parameters)
      sb::initialize(ctx, {.seed = seed, .purpose = each.name}, each.matrix(), sb::initializer::fan_in_uniform,
                     {.fan_in = hidden});
  }

  /// Adds the gradients and the losses of a micro-batch, which starts at place `first` of a batch of `global_count`.
  void accumulate(const images& data, std::span<const index_t> ids, index_t epoch, index_t first, index_t global_count,
                  sb::exact_accumulator<float>& loss) {
    auto& [weight_ih, weight_hh, bias_ih, bias_hh, weight, bias] = parameters;
    const batch rows(*this, data, ids);
    const sb::random_stream mask = {.seed = seed_, .purpose = "dropout", .epoch = epoch};
    tape_.forward(ctx_, rows.input, gru_weights(), rows.state);
    sb::dropout(ctx_, mask, ids, rows.state.step(0), rows.features, dropped);
    sb::linear_forward(ctx_, rows.features, weight.matrix(), bias.values, rows.logits);

    // From here on, the logits and the state make way for their gradients.
    sb::cross_entropy(ctx_, rows.logits, labels_, global_count, losses_, rows.logits);
    loss.add(ctx_, losses_);
    sb::linear_backward(ctx_, rows.features, weight.matrix(), rows.logits, rows.state.step(0),
                        {.weight = &weight.sums, .bias = &bias.sums, .first_sample = first});
    sb::dropout(ctx_, mask, ids, rows.state, rows.state, dropped);
    tape_.backward(ctx_, {}, rows.state, {}, {{&weight_ih.sums, &weight_hh.sums, &bias_ih.sums, &bias_hh.sums}},
                   {.first_sample = first});
  }

  /// Rounds and clears the accumulators, and takes AdamW's step number `step`.
  void update(index_t step, double learning_rate) {
    std::vector<sb::vector_view<float>> gradients;
    for (parameter& each : parameters) {
      each.sums.round_to(each.gradient);
      each.sums.clear();
      gradients.emplace_back(each.gradient);
    }
    sb::clip_by_norm(ctx_, gradients, 1.0);
    for (parameter& each : parameters)
      sb::adamw_step(ctx_, each.values, each.gradient, each.mean, each.square, step,
                     {.learning_rate = learning_rate, .weight_decay = 0.01});
  }

  index_t count_correct(const images& data, std::span<const index_t> ids) {
    const batch rows(*this, data, ids);
    sb::gru_forward(ctx_, rows.input, gru_weights(), rows.state);
    sb::linear_forward(ctx_, rows.state.step(0), parameters[4].matrix(), parameters[5].values, rows.logits);
    index_t correct = 0;
    for (std::size_t i = 0; i < ids.size(); ++i) correct += sb::argmax(ctx_, rows.logits.row(i)) == labels_[i] ? 1 : 0;
    return correct;
  }

  std::uint64_t digest() const {
    std::uint64_t total = 0;
    std::uint64_t index = 0;
    for (const parameter& each : parameters)
      total += sb::digest(each.values, std::exchange(index, index + each.values.size()));
    return total;
  }

  std::array<parameter, 6> parameters;

 private:
  static constexpr sb::dropout_options dropped = {.probability = 0.1};

  /// The images, with pixels from 0 to 255 / 256, and zeros for the rest.
  struct batch {
    batch(classifier& model, const images& data, std::span<const index_t> ids) {
      const index_t count = std::ssize(ids);
      model.memory_.assign(ids.size() * (side * side + 2 * hidden + classes), 0);
      model.losses_.resize(ids.size());
      model.labels_.clear();
      float* next = model.memory_.data();
      input = sb::batch_major(next, count, side, side);
      for (const index_t id : ids) {
        next = std::copy_n(data.pixels.begin() + id * side * side, side * side, next);
        model.labels_.push_back(data.labels[static_cast<std::size_t>(id)]);
      }
      sb::multiply(model.ctx_, sb::strided(input.data(), count * side * side, 1), 0x1p-8,
                   sb::strided(input.data(), count * side * side, 1));
      state = sb::time_major(next, 1, count, hidden);
      features = sb::row_major(next + count * hidden, count, hidden);
      logits = sb::row_major(next + 2 * count * hidden, count, classes);
    }

    sb::sequence_view<float> input, state;
    sb::matrix_view<float> features, logits;
  };

  sb::gru_weights<float> gru_weights() {
    return {parameters[0].matrix(), parameters[1].matrix(), parameters[2].values, parameters[3].values};
  }

  sb::context ctx_;
  std::uint64_t seed_;
  sb::gru_tape<float> tape_;
  std::vector<float> memory_, losses_;
  std::vector<std::uint8_t> labels_;
};

}  // namespace train
