#include <samebits/convolution_backward.hpp>

#include "convolution/convolution_cases.hpp"

using test::index_t;

namespace {

template <class T>
struct gradient_case {
  gradient_case(test::random& rng, reference::convolution_shape shape, int specials)
      : s(std::move(shape)),
        x(rng.values<T>(test::count_of(s.x), 1, specials)),
        weight(rng.values<T>(test::count_of(s.weight), 0, specials)),
        dy(rng.values<T>(test::count_of(s.y), 0, specials)) {}

  reference::convolution_shape s;
  std::vector<T> x, weight, dy;
};

template <class T>
void check_plain_gradients(test::random& rng, const reference::convolution_shape& s) {
  const gradient_case<T> c(rng, s, rng.one_in(4) ? 1 : 0);
  const auto dx = reference::convolution<T>(s.reversed(), c.dy, c.weight, {});
  const auto d_weight = reference::weight_gradient(s, c.x, c.dy, 0, s.x[0]);
  const auto d_bias = reference::bias_gradient(s.y, c.dy, 0, s.x[0]);
  for (const sb::context& ctx : test::contexts()) {
    CAPTURE(sb::name(ctx.target()), s.x, s.weight, s.y, s.groups, s.transposed);
    const test::placed_image x(rng, c.x, s.x);
    const test::placed_image weight(rng, c.weight, s.weight);
    const test::placed_image dy(rng, c.dy, s.y);
    const test::placed_image<T> found_dx(rng, s.x);
    const test::placed_image<T> found_weight(rng, s.weight);
    const test::placed found_bias(rng, test::filled<T>(s.y[1], 7));
    sb::convolution_input_gradient(ctx, weight.view(), dy.view(), found_dx.view(), test::options_of(s));
    sb::convolution_weight_gradient(ctx, x.view(), dy.view(), found_weight.view(), found_bias.vector(),
                                    test::options_of(s));
    REQUIRE_SAME_BITS(found_dx.result(), dx);
    REQUIRE_SAME_BITS(found_weight.result(), d_weight);
    REQUIRE_SAME_BITS(found_bias.result(), d_bias);
  }
}

/// The samples come last to first, in calls of `at_once`.
template <class T, class Method>
void check_accumulated(test::random& rng, const gradient_case<T>& c, Method method, index_t at_once,
                       const std::vector<T>& d_weight, const std::vector<T>& d_bias) {
  const auto& s = c.s;
  for (const sb::context& ctx : test::contexts()) {
    CAPTURE(sb::name(ctx.target()), s.x, s.weight, s.y, s.groups, s.transposed, at_once);
    const test::placed_image x(rng, c.x, s.x);
    const test::placed_image dy(rng, c.dy, s.y);
    const test::placed_image<T> dx(rng, s.x);
    sb::gradient_accumulator<T> weight(s.weight[0], test::count_of(s.weight) / s.weight[0], method);
    sb::gradient_accumulator<T> bias(1, s.y[1], method);
    for (index_t first = (s.x[0] - 1) / at_once * at_once; first >= 0; first -= at_once) {
      const index_t count = std::min(at_once, s.x[0] - first);
      sb::convolution_backward(ctx, x.view().slice(0, first, count), sb::tensor_view(c.weight.data(), s.weight),
                               dy.view().slice(0, first, count), dx.view().slice(0, first, count), test::options_of(s),
                               {&weight, &bias, first});
    }
    const test::placed_image<T> alone(rng, s.x);
    sb::convolution_input_gradient(ctx, sb::tensor_view(c.weight.data(), s.weight), dy.view(), alone.view(),
                                   test::options_of(s));
    REQUIRE(dx.result() == alone.result());
    std::vector<T> found(d_weight.size());
    weight.round_to(found);
    REQUIRE_SAME_BITS(test::bits(found), d_weight);
    found.resize(d_bias.size());
    bias.round_to(found);
    REQUIRE_SAME_BITS(test::bits(found), d_bias);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("a convolution's gradients equal the reference", "[kernels]", float, double) {
  test::random rng(1);
  for (int i = 0; i < 70; ++i) check_plain_gradients<TestType>(rng, test::any_convolution(rng, 50000));
  for (const auto& s : test::convolutions_at_switches()) {
    if (s.x[1] > 0) check_plain_gradients<TestType>(rng, s);
  }
}

TEMPLATE_TEST_CASE("a convolution's accumulated gradients do not depend on how the batch is split", "[kernels]", float,
                   double) {
  using T = TestType;
  test::random rng(2);
  for (int i = 0; i < 25; ++i) {
    auto s = test::any_convolution(rng, 4000);
    s.x[0] = s.y[0] = 3;
    if (test::count_of(s.y) * test::count_of(s.weight) / s.y[1] > 30000) continue;
    const gradient_case<T> c(rng, s, 0);
    check_accumulated(rng, c, sb::exact, rng.between(1, 3), reference::weight_gradient(s, c.x, c.dy, 0, 3, true),
                      reference::bias_gradient(s.y, c.dy, 0, 3, true));
    const auto of_groups = [](const auto& gradient) {
      return reference::mapped(gradient(0, 2),
                               [last = gradient(2, 3)](T first, std::size_t j) { return first + last[j]; });
    };
    check_accumulated(
        rng, c, sb::ordered{2}, rng.pick({2, 4}),
        of_groups([&](index_t first, index_t end) { return reference::weight_gradient(s, c.x, c.dy, first, end); }),
        of_groups([&](index_t first, index_t end) { return reference::bias_gradient(s.y, c.dy, first, end); }));
  }
}

TEST_CASE("a convolution's backward passes refuse bad arguments, and add nothing") {
  const auto values = test::filled<float>(100, 1);
  auto out = test::filled<float>(100, 7);
  const sb::tensor_view x(values.data(), {1, 4, 5});
  const sb::tensor_view w(values.data(), {6, 4, 3});
  const sb::tensor_view dy(values.data(), {1, 6, 3});
  CHECK_REFUSED(sb::convolution_input_gradient(w, dy, sb::tensor_view(out.data(), {1, 4, 6})),
                "axis 2 of dY has the size 3, but must have 4");
  CHECK_REFUSED(sb::convolution_input_gradient(w, dy, sb::tensor_view(out.data(), {1, 3, 5})), "dX has 3 channels");
  CHECK_REFUSED(
      sb::convolution_weight_gradient(x, dy, sb::tensor_view(out.data(), {6, 4, 3}), sb::strided(out.data(), 6, 1)),
      "overlap");
  const sb::tensor_view dx(out.data(), {1, 4, 5});
  sb::gradient_accumulator<float> weight(6, 12);
  sb::gradient_accumulator<float> wrong(6, 4);
  CHECK_REFUSED(sb::convolution_backward(x, w, dy, {}, {}, {.weight = &wrong}), "6 x 4, but the gradient is 6 x 12");
  CHECK_REFUSED(sb::convolution_backward(x, w, dy, dx, {}, {.weight = &weight, .bias = &wrong}),
                "the bias's accumulator");
  CHECK_REFUSED(sb::convolution_backward(x, w, dy, dx.slice(2, 0, 4), {}, {.weight = &weight}), "dX");
  CHECK_REFUSED(sb::convolution_backward(dx, w, dy, dx, {}, {.weight = &weight}), "overlap");
  CHECK(out == test::filled<float>(100, 7));
  CHECK(weight.used_limbs().size() == 0);
}
