// The short way for small products of plain matrices. What it does not take goes through the usual checks.
#pragma once

#include "samebits/detail/products/arguments.hpp"
#include "samebits/detail/products/driver/product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

static_assert(tuning::near_side <= blocked_order::depth);

template <class T>
SAMEBITS_INLINE bool is_plain(const gemm_options<T>& options) {
  return to_bits(options.alpha) == format<T>::one && is_zero(options.beta);
}

/// Whether they are well formed, fit together, and are small enough. It does not look at their addresses.
template <class T>
SAMEBITS_INLINE bool suits_near(const team& threads, const matrix_view<const T>& a, const matrix_view<const T>& b,
                                const matrix_view<T>& c) {
  const auto is_small = [](const matrix_view<const T>& m) SAMEBITS_INLINE_LAMBDA {
    return static_cast<std::uint64_t>((m.rows() - 1) | (m.cols() - 1)) < tuning::near_side && m.col_step() == 1 &&
           m.row_step() >= m.cols() && m.row_step() <= 1 << 20;
  };
  const auto& kernels = kernels_for<unpacked_product_kernels<T>>(threads.target());
  return a.rows() == c.rows() && a.cols() == b.rows() && b.cols() == c.cols() && is_small(a) && is_small(b) &&
         is_small(c) && b.rows() * b.row_step() * size_of<T> <= threads.sizes().small_b_bytes && c.rows() > 2 &&
         c.cols() >= kernels.least_near_columns && (c.cols() >= panel_width<T> / 2 || c.rows() <= panel_width<T>) &&
         (((c.rows() - 1) | (c.cols() - 1) | (a.cols() - 1)) < tuning::near_side / 2 || threads.threads() == 1);
}

/// For matrices that `suits_near`. Returns false, with nothing written, unless they are sure to exist and be apart.
template <class T>
SAMEBITS_INLINE bool try_near(isa target, const matrix_view<const T>& a, const matrix_view<const T>& b,
                              const matrix_view<T>& c) {
  const auto reach = [](const auto& m) SAMEBITS_INLINE_LAMBDA { return (m.rows() - 1) * m.row_step() + m.cols(); };
  if (!are_apart<T>(a.data(), reach(a), c.data(), reach(c)) || !are_apart<T>(b.data(), reach(b), c.data(), reach(c)))
    return false;
  const fp_mode_guard mode;
  kernels_for<unpacked_product_kernels<T>>(target).multiply_near(
      {c.rows(), c.cols(), a.cols(), a.data(), a.row_step(), b.data(), b.row_step(), c.data(), c.row_step()});
  return true;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
