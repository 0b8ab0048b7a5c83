// Correctly rounded functions from Boost.Multiprecision. They share nothing with the library.
#pragma once

namespace reference {

template <class T>
T sigmoid(T x);
template <class T>
T tanh(T x);

/// |estimate / f(x) - 1|.
double sigmoid_error(double x, double estimate);
double tanh_error(double x, double estimate);

}  // namespace reference
