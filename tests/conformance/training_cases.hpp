// The inputs of the lines of tests/vectors/training-v1.txt, for the library and the reference alike.
#pragma once

#include <string>

#include "support/gru_model.hpp"

namespace test {

/// Each output's bits, widened.
using outputs = std::vector<std::vector<std::uint64_t>>;

template <class Value>
std::vector<std::uint64_t> widened(const std::vector<Value>& values) {
  std::vector<std::uint64_t> all;
  all.reserve(values.size());
  for (const Value& value : values) all.push_back(std::bit_cast<bits_t<Value>>(value));
  return all;
}

inline std::uint64_t digest_of(const outputs& all) {
  std::uint64_t total = 0;
  std::uint64_t index = 0;
  for (const auto& each : all) {
    for (const std::uint64_t word : each) total += mix(mix(index++) ^ word);
  }
  return total;
}

/// data(20, ...), data(21, ...) and so on. With `hard`, other values, and some special ones.
template <class T>
struct source {
  random* hard = nullptr;
  int specials = 0;
  std::uint64_t seed = 20;

  std::vector<T> operator()(index_t count, int scale = 0) {
    return hard == nullptr ? data<T>(seed++, count, scale) : hard->values<T>(count, scale, specials);
  }
};

/// Value i is mix(i) mod bound.
inline std::vector<index_t> scattered(index_t count, index_t bound) {
  std::vector<index_t> all(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] = static_cast<index_t>(mix(i) % static_cast<std::uint64_t>(bound));
  return all;
}

template <class T>
struct random_case {
  static constexpr std::uint64_t seed = 0x123456789abcdef;
  static constexpr const char* purpose = "vectors";
  static constexpr std::uint64_t epoch = 0x300000005;
  /// The second rejects a quarter of the draws.
  static constexpr index_t bounds[2] = {1000, index_t{3} << 61};

  index_t steps, batch, width, first_element;
  source<T> next = {};
  std::vector<index_t> ids = scattered(batch, INT64_MAX);
  std::vector<T> x = next(steps * batch * width);
};

/// A `group` of 0 is for exact accumulators.
template <class T>
struct layers_case {
  index_t steps, batch, width, outputs, group;
  source<T> next = {};
  std::vector<T> x = next(steps * batch * width, 2);
  std::vector<T> dy = next(steps * batch * width);
  std::vector<T> scales = next(width);
  std::vector<T> weight = next(outputs * width);
  std::vector<T> d_linear = next(steps * batch * outputs);
  std::vector<index_t> indices = scattered(batch * steps, outputs);
  std::vector<index_t> labels = scattered(batch * steps, width);
};

template <class T>
struct recurrent_case {
  /// `way` is 0 for forward, 1 for reverse and 2 for both.
  index_t input, hidden, layers, way, before, steps, batch, group;
  source<T> next = {};
  gru_model<T> net = model();
  std::vector<T> x = next(steps * batch * input);
  std::vector<T> state = next(net.states() * batch * hidden);
  std::vector<T> d_output = next(steps * batch * net.output());
  std::vector<T> d_state = next(net.states() * batch * hidden);
  std::vector<index_t> lengths = scattered(batch, steps + 1);

  gru_model<T> model() {
    random unused(0);
    gru_model<T> made(unused, input, hidden, layers,
                      {way == 2, way == 1, before == 0 ? samebits::reset::after : samebits::reset::before});
    for (auto& pass : made.passes) {
      for (auto* each : {&pass.weight_ih, &pass.weight_hh, &pass.bias_ih, &pass.bias_hh})
        *each = next(std::ssize(*each));
    }
    return made;
  }
};

template <class T>
struct update_case {
  index_t count, step;
  source<T> next = {};
  std::vector<T> weights = next(count);
  std::vector<T> gradients[2] = {next(count), next(count, -3)};
};

/// Returns `run` of the case that a line names.
template <class T, class Run>
outputs with_training_case(const std::string& name, const std::vector<index_t>& n, Run run) {
  if (name == "random") return run(random_case<T>{n.at(0), n.at(1), n.at(2), n.at(3)});
  if (name == "layers") return run(layers_case<T>{n.at(0), n.at(1), n.at(2), n.at(3), n.at(4)});
  if (name == "recurrent")
    return run(recurrent_case<T>{n.at(0), n.at(1), n.at(2), n.at(3), n.at(4), n.at(5), n.at(6), n.at(7)});
  return run(update_case<T>{n.at(0), n.at(1)});
}

}  // namespace test
