// Matrix products whose shapes are checked once, or are known at compile time. They have the bits of `gemm`, and are
// for sizes so small that its checks would be noticed.
#pragma once

#include "samebits/gemm.hpp"

namespace samebits {

/// C = alpha * A * B + beta * C under `blocked`, for any arrays with the sizes and strides that it was made with. It is
/// immutable, so threads may share one.
template <detail::real T>
class gemm_plan {
 public:
  /// It checks the views as `gemm` does, and neither reads nor keeps their values.
  SAMEBITS_PER_BUILD gemm_plan(const context& ctx, detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c,
                               std::type_identity_t<gemm_options<T>> options = {})
      : ctx_(ctx), a_(a), b_(b), c_(c), options_(options) {
    detail::check_gemm<T>(a, b, c);
    is_near_ = detail::is_plain(options) && detail::suits_near<T>(ctx, a, b, c);
  }
  SAMEBITS_PER_BUILD gemm_plan(detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c,
                               std::type_identity_t<gemm_options<T>> options = {})
      : gemm_plan(context(), a, b, c, options) {}

  /// Each points to element (0, 0). A null pointer, or a C that overlaps A or B, is still refused.
  SAMEBITS_PER_BUILD void operator()(const T* a, const T* b, T* c) const {
    const auto at = [](auto* data, const auto& like) SAMEBITS_INLINE_LAMBDA {
      return strided(data, like.rows(), like.cols(), like.row_step(), like.col_step());
    };
    if (is_near_ && detail::try_near<T>(ctx_.target(), at(a, a_), at(b, b_), at(c, c_))) return;
    samebits::gemm<T>(ctx_, at(a, a_), at(b, b_), at(c, c_), options_);
  }

 private:
  context ctx_;
  matrix_view<const T> a_;
  matrix_view<const T> b_;
  matrix_view<T> c_;
  gemm_options<T> options_;
  bool is_near_ = false;
};

/// C = A * B for built-in arrays, whose shapes the compiler checks.
template <detail::real T, std::size_t M, std::size_t K, std::size_t N>
SAMEBITS_PER_BUILD SAMEBITS_INLINE void gemm(const context& ctx, const T (&a)[M][K], const T (&b)[K][N], T (&c)[M][N]) {
  const auto left = row_major(reinterpret_cast<const T*>(a), M, K);
  const auto right = row_major(reinterpret_cast<const T*>(b), K, N);
  const auto out = row_major(reinterpret_cast<T*>(c), M, N);
  if (detail::suits_near<T>(ctx, left, right, out) && detail::try_near<T>(ctx.target(), left, right, out)) return;
  samebits::gemm<T>(ctx, left, right, out);
}

template <detail::real T, std::size_t M, std::size_t K, std::size_t N>
SAMEBITS_PER_BUILD SAMEBITS_INLINE void gemm(const T (&a)[M][K], const T (&b)[K][N], T (&c)[M][N]) {
  samebits::gemm(context(), a, b, c);
}

}  // namespace samebits
