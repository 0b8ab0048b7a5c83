// What a library can be asked to do. Each maker does its set-up, and returns the work that is timed.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "support/buffer.hpp"
#include "support/timing.hpp"

namespace bench {

/// c = a * b, all dense and row-major.
template <class T>
struct gemm_problem {
  index_t m, n, k;
  buffer<T> a = normal<T>(1, m* k);
  buffer<T> b = normal<T>(2, k* n);
  buffer<T> out = zeros<T>(m * n);
};

/// The sum of `x`, or if `y` is not null, its dot product with `y`.
template <class T>
struct sum_problem {
  const T* x;
  const T* y;
  index_t n;
  buffer<T> out = zeros<T>(1);
};

/// The sum of each row, or of each column, of a dense row-major matrix.
template <class T>
struct line_sums_problem {
  const T* a;
  index_t rows, cols;
  bool of_rows;
  buffer<T> out = zeros<T>(of_rows ? rows : cols);
};

enum class function { exp, log, tanh, sigmoid, erf };

/// out = f(x), in cache.
template <class T>
struct function_problem {
  function f;
  buffer<T> x;
  buffer<T> out = x;
};

/// softmax, or layer_norm with a weight and a bias, of each row.
struct rows_problem {
  bool is_softmax;
  index_t rows, cols;
  buffer<float> x = normal<float>(1, rows* cols, 3);
  buffer<float> weight = normal<float>(2, cols);
  buffer<float> bias = normal<float>(3, cols);
  buffer<float> out = x;
};

/// One layer in PyTorch's layout, with the reset after the product, from a zero state. The data is time-major.
struct gru_problem {
  index_t input, hidden, steps, batch;
  buffer<float> weight_ih = normal<float>(1, 3 * hidden * input, 0.05);
  buffer<float> weight_hh = normal<float>(2, 3 * hidden * hidden, 0.05);
  buffer<float> bias_ih = normal<float>(3, 3 * hidden, 0.05);
  buffer<float> bias_hh = normal<float>(4, 3 * hidden, 0.05);
  buffer<float> x = normal<float>(5, steps* batch* input);
  buffer<float> state = zeros<float>(batch * hidden);
  buffer<float> out = zeros<float>(steps * batch * hidden);
};

template <class Problem>
using maker = task (*)(Problem&);

class library {
 public:
  template <class... Problems>
  library(std::string title, std::string about, maker<Problems>... makers)
      : name(std::move(title)), version(std::move(about)) {
    ((std::get<maker<Problems>>(makers_) = makers), ...);
  }

  /// Null if the library does not do it.
  template <class Problem>
  maker<Problem> maker_for() const {
    return std::get<maker<Problem>>(makers_);
  }

  std::string name;
  std::string version;

 private:
  std::tuple<maker<gemm_problem<float>>, maker<gemm_problem<double>>, maker<gru_problem>, maker<sum_problem<float>>,
             maker<sum_problem<double>>, maker<line_sums_problem<float>>, maker<line_sums_problem<double>>,
             maker<function_problem<float>>, maker<function_problem<double>>, maker<rows_problem>>
      makers_;
};

/// Those that are linked in. Each peer's source adds itself.
inline std::vector<library>& peers() {
  static std::vector<library> linked;
  return linked;
}

inline bool add_peer(library peer) {
  peers().push_back(std::move(peer));
  return true;
}

}  // namespace bench
