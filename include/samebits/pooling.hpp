// Pooling in 1, 2 and 3 dimensions. An output depends on its window alone.
//
// X and Y are samples x channels x positions..., with any strides. They are fastest with adjacent channels.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/images/driver/pool.hpp"

namespace samebits {

/// The largest value of each window, or NaN if it has one. The padding has no values.
template <detail::real T>
SAMEBITS_PER_BUILD void max_pool(const context& ctx, const detail::tensor_in<T>& x, const tensor_view<T>& y,
                                 const pooling_options& options) {
  detail::check_and_pool<T>("max_pool", ctx, false, x, y, &options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void max_pool(const detail::tensor_in<T>& x, const tensor_view<T>& y,
                                 const pooling_options& options) {
  samebits::max_pool(context(), x, y, options);
}

/// The sum of each window, over the number of its positions.
template <detail::real T>
SAMEBITS_PER_BUILD void average_pool(const context& ctx, const detail::tensor_in<T>& x, const tensor_view<T>& y,
                                     const pooling_options& options) {
  detail::check_and_pool<T>("average_pool", ctx, true, x, y, &options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void average_pool(const detail::tensor_in<T>& x, const tensor_view<T>& y,
                                     const pooling_options& options) {
  samebits::average_pool(context(), x, y, options);
}

/// `max_pool`, with windows that cut X into as many parts as Y has positions.
template <detail::real T>
SAMEBITS_PER_BUILD void adaptive_max_pool(const context& ctx, const detail::tensor_in<T>& x, const tensor_view<T>& y) {
  detail::check_and_pool<T>("adaptive_max_pool", ctx, false, x, y, nullptr);
}

template <detail::real T>
SAMEBITS_PER_BUILD void adaptive_max_pool(const detail::tensor_in<T>& x, const tensor_view<T>& y) {
  samebits::adaptive_max_pool(context(), x, y);
}

/// `average_pool`, likewise. With one position in Y it is the average of the whole image.
template <detail::real T>
SAMEBITS_PER_BUILD void adaptive_average_pool(const context& ctx, const detail::tensor_in<T>& x,
                                              const tensor_view<T>& y) {
  detail::check_and_pool<T>("adaptive_average_pool", ctx, true, x, y, nullptr);
}

template <detail::real T>
SAMEBITS_PER_BUILD void adaptive_average_pool(const detail::tensor_in<T>& x, const tensor_view<T>& y) {
  samebits::adaptive_average_pool(context(), x, y);
}

SAMEBITS_REFUSE_MIXED_TYPES(max_pool)
SAMEBITS_REFUSE_MIXED_TYPES(average_pool)
SAMEBITS_REFUSE_MIXED_TYPES(adaptive_max_pool)
SAMEBITS_REFUSE_MIXED_TYPES(adaptive_average_pool)

}  // namespace samebits
