/* Solves A x = 1 on one device with the kernels of cg.cl. When a function fails, slc_last_error says why. */
#ifndef CG_SOLVER_H
#define CG_SOLVER_H

#include "matrix.h"

#include <sluice.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const char cg_source[]; /* cg.cl, embedded by the build */

/* As in cg.cl. */
enum { CG_GROUP = 256, CG_MAX_GROUPS = 1024 };
typedef enum cg_verdict { CG_RUNNING, CG_CONVERGED, CG_INDEFINITE, CG_OVERFLOWED } cg_verdict;
typedef struct cg_progress {
    double rz, rr, goal; /* r.z and r.r before the latest iteration, and the r.r to stop at */
    int32_t iterations, verdict;
} cg_progress;

/* How rows are shared out: each of `groups` takes `span`, and vectors hold `padded`. */
typedef struct cg_layout {
    int rows, padded, span, groups;
} cg_layout;

static inline cg_layout cg_lay_out(int rows, uint32_t compute_units) {
    int blocks = (rows + CG_GROUP - 1) / CG_GROUP;
    int most = compute_units > CG_MAX_GROUPS / 6 ? CG_MAX_GROUPS : 6 * (int)compute_units; /* all resident at once */
    int each = (blocks + most - 1) / most;
    cg_layout layout = {rows, blocks * CG_GROUP, each * CG_GROUP, (blocks + each - 1) / each};
    return layout;
}

typedef struct solver {
    cg_layout layout;
    slc_device *device;
    slc_queue *queue;
    slc_kernel *start, *turn, *advance;
    slc_buffer *row_start, *column, *value, *inverse; /* A, and one over its diagonal */
    slc_buffer *x, *r, *z, *p, *ap;
    slc_buffer *rz_parts, *rr_parts, *pap_parts;
    slc_buffer *progress, *midway; /* after an iteration, and between its two kernels */
    slc_plan *plan;
} solver;

/* Builds the kernels and copies the matrix. Call solver_destroy whether or not it succeeds. */
slc_status solver_create(solver *s, slc_context *context, slc_device *device, const matrix *a);
void solver_destroy(solver *s);

/* Goes back to x = 0, to stop at |r| <= tolerance |b|, and waits for that. */
slc_status solver_reset(solver *s, double tolerance);
/* Optional: records `check_every` iterations as a plan, for solver_run to replay with that same number. */
slc_status solver_record(solver *s, int check_every);
/* Iterates until there is a verdict or `limit` is reached, looking after every `check_every` iterations. */
slc_status solver_run(solver *s, int limit, int check_every, cg_progress *progress);
slc_status solver_solution(solver *s, double *x);

#ifdef __cplusplus
}
#endif

#endif
