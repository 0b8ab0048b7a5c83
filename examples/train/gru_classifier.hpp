// A GRU that reads an image row by row, then dropout and a linear layer. All its arithmetic is the library's.
#pragma once

#include <array>
#include <cmath>

#include "parameter.hpp"

namespace train {

class gru_classifier {
 public:
  gru_classifier(const sb::context& ctx, std::uint64_t seed, std::optional<sb::ordered> order)
      : parameters{{{"gru.weight_ih_l0", 3 * hidden, side, order, {"mean", "square"}},
                    {"gru.weight_hh_l0", 3 * hidden, hidden, order, {"mean", "square"}},
                    {"gru.bias_ih_l0", 1, 3 * hidden, order, {"mean", "square"}},
                    {"gru.bias_hh_l0", 1, 3 * hidden, order, {"mean", "square"}},
                    {"head.weight", classes, hidden, order, {"mean", "square"}},
                    {"head.bias", 1, classes, order, {"mean", "square"}}}},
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
    sb::cross_entropy(ctx_, rows.logits, samples_.labels, global_count, samples_.losses, rows.logits);
    loss.add(ctx_, samples_.losses);
    sb::linear_backward(ctx_, rows.features, weight.matrix(), rows.logits, rows.state.step(0),
                        {.weight = &weight.sums, .bias = &bias.sums, .first_sample = first});
    sb::dropout(ctx_, mask, ids, rows.state, rows.state, dropped);
    tape_.backward(ctx_, {}, rows.state, {}, {{&weight_ih.sums, &weight_hh.sums, &bias_ih.sums, &bias_hh.sums}},
                   {.first_sample = first});
  }

  /// Takes AdamW's step number `step`. Halving is exact, so the rate too is the same everywhere.
  void update(index_t step, index_t epoch) {
    const double learning_rate = std::ldexp(0.01, -static_cast<int>(std::min<index_t>(epoch, 5)));
    std::vector<sb::vector_view<float>> gradients;
    for (parameter& each : parameters) {
      each.take_gradient(ctx_);
      gradients.emplace_back(each.gradient);
    }
    sb::clip_by_norm(ctx_, gradients, 1.0);
    for (parameter& each : parameters)
      sb::adamw_step(ctx_, each.values, each.gradient, each.state[0].second, each.state[1].second, step,
                     {.learning_rate = learning_rate, .weight_decay = 0.01});
  }

  index_t count_correct(const images& data, std::span<const index_t> ids) {
    const batch rows(*this, data, ids);
    sb::gru_forward(ctx_, rows.input, gru_weights(), rows.state);
    sb::linear_forward(ctx_, rows.state.step(0), parameters[4].matrix(), parameters[5].values, rows.logits);
    return samples_.count_correct(ctx_, rows.logits);
  }

  std::array<parameter, 6> parameters;

 private:
  static constexpr index_t hidden = 64;
  static constexpr sb::dropout_options dropped = {.probability = 0.1};

  /// The images, and zeros for the rest.
  struct batch {
    batch(gru_classifier& model, const images& data, std::span<const index_t> ids) {
      const index_t count = std::ssize(ids);
      model.samples_.load(model.ctx_, data, ids);
      model.memory_.assign(ids.size() * (2 * hidden + classes), 0);
      float* const next = model.memory_.data();
      input = sb::batch_major(model.samples_.pixels.data(), count, side, side);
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
  samples samples_;
  std::vector<float> memory_;
};

}  // namespace train
