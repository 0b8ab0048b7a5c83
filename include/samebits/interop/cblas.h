/* CBLAS's calls, with the same bits everywhere: write samebits_sgemm for cblas_sgemm. Link samebits::c.
 *
 * gemm and gemv are `blocked`; dot, asum and nrm2 are `pairwise`. Quick returns are those of the reference BLAS, and
 * leave the output untouched. An output that overlaps an input is computed in a copy.
 *
 * A refused argument is reported on standard error, as xerbla would, and by samebits_last_error.
 * gemm and gemv then return a status other than SAMEBITS_OK, and the others NaN. */
#ifndef SAMEBITS_INTEROP_CBLAS_H
#define SAMEBITS_INTEROP_CBLAS_H

#include "samebits/interop/status.h"

/* CBLAS's constants. If a BLAS's header has another name than cblas.h, include it before this one. */
#if !defined(CBLAS_H) && !defined(__MKL_CBLAS_H__) && !defined(__GSL_CBLAS_H__)
#if __has_include(<cblas.h>)
#include <cblas.h>
#else
/* NOLINTBEGIN(modernize-use-using) */
typedef enum CBLAS_ORDER { CblasRowMajor = 101, CblasColMajor = 102 } CBLAS_ORDER;
typedef enum CBLAS_TRANSPOSE { CblasNoTrans = 111, CblasTrans = 112, CblasConjTrans = 113 } CBLAS_TRANSPOSE;
typedef CBLAS_ORDER CBLAS_LAYOUT;
/* NOLINTEND(modernize-use-using) */
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

int samebits_sgemm(int layout, int trans_a, int trans_b, int m, int n, int k, float alpha, const float* a, int lda,
                   const float* b, int ldb, float beta, float* c, int ldc);
int samebits_sgemv(int layout, int trans, int m, int n, float alpha, const float* a, int lda, const float* x, int incx,
                   float beta, float* y, int incy);
float samebits_sdot(int n, const float* x, int incx, const float* y, int incy);
float samebits_sasum(int n, const float* x, int incx);
float samebits_snrm2(int n, const float* x, int incx);

int samebits_dgemm(int layout, int trans_a, int trans_b, int m, int n, int k, double alpha, const double* a, int lda,
                   const double* b, int ldb, double beta, double* c, int ldc);
int samebits_dgemv(int layout, int trans, int m, int n, double alpha, const double* a, int lda, const double* x,
                   int incx, double beta, double* y, int incy);
double samebits_ddot(int n, const double* x, int incx, const double* y, int incy);
double samebits_dasum(int n, const double* x, int incx);
double samebits_dnrm2(int n, const double* x, int incx);

#ifdef __cplusplus
}
#endif
#endif
