/* The gradient accumulator of gradient_accumulator.hpp, for C and Fortran. Link samebits::c.
 *
 * A name's s or d is for float or double. Matrices are dense and row-major, so a sample's values are adjacent: in
 * Fortran, dy(rows, samples), x(cols, samples) and the gradient g(cols, rows). */
#ifndef SAMEBITS_INTEROP_GRADIENT_H
#define SAMEBITS_INTEROP_GRADIENT_H

/* NOLINTBEGIN(modernize-*) */
#include <stdint.h>

#include "samebits/interop/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct samebits_sgradient samebits_sgradient;
typedef struct samebits_dgradient samebits_dgradient;

/* `group` is 0 for an exact accumulator, or else the group of an ordered one. */
int samebits_sgradient_create(int64_t rows, int64_t cols, int64_t group, samebits_sgradient** made);
int samebits_dgradient_create(int64_t rows, int64_t cols, int64_t group, samebits_dgradient** made);
/* It may be null. */
void samebits_sgradient_destroy(samebits_sgradient* g);
void samebits_dgradient_destroy(samebits_dgradient* g);

/* g[i, j] += dy[s, i] * x[s, j] for each sample s. */
int samebits_sgradient_add_outer_products(samebits_sgradient* g, int64_t first_sample, int64_t samples, const float* dy,
                                          const float* x);
int samebits_dgradient_add_outer_products(samebits_dgradient* g, int64_t first_sample, int64_t samples,
                                          const double* dy, const double* x);
/* g[i, j] += dy[s, i, j] for each sample s. */
int samebits_sgradient_add_sums(samebits_sgradient* g, int64_t first_sample, int64_t samples, const float* dy);
int samebits_dgradient_add_sums(samebits_dgradient* g, int64_t first_sample, int64_t samples, const double* dy);

int samebits_sgradient_round(const samebits_sgradient* g, float* out);
int samebits_dgradient_round(const samebits_dgradient* g, double* out);
int samebits_sgradient_clear(samebits_sgradient* g);
int samebits_dgradient_clear(samebits_dgradient* g);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
#endif
