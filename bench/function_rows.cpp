#include <algorithm>

#include <samebits/math.hpp>

#include "comparison.hpp"
#include "inputs.hpp"
#include "ours.hpp"

namespace bench {
namespace {

template <class T>
void evaluate(function_problem<T>& p, const buffer<T>& x) {
  buffer<T>& y = p.out;
  switch (p.f) {
    case function::exp: return sb::exp(x, y);
    case function::log: return sb::log(x, y);
    case function::tanh: return sb::tanh(x, y);
    case function::sigmoid: return sb::sigmoid(x, y);
    case function::erf: return sb::erf(x, y);
    case function::erfc: return sb::erfc(x, y);
    case function::exp2: return sb::exp2(x, y);
    case function::expm1: return sb::expm1(x, y);
    case function::log2: return sb::log2(x, y);
    case function::log1p: return sb::log1p(x, y);
    case function::sin: return sb::sin(x, y);
    case function::cos: return sb::cos(x, y);
    case function::pow: return sb::pow(x, p.second, y);
    case function::atan2: return sb::atan2(x, p.second, y);
  }
}

template <class T>
task our_function(function_problem<T>& p) {
  return [&p] { evaluate(p, p.x); };
}

template <class T>
task on_usual_arguments(function_problem<T>& p) {
  return [&p, x = usual_arguments<T>(p.f)] { evaluate(p, x); };
}

task c_library(function_problem<double>& p) {
  const auto each = [&p](auto f) -> task {
    return [&p, f] { std::transform(p.x.begin(), p.x.end(), p.out.begin(), f); };
  };
  const auto each_pair = [&p](auto f) -> task {
    return [&p, f] { std::transform(p.x.begin(), p.x.end(), p.second.begin(), p.out.begin(), f); };
  };
  switch (p.f) {
    case function::exp: return each([](double x) { return std::exp(x); });
    case function::log: return each([](double x) { return std::log(x); });
    case function::tanh: return each([](double x) { return std::tanh(x); });
    case function::erf: return each([](double x) { return std::erf(x); });
    case function::erfc: return each([](double x) { return std::erfc(x); });
    case function::exp2: return each([](double x) { return std::exp2(x); });
    case function::expm1: return each([](double x) { return std::expm1(x); });
    case function::log2: return each([](double x) { return std::log2(x); });
    case function::log1p: return each([](double x) { return std::log1p(x); });
    case function::sin: return each([](double x) { return std::sin(x); });
    case function::cos: return each([](double x) { return std::cos(x); });
    case function::pow: return each_pair([](double a, double b) { return std::pow(a, b); });
    case function::atan2: return each_pair([](double a, double b) { return std::atan2(a, b); });
    case function::sigmoid: break;
  }
  return each([](double x) { return 1 / (1 + std::exp(-x)); });
}

template <class T>
void add_rows_of(function f, const std::string& name, double least_speed, yardstick<function_problem<T>> instead) {
  compare(
      {name, speed_at_least(least_speed)},
      [f] { return std::make_shared<function_problem<T>>(function_problem<T>{f, usual_arguments<T>(f)}); },
      our_function<T>, instead);
  for (const auto& [kind, first, second] :
       {std::tuple<const char*, T, T>{"saturated", -1000, 1000}, {"zero and NaN", 0, NAN}}) {
    const auto make = [f, a = first, b = second] {
      return std::make_shared<function_problem<T>>(function_problem<T>{f, alternating(a, b)});
    };
    compare({name + ", " + kind, time_at_most(f <= function::erf ? 2 : 3)}, make, our_function<T>,
            {"usual values", on_usual_arguments<T>});
  }
}

}  // namespace

void add_function_rows() {
  for (const auto& [f, name, least_speed] : {std::tuple{function::exp, "exp", 0.8},
                                             {function::log, "log", 0.7},
                                             {function::tanh, "tanh", 1.2},
                                             {function::sigmoid, "sigmoid", 0.7},
                                             {function::erf, "erf", 1.0},
                                             {function::erfc, "erfc", 0.7},
                                             {function::exp2, "exp2", 0.7},
                                             {function::expm1, "expm1", 0.7},
                                             {function::log2, "log2", 0.7},
                                             {function::log1p, "log1p", 0.7},
                                             {function::sin, "sin", 0.7},
                                             {function::cos, "cos", 0.7},
                                             {function::pow, "pow", 0.7},
                                             {function::atan2, "atan2", 0.7}}) {
    add_rows_of<float>(f, std::string("function ") + name + " float", least_speed, {});
    add_rows_of<double>(f, std::string("function ") + name + " double", f == function::pow ? 0.7 : 1,
                        {"C library", c_library});
  }
  for (const bool is_softmax : {true, false}) {
    for (const index_t rows : {1, 64}) {
      const std::string name = (is_softmax ? "softmax " : "layer_norm ") + std::to_string(rows) + " x 1024";
      compare(
          {name, speed_at_least(is_softmax ? 0.8 : 1)},
          [=] { return std::make_shared<rows_problem>(rows_problem{is_softmax, rows, 1024}); }, our_rows);
    }
  }
}

}  // namespace bench
