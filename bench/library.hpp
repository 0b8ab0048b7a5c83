// What a library can be asked to do. Each maker does its set-up, and returns the work that is timed.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "convolution_problem.hpp"
#include "problems.hpp"
#include "support/timing.hpp"

namespace bench {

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

  library for_small_products() && {
    is_for_small_products = true;
    return std::move(*this);
  }

  std::string name;
  /// Such a library is reported beside the others, but no target is set against it.
  bool is_for_small_products = false;
  std::string version;

 private:
  std::tuple<maker<gemm_problem<float>>, maker<gemm_problem<double>>, maker<gru_problem>, maker<lstm_problem>,
             maker<sum_problem<float>>, maker<sum_problem<double>>, maker<line_sums_problem<float>>,
             maker<line_sums_problem<double>>, maker<function_problem<float>>, maker<function_problem<double>>,
             maker<rows_problem>, maker<cell_problem>, maker<convolution_problem>>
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
