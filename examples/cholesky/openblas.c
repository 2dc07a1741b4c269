/* The tile routines on a CPU, from OpenBLAS. */
#include "routines.h"

#include <cblas.h>

/* OpenBLAS holds LAPACK, but installs no header for it. */
void dpotrf_(const char *triangle, const blasint *rows, double *a, const blasint *pitch, blasint *info, size_t length);

static size_t scratch_size(int tile) {
    (void)tile;
    return 0;
}

static const char *open_library(int device_index) {
    (void)device_index;
    openblas_set_num_threads(1); /* the tiles run side by side instead */
    return NULL;
}

static void close_library(void) {}

static const char *potrf(const tile_call *c) {
    blasint rows = c->rows, pitch = c->pitch, info;
    dpotrf_("L", &rows, c->out, &pitch, &info, 1);
    return info ? "the matrix is not positive definite" : NULL;
}

static const char *trsm(const tile_call *c) {
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, c->rows, c->columns, 1, c->a, c->pitch,
                c->out, c->pitch);
    return NULL;
}

static const char *syrk(const tile_call *c) {
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, c->rows, c->depth, -1, c->a, c->pitch, 1, c->out, c->pitch);
    return NULL;
}

static const char *gemm(const tile_call *c) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, c->rows, c->columns, c->depth, -1, c->a, c->pitch, c->b,
                c->pitch, 1, c->out, c->pitch);
    return NULL;
}

const tile_routines openblas_routines = {"cpu", scratch_size, open_library, close_library, potrf, trsm, syrk, gemm};
