/* The four operations of a tiled Cholesky factorization, from a vendor's library. They know nothing of sluice. */
#ifndef CHOLESKY_ROUTINES_H
#define CHOLESKY_ROUTINES_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Tiles are stored by columns, which start `pitch` elements apart. */
typedef struct tile_call {
    double *out;         /* rows by columns */
    const double *a, *b; /* as each routine says */
    int rows, columns, depth, pitch;
    void *scratch; /* scratch_size bytes on the device, aligned to 256, for this call alone until its work ends */
    void *stream;
} tile_call;

/* Each gives NULL, or what went wrong. */
typedef const char *tile_routine(const tile_call *call);

typedef struct tile_routines {
    const char *backend; /* whose memory and streams they take */
    size_t (*scratch_size)(int tile);
    const char *(*open)(int device_index);
    void (*close)(void);
    tile_routine *potrf; /* out = its own lower factor */
    tile_routine *trsm;  /* out = out a^-T, where a is a lower factor */
    tile_routine *syrk;  /* out -= a a^T in the lower triangle, where a is rows by depth */
    tile_routine *gemm;  /* out -= a b^T, where b is columns by depth */
} tile_routines;

/* The build defines HAVE_OPENBLAS and HAVE_CUBLAS for those that it has. The second is for one thread at a time. */
extern const tile_routines openblas_routines, cublas_routines;

#ifdef __cplusplus
}
#endif

#endif
