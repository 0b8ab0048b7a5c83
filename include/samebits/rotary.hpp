// Rotary embeddings: each pair of a head's values is turned by its token's position times the pair's frequency.
#pragma once

#include "samebits/context.hpp"
#include "samebits/detail/base/checks.hpp"
#include "samebits/detail/elementwise/driver/rotate_pairs.hpp"

namespace samebits {

/// With n frequencies, pair i is the values i and i + n of a head, as in Hugging Face's Llama, or else the values 2i
/// and 2i + 1, as in GPT-J and Meta's own code.
enum class pairing : unsigned char { halves, adjacent };

struct rotary_options {
  /// The heads' columns are side by side.
  detail::any_index heads = 1;
  samebits::pairing pairing = pairing::halves;
};

namespace detail::inline SAMEBITS_BUILD {

template <class T>
void rotate_checked(const char* call, const context& ctx, const matrix_view<const T>& x, const integers_view& positions,
                    const vector_view<const T>& frequencies, const matrix_view<T>& y, const rotary_options& options,
                    bool backward) {
  const argument in(call, backward ? "dY" : "X", x);
  const argument out(call, backward ? "dX" : "Y", y);
  out.require_shape(x.rows(), x.cols(), "the shape of the input");
  out.require_apart_or_in_place(in);
  out.require_apart(argument(call, "frequencies", frequencies),
                    argument(call, "positions in bytes", bytes_of(positions)));
  const index_t heads = options.heads;
  if (heads < 1 || x.cols() % heads != 0)
    refuse(call, "heads is %" PRId64 ", but must be positive and divide the width, %" PRId64, heads, x.cols());
  if (frequencies.size() > x.cols() / heads / 2) {
    refuse(call, "there are %" PRId64 " frequencies, but a head of %" PRId64 " values has fewer pairs",
           frequencies.size(), x.cols() / heads);
  }
  if (options.pairing != pairing::halves && options.pairing != pairing::adjacent)
    refuse(call, "pairing must be halves or adjacent");
  if (positions.size() != x.rows())
    refuse(call, "positions is %" PRId64 " long, but there are %" PRId64 " tokens", positions.size(), x.rows());
  for (index_t t = 0; t < x.rows(); ++t) {
    if (positions[t] < 0 || positions[t] > most_rotary_position)
      refuse(call, "positions[%" PRId64 "] is %" PRId64 ", but must be from 0 to 2^24", t, positions[t]);
  }
  rotate_pairs<T>(ctx, x, positions, frequencies, y,
                  {heads, x.cols() / heads, frequencies.size(), options.pairing == pairing::adjacent, backward});
}

}  // namespace detail::inline SAMEBITS_BUILD

/// The usual frequencies: of n, number i is base^(-i / n). A model that rescales them may change them afterwards.
template <detail::writable_vector Out>
SAMEBITS_PER_BUILD void rotary_frequencies(const context& ctx, detail::value_of<Out> base, Out&& out) {
  const char* const call = "rotary_frequencies";
  const auto all = detail::view_of(out);
  detail::argument(call, "out", all).require_apart();
  if (!detail::is_finite_value(base) || detail::is_zero(base) || detail::is_negative(base))
    detail::refuse(call, "base must be positive and finite");
  if (2 * all.size() > detail::most_rotary_position) detail::refuse(call, "out has more than 2^23 elements");
  detail::find_rotary_frequencies(ctx.target(), base, all);
}

template <detail::writable_vector Out>
SAMEBITS_PER_BUILD void rotary_frequencies(detail::value_of<Out> base, Out&& out) {
  samebits::rotary_frequencies(context(), base, out);
}

/// X and Y are tokens x heads times width, and may be the same. A head's values beyond its pairs are copied.
template <detail::real T>
SAMEBITS_PER_BUILD void rotary(const context& ctx, detail::matrix_in<T> x, integers_view positions,
                               detail::vector_in<T> frequencies, matrix_view<T> y, const rotary_options& options = {}) {
  detail::rotate_checked<T>("rotary", ctx, x, positions, frequencies, y, options, false);
}

template <detail::real T>
SAMEBITS_PER_BUILD void rotary(detail::matrix_in<T> x, integers_view positions, detail::vector_in<T> frequencies,
                               matrix_view<T> y, const rotary_options& options = {}) {
  samebits::rotary<T>(context(), x, positions, frequencies, y, options);
}

/// The gradient of X from that of Y, which is the opposite turn.
template <detail::real T>
SAMEBITS_PER_BUILD void rotary_backward(const context& ctx, detail::matrix_in<T> dy, integers_view positions,
                                        detail::vector_in<T> frequencies, matrix_view<T> dx,
                                        const rotary_options& options = {}) {
  detail::rotate_checked<T>("rotary_backward", ctx, dy, positions, frequencies, dx, options, true);
}

template <detail::real T>
SAMEBITS_PER_BUILD void rotary_backward(detail::matrix_in<T> dy, integers_view positions,
                                        detail::vector_in<T> frequencies, matrix_view<T> dx,
                                        const rotary_options& options = {}) {
  samebits::rotary_backward<T>(context(), dy, positions, frequencies, dx, options);
}

}  // namespace samebits
