// The arrays of the layers that take many, and the library's views of them.
#pragma once

#include <vector>

#include "array.hpp"

namespace binding {

struct gru_arguments {
  /// Time-major. `out` may be None.
  array x, state, out;
  /// Four for each pass, with None for a missing bias.
  std::vector<array> weights;
  sb::gru_forward_options options;

  template <class T>
  std::vector<sb::gru_weights<T>> layers() const {
    std::vector<sb::gru_weights<T>> all;
    for (std::size_t i = 0; i + 3 < weights.size(); i += 4)
      all.push_back(
          {weights[i].matrix<T>(), weights[i + 1].matrix<T>(), weights[i + 2].vector<T>(), weights[i + 3].vector<T>()});
    return all;
  }
};

struct lstm_passes {
  static constexpr const char* names[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"};
  static constexpr std::size_t weights_of_pass = std::size(names);

  template <class T>
  std::vector<sb::lstm_weights<T>> as() const {
    std::vector<sb::lstm_weights<T>> passes;
    for (std::size_t i = 0; i + weights_of_pass <= all.size(); i += weights_of_pass) {
      passes.push_back({all[i].matrix<const T>(), all[i + 1].matrix<const T>(), all[i + 2].vector<const T>(),
                        all[i + 3].vector<const T>(), all[i + 4].matrix<const T>()});
    }
    return passes;
  }

  /// With None for a missing bias or projection.
  std::vector<array> all;
};

/// All sequences are time-major.
struct lstm_inputs {
  array x, state, cell_state;
  sb::integers_view lengths = {};
};

/// Those of a norm of channels. Each may be None.
struct norm_arrays {
  template <class T>
  sb::batch_norm_parameters<T> parameters(double epsilon) const {
    return {mean.vector<const T>(), variance.vector<const T>(), weight.vector<const T>(), bias.vector<const T>(),
            number_as<T>(epsilon)};
  }

  array mean, variance, weight, bias;
};

}  // namespace binding
