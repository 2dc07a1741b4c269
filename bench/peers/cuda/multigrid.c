/* The kernels of examples/multigrid, in the same order and layout, launched by hand. A graph holds one cycle, and is
 * captured during the first. In the best form the last kernel writes the norm to mapped memory, where the host spins.
 */
#include "common/cycling.h"
#include "peers/cuda/device.h"

#define NO_NORM (-1.0F)

typedef struct gpu_multigrid {
    int n;
    form way;
    CUfunction smooth_from_zero, smooth, residual, coarsen, correct, square_rows, root_of_sum;
    CUdeviceptr u, spare, f, sums, norm;
    volatile float *host;
    CUgraphExec graph;
} gpu_multigrid;

static void launch_square(CUfunction kernel, int n, void **arguments) {
    unsigned tiles = (n + GRIDS_TILE - 1) / GRIDS_TILE;
    device_launch_2d(kernel, (unsigned[]){tiles, tiles}, (unsigned[]){GRIDS_TILE, GRIDS_TILE}, arguments);
}

static void descend(gpu_multigrid *m, int n, int at) {
    int next = at + grids_level_count(n), coarse = n / 2;
    void *to_spare[] = {&m->spare, &m->u, &m->f, &n, &at}, *to_u[] = {&m->u, &m->spare, &m->f, &n, &at};
    if (n == m->n)
        launch_square(m->smooth, n, to_spare);
    else
        launch_square(m->smooth_from_zero, n, (void *[]){&m->spare, &m->f, &n, &at});
    launch_square(m->smooth, n, to_u);
    if (n > GRIDS_COARSEST) {
        launch_square(m->residual, n, to_spare);
        launch_square(m->coarsen, coarse, (void *[]){&m->f, &m->spare, &coarse, &next, &at});
        descend(m, coarse, next);
        launch_square(m->correct, n, (void *[]){&m->u, &n, &at, &next});
    }
    launch_square(m->smooth, n, to_spare);
    launch_square(m->smooth, n, to_u);
}

static void launch_cycle(void *data) {
    gpu_multigrid *m = data;
    descend(m, m->n, 0);
    device_launch(m->square_rows, m->n, GRIDS_ROW_GROUP, (void *[]){&m->sums, &m->u, &m->f, &m->n});
    device_launch(m->root_of_sum, 1, GRIDS_ROW_GROUP, (void *[]){&m->norm, &m->sums, &m->n});
    if (m->way != BEST) CU(cuMemcpyDtoHAsync((void *)m->host, m->norm, sizeof(float), stream));
}

static float run_cycle(void *data) {
    gpu_multigrid *m = data;
    *m->host = NO_NORM;
    device_submit(m->way, &m->graph, launch_cycle, m);
    if (m->way != BEST) CU(cuStreamSynchronize(stream));
    while (*m->host == NO_NORM) continue;
    return *m->host;
}

static void create(gpu_multigrid *m, const cycling *subject, form way) {
    size_t field_size = grids_field_count(subject->n) * sizeof(float);
    CUdeviceptr arena = device_buffer(FIELDS * field_size, NULL, 0);
    *m = (gpu_multigrid){.n = subject->n,
                         .way = way,
                         .smooth_from_zero = device_kernel(CYCLE_KERNELS, "smooth_from_zero"),
                         .smooth = device_kernel(CYCLE_KERNELS, "smooth"),
                         .residual = device_kernel(CYCLE_KERNELS, "residual"),
                         .coarsen = device_kernel(CYCLE_KERNELS, "coarsen"),
                         .correct = device_kernel(CYCLE_KERNELS, "correct"),
                         .square_rows = device_kernel(NORM_KERNELS, "square_rows"),
                         .root_of_sum = device_kernel(NORM_KERNELS, "root_of_sum"),
                         .u = arena + FIELD_U * field_size,
                         .spare = arena + FIELD_SPARE * field_size,
                         .f = arena + FIELD_F * field_size,
                         .sums = device_buffer(subject->n * sizeof(float), NULL, 0)};
    CUdeviceptr mapped = device_mapped(sizeof(float), (void **)&m->host);
    m->norm = way == BEST ? mapped : device_buffer(sizeof(float), NULL, 0);
    CU(cuMemcpyHtoDAsync(m->f, subject->f, subject->level_size, stream));
    CU(cuStreamSynchronize(stream));
}

void run_multigrid(trial *t) {
    cycling subject;
    gpu_multigrid m;
    form way = device_open(t);
    cycling_create(&subject, t, run_cycle, &m);
    create(&m, &subject, way);
    for (; trial_next(t); cycling_check(&subject)) {
        size_t steps = t->count * CYCLING_ROUND;
        settle(t, cycling_take_steps, &subject);
        device_keep_faster(t, &m.graph, cycling_take_steps, &subject, FIRST_STEPS);
        subject.cycles = 0;
        CU(cuMemsetD8Async(m.u, 0, subject.level_size, stream));
        CU(cuStreamSynchronize(stream));
        trial_start();
        cycling_take_steps(&subject, steps);
        trial_stop((double)steps);
        device_read(subject.u, m.u, subject.level_size);
    }
    device_close(m.graph);
    CU(cuMemFreeHost((void *)m.host));
    cycling_destroy(&subject);
}
