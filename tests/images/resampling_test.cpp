#include "reference/images/resampling.hpp"

#include "images/image_cases.hpp"

using test::index_t;

namespace {

/// The shapes of an input and an output.
std::pair<test::shape, test::shape> any_resampling(test::random& rng, index_t most) {
  for (;;) {
    test::shape x = {rng.one_in(30) ? 0 : rng.between(1, 2), rng.pick({1, 2, 3, 8, 19, 70})};
    test::shape y = x;
    for (index_t left = rng.pick({1, 2, 2, 3}); left > 0; --left) {
      x.push_back(rng.pick({1, 2, 3, 7, 16, 65, 200, 1030}));
      y.push_back(rng.one_in(5) ? x.back() : rng.one_in(30) ? 0 : rng.pick({1, 2, 5, 14, 32, 65, 130}));
    }
    if (test::count_of(x) < most && test::count_of(y) < most) return {x, y};
  }
}

}  // namespace

TEMPLATE_TEST_CASE("resize and its gradient equal the reference for every mode and layout", "[kernels]", float,
                   double) {
  using T = TestType;
  test::random rng(1);
  for (int i = 0; i < 120; ++i) {
    const auto [from, to] = any_resampling(rng, 3500);
    const bool blends = i % 4 >= 2;
    sb::resize_options options = {static_cast<sb::interpolation>(i % 4), blends && rng.one_in(3),
                                  blends && rng.one_in(2)};
    const auto factor = [&] { return rng.pick({0.0, 0.3, 1.0, 2.5}); };
    if (rng.one_in(4)) options.scale = factor();
    if (from.size() == 4 && rng.one_in(4)) options.scale = {factor(), factor()};
    const auto x = rng.values<T>(test::count_of(from), 1, rng.pick({0, 3}));
    const auto dy = rng.values<T>(test::count_of(to), 1, rng.pick({0, 3}));
    const auto y = reference::resize(from, to, options, x);
    const auto dx = reference::resize(from, to, options, dy, true);
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), i, from, to);
      const test::placed_image<T> out(rng, to);
      const test::placed_image<T> gradient(rng, from);
      sb::resize(ctx, test::placed_image(rng, x, from).view(), out.view(), options);
      sb::resize_backward(ctx, test::placed_image(rng, dy, to).view(), gradient.view(), options);
      REQUIRE_SAME_BITS(out.result(), y);
      REQUIRE_SAME_BITS(gradient.result(), dx);
    }
  }
}

TEMPLATE_TEST_CASE("grid_sample and its gradients equal the reference for every mode, padding and layout", "[kernels]",
                   float, double) {
  using T = TestType;
  test::random rng(2);
  for (int i = 0; i < 72; ++i) {
    const auto [from, to] = any_resampling(rng, 1000);
    const sb::grid_sample_options options = {static_cast<sb::interpolation>(i % 3 == 1 ? 3 : i % 3),
                                             static_cast<sb::outside>(i / 3 % 3), i / 9 % 2 == 0};
    test::shape points = to;
    points.erase(points.begin() + 1);
    points.push_back(std::ssize(to) - 2);
    auto grid = rng.values<T>(test::count_of(points), rng.pick({0, 1, 4}), rng.pick({0, 8}));
    // Edges and ties.
    if (rng.one_in(3)) std::ranges::transform(grid, grid.begin(), [](T v) { return std::trunc(4 * v) / 4; });
    const auto x = rng.values<T>(test::count_of(from), 1, rng.pick({0, 2}));
    const auto dy = rng.values<T>(test::count_of(to));
    const auto expected = reference::grid_sample(from, to, options, x, grid, dy);
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), i, from, to);
      const test::placed_image in(rng, x, from);
      const test::placed_tensor given(rng, grid, points);
      const test::placed_image gradients(rng, dy, to);
      const test::placed_image<T> y(rng, to);
      const test::placed_image<T> dx(rng, from);
      const test::placed_tensor<T> d_grid(rng, points);
      sb::grid_sample(ctx, in.view(), given.view(), y.view(), options);
      const auto backward = [&](const sb::grid_sample_gradients<T>& wanted) {
        sb::grid_sample_backward(ctx, in.view(), given.view(), gradients.view(), wanted, options);
      };
      rng.one_in(2) ? backward({dx.view(), d_grid.view()})
                    : (backward({.x = dx.view()}), backward({.grid = d_grid.view()}));
      REQUIRE_SAME_BITS(y.result(), expected.y);
      REQUIRE_SAME_BITS(dx.result(), expected.dx);
      REQUIRE_SAME_BITS(d_grid.result(), expected.d_grid);
    }
  }
}

TEST_CASE("one scale serves every axis of a resize") {
  const auto values = test::data<float>(1, 25);
  const auto resized = [&](const sb::resize_options& options) {
    std::vector<float> out(49);
    sb::resize(sb::tensor_view(values.data(), {1, 1, 5, 5}), sb::tensor_view(out.data(), {1, 1, 7, 7}), options);
    return test::bits(out);
  };
  constexpr auto linear = sb::interpolation::linear;
  CHECK(resized({.mode = linear, .scale = 1.5}) == resized({.mode = linear, .scale = {1.5, 1.5}}));
  CHECK(resized({.mode = linear, .scale = 1.5}) != resized({.mode = linear, .scale = {1.5, 0}}));
}

TEST_CASE("resampling refuses bad arguments by name, and writes nothing") {
  const auto values = test::filled<float>(100, 1);
  auto out = test::filled<float>(100, 7);
  const sb::tensor_view x(values.data(), {1, 2, 6});
  const sb::tensor_view grid(values.data(), {1, 3, 1});
  const sb::tensor_view y(out.data(), {1, 2, 3});
  CHECK_REFUSED(sb::resize(x, y, {.antialias = true}), "need the mode linear or cubic");
  CHECK_REFUSED(sb::resize(x, y, {.scale = {-1}}), "a scale must be");
  CHECK_REFUSED(sb::resize(x, y, {.scale = {NAN}}), "a scale must be");
  CHECK_REFUSED(sb::resize(x, y, {.scale = {2, 2}}), "scale has 2 values, but must have one, or one for each of the 1");
  CHECK_REFUSED(sb::resize(x.slice(2, 0, 0), y), "at least one position");
  CHECK_REFUSED(sb::resize(sb::tensor_view(values.data(), {1, 2, 1 << 27}, {0, 0, 0}), y), "up to 2^26 positions");
  CHECK_REFUSED(sb::resize_backward(x.slice(1, 0, 1), y), "of channels");
  CHECK_REFUSED(sb::resize(y, y), "overlap");
  CHECK_REFUSED(sb::grid_sample(x, x, y), "a coordinate for each");
  CHECK_REFUSED(sb::grid_sample(x, grid.slice(1, 0, 2), y), "the positions of the grid");
  CHECK_REFUSED(sb::grid_sample(x, grid, y, {.mode = sb::interpolation::nearest_exact}), "nearest, linear or cubic");
  CHECK_REFUSED(sb::grid_sample_backward(x, grid, x.slice(2, 0, 3), {.x = y}), "dX is 1 x 2 x 3");
  CHECK(out == test::filled<float>(100, 7));
}
