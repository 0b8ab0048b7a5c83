// The backward passes against central differences of textbook formulas in long double.
#include <algorithm>
#include <functional>
#include <numeric>

#include "conformance/training.hpp"
#include "support/harness.hpp"

using test::index_t;

namespace {

using precise = long double;
using precise_values = std::vector<precise>;

precise_values lifted(const std::vector<double>& values) { return {values.begin(), values.end()}; }

precise inner(const precise_values& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0L);
}

void require_gradient(const std::vector<std::uint64_t>& found, precise_values& of,
                      const std::function<precise()>& loss) {
  REQUIRE(found.size() == of.size());
  for (std::size_t i = 0; i < of.size(); ++i) {
    constexpr precise step = 0x1p-22L;
    const precise kept = of[i];
    of[i] = kept + step;
    const precise above = loss();
    of[i] = kept - step;
    const precise below = loss();
    of[i] = kept;
    REQUIRE(test::from_bits<double>(found[i]) ==
            Approx(static_cast<double>((above - below) / (2 * step))).epsilon(1e-9).margin(1e-10));
  }
}

precise logistic(precise x) { return 1 / (1 + std::exp(-x)); }

/// weight * x + bias, where x is as long as a row of the weight.
precise_values affine(const precise_values& weight, precise_values bias, const precise* x) {
  const std::size_t inputs = weight.size() / bias.size();
  for (std::size_t i = 0; i < weight.size(); ++i) bias[i / inputs] += weight[i] * x[i % inputs];
  return bias;
}

/// `w` has each pass's four arrays.
precise recurrent_loss(const test::recurrent_case<double>& c, const std::vector<precise_values>& w, precise_values in,
                       precise_values state) {
  const auto size = static_cast<std::size_t>(c.hidden);
  for (index_t pass = 0; pass < c.net.states();) {
    precise_values out(c.d_output.size());
    for (index_t direction = 0; direction < c.net.directions(); ++direction, ++pass) {
      const precise_values* const own = w.data() + 4 * pass;
      for (index_t row = 0; row < c.batch; ++row) {
        precise* const h = state.data() + (pass * c.batch + row) * c.hidden;
        const index_t length = c.lengths.data()[row];
        for (index_t turn = 0; turn < length; ++turn) {
          const index_t k = (c.way == 1 || direction == 1 ? length - 1 - turn : turn) * c.batch + row;
          const auto gi = affine(own[0], own[2], in.data() + k * c.net.passes.data()[pass].input);
          const auto gh = affine(own[1], own[3], h);
          precise_values reset(size);
          for (std::size_t j = 0; j < size; ++j) reset[j] = logistic(gi[j] + gh[j]) * h[j];
          const auto before = affine(own[1], own[3], reset.data());
          for (std::size_t j = 0, at = 2 * size; j < size; ++j, ++at) {
            const precise z = logistic(gi[size + j] + gh[size + j]);
            h[j] = (1 - z) * std::tanh(gi[at] + (c.before != 0 ? before[at] : logistic(gi[j] + gh[j]) * gh[at])) +
                   z * h[j];
          }
          std::copy_n(h, size, out.data() + k * c.net.output() + direction * c.hidden);
        }
      }
    }
    in = out;
  }
  return inner(in, c.d_output) + inner(state, c.d_state);
}

precise_values log_probabilities(precise_values x) {
  precise total = 0;
  for (const precise v : x) total += std::exp(v);
  for (precise& v : x) v -= std::log(total);
  return x;
}

precise_values normalized(bool centred, precise_values x, const precise_values& weight) {
  const auto n = static_cast<precise>(x.size());
  const precise mean = centred ? std::accumulate(x.begin(), x.end(), 0.0L) / n : 0;
  precise squares = 0;
  for (precise& v : x) v -= mean, squares += v * v;
  for (std::size_t j = 0; j < x.size(); ++j) x[j] *= weight[j] / std::sqrt(squares / n + 0x1p-16L);
  return x;
}

}  // namespace

