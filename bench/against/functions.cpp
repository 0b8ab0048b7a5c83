#include <samebits/math.hpp>

#include "against/rows.hpp"
#include "inputs.hpp"
#include "ours.hpp"

namespace bench {
namespace {

template <class T, class Call>
void add_function(function f, const std::string& name, Call call) {
  const auto ours = [call](function_problem<T>& p) { return [&p, call] { call(p.x, p.out); }; };
  const std::string title = with_type<T>("function " + name);
  share_row(title, [f] { return function_problem<T>{f, usual_arguments<T>(f)}; }, ours);
  share_row(title + ", saturated", [f] { return function_problem<T>{f, alternating<T>(-1000, 1000)}; }, ours);
  share_row(title + ", zero and NaN", [f] { return function_problem<T>{f, alternating<T>(0, NAN)}; }, ours);
}

template <class T>
void add_rows_of() {
  add_function<T>(function::exp, "exp", [](const buffer<T>& x, buffer<T>& y) { sb::exp(x, y); });
  add_function<T>(function::log, "log", [](const buffer<T>& x, buffer<T>& y) { sb::log(x, y); });
  add_function<T>(function::tanh, "tanh", [](const buffer<T>& x, buffer<T>& y) { sb::tanh(x, y); });
  add_function<T>(function::sigmoid, "sigmoid", [](const buffer<T>& x, buffer<T>& y) { sb::sigmoid(x, y); });
  add_function<T>(function::erf, "erf", [](const buffer<T>& x, buffer<T>& y) { sb::erf(x, y); });
}

[[maybe_unused]] const bool added = [] {
  add_rows_of<float>();
  add_rows_of<double>();
  for (const bool is_softmax : {true, false}) {
    for (const index_t rows : {1, 64}) {
      share_row((is_softmax ? "softmax " : "layer_norm ") + std::to_string(rows) + " x 1024",
                [=] { return rows_problem{is_softmax, rows, 1024}; }, our_rows);
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench
