// Runs on every rank of an MPI job, with any number of ranks.
#define CATCH_CONFIG_RUNNER
#include <samebits/interop/mpi.hpp>
#include <samebits/permutation.hpp>

#include "resource_cases.hpp"
#include "support/assertions.hpp"
#include "support/modes.hpp"

using test::index_t;
using test::rank;
using test::ranks;

namespace {

std::string collective_error_of(const std::function<void()>& call) {
  return test::error_of<sb::mpi::collective_error>([&] { call(); });
}

/// Terms that a plain sum gets wrong.
template <class T>
std::vector<T> spread_values(std::uint64_t seed, index_t count) {
  test::random rng(seed);
  auto values = rng.values<T>(count);
  for (T& value : values) value = test::scaled(value, static_cast<int>(rng.between(-30, 30)));
  return values;
}

/// The default context is made once, so this must come before any other call.
bool one_ranks_unusable_isa_reaches_all() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread of ours has started.
  const char* const found = std::getenv("SAMEBITS_ISA");
  const std::string usual = found == nullptr ? "" : found;
  if (rank == ranks - 1) setenv("SAMEBITS_ISA", "abacus", 1);
  std::vector<float> x(4, 1);
  const std::string messages[] = {collective_error_of([&] { sb::mpi::sum(MPI_COMM_WORLD, x); }),
                                  collective_error_of([&] { sb::mpi::dot(MPI_COMM_WORLD, x, x); }),
                                  collective_error_of([&] { sb::mpi::all_reduce(MPI_COMM_WORLD, x); })};
  found == nullptr ? unsetenv("SAMEBITS_ISA") : setenv("SAMEBITS_ISA", usual.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
  return std::ranges::all_of(messages,
                             [](const std::string& each) { return each.find("abacus") != std::string::npos; });
}

}  // namespace

TEMPLATE_TEST_CASE("sums and dot products have the bits of one rank", "", float, double) {
  using T = TestType;
  for (const index_t count : {0, 2, 5000}) {
    auto x = spread_values<T>(1, count);
    const auto y = spread_values<T>(2, count);
    const sb::shard own = sb::shard_of(count, ranks, rank);
    const auto part = [&](const std::vector<T>& all) { return test::part(all, own.first, own.count); };
    CHECK(test::bits(sb::mpi::sum(MPI_COMM_WORLD, part(x))) == test::bits(sb::sum(x, sb::exact)));
    CHECK(test::bits(sb::mpi::dot(MPI_COMM_WORLD, part(x), part(y))) == test::bits(sb::dot(x, y, sb::exact)));
    if (count == 0) continue;
    x.front() = INFINITY;
    x.back() = -INFINITY;
    CHECK(test::bits(sb::mpi::sum(MPI_COMM_WORLD, part(x))) == test::bits(sb::sum(x, sb::exact)));
  }
}

TEMPLATE_TEST_CASE("an all-reduce is the sum of each element over the ranks", "", float, double) {
  using T = TestType;
  for (const index_t count : {0, 1, 7, 140001}) {
    const auto all = spread_values<T>(3, ranks * count);
    const auto under = [&](auto... method) {
      auto expected = test::filled<T>(count);
      sb::col_sums(sb::row_major(all.data(), ranks, count), expected, std::get<0>(std::tuple(method..., sb::exact)));
      test::random rng(4);
      const test::placed own(rng, test::part(all, rank * count, count));
      if (count == 1) CHECK(sb::mpi::all_reduce(MPI_COMM_WORLD, own.vector()[0], method...) == expected[0]);
      sb::mpi::all_reduce(MPI_COMM_WORLD, own.vector(), method...);
      CHECK(test::difference(own.result(), test::bits(expected)) == "");
    };
    under();
    under(sb::pairwise);
  }
}

