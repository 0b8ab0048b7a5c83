// Arithmetic on numbers in two parts, with about twice the precision of one.
#pragma once

#include "samebits/detail/lanes/error_free.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class D>
SAMEBITS_HD two_parts<D> broadcast_parts(double high, double low) {
  return {D::broadcast(high), D::broadcast(low)};
}

/// Both parts with their signs changed where `sign` is -0.
template <class V>
SAMEBITS_HD two_parts<V> flipped(two_parts<V> a, V sign) {
  return {a.high ^ sign, a.low ^ sign};
}

/// Needs |a| >= |b|, or a = 0. The only roundings are those of adding the low parts.
template <class V>
SAMEBITS_HD two_parts<V> two_part_sum(two_parts<V> a, two_parts<V> b) {
  const two_parts<V> sum = ordered_two_sum(a.high, b.high);
  return {sum.high, (sum.low + a.low) + b.low};
}

template <class V>
SAMEBITS_HD two_parts<V> two_part_product(two_parts<V> a, V b) {
  const two_parts<V> product = two_product(a.high, b);
  return {product.high, fused(a.low, b, product.low)};
}

/// It leaves out the product of the low parts.
template <class V>
SAMEBITS_HD two_parts<V> two_part_product(two_parts<V> a, two_parts<V> b) {
  const two_parts<V> product = two_part_product(a, b.high);
  return {product.high, fused(a.high, b.low, product.low)};
}

/// With a relative error below 2^-100, where the low parts are within a few ulps of the high ones.
template <class D>
SAMEBITS_HD two_parts<D> two_part_quotient(two_parts<D> a, two_parts<D> b) {
  const D inverse = D::broadcast(1) / b.high;
  const D high = a.high * inverse;
  return {high, fused(negated(high), b.low, fused(negated(high), b.high, a.high) + a.low) * inverse};
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
