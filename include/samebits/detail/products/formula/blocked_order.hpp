// The `blocked` order of matrix products. Lanes run across outputs, so their number cannot reach a result.
//
//   acc = start(beta, c), or +0 when beta is 0
//   for each block of k:  p = +0;  p = step(p, a, b) for each k, ascending;  acc = join(acc, alpha, p)
//   c = finish(acc)
#pragma once

#include "samebits/detail/base/index.hpp"
#include "samebits/detail/lanes/signs.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::blocked_order {

/// Part of the contract, and not a tuning parameter.
inline constexpr index_t depth = 256;

template <class V>
SAMEBITS_HD V start(V beta, V c) {
  return beta * c;
}

template <class V>
SAMEBITS_HD V step(V p, V a, V b) {
  return fused(a, b, p);
}

template <class V>
SAMEBITS_HD V join(V acc, V alpha, V p) {
  return fused(alpha, p, acc);
}

/// The same where alpha is 1, and sooner.
template <class V>
SAMEBITS_HD V join(V acc, V p) {
  return p + acc;
}

/// The whole order for one element, where alpha is 1 and the terms come one by one.
template <class V>
class running_sum {
 public:
  SAMEBITS_HD explicit running_sum(V first) : acc_(first) {}

  SAMEBITS_HD void add(V a, V b) {
    p_ = step(p_, a, b);
    if (--room_ > 0) return;
    acc_ = join(acc_, p_);
    p_ = V::zero();
    room_ = depth;
  }

  SAMEBITS_HD V result() const { return finish(join(acc_, p_)); }

 private:
  V acc_;
  V p_ = V::zero();
  int room_ = depth;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::blocked_order
