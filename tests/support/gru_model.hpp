// A GRU's weights, owned, for the tests and the reference alike.
#pragma once

#include <samebits/gru.hpp>

#include "support/random.hpp"

namespace test {

template <class T>
struct gru_model {
  struct pass {
    index_t input;
    std::vector<T> weight_ih, weight_hh, bias_ih, bias_hh;
  };

  index_t input;
  index_t hidden;
  index_t layers;
  samebits::gru_options options;
  std::vector<pass> passes;

  gru_model(random& rng, index_t input_size, index_t hidden_size, index_t layer_count = 1,
            samebits::gru_options chosen = {}, bool drop_biases = false)
      : input(input_size), hidden(hidden_size), layers(layer_count), options(chosen) {
    const auto bias = [&] { return rng.values<T>(drop_biases && rng.one_in(2) ? 0 : 3 * hidden); };
    for (index_t i = 0; i < layers * directions(); ++i) {
      const index_t width = i < directions() ? input : output();
      passes.push_back({width, rng.values<T>(3 * hidden * width), rng.values<T>(3 * hidden * hidden), bias(), bias()});
    }
  }

  index_t directions() const { return options.bidirectional ? 2 : 1; }
  index_t states() const { return layers * directions(); }
  index_t output() const { return hidden * directions(); }

  std::vector<samebits::gru_weights<T>> views() const {
    std::vector<samebits::gru_weights<T>> all;
    all.reserve(passes.size());
    for (const pass& p : passes) {
      all.push_back({samebits::row_major(p.weight_ih.data(), 3 * hidden, p.input),
                     samebits::row_major(p.weight_hh.data(), 3 * hidden, hidden), p.bias_ih, p.bias_hh});
    }
    return all;
  }

  samebits::gru<T> packed() const { return samebits::gru<T>(views(), options); }
};

}  // namespace test
