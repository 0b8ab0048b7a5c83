// Exact gradients that store the limbs in use: any range of values, the exchange of windows, and a lack of memory.
#include <algorithm>

#include <samebits/training.hpp>

#include "reference/exact.hpp"
#include "support/harness.hpp"
#include "support/modes.hpp"
#include "support/random.hpp"

using test::index_t;

namespace {

/// Samples x width, with exponents that spread over `span`.
template <class T>
struct factor {
  factor(test::random& rng, index_t samples, index_t width, index_t span, int specials = 0)
      : values(rng.values<T>(samples * width, 0, specials)), view(sb::row_major(values.data(), samples, width)) {
    for (T& value : values)
      value = rng.one_in(9) ? 0 : std::ldexp(value, static_cast<int>(rng.between(-span * 5 / 9, span * 4 / 9)));
    if (rng.one_in(3)) view = sb::transposed(sb::row_major(values.data(), width, samples));
  }
  factor(const factor&) = delete;

  std::vector<T> column(index_t j) const {
    auto all = test::filled<T>(view.rows());
    for (index_t k = 0; k < view.rows(); ++k) all.data()[k] = view(k, j);
    return all;
  }

  std::vector<T> values;
  sb::matrix_view<const T> view;
};

template <class T>
std::vector<T> outer_sums(const factor<T>& dy, const factor<T>& x) {
  std::vector<T> all;
  for (index_t i = 0; i < dy.view.cols(); ++i) {
    for (index_t j = 0; j < x.view.cols(); ++j) all.push_back(reference::exact_sum(dy.column(i), x.column(j)));
  }
  return all;
}

template <class T>
std::vector<T> rounded_sums(const sb::gradient_accumulator<T>& sums, const sb::context& ctx = {}) {
  auto out = test::filled<T>(sums.rows() * sums.cols(), 7);
  sums.round_to(ctx, out);
  return out;
}

}  // namespace

TEMPLATE_TEST_CASE("exact gradients equal the reference for any range, in any floating-point mode", "", float, double) {
  using T = TestType;
  test::random rng(5);
  const index_t whole_range = sizeof(T) == 4 ? 270 : 2100;
  for (const index_t span :
       {index_t{0}, index_t{12}, index_t{30}, index_t{55}, index_t{90}, whole_range, whole_range}) {
    const auto samples = rng.pick<index_t>({1, 2, 40, 257, 300});
    const factor<T> dy(rng, samples, rng.pick<index_t>({1, 5, 18}), span, span == 30 ? 3 : 0);
    const factor<T> x(rng, samples, samples > 40 ? 19 : rng.pick<index_t>({1, 64, 200}), span, span == 30 ? 3 : 0);
    const factor<T> other(rng, samples, x.view.cols(), span, span == 12 ? 5 : 0);
    const auto expected = outer_sums(dy, x);
    std::vector<T> columns;
    std::vector<T> products;
    for (index_t j = 0; j < x.view.cols(); ++j) {
      columns.push_back(reference::exact_sum(other.column(j)));
      products.push_back(reference::exact_sum(x.column(j), other.column(j)));
    }
    std::size_t turn = 0;
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(span, samples, dy.view.cols(), x.view.cols(), turn);
      std::vector<T> found[4];
      {
        const test::scoped_mode set(test::all_modes[turn++ % std::size(test::all_modes)]);
        sb::gradient_accumulator<T> outer(dy.view.cols(), x.view.cols());
        outer.add_outer_products(ctx, dy.view, x.view);
        found[0] = rounded_sums(outer, ctx);
        sb::gradient_accumulator<T> row(1, x.view.cols());
        row.add_sums(ctx, other.view);
        found[1] = rounded_sums(row, ctx);
        row.clear();
        row.add_rows(ctx, test::filled<int>(samples), other.view);
        found[2] = rounded_sums(row, ctx);
        row.clear();
        row.add_elementwise_products(ctx, x.view, other.view);
        found[3] = rounded_sums(row, ctx);
      }
      REQUIRE_SAME_BITS(test::bits(found[0]), expected);
      REQUIRE_SAME_BITS(test::bits(found[1]), columns);
      REQUIRE_SAME_BITS(test::bits(found[2]), columns);
      REQUIRE_SAME_BITS(test::bits(found[3]), products);
    }
  }
}

TEST_CASE("the levels of an exact gradient hold the worst terms that their number is chosen for") {
  // All terms but one round the same way by nearly half a unit, and that one has the lowest bit.
  test::random rng(8);
  for (int low = 0; low < 150; ++low) {
    factor<float> dy(rng, 256, 2, 0);
    factor<float> x(rng, 256, 2, 0);
    dy.view = sb::row_major(dy.values.data(), 256, 2);
    x.view = sb::row_major(x.values.data(), 256, 2);
    std::ranges::fill(dy.values, std::ldexp(0x1.fffffep-1F, -(low % 2 == 0 ? 25 : low / 2)));
    std::ranges::fill(x.values, std::ldexp(0x1.fffffap-1F, -(low % 2 == 0 ? 25 : low / 2 % 26)));
    for (factor<float>* each : {&dy, &x}) {
      each->values[0] = each->values[1] = 0.999F;
      each->values[510] = each->values[511] = std::ldexp(0x1.000002p0F, -(low + (each == &x ? 1 : 0)) / 2);
    }
    for (const sb::context& ctx : test::contexts()) {
      // Taking all but the last term away again, one by one, leaves every lost bit in view.
      sb::gradient_accumulator<float> sums(2, 2);
      sums.add_outer_products(ctx, dy.view, x.view);
      const float minus[] = {-dy.values[0], -dy.values[2]};
      const float counts[] = {1, 254};
      for (int i = 0; i < 2; ++i) {
        sums.add_elementwise_products(ctx, sb::strided(minus + i, static_cast<index_t>(counts[i]), 4, 0, 0),
                                      sb::strided(&x.view(i, 0), static_cast<index_t>(counts[i]), 4, 0, 0));
      }
      CAPTURE(low);
      REQUIRE_SAME_BITS(test::bits(rounded_sums(sums, ctx)),
                        test::filled(4, reference::exact_sum<float>({dy.values[510]}, {x.values[510]})));
    }
  }
}

TEST_CASE("an exact gradient rounds ties, subnormals and overflows once, and carries") {
  const std::vector<std::vector<float>> cases = {{1, 0x1p-24F},
                                                 {1, 0x1p-24F, 0x1p-140F},
                                                 {1 + 0x1p-23F, 0x1p-24F, -0x1p-140F},
                                                 {0x1p100F, -0x1p100F, 0x1p-149F},
                                                 {0x1p5F, -0x1p-19F, -0x1p-120F},
                                                 {0x1.fffffep127F, 0x1p103F},
                                                 {0x1.fffffep127F, 0x1p103F, -0x1p-149F},
                                                 test::filled(90, 0x1.fffffep6F),
                                                 {-1, 1}};
  for (const sb::context& ctx : test::contexts()) {
    for (const std::vector<float>& terms : cases) {
      for (const float scale : {1.0F, -0.5F}) {
        sb::gradient_accumulator<float> sums(1, 70);
        for (const float& term : terms)
          sums.add_elementwise_products(ctx, sb::strided(&term, 1, 70, 0, 0), sb::strided(&scale, 1, 70, 0, 0));
        const float expected = reference::exact_sum(terms, test::filled(std::ssize(terms), scale));
        REQUIRE_SAME_BITS(test::bits(rounded_sums(sums, ctx)), test::filled(70, expected));
      }
    }
  }
}

