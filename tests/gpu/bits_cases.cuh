// The GPU's bits, against the vectors and against the CPU's.
#pragma once

#include <algorithm>

#include "attention/grouped_case.hpp"
#include "conformance/vectors.hpp"
#include "problems.cuh"

namespace test {

#define REQUIRE_CPU_BITS(...) REQUIRE(difference_from_cpu(problems::__VA_ARGS__) == "")

TEST_CASE("the conformance vectors hold with every launch shape") {
  const auto lines = conformance::read_lines(SAMEBITS_TESTS_DIR "/vectors");
  for (const gpu_setup& setup : gpu_setups) {
    CAPTURE(setup.name);
    CHECK(conformance::check(setup, lines, mode::usual) == "");
  }
}

TEMPLATE_TEST_CASE("sums and statistics have the CPU's bits", "", float, double) {
  random rng(61);
  for (std::uint64_t round = 0; round < 24; ++round) {
    const index_t count = round % 20 == 0 ? rng.between(60000, 300000) : hard_length(rng);
    CAPTURE(round, count);
    REQUIRE_CPU_BITS(sums<TestType>(round, count));
    REQUIRE_CPU_BITS(line_sums<TestType>(round, rng.between(0, round % 20 == 0 ? 3 : 9), count));
  }
}

TEMPLATE_TEST_CASE("random numbers have the CPU's bits", "", float, double) {
  using T = TestType;
  random rng(60);
  for (int round = 0; round < 18; ++round) {
    const std::array shape = {rng.between(0, 3), rng.between(0, 4), rng.between(0, 200)};
    const auto values = rng.values<T>(shape[0] * shape[1] * shape[2], 0, 2);
    const std::vector<index_t> ids = {7, -1, INT64_MAX, 0};
    const placed expected(rng, values, shape);
    const placed found(rng, values, shape);
    const auto draw = [&, first = rng.between(0, 3)](const auto& ctx, sb::sample_ids rows, sb::sequence_view<T> y) {
      if (round % 3 == 0) random_uniform(ctx, {1, 2, 3}, rows, y, {-1, 2, first});
      if (round % 3 == 1) random_normal(ctx, {1, 2, 3}, rows, y, {-1, 2, first});
      if (round % 3 == 2) dropout(ctx, {1, 2, 3}, rows, y, y, {0.3, first});
    };
    draw(sb::context(), part(ids, 0, shape[1]), expected.sequence());
    mirror on(gpu_setups[round / 3 % std::ssize(gpu_setups)]);
    draw(on.ctx, std::span(on(ids).data(), static_cast<std::size_t>(shape[1])), on(found.sequence()));
    on.fetch();
    REQUIRE(difference(found.result(), expected.result()) == "");
  }
}

TEST_CASE("an exact float sum survives its fullest bins") {
  // On one processor, a thread would get more terms than a bin holds. Each is its bin's largest, but for the least.
  const float largest = std::nextafter(2.0F, 0.0F);
  const float least = std::nextafter(0x1p-15F, 1.0F);
  constexpr index_t length = 256 * (index_t{1} << 14) + 1024;
  auto row = filled(length, largest);
  std::fill_n(row.begin(), 256, least);
  row.back() = -static_cast<float>(static_cast<double>(largest) * length);
  std::vector<float> out(13);
  const gpu_setup setup = one_processor;
  row_sums(setup, sb::strided(row.data(), 13, length, 0, 1), sb::vector_view<float>(out), sb::exact);
  REQUIRE_SAME_BITS(bits(out), filled(13, sb::sum(row, sb::exact)));
}

TEMPLATE_TEST_CASE("blocked products have the CPU's bits", "", float, double) {
  random rng(62);
  for (std::uint64_t round = 0; round < 70; ++round) {
    const auto side = [&] {
      return rng.pick<index_t>({rng.between(0, 5), rng.between(5, 33), rng.between(33, 140), 64 * rng.between(1, 4)});
    };
    const index_t m = side();
    const index_t n = side();
    const auto k = rng.pick<index_t>({rng.between(0, 40), 256, rng.between(250, m * n > 9000 ? 300 : 800)});
    CAPTURE(round, m, n, k);
    REQUIRE_CPU_BITS(product<TestType>(round, m, n, k, sb::blocked));
  }
  // More than one band of tiles, and more blocks of k than scratch holds at once.
  REQUIRE_CPU_BITS(product<TestType>(1, 1100, 130, 9, sb::blocked));
  if (sizeof(TestType) == 8)
    REQUIRE(difference_from_cpu(problems::product<TestType>(2, 500, 500, 2100, sb::blocked), {&whole_device, 1}) == "");
}

TEMPLATE_TEST_CASE("exact products have the CPU's bits", "", float, double) {
  random rng(63);
  for (std::uint64_t round = 0; round < 150; ++round) {
    const index_t m = rng.between(0, round % 10 == 0 ? 70 : 12);
    const index_t n = rng.between(0, round % 15 == 0 ? 70 : 12);
    const index_t k = m * n < 20 && rng.one_in(2) ? hard_length(rng) : rng.between(0, 70);
    CAPTURE(round, m, n, k);
    REQUIRE_CPU_BITS(product<TestType>(round, m, n, k, sb::exact));
  }
}

TEMPLATE_TEST_CASE("elementwise operations have the CPU's bits", "", float, double) {
  random rng(64);
  for (std::uint64_t round = 0; round < 20; ++round) {
    CAPTURE(round);
    REQUIRE_CPU_BITS(elementwise<TestType>(round, {rng.between(1, 3), rng.between(0, 4), rng.between(0, 900)}));
  }
}

TEMPLATE_TEST_CASE("row operations have the CPU's bits", "", float, double) {
  random rng(65);
  for (std::uint64_t round = 0; round < 40; ++round) {
    const index_t width = round == 0 ? 40000 : hard_length(rng);
    CAPTURE(round, width);
    REQUIRE_CPU_BITS(
        rows<TestType>(round, rng.between(1, 2), rng.between(round == 0 ? 1 : 0, width < 100 ? 12 : 2), width));
  }
}

TEMPLATE_TEST_CASE("attention has the CPU's bits", "", float, double) {
  random rng(66);
  for (std::uint64_t round = 0; round < 48; ++round) {
    const bool many_keys = round % 6 == 0;
    const problems::attention_sizes sizes = {
        many_keys ? 1 : rng.between(1, 2),         many_keys ? 1 : rng.between(1, 3),
        rng.between(0, many_keys ? 6 : 36),        many_keys ? rng.between(250, 3300) : rng.between(0, 70),
        rng.between(0, round % 6 == 1 ? 300 : 20), rng.between(0, round % 6 == 2 ? 140 : 20)};
    CAPTURE(round);
    REQUIRE_CPU_BITS(attention_of<TestType>(round, sizes));
  }
}

TEMPLATE_TEST_CASE("grouped heads, shared rows and windows have the CPU's bits", "", float, double) {
  using T = TestType;
  random rng(68);
  for (int round = 0; round < 12; ++round) {
    const auto c = grouped_case<T>::random(rng, round);
    CAPTURE(round);
    REQUIRE(difference_from_cpu([&](const auto& ctx) { return c.run(ctx, rng); }) == "");
  }
  auto values = rng.values<T>(5 * 6 * 8);
  const auto shared_rows = [&](const auto& ctx) {
    std::vector<T> out(values.size());
    const auto keys = sb::time_major(values.data(), 9, 2, 8);
    attention(ctx, sb::time_major(values.data(), 5, 6, 8), keys, keys, sb::time_major(out.data(), 5, 6, 8),
              sb::attention_options<T>{.batch_group = 3});
    return bits(out);
  };
  REQUIRE(difference_from_cpu(shared_rows) == "");
}

TEMPLATE_TEST_CASE("a GRU has the CPU's bits", "", float, double) {
  random rng(67);
  for (std::uint64_t round = 0; round < 60; ++round) {
    const bool wide = round % 15 < 2;
    const problems::gru_sizes sizes = {
        rng.between(0, rng.one_in(4) ? 300 : 20), wide ? rng.between(257, 270) : rng.between(0, rng.one_in(2) ? 70 : 6),
        wide ? 1 : rng.between(1, 3), rng.between(0, 4), rng.between(0, !wide && rng.one_in(3) ? 70 : 6)};
    CAPTURE(round);
    REQUIRE_CPU_BITS(gru_of<TestType>(round, sizes, round % 2 == 0 ? sb::reset::after : sb::reset::before));
  }
  // More lengths than one launch carries, and more rows than the blocks hold at once.
  for (std::uint64_t seed = 0; seed < 3; ++seed)
    REQUIRE_CPU_BITS(gru_of<TestType>(seed, {3, 9, 1, 3, 1100}, sb::reset::after));
}

}  // namespace test
