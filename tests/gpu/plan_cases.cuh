// Every way to schedule a call gives the CPU's bits, and not just the one that the estimates choose.
#pragma once

#include <set>

#include "bits_cases.cuh"

namespace test {

namespace device = sb::detail::device;

TEMPLATE_TEST_CASE("every tile has the CPU's bits, with its blocks of k together or apart", "", float, double) {
  using T = TestType;
  random rng(70);
  device::for_each_tile(device::tuning::product_tiles<T>(), [&]<class Shape>(Shape /*shape*/, int place) {
    for (const index_t at_once : {0, 2}) {
      // A whole tile, a partial one, and three blocks of k: a first, a middle and a last.
      const index_t m = Shape::rows + (at_once == 0 ? 0 : 3);
      const index_t n = Shape::cols + (at_once == 0 ? 4 : 0);
      const index_t k = rng.between(513, 540);
      const placed a(rng, rng.values<T>(m * k), m, k);
      const placed b(rng, rng.values<T>(k * n), k, n);
      auto found = rng.values<T>(m * n, 0, 3);
      auto expected = found;
      sb::gemm(a.matrix(), b.matrix(), sb::row_major(expected.data(), m, n), {.alpha = T(0.3), .beta = T(-0.7)});
      mirror on(whole_device);
      auto q = sb::detail::gpu_access::queue("gemm", on.ctx);
      if (device::tile_kernel<T, Shape>::shared_bytes(k) > q.limits().shared_bytes) {
        WARN("SKIPPED: tile " << place << ", for which this device has too little shared memory");
        continue;
      }
      const auto c = on(sb::row_major(found.data(), m, n));
      device::multiply_in_tiles<Shape>(q, device::gemm_product<T>(on(a.matrix()), on(b.matrix()), c, T(0.3), T(-0.7)),
                                       at_once);
      on.fetch();
      CAPTURE(place, at_once);
      REQUIRE_SAME_BITS(bits(found), expected);
    }
  });
}

TEMPLATE_TEST_CASE("sums of many columns have the CPU's bits", "", float, double) {
  using T = TestType;
  random rng(71);
  for (const auto& [rows, cols] : {std::pair<index_t, index_t>(7200, 13), {1030, 70}, {61, 2200}, {0, 100}}) {
    auto values = rng.values<T>(rows * cols, 9, 3);
    const auto under = [&, a = sb::row_major(values.data(), rows, cols)](auto method) {
      return difference_from_cpu([&](const auto& ctx) {
        auto out = filled<T>(a.cols(), 7);
        col_sums(ctx, a, sb::vector_view<T>(out), method);
        return bits(out);
      });
    };
    CAPTURE(rows, cols);
    REQUIRE(under(sb::pairwise) == "");
    REQUIRE(under(sb::kahan) == "");
  }
}

TEMPLATE_TEST_CASE("statistics of all rows at once have the bits of each row alone", "", float, double) {
  using T = TestType;
  random rng(72);
  for (const auto& sizes : {std::array<index_t, 2>{150, 9}, {3, 9000}}) {
    const index_t rows = sizes[0];
    const placed x(rng, any_lines<T>(rng, rows, sizes[1]), rows, sizes[1]);
    const auto under = [&](auto method) {
      auto found = filled<T>(3 * rows);
      mirror on(six_processors);
      const sb::matrix_view<const T> values = on(x.matrix());
      const auto out = on(sb::col_major(found.data(), 3, rows));
      sb::gpu::mean(on.ctx, values, 1, out.row(0), method);
      sb::gpu::variance(on.ctx, sb::transposed(values), 0, out.row(1), method, {.correction = 1});
      sb::gpu::norm2(on.ctx, values, -1, out.row(2), method);
      CHECK_REFUSED(sb::gpu::mean(on.ctx, values, 2, out.row(0), method), "there is no axis 2 among 2 axes");
      CHECK_REFUSED(sb::gpu::norm2(on.ctx, values, 0, out.row(0), method), "the axes that are not reduced");
      on.fetch();
      std::vector<T> expected;
      for (index_t i = 0; i < rows; ++i) {
        const auto row = x.matrix().row(i);
        append(expected, {sb::mean(row, method), sb::variance(row, method, {.correction = 1}), sb::norm2(row, method)});
      }
      REQUIRE_SAME_BITS(bits(found), expected);
    };
    under(sb::pairwise);
    under(sb::exact);
  }
}

/// A batch-major GRU in both directions, with lengths, and the CPU's results.
template <class T, class Step>
class scheduled_gru {
 public:
  static constexpr index_t steps = 3;