TEMPLATE_TEST_CASE("gradient accumulators have the bits of one rank, also if a rank has no samples", "", float,
                   double) {
  using T = TestType;
  for (const index_t batch : {0, 1, 3, 45}) {
    const auto dy = spread_values<T>(5, batch * 3);
    const auto x = spread_values<T>(6, batch * 2);
    for (auto shared : {sb::gradient_accumulator<T>(3, 2), sb::gradient_accumulator<T>(3, 2, sb::ordered{2})}) {
      auto alone = shared;
      const sb::shard own = sb::shard_of(batch, ranks, ranks - 1 - rank, shared.group());
      alone.add_outer_products(sb::row_major(dy.data(), batch, 3), sb::row_major(x.data(), batch, 2));
      shared.add_outer_products(sb::row_major(dy.data(), batch, 3).slice_rows(own.first, own.count),
                                sb::row_major(x.data(), batch, 2).slice_rows(own.first, own.count), {own.first});
      {
        const test::scoped_mode set(test::mode::upward);
        sb::mpi::all_reduce(MPI_COMM_WORLD, shared);
      }
      std::vector<T> results[] = {test::filled<T>(6), test::filled<T>(6)};
      alone.round_to(results[0]);
      shared.round_to(results[1]);
      CHECK(test::bits(results[0]) == test::bits(results[1]));
    }
  }
}

TEST_CASE("the gradients of an embedding merge, although the ranks have other rows") {
  const auto dy = spread_values<float>(5, 9 * 70);
  const auto rows = sb::row_major(dy.data(), 9, 70);
  const std::vector indices = {7, 0, 7, 3, 99, 3, 50, 7, 1};
  for (auto shared :
       {sb::gradient_accumulator<float>(100, 70), sb::gradient_accumulator<float>(100, 70, sb::ordered{2})}) {
    auto alone = shared;
    const sb::shard own = sb::shard_of(9, ranks, rank, shared.group());
    alone.add_rows(indices, rows);
    shared.add_rows(test::part(indices, own.first, own.count), rows.slice_rows(own.first, own.count), {own.first});
    sb::mpi::all_reduce(MPI_COMM_WORLD, shared);
    std::vector<float> results[] = {test::filled<float>(7000), test::filled<float>(7000)};
    alone.round_to(results[0]);
    shared.round_to(results[1]);
    CHECK(test::bits(results[0]) == test::bits(results[1]));
  }
}

TEMPLATE_TEST_CASE("a batch norm's statistics and gradients have the bits of one rank", "", float, double) {
  using T = TestType;
  for (const index_t batch : {1, 7}) {
    const auto values = spread_values<T>(7, batch * 30);
    const sb::tensor_view x(values.data(), {batch, 3, 5});
    const sb::tensor_view dy(values.data() + batch * 15, {batch, 3, 5});
    const sb::shard own = sb::shard_of(batch, ranks, rank);
    const auto results = [&](bool shared) {
      auto all = test::filled<T>(9 + batch * 15);
      const auto parameters = sb::row_major(all.data(), 3, 3);
      const sb::tensor_view dx(all.data() + 9, {batch, 3, 5});
      const auto part = [&](const auto& whole) { return whole.slice(0, own.first, own.count); };
      sb::gradient_accumulator<T> weight(1, 3);
      if (shared) {
        sb::mpi::batch_statistics({}, MPI_COMM_WORLD, part(x), parameters.row(0), parameters.row(1));
        sb::mpi::batch_norm_backward({}, MPI_COMM_WORLD, part(x), {parameters.row(0), parameters.row(1)}, part(dy),
                                     part(dx), {&weight});
        sb::mpi::all_reduce(MPI_COMM_WORLD, weight);
        sb::mpi::all_reduce(MPI_COMM_WORLD, sb::strided(dx.data(), batch * 15, 1));
      } else {
        sb::batch_statistics(x, parameters.row(0), parameters.row(1));
        sb::batch_norm_backward(x, {parameters.row(0), parameters.row(1)}, dy, dx, {&weight});
      }
      weight.round_to(parameters.row(2));
      return test::bits(all);
    };
    CHECK(results(true) == results(false));
  }
  if (ranks == 1) return;
  auto values = test::filled<T>(9);
  const auto rows = sb::row_major(values.data(), 3, 3).slice_cols(0, rank == 0 ? 2 : 3);
  CHECK_THROWS_AS(
      sb::mpi::batch_statistics({}, MPI_COMM_WORLD, sb::tensor_view(rows.slice_rows(0, 1)), rows.row(1), rows.row(2)),
      sb::mpi::collective_error);
}

