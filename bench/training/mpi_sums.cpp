// Exact sums across ranks, beside a plain sum and MPI_Allreduce, in turns.
#include <algorithm>
#include <functional>
#include <samebits/interop/mpi.hpp>
#include <samebits/random.hpp>

#include "support/machine.hpp"
#include "support/median.hpp"

namespace {

namespace sb = samebits;

/// Vectorised, in any order, with this CPU's widest instructions.
template <class T>
__attribute__((noinline)) T plain_sum(const std::vector<T>& x) {
  T lanes[32] = {};
  for (std::size_t i = 0; i + 32 <= x.size(); i += 32) {
    for (std::size_t lane = 0; lane < 32; ++lane) lanes[lane] += x[i + lane];
  }
  T total = 0;
  for (const T lane : lanes) total += lane;
  return total;
}

void race(int rank, const std::string& work, double target, const std::function<void()>& ours,
          const std::function<void()>& plain) {
  std::vector<double> times[2];
  for (int turn = 0; turn < 2 * 51; ++turn) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    turn % 2 == 0 ? ours() : plain();
    times[turn % 2].push_back(1000 * (MPI_Wtime() - start));
  }
  const double medians[] = {bench::median_of(times[0]), bench::median_of(times[1])};
  const double ratio = medians[0] / medians[1];
  if (rank != 0) return;
  std::printf("| %s | %.2f | %.2f | %.2f |", work.c_str(), medians[0], medians[1], ratio);
  target > 0 ? std::printf(" %.1f%s |\n", target, ratio > target ? ", SHORT" : "") : std::printf(" |\n");
}

template <class T>
void time_type(int rank, const std::string& name, MPI_Datatype type) {
  std::vector<T> x(10'000'000);
  sb::random_normal({}, rank, x);
  T total = 0;
  race(
      rank, "sum of 10^7 " + name + " a rank", 1.5, [&] { total = sb::mpi::sum(MPI_COMM_WORLD, x); },
      [&] {
        total = plain_sum(x);
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, type, MPI_SUM, MPI_COMM_WORLD);
      });
  constexpr int count = 1'000'000;
  std::vector<T> y(count);
  race(
      rank, "all-reduce of 10^6 " + name, 0,
      [&] {
        std::copy_n(x.begin(), count, y.begin());
        sb::mpi::all_reduce(MPI_COMM_WORLD, y);
      },
      [&] { MPI_Allreduce(x.data(), y.data(), count, type, MPI_SUM, MPI_COMM_WORLD); });
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) {
    std::printf("%s; %d ranks. Medians of 51 turns.\n\n", bench::describe_machine().c_str(), ranks);
    std::printf("| work | exact, ms | plain, ms | ratio | target |\n|---|---|---|---|---|\n");
  }
  time_type<float>(rank, "floats", MPI_FLOAT);
  time_type<double>(rank, "doubles", MPI_DOUBLE);
  MPI_Finalize();
}