  scheduled_gru(index_t hidden, index_t layers, index_t batch)
      : sizes{hidden, batch, steps, 2},
        model_(rng_, 5, hidden, layers, {true, false, Step::gated_gates > 0 ? sb::reset::before : sb::reset::after}),
        x_(rng_.values<T>(steps * batch * 5)),
        first_(rng_.values<T>((model_.states() + steps * 2) * batch * hidden)),
        lengths_(filled<index_t>(batch)),
        expected_(first_) {
    for (index_t row = 0; row < batch; ++row) lengths_.data()[row] = (row + steps) % (steps + 1);
    model_.packed()(input(), state_in(expected_), output_in(expected_), {.lengths = lengths_});
  }

  const device::layer_sizes sizes;

  sb::detail::gru_shape shape() const {
    return sb::detail::check_gru_weights<T>("gru", model_.views(), true, false, model_.options.reset);
  }

  template <class Replan = device::keep_plan>
  std::string difference_with(const gpu_setup& setup, sb::gpu::workspace* space, Replan replan = {}) const {
    auto found = first_;
    mirror on(setup);
    auto q = sb::detail::gpu_access::queue("gru", on.ctx, space);
    device::run_network<Step, T>(q, shape(), on.layers(model_.views()),
                                 {on(input()), {on(state_in(found))}, on(output_in(found)), lengths_}, replan);
    on.fetch();
    return difference(bits(found), bits(expected_));
  }

 private:
  auto input() const { return sb::batch_major(x_.data(), sizes.batch, steps, 5); }
  auto state_in(std::vector<T>& all) const {
    return sb::time_major(all.data() + steps * sizes.batch * model_.output(), model_.states(), sizes.batch,
                          sizes.hidden);
  }
  auto output_in(std::vector<T>& all) const { return sb::time_major(all.data(), steps, sizes.batch, model_.output()); }

  random rng_{73};
  gru_model<T> model_;
  std::vector<T> x_;
  /// The output, and then the state.
  std::vector<T> first_;
  std::vector<index_t> lengths_;
  std::vector<T> expected_;
};

template <class T, class Step>
void check_every_gru_plan() {
  using plan = device::resident_plan<T, Step>;
  std::set<std::array<int, 3>> kinds;
  for (const auto& [hidden, batch, setup] : {std::tuple(10, 9, six_processors), {262, 4, whole_device}}) {
    const scheduled_gru<T, Step> gru(hidden, 1, batch);
    CAPTURE(hidden);
    REQUIRE(gru.difference_with(setup, nullptr, [](auto& layers) { layers.resident.reset(); }) == "");
    sb::gpu::context ctx = setup.enter();
    // One plan for each share, alone, in a team, and in a team with several blocks of k.
    plan::for_each(sb::detail::gpu_access::limits(ctx), gru.sizes, [&, chosen = setup](const plan& each) {
      const device::resident_shape& s = each.shape();
      if (!kinds.insert({s.share.lines, s.share.rows, s.groups == 1 ? 0 : static_cast<int>(gru.sizes.hidden)}).second)
        return;
      CAPTURE(s.units, s.rows, s.share.lines, s.share.rows);
      REQUIRE(gru.difference_with(chosen, nullptr, [&](auto& layers) { layers.resident = each; }) == "");
    });
  }
  CHECK(kinds.size() > 2 * std::size(device::thread_shares));
}

TEMPLATE_TEST_CASE("every plan of a GRU has the CPU's bits", "", float, double) {
  check_every_gru_plan<TestType, sb::detail::gru_equations::reset_after>();
  check_every_gru_plan<TestType, sb::detail::gru_equations::reset_before>();
}

template <class T, class Step>
void check_every_workspace() {
  const scheduled_gru<T, Step> gru(70, 2, 18);
  const device::hoisted_scratch<T, Step> more(gru.sizes, 5);
  // What release 0.2 asked for: the lengths, three states for each direction, and one layer's output.
  const auto piece = [](index_t bytes) { return sb::detail::round_up(bytes, 64); };
  const index_t state_bytes = 18 * (sizeof(T) == 4 ? 72 : 70) * index_t{sizeof(T)};
  const index_t released = piece(18 * 8) + piece(6 * state_bytes) + piece(3 * 18 * 140 * index_t{sizeof(T)});
  for (const index_t bytes : {released, released + more.bytes(1), released + more.bytes(2)}) {
    sb::gpu::workspace space(bytes);
    CAPTURE(bytes);
    REQUIRE(gru.difference_with(six_processors, &space,
                                [&](auto& layers) { CHECK(layers.fits() == (bytes > released)); }) == "");
  }
}

TEMPLATE_TEST_CASE("a GRU has the CPU's bits whatever room its workspace has", "", float, double) {
  check_every_workspace<TestType, sb::detail::gru_equations::reset_after>();
  check_every_workspace<TestType, sb::detail::gru_equations::reset_before>();
}

}  // namespace test
