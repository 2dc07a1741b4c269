/* The grids of a multigrid solver for Poisson's equation, on the host. Nothing here uses sluice.
 *
 * A level has n by n points inside a border of zeros, and the next has n / 2, down to 3. A *field* holds all levels,
 * the finest first. One arena holds three fields. */
#ifndef MULTIGRID_GRIDS_H
#define MULTIGRID_GRIDS_H

#include <stddef.h>

typedef enum field { FIELD_U, FIELD_SPARE, FIELD_F, FIELDS } field; /* the solution, scratch, the right-hand side */

enum { GRIDS_COARSEST = 3, GRIDS_TILE = 16, GRIDS_ROW_GROUP = 256 }; /* groups are a tile squared, or take a row */

static inline int grids_level_count(int n) { return (n + 2) * (n + 2); }
/* The floats of a field. `n` is one less than a power of two. */
size_t grids_field_count(int n);

/* Puts seeded sources and sinks, from -1 to 1, in the finest level of `f`. */
void grids_scatter_sources(float *f, int n);
/* The norm of the finest level's residual. */
double grids_residual(const float *u, const float *f, int n);

#endif
