// Every call that release 0.2 added to interop/ for Eigen, MPI and C. MPI has one rank.
#pragma once

#include <samebits/interop/cblas.h>
#include <samebits/interop/mpi.h>

#include <Eigen/Core>
#include <samebits/interop/eigen.hpp>
#include <samebits/interop/mpi.hpp>

#include "compatibility/0.2/calls.hpp"

namespace test::compatibility::release_0_2 {

template <class T>
void other_libraries(transcript& record, const sb::context& ctx) {
  auto x = data<T>(1, 12);
  const Eigen::Map<Eigen::Matrix<T, 3, 4>> m(x.data());
  NOTE(sb::digest(sb::view(m.transpose())), sb::digest(sb::view_as_matrix(m.col(1))));

  MPI_Comm comm = MPI_COMM_WORLD;
  NOTE_RESULT(sb::mpi::sum, comm, x);
  NOTE_RESULT(sb::mpi::dot, comm, x, x, sb::exact);
  NOTE_OUTPUT(x, sb::mpi::all_reduce, comm, x);
  NOTE(sb::mpi::all_reduce(comm, x[0]));
  sb::exact_accumulator<T> total;
  NOTE_AFTER(total.value(), total.add(x), sb::mpi::all_reduce(comm, total));
  sb::gradient_accumulator<T> sums(1, 4);
  NOTE_AFTER(rounded(sums), sums.add_sums(sb::row_major(x.data(), 3, 4)), sb::mpi::all_reduce(comm, sums));
  NOTE_AFTER(x, sb::mpi::together(comm, [&] { sb::mpi::require_equal(comm, "the seed", 7); }));
  static_assert(std::is_base_of_v<std::runtime_error, sb::mpi::collective_error>);
  static_assert(std::is_base_of_v<std::runtime_error, sb::mpi::transport_error>);
}

// Notes the status that the call returns, and then its output.
#define NOTE_C(output, ...) (NOTE(__VA_ARGS__), record.note(#__VA_ARGS__, output))
#define NOTE_C_FORMS(T, p)                                                                                       \
  {                                                                                                              \
    const auto values = data<T>(2, 12);                                                                          \
    const T* const x = values.data();                                                                            \
    T y[6] = {};                                                                                                 \
    NOTE_C(y, samebits_##p##gemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 3, 4, 3, x, 4, x, 4, 0, y, 3));     \
    NOTE_C(y, samebits_##p##gemv(CblasColMajor, CblasConjTrans, 4, 3, 1, x, 4, x, 1, 5, y, 2));                  \
    NOTE(samebits_##p##dot(6, x, 2, x, -1), samebits_##p##asum(12, x, 1), samebits_##p##nrm2(12, x, 1));         \
    NOTE_C(y, samebits_mpi_##p##sum(6, x, 2, y, comm));                                                          \
    NOTE_C(y, samebits_mpi_##p##sum_f(5, x, 2, y, handle));                                                      \
    NOTE_C(y, samebits_mpi_##p##dot(6, x, 2, x, 1, y, comm));                                                    \
    NOTE_C(y, samebits_mpi_##p##dot_f(5, x, 2, x, 1, y, handle));                                                \
    NOTE_C(y, samebits_mpi_##p##allreduce(6, y, comm), samebits_mpi_##p##allreduce_f(6, y, handle));             \
    samebits_##p##gradient* g = nullptr;                                                                         \
    NOTE(samebits_##p##gradient_create(2, 3, 0, &g));                                                            \
    NOTE(samebits_##p##gradient_add_outer_products(g, 0, 4, x, x), samebits_##p##gradient_add_sums(g, 4, 2, x)); \
    NOTE(samebits_mpi_##p##gradient_allreduce(g, comm), samebits_mpi_##p##gradient_allreduce_f(g, handle));      \
    NOTE_C(y, samebits_##p##gradient_round(g, y));                                                               \
    NOTE(samebits_##p##gradient_clear(g));                                                                       \
    samebits_##p##gradient_destroy(g);                                                                           \
  }

inline void interop(transcript& record, const sb::context& ctx) {
  other_libraries<float>(record, ctx);
  other_libraries<double>(record, ctx);
  MPI_Comm comm = MPI_COMM_WORLD;
  const MPI_Fint handle = MPI_Comm_c2f(comm);
  NOTE_C_FORMS(float, s)
  NOTE_C_FORMS(double, d)
  NOTE(SAMEBITS_OK, SAMEBITS_BAD_ARGUMENT, SAMEBITS_NO_MEMORY, SAMEBITS_RANKS_FAILED, SAMEBITS_OTHER_ERROR);
  NOTE(samebits_last_error() != nullptr);
}

#undef NOTE_C
#undef NOTE_C_FORMS

}  // namespace test::compatibility::release_0_2