TEMPLATE_TEST_CASE("exact gradients merge by their windows, and at places", "", float, double) {
  using T = TestType;
  test::random rng(6);
  for (const index_t span : {3, 200}) {
    const factor<T> dy(rng, 12, 5, span, span == 3 ? 0 : 6);
    const factor<T> x(rng, 12, 30, span);
    std::vector parts(4, sb::gradient_accumulator<T>(5, 30));
    for (index_t k = 0; k < 12; ++k)
      parts.data()[k % 3].add_outer_products(dy.view.slice_rows(k, 1), x.view.slice_rows(k, 1));
    std::vector<std::uint8_t> windows = parts[3].used_windows();
    for (auto& part : parts) std::ranges::transform(windows, part.used_windows(), windows.begin(), std::ranges::max);
    auto totals = test::filled<std::int64_t>(parts[0].size_of_windows(windows));
    for (auto& part : parts) {
      auto own = totals;
      part.copy_windows(windows, own);
      std::ranges::transform(totals, own, totals.begin(), std::plus());
    }
    CHECK_REFUSED(parts[0].copy_windows(parts[3].used_windows(), {}), "leave out limbs that are in use");
    CHECK_REFUSED(parts[0].set_windows(windows, {}), "totals is 0 long");
    CHECK_REFUSED(parts[0].size_of_windows({}), "windows is 0 long");
    CHECK_REFUSED(parts[0].size_of_windows(test::filled<std::uint8_t>(9, 200)), "does not give");
    parts[0].set_windows(windows, totals);
    auto expected = outer_sums(dy, x);
    REQUIRE_SAME_BITS(test::bits(rounded_sums(parts[0])), expected);

    // As if 1024 accumulators had each held a share of that.
    for (std::int64_t& total : totals) total *= 1024;
    parts[1].set_windows(windows, totals);
    parts[2] = parts[0];
    for (int i = 0; i < 10; ++i) parts[2].merge(parts[2]);
    REQUIRE_SAME_BITS(test::bits(rounded_sums(parts[1])), rounded_sums(parts[2]));
    windows = parts[1].used_windows();
    totals.resize(static_cast<std::size_t>(parts[1].size_of_windows(windows)));
    parts[1].copy_windows(windows, totals);
    CHECK(std::ranges::all_of(totals, [](std::int64_t each) { return std::abs(each) <= std::int64_t{1} << 50; }));

    std::vector<int> places(150);
    for (int e = 0; e < 150; ++e) places.data()[e] = e < 64 ? 128 + e : 149 - e;
    sb::gradient_accumulator<T> moved(1, 192);
    moved.merge(parts[0], places);
    auto wanted = test::filled<T>(192);
    for (int e = 0; e < 150; ++e) wanted.data()[places.data()[e]] = expected.data()[e];
    REQUIRE_SAME_BITS(test::bits(rounded_sums(moved)), wanted);
    places[3] = 192;
    CHECK_REFUSED(moved.merge(parts[0], places), "places[3] is 192");
  }
}

TEMPLATE_TEST_CASE("an exact gradient that is doubled again and again is refused in the end", "", float, double) {
  const TestType largest = std::numeric_limits<TestType>::max();
  sb::gradient_accumulator<TestType> sums(1, 1);
  sums.add_elementwise_products(sb::row_major(&largest, 1, 1), sb::row_major(&largest, 1, 1));
  for (int i = 0; i < 64; ++i) sums.merge(sums);
  CHECK_REFUSED(for (int i = 0; i < 64; ++i) sums.merge(sums), "beyond the range of 2^64 terms");
  CHECK(rounded_sums(sums)[0] == std::numeric_limits<TestType>::infinity());
}

TEMPLATE_TEST_CASE("a gradient's memory follows its terms", "", float, double) {
  using T = TestType;
  test::random rng(7);
  const factor<T> rows(rng, 6, 100, 0);
  const std::vector indices = {9, 40000, 9, 70, 3, 49999};
  for (auto sums : {sb::gradient_accumulator<T>(50000, 100), sb::gradient_accumulator<T>(50000, 100, sb::ordered{1})}) {
    sums.add_rows(indices, rows.view);
    CHECK(sums.bytes() < 50000 * 100);
  }
  sb::gradient_accumulator<T> sums(16, 64);
  const auto step = [&](index_t span, int specials) {
    sums.clear();
    sums.add_outer_products(factor<T>(rng, 30, 16, span, specials).view, factor<T>(rng, 30, 64, span).view);
    return sums.bytes() / (16 * 64);
  };
  CHECK(step(sizeof(T) == 4 ? 270 : 2100, 30) < sb::exact_matrix<T>::limbs_per_element * 8);
  step(0, 0);
  CHECK(step(0, 0) < (sizeof(T) == 4 ? 32 : 48));
}

