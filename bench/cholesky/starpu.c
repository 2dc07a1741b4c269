/* Each tile is a handle that holds no data, and the tasks that finish a column go first. */
#include "cholesky/tiles.h"
#include "peers/starpu_runtime.h"

enum { MAX_TILES = 64 * 64 };

static const tiled *current;

static void run_task(void *buffers[], void *task) {
    (void)buffers;
    tiled_run_task(current, task, NULL, NULL);
}

static void factor_all(const tiled *m) {
    static struct starpu_codelet codelet = {
        .cpu_funcs = {run_task}, .nbuffers = 3, .modes = {STARPU_RW, STARPU_R, STARPU_R}};
    static starpu_data_handle_t tiles[MAX_TILES];
    if (m->tile_count * m->tile_count > MAX_TILES) trial_fail("more than %d tiles", MAX_TILES);
    for (int i = 0; i < m->tile_count * m->tile_count; i++)
        if (!tiles[i]) starpu_void_data_register(&tiles[i]);
    current = m;
    for (tile_task *k = m->tasks; k < m->tasks + m->task_count; k++) {
        starpu_data_handle_t used[] = {tiles[k->tiles[0]], tiles[k->tiles[1]], tiles[k->tiles[2]]};
        submit(&codelet, used, k, k->routine == openblas_routines.potrf || k->routine == openblas_routines.trsm);
    }
    starpu_task_wait_for_all();
}

static void run(trial *t) { tiled_time_on_host(t, &openblas_routines, factor_all); }

int main(void) { return serve_with_starpu((const work[]){{"cholesky", run}, {0}}, false); }
