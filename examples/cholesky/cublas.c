/* One handle serves every stream. Calls on different streams overlap, so each brings its own workspace. */
#include "routines.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

enum { BLAS_SCRATCH = 1 << 20, INFO_SIZE = 256 /* cuSOLVER's verdict, ahead of its workspace */ };

static const double ONE = 1, MINUS_ONE = -1;
static cublasHandle_t blas;
static cusolverDnHandle_t solver;

static size_t scratch_size(int tile) { return BLAS_SCRATCH + ((size_t)tile * tile * sizeof(double) + 255) / 256 * 256; }

static const char *blas_problem(cublasStatus_t status) { return status ? cublasGetStatusString(status) : NULL; }

static const char *open_library(int device_index) {
    cudaError_t error = cudaSetDevice(device_index);
    if (error) return cudaGetErrorString(error);
    return cusolverDnCreate(&solver) ? "cusolverDnCreate failed" : blas_problem(cublasCreate(&blas));
}

static void close_library(void) {
    cublasDestroy(blas);
    cusolverDnDestroy(solver);
}

/* Reading the verdict would stall the stream. A matrix that is not positive definite shows in the residual. */
static const char *potrf(const tile_call *c) {
    int needed;
    if (cusolverDnSetStream(solver, c->stream) ||
        cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, c->rows, c->out, c->pitch, &needed))
        return "cuSOLVER refused the stream or the tile";
    if (INFO_SIZE + needed * sizeof(double) > scratch_size(c->rows)) return "cuSOLVER needs a larger workspace";
    double *work = (double *)((char *)c->scratch + INFO_SIZE);
    return cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, c->rows, c->out, c->pitch, work, needed, c->scratch)
               ? "cusolverDnDpotrf failed"
               : NULL;
}

/* In this order, since setting the stream resets the workspace. */
static cublasStatus_t prepare(const tile_call *c) {
    cublasStatus_t status = cublasSetStream(blas, c->stream);
    return status ? status : cublasSetWorkspace(blas, c->scratch, BLAS_SCRATCH);
}

static const char *trsm(const tile_call *c) {
    cublasStatus_t status = prepare(c);
    if (!status)
        status = cublasDtrsm(blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT,
                             c->rows, c->columns, &ONE, c->a, c->pitch, c->out, c->pitch);
    return blas_problem(status);
}

static const char *syrk(const tile_call *c) {
    cublasStatus_t status = prepare(c);
    if (!status)
        status = cublasDsyrk(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, c->rows, c->depth, &MINUS_ONE, c->a, c->pitch,
                             &ONE, c->out, c->pitch);
    return blas_problem(status);
}

static const char *gemm(const tile_call *c) {
    cublasStatus_t status = prepare(c);
    if (!status)
        status = cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, c->rows, c->columns, c->depth, &MINUS_ONE, c->a, c->pitch,
                             c->b, c->pitch, &ONE, c->out, c->pitch);
    return blas_problem(status);
}

const tile_routines cublas_routines = {"cuda", scratch_size, open_library, close_library, potrf, trsm, syrk, gemm};
