#include "cholesky/tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void tiled_create(tiled *m, const trial *t, const tile_routines *routines, int device_index) {
    if (!routines) trial_skip("built without a BLAS for this device");
    const char *problem = routines->open(device_index);
    if (problem) trial_fail("%s", problem);
    /* Columns a power of two apart would share cache sets. */
    *m = (tiled){.rows = (int)t->size, .tile = (int)t->grain, .pitch = (int)t->size + 16};
    m->tile_count = m->rows / m->tile;
    m->bytes = sizeof(double) * m->rows * m->pitch;
    m->sample = trial_allocate(m->bytes);
    fill_sample(m->sample, m->rows, m->pitch);
}

static void add_task(tiled *m, double *base, tile_routine *routine, int out, int a, int b) {
    tile_task added = {routine, .tiles = {out, a, b}};
    double *at[3];
    for (int i = 0; i < 3; i++)
        at[i] = base + (size_t)m->tile * (added.tiles[i] % m->tile_count * m->pitch + added.tiles[i] / m->tile_count);
    added.out = at[0], added.a = at[1], added.b = at[2];
    m->tasks[m->task_count++] = added;
}

void tiled_list_tasks(tiled *m, const tile_routines *routines, double *base) {
    int n = m->tile_count;
    m->tasks = calloc((size_t)n * n * n, sizeof *m->tasks);
    if (!m->tasks) trial_fail("out of memory");
    for (int k = 0; k < n; k++) {
        add_task(m, base, routines->potrf, k * n + k, k * n + k, k * n + k);
        for (int i = k + 1; i < n; i++) add_task(m, base, routines->trsm, i * n + k, k * n + k, i * n + k);
        for (int j = k + 1; j < n; j++) {
            add_task(m, base, routines->syrk, j * n + j, j * n + k, j * n + j);
            for (int i = j + 1; i < n; i++) add_task(m, base, routines->gemm, i * n + j, i * n + k, j * n + k);
        }
    }
}

void tiled_run_task(const tiled *m, const tile_task *task, void *scratch, void *stream) {
    const char *problem =
        task->routine(&(tile_call){task->out, task->a, task->b, m->tile, m->tile, m->tile, m->pitch, scratch, stream});
    if (problem) trial_fail("%s", problem);
}

/* The first pass has its residual checked. Later ones must repeat its last pivot, on which every task bears. */
void tiled_time(trial *t, tiled *m, const tiled_steps *steps, void *data) {
    size_t last = (size_t)(m->rows - 1) * (m->pitch + 1);
    for (double verified = 0, pivot; trial_next(t);) {
        for (size_t round = 0; round < t->count; round++) {
            steps->reset(m, data);
            trial_start();
            steps->factor(m, data);
            trial_stop(1);
        }
        steps->read(data, &pivot, last, 1);
        if (t->pass == 1) {
            double *whole = trial_allocate(m->bytes);
            steps->read(data, whole, 0, m->bytes / sizeof *whole);
            double residual = sample_residual(whole, m->rows, m->pitch);
            if (!(residual < 1e-12)) trial_fail("wrong result: the residual is %g", residual);
            trial_free(whole, m->bytes);
            verified = pivot;
        }
        if (!(fabs(pivot - verified) < 1e-14)) trial_expect("the factor", last, pivot, verified);
    }
    trial_free(m->sample, m->bytes);
    free(m->tasks);
}

typedef struct on_host {
    double *matrix;
    void (*factor)(const tiled *m);
} on_host;

static void reset_on_host(const tiled *m, void *data) { memcpy(((on_host *)data)->matrix, m->sample, m->bytes); }
static void factor_on_host(const tiled *m, void *data) { ((on_host *)data)->factor(m); }
static void read_on_host(void *data, double *to, size_t first, size_t count) {
    memcpy(to, ((on_host *)data)->matrix + first, count * sizeof *to);
}

void tiled_time_on_host(trial *t, const tile_routines *routines, void (*factor_all)(const tiled *m)) {
    tiled m;
    tiled_create(&m, t, routines, 0);
    on_host host = {trial_allocate(m.bytes), factor_all};
    tiled_list_tasks(&m, routines, host.matrix);
    tiled_time(t, &m, &(tiled_steps){reset_on_host, factor_on_host, read_on_host}, &host);
    trial_free(host.matrix, m.bytes);
}
