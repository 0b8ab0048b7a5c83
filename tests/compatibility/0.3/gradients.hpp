// Merging gradients over any transport, and batches that several processes share.
#pragma once

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

template <class T>
void gradients_in(transcript& record, const sb::context& ctx) {
  const std::vector<T> values = data<T>(1, 300 * 6);
  const auto terms = sb::row_major(values.data(), 300, 6);
  std::vector<T> out(36);
  sb::gradient_accumulator<T> sums(6, 6);
  sums.add_outer_products(ctx, terms, terms);
  NOTE_OUTPUT(out, sums.round_to, out);
  NOTE(sums.bytes() > 0);

  const std::vector<std::uint8_t> windows = sums.used_windows();
  std::vector<std::int64_t> digits(static_cast<std::size_t>(sums.size_of_windows(windows)));
  sb::gradient_accumulator<T> other(6, 6);
  NOTE_AFTER(out, sums.copy_windows(windows, digits), other.set_windows(windows, digits), other.round_to(out));
  NOTE_AFTER(out, other.merge(sums, std::vector<int>(36, 5)), other.round_to(out));

  sb::gradient_accumulator<T> in_order(6, 6, sb::ordered{100});
  sb::gradient_accumulator<T> total = in_order;
  in_order.add_outer_products(ctx, terms, terms);
  for (const sb::sample_range part : in_order.parts())
    NOTE_AFTER(out, in_order.copy_part(part, out), total.add_part(part, out), total.round_to(out));

  // Another process has the same samples.
  const sb::shared_batch twice{600, [](sb::gradient_accumulator<T>& own) { own.merge(own); }};
  const sb::tensor_view x(terms);
  const auto statistics = sb::row_major(out.data(), 6, 6);
  std::vector<T> dx(values.size());
  NOTE_AFTER(out, sb::batch_statistics(ctx, twice, x, statistics.row(0), statistics.row(1)));
  NOTE_AFTER(dx, sb::batch_norm_backward(ctx, twice, x, {statistics.row(0), statistics.row(1)}, x,
                                         sb::tensor_view(dx.data(), {300, 6})));
  NOTE(std::is_base_of_v<std::bad_alloc, sb::memory_error>);
}

inline void gradients(transcript& record, const sb::context& ctx) {
  gradients_in<float>(record, ctx);
  gradients_in<double>(record, ctx);
}

}  // namespace test::compatibility::release_0_3
