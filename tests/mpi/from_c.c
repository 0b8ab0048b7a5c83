/* The C forms, from C, on any number of ranks. */
#include <samebits/interop/mpi.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, int line) {
  if (holds) return;
  printf("line %d failed; the last error is: %s\n", line, samebits_last_error());
  ++failures;
}
#define CHECK(condition) check(condition, __LINE__)

static void check_gradients(int rank, int ranks, int64_t group) {
  const float dy[] = {1, 2};
  const float x[] = {3, 5, 7};
  const float more[] = {1, 0, 0, 0, 0, 0};
  float out[6];
  samebits_sgradient* g = NULL;
  CHECK(samebits_sgradient_create(2, 3, group, &g) == SAMEBITS_OK);
  CHECK(samebits_sgradient_add_outer_products(g, rank, 1, dy, x) == SAMEBITS_OK);
  CHECK(samebits_sgradient_add_sums(g, ranks + rank, 1, more) == SAMEBITS_OK);
  CHECK(samebits_mpi_sgradient_allreduce(g, MPI_COMM_WORLD) == SAMEBITS_OK);
  CHECK(samebits_sgradient_round(g, out) == SAMEBITS_OK && out[0] == 4 * ranks && out[5] == 14 * ranks);
  CHECK(samebits_sgradient_clear(g) == SAMEBITS_OK && samebits_sgradient_round(g, out) == SAMEBITS_OK && out[5] == 0);
  CHECK(samebits_sgradient_round(g, NULL) == SAMEBITS_BAD_ARGUMENT && strstr(samebits_last_error(), "null"));
  CHECK(samebits_mpi_sgradient_allreduce(rank == 0 ? NULL : g, MPI_COMM_WORLD) == SAMEBITS_RANKS_FAILED);
  samebits_sgradient_destroy(g);
}

int main(int argc, char** argv) {
  const double x[] = {1e300, 1, -1e300};
  const double y[] = {2, 3, 2};
  double result = 7;
  CHECK(samebits_mpi_dsum(3, x, 1, &result, MPI_COMM_WORLD) == SAMEBITS_BAD_ARGUMENT);
  int rank = 0;
  int ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  CHECK(samebits_mpi_dsum(rank == 0 ? -1 : 3, x, 1, &result, MPI_COMM_WORLD) == SAMEBITS_RANKS_FAILED && result == 7);
  CHECK(strstr(samebits_last_error(), "rank 0: samebits::mpi::sum: x is -1 long") != NULL);
  CHECK(samebits_mpi_dsum(3, x, 1, &result, MPI_COMM_WORLD) == SAMEBITS_OK && result == ranks);
  CHECK(samebits_mpi_ddot(3, x, 1, y + 2, -1, &result, MPI_COMM_WORLD) == SAMEBITS_OK && result == 3 * ranks);
  float own = rank == 0 ? 1e30F : rank == ranks - 1 ? -1e30F : 1;
  CHECK(samebits_mpi_sallreduce(1, &own, MPI_COMM_WORLD) == SAMEBITS_OK && (ranks == 1 || own == ranks - 2));
  check_gradients(rank, ranks, 0);
  check_gradients(rank, ranks, 1);
  samebits_dgradient* g = NULL;
  CHECK(samebits_dgradient_create(-1, 3, 0, &g) == SAMEBITS_BAD_ARGUMENT && g == NULL);
  CHECK(samebits_dgradient_create(1 << 23, 1 << 23, 0, &g) == SAMEBITS_NO_MEMORY);
  MPI_Finalize();
  return failures;
}
