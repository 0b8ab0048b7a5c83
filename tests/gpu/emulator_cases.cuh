// What only the emulator can show: the launches, failures of CUDA, and the need for each barrier.
#pragma once

#include <algorithm>
#include <map>

#include "either_side.cuh"
#include "habits_cases.cuh"
#include "plan_cases.cuh"
#include "recurrent/second_cell.hpp"

namespace test {

template <class Work>
std::vector<std::string> launches_of(Work work, const gpu_setup& setup) {
  emulator::runtime().launches.clear();
  REQUIRE(difference_from_cpu(work, {&setup, 1}) == "");
  return emulator::runtime().launches;
}

inline auto count_named(const std::vector<std::string>& launches, const std::string& name) {
  return std::ranges::count_if(launches, [&](const std::string& each) { return each.find(name) != std::string::npos; });
}

TEST_CASE("the steps of a GRU are one launch a layer if its weights fit on the chip") {
  for (const index_t hidden : {2, 256}) {
    const auto launches =
        launches_of(problems::gru_of<float>(1, {256, hidden, 2, 3, 32}, sb::reset::after), whole_device);
    CHECK(count_named(launches, "resident_layer") == 2);
  }
  CHECK(count_named(launches_of(problems::gru_of<float>(1, {8, 100, 1, 5, 3}, sb::reset::after), one_processor),
                    "gates_kernel") == 5);
}

TEST_CASE("all recurrent kernels run a cell with other gates and two states") {
  // Streaming four gates takes 77 KiB.
  gpu_setup roomier = one_processor;
  roomier.most.shared_bytes = 80 * 1024;
  for (const auto& [hidden, setup, kernel] : {std::tuple(9, whole_device, "resident_layer"),
                                              {70, six_processors, "resident_layer"},
                                              {70, one_processor, "gates_kernel"},
                                              {70, roomier, "streamed_layer"}}) {
    second_problem<float> expected(hidden);
    expected.run_in_plain_loops();
    second_problem<float> found(hidden);
    const auto host = found.views();
    mirror on(setup);
    sb::gpu::workspace least(
        device::network_scratch<float>::bytes("second cell", found.shape, host.input.steps(), host.input.batch()));
    auto q = sb::detail::gpu_access::queue("second cell", on.ctx, kernel[0] == 's' ? &least : nullptr);
    emulator::runtime().launches.clear();
    device::run_network<second_formula, float>(
        q, found.shape, on.layers(found.passes),
        {on(host.input), {on(host.states[0]), on(host.states[1])}, on(host.output), host.lengths});
    on.fetch();
    CHECK(count_named(emulator::runtime().launches, kernel) > 0);
    REQUIRE_SAME_BITS(bits(found.results()), expected.results());
  }
}

TEST_CASE("a product's shape chooses its tile") {
  const auto uses = [](index_t m, index_t n, index_t k, const gpu_setup& setup, const std::string& kernel) {
    return count_named(launches_of(problems::product<float>(3, m, n, k, sb::blocked), setup), kernel) == 1;
  };
  CHECK(uses(256, 256, 60, one_processor, "shapeILi128E"));
  CHECK(!uses(256, 256, 60, whole_device, "shapeILi128E"));
  CHECK(uses(600, 16, 60, one_processor, "shapeILi16E"));
  CHECK(uses(4, 4, 3000, whole_device, "join_kernel"));
}

TEST_CASE("a product of 1024^3 gives each thread more than 4 x 4 outputs, with or without scratch") {
  const auto q = sb::detail::gpu_access::queue("plan", whole_device.enter());
  for (const index_t partial_bytes : {index_t{0}, device::tuning::most_partial_bytes}) {
    const int chosen = device::plan_product<float>(q.limits(), {1024, 1024, 1024}, partial_bytes).tile;
    int outputs = 0;
    device::for_each_tile(device::tuning::float_tiles(), [&]<class Shape>(Shape /*shape*/, int place) {
      if (place == chosen) outputs = Shape::thread_rows * Shape::thread_cols;
    });
    CHECK(outputs > 16);
  }
}

TEST_CASE("a GRU whose weights fit on the chip takes a launch for each step if that is estimated to be faster") {
  using step = sb::detail::gru_equations::reset_after;
  auto q = sb::detail::gpu_access::queue("plan", whole_device.enter());
  const auto is_resident = [&](index_t batch) {
    return device::hoisted_layers<float, step>(q, {1024, batch, 4, 1}, {}).resident.has_value();
  };
  CHECK(is_resident(1));
  CHECK(!is_resident(64));
}

TEST_CASE("shapes choose the forms of batches, 16-bit products, convolutions and attention") {
  auto values = filled<float>(200000);
  auto halves = filled<sb::bfloat16>(4000, sb::bfloat16(0));
  mirror on(whole_device);
  const auto at = [data = on(values).data()](int first, const shape& sizes) {
    return sb::tensor_view(data + first, sizes);
  };
  const auto matrix = [&](int first, index_t rows, index_t cols) {
    return sb::detail::first_matrix(at(first, {rows, cols}));
  };
  const auto weight = sb::row_major(on(halves).data(), 40, 100);
  auto& launches = emulator::runtime().launches;
  const auto are = [&](const std::vector<std::string>& names) {
    const auto found = std::exchange(launches, {});
    CAPTURE(found);
    REQUIRE(found.size() == names.size());
    for (std::size_t i = 0; i < names.size(); ++i) CHECK_THAT(found[i], Catch::Contains(names[i]));
  };
  launches.clear();
  sb::gpu::gemm(on.ctx, at(0, {2, 1, 5, 6}), at(100, {3, 6, 7}), at(1000, {2, 3, 5, 7}));
  are({"tile_kernel"});
  sb::gpu::linear_forward(on.ctx, matrix(0, 2, 100), weight, {}, matrix(1000, 2, 40));
  are({"widening_kernel", "join_kernel"});
  sb::gpu::convolution_forward(on.ctx, at(0, {2, 3, 4, 4}), at(100, {5, 3, 1, 1}), {}, at(1000, {2, 5, 4, 4}));
  are({"tile_kernel"});
  sb::gpu::convolution_forward(on.ctx, at(0, {2, 3, 4}), at(100, {5, 3, 3}), {}, at(1000, {2, 5, 2}));
  are({"copy_kernel", "gather_patches", "tile_kernel", "place_outputs"});
  sb::gpu::convolution_forward(on.ctx, at(0, {2, 3, 4}), at(100, {3, 1, 3}), {}, at(1000, {2, 3, 2}), {.groups = 3});
  are({"direct_convolution"});
  sb::gpu::attention(on.ctx, matrix(0, 1, 8), matrix(0, 300, 8), matrix(0, 300, 8), matrix(9000, 1, 8));
  are({"scores_kernel", "weights_kernel", "weighing_kernel", "attention_outputs"});
  sb::gpu::attention(on.ctx, matrix(0, 9, 8), matrix(0, 9, 8), matrix(0, 9, 128), matrix(9000, 9, 128));
  are({"attention_kernelIfLi4E"});
  sb::gpu::key_value_cache<float> cache(on.ctx, {.batch = 2, .capacity = 9, .key_width = 8});
  cache.append(on.ctx, matrix(0, 7, 8), matrix(0, 7, 8), std::vector{3, 4});
  launches.clear();
  cache.attend(on.ctx, matrix(0, 2, 8), matrix(9000, 2, 8));
  are({"upload_kernel", "scores_kernel", "weights_kernel", "weighing_kernel", "attention_outputs"});
}

TEST_CASE("with a workspace, no call allocates") {
  pipeline work(whole_device);
  sb::gpu::workspace space(1 << 20);
  const int before = emulator::runtime().stream_ordered_allocations;
  work.queue(sb::gpu::context({.stream = stream(), .scratch = &space}));
  CHECK(emulator::runtime().stream_ordered_allocations == before);
  work.queue(sb::gpu::context({.stream = stream()}));
  CHECK(emulator::runtime().stream_ordered_allocations >= before + 5);
}

TEST_CASE("every failure of CUDA becomes an exception that names it, and leaks nothing") {
  pipeline work(whole_device);
  require_cuda(cudaDeviceSynchronize());
  const std::size_t allocations = emulator::live_allocations();
  int failures = 0;
  for (;; ++failures) {
    emulator::runtime().calls_until_failure = failures;
    const std::string error =
        error_of<sb::gpu::cuda_error>([&] { work.queue(sb::gpu::context({.stream = stream()})); });
    if (std::exchange(emulator::runtime().calls_until_failure, -1) >= 0) break;
    REQUIRE_THAT(error, Catch::Contains("CUDA failed to") && Catch::Contains("(cudaErrorLaunchFailure)"));
    require_cuda(cudaDeviceSynchronize());
    REQUIRE(emulator::live_allocations() == allocations);
  }
  CHECK(failures > 40);
}

TEST_CASE("no device, or another one, is an error") {
  float values[2] = {};
  mirror on(whole_device);
  const auto x = on(values);
  emulator::runtime().devices = 0;
  CHECK_THAT(error_of<sb::gpu::cuda_error>([] { sb::gpu::context(); }),
             Catch::Contains("failed to find a device") && Catch::Contains("cudaErrorNoDevice"));
  emulator::runtime().devices = 2;
  emulator::runtime().current_device = 1;
  CHECK_REFUSED(sb::gpu::exp(on.ctx, x, x), "the context is for device 0, but device 1 is current");
  CHECK_REFUSED(sb::gpu::exp(sb::gpu::context(), x, x), "x is 2 long: it is on another device");
  emulator::runtime() = {};
}

TEST_CASE("removing any barrier gives wrong bits") {
  std::vector<std::function<bool()>> checks;
  const auto add = [&](auto work, gpu_setup setup) {
    for (setup.order = 0; setup.order < 2; ++setup.order)
      checks.emplace_back([=] { return difference_from_cpu(work, {&setup, 1}).empty(); });
  };
  add(problems::line_sums<float>(2, 30, 3000), one_processor);
  add(problems::rows<float>(1, 1, 2, 3000), one_processor);
  add(problems::product<float>(3, 16, 200, 70, sb::blocked), one_processor);
  add(problems::attention_of<float>(2, {1, 1, 16, 70, 20, 8}), one_processor);
  add(problems::gru_of<float>(1, {5, 20, 1, 3, 8}, sb::reset::before), one_processor);
  add(problems::gru_of<float>(1, {20, 100, 1, 3, 8}, sb::reset::after), six_processors);

  emulator::schedule& schedule = emulator::current_schedule();
  std::map<std::string, std::vector<std::function<bool()>>> checks_that_reach;
  for (const auto& check : checks) {
    schedule.barriers.clear();
    REQUIRE(check());
    for (const std::string& barrier : schedule.barriers) checks_that_reach[barrier].push_back(check);
  }
  CHECK(checks_that_reach.size() == SAMEBITS_BARRIER_COUNT);
  for (const auto& [barrier, reaching] : checks_that_reach) {
    CAPTURE(barrier);
    schedule.removed_barrier = barrier;
    CHECK(!std::ranges::all_of(reaching, [](const auto& check) { return check(); }));
  }
  schedule.removed_barrier.clear();
}

}  // namespace test
