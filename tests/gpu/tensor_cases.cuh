// Tensors of any axes, batches, 16-bit arrays and scans, against the CPU.
#pragma once

#include "either_side.cuh"

namespace test {

/// A shape that broadcasts to `sizes`, whose last `kept` axes stay.
inline shape narrower(random& rng, shape sizes, index_t kept = 0) {
  for (index_t i = 0; i < std::ssize(sizes) - kept; ++i) sizes.data()[i] = rng.one_in(3) ? 1 : sizes.data()[i];
  if (std::ssize(sizes) > kept && rng.one_in(3)) sizes.erase(sizes.begin());
  return sizes;
}

struct some_axes {
  some_axes(random& rng, const shape& sizes) {
    const bool keeps = rng.one_in(2);
    for (index_t i = 0; i < std::ssize(sizes); ++i) {
      const bool is_chosen = rng.one_in(2);
      if (is_chosen) axes.push_back(i);
      if (keeps || !is_chosen) reduced.push_back(is_chosen ? 1 : sizes.data()[i]);
      length *= is_chosen ? sizes.data()[i] : 1;
    }
  }

  shape axes;
  shape reduced;
  index_t length = 1;
};

/// The types of a call's arrays.
template <class A, class B, class Out>
struct mix_of {
  using first = A;
  using second = B;
  using out = Out;
  using weight = std::conditional_t<sb::detail::real<Out> && sb::detail::real<A>, Out, sb::any_float>;
};
using all_floats = mix_of<float, float, float>;
using all_doubles = mix_of<double, double, double>;
using into_halves = mix_of<float, sb::bfloat16, sb::float16>;
using from_halves = mix_of<sb::bfloat16, sb::float16, float>;

TEMPLATE_TEST_CASE("elementwise calls broadcast tensors of any axes and types", "", all_floats, all_doubles,
                   into_halves, from_halves) {
  require_cpu_bits(45, [](auto& on, random& rng) {
    const shape sizes = random_shape(rng, 1500);
    const auto a = any_tensor<typename TestType::first>(rng, narrower(rng, sizes), 3);
    const auto b = any_tensor<typename TestType::second>(rng, narrower(rng, sizes), 3);
    const placed_tensor<typename TestType::out> y(rng, sizes);
    results found{on};
    (lerp(on.ctx, on(a.view()), 0.3, on(b.view()), on(y.view())), found.keep(y));
    (divide(on.ctx, on(y.view()), on(b.view()), on(y.view())), found.keep(y));
    (sqrt(on.ctx, on(a.view()), on(y.view())), found.keep(y));
    return found.all;
  });
}

TEST_CASE("every 16-bit value is widened and narrowed as on the CPU") {
  require_cpu_bits(3, [](auto& on, random& rng) {
    std::vector<sb::float16> halves(0x10000);
    for (std::size_t pattern = 0; pattern < halves.size(); ++pattern) halves[pattern] = from_bits<sb::float16>(pattern);
    const placed_tensor x(rng, halves, {16, 64, 64});
    const placed_tensor<float> wide(rng, {16, 64, 64});
    const placed_tensor<sb::bfloat16> other(rng, {16, 64, 64});
    const auto floats = any_tensor<float>(rng, {16, 64, 64}, 99);
    results found{on};
    (convert(on.ctx, on(x.view()), on(wide.view())), found.keep(wide));
    (convert(on.ctx, on(x.view()), on(other.view())), found.keep(other));
    (convert(on.ctx, on(floats.view()), on(wide.view())), found.keep(wide));
    (convert(on.ctx, on(floats.view()), on(x.view())), found.keep(x));
    const auto matrix = [&](const auto& each) { return sb::detail::first_matrix(on(each.view())); };
    (multiply(on.ctx, matrix(other), 0.1, matrix(x)), found.keep(x));
    return found.all;
  });
}

TEMPLATE_TEST_CASE("row operations run along any axes, with any types", "", all_floats, all_doubles, into_halves,
                   from_halves) {
  require_cpu_bits(30, [](auto& on, random& rng) {
    using W = typename TestType::weight;
    const shape sizes = random_shape(rng, 400);
    const some_axes along(rng, sizes);
    const auto x = any_tensor<typename TestType::first>(rng, sizes, rng.one_in(3) ? 2 : 0);
    const placed_tensor<typename TestType::out> y(rng, sizes);
    const placed_tensor<typename TestType::out> each(rng, along.reduced);
    const placed_tensor<index_t> places(rng, along.reduced);
    const auto weights = stored_values<typename TestType::second>(rng, along.length);
    const sb::vector_view<const W> weight = on(weights);
    results found{on};
    (layer_norm(on.ctx, on(x.view()), along.axes, on(y.view()), {weight, weight}), found.keep(y));
    (rms_norm(on.ctx, on(x.view()), along.axes, on(y.view()), {weight}), found.keep(y));
    (softmax(on.ctx, on(x.view()), along.axes, on(y.view())), found.keep(y));
    (log_softmax(on.ctx, on(y.view()), along.axes, on(y.view())), found.keep(y));
    (logsumexp(on.ctx, on(x.view()), along.axes, on(each.view())), found.keep(each));
    if (along.length > 0) (argmax(on.ctx, on(x.view()), along.axes, on(places.view())), found.keep(places));
    return found.all;
  });
}

TEMPLATE_TEST_CASE("sums and statistics run along any axes", "", float, double) {
  require_cpu_bits(36, [](auto& on, random& rng) {
    using T = TestType;
    const shape sizes = random_shape(rng, 300);
    const some_axes along(rng, sizes);
    const placed_tensor x(rng, hard_values<T>(rng, count_of(sizes)), sizes);
    const auto y = any_tensor<T>(rng, sizes);
    const placed_tensor<T> out(rng, along.reduced);
    results found{on};
    const auto under = [&](auto method) {
      (sum(on.ctx, on(x.view()), along.axes, on(out.view()), method), found.keep(out));
      (mean(on.ctx, on(y.view()), along.axes, on(out.view()), method), found.keep(out));
      (dot(on.ctx, on(x.view()), on(y.view()), along.axes, on(out.view()), method), found.keep(out));
      (variance(on.ctx, on(y.view()), along.axes, on(out.view()), method, {1}), found.keep(out));
      (norm2(on.ctx, on(x.view()), along.axes, on(out.view()), method), found.keep(out));
    };
    rng.one_in(3) ? under(sb::exact) : rng.one_in(3) ? under(sb::kahan) : under(sb::pairwise);
    return found.all;
  });
}

TEMPLATE_TEST_CASE("batches of products have the CPU's bits, with any types", "", all_floats, all_doubles, into_halves,
                   from_halves) {
  require_cpu_bits(48, [](auto& on, random& rng) {
    using T = sb::detail::computed_as<typename TestType::out>;
    shape batch(static_cast<std::size_t>(rng.pick({0, 0, 1, 2, 3})));
    for (index_t& size : batch) size = rng.one_in(30) ? 0 : rng.between(1, batch.size() == 1 ? 4 : 2);
    const auto side = [&] { return rng.pick<index_t>({rng.between(0, 9), rng.between(1, 9), rng.between(30, 70)}); };
    const index_t m = side();
    const index_t n = side();
    const index_t k = m * n < 600 && rng.one_in(2) ? rng.between(250, 800) : rng.between(0, 20);
    const auto of = [&](shape sizes, index_t rows, index_t cols) {
      sizes.insert(sizes.end(), {rows, cols});
      return sizes;
    };
    const auto a = any_tensor<typename TestType::first>(rng, of(narrower(rng, batch), m, k), rng.one_in(4) ? 1 : 0);
    const auto b = any_tensor<typename TestType::second>(rng, of(narrower(rng, batch), k, n));
    const auto c = any_tensor<typename TestType::out>(rng, of(batch, m, n));
    const sb::gemm_options<T> options = {rng.pick<T>({1, 1, T(-0.3), 0}), rng.pick<T>({0, T(0.7)})};
    rng.one_in(3) ? gemm(on.ctx, on(a.view()), on(b.view()), on(c.view()), sb::exact, options)
                  : gemm(on.ctx, on(a.view()), on(b.view()), on(c.view()), options);
    on.fetch();
    return c.result();
  });
}

TEST_CASE("a batch of products joins its blocks of k in rounds if scratch is short") {
  require_cpu_bits(
      3,
      [](auto& on, random& rng) {
        const auto a = any_tensor<float>(rng, {2, 1, 3, 2000});
        const auto b = any_tensor<float>(rng, {3, 2000, 4});
        const auto c = any_tensor<float>(rng, {2, 3, 3, 4});
        gemm(on.ctx, on(a.view()), on(b.view()), on(c.view()), {.beta = 2});
        on.fetch();
        return c.result();
      },
      1024);
}

TEST_CASE("calls that copy their tensors into scratch are captured in a graph") {
  require_cpu_bits(1, [](auto& on, random& rng) {
    const auto x = any_tensor<sb::bfloat16>(rng, {2, 3, 4, 200});
    const placed_tensor<float> y(rng, {2, 3, 4, 200});
    const auto queue = [&, in = on(x.view()), out = on(y.view())] {
      softmax(on.ctx, in, {1, 3}, out);
      cumsum(on.ctx, out, 3, out);
    };
    if constexpr (std::same_as<decltype(on), in_place&>) {
      queue();
    } else {
      cudaGraphExec_t graph = captured(queue);
      require_cuda(cudaGraphLaunch(graph, stream()));
      on.fetch();
      require_cuda(cudaGraphExecDestroy(graph));
    }
    return y.result();
  });
}

TEMPLATE_TEST_CASE("a linear layer takes 16-bit weights", "", sb::bfloat16, sb::float16) {
  require_cpu_bits(18, [](auto& on, random& rng) {
    using H = TestType;
    const auto matrix = [&](const auto& each) { return sb::detail::first_matrix(on(each.view())); };
    const auto rows = rng.pick<index_t>({0, 1, 1, 5, 8, 9});
    const auto inputs = rng.pick<index_t>({0, 31, 256, 600});
    const index_t outputs = rng.between(1, 70);
    const auto weight = any_tensor<H>(rng, {outputs, inputs}, 1);
    const auto bias = stored_values<H>(rng, rng.one_in(3) ? 0 : outputs);
    const auto x = any_tensor<float>(rng, {rows, inputs});
    const placed_tensor<float> y(rng, {rows, outputs});
    const placed_tensor<H> narrow(rng, {rows, outputs});
    const placed row(rng, filled<float>(inputs));
    const auto layer = layer_for<sb::linear<H>, sb::gpu::linear<H>>(on, matrix(weight), on(bias));
    results found{on};
    (layer(on.ctx, matrix(x), matrix(y)), found.keep(y));
    (layer(on.ctx, matrix(x), matrix(narrow), sb::exact), found.keep(narrow));
    (linear_forward(on.ctx, matrix(x), matrix(weight), on(bias), matrix(narrow)), found.keep(narrow));
    if constexpr (std::same_as<decltype(on), in_place&>) {
      layer.copy_row(outputs - 1, row.vector());
    } else {
      layer.copy_row(on.ctx, outputs - 1, on(row.vector()));
    }
    found.keep(row);
    return found.all;
  });
}

TEMPLATE_TEST_CASE("cumulative sums have the CPU's bits", "", float, double) {
  const auto work = [](auto& on, random& rng) {
    shape sizes = rng.one_in(4) ? shape{rng.between(2000, 5000)} : random_shape(rng, 2500);
    if (sizes.empty()) sizes = {1};
    const placed_tensor x(rng, hard_values<TestType>(rng, count_of(sizes)), sizes);
    const placed_tensor<TestType> y(rng, sizes);
    const auto& out = rng.one_in(3) ? x : y;
    const index_t axis = rng.between(-std::ssize(sizes), std::ssize(sizes) - 1);
    cumsum(on.ctx, on(x.view()), axis, on(out.view()), {rng.one_in(2)});
    on.fetch();
    return out.result();
  };
  require_cpu_bits(60, work);
  require_cpu_bits(6, work, 0);
}

TEMPLATE_TEST_CASE("scatter_add has the CPU's bits", "", float, double) {
  const auto work = [](auto& on, random& rng) {
    using Integer = std::conditional_t<sizeof(TestType) == 4, index_t, short>;
    shape sizes = random_shape(rng, 500);
    if (sizes.empty()) sizes = {40};
    const index_t axis = rng.between(0, std::ssize(sizes) - 1);
    shape places = sizes;
    places.data()[axis] = rng.between(1, 9);
    shape named = sizes;
    for (index_t i = 0; i < std::ssize(named); ++i) named.data()[i] = i != axis && rng.one_in(3) ? 1 : named.data()[i];
    if (rng.one_in(2)) named = {sizes.data()[axis]};
    auto values = filled<Integer>(count_of(named));
    for (Integer& each : values) each = static_cast<Integer>(rng.between(0, places.data()[axis] - 1));
    const placed_tensor indices(rng, values, named);
    const placed_tensor x(rng, hard_values<TestType>(rng, count_of(sizes)), sizes);
    const auto y = any_tensor<TestType>(rng, places, 9);
    scatter_add(on.ctx, on(x.view()), axis, on(indices.view()), on(y.view()));
    on.fetch();
    return y.result();
  };
  require_cpu_bits(45, work);
  // Room for five outputs at a time.
  require_cpu_bits(9, work, sizeof(TestType) == 4 ? 640 : 2944);
}

}  // namespace test
