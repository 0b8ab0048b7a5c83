#include "reference/functions.hpp"

#include "reference/big.hpp"

namespace reference {
namespace {

using big = binary_float<256>;

big real_sigmoid(const big& x) { return 1 / (1 + exp(-x)); }

big real_tanh(const big& x) {
  // The difference of exponentials would cancel.
  if (abs(x) < 0x1p-50) return x - x * x * x / 3 + 2 * x * x * x * x * x / 15;
  const big power = exp(2 * x);
  return (power - 1) / (power + 1);
}

/// A long double from the C library settles most floats at once, with room for an error of a thousand ulps.
template <class T>
T settle(T x, long double estimate, big (*real)(const big&)) {
  if (std::isnan(x)) return std::numeric_limits<T>::quiet_NaN();
  const auto low = static_cast<T>(estimate * (1 - 0x1p-53L));
  const auto high = static_cast<T>(estimate * (1 + 0x1p-53L));
  return low == high ? low : rounded<T>(real(std::clamp<T>(x, -2000, 2000)));
}

}  // namespace

template <class T>
T sigmoid(T x) {
  return settle(x, 1 / (1 + std::exp(-static_cast<long double>(x))), real_sigmoid);
}

template <class T>
T tanh(T x) {
  return settle(x, std::tanh(static_cast<long double>(x)), real_tanh);
}

template float sigmoid(float);
template float tanh(float);

double sigmoid_error(double x, double estimate) { return rounded<double>(abs(estimate / real_sigmoid(x) - 1)); }
double tanh_error(double x, double estimate) { return rounded<double>(abs(estimate / real_tanh(x) - 1)); }

}  // namespace reference
