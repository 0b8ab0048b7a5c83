// Compiled for this machine's CPU.
#include "peers/eigen_products.hpp"

namespace bench {
namespace {

template <class T>
using vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
using Eigen::peer::aligned;
using Eigen::peer::matrix;

template <class T>
task sum(sum_problem<T>& p) {
  using values = aligned<const vector<T>>;
  if (reinterpret_cast<std::uintptr_t>(p.x) % 64 != 0)
    return [&p] { p.out[0] = Eigen::Map<const vector<T>>(p.x, p.n).sum(); };
  if (p.y == nullptr) return [&p] { p.out[0] = values(p.x, p.n).sum(); };
  return [&p] { p.out[0] = values(p.x, p.n).dot(values(p.y, p.n)); };
}

template <class T>
task line_sums(line_sums_problem<T>& p) {
  using values = aligned<const matrix<T>>;
  if (p.of_rows)
    return [&p] { aligned<vector<T>>(p.out.data(), p.rows) = values(p.a, p.rows, p.cols).rowwise().sum(); };
  return [&p] { aligned<matrix<T>>(p.out.data(), 1, p.cols) = values(p.a, p.rows, p.cols).colwise().sum(); };
}

/// Fixed sizes, and Eigen's approximate functions. A step is a call, as ours is.
struct fixed_cell {
  static constexpr int hidden = cell_problem::hidden;
  using input = Eigen::Matrix<float, cell_problem::input, 1>;
  using state = Eigen::Matrix<float, hidden, 1>;
  using gates = Eigen::Matrix<float, 3 * hidden, 1>;
  Eigen::Matrix<float, 3 * hidden, cell_problem::input> weight_ih;
  Eigen::Matrix<float, 3 * hidden, hidden> weight_hh;
  gates bias_ih;
  gates bias_hh;

  __attribute__((noinline)) void step(const float* x, float* state_data) const {
    aligned<state> h(state_data);
    const gates from_input = weight_ih.lazyProduct(Eigen::Map<const input>(x)) + bias_ih;
    const gates from_hidden = weight_hh.lazyProduct(h) + bias_hh;
    const Eigen::Array<float, 2 * hidden, 1> open = (from_input + from_hidden).head<2 * hidden>().array().logistic();
    const Eigen::Array<float, hidden, 1> candidate =
        (from_input.tail<hidden>().array() + open.head<hidden>() * from_hidden.tail<hidden>().array()).tanh();
    h = candidate + open.tail<hidden>() * (h.array() - candidate);
  }
};

task cell(cell_problem& p) {
  using weights = aligned<matrix<float>>;
  const fixed_cell net = {weights(p.layer.weight_ih.data(), 3 * cell_problem::hidden, cell_problem::input),
                          weights(p.layer.weight_hh.data(), 3 * cell_problem::hidden, cell_problem::hidden),
                          fixed_cell::gates(p.layer.bias_ih.data()), fixed_cell::gates(p.layer.bias_hh.data())};
  return [&p, net] {
    std::fill(p.out.begin(), p.out.end(), 0.0F);
    for (index_t t = 0; t < cell_problem::steps; ++t)
      net.step(p.layer.x.data() + t * cell_problem::input, p.out.data());
  };
}

std::string version() {
#if defined(EIGEN_VERSION_STRING)
  const std::string number = EIGEN_VERSION_STRING;
#else
  const std::string number = "3." + std::to_string(EIGEN_MAJOR_VERSION) + "." + std::to_string(EIGEN_MINOR_VERSION);
#endif
  return number + "; " + Eigen::SimdInstructionSetsInUse();
}

const bool added = add_peer({"Eigen", version(), &Eigen::peer::product<float>, &Eigen::peer::product<double>, &cell,
                             &sum<float>, &sum<double>, &line_sums<float>, &line_sums<double>});

}  // namespace
}  // namespace bench
