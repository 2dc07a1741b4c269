/* The Cholesky workload: the tile routines of examples/cholesky on a matrix of `size` rows, in tiles of `grain`. Its
 * contenders are programs of their own, so that the others do not load the vendors' libraries. A round is one
 * factorization. */
#ifndef BENCH_TILES_H
#define BENCH_TILES_H

#include "common/trial.h"

#include "cholesky/factor.h"

typedef struct tile_task {
    tile_routine *routine;
    double *out;
    const double *a, *b; /* each is `out` where the routine does not use it */
    int tiles[3];        /* the numbers of those three */
} tile_task;

typedef struct tiled {
    int rows, tile, pitch, tile_count;
    size_t bytes, task_count;
    double *sample; /* the matrix, on the host */
    tile_task *tasks;
} tiled;

/* How a contender runs it. */
typedef struct tiled_steps {
    void (*reset)(const tiled *m, void *data);  /* back to the sample, and waits */
    void (*factor)(const tiled *m, void *data); /* and waits */
    void (*read)(void *data, double *to, size_t first, size_t count);
} tiled_steps;

void tiled_create(tiled *m, const trial *t, const tile_routines *routines, int device_index);
/* For the peers: the tasks in program order, on the matrix at `base`. */
void tiled_list_tasks(tiled *m, const tile_routines *routines, double *base);
void tiled_run_task(const tiled *m, const tile_task *task, void *scratch, void *stream);
/* Runs the whole trial, and frees what `m` holds. */
void tiled_time(trial *t, tiled *m, const tiled_steps *steps, void *data);

/* The whole trial of a peer in host memory. */
void tiled_time_on_host(trial *t, const tile_routines *routines, void (*factor_all)(const tiled *m));

#endif
