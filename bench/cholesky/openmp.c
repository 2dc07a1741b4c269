/* Tiled Cholesky as OpenMP tasks with dependencies. */
#include "cholesky/tiles.h"

static void factor_all(const tiled *m) {
#pragma omp parallel
#pragma omp master
    for (const tile_task *k = m->tasks; k < m->tasks + m->task_count; k++) {
        const double *a = k->a, *b = k->b, *out = k->out;
        (void)a, (void)b, (void)out; /* gcc does not count a dependence as a use */
#pragma omp task depend(in : a[0], b[0]) depend(inout : out[0]) firstprivate(k)
        tiled_run_task(m, k, NULL, NULL);
    }
}

static void run(trial *t) { tiled_time_on_host(t, &openblas_routines, factor_all); }

int main(void) { return trial_serve((const work[]){{"cholesky", run}, {0}}); }