TEST_CASE("a GRU's gradients are those of finite differences") {
  test::random rng(75);
  for (index_t form = 0; form < 6; ++form) {
    CAPTURE(form);
    const test::recurrent_case<double> c = {2, 3, 2, form % 3, form / 3, 4, 5, form % 2 * 2};
    const test::outputs found = test::conformance::results<test::conformance::dense>(sb::context(), rng, c);
    std::vector<precise_values> w;
    for (const auto& pass : c.net.passes)
      w.insert(w.end(), {lifted(pass.weight_ih), lifted(pass.weight_hh), lifted(pass.bias_ih), lifted(pass.bias_hh)});
    precise_values x = lifted(c.x);
    precise_values state = lifted(c.state);
    const auto loss = [&] { return recurrent_loss(c, w, x, state); };
    require_gradient(found[2], x, loss);
    require_gradient(found[3], state, loss);
    for (std::size_t i = 0; i < w.size(); ++i) require_gradient(found[4 + i], w[i], loss);
  }
}

TEST_CASE("the gradients of layers and losses are those of finite differences") {
  test::random rng(76);
  const test::layers_case<double> c = {1, 1, 9, 4, 0};
  const test::outputs found = test::conformance::results<test::conformance::dense>(sb::context(), rng, c);
  precise_values x = lifted(c.x);
  const auto mapped = [&](precise_values values, auto f) {
    for (precise& v : values) v = f(v);
    return inner(values, c.dy);
  };
  const auto exp = [](precise v) { return std::exp(v); };
  require_gradient(found[2], x, [&] { return mapped(x, [](precise v) { return std::max(v, 0.0L); }); });
  require_gradient(found[3], x,
                   [&] { return mapped(x, [](precise v) { return v / 2 * (1 + std::erf(v / std::sqrt(2.0L))); }); });
  require_gradient(found[4], x, [&] {
    return mapped(x, [](precise v) {
      return v / 2 * (1 + std::tanh(std::sqrt(2 / std::acos(-1.0L)) * (v + 0.044715L * v * v * v)));
    });
  });
  require_gradient(found[5], x, [&] { return mapped(x, [](precise v) { return v * logistic(v); }); });
  require_gradient(found[9], x, [&] { return -log_probabilities(x).data()[c.labels[0]] / 4; });
  require_gradient(found[11], x,
                   [&] { return (std::inner_product(x.begin(), x.end(), x.begin(), 0.0L) - 2 * inner(x, c.dy)) / 36; });

  precise_values scales = lifted(c.scales);
  for (const std::size_t kind : {0U, 1U}) {
    const auto loss = [&] { return inner(normalized(kind == 0, x, scales), c.dy); };
    require_gradient(found[12 + kind], x, loss);
    require_gradient(found[14 + kind], scales, loss);
  }
  precise_values weight = lifted(c.weight);
  precise_values bias(4);
  const auto linear_loss = [&] { return inner(affine(weight, bias, x.data()), c.d_linear); };
  require_gradient(found[17], x, linear_loss);
  require_gradient(found[18], weight, linear_loss);
  require_gradient(found[19], bias, linear_loss);
  require_gradient(found[20], weight, [&] {
    return inner({weight.begin() + c.indices[0] * 9, weight.begin() + c.indices[0] * 9 + 9}, c.dy);
  });

  // These take the forward pass's result.
  std::vector<double> y(9);
  sb::tanh(c.x, y), sb::tanh_backward(y, c.dy, y);
  require_gradient(test::widened(y), x, [&] { return mapped(x, [](precise v) { return std::tanh(v); }); });
  sb::sigmoid(c.x, y), sb::sigmoid_backward(y, c.dy, y);
  require_gradient(test::widened(y), x, [&] { return mapped(x, logistic); });
  sb::softmax(c.x, y), sb::softmax_backward(y, c.dy, y);
  require_gradient(test::widened(y), x, [&] { return mapped(log_probabilities(x), exp); });
  sb::log_softmax(c.x, y), sb::log_softmax_backward(y, c.dy, y);
  require_gradient(test::widened(y), x, [&] { return inner(log_probabilities(x), c.dy); });
}
