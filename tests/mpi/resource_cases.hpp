// One rank lacks memory or threads. If another is left waiting, these cases time out.
#pragma once

#include <pthread.h>

#include <samebits/interop/c_forms/mpi.hpp>
#include <samebits/interop/c_forms/status.hpp>

#include "support/assertions.hpp"
#include "support/contexts.hpp"
#include "support/harness.hpp"

namespace test {

inline int rank = 0;
inline int ranks = 1;

inline bool mpi_allows_threads() {
  int level = 0;
  MPI_Query_thread(&level);
  return level > MPI_THREAD_SINGLE;
}

/// Fails each of the last rank's allocations in `call` in turn, and then none. `after` gets the message of the
/// collective_error, or an empty one. Returns the number of allocations.
template <class Call, class After>
int with_each_allocation_failing(Call call, After after) {
  // Scratch that the thread has kept would hide an allocation.
  using sb::detail::thread_scratch;
  const thread_scratch taken[] = {thread_scratch(1), thread_scratch(1), thread_scratch(1), thread_scratch(1)};
  for (int successes = 0;; ++successes) {
    CAPTURE(successes);
    char message[1024] = {};
    const std::size_t before = allocated().count;
    fail_allocation_after(rank == ranks - 1 ? successes : -1);
    try {
      call();
    } catch (const sb::mpi::collective_error& error) {
      std::snprintf(message, sizeof message, "%s", error.what());
    }
    // If the failure is still to come, these find it.
    int is_unspent = 0;
    while (is_unspent == 0 && std::cmp_less_equal(allocated().count - before, successes)) {
      void* volatile const memory = ::operator new(1, std::nothrow);
      is_unspent = memory == nullptr ? 1 : 0;
      ::operator delete(memory);
    }
    MPI_Bcast(&is_unspent, 1, MPI_INT, ranks - 1, MPI_COMM_WORLD);
    after(std::string(message));
    if (is_unspent != 0) return successes;
  }
}

inline std::string from_last_rank(const std::string& text) { return "rank " + std::to_string(ranks - 1) + ": " + text; }

TEST_CASE("any failed allocation in an all-reduce reaches all ranks, and nothing is written") {
  const auto under = [](auto method) {
    const auto before = filled<float>(5000, 1);
    auto x = before;
    const int allocations =
        with_each_allocation_failing([&] { sb::mpi::all_reduce(MPI_COMM_WORLD, x, method); },
                                     [&](const std::string& message) {
                                       if (!message.empty()) CHECK(message == from_last_rank("std::bad_alloc"));
                                       CHECK(x == filled<float>(5000, message.empty() ? static_cast<float>(ranks) : 1));
                                       x = before;
                                     });
    CHECK(allocations > 3);
  };
  under(sb::exact);
  under(sb::pairwise);
}

TEST_CASE("any failed allocation in merging gradients reaches all ranks, and changes nothing") {
  const auto dy = filled<float>(3 * 2, 1);
  for (auto before : {sb::gradient_accumulator<float>(1, 2), sb::gradient_accumulator<float>(1, 2, sb::ordered{1})}) {
    before.add_sums(sb::row_major(dy.data(), 3, 2), {3 * rank});
    auto sums = before;
    const int allocations = with_each_allocation_failing(
        [&] { sb::mpi::all_reduce(MPI_COMM_WORLD, sums); },
        [&](const std::string& message) {
          if (!message.empty()) {
            CHECK_THAT(message, Catch::Matches(from_last_rank(".*(bad_alloc|needs [0-9]+ bytes).*")));
            sb::mpi::all_reduce(MPI_COMM_WORLD, sums);
          }
          float total[2] = {};
          sums.round_to(total);
          CHECK(total[1] == static_cast<float>(3 * ranks));
          sums = before;
        });
    CHECK((allocations > 0 || ranks == 1));
  }
}

TEST_CASE("a rank that has no memory for an error's message leaves with the others") {
  const std::string what = "a name that is too long to be kept inside its string";
  with_each_allocation_failing(
      [&] { sb::mpi::together(MPI_COMM_WORLD, [&] { sb::mpi::require_equal(MPI_COMM_WORLD, what, rank); }); },
      [&](const std::string& message) {
        CHECK(message == (ranks == 1 ? "" : "samebits: the ranks disagree on " + what));
      });

  const float x = 1;
  float total = 0;
  int status = 0;
  with_each_allocation_failing(
      [&] { status = samebits_mpi_ssum(1, &x, 1, rank == ranks - 1 ? nullptr : &total, MPI_COMM_WORLD); },
      [&](const std::string& /*message*/) { CHECK(status == SAMEBITS_RANKS_FAILED); });
}

TEST_CASE("threads that cannot start are every rank's error, and none starts unless MPI allows threads") {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 50);
  if (rank == ranks - 1) pthread_setattr_default_np(&impossible);
  const sb::context ctx = with_sizes(tiny_blocks, {.threads = 2});
  auto x = filled<double>(140001, 1);
  const auto expected = Catch::StartsWith(mpi_allows_threads() ? from_last_rank("samebits: a call could not start")
                                                               : "nothing was thrown");
  using error = sb::mpi::collective_error;
  double totals[2] = {};
  CHECK_THAT(error_of<error>([&] { totals[0] = sb::mpi::sum(ctx, MPI_COMM_WORLD, x); }), expected);
  CHECK_THAT(error_of<error>([&] { totals[1] = sb::mpi::dot(ctx, MPI_COMM_WORLD, x, x); }), expected);
  CHECK_THAT(error_of<error>([&] { sb::mpi::all_reduce(ctx, MPI_COMM_WORLD, x); }), expected);
  CHECK(x == filled<double>(140001, mpi_allows_threads() ? 1 : ranks));
  for (const double total : totals) CHECK(total == (mpi_allows_threads() ? 0 : 140001 * ranks));
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&usual);
  pthread_attr_destroy(&impossible);
}

}  // namespace test
