// The options of matrix products and the checks on their arguments, for any back end.
#pragma once

#include "samebits/detail/base/checks.hpp"
#include "samebits/detail/base/tensor_checks.hpp"
#include "samebits/detail/storage/any_float.hpp"

namespace samebits {

template <class T>
struct gemm_options {
  T alpha = 1;  ///< If 0, A and B are not read.
  T beta = 0;   ///< If 0, C is not read.
};

namespace detail::inline SAMEBITS_BUILD {

template <class T>
SAMEBITS_INLINE void check_gemm(const matrix_view<const T>& a, const matrix_view<const T>& b, const matrix_view<T>& c) {
  const argument left("gemm", "A", a);
  const argument right("gemm", "B", b);
  const argument out("gemm", "C", c);
  left.require(a.cols() == b.rows(), right, "A must have as many columns as B has rows");
  out.require_shape(a.rows(), b.cols(), "the rows of A x the columns of B");
  out.require_apart(left, right);
}

template <class T>
void check_batched_gemm(const tensor_view<const T>& a, const tensor_view<const T>& b, const tensor_view<T>& c) {
  const tensor_argument left("gemm", "A", a);
  const tensor_argument right("gemm", "B", b);
  const tensor_argument out("gemm", "C", c);
  for (const tensor_argument* each : {&left, &right, &out}) {
    if (each->rank() < 2) each->refuse_alone("it needs at least two axes");
  }
  left.require(a.size(-1) == b.size(-2), right, "A must have as many columns as B has rows");
  left.require(a.size(-2) == c.size(-2), out, "they must have as many rows");
  right.require(b.size(-1) == c.size(-1), out, "they must have as many columns");
  left.require_broadcast_to(out, 2);
  right.require_broadcast_to(out, 2);
  out.require_apart(left, right);
}

/// Whether a layer with weights of `W` takes these rows by way of any_float.
template <class W, class X, class Y>
concept mixes_rows = std::same_as<computed_as<W>, float> && viewable_as<X, const any_float> &&
                     viewable_as<Y, any_float> && (needs_widening<std::remove_const_t<X>> || needs_widening<Y>);

template <class T, class Bias>
void check_linear_weights(const char* call, const matrix_view<const T>& weight, const vector_view<const Bias>& bias) {
  argument::validate(call, "W", weight);
  argument(call, "bias", bias).require_size_or_empty(weight.rows(), "one for each row of W, or empty for none");
}

template <class T, class... Arguments>
SAMEBITS_INLINE void check_linear_data(const char* call, index_t inputs, index_t outputs, const matrix_view<const T>& x,
                                       const matrix_view<T>& y, const Arguments&... also_read) {
  const argument in(call, "X", x);
  const argument out(call, "Y", y);
  in.require_shape(x.rows(), inputs, "batch x inputs");
  out.require_shape(x.rows(), outputs, "batch x outputs");
  out.require_apart(in, also_read...);
}

template <class T>
void check_copy_row(index_t inputs, index_t outputs, index_t output, const vector_view<T>& row) {
  const argument out("linear::copy_row", "row", row);
  out.require_size(inputs, "the layer's inputs");
  out.require_apart();
  if (output < 0 || output >= outputs)
    refuse("linear::copy_row", "output is %" PRId64 ", but the layer has %" PRId64, output, outputs);
}

template <class T>
SAMEBITS_INLINE void check_linear_forward(const matrix_view<const T>& x, const matrix_view<const T>& weight,
                                          const vector_view<const T>& bias, const matrix_view<T>& y) {
  const char* const call = "linear_forward";
  check_linear_weights(call, weight, bias);
  check_linear_data(call, weight.cols(), weight.rows(), x, y, argument(call, "W", weight),
                    argument(call, "bias", bias));
}

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
