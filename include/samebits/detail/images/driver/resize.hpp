// The driver of resizing, forwards and backwards. Each axis is a pass, which mixes rows by a table of taps.
#pragma once

#include <optional>
#include <vector>

#include "samebits/detail/images/driver/whole_tensors.hpp"
#include "samebits/detail/images/tables.hpp"
#include "samebits/detail/layouts/driver/copier.hpp"
#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/tasks/team.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
struct tap_table {
  tap_table() = default;

  /// Needs an fp_mode_guard.
  tap_table(const resampling_kernels<T>& kernels, const resize_options& options, const double& scale, index_t inputs,
            index_t outputs)
      : starts(static_cast<std::size_t>(outputs + 1)) {
    kernels.list_taps(options, &scale, inputs, outputs, starts.data(), nullptr);
    taps.resize(static_cast<std::size_t>(starts.back()));
    kernels.list_taps(options, &scale, inputs, outputs, starts.data(), taps.data());
  }

  /// That of the backward pass: each input takes its outputs, in their order.
  tap_table transposed(index_t inputs) const {
    tap_table made;
    made.starts.resize(static_cast<std::size_t>(inputs + 2));
    made.taps.resize(taps.size());
    index_t* const next = made.starts.data() + 1;
    for (const weighted_tap<T>& tap : taps) ++next[tap.input + 1];
    for (index_t i = 0; i < inputs; ++i) next[i + 1] += next[i];
    for (index_t o = 0; o + 1 < std::ssize(starts); ++o) {
      for (const weighted_tap<T>* tap = first_of(o); tap != first_of(o + 1); ++tap)
        made.taps.data()[next[tap->input]++] = {o, tap->weight};
    }
    made.starts.pop_back();
    return made;
  }

  struct input_span {
    index_t first;
    index_t count;
  };

  input_span inputs_of(index_t first_output, index_t outputs) const {
    index_t low = PTRDIFF_MAX;
    index_t end = 0;
    for (const weighted_tap<T>* tap = first_of(first_output); tap != first_of(first_output + outputs); ++tap) {
      low = least(low, tap->input);
      end = greatest(end, tap->input + 1);
    }
    return {least(low, end), end - least(low, end)};
  }

  const weighted_tap<T>* first_of(index_t output) const { return taps.data() + starts.data()[output]; }

  std::vector<index_t> starts;
  std::vector<weighted_tap<T>> taps;
};

/// A tile has some outputs of the resized axis as its rows, and another axis as its columns. If those are not adjacent,
/// it passes through buffers.
template <class T>
void resize_axis(const team& allowed, const tap_table<T>& table, const tensor_view<const T>& x, int axis,
                 const tensor_view<T>& y) {
  enum : unsigned char { out, in };
  axis_walk<2> others;
  for (int i = 0; i < y.rank(); ++i) {
    if (i != axis) others.append({y.size(i), {y.step(i), x.step(i)}});
  }
  const team threads = allowed.for_work(others.size(), std::ssize(table.taps) + y.size(axis), tuning::term_cost);
  others.follow(in);
  const int closest = others.closest(in);
  const auto cols =
      others.remove(closest >= 0 && others[closest].size >= tuning::least_resized_columns ? closest : others.longest());
  const bool buffers_x = cols.step[in] != 1 && cols.size > 1;
  const bool buffers_y = cols.step[out] != 1 && cols.size > 1;
  const even_cut down(y.size(axis), divide_up(y.size(axis), tuning::resized_rows));
  std::vector<typename tap_table<T>::input_span> spans;
  index_t most_inputs = 1;
  for (index_t part = 0; part < down.parts; ++part)
    most_inputs = greatest(most_inputs, spans.emplace_back(table.inputs_of(down.first(part), down.length(part))).count);
  const index_t fitting =
      least(greatest(tuning::most_pooled_window_bytes / size_of<T> / most_inputs, 1), tuning::buffered_resized_columns);
  const index_t width = least(cols.size, buffers_x || buffers_y ? fitting : tuning::resized_columns);
  const index_t across = divide_up(cols.size, width);
  const auto& kernels = kernels_for<resampling_kernels<T>>(threads.target());
  const copier<T> mover(threads.target());
  threads.run_with_scratch(
      others.size() * across * down.parts,
      [&](scratch_layout& pieces) {
        return pieces.take<T>(buffers_x || buffers_y ? (most_inputs + down.each) * width : 0);
      },
      [&](T* buffer, index_t tile) {
        const index_t part = tile % down.parts;
        const index_t j = tile / down.parts % across * width;
        const index_t count = least(width, cols.size - j);
        const auto place = others.at(tile / down.parts / across);
        const auto [first_input, inputs] = spans.data()[part];
        grid<const T> from = {x.data() + place.offset[in] + first_input * x.step(axis) + j * cols.step[in],
                              x.step(axis), cols.step[in]};
        const grid<T> to = {y.data() + place.offset[out] + down.first(part) * y.step(axis) + j * cols.step[out],
                            y.step(axis), cols.step[out]};
        if (buffers_x && inputs > 0) {
          mover.copy(from, {buffer, width, 1}, inputs, count);
          from = {buffer, width, 1};
        }
        const grid<T> mixed = buffers_y ? grid<T>{buffer + most_inputs * width, width, 1} : to;
        kernels.mix_rows(table.starts.data() + down.first(part), table.taps.data(), first_input, from, mixed,
                         down.length(part), count);
        if (buffers_y) mover.copy({mixed.data, width, 1}, to, down.length(part), count);
      });
}

/// Takes `from` to the shape of `to`. Backwards they are dY and dX.
template <class T>
void check_and_resize(const char* call, const team& threads, bool backwards, const tensor_view<const T>& from,
                      const tensor_view<T>& to, const resize_options& options) {
  const tensor_argument in(call, backwards ? "dY" : "X", from);
  const tensor_argument out(call, backwards ? "dX" : "Y", to);
  check_resize(call, backwards ? out : in, backwards ? in : out, options);
  out.require_apart(in);
  if (to.empty()) return;
  if (from.empty()) return clear_tensor(threads, to);

  const auto& kernels = kernels_for<resampling_kernels<T>>(threads.target());
  const fp_mode_guard mode;
  threads.reserve();
  // An axis that stays as it is needs no pass, but every value needs one.
  int axes[per_axis::most] = {};
  int passes = 0;
  for (int i = 2; i < to.rank(); ++i) {
    const int axis = backwards ? i : to.rank() + 1 - i;
    const bool changes = from.size(axis) != to.size(axis) || !is_zero(options.scale[axis - 2]);
    if (changes || (passes == 0 && i == to.rank() - 1)) axes[passes++] = axis;
  }
  std::optional<scratch_tensor<T>> between[per_axis::most - 1];
  tensor_view<const T> latest = from;
  for (int pass = 0; pass < passes; ++pass) {
    const int axis = axes[pass];
    const index_t inputs = (backwards ? out : in).size(axis);
    tap_table<T> table(kernels, options, options.scale[axis - 2], inputs, (backwards ? in : out).size(axis));
    if (backwards) table = table.transposed(inputs);
    index_list shape = latest.size(0);
    for (int i = 1; i < to.rank(); ++i) shape.append(i == axis ? to.size(i) : latest.size(i));
    const tensor_view<T>& next = pass + 1 == passes ? to : between[pass].emplace(call, shape, to.step(1) == 1).view;
    resize_axis<T>(threads, table, latest, axis, next);
    latest = next;
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
