// The layout of a GRU call's scratch.
#pragma once

#include "samebits/core/gru_shape.hpp"
#include "samebits/core/scratch.hpp"
#include "samebits/cpu/interface/product.hpp"
#include "samebits/cpu/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Its size depends on the network alone, except that the layers of a bidirectional stack hand whole sequences
/// on, and that a single step needs no more than its rows.
template <class T>
struct gru_scratch {
  /// Rows times steps whose input projection is computed at once.
  index_t chunk_rows;
  /// Of the two arrays below. It leaves room for padded products, also from the new part on.
  index_t row_step;
  T* from_input;
  T* from_hidden;

  T* planes;
  T* state;
  T* reset_state;
  index_t* input_offsets;
  /// The outputs of layers below the top one, in turn.
  T* between[2];

  gru_scratch(const block_sizes& sizes, const gru_shape& shape, index_t batch, index_t steps, bool single_step,
              carver& pieces) {
    constexpr index_t line = panel_width<T>;
    const index_t hidden = shape.hidden;
    row_step = round_up(shape.reset_form == reset::before ? 2 * hidden + round_up(hidden, line) : 3 * hidden, line);
    const index_t group_rows = single_step ? least(batch, tuning::gru_group_rows) : tuning::gru_group_rows;
    const index_t fitting_rows = sizes.gru_chunk_bytes / (greatest(row_step, 1) * size_of<T>);
    chunk_rows = single_step ? group_rows : greatest(group_rows, least(fitting_rows, tuning::gru_chunk_rows));

    from_input = pieces.take<T>(chunk_rows * row_step + 2 * line);
    from_hidden = pieces.take<T>(group_rows * row_step + line);

    planes = pieces.take<T>(hidden < tuning::gru_tiny_hidden ? 6 * group_rows * hidden + 2 * line : 0);
    state = pieces.take<T>(group_rows * hidden);
    reset_state = pieces.take<T>(shape.reset_form == reset::before ? group_rows * hidden : 0);
    input_offsets = pieces.take<index_t>(chunk_rows);
    const index_t kept_rows = shape.directions == 2 ? steps * least(batch, group_rows) : chunk_rows;
    // Views with a stride of 0 can be longer than any memory. The limit makes that a failed allocation, not an
    // overflow.
    const index_t handed_on = least(kept_rows, (index_t{1} << 48) / greatest(shape.output(), 1)) * shape.output();
    between[0] = pieces.take<T>(shape.layers > 1 ? handed_on : 0);
    between[1] = pieces.take<T>(shape.layers > 2 ? handed_on : 0);
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
