/* A Cholesky factorization in place, as native tasks on tiles of one buffer. */
#ifndef CHOLESKY_FACTOR_H
#define CHOLESKY_FACTOR_H

#include "routines.h"

#include <sluice.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct factorization {
    const tile_routines *routines;
    slc_buffer *matrix;  /* by columns, which start `pitch` elements apart */
    slc_buffer *scratch; /* of factor_scratch_size bytes */
    int rows, tile, pitch;
} factorization;

/* Those that this build has for a back end, or NULL. */
const tile_routines *routines_for(const char *backend);
size_t factor_scratch_size(const factorization *f);
/* Submits the whole of it, and does not wait. */
slc_status factor(slc_queue *queue, const factorization *f);

/* A dense positive definite matrix to try it on, and |A - L L^T| / |A| for its factor, by random vectors. */
void fill_sample(double *a, int rows, int pitch);
double sample_residual(const double *l, int rows, int pitch);

#ifdef __cplusplus
}
#endif

#endif