TEST_CASE("one rank's error reaches all, and they can go on") {
  const bool odd_one = rank == ranks - 1;
  const std::string from = "rank " + std::to_string(ranks - 1) + ": ";
  std::vector<float> x(4, 1);
  CHECK_THAT(collective_error_of([&] { sb::mpi::dot(MPI_COMM_WORLD, x, test::filled<float>(odd_one ? 3 : 4)); }),
             Catch::StartsWith(from + "samebits::mpi::dot: x is 4 long"));
  CHECK(collective_error_of([&] {
          sb::mpi::together(MPI_COMM_WORLD, [&] {
            if (odd_one) throw std::runtime_error("no data");
            sb::mpi::all_reduce(MPI_COMM_WORLD, x);
          });
        }) == from + "no data");
  CHECK_REFUSED(sb::mpi::sum(MPI_COMM_NULL, x), "MPI_COMM_NULL");
  CHECK(sb::mpi::sum(MPI_COMM_WORLD, x) == static_cast<float>(4 * ranks));
}

TEST_CASE("ranks that disagree are all told on what") {
  if (ranks == 1) return;
  using Catch::Contains;
  const bool odd_one = rank == 1;
  std::vector<float> x(odd_one ? 3 : 4, 1);
  CHECK_THAT(collective_error_of([&] { sb::mpi::all_reduce(MPI_COMM_WORLD, x); }),
             Contains("the length or number of columns, from 3 to 4"));
  CHECK(x[0] == 1);
  CHECK_THAT(
      collective_error_of([&] { odd_one ? sb::mpi::sum(MPI_COMM_WORLD, x) : sb::mpi::dot(MPI_COMM_WORLD, x, x); }),
      Contains("which call comes next"));
  CHECK_THAT(collective_error_of([&] {
               return odd_one ? sb::mpi::all_reduce(MPI_COMM_WORLD, 1.0F) : sb::mpi::all_reduce(MPI_COMM_WORLD, 1.0);
             }),
             Contains("the bytes of an element"));
  CHECK_THAT(collective_error_of([&] { sb::mpi::require_equal(MPI_COMM_WORLD, "the seed", odd_one ? 1 : 2); }),
             Contains("disagree on the seed"));
  CHECK_THAT(
      collective_error_of([&] {
        sb::detail::ranks("mpi::together", MPI_COMM_WORLD).agree({.contract = odd_one ? 2 : sb::contract_version}, [] {
        });
      }),
      Contains("the contract version, from 1 to 2"));
  sb::gradient_accumulator<float> sums(odd_one ? 2 : 3, odd_one ? 3 : 2);
  CHECK_THAT(collective_error_of([&] { sb::mpi::all_reduce(MPI_COMM_WORLD, sums); }), Contains("the number of rows"));
  sums = {1, 1, sb::ordered{odd_one ? 4 : 8}};
  CHECK_THAT(collective_error_of([&] { sb::mpi::all_reduce(MPI_COMM_WORLD, sums); }),
             Contains("the method or its group"));
  sums = {1, 1, sb::ordered{}};
  sums.add_sums({}, sb::row_major(x.data(), 1, 1));
  CHECK_THAT(collective_error_of([&] { sb::mpi::all_reduce(MPI_COMM_WORLD, sums); }),
             Contains("sample 0 is in the ordered accumulator already"));
}

int main(int argc, char** argv) {
  if (test::error_of([] { sb::mpi::together(MPI_COMM_WORLD, [] {}); }).find("MPI is not running") == std::string::npos)
    return 1;
  int level = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  std::getenv("SAMEBITS_TEST_MPI_INIT") != nullptr ? MPI_Init(&argc, &argv)
                                                   : MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (!one_ranks_unusable_isa_reaches_all()) return 1;
  const int failures = Catch::Session().run(argc, argv);
  MPI_Finalize();
  return failures;
}
