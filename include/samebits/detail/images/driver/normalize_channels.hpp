// The drivers of the norms that have a weight for each channel.
#pragma once

#include "samebits/detail/images/arguments/channel_norms.hpp"
#include "samebits/detail/images/tables.hpp"
#include "samebits/detail/layouts/driver/copier.hpp"
#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/rows/driver/map_rows.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Fills `4 * count` values of `to`, whose place `i` is for channel `channel_at(i)`. Without statistics, the mean is +0
/// and `r` is 1, which leave a value as it is.
template <class T, class ChannelAt>
channel_scales<T> write_scales(isa target, const batch_norm_parameters<T>& norm, index_t count, ChannelAt channel_at,
                               T* to) {
  const vector_view<const T>* const given[] = {&norm.mean, &norm.variance, &norm.weight, &norm.bias};
  for (index_t which = 0; which < 4; ++which) {
    const T missing = from_bits<T>(which == 1 || which == 2 ? format<T>::one : 0);
    for (index_t i = 0; i < count; ++i)
      to[which * count + i] = given[which]->size() == 0 ? missing : (*given[which])[channel_at(i)];
  }
  if (norm.variance.size() > 0) {
    const auto& kernels = kernels_for<channel_kernels<T>>(target);
    const fp_mode_guard mode;
    kernels.reciprocal_deviations(to + count, count, &norm.epsilon);
  }
  return {to, count};
}

/// The work is cut into tiles of the two axes that are closest in Y. A tile whose rows are not adjacent values passes
/// through a buffer.
template <class T>
void normalize_channels(const team& allowed, const tensor_view<const T>& x, const batch_norm_parameters<T>& norm,
                        const tensor_view<T>& y) {
  if (y.empty()) return;
  enum : unsigned char { out, in, channel };
  axis_walk<3> axes;
  for (int i = 0; i < y.rank(); ++i) axes.append({y.size(i), {y.step(i), x.step(i), i == 1 ? 1 : 0}});
  const team threads = allowed.for_work(axes.size(), tuning::term_cost);
  axes.follow(out);
  const auto cols = axes.remove(axes.rank() - 1);
  // An input in another order is transposed a tile at a time.
  const auto rows = axes.remove(cols.step[in] == 1 || axes.closest(in) < 0 ? axes.rank() - 1 : axes.closest(in));
  const bool buffers_x = cols.step[in] != 1;
  const bool buffers_y = cols.step[out] != 1;
  constexpr index_t room = tuning::channel_tile_bytes / size_of<T>;
  const index_t tile_cols = least(cols.size, buffers_x ? room / least(rows.size, tile_lines_unit) : room);
  const index_t tile_rows = least(rows.size, room / tile_cols);
  const index_t across = divide_up(cols.size, tile_cols);
  const index_t down = divide_up(rows.size, tile_rows);

  const thread_scratch held(4 * y.size(1) * size_of<T>);
  const channel_scales<T> scales =
      write_scales(threads.target(), norm, y.size(1), [](index_t i) { return i; }, static_cast<T*>(held.data()));
  const auto& kernels = kernels_for<channel_kernels<T>>(threads.target());
  const copier<T> mover(threads.target());
  const even_cut cut = threads.cut(axes.size() * down * across);
  const fp_mode_guard mode;
  threads.run(cut.parts, [&](index_t part, index_t /*worker*/) {
    alignas(line_bytes) T buffer[room];
    for (index_t tile = cut.first(part); tile < cut.first(part) + cut.length(part); ++tile) {
      const index_t i = tile / across % down * tile_rows;
      const index_t j = tile % across * tile_cols;
      const auto place = axes.at(tile / across / down);
      const auto offset = [&](int operand) {
        return place.offset[operand] + i * rows.step[operand] + j * cols.step[operand];
      };
      const grid<const T> from = {x.data() + offset(in), rows.step[in], cols.step[in]};
      const grid<T> to = {y.data() + offset(out), rows.step[out], cols.step[out]};
      const channel_rows<T> job = {least(tile_rows, rows.size - i),
                                   least(tile_cols, cols.size - j),
                                   buffers_x ? grid<const T>{buffer, tile_cols, 1} : from,
                                   buffers_y ? grid<T>{buffer, tile_cols, 1} : to,
                                   scales.from(offset(channel)),
                                   {},
                                   false};
      if (buffers_x) mover.copy(from, {buffer, tile_cols, 1}, job.rows, job.cols);
      cols.step[channel] == 1 ? kernels.map_columns(job) : kernels.normalize_rows(job, rows.step[channel]);
      if (buffers_y) mover.copy({buffer, tile_cols, 1}, to, job.rows, job.cols);
    }
  });
}

/// Without `groups`, each channel is one.
template <class T>
void normalize_groups(const char* call, const context& ctx, const tensor_view<const T>& x, const index_t* groups,
                      const tensor_view<T>& y, const group_norm_options<T>& options) {
  const batch_norm_parameters<T> norm = {{}, {}, options.weight, options.bias, options.epsilon};
  check_channel_map(call, x, y, norm);
  if (groups != nullptr) check_channel_groups(call, x.size(1), *groups);
  if (y.empty()) return;
  const index_t count = groups != nullptr ? *groups : x.size(1);
  index_list within = 2;
  for (int axis = 3; axis <= x.rank(); ++axis) within.append(axis);
  map_along<T>(call, ctx, layer_norm_kernels<T>, in_channel_groups(x, count), within, in_channel_groups(y, count),
               {{}, {}, norm.epsilon});
  if (norm.weight.size() > 0 || norm.bias.size() > 0) normalize_channels<T>(ctx, y, norm, y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
