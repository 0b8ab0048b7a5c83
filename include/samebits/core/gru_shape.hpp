// What describes a GRU, on any back end.
#pragma once

#include "samebits/core/choices.hpp"
#include "samebits/core/integers_view.hpp"
#include "samebits/core/views.hpp"

namespace samebits {

/// One direction of one layer, in PyTorch's layout: the rows are the reset, update and new parts, in that order.
template <class T>
struct gru_weights {
  matrix_view<const T> weight_ih = {};  ///< 3 hidden x input.
  matrix_view<const T> weight_hh = {};  ///< 3 hidden x hidden.
  vector_view<const T> bias_ih = {};    ///< 3 hidden, or empty for none.
  vector_view<const T> bias_hh = {};    ///< 3 hidden, or empty for none.
};

struct gru_cell_options {
  samebits::reset reset = samebits::reset::after;
};

struct gru_options {
  /// Each layer has a forward and a reverse pass, and its output has their columns side by side.
  bool bidirectional = false;
  /// Every layer runs from a row's last step to its first.
  bool reverse = false;
  samebits::reset reset = samebits::reset::after;
};

struct gru_forward_options {
  bool bidirectional = false;
  bool reverse = false;
  samebits::reset reset = samebits::reset::after;
  integers_view lengths = {};
};

namespace detail {

/// One set of weights, as a range.
template <class T>
struct single_pass {
  gru_weights<T> weights[1];
};

/// A pass is one direction of one layer. Pass number `layer * directions + direction` owns that state.
struct gru_shape {
  index_t input;
  index_t hidden;
  index_t layers;
  index_t directions;
  bool reverse;
  reset reset_form;

  SAMEBITS_INLINE index_t passes() const { return layers * directions; }
  SAMEBITS_INLINE index_t output() const { return hidden * directions; }
  SAMEBITS_INLINE index_t input_of(index_t pass) const { return pass < directions ? input : output(); }
  SAMEBITS_INLINE bool runs_backwards(index_t pass) const { return reverse || pass % directions == 1; }
};

}  // namespace detail
}  // namespace samebits