TEST_CASE("an exact gradient that lacks memory says what it needs, and gives no result until it is cleared") {
  test::random rng(9);
  const factor<float> dy(rng, 3, 256, 0);
  sb::gradient_accumulator<float> whole(1, 256);
  whole.add_sums(sb::row_major(dy.values.data(), 3, 256));
  sb::gradient_accumulator<float> sums(1, 256);
  const auto error_of = [](auto call) {
    test::fail_allocation_after(1);
    return test::error_of<sb::memory_error>(call);
  };
  CHECK_THAT(error_of([&] { sums.merge(whole); }), Catch::Matches(".* of 256 elements needs [0-9]+ bytes.*"));
  CHECK(test::bits(rounded_sums(sums)) == test::filled<std::uint32_t>(256));
  sums = {1, 256};
  CHECK_THAT(error_of([&] { sums.add_sums(sb::row_major(dy.values.data(), 3, 256)); }), Catch::Contains("needs about"));
  CHECK_THROWS_AS(rounded_sums(sums), sb::memory_error);
  CHECK_THROWS_AS(whole.merge(sums), std::bad_alloc);
  CHECK_THROWS_AS(sums.used_windows(), sb::memory_error);
  sums.clear();
  sums.merge(whole);
  REQUIRE_SAME_BITS(test::bits(rounded_sums(sums)), rounded_sums(whole));
}

TEST_CASE("ordered gradients merge by their parts, with all their rows or only some") {
  test::random rng(10);
  const factor<float> dy(rng, 11, 3, 20);
  const factor<float> x(rng, 11, 4, 20);
  const auto indices = std::vector{2, 0, 2, 2, 1, 1, 0, 2, 2, 2, 0};
  const sb::gradient_accumulator<float> empty(3, 4, sb::ordered{2});
  std::vector ranks(3, empty);
  std::vector<std::vector<float>> groups;
  for (const index_t first : {0, 2, 4, 6, 8, 10}) {
    const index_t count = std::min<index_t>(2, 11 - first);
    const auto add = [&](sb::gradient_accumulator<float> sums, index_t at) {
      first % 6 == 2 ? sums.add_outer_products(dy.view.slice_rows(first, count), x.view.slice_rows(first, count), {at})
                     : sums.add_rows(test::part(indices, first, count), x.view.slice_rows(first, count), {at});
      return sums;
    };
    groups.push_back(rounded_sums(add(empty, 0)));
    auto& rank = ranks[first == 4 ? 1 : first > 6 ? 2 : 0];
    rank = add(rank, first);
  }
  auto total = empty;
  auto values = test::filled<float>(12);
  for (auto& rank : ranks) {
    for (const sb::sample_range part : rank.parts()) {
      rank.copy_part(part, values);
      total.add_part(part, values);
    }
  }
  for (std::size_t e = 0; e < 12; ++e)
    values[e] = ((groups[0][e] + groups[1][e]) + (groups[2][e] + groups[3][e])) + (groups[4][e] + groups[5][e]);
  REQUIRE_SAME_BITS(test::bits(rounded_sums(total)), values);
  ranks[0].merge(ranks[2]);
  ranks[0].merge(ranks[1]);
  REQUIRE_SAME_BITS(test::bits(rounded_sums(ranks[0])), values);
  CHECK_REFUSED(total.add_part({14, 18}, values), "not one of the parts");
  CHECK_REFUSED(total.add_part({0, 2}, values), "already");
  CHECK_REFUSED(total.copy_part({0, 2}, values), "not one of the parts");
  CHECK_REFUSED(sb::gradient_accumulator<float>(1, 1).parts(), "has no parts");
}
