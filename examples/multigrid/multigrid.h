/* V-cycles on one device, with the kernels of cycle.cl and norm.cl. When a function fails, slc_last_error says why. */
#ifndef MULTIGRID_MULTIGRID_H
#define MULTIGRID_MULTIGRID_H

#include "grids.h"

#include <sluice.h>

extern const char cycle_source[], norm_source[]; /* embedded by the build */

typedef struct multigrid {
    int n;
    size_t field_size; /* in bytes */
    slc_queue *queue;
    slc_kernel *smooth_from_zero, *smooth, *residual, *coarsen, *correct, *square_rows, *root_of_sum;
    slc_buffer *arena, *sums, *norm;
} multigrid;

/* Builds the kernels and copies the finest level of `f`. Call multigrid_destroy whether or not it succeeds. */
slc_status multigrid_create(multigrid *m, slc_context *context, slc_device *device, int n, const float *f);
void multigrid_destroy(multigrid *m);

/* Goes back to u = 0, and waits for that. */
slc_status multigrid_reset(multigrid *m);
/* Improves u, and gives the norm of its residual. */
slc_status multigrid_cycle(multigrid *m, float *norm);
/* The finest level of u. */
slc_status multigrid_solution(multigrid *m, float *u);

#endif
