// What the models of the training example share: their parameters, and reading a batch.
#pragma once

#include <algorithm>
#include <optional>
#include <samebits/samebits.hpp>
#include <span>

#include "fashion_mnist.hpp"

namespace train {

namespace sb = samebits;
using sb::index_t;

inline constexpr index_t batch_size = 64;

struct parameter {
  /// `kept` names what the optimiser keeps for each value. Without an `order`, the gradient is exact.
  parameter(std::string called, index_t rows, index_t cols, std::optional<sb::ordered> order,
            std::initializer_list<const char*> kept)
      : name(std::move(called)),
        sums(order ? sb::gradient_accumulator<float>(rows, cols, *order) : sb::gradient_accumulator<float>(rows, cols)),
        values(static_cast<std::size_t>(rows * cols)),
        gradient(values) {
    for (const char* each : kept) state.emplace_back(each, values);
  }

  sb::matrix_view<float> matrix() { return sb::row_major(values.data(), sums.rows(), sums.cols()); }

  /// Rounds and clears the accumulator.
  void take_gradient(const sb::context& ctx) {
    sums.round_to(ctx, gradient);
    sums.clear();
  }

  std::string name;
  sb::gradient_accumulator<float> sums;
  std::vector<float> values, gradient;
  std::vector<std::pair<std::string, std::vector<float>>> state;
};

inline std::uint64_t digest_of(std::span<const parameter> parameters) {
  std::uint64_t total = 0;
  std::uint64_t index = 0;
  for (const parameter& each : parameters)
    total += sb::digest(each.values, std::exchange(index, index + each.values.size()));
  return total;
}

/// Some of the images, with pixels from 0 to 255 / 256.
struct samples {
  void load(const sb::context& ctx, const images& data, std::span<const index_t> ids) {
    pixels.clear();
    labels.clear();
    losses.resize(ids.size());
    for (const index_t id : ids) {
      pixels.insert(pixels.end(), data.pixels.begin() + id * side * side, data.pixels.begin() + (id + 1) * side * side);
      labels.push_back(data.labels[static_cast<std::size_t>(id)]);
    }
    sb::multiply(ctx, pixels, 0x1p-8, pixels);
  }

  index_t count_correct(const sb::context& ctx, const sb::matrix_view<float>& logits) const {
    index_t correct = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) correct += sb::argmax(ctx, logits.row(i)) == labels[i] ? 1 : 0;
    return correct;
  }

  std::vector<float> pixels, losses;
  std::vector<std::uint8_t> labels;
};

}  // namespace train
