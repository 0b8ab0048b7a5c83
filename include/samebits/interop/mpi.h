/* The exact calls of interop/mpi.hpp, for C and Fortran. Link samebits::c, in a project that finds MPI.
 *
 * A name's s or d is for float or double. Element i of a vector is x[i * step]. Each call has a twin that ends in _f,
 * for Fortran's integer handle of a communicator. */
#ifndef SAMEBITS_INTEROP_MPI_H
#define SAMEBITS_INTEROP_MPI_H

#include <mpi.h>

#include "samebits/interop/gradient.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of all the ranks' elements. Each may have any number of them. */
int samebits_mpi_ssum(int64_t count, const float* x, int64_t step, float* result, MPI_Comm comm);
int samebits_mpi_dsum(int64_t count, const double* x, int64_t step, double* result, MPI_Comm comm);
int samebits_mpi_sdot(int64_t count, const float* x, int64_t x_step, const float* y, int64_t y_step, float* result,
                      MPI_Comm comm);
int samebits_mpi_ddot(int64_t count, const double* x, int64_t x_step, const double* y, int64_t y_step, double* result,
                      MPI_Comm comm);

/* In place, element by element. A scalar has the count 1. */
int samebits_mpi_sallreduce(int64_t count, float* x, MPI_Comm comm);
int samebits_mpi_dallreduce(int64_t count, double* x, MPI_Comm comm);

int samebits_mpi_sgradient_allreduce(samebits_sgradient* g, MPI_Comm comm);
int samebits_mpi_dgradient_allreduce(samebits_dgradient* g, MPI_Comm comm);

int samebits_mpi_ssum_f(int64_t count, const float* x, int64_t step, float* result, MPI_Fint comm);
int samebits_mpi_dsum_f(int64_t count, const double* x, int64_t step, double* result, MPI_Fint comm);
int samebits_mpi_sdot_f(int64_t count, const float* x, int64_t x_step, const float* y, int64_t y_step, float* result,
                        MPI_Fint comm);
int samebits_mpi_ddot_f(int64_t count, const double* x, int64_t x_step, const double* y, int64_t y_step, double* result,
                        MPI_Fint comm);
int samebits_mpi_sallreduce_f(int64_t count, float* x, MPI_Fint comm);
int samebits_mpi_dallreduce_f(int64_t count, double* x, MPI_Fint comm);
int samebits_mpi_sgradient_allreduce_f(samebits_sgradient* g, MPI_Fint comm);
int samebits_mpi_dgradient_allreduce_f(samebits_dgradient* g, MPI_Fint comm);

#ifdef __cplusplus
}
#endif
#endif
